"""`backup --push` between two machines and a bare repository."""

import os
import re
from datetime import date
from pathlib import Path

import pytest
from openclaw_fixture import OpenClaw

from support import FACTS, NIGHTKEEP, Sandbox, bullets

MEMORY = bullets(FACTS)
NOTE = f"memory/{date.today()}.md"


@pytest.fixture
def machines(repo, tmp_path):
    server = Sandbox.create(tmp_path / "server", "--bare")
    repo.write({"MEMORY.md": MEMORY})
    repo.git("remote", "add", "origin", str(server.path))
    assert repo.nightkeep("backup", "--push", "--quiet") == (0, "", "")
    return repo, server.clone(tmp_path / "other"), server


def push(machine):
    return machine.nightkeep("backup", "--push", "--quiet")


def assert_settled(machine):
    assert not list(machine.path.glob(".git/MERGE_*"))
    assert machine.git("status", "--short") == ""


def test_two_machines_write_the_same_day(machines):
    one, other, server = machines
    server.nightkeep("init")
    one.write({NOTE: "# Today\n- Wedged the clay.\n", "MEMORY.md": MEMORY.replace("200", "300")})
    other.write({NOTE: "# Today\n- Rang the glazier.\n", "MEMORY.md": bullets(FACTS[:-1]) + "- New.\n"})
    assert [push(machine) for machine in (one, other, one)] == [(0, "", "")] * 3
    for machine in (one, other):
        assert machine.read(NOTE) == "# Today\n- Rang the glazier.\n- Wedged the clay.\n"
        assert machine.read("MEMORY.md") == bullets(FACTS[:-1]).replace("200", "300") + "- New.\n"
        assert machine.git("rev-parse", "HEAD") == server.git("rev-parse", "main")
        assert_settled(machine)
    assert one.findings("check", "--range", "HEAD") == []


def test_other_files_come_along_and_unfinished_work_stays(machines):
    one, other, _ = machines
    one.commit({"script.py": "one\n"})
    push(one)
    other.stage({"draft.txt": "mine\n"})
    other.append("MEMORY.md", "- New.\n")
    assert push(other).code == 0
    assert (other.read("script.py"), other.git("status", "--short")) == ("one\n", "A  draft.txt")


def test_a_new_empty_note_comes_along(machines):
    one, other, _ = machines
    one.write({NOTE: ""})
    push(one), push(other)
    assert other.read(NOTE) == ""
    assert_settled(other)


def test_a_real_conflict_changes_nothing(machines):
    one, other, server = machines
    one.write({"MEMORY.md": MEMORY.replace("200", "300")})
    other.write({"MEMORY.md": MEMORY.replace("200", "400")})
    push(one)
    outcome = push(other)
    assert (outcome.code, "both sides changed the same lines of MEMORY.md" in outcome.out) == (1, True)
    assert server.git("rev-parse", "main") == one.git("rev-parse", "HEAD")
    assert other.read("MEMORY.md") == MEMORY.replace("200", "400")
    assert_settled(other)


@pytest.mark.parametrize(("text", "is_taken"), [("- Gone.\n", False), (MEMORY.replace("200", "300"), True)])
def test_an_unrecorded_edit_upstream_is_taken_only_if_small(machines, text, is_taken):
    one, other, _ = machines
    one.commit({"MEMORY.md": text})
    one.git("push")
    assert push(other).code == (0 if is_taken else 1)
    assert other.read("MEMORY.md") == (text if is_taken else MEMORY)
    assert other.nightkeep("check", "--range", "HEAD").code == 0


def test_a_file_that_only_the_agent_may_write_waits_and_our_memory_is_pushed(machines):
    one, other, server = machines
    agent = OpenClaw(other.path)
    agent.agent_writes("MEMORY.md", MEMORY + "- Ours.\n")
    one.append("MEMORY.md", "- Theirs.\n")
    push(one)
    outcome = push(other)
    assert (outcome.code, "nightkeep handover" in outcome.out) == (1, True)
    assert other.read("MEMORY.md") == MEMORY + "- Ours.\n"
    assert server.git("show", "main:MEMORY.md").endswith("- Ours.\n- Theirs.")
    assert "- Theirs." in other.nightkeep("handover").out
    agent.agent_writes("MEMORY.md", MEMORY + "- Ours.\n- Theirs.\n")
    assert push(other) == (0, "", "")
    assert other.git("rev-parse", "HEAD") == server.git("rev-parse", "main")


def test_a_rewritten_upstream_is_never_forced(machines):
    one, other, server = machines
    other.git("commit", "--amend", "-m", "Another root")
    other.git("push", "--force")
    one.append("MEMORY.md", "- New.\n")
    assert "origin/main: not pushed: its history was rewritten" in push(one).out
    assert server.git("rev-parse", "main") == other.git("rev-parse", "HEAD")


@pytest.mark.parametrize("remote", [("remove", "origin"), ("set-url", "origin", "/no/such/place")])
def test_with_nowhere_to_push_memory_is_still_committed(machines, remote):
    one, _, _ = machines
    one.git("remote", *remote)
    one.append("MEMORY.md", "- New.\n")
    assert [(outcome.code, "not pushed" in outcome.out) for outcome in (push(one), push(one))] == [
        (1, True),
        (1, False),
    ]
    assert_settled(one)


def test_two_short_notes_that_make_a_long_one_are_pushed(machines):
    one, other, server = machines
    for machine in (one, other):
        machine.write({NOTE: bullets(f"{machine.path.name} packed crate {n}." for n in range(40))})
        assert push(machine) == (0, "", "")
    assert server.git("show", f"main:{NOTE}").count("crate") == 80
    assert other.nightkeep("check", "--range", "HEAD").gave(0, "note-too-long")


def test_a_deleted_note_or_a_jobs_own_file_stalls_no_merge(machines):
    one, other, _ = machines
    one.write({NOTE: "- Swept.\n", "HEARTBEAT.md": "- Runs: 1\n"})
    push(one), push(other)
    one.write({NOTE: None, "HEARTBEAT.md": "- Runs: 2\n"})
    other.write({NOTE: "- Swept.\n- Mopped.\n", "HEARTBEAT.md": "- Runs: 3\n"})
    one.nightkeep("rewrite", "--yes", "-m", "Meant")
    assert [push(machine) for machine in (one, other, one)] == [(0, "", "")] * 3
    assert (one.read(NOTE), one.read("HEARTBEAT.md")) == ("- Swept.\n- Mopped.\n", "- Runs: 3\n- Runs: 2\n")


def test_a_conflict_in_a_root_file_keeps_both_sides_and_says_so(machines):
    one, other, _ = machines
    one.write({"PROJECTS.md": "- Status: open\n"})
    push(one), push(other)
    one.write({"PROJECTS.md": "- Status: waiting\n- The kiln costs 900 euros.\n"})
    other.write({"PROJECTS.md": "- Status: done\n"})
    push(one)
    assert other.nightkeep("backup", "--push").gave(0, "PROJECTS.md: both machines changed the same lines")
    assert other.read("PROJECTS.md") == "- Status: done\n- Status: waiting\n- The kiln costs 900 euros.\n"


def test_a_conflict_outside_memory_waits_for_a_person(machines):
    one, other, server = machines
    for machine in (one, other):
        machine.commit({"script.py": f"{machine.path.name}\n"})
    push(one)
    assert push(other).gave(1, "both sides changed the same lines of script.py")
    assert server.git("show", "main:script.py") == "workspace"


def test_a_file_that_the_other_machine_stopped_tracking_stays_on_disk(machines):
    one, other, _ = machines
    one.commit({"login.json": "{}", "old.txt": "x"})
    push(one), push(other)
    (other.path / "login.json").chmod(0o600)
    one.git("rm", "--cached", "login.json")
    one.commit({".gitignore": "login.json\n", "old.txt": None})
    assert [push(one).code, push(other).code] == [0, 0]
    assert (other.path / "login.json").stat().st_mode & 0o777 == 0o600
    assert not (other.path / "old.txt").exists()
    assert_settled(other)


def test_an_ignored_file_is_never_overwritten(machines):
    one, other, _ = machines
    other.write({".git/info/exclude": "login.json\n", "login.json": "mine"})
    one.commit({"login.json": "theirs"})
    push(one)
    assert push(other).gave(1, "would overwrite this ignored file")
    assert other.read("login.json") == "mine"


def test_a_redaction_clears_the_other_machines_copies_and_caches(machines):
    one, other, _ = machines
    one.append("MEMORY.md", "- Ines is seeing a cardiologist.\n")
    push(one), push(other)
    assert "cardiologist" in other.nightkeep("search", "Ines").out
    one.write({"MEMORY.md": MEMORY})
    one.nightkeep("rewrite", "--redact", "--yes", "-m", "Private")
    assert [push(one).code, push(other).code] == [0, 0]
    kept = [path.read_bytes() for path in other.path.glob(".git/nightkeep/**/*") if path.is_file()]
    assert b"cardiolog" not in b"".join(kept)


def test_a_purged_entry_is_not_published_again(machines):
    one, other, server = machines
    other.git("config", "core.logAllRefUpdates", "false")
    before = one.git("rev-parse", "HEAD")
    one.append("MEMORY.md", "- Ines is seeing a cardiologist.\n")
    push(one), push(other)
    one.write({"MEMORY.md": MEMORY})
    assert one.nightkeep("rewrite", "--redact", "--yes", "-m", "Private").code == 0
    one.git("reset", "--soft", before)
    one.git("commit", "-m", "Private")
    one.git("push", "--force")
    other.write({NOTE: "- Swept.\n"})
    assert [push(other).code, push(other).code] == [1, 1]
    other.git("pull", "--rebase")
    assert push(other).code == 0
    history = server.git("log", "-p", "main")
    assert ("cardiologist" in history, "Swept" in history) == (False, True)


@pytest.mark.parametrize(("setting", "is_joined"), [("", True), ("max_note_lines: 70\n", False)])
def test_two_histories_are_joined_only_when_asked(tmp_path, setting, is_joined):
    server = Sandbox.create(tmp_path / "server", "--bare")
    one, other = Sandbox(tmp_path / "one"), Sandbox(tmp_path / "other")
    one.write({"MEMORY.md": "## Active jobs\n\n" + bullets(FACTS[:5]), ".gitignore": "*.tmp\n"})
    other.write({"MEMORY.md": "## People\n\n" + bullets(FACTS[3:8]), ".gitignore": "*.log\n"})
    for machine in (one, other):
        machine.git("init", "-b", "main")
        assert machine.nightkeep("init", "--git-init").code == 0
        machine.git("remote", "add", "origin", str(server.path))
    one.commit({".nightkeep.yaml": one.read(".nightkeep.yaml") + "max_note_lines: 60\n"})
    other.commit({".nightkeep.yaml": other.read(".nightkeep.yaml") + setting})
    assert push(one).code == 0
    assert push(other).gave(1, "`nightkeep backup --push --join`")
    assert server.git("rev-parse", "main") == one.git("rev-parse", "HEAD")
    outcome = other.nightkeep("backup", "--push", "--join")
    if not is_joined:
        assert outcome.gave(1, "git merge --allow-unrelated-histories")
        return
    assert (outcome.code, push(one).code) == (0, 0), outcome.text
    assert [fact for fact in FACTS[:8] if fact not in one.read("MEMORY.md")] == []
    assert {"*.tmp", "*.log"} <= set(one.read(".gitignore").split())
    assert one.nightkeep("status", "--strict").code == 0


def follow(machine, outcome, number=0):
    """Run one of the commands that a refusal gives."""
    command = re.findall("`([^`]+)`", outcome.out)[number]
    return machine.run("sh", "-c", command, env={"PATH": f"{Path(NIGHTKEEP).parent}:{os.environ['PATH']}"})


def test_a_machine_with_another_branch_name_is_told_how_to_join(machines, tmp_path):
    one, _, server = machines
    third = Sandbox.create(tmp_path / "third", "-b", "master")
    third.write({"MEMORY.md": "- The kiln is electric.\n"})
    third.git("remote", "add", "origin", str(server.path))
    outcome = push(third)
    assert (outcome.gave(1, "shares no commit"), server.git("branch", "--list", "master")) == (True, "")
    assert (follow(third, outcome).code, push(one).code) == (0, 0)
    assert sorted(one.read("MEMORY.md").splitlines()) == sorted(
        [*MEMORY.splitlines(), "- The kiln is electric."]
    )


@pytest.mark.parametrize("own", ["", "- Ours.\n"])
def test_the_way_past_a_wipe_on_the_remote_keeps_the_entries(machines, own):
    one, other, server = machines
    other.nightkeep("init")
    other.commit()
    push(other), push(one)
    one.commit({"MEMORY.md": "", NOTE: "- Swept.\n"})
    one.git("push")
    other.append("MEMORY.md", own)
    assert follow(other, push(other), 1).code == 0
    assert push(other).code == 0
    assert (server.git("show", "main:MEMORY.md") + "\n", other.read(NOTE)) == (MEMORY + own, "- Swept.\n")


@pytest.mark.parametrize(("mine", "theirs"), [("creds/login", "creds"), ("creds", "creds/login")])
def test_an_ignored_file_is_not_displaced_by_a_folder_or_the_reverse(machines, mine, theirs):
    one, other, _ = machines
    other.write({".git/info/exclude": "creds\n", mine: "mine"})
    one.commit({theirs: "theirs"})
    push(one)
    assert (push(other).gave(1, "would overwrite this ignored file"), other.read(mine)) == (True, "mine")


def test_a_merge_keeps_a_change_of_mode(machines):
    one, other, server = machines
    (one.path / "MEMORY.md").chmod(0o755)
    one.commit({"MEMORY.md": MEMORY + "- One.\n"})
    other.append("MEMORY.md", "- Other.\n")
    assert [push(machine).code for machine in (one, other, one)] == [0, 0, 0]
    assert server.git("ls-tree", "main", "MEMORY.md").startswith("100755")
    assert_settled(one), assert_settled(other)
