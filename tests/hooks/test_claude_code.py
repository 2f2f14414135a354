"""The installed commands, run as Claude Code's hook reference says, on payloads in its documented form."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from hook_support import fire, use

from nightkeep.auto_memory import memory_of, project_name
from nightkeep.hooks.install.history_copy import place_for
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


def test_the_users_settings_stay_and_the_hooks_go_with_the_last_repository(settings, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps(THEIRS))
    real.chmod(0o640)
    settings.symlink_to(real)
    skill = settings.with_name("skills") / "nightkeep-memory/SKILL.md"
    one, two, other = (Sandbox.create(tmp_path / name) for name in ("it's one", "two", "other"))
    one.nightkeep("init", "--agent", "claude-code")
    real.write_text(real.read_text().replace(sys.executable, "/moved/python"))
    two.nightkeep("init", "--agent", "claude-code")
    assert [len(json.loads(real.read_text())["hooks"][name]) for name in ("PreToolUse", "Stop")] == [2, 1]
    one.nightkeep("uninstall")
    other.nightkeep("uninstall")
    assert ("/moved" in real.read_text(), "nightkeep" in real.read_text(), skill.exists()) == (
        False,
        True,
        True,
    )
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


def auto_memory(project, files=None):
    folder = Sandbox(Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(project.path)) / "memory")
    folder.write({"MEMORY.md": MEMORY} if files is None else files)
    return folder


def wipe(project, folder):
    return use(project, "Write", folder.path / "MEMORY.md", content="- Gone.\n").code


def test_init_in_a_project_with_memory_of_its_own_points_to_its_auto_memory(project):
    auto_memory(project)
    project.commit({"MEMORY.md": MEMORY})
    outcome = project.nightkeep("init", "--agent", "claude-code")
    assert outcome.code == 1
    remedy = re.search("`nightkeep (-C .*)`", outcome.out)[1]
    assert project.run("sh", "-c", f"{NIGHTKEEP} {remedy}").code == 0
    assert project.nightkeep("init", "--agent", "claude-code").code == 0
    project.git("rm", "-q", "MEMORY.md")
    assert project.nightkeep("restore").gave(0, "Restored 5 entries")
    assert project.git("status", "--porcelain", "MEMORY.md") == ""


@pytest.mark.parametrize("place", ["root", "inside", "worktree", "setting", "no git"])
def test_commands_find_the_projects_auto_memory(project, home, tmp_path, place):
    project.commit({"src/app.py": "", "CLAUDE.md": "- Test with make.\n"})
    folder, start = auto_memory(project), project
    if place == "inside":
        start = Sandbox(project.path / "src")
    elif place == "worktree":
        start = Sandbox(tmp_path / "side")
        project.git("worktree", "add", "-q", str(start.path))
    elif place == "setting":
        folder = Sandbox(folder.path.rename(home / "notes"))
        project.write({".claude/settings.local.json": '{"autoMemoryDirectory": "~/notes"}'})
    elif place == "no git":
        shutil.rmtree(project.path / ".git")
    assert start.nightkeep("restore").gave(2, "init --agent claude-code")
    assert start.nightkeep("init", "--agent", "claude-code").gave(0, "auto memory")
    assert (wipe(start, folder), (project.path / ".nightkeep.yaml").exists()) == (2, False)
    shutil.rmtree(folder.path)
    assert start.nightkeep("restore").gave(2, "was deleted")
    start.nightkeep("init", "--agent", "claude-code")
    assert start.nightkeep("restore").code == 0
    assert (folder.path / "MEMORY.md").read_text() == MEMORY


def test_check_judges_the_repository_that_it_runs_in(memory, project):
    project.commit({"app.py": ""})
    memory.stage({"MEMORY.md": ""})
    for command in ("check", "-C . check", "hook pre-merge-commit"):
        outcome = project.nightkeep(*command.split())
        assert (outcome.code, "auto memory" in outcome.text) == (0, False)


@pytest.mark.parametrize(
    "text", ["[", "[]", '{"autoMemoryDirectory": "notes"}', '{"autoMemoryDirectory": 3}']
)
def test_a_setting_that_claude_would_not_take_is_skipped(project, text):
    project.write({".claude/settings.json": text})
    assert memory_of(project.path) == auto_memory(project).path


def test_names_are_made_as_in_javascript():
    assert project_name(Path("/a_b/é🥖")) == "-a-b----"
    assert project_name(Path("/" + "a" * 250)) == "-" + "a" * 199 + "-feo44x"


@pytest.mark.parametrize("first", ["write", "turn", "empty"])
def test_a_later_project_is_guarded_without_init(memory, settings, tmp_path, first):
    later, before = Sandbox.create(tmp_path / "later"), settings.read_text()
    later.git("config", "--global", "core.hooksPath", str(tmp_path / "shared"))
    folder = auto_memory(later, {} if first == "empty" else None)
    if first == "empty":
        assert (fire(later, "Stop"), folder.path.exists()) == ((0, "", ""), False)
        assert use(later, "Write", folder.path / "MEMORY.md", content=f"- Token {TOKEN}\n").code == 2
        folder.write({"MEMORY.md": MEMORY})
    if first == "write":
        assert wipe(later, folder) == 2
    assert fire(later, "Stop") == (0, "", "")
    assert (folder.git("status", "--porcelain"), wipe(later, folder)) == ("", 2)
    assert later.nightkeep("status", "--strict").gave(0, "PreToolUse, Stop")
    assert (settings.read_text(), (tmp_path / "shared").exists()) == (before, False)


def test_the_hooks_take_over_no_folder_of_the_users(memory, home, tmp_path):
    other = Sandbox.create(tmp_path / "other")
    other.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": ""})
    other.write({"USER.md": "Bakes.\n", ".claude/settings.json": '{"autoMemoryDirectory": "~/papers"}'})
    Sandbox(home / "papers").write({"thesis.md": "Rye.\n"})
    assert (fire(other, "Stop"), wipe(other, other)) == ((0, "", ""), 0)
    assert (other.git("ls-files", "USER.md"), (home / "papers/.git").exists()) == ("", False)


def test_code_in_a_served_repository_is_checked_only_if_protected(project, monkeypatch):
    project.commit({"MEMORY.md": MEMORY, "facts.txt": MEMORY})
    project.nightkeep("init", "--agent", "claude-code")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert "pygit2" not in use(project, "Write", project.path / "facts.txt", content="").err
    project.write({".nightkeep.yaml": "protect: [facts.txt]\n"})
    assert use(project, "Write", project.path / "facts.txt", content="").code == 2


def test_a_project_that_was_uninstalled_stays_so(memory, project, settings, tmp_path):
    later = Sandbox.create(tmp_path / "later")
    folder = auto_memory(later)
    fire(later, "Stop")
    memory.commit({".nightkeep.yaml": "agent: claude-code\nmax_note_lines: 70\n"})
    assert project.nightkeep("uninstall").gave(0, "other projects")
    assert (fire(project, "Stop").code, wipe(project, memory), wipe(later, folder)) == (0, 0, 2)
    later.nightkeep("uninstall")
    assert not settings.exists()


def test_hooks_that_name_a_folder_work_until_init_replaces_them(memory, project, settings, tmp_path):
    old = Sandbox.create(tmp_path / "it's old")
    old.commit({"MEMORY.md": MEMORY})
    old.nightkeep("init")
    now = settings.read_text()
    named = json.dumps(f"hook claude-code {shlex.quote(str(old.path))}")[1:-1]
    settings.write_text(now.replace("hook claude-code", named))
    assert (wipe(project, old), wipe(project, memory)) == (2, 0)
    assert old.nightkeep("status").gave(0, "PreToolUse, Stop")
    assert memory.nightkeep("status", "--strict").gave(1, "not firing")
    memory.nightkeep("init", "--agent", "claude-code")
    assert (settings.read_text(), wipe(project, old), wipe(project, memory)) == (now, 2, 2)
    old.write({"MEMORY.md": MEMORY + "- More.\n"})
    fire(project, "Stop")
    assert "More" in old.git("show", "HEAD:MEMORY.md")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (sys.executable, "/moved/python", "does not reach"),
        ("Write|Edit", "Bash", "not installed"),
        ('"Stop"', '"Other"', "not installed"),
        ("{", '{"disableAllHooks": true,', "disableAllHooks"),
    ],
)
def test_status_tries_the_hooks(memory, project, settings, old, new, said):
    settings.write_text(settings.read_text().replace(old, new, 1))
    assert project.nightkeep("status", "--strict").gave(1, said)


def test_status_names_memory_that_a_rename_stranded(memory, project):
    assert "no longer loads" not in memory.nightkeep("status").text
    renamed = Sandbox(project.path.rename(project.path.with_name("renamed")))
    assert renamed.nightkeep("status").gave(2, f"no longer loads {memory.path}")
    assert "no longer loads" in memory.nightkeep("status", "--format", "json").out
    moved = Sandbox(memory_of(renamed.path))
    memory.path.parent.rename(moved.path.parent)
    assert (wipe(renamed, moved), renamed.nightkeep("status", "--strict").code) == (2, 0)


@pytest.mark.parametrize(
    ("steps", "is_kept"),
    [
        ("purge turn", True),
        ("redact purge turn", False),
        ("redact turn purge turn", False),
        ("redact turn purge init", False),
        ("purge turn redact turn", False),
    ],
)
def test_the_copy_keeps_dropped_commits_until_a_redaction(memory, project, steps, is_kept):
    start = memory.git("rev-parse", "HEAD").strip()
    memory.write({"MEMORY.md": f"{MEMORY}- The key is {TOKEN}.\n"})
    memory.git("commit", "--no-verify", "-am", "Leak")
    fire(project, "Stop")
    memory.write({"MEMORY.md": MEMORY})
    actions = {
        "redact": lambda: memory.nightkeep("rewrite", "--redact", "--yes", "-m", "Leaked").code,
        "purge": lambda: memory.run("git", "reset", "--hard", start).code,
        "turn": lambda: fire(project, "Stop").code,
        "init": lambda: project.nightkeep("init", "--agent", "claude-code").code,
    }
    assert not any(actions[step]() for step in steps.split())
    copy = f"--git-dir={place_for(memory.path)}"
    assert memory.git(copy, "rev-parse", "HEAD") == memory.git("rev-parse", "HEAD")
    assert (TOKEN in memory.git(copy, "cat-file", "--batch-all-objects", "--batch")) == is_kept


def test_deleted_memory_gets_its_history_back_after_the_turn(memory, project):
    files = {"MEMORY.md": MEMORY + "- [Role](user_role.md)\n", "user_role.md": "Bakes.\n"}
    memory.write(files)
    fire(project, "Stop")
    head = memory.git("rev-parse", "HEAD").strip()
    shutil.rmtree(memory.path.parent)
    assert "nightkeep restore" in fire(project, "Stop").json["systemMessage"]
    assert head in memory.git("rev-list", "HEAD")
    assert project.nightkeep("restore").code == 0
    assert {name: (memory.path / name).read_text() for name in files} == files
