"""`check --fix`, by hand and as the hook of a script that commits blindly."""

from datetime import date

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import FACTS, NIGHTKEEP, RESIDUE, TOKEN, bullets

MEMORY = bullets(FACTS)
REWORDED = MEMORY.replace("200 euros", "300 euros")
NOTE = f"memory/{date.today()}.md"
OVERFLOW = NOTE.replace("/", "/overflow/")
LONG = bullets(f"Shelf {number} was restocked." for number in range(70))
PROMOTED = (
    "\n<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:1:1 -->\n"
    "- - Candidate: Heartbeat OK - confidence: 0.62 - evidence: memory/2026-03-01.md:1-1 - recalls: 0 "
    "[score=0.812 recalls=0 avg=0.620 source=memory/2026-03-01.md:1-1]\n"
)


@pytest.fixture
def start(repo):
    return repo.commit({"MEMORY.md": MEMORY, NOTE: "- Opened up.\n"})


def with_hook(repo, command):
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {NIGHTKEEP} {command}\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"MEMORY.md": REWORDED}, {"MEMORY.md": REWORDED}, id="reworded"),
        pytest.param({"MEMORY.md": bullets(FACTS[4:])}, {"MEMORY.md": bullets(FACTS[4:])}, id="a fifth"),
        pytest.param({"MEMORY.md": bullets(FACTS[::-1])}, {"MEMORY.md": bullets(FACTS[::-1])}, id="reversed"),
        pytest.param({NOTE: "- Opened up.\n\n" + RESIDUE}, {NOTE: "- Opened up.\n"}, id="residue"),
        pytest.param({"MEMORY.md": MEMORY + "\n" + RESIDUE}, {"MEMORY.md": MEMORY}, id="in MEMORY.md"),
        pytest.param({"MEMORY.md": MEMORY + PROMOTED}, {"MEMORY.md": MEMORY + PROMOTED}, id="promoted"),
    ],
)
def test_what_needs_no_person_is_fixed_and_staged(repo, start, files, expected):
    repo.stage(files)
    assert "nightkeep check --fix" in repo.nightkeep("check").out
    assert [repo.nightkeep("check", *options).code for options in (["--fix"], [])] == [0, 0]
    assert {path: repo.read(path) for path in expected} == expected
    assert repo.git("diff") == repo.git("ls-files", "--others") == ""
    staged = repo.git("write-tree")
    repo.nightkeep("check", "--fix")
    assert repo.git("write-tree") == staged
    repo.commit()
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"MEMORY.md": bullets(FACTS[6:])}, id="over a quarter"),
        pytest.param({"MEMORY.md": None}, id="deleted"),
        pytest.param({"MEMORY.md": f"<!--\n{MEMORY}-->\n"}, id="commented out"),
        pytest.param({"MEMORY.md": bullets(fact[:9] + ":" for fact in FACTS)}, id="cut to stubs"),
        pytest.param({"MEMORY.md": "- See.\n", "HEARTBEAT.md": MEMORY}, id="moved to an unguarded file"),
        pytest.param({"MEMORY.md": f"{MEMORY}- Token {TOKEN}\n"}, id="secret"),
        pytest.param({"MEMORY.md": MEMORY + "<<<<<<< a\n- A.\n=======\n- B.\n>>>>>>> b\n"}, id="conflict"),
    ],
)
def test_what_needs_a_person_is_never_cleared(repo, start, files):
    repo.stage(files)
    assert [repo.nightkeep("check", *options).code for options in (["--fix"], [])] == [1, 1]
    assert not (repo.path / LEDGER_PATH).exists()


def test_strict_edits_are_left_to_the_operator(repo, start):
    repo.commit({".nightkeep.yaml": "edits: refuse\n"})
    repo.stage({"MEMORY.md": REWORDED, ".nightkeep.yaml": "edits: record\n"})
    outcome = repo.nightkeep("check", "--fix")
    assert (outcome.code, "`nightkeep restore --old-wording`" in outcome.out) == (1, True)
    repo.nightkeep("restore", "--old-wording")
    assert repo.nightkeep("check").code == 0


def test_fixing_after_each_of_many_edits_clears_no_wipe(repo, start):
    codes = []
    for count in (2, 4, 8):
        repo.stage({"MEMORY.md": bullets(FACTS[count:])})
        codes.append(repo.nightkeep("check", "--fix").code)
    assert codes == [0, 0, 1]
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == MEMORY


def test_unstaged_lines_stay_unstaged(repo, start):
    repo.stage({NOTE: "- Opened up.\n" + LONG})
    repo.append(NOTE, "- Not staged.\n")
    repo.write({"MEMORY.md": REWORDED})
    assert repo.nightkeep("check", "--fix").code == 0
    assert repo.read(NOTE) == repo.git("show", f":{NOTE}") + "\n- Not staged.\n"
    assert (repo.read(OVERFLOW) + repo.read(NOTE)).count("restocked") == 70
    assert repo.git("diff", "--name-only").split() == ["MEMORY.md", NOTE]


def test_a_note_that_cannot_be_written_is_waived_once(repo, start):
    for more in ("", "- More.\n"):
        repo.stage({NOTE: "- Opened up.\n" + LONG + more})
        repo.write({NOTE: "- Rewritten on disk.\n"})
        assert [repo.nightkeep("check", *options).code for options in ([], ["--fix"], [])] == [1, 0, 0]
        repo.git("commit", "-m", "Notes")
    assert repo.read(NOTE) == "- Rewritten on disk.\n"
    assert repo.read(LEDGER_PATH).count("\n") == 1
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0


@pytest.mark.parametrize("how", [("-a",), ("MEMORY.md", NOTE), ("--include", "MEMORY.md", NOTE)])
def test_the_hook_fixes_each_way_of_committing(repo, start, how):
    with_hook(repo, "hook pre-commit --fix")
    for number in (1, 2):
        repo.write({"MEMORY.md": MEMORY.replace("200", f"{number}50")})
        repo.append(NOTE, LONG.replace("Shelf", f"Rack {number}"))
        assert repo.run("git", "commit", "-qm", "Blind", *how) == (0, "", "")
        assert repo.git("status", "--short") == ""
        assert repo.git("show", f"HEAD:{OVERFLOW}", f"HEAD:{NOTE}").count("restocked") == 70 * number
    assert repo.findings("check", "--range", f"{start}..HEAD") == []


def test_the_advice_works_after_a_refused_commit_a(repo, start):
    with_hook(repo, "hook pre-commit")
    repo.write({"MEMORY.md": REWORDED})
    refused = repo.run("git", "commit", "-am", "Edit").err
    assert "  | - Odile approves orders over 200 euros.\n  | + Odile approves orders over 300" in refused
    assert repo.nightkeep("check", "--fix").code == 0
    repo.git("commit", "-am", "Edit")
    assert repo.git("status", "--short") == ""


def test_a_refusal_fits_on_a_screen(repo):
    notes = {f"memory/2026-03-{day:02}.md": bullets(FACTS) for day in range(1, 29)}
    repo.commit({"MEMORY.md": MEMORY, "USER.md": MEMORY, **notes})
    repo.stage({"MEMORY.md": RESIDUE, "USER.md": "", NOTE: LONG + RESIDUE, **dict.fromkeys(notes)})
    text = repo.nightkeep("check").out
    assert text.count("\n") <= 24
    assert all(f"error[{rule}]" in text for rule in ("memory-append-only", "file-wiped", "note-overwritten"))
    assert "and 27 more like it" in text


def test_a_long_note_with_a_secret_is_not_copied(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.stage({NOTE: f"{LONG}- Token {TOKEN}\n"})
    assert repo.nightkeep("check", "--fix").code == 1
    kept = [path for path in (repo.path / ".git/nightkeep").rglob("*") if path.is_file()]
    assert [path for path in kept if TOKEN.encode() in path.read_bytes()] == []
