"""`check --stdin-filename`: a write, before it lands."""

from datetime import date

import pytest

from support import FACTS, NIGHTKEEP, RESIDUE, TOKEN, bullets

MEMORY = bullets(FACTS)
NOTE = f"memory/{date.today()}.md"
DAY = "- Sold 200 loaves.\n- Rang the glazier.\n- Swept the yard.\n"


def findings(repo, path, text):
    outcome = repo.nightkeep("check", "--stdin-filename", path, "--format", "json", stdin=text)
    found = [(finding["rule"], finding["severity"]) for finding in outcome.json["findings"]]
    assert outcome.code == (1 if "error" in dict(found).values() else 0)
    assert "nightkeep restore" not in outcome.out
    assert "--fix" not in outcome.out
    return found


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("MEMORY.md", MEMORY + "- New.\n", []),
        ("MEMORY.md", bullets(FACTS[2:]).replace("Ravi holds", "Ravi has"), []),
        ("MEMORY.md", "- New.\n", [("memory-append-only", "error")]),
        ("MEMORY.md", "", [("memory-append-only", "error")]),
        ("MEMORY.md", MEMORY + RESIDUE, [("dream-residue", "error")]),
        ("USER.md", "# User\n", [("file-wiped", "error")]),
        ("TOOLS.md", f"- Token {TOKEN}\n", [("secret", "error")]),
        (NOTE, DAY.replace("200", "300"), []),
        (NOTE, "- Evening.\n", [("note-overwritten", "error")]),
        (NOTE, DAY + "- x\n" * 60, [("note-too-long", "warning")]),
        ("memory/shop.md", "- Other.\n", []),  # one fact for another
        ("memory/shop.md", "", [("topic-overwritten", "error")]),
        ("HEARTBEAT.md", "", []),
        ("script.py", TOKEN, []),
    ],
)
def test_the_next_version(repo, is_committed, path, text, expected):
    files = {
        "USER.md": "- Likes tea.\n",
        "memory/shop.md": "- Opens at six.\n",
        "HEARTBEAT.md": "- Check mail.\n",
    }
    files |= {"MEMORY.md": MEMORY, NOTE: DAY}
    (repo.commit if is_committed else repo.write)(files)
    assert findings(repo, path, text) == expected
    assert {name: repo.read(name) for name in files} == files


def test_small_edits_in_one_turn_add_up(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.write({"MEMORY.md": bullets(FACTS[4:])})
    assert findings(repo, "MEMORY.md", bullets(FACTS[7:])) == [("memory-append-only", "error")]


def test_after_a_wipe_the_agent_can_still_write(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.write({"MEMORY.md": "- The till runs 2.1.\n"})
    assert findings(repo, "MEMORY.md", "- The till runs 2.2.\n") == []
    assert findings(repo, "MEMORY.md", MEMORY + "- The till runs 2.1.\n") == []


def test_the_second_half_of_a_move_passes(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.write({"memory/shop.md": bullets(FACTS[:10])})
    assert findings(repo, "MEMORY.md", bullets(FACTS[10:])) == []


def test_strict_edits_refuse_any_edit(repo):
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "edits: refuse\n"})
    repo.write({".nightkeep.yaml": ""})
    assert findings(repo, "MEMORY.md", MEMORY.replace("200", "300")) == [("memory-append-only", "error")]


def test_as_a_process_from_another_folder(repo):
    repo.commit({"MEMORY.md": MEMORY, NOTE: DAY})
    outcome = repo.run("sh", "-c", f"cd memory && {NIGHTKEEP} check --stdin-filename ../MEMORY.md", stdin="x")
    assert (outcome.code, "Nothing was written. Read MEMORY.md again" in outcome.out) == (1, True)


@pytest.mark.parametrize(("name", "expected"), [("ovens.md", []), ("vans.md", [("dead-link", "warning")])])
def test_a_link_may_lead_to_a_file_that_is_not_committed_yet(repo, name, expected):
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "agent: claude-code\n"})
    repo.write({"ovens.md": "The deck oven needs an hour to heat.\n"})
    outcome = repo.nightkeep(
        "check", "--stdin-filename", "MEMORY.md", "--format", "json", stdin=f"{MEMORY}- [More]({name})\n"
    )
    assert [(each["rule"], each["severity"]) for each in outcome.json["findings"]] == expected
