"""`restore` says so if the agent cannot take all that it brings back."""

import pytest

from support import FACTS

MEMORY, USER = "memories/MEMORY.md", "memories/USER.md"
FULL = "\n§\n".join(FACTS)
NEW = "Odile wants the weekly report as a short table."


def wipe(repo, path, cap, left=NEW):
    repo.commit({MEMORY: FULL, USER: FULL, ".nightkeep.yaml": f"load_cap: {cap}\nuser_cap: {cap}\n"})
    repo.stage({path: left})


def test_a_file_that_just_fits_is_not_mentioned(repo):
    wipe(repo, MEMORY, len(f"{FULL}\n§\n{NEW}"))
    assert "over_cap" not in repo.nightkeep("restore", "--dry-run", "--format", "json").out
    assert "trim" not in repo.nightkeep("restore").text


@pytest.mark.parametrize("path", [MEMORY, USER])
@pytest.mark.parametrize("left", [NEW, None])
def test_it_is_said_once_in_text_and_in_json(repo, path, left):
    wipe(repo, path, 500, left)
    planned = repo.nightkeep("restore", "--dry-run", "--format", "json").json["restored"][0]["over_cap"]
    outcome = repo.nightkeep("restore")
    assert outcome.gave(0, f"{planned['message']}. {planned['remedy']}")
    assert outcome.out.count(f"{len(repo.read(path))} characters against a cap of 500") == 1


def test_the_remedy_works(repo):
    wipe(repo, MEMORY, len(FULL))
    assert repo.nightkeep("restore").gave(0, "`nightkeep backup`, then `nightkeep trim`")
    assert repo.nightkeep("backup").code == 0
    assert repo.nightkeep("trim", stdin="1-3\n").gave(0, "Moved 3 entries")
    assert len(repo.read(MEMORY)) < len(FULL)
