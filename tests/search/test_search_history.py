import pytest

from nightkeep.loss.file_losses import removal_record
from nightkeep.markdown.document import Document
from nightkeep.workspace.config import Settings
from nightkeep.workspace.ledger import LEDGER_PATH, with_records

NOTE = "memory/2026-03-01.md"
KILN, VAN = "- The kiln is electric.\n", "- The van is green.\n"


def results(repo, *arguments):
    outcome = repo.nightkeep("search", "--format", "json", *arguments)
    assert outcome.code == 0, outcome.text
    return outcome.json["results"]


def lost(repo, query):
    return [(result["text"], result["commit"]) for result in results(repo, "--lost", query)]


def test_at_searches_memory_as_it_was(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-01T12:00:00")
    repo.commit({"MEMORY.md": VAN})
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-05T12:00:00")
    repo.commit({"MEMORY.md": "- The van is black.\n"})
    repo.write({"MEMORY.md": "- The van is sold.\n"})
    for when, word in [
        ("HEAD~1", "green"),
        ("HEAD", "black"),
        ("2026-03-04", "green"),
        ("2026-03-05", "black"),
    ]:
        assert [result["text"] for result in results(repo, "--at", when, "van")] == [f"The van is {word}."]
    for when, cause in [
        ("2026-02-28", "no commit on"),
        ("2026-02-30", "not a date"),
        ("--all", "not a commit"),
    ]:
        outcome = repo.nightkeep("search", f"--at={when}", "van")
        assert outcome.code == 2 and cause in outcome.err
    assert repo.nightkeep("search", "--at", "HEAD", "--lost", "van").code == 2


def test_a_broken_config_stops_a_search_of_today_but_not_of_its_commit(repo):
    broken = repo.commit({"MEMORY.md": VAN, ".nightkeep.yaml": "no_such_key: 1\n"})
    assert "unknown key" in repo.nightkeep("search", "van").err
    repo.commit({".nightkeep.yaml": None})
    assert len(results(repo, "--at", broken, "van")) == 1


def test_rewrite_redact_clears_what_search_had_stored(repo):
    repo.commit({"MEMORY.md": VAN * 5 + "- Ines visits the Harbour clinic.\n"})
    assert len(results(repo, "clinic")) == len(results(repo, "--at", "HEAD", "clinic")) == 1
    repo.write({"MEMORY.md": VAN * 5})
    assert repo.nightkeep("rewrite", "--redact", "--yes", "-m", "Private").code == 0
    assert lost(repo, "clinic") == []
    assert not any(b"clinic" in path.read_bytes() for path in repo.path.glob(".git/nightkeep/recall/*"))


def test_at_works_in_a_bare_repository(repo, tmp_path):
    repo.commit({"MEMORY.md": VAN})
    assert len(results(repo.clone(tmp_path / "bare", "--bare"), "--at", "HEAD", "van")) == 1


def test_lost_names_the_commit_and_get_shows_the_place(repo):
    held = repo.commit({"MEMORY.md": VAN + KILN, NOTE: "- Fired the kiln.\n"})
    wipe = repo.commit({"MEMORY.md": VAN + "- The kiln was cleaned.\n"})
    repo.commit()
    deletion = repo.commit({NOTE: None})
    assert sorted(lost(repo, "kiln")) == [("Fired the kiln.", deletion), ("The kiln is electric.", wipe)]
    [result] = results(repo, "--lost", "electric")
    assert result["held_by"] == held
    assert repo.nightkeep("get", "--at", held, f"{result['path']}:{result['line']}").out == KILN
    assert f"removed by {wipe[:10]} on " in repo.nightkeep("search", "--lost", "electric").out
    assert repo.nightkeep("search", "--lost", "van").out == "No lost entry matches.\n"


@pytest.mark.parametrize(
    "later",
    [
        {NOTE: "* [ ] Service the\n  kiln.\r\n"},
        {NOTE: "- [x] Service the kiln.\n"},
        {NOTE: "## Moved\n- [ ] Service the kiln.\n  - Booked.\n"},
        {NOTE: None, "memory/archive/march.md": "- [ ] Service the kiln.\n"},
        {NOTE: None, "MEMORY.md": None, "agents/a/MEMORY.md": "- [ ] Service the kiln.\n"},
    ],
    ids=["rewrapped", "ticked", "child added", "archived", "workspace moved"],
)
def test_what_is_still_there_is_not_lost(repo, later):
    repo.commit({"MEMORY.md": VAN, NOTE: "- [ ] Service the kiln.\n"})
    repo.commit(later)
    assert lost(repo, "kiln") == []


def test_a_restored_entry_is_not_lost_until_it_goes_again(repo):
    repo.write({"MEMORY.md": VAN + KILN})
    assert lost(repo, "kiln") == []
    repo.commit()
    repo.commit({"MEMORY.md": VAN})
    assert len(lost(repo, "kiln")) == 1
    repo.commit({"MEMORY.md": VAN + KILN})
    assert lost(repo, "kiln") == []
    repo.write({"MEMORY.md": VAN})
    assert lost(repo, "kiln") == [("The kiln is electric.", None)]
    assert "removed but not committed" in repo.nightkeep("search", "--lost", "kiln").out
    again = repo.commit()
    assert lost(repo, "kiln") == [("The kiln is electric.", again)]


def test_a_lost_child_comes_with_its_parent(repo):
    repo.commit(
        {"MEMORY.md": KILN + "  - It needs 32 A.\n  - It is old.\n", "README.md": "It needs a kiln.\n"}
    )
    repo.write({"README.md": ""})
    repo.commit({"MEMORY.md": KILN + "  - It is old.\n"})
    repo.write({"README.md": None})
    [result] = results(repo, "--lost", "kiln")
    assert (result["text"], result["context"]) == ("It needs 32 A.", "The kiln is electric.")


def test_a_merge_is_blamed_only_for_what_it_dropped_itself(repo):
    repo.commit({"MEMORY.md": VAN + KILN})
    repo.git("checkout", "-qb", "side")
    repo.commit({NOTE: "- The glaze is matte.\n"})
    repo.git("checkout", "-q", "main")
    removal = repo.commit({"MEMORY.md": VAN})
    repo.git("merge", "-q", "-s", "ours", "side")
    assert lost(repo, "kiln") == [("The kiln is electric.", removal)]
    assert lost(repo, "glaze") == [("The glaze is matte.", repo.git("rev-parse", "HEAD"))]


def test_a_deleted_workspace_can_be_searched(repo):
    repo.commit({"agents/a/MEMORY.md": KILN})
    repo.commit({"agents/a/MEMORY.md": None})
    assert [result["workspace"] for result in results(repo, "--lost", "-w", "agents/a", "kiln")] == [
        "agents/a"
    ]


def test_a_shallow_clone_cannot_say_what_was_lost(repo, tmp_path):
    repo.commit({"MEMORY.md": VAN + KILN})
    repo.commit({"MEMORY.md": VAN})
    outcome = repo.clone(tmp_path / "shallow", "--depth", "1").nightkeep("search", "--lost", "kiln")
    assert outcome.code == 2 and "--unshallow" in outcome.err


def test_a_redacted_entry_stays_out_of_the_past(repo, tmp_path):
    draft = "- Ines visits the Harbour clinic for migraines.\n"
    private = "- Ines visits the Harbour clinic for migraines weekly.\n"
    harmless = "- Ines teaches on Mondays.\n"
    first = repo.commit({"MEMORY.md": VAN + draft + harmless, NOTE: draft})
    second = repo.commit({"MEMORY.md": VAN + private, NOTE: "- Nothing.\n"})
    repo.commit({"MEMORY.md": VAN})
    assert len(lost(repo, "migraines")) == 2

    old, new = Document((VAN + private).encode()), Document(VAN.encode())
    record = removal_record("MEMORY.md", old, new, Settings(), "private", redacted=True)
    repo.commit({LEDGER_PATH: with_records(None, [record])})
    for clone in (repo, repo.clone(tmp_path / "clone")):
        assert lost(clone, "Ines") == [("Ines teaches on Mondays.", second)]
        for commit in (first, second):
            assert results(clone, "--at", commit, "migraines") == []
            assert clone.nightkeep("get", "--at", commit, "MEMORY.md:1-2").out == f"{VAN}[redacted]\n"
        assert not any(b"migrain" in path.read_bytes() for path in clone.path.glob(".git/nightkeep/recall/*"))
