from datetime import date

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import RESIDUE, TOKEN

MEMORY = "- Rye sells best.\n- The van is blue.\n"
NOTE = f"memory/{date.today()}.md"
OLD_NOTES = {f"memory/2026-03-0{day}.md": f"- Day {day} was slow.\n" for day in range(1, 6)}


@pytest.fixture
def start(repo):
    return repo.commit({"MEMORY.md": MEMORY, **OLD_NOTES})


def committed(repo, path):
    return repo.git("show", f"HEAD:{path}") + "\n"


def test_a_clean_backup_takes_memory_and_nothing_else(repo):
    repo.stage({"script.py": "staged work"})
    others = {".env": "KEY=1", "memory/.dreams/chat.txt": "private"}
    repo.write({"MEMORY.md": MEMORY, NOTE: "- A.\n", "SOUL.md": "Calm.\n", ".nightkeep.yaml": "", **others})
    assert repo.nightkeep("backup", "--quiet") == (0, "", "")
    assert repo.git("ls-tree", "-r", "--name-only", "HEAD").split() == [
        ".nightkeep.yaml",
        "MEMORY.md",
        "SOUL.md",
        NOTE,
    ]
    assert repo.nightkeep("backup", "--format", "json").json == {"commit": None, "paths": [], "concerns": []}
    assert repo.git("diff", "--cached", "--name-only") == "script.py"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"MEMORY.md": "- New.\n"}, {"MEMORY.md": MEMORY + "- New.\n"}, id="wipe"),
        pytest.param({"MEMORY.md": None}, {"MEMORY.md": MEMORY}, id="deleted"),
        pytest.param(dict.fromkeys(OLD_NOTES), OLD_NOTES, id="notes deleted"),
        pytest.param({NOTE: "- x\n" * 60}, {NOTE: "- x\n" * 60}, id="long"),
        pytest.param(
            {NOTE: f"- A.\n- Token {TOKEN}\n  for the till\n"}, {NOTE: "- A.\n"}, id="wrapped secret"
        ),
        pytest.param(
            {"memory/2026-03-01.md": "- New.\n"}, {"memory/2026-03-01.md": "- New.\n"}, id="overwritten"
        ),
        pytest.param({NOTE: RESIDUE}, {NOTE: RESIDUE}, id="residue"),
        pytest.param({NOTE: f"- A.\n- Token {TOKEN}\n- B.\n"}, {NOTE: "- A.\n- B.\n"}, id="secret"),
        pytest.param(
            {"TOOLS.md": f"- A.\n- Token {TOKEN}\n"}, {"TOOLS.md": "- A.\n"}, id="secret beside memory"
        ),
        pytest.param(
            {"MEMORY.md": f"- Token {TOKEN}\n- New.\n"}, {"MEMORY.md": MEMORY + "- New.\n"}, id="both"
        ),
        pytest.param(
            {"MEMORY.md": MEMORY + "<<<<<<< a\n- A.\n=======\n- B.\n>>>>>>> b\n"},
            {"MEMORY.md": MEMORY},
            id="conflict",
        ),
        pytest.param({NOTE: ">" * 500 + " x\n"}, {}, id="past a limit"),
        pytest.param({".nightkeep.yaml": "positon: end"}, {}, id="bad config"),
    ],
)
def test_trouble_is_reported_and_stalls_nothing(repo, start, files, expected):
    repo.write({**files, "memory/people.md": "- Odile.\n"})
    outcome = repo.nightkeep("backup")
    assert outcome.code == 1, outcome.text
    assert {path: committed(repo, path) for path in expected} == expected
    assert committed(repo, "memory/people.md") == "- Odile.\n"
    assert {path: repo.read(path) if (repo.path / path).exists() else None for path in files} == files
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0
    assert TOKEN not in outcome.text + repo.git("cat-file", "--batch-all-objects", "--batch")
    assert not [path for path in repo.path.glob(".git/nightkeep/copies/*") if TOKEN in path.read_text()]
    assert repo.nightkeep("backup", "--format", "json").json["commit"] is None


def test_a_waiver_covers_that_version_of_the_note_alone(repo, start):
    repo.write({NOTE: "- x\n" * 60})
    repo.nightkeep("backup")
    assert repo.git("status", "--short") == ""
    assert "note-too-long" in committed(repo, LEDGER_PATH)
    repo.stage({NOTE: "- x\n" * 61})
    assert repo.nightkeep("check").code == 1


def test_a_changed_config_is_not_backed_up(repo, start):
    repo.commit({".nightkeep.yaml": "# strict\n"})
    repo.write({".nightkeep.yaml": "rules: {memory-append-only: off}\n", "MEMORY.md": "- New.\n"})
    repo.nightkeep("backup")
    assert (committed(repo, ".nightkeep.yaml"), committed(repo, "MEMORY.md")) == (
        "# strict\n",
        MEMORY + "- New.\n",
    )


def test_mid_merge_the_new_text_is_kept_aside(repo, start):
    repo.write({".git/MERGE_HEAD": start, NOTE: "- Only here.\n"})
    assert "merge is in progress" in repo.nightkeep("backup").out
    assert [path.read_text() for path in (repo.path / ".git/nightkeep/copies").iterdir()] == [
        "- Only here.\n"
    ]


def test_no_workspace_is_exit_2(repo):
    assert repo.nightkeep("backup").code == 2


def test_an_entry_that_was_staged_before_a_wipe_is_kept(repo, start):
    repo.stage({"MEMORY.md": MEMORY + "- Staged.\n"})
    repo.write({"MEMORY.md": "- New.\n"})
    repo.nightkeep("backup")
    assert committed(repo, "MEMORY.md") == MEMORY + "- Staged.\n- New.\n"


def test_converted_line_ends_make_no_empty_commits(repo, start):
    repo.git("config", "core.autocrlf", "true")
    repo.write({"MEMORY.md": "- New.\r\n"})
    assert [bool(repo.nightkeep("backup", "--format", "json").json["commit"]) for _ in range(2)] == [
        True,
        False,
    ]


def test_a_waived_false_alarm_is_committed(repo, start):
    repo.write({"TOOLS.md": f"- Sample {TOKEN} <!-- nightkeep:allow secret -->\n"})
    assert repo.nightkeep("backup").code == 0
