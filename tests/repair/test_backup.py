import os
from datetime import date, timedelta

import pytest
import time_machine

from nightkeep.workspace.ledger import LEDGER_PATH
from support import FACTS, RESIDUE, TOKEN, bullets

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
        pytest.param(
            {NOTE: f"- A.\n- Token {TOKEN}\n  for the till\n"}, {NOTE: "- A.\n"}, id="wrapped secret"
        ),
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


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({NOTE: "- x\n" * 60}, id="long"),
        pytest.param({NOTE: RESIDUE}, id="residue"),
        pytest.param({"memory/2026-03-01.md": "- New.\n"}, id="one note overwritten"),
        pytest.param({"MEMORY.md": MEMORY.replace("blue", "red")}, id="reworded"),
        pytest.param({"MEMORY.md": "- Rye sells best.\n"}, id="one removed"),
        pytest.param({"MEMORY.md": "- The van is blue.\n- Rye sells best.\n"}, id="reordered"),
        pytest.param({"MEMORY.md": MEMORY + RESIDUE}, id="residue in MEMORY.md"),
        pytest.param({"MEMORY.md": "- See the topic file.\n", "memory/shop.md": MEMORY}, id="moved"),
    ],
)
def test_an_ordinary_change_is_committed_as_it_is_and_in_silence(repo, start, files):
    repo.write(files)
    assert repo.nightkeep("backup", "--quiet") == (0, "", "")
    assert {path: committed(repo, path) for path in files} == files
    assert repo.git("status", "--short") == ""
    assert "error" not in [finding[1] for finding in repo.findings("check", "--range", f"{start}..HEAD")]


def test_a_value_that_changes_twice_is_there_once(repo):
    repo.commit({"MEMORY.md": MEMORY + "- The till runs version 2.1.\n"})
    for version in ("2.2", "2.3", "2.1", "2.2"):
        repo.write({"MEMORY.md": f"{MEMORY}- The till runs version {version}.\n"})
        assert repo.nightkeep("backup").code == 0
        assert committed(repo, "MEMORY.md") == repo.read("MEMORY.md")
    assert committed(repo, LEDGER_PATH).count('"automatic": true') == 4


def test_under_strict_edits_both_wordings_are_kept_and_no_more(repo):
    repo.commit({"MEMORY.md": "- The till runs version 2.1.\n", ".nightkeep.yaml": "edits: refuse\n"})
    for version in ("2.2", "2.3", "2.4"):
        repo.write({"MEMORY.md": f"- The till runs version {version}.\n"})
        assert repo.nightkeep("backup").code == 1
    assert committed(repo, "MEMORY.md") == "- The till runs version 2.1.\n- The till runs version 2.2.\n"
    assert '"removal"' not in committed(repo, LEDGER_PATH)


def test_a_held_wipe_stays_held_and_piles_nothing_up(repo):
    start = repo.commit({"MEMORY.md": bullets(FACTS[:12])})
    later = bullets(f"Crate {n} went out to shop {n}." for n in range(30))  # dilutes the wipe to a tenth
    for status in ("Oven is warm", "Nobody has called", "Van at the garage"):
        repo.write({"MEMORY.md": bullets(FACTS[:7]) + later + f"- {status}\n"})
        (concern,) = repo.nightkeep("backup", "--format", "json").json["concerns"]
        assert concern["kind"] == "wipe"
        assert committed(repo, "MEMORY.md") == bullets(FACTS[:12]) + later + f"- {status}\n"
    repo.stage()
    assert repo.nightkeep("check", "--fix").code == 1
    repo.nightkeep("restore")
    assert repo.nightkeep("backup").code == 0
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0
    repo.write({"MEMORY.md": repo.read("MEMORY.md").replace(bullets(FACTS[8:12]), "")})
    assert repo.nightkeep("backup").code == 0


def test_a_held_wipe_can_be_signed_off(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    repo.write({"MEMORY.md": "- A fresh start.\n"})
    assert "rewrite --allow-large" in repo.nightkeep("backup").out
    assert repo.nightkeep("rewrite", "--allow-large", "--yes", "-m", "Start again").code == 0
    assert repo.nightkeep("backup", "--quiet") == (0, "", "")
    assert (committed(repo, "MEMORY.md"), repo.git("status", "--short")) == ("- A fresh start.\n", "")


def test_quiet_says_a_concern_once_a_day(repo, start):
    repo.write({"MEMORY.md": ""})
    assert [bool(repo.nightkeep("backup", "--quiet").out) for _ in range(2)] == [True, False]
    assert repo.nightkeep("backup", "--quiet").code == 1
    assert "emptied" in repo.nightkeep("backup").out
    repo.write({NOTE: f"- Token {TOKEN}\n"})
    assert repo.nightkeep("backup", "--quiet").out.startswith(NOTE)
    with time_machine.travel(date.today() + timedelta(2)):
        assert "emptied" in repo.nightkeep("backup", "--quiet").out


def test_a_note_costs_one_record_however_it_grows(repo, start):
    for text in ("- x\n" * 60, "- x\n" * 70, "- x\n" * 70 + RESIDUE):
        repo.write({NOTE: text})
        assert repo.nightkeep("backup", "--quiet") == (0, "", "")
    assert committed(repo, LEDGER_PATH).count("\n") == 1
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0


def test_no_size_of_ledger_stops_a_backup(repo, start):
    repo.commit({LEDGER_PATH: ('{"v": 1, "kind": "later", "x": "%s"}\n' % ("x" * 2**20)) * 9})
    repo.write({"MEMORY.md": MEMORY.replace("blue", "red")})
    assert repo.nightkeep("backup").code == 0
    assert "red" in committed(repo, "MEMORY.md")


def test_a_broken_config_leaves_the_last_good_one_in_force(repo, start):
    repo.commit({".nightkeep.yaml": "protect: [NOTES.md]\n", "NOTES.md": "- Odile.\n"})
    repo.commit({".nightkeep.yaml": "protect: [NOTES.md]\npositon: end\n"})
    repo.write({"NOTES.md": "", NOTE: "- A.\n"})
    outcome = repo.nightkeep("backup")
    assert (outcome.code, "positon" in outcome.out) == (1, True)
    assert (committed(repo, "NOTES.md"), committed(repo, NOTE)) == ("- Odile.\n", "- A.\n")


def test_nothing_is_committed_on_a_detached_head(repo, start):
    repo.git("checkout", "--detach")
    repo.append("MEMORY.md", "- Written meanwhile.\n")
    outcome = repo.nightkeep("backup", "--quiet")
    assert (outcome.code, "detached" in outcome.out, repo.git("rev-parse", "HEAD")) == (1, True, start)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_secret_in_utf16_is_in_no_commit_and_no_copy(repo, start, encoding):
    repo.write({"TOOLS.md": f"- Token {TOKEN}\r\n".encode(encoding)})
    assert repo.nightkeep("backup").code == 1
    kept = [path.read_bytes() for path in repo.path.glob(".git/nightkeep/copies/*")]
    assert TOKEN.encode() not in b"".join(kept).replace(b"\0", b"")
    assert repo.git("rev-parse", "HEAD") == start


def test_an_entry_edited_to_hold_a_secret_keeps_its_old_wording(repo, start):
    repo.write({"MEMORY.md": MEMORY.replace("blue.", f"blue, token {TOKEN}")})
    assert repo.nightkeep("backup").code == 1
    assert committed(repo, "MEMORY.md") == MEMORY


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


def test_a_file_that_waits_is_kept_aside_once_for_each_version(repo, start):
    repo.write({".git/MERGE_HEAD": start})
    for text in ("- First.\n", "- First.\n", "- Second.\n", "- Second.\n"):
        repo.write({NOTE: text})
        repo.nightkeep("backup")
    copies = sorted((repo.path / ".git/nightkeep/copies").iterdir())
    assert [path.read_text() for path in copies] == ["- First.\n", "- Second.\n"]

    os.utime(copies[1], (0, 0))
    repo.nightkeep("backup")
    renewed = max((repo.path / ".git/nightkeep/copies").iterdir())
    assert (renewed.read_text(), renewed != copies[1]) == ("- Second.\n", True)  # so it never expires


def test_no_workspace_is_exit_2(repo):
    outcome = repo.nightkeep("backup")
    assert (outcome.code, "found no workspace" in outcome.err) == (2, True)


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
    assert TOKEN in committed(repo, "TOOLS.md")


@pytest.mark.parametrize("path", ["MEMORY.md", "USER.md"])
def test_what_a_second_wipe_takes_is_held_too(repo, path):
    repo.commit({"MEMORY.md": MEMORY, path: bullets(FACTS)})
    writes = ["- The lease ends in May.\n", "- Zed owes forty euros.\n", "- Park behind gate 2.\n"]
    for text in [*writes, "- Park behind gate 3.\n", "- Park behind gate 4.\n"]:
        repo.write({path: text})
        assert repo.nightkeep("backup").code == 1
    repo.nightkeep("restore")
    assert repo.read(path) == bullets(FACTS) + "".join(writes).replace("gate 2", "gate 4")
    assert repo.nightkeep("backup").gave(0, f"{path}: the wipe is resolved")


@pytest.mark.parametrize("left", [None, "", "\0" * 40], ids=["deleted", "emptied", "zeroed"])
def test_a_file_lost_in_a_wipe_is_held_with_it(repo, left):
    files = {"MEMORY.md": MEMORY, NOTE: "- Swept.\n", "memory/people.md": "- Ines bakes.\n"}
    repo.commit(files)
    repo.write({"MEMORY.md": left, NOTE: left, "memory/people.md": None})
    assert repo.nightkeep("backup").code == 1
    repo.nightkeep("restore")
    assert {path: repo.read(path) for path in files} == files


def test_a_linked_file_that_keeps_only_its_front_matter_is_wiped(repo):
    front = "---\nname: glaze\ntype: feedback\n---\n"
    repo.commit({"MEMORY.md": "- [Glaze](glaze.md)\n", "glaze.md": f"{front}Use two coats.\n"})
    repo.write({"glaze.md": front})
    assert repo.nightkeep("backup").gave(1, "glaze.md: the file was emptied")
    assert "two coats" in committed(repo, "glaze.md")


def test_the_alert_for_many_wiped_files_fits_on_a_screen(repo):
    topics = {f"memory/topic-{n}.md": f"- Crate {n} is packed.\n" for n in range(40)}
    repo.commit({"MEMORY.md": MEMORY, "USER.md": MEMORY, **topics})
    repo.write({"USER.md": "", **dict.fromkeys(topics)})
    lines = repo.nightkeep("backup", "--quiet").out.splitlines()
    assert len(lines) < 12 and lines[0].startswith("USER.md") and "36 other wiped files" in lines[-1]
