import json
import re
import sys
from datetime import date, timedelta

import pytest
from openclaw_fixture import OpenClaw
from profiles import LAYOUTS
from rich.cells import cell_len

import nightkeep
from nightkeep.git.snapshot import MAX_FILE_BYTES
from support import NIGHTKEEP, Sandbox

TODAY = date.today()
KILN, VAN = "- The kiln is electric.\n", "- The van is green.\n"
TOKEN = "ghp_" + "x7Kq2mVb9LpR4tZc8NwY3hJd6FsA1eGu5QoT"
LESSON = (
    "## Lessons\n- Always run the restic check before pruning backups, because a prune cannot be undone.\n"
)


def note(age=0):
    return f"memory/{TODAY - timedelta(age)}.md"


def facts(repo, *arguments, code=0):
    outcome = repo.nightkeep("status", "--format", "json", *arguments)
    assert outcome.code == code, outcome.text
    return outcome.json


def screen(repo, code=0):
    outcome = repo.nightkeep("status")
    assert outcome.code == code, outcome.text
    assert max(map(cell_len, outcome.out.splitlines())) <= 80
    return outcome.out


@pytest.fixture
def guarded(repo):
    repo.write({"MEMORY.md": KILN + VAN})
    assert repo.nightkeep("init").code == 0
    repo.commit()
    return repo


def test_it_says_which_extras_are_on_and_shows_none_of_their_settings(guarded):
    assert "Extras  sync off, notifications off, reader off" in screen(guarded)
    guarded.git("config", "nightkeep.notify", "json://127.0.0.1/quince-topic")
    assert facts(guarded)["extras"] == {"sync": False, "notifications": True, "reader": False}
    guarded.git("config", "nightkeep.sync", "true")
    guarded.git("config", "nightkeep.reader", "ask-model --key quince-key")
    assert "Extras  sync on, notifications on, reader on" in screen(guarded)
    assert "quince" not in screen(guarded) + json.dumps(facts(guarded))


def test_a_healthy_workspace(guarded):
    guarded.commit({note(3): "- a\n" * 50, note(1): "- b\n" * 51, note(): "- c\n", "DREAMS.md": "x" * 2500})
    status = facts(guarded, "--strict")
    assert status["workspaces"] == [
        {
            "workspace": ".",
            "agent": "openclaw",
            "notes": 3,
            "max_note_lines": 50,
            "untrusted_notes": [],
            "memory_path": "MEMORY.md",
            "first_note": str(TODAY - timedelta(3)),
            "last_note": str(TODAY),
            "note_lines": {str(TODAY - timedelta(age)): n for age, n in [(3, 50), (1, 51), (0, 1)]},
            "templates": [],
            "memory": {
                "path": "MEMORY.md",
                "chars": len(KILN + VAN) - 1,
                "cap": 20_000,
                "unseen": None,
                "share": 0.002,
            },
            "diary_bytes": 2500,
            "pending": 0,
            "oldest_pending_days": None,
            "unapplied": 0,
            "lost": [],
            "uncommitted": 0,
            "trust": "unrecorded",
        }
    ]
    assert all(hook["firing"] for hook in status["hooks"])
    assert (status["problems"], status["next"]) == ([], "nightkeep dream --dry-run")
    shown = screen(guarded)
    assert "·" * 38 + "▇·█▁  median 50, longest 51" in shown
    assert "Needs attention" not in shown
    assert guarded.git("status", "--porcelain") == ""


def test_a_brand_new_workspace_is_told_to_set_up(repo):
    assert "found no workspace" in repo.nightkeep("status").err
    repo.write({note(): "- a\n", "memory/2026-13-45.md": "", "memory/9999-01-01.md": ""})
    assert facts(repo, "--strict", code=1)["next"] == "nightkeep init"
    assert "not installed: pre-commit" in screen(repo)


def test_a_hook_that_is_there_but_cannot_run_is_caught(guarded):
    hooks = guarded.path / ".git/hooks"
    (hooks / "pre-push").chmod(0o644)
    assert [(p["severity"], p["message"]) for p in facts(guarded)["problems"]] == [
        ("warning", "not firing: pre-push")
    ]
    (hooks / "pre-commit").write_text(
        (hooks / "pre-commit").read_text().replace(sys.executable, "/moved/python")
    )
    assert facts(guarded)["problems"][0]["message"] == "no hook guards commits"


def test_the_trust_record_is_reported(guarded):
    openclaw = OpenClaw(guarded.path)
    openclaw.agent_appends("MEMORY.md", "- Rent is due.\n")
    assert facts(guarded, "--strict")["next"] == "nightkeep backup"
    assert "MEMORY.md: trusted" in screen(guarded)
    guarded.append("MEMORY.md", "- Added by hand.\n")
    assert "will stop loading" in facts(guarded, "--strict", code=1)["problems"][0]["message"]
    openclaw.agent_appends("MEMORY.md", "- More.\n")
    assert "MEMORY.md: OpenClaw no longer loads it" in screen(guarded)


def test_the_next_command_brings_back_what_was_lost(guarded):
    guarded.commit({"MEMORY.md": KILN + VAN + f"- Deploy with {TOKEN}\n"})
    wipe = guarded.commit({"MEMORY.md": KILN + VAN})
    guarded.commit({"MEMORY.md": VAN})
    status = facts(guarded)
    assert [entry["text"] for entry in status["workspaces"][0]["lost"]] == [
        KILN[2:-1],
        "Deploy with [secret]",
    ]
    assert f"| {wipe[:10]} Deploy with [secret]" in screen(guarded)
    assert f"+{KILN}" in guarded.nightkeep(*status["next"].split()[1:]).out


def test_losses_from_before_the_guard_are_counted_but_ask_for_nothing(repo):
    repo.commit({"MEMORY.md": KILN + VAN})
    repo.commit({"MEMORY.md": VAN})
    assert "MEMORY.md: 1 entry, before nightkeep was set up" in screen(repo)
    repo.nightkeep("init")
    assert facts(repo, "--strict")["workspaces"][0]["lost"][0]["before_set_up"]
    repo.write({".nightkeep.yaml": None})
    assert not facts(repo, "--strict", code=1)["workspaces"][0]["lost"][0]["before_set_up"]
    repo.commit({".nightkeep.yaml": "", "MEMORY.md": "- Rent is due.\n"})
    assert "MEMORY.md: 2 entries, 1 of them before nightkeep was set up" in screen(repo)


@pytest.mark.parametrize("damage", ["", None], ids=["wiped", "workspace deleted"])
def test_an_uncommitted_loss_comes_first(guarded, damage):
    guarded.write({"MEMORY.md": damage})
    assert facts(guarded, "--strict", code=1)["next"] == "nightkeep restore"
    assert "MEMORY.md has lost entries since the last commit" in screen(guarded)


def test_the_budget_warns_early_and_then_names_the_unseen_lines(guarded):
    guarded.commit({".nightkeep.yaml": "load_cap: 1000\n", "MEMORY.md": KILN + VAN * 42})
    assert "nearly full" in screen(guarded)
    guarded.commit({"MEMORY.md": KILN + VAN * 99})
    status = facts(guarded)
    first, last = status["workspaces"][0]["memory"]["unseen"]
    assert 1 < first < last < 100 and status["next"] == "nightkeep trim"
    assert "2.0k/1k" in screen(guarded)


def test_waiting_proposals_show_their_age(guarded):
    guarded.commit({note(10): LESSON})
    assert guarded.nightkeep("dream", "--as-of", str(TODAY - timedelta(9))).code == 0
    status = facts(guarded)
    [health] = status["workspaces"]
    assert (health["pending"], health["oldest_pending_days"], status["next"]) == (1, 9, "nightkeep review")
    assert "1 (9d)" in screen(guarded)


def test_the_next_step_counts_every_workspace(guarded):
    rule = "- Rule: always lock the van when it is parked at the market.\n"
    guarded.commit({note(1): LESSON, "van/MEMORY.md": VAN, f"van/{note(1)}": rule})
    guarded.nightkeep("dream")
    assert (
        facts(guarded)["next_reason"] == facts(guarded, "-w", "van")["next_reason"] == "2 proposals waiting"
    )
    guarded.nightkeep("accept", "--all")
    guarded.write({note(): "- Swept.\n", f"van/{note()}": "- Washed.\n"})
    assert facts(guarded)["next_reason"].startswith("2 memory files not committed")


def test_a_promotion_handed_to_the_agent_is_not_forgotten(guarded):
    OpenClaw(guarded.path).agent_appends("MEMORY.md", "- Rent is due.\n")
    guarded.commit({note(1): LESSON})
    guarded.nightkeep("dream")
    assert facts(guarded)["next"] == "nightkeep review"
    guarded.nightkeep("accept", "--all")
    assert "1 accepted proposal not in the committed MEMORY.md" in screen(guarded)


def test_a_line_written_once_a_day_is_noise_but_code_and_transcripts_are_not(guarded):
    text = "- 08:00 Heartbeat: inbox has {0} unread, disk at 4{0}%\n"
    text += "```\nsystemctl restart the-gateway-service\n```\n"
    guarded.write({note(age): text.format(age) for age in range(5)})
    guarded.write(
        {note(1).replace(".md", "-0900.md"): f"# Session: {TODAY} 09:00:00 UTC\n" + text.format(1) * 30}
    )
    [health] = facts(guarded)["workspaces"]
    assert health["templates"] == [
        {"example": "08:00 Heartbeat: inbox has 0 unread, disk at 40%", "times": 5, "days": 5}
    ]
    assert set(health["note_lines"].values()) == {4}


def test_many_workspaces_with_long_names_and_hostile_text_fit_the_screen(repo):
    line = f"- [red]\x1b[2J {TOKEN} " + "心跳检查一切正常" * 9 + "\n"
    roots = ["agents/" + "long-name-" * 8, "agents/[bold]研究员"]
    repo.commit({f"{root}/{note()}": line * 60 for root in roots})
    shown = screen(repo)
    assert "[bold]" in shown and "[red]\\x1b[2J [secret]" in shown and "60×  on 1 day" in shown
    assert not re.search(r"-(l|lo|lon|long|n|na|nam|name)$", shown, re.MULTILINE)
    assert "\x1b" not in shown and TOKEN not in json.dumps(facts(repo))
    assert [health["workspace"] for health in facts(repo, "-w", roots[1])["workspaces"]] == roots[1:]


def test_colour_is_for_terminals_that_want_it(repo):
    repo.write({"MEMORY.md": KILN})
    terminal = {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    assert "\x1b[31m" in repo.nightkeep("status", env=terminal).out
    assert "\x1b[31m" not in repo.nightkeep("status", env={**terminal, "NO_COLOR": "1"}).out
    assert "\x1b" not in repo.run(NIGHTKEEP, "status").out


def test_what_could_not_be_checked_is_named_and_never_passes(guarded, tmp_path):
    guarded.commit()
    clone = guarded.clone(tmp_path / "shallow", "--depth", "1")
    OpenClaw(clone.path).database.write_bytes(b"not a database" * 100)
    clone.write({note(): b"x" * (MAX_FILE_BYTES + 1), "MEMORY.md": None, "../outside.md": KILN})
    (clone.path / "MEMORY.md").symlink_to(tmp_path / "outside.md")
    status = facts(clone, code=2)
    for cause in ("shallow", "over the limit", "OpenClaw's state"):
        assert cause in str(status["unchecked"])
    assert "leaves the repository" in status["gaps"][0]["message"]
    assert status["workspaces"][0]["lost"] is status["workspaces"][0]["trust"] is None
    assert "MEMORY.md: not checked" in screen(clone, code=2)


def test_a_name_that_fits_a_line_is_never_broken(repo):
    roots = ["agents/ops", "customers/northern-lights/research"]
    repo.commit({f"{root}/{note()}": "- a\n" for root in roots})
    assert [screen(repo).count(root) for root in roots] == [2, 2]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_the_list_of_memory_files(repo, layout):
    repo.commit({**layout.files(["The kiln is electric."]), "src/notes.md": "", "memory/.dreams/a.md": ""})
    files = nightkeep.open(repo.path).files()
    assert {file.path for file in files} == {layout.memory, *layout.others} - {".gitignore"}
    assert facts(repo, "--files")["files"] == [file._asdict() for file in files]
    assert f"memory     {layout.memory}\n" in repo.nightkeep("status", "--files").out
    assert nightkeep.open(repo.path).status().workspaces[0].agent == layout.agent


def test_a_gap_is_an_error_even_where_it_hides_the_only_workspace(repo):
    repo.commit({".gitignore": "workspace/\n", "workspace/MEMORY.md": KILN})
    assert [gap["path"] for gap in facts(repo, "--strict", code=1)["gaps"]] == ["workspace/MEMORY.md"]
    assert "workspace/MEMORY.md is ignored by git" in screen(repo)


def test_a_broken_config_is_named_and_the_last_good_one_is_used(guarded):
    guarded.commit({".nightkeep.yaml": "load_cap: 1000\n"})
    guarded.commit({".nightkeep.yaml": "load_cap: 1000\nlod_lines: 2\n"})
    status = facts(guarded, code=2)
    assert status["workspaces"][0]["memory"]["cap"] == 1000
    assert "Did you mean 'load_lines'?" in status["problems"][0]["message"]


def test_unpushed_and_diverged_memory(guarded, tmp_path):
    server = Sandbox.create(tmp_path / "server", "--bare")
    guarded.git("remote", "add", "origin", str(server.path))
    guarded.git("push", "-u", "origin", "main")
    assert "origin/main: up to date" in screen(guarded)
    guarded.commit({"MEMORY.md": KILN + VAN + "- Rent is due.\n", "app.py": ""})
    status = facts(guarded)
    assert (status["upstream"]["unpushed"], status["next"]) == (["MEMORY.md"], "nightkeep backup --push")
    other = server.clone(tmp_path / "other")
    other.commit({note(): "- a\n"})
    other.git("push")
    guarded.git("fetch")
    assert "have diverged" in facts(guarded)["problems"][0]["message"]
    assert "1 ahead, 1 behind; 1 memory file not pushed" in screen(guarded)


def test_an_untrusted_note_is_named(guarded):
    openclaw = OpenClaw(guarded.path)
    guarded.write({note(): "- a\n", note(1): "- a\n"})
    for path in (note(), note().replace(".md", "-outside.md")):  # the second is meant to be untrusted
        openclaw.agent_writes(path, "- b\n")
        guarded.append(path, "- c\n")
        openclaw.agent_appends(path, "- d\n")
    assert facts(guarded)["workspaces"][0]["untrusted_notes"] == [note()]
    assert f"marked {note()} untrusted" in screen(guarded)


def test_user_md_over_its_cap(guarded):
    guarded.commit({"USER.md": VAN * 201, "SOUL.md": "- Be brief.\n"})
    assert "USER.md is over its budget" in facts(guarded)["problems"][0]["message"]


def test_a_small_edit_is_left_to_backup(guarded):
    guarded.write({"MEMORY.md": KILN.replace("electric", "electric now") + VAN})
    assert facts(guarded, "--strict")["next"] == "nightkeep backup"


def test_the_next_command_brings_back_what_a_reset_dropped(guarded):
    guarded.commit({"MEMORY.md": KILN + VAN + "- Rent is due.\n", note(): "- Swept the floor.\n"})
    guarded.git("reset", "--hard", "HEAD~1")
    status = facts(guarded, "--strict", code=1)
    assert (
        status["problems"][0]["message"]
        == "a reset or rebase dropped 2 entries of MEMORY.md and 1 other file"
    )
    assert guarded.nightkeep(*status["next"].split()[1:]).code == 0
    assert "Rent is due" in guarded.read("MEMORY.md") and "Swept" in guarded.read(note())
    assert facts(guarded, "--strict")["problems"] == []


@pytest.mark.parametrize("cache", ["kept", "damaged", "of a history that was rewritten"])
def test_a_second_run_finds_the_same_losses_and_new_ones(guarded, cache):
    first = guarded.commit({"MEMORY.md": VAN})
    guarded.commit({note(): "- a\n"})
    assert [entry["commit"] for entry in facts(guarded)["workspaces"][0]["lost"]] == [first]
    if cache == "damaged":
        (guarded.path / ".git/nightkeep/caches/losses").write_bytes(b"\xff\0")
    elif cache != "kept":
        guarded.git("commit", "--amend", "--no-verify", "-m", "Reworded")
    second = guarded.commit({"MEMORY.md": "- Rent is due.\n"})
    assert [entry["commit"] for entry in facts(guarded)["workspaces"][0]["lost"]] == [second, first]


@pytest.mark.parametrize(
    ("gone", "is_named"), [(["USER.md"], True), ([note()], True), (["HEARTBEAT.md"], False)]
)
def test_a_wipe_of_other_files_that_went_round_the_hook_is_named(repo, gone, is_named):
    repo.commit({".nightkeep.yaml": "# Defaults\n", "MEMORY.md": KILN, **dict.fromkeys(gone, VAN)})
    before = repo.git("rev-parse", "HEAD")
    repo.commit(dict.fromkeys(gone))
    assert facts(repo)["next"].startswith(f"nightkeep restore --from {before[:10]}") == is_named


def test_a_config_that_is_not_yet_in_force_is_named(repo):
    repo.commit({".nightkeep.yaml": "# Defaults\n", "MEMORY.md": KILN})
    repo.write({".nightkeep.yaml": "edits: refuse\n"})
    assert any("until you commit it" in problem["message"] for problem in facts(repo)["problems"])
