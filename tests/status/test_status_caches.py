"""What `status` remembers between runs changes no result, and holds no credential."""

from datetime import date

from nightkeep.git.local import forget_stored_text
from support import FACTS, TOKEN, bullets

NOTE = f"memory/{date.today()}.md"
BEAT = "- 08:00 Heartbeat: the inbox has 3 unread messages\n"


def checked_status(repo):
    """Return the status, having seen that it is the same with old caches, fresh ones and none."""
    answers = [repo.nightkeep("status", "--format", "json").json for _ in range(2)]
    assert not any(TOKEN in file.read_text() for file in (repo.path / ".git/nightkeep/caches").iterdir())
    forget_stored_text(repo.open())
    assert answers == [repo.nightkeep("status", "--format", "json").json] * 2
    return answers[0]


def lost(repo):
    return [entry["text"] for entry in checked_status(repo)["workspaces"][0]["lost"]]


def test_a_loss_is_listed_only_while_the_entry_is_missing(repo):
    repo.commit({"MEMORY.md": bullets([*FACTS[:5], f"Deploy with {TOKEN}"])})
    repo.commit({"MEMORY.md": bullets(FACTS[1:5])})
    assert lost(repo) == [FACTS[0], "Deploy with [secret]"]
    repo.commit({"MEMORY.md": bullets(FACTS[:5])})
    assert lost(repo) == ["Deploy with [secret]"]


def test_credentials_and_repeats_follow_the_notes(repo):
    repo.commit({"MEMORY.md": bullets(FACTS), NOTE: f"- {TOKEN}\n{BEAT * 4}"})
    for line, times in ((1, 4), (2, 5)):
        status = checked_status(repo)
        assert status["workspaces"][0]["templates"][0]["times"] == times
        assert any(f"take out, at {NOTE}:{line}" in problem["message"] for problem in status["problems"])
        repo.commit({NOTE: BEAT + repo.read(NOTE)})


def test_a_recent_wipe_is_named_until_the_file_is_back_on_disk(repo):
    repo.commit({".nightkeep.yaml": "", "MEMORY.md": bullets(FACTS[:3]), "USER.md": bullets(FACTS[3:])})
    repo.commit({"USER.md": "# User\n"})
    for is_named in (True, False):
        messages = [problem["message"] for problem in checked_status(repo)["problems"]]
        assert any("went round the hook lost 17 entries of USER.md" in each for each in messages) == is_named
        repo.write({"USER.md": bullets(FACTS[3:])})


def test_a_wipe_at_the_end_of_a_shallow_clone_is_named_once_the_rest_is_fetched(repo, tmp_path):
    repo.commit({".nightkeep.yaml": "", "MEMORY.md": bullets(FACTS[:3]), "USER.md": bullets(FACTS[3:])})
    repo.commit({"USER.md": "# User\n"})
    clone = repo.clone(tmp_path / "clone", "--depth", "1")
    assert clone.nightkeep("status").gave(2, "shallow")
    clone.git("fetch", "-q", "--unshallow")
    assert any("lost 17 entries of USER.md" in each["message"] for each in checked_status(clone)["problems"])
