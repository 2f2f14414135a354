"""The installed commands, run as Claude Code's hook reference says, on payloads in its documented form."""

import json
import re
import sys
from pathlib import Path

import pytest

from support import NIGHTKEEP, TOKEN, Sandbox

FACTS = [
    "Rye sells best.",
    "The van is blue.",
    "Odile’s desk is upstairs.",
    "Bram bakes on Fridays.",
    "Tea at four.",
]
MEMORY = "".join(f"- {fact}\n" for fact in FACTS)
THEIRS = {
    "model": "opus",
    "env": {"GREETING": "你好"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./mine.sh"}]}],
        "SessionStart": [],
    },
}


@pytest.fixture(autouse=True)
def settings(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


@pytest.fixture
def project(tmp_path):
    return Sandbox.create(tmp_path / "my project")


@pytest.fixture
def memory(home, project):
    folder = Sandbox.create(home / ".claude/projects" / re.sub(r"\W|_", "-", str(project.path)) / "memory")
    folder.write({"MEMORY.md": MEMORY})
    outcome = folder.nightkeep("init", "--git-init", "--agent", "claude-code")
    assert (outcome.code, "crontab" in outcome.out) == (0, False)
    return folder


def fire(project, event, **fields):
    (group,) = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"][event]
    if "tool_name" in fields:
        assert fields["tool_name"] in group["matcher"].split("|")
    payload = {
        "session_id": "abc123",
        "transcript_path": str(Path.home() / ".claude/projects/x/transcript.jsonl"),
        "cwd": str(project.path),
        "permission_mode": "default",
        "hook_event_name": event,
        **fields,
    }
    return project.run("sh", "-c", group["hooks"][0]["command"], stdin=json.dumps(payload))


def use(project, tool, path, **given):
    return fire(project, "PreToolUse", tool_name=tool, tool_input={"file_path": str(path), **given})


def edit(old, new="", **more):
    return {"old_string": old, "new_string": new, **more}


@pytest.mark.parametrize(
    ("tool", "given", "rule"),
    [
        ("Write", {"content": MEMORY + "- Spelt is dear \ud83d.\n"}, None),
        ("Edit", edit("blue", "red"), None),
        ("Edit", edit("not in the file"), None),
        ("Edit", edit("", "- Gone.\n"), None),
        ("Edit", edit("- ", "<!-- -->\n- "), None),
        ("Write", {"content": "- Gone.\n"}, "memory-append-only"),
        ("Write", {"content": ""}, "memory-append-only"),
        ("Edit", edit(MEMORY), "memory-append-only"),
        ("Edit", edit(MEMORY.replace("’", "'")), "memory-append-only"),
        ("MultiEdit", {"edits": [edit(f"- {fact}\n") for fact in FACTS[:4]]}, "memory-append-only"),
        ("Edit", edit("four.", f"four. Token {TOKEN}"), "secret"),
    ],
)
def test_a_write_is_checked_before_it_lands(memory, project, tool, given, rule):
    outcome = use(project, tool, memory.path / "MEMORY.md", **given)
    if rule:
        assert (outcome.code, f"error[{rule}]" in outcome.err) == (2, True)
        assert "nightkeep restore" not in outcome.err and TOKEN not in outcome.err
    else:
        assert (outcome.code, "permissionDecision" in outcome.out) == (0, False), outcome.text


@pytest.mark.parametrize(("replace_all", "code"), [(True, 2), (False, 0)])
def test_replace_all_on_a_file_with_crlf(memory, project, replace_all, code):
    memory.write({"MEMORY.md": "".join(f"<!--x\n-->\n- {fact}\n" for fact in FACTS).replace("\n", "\r\n")})
    given = edit("x\n-->\n", "x\n", replace_all=replace_all) if replace_all else edit("<!--x\n-->\n")
    assert use(project, "Edit", memory.path / "MEMORY.md", **given).gave(
        code, "error[memory-append-only]" if code else ""
    )


def test_memory_is_known_through_a_link(memory, project):
    (project.path / "notes").symlink_to(memory.path)
    assert use(project, "Write", project.path / "notes/MEMORY.md", content="- Gone.\n").gave(
        2, "error[memory-append-only]"
    )


def test_a_warning_reaches_claude_and_blocks_nothing(memory, project):
    outcome = use(project, "Write", memory.path / "MEMORY.md", content=MEMORY + f"- {'word ' * 300}\n")
    said = outcome.json["hookSpecificOutput"]
    assert (outcome.code, said.keys()) == (0, {"hookEventName", "additionalContext"})
    assert "warning[line-too-long]" in said["additionalContext"]


def test_other_files_pass_without_opening_the_repository(memory, project, monkeypatch):
    project.write({"MEMORY.md": MEMORY})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = use(project, "Write", project.path / "MEMORY.md", content="")
    assert (outcome.code, outcome.out, "pygit2" in outcome.err) == (0, "", False)


def test_a_check_that_cannot_run_lets_only_additions_and_other_files_through(memory, project):
    memory.commit({".nightkeep.yaml": "rules: [\n"})
    writes = [("MEMORY.md", "- Gone.\n"), ("MEMORY.md", MEMORY + "- More.\n"), (".nightkeep.yaml", "")]
    outcomes = [use(project, "Write", memory.path / name, content=text) for name, text in writes]
    assert [outcome.code for outcome in outcomes] == [2, 1, 1]
    assert ".nightkeep.yaml" in outcomes[0].err


@pytest.mark.parametrize(
    "payload", ["", "[]", "{}", '{"hook_event_name": "PreToolUse", "tool_name": "Edit"}']
)
def test_a_payload_that_makes_no_sense_blocks_nothing(project, payload):
    outcome = project.run(NIGHTKEEP, "hook", "claude-code", ".", stdin=payload)
    assert (outcome.code, outcome.err.startswith("nightkeep could not run")) == (1, True)


def test_each_turn_is_backed_up_and_a_wipe_is_told_once(memory, project):
    memory.write({"MEMORY.md": MEMORY.replace("blue", "red"), "user_role.md": "Bakes.\n"})
    assert fire(project, "Stop", stop_hook_active=False) == (0, "", "")
    assert (memory.git("status", "--porcelain"), "red" in memory.git("show", "HEAD:MEMORY.md")) == ("", True)
    memory.write({"MEMORY.md": "- Gone.\n"})
    told = fire(project, "Stop", stop_hook_active=False)
    assert (told.code, list(told.json)) == (0, ["systemMessage"])
    assert "nightkeep restore" in told.json["systemMessage"]
    assert fire(project, "Stop", stop_hook_active=True) == (0, "", "")


def test_a_repository_that_is_gone_never_keeps_claude_from_stopping(memory, project):
    memory.path.rename(memory.path.with_name("moved"))
    outcome = fire(project, "Stop", stop_hook_active=False)
    assert (outcome.code, outcome.out, "could not run" in outcome.err) == (1, "", True)


def test_the_users_settings_and_other_repositories_hooks_stay(settings, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps(THEIRS))
    real.chmod(0o640)
    settings.symlink_to(real)
    skill = settings.with_name("skills") / "nightkeep-memory/SKILL.md"
    one, two = (Sandbox.create(tmp_path / name) for name in ("it's one", "two"))
    for repo in (one, two, one):
        repo.nightkeep("init", "--agent", "claude-code")
    real.write_text(real.read_text().replace(sys.executable, "/moved/python"))
    two.nightkeep("init", "--agent", "claude-code")
    assert [len(json.loads(real.read_text())["hooks"][name]) for name in ("PreToolUse", "Stop")] == [3, 2]
    one.nightkeep("uninstall")
    assert ("/moved" in real.read_text(), "/two" in real.read_text(), skill.exists()) == (False, True, True)
    two.nightkeep("uninstall")
    assert (json.loads(real.read_text()), skill.parent.exists()) == (THEIRS, False)
    assert (settings.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize("text", ['{"model": "opus",}', "[]", '{"hooks": {"Stop": {}}}', '{"hooks": []}'])
def test_settings_that_cannot_be_read_are_left_alone(settings, repo, text):
    settings.write_text(text)
    outcome = repo.nightkeep("init", "--agent", "claude-code")
    assert (outcome.code, str(settings) in outcome.err, settings.read_text()) == (2, True, text)


def test_claude_config_dir_is_followed(settings, repo, tmp_path):
    env = {"CLAUDE_CONFIG_DIR": str(tmp_path / "elsewhere")}
    repo.nightkeep("init", "--agent", "claude-code", env=env)
    assert ((tmp_path / "elsewhere/settings.json").exists(), settings.exists()) == (True, False)
    repo.nightkeep("uninstall", env=env)
    assert not (tmp_path / "elsewhere/settings.json").exists()


def test_init_in_the_project_points_to_its_auto_memory(home, project):
    folder = home / ".claude/projects" / re.sub(r"\W|_", "-", str(project.path)) / "memory"
    Sandbox(folder).write({"MEMORY.md": MEMORY})
    outcome = project.nightkeep("init", "--agent", "claude-code")
    assert outcome.code == 1
    remedy = re.search("`nightkeep (-C .*)`", outcome.out)[1]
    assert project.run("sh", "-c", f"{NIGHTKEEP} {remedy}").code == 0
    assert project.nightkeep("init", "--agent", "claude-code").code == 0
