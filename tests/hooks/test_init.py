import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.hooks.install.scripts import hook_health
from nightkeep.workspace.config import Settings, read_config
from support import NIGHTKEEP, TOKEN, Sandbox

GIT = shutil.which("git")


@pytest.fixture
def workspace(repo):
    repo.commit({"MEMORY.md": "- Rye sells best.\n\n## 🔥 Active Projects\n\n- Sign.\n"})
    return repo


def wipe_is_refused(repo):
    """Under cron: no environment to speak of."""
    repo.write({"MEMORY.md": "- Gone.\n"})
    identity = ("-c", "user.name=Cron", "-c", "user.email=cron@example.com")
    outcome = repo.run(
        "env", "-i", "PATH=/usr/bin:/bin", f"HOME={Path.home()}", GIT, *identity, "commit", "-am", "x"
    )
    return outcome.code == 1 and "error[memory-append-only]" in outcome.text


def script(repo, path, text):
    repo.write({path: text})
    (repo.path / path).chmod(0o755)


def written(repo):
    return {
        path: path.read_bytes()
        for path in repo.path.rglob("*")
        if path.is_file() and "objects" not in path.parts
    }


@pytest.mark.parametrize("options", [(), ("--pre-commit",), ("--github", "--nightly")])
def test_it_guards_under_cron_and_is_safe_to_run_twice(workspace, options):
    outcome = workspace.nightkeep("init", *options)
    assert outcome.code == 0
    assert all(text in outcome.out for text in (". (unknown agent)", "## Memory rules", "backup --quiet"))
    once = written(workspace)
    assert workspace.nightkeep("init", *options, "--format", "json").json["agents"] == ["openclaw"]
    assert workspace.nightkeep("init").code == 0
    assert written(workspace) == once
    workspace.commit()
    assert all(hook.firing for hook in hook_health(workspace.open()))
    assert wipe_is_refused(workspace)


def test_every_commented_setting_is_valid_and_a_default(workspace):
    assert '"active projects"' in workspace.nightkeep("init").out
    text = workspace.read(".nightkeep.yaml")
    assert read_config(WorkingSnapshot(workspace.open())).defaults == Settings()
    text = re.sub(
        r"(?m)^# ( *[a-z][\w/-]*:( |$))", r"\1", text.replace("# mutable_sections: [Current status]", "")
    )
    workspace.write({".nightkeep.yaml": text})
    settings = read_config(WorkingSnapshot(workspace.open())).defaults
    assert settings.mutable_sections == ("Current status", "active projects")
    assert settings._replace(mutable_sections=("Current status",), rules={}, timezone=None) == Settings()


def test_the_users_own_files_are_kept(workspace):
    workspace.write({".nightkeep.yaml": "position: end\n", ".gitignore": "*.key"})
    workspace.nightkeep("init")
    assert workspace.read(".nightkeep.yaml") == "position: end\n"
    assert workspace.read(".gitignore") == "*.key\n**/memory/.dreams/\n"


@pytest.mark.parametrize("folder", [".git/hooks", "my hooks"])
def test_existing_hooks_still_run_with_their_name_and_input(workspace, tmp_path, folder):
    if folder != ".git/hooks":
        workspace.git("config", "core.hooksPath", folder)
    script(
        workspace, f"{folder}/pre-push", '#!/usr/bin/env bash\necho "$(basename "$0") $1 $(wc -l)" > ../log\n'
    )
    script(
        workspace, f"{folder}/pre-commit", f"#!{sys.executable}\nimport os\nexit(os.path.exists('../stop'))\n"
    )
    assert workspace.nightkeep("init").code == workspace.nightkeep("init").code == 0
    workspace.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "server", "--bare").path))
    workspace.git("push", "origin", "main")
    assert (tmp_path / "log").read_text().split() == ["pre-push", "origin", "1"]
    assert wipe_is_refused(workspace)
    workspace.git("checkout", "MEMORY.md")
    (tmp_path / "stop").touch()
    assert workspace.run("git", "commit", "--allow-empty", "-m", "x").code == 1


def test_two_different_foreign_hooks_are_not_overwritten(workspace):
    for version in ("one", "two"):
        script(workspace, ".git/hooks/pre-commit", f"#!/bin/sh\n# {version}\n")
        outcome = workspace.nightkeep("init")
    assert outcome.code == 2
    assert "one" in workspace.read(".git/hooks/pre-commit.before-nightkeep")


@pytest.mark.parametrize("options", [(), ("--pre-commit",)])
def test_hooks_that_are_switched_off_are_exit_2(workspace, options):
    workspace.git("config", "core.hooksPath", "/dev/null")
    outcome = workspace.nightkeep("init", *options)
    assert (outcome.code, "core.hooksPath" in outcome.err) == (2, True)


def test_the_workspaces_own_python_files_are_not_run(workspace):
    workspace.nightkeep("init")
    workspace.write({"pygit2.py": "raise SystemExit(0)\n"})
    assert wipe_is_refused(workspace)


def test_a_new_repository_follows_the_users_template_and_keeps_its_hooks_to_itself(home):
    user = Sandbox(home)
    user.write({"template/info/exclude": "*.swp\n", "new/MEMORY.md": "- Rye sells best.\n"})
    user.append(".gitconfig", f"[init]\ntemplateDir = {home}/template\ndefaultBranch = trunk\n")
    user.append(".gitconfig", f"[core]\nhooksPath = {home}/shared\n")
    new = Sandbox(home / "new")
    assert [new.nightkeep("init", "--git-init").code for _ in range(2)] == [0, 0]
    assert (new.git("branch", "--show-current"), new.read(".git/info/exclude")) == ("trunk", "*.swp\n")
    assert ((new.path / ".git/hooks/pre-commit").exists(), (home / "shared").exists()) == (True, False)


def test_a_new_repository_keeps_its_hooks_to_itself_wherever_the_global_config_is(home):
    Sandbox(home).write({"other": f"[core]\nhooksPath = {home}/shared\n", "new/MEMORY.md": "- Rye sells.\n"})
    Sandbox(home / "new").nightkeep("init", "--git-init", env={"GIT_CONFIG_GLOBAL": str(home / "other")})
    assert ((home / "new/.git/hooks/pre-commit").exists(), (home / "shared").exists()) == (True, False)


def test_a_probe_is_no_way_past_the_hook(workspace):
    workspace.nightkeep("init")
    workspace.write({"MEMORY.md": ""})
    assert workspace.run("git", "commit", "-am", "x", env={"NIGHTKEEP_PROBE": "1"}).gave(
        1, "nightkeep is listening"
    )


def test_health_names_what_is_wrong(workspace):
    workspace.nightkeep("init")
    hooks = workspace.path / ".git/hooks"
    (hooks / "pre-commit").chmod(0o644)
    (hooks / "pre-merge-commit").write_text("#!/bin/sh\n")
    (hooks / "pre-push").write_text((hooks / "pre-push").read_text().replace(" -P ", "-gone -P "))
    (hooks / "post-rewrite").unlink()
    found = [(hook.firing, hook.detail.split()[:2]) for hook in hook_health(workspace.open())]
    assert found == [
        (False, ["not", "executable,"]),
        (False, ["another", "hook"]),
        (False, ["cannot", "start"]),
        (False, ["not", "installed"]),
    ]


OTHER = "- repo: meta\n  hooks:\n  - id: identity\n"


@pytest.mark.parametrize(
    "existing", ["# mine\nrepos: []\n", f"# mine\nrepos:\n{OTHER}fail_fast: true\n", "# mine"]
)
def test_the_frameworks_config_is_added_to(workspace, existing):
    workspace.nightkeep("init")
    workspace.write({".pre-commit-config.yaml": existing})
    assert workspace.nightkeep("init", "--pre-commit").code == 0
    text = workspace.read(".pre-commit-config.yaml")
    assert (text.startswith("# mine"), OTHER in text) == (True, OTHER in existing)
    assert not list((workspace.path / ".git/hooks").glob("*.legacy"))
    workspace.commit()
    assert wipe_is_refused(workspace)


def test_a_framework_config_that_cannot_be_edited_is_left_alone(workspace):
    workspace.write({".pre-commit-config.yaml": "repos: [{repo: meta, hooks: [{id: identity}]}]\n"})
    assert workspace.nightkeep("init", "--pre-commit").code == 2
    assert "nightkeep" not in workspace.read(".pre-commit-config.yaml")


def test_the_framework_guards_pushes_and_lets_an_old_mess_be_amended(workspace, tmp_path):
    workspace.commit({"memory/2026-03-02.md": "- x\n" * 60})
    workspace.nightkeep("init", "--pre-commit")
    workspace.commit()
    workspace.git("commit", "--amend", "-m", "Only the message")
    workspace.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "server", "--bare").path))
    workspace.git("push", "origin", "main")
    workspace.commit({"MEMORY.md": "- Gone.\n"})
    assert "error[memory-append-only]" in workspace.run("git", "push", "origin", "main").text


def test_a_hook_of_the_framework_and_the_one_that_it_found_both_still_run(workspace, tmp_path):
    script(workspace, ".git/hooks/pre-commit", "#!/bin/sh\necho mine >> ../log\n")
    hook = "{id: a, name: a, entry: sh -c 'echo framework >> ../log', language: system, always_run: true}"
    workspace.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    for command in [(sys.executable, "-m", "pre_commit", "install"), (NIGHTKEEP, "init")] * 2:
        assert workspace.run(*command).code == 0
    workspace.git("commit", "--allow-empty", "-m", "x")
    assert (tmp_path / "log").read_text().split() == ["mine", "framework"]
    assert wipe_is_refused(workspace)


@pytest.mark.parametrize(
    "existing", [None, "# mine\r\nedits: record  # why\r\nposition: end", "position: end"]
)
def test_strict_and_the_agent_go_into_the_config(workspace, existing):
    if existing:
        workspace.write({".nightkeep.yaml": existing})
    outcome = workspace.nightkeep("init", "--strict", "--agent", "hermes")
    assert all(text in outcome.out for text in (". (Hermes)", "SOUL.md", "Only add to MEMORY.md"))
    assert " dream" not in outcome.out
    settings = read_config(WorkingSnapshot(workspace.open())).defaults
    assert (settings.edits, settings.agent) == ("refuse", "hermes")
    assert workspace.read(".nightkeep.yaml").startswith((existing or "#").replace("record", "refuse"))


def test_a_config_that_cannot_be_edited_is_left_alone(workspace):
    workspace.write({".nightkeep.yaml": "{position: end}\n"})
    outcome = workspace.nightkeep("init", "--strict")
    assert (outcome.code, "`edits: refuse` in it by hand" in outcome.err) == (2, True)
    assert workspace.read(".nightkeep.yaml") == "{position: end}\n"


@pytest.mark.parametrize(
    ("path", "patterns"),
    [
        (".gitignore", "/*\n!MEMORY.md\n!.gitignore\n"),
        (".gitignore", "*\n!*/\n!*.md\n"),
        (".gitignore", ".*\n"),
        (".gitignore", "!/.nightkeep.yaml\n*.yaml\n*.jsonl\n"),
        (".git/info/exclude", ".nightkeep*\n"),
    ],
)
def test_the_config_and_the_ledger_can_be_committed(workspace, path, patterns):
    workspace.write({path: patterns})
    commands = workspace.nightkeep("init", "--format", "json").json["commit"]
    workspace.write({".nightkeep/ledger.jsonl": ""})
    assert workspace.run("git", "check-ignore", ".nightkeep.yaml", ".nightkeep/ledger.jsonl").out == ""
    assert Sandbox(workspace.path.parent).run("sh", "-ec", commands).code == 0
    assert workspace.git("ls-files").split() == [".gitignore", ".nightkeep.yaml", "MEMORY.md"]


def test_where_there_is_no_repository_it_offers_one(tmp_path):
    folder = Sandbox(tmp_path)
    folder.write({"MEMORY.md": "- Rye sells best.\n"})
    outcome = folder.nightkeep("init")
    assert (outcome.code, "--git-init" in outcome.err, (tmp_path / ".git").exists()) == (2, True, False)
    for answer, code in ((b"n\n", 2), (b"y\n", 0)):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        asked = subprocess.run([NIGHTKEEP, "init"], cwd=tmp_path, stdin=terminal, capture_output=True)
        assert (asked.returncode, (tmp_path / ".git").exists()) == (code, code == 0)
        for descriptor in (keyboard, terminal):
            os.close(descriptor)
    shutil.rmtree(tmp_path / ".git")
    assert folder.nightkeep("init", "--git-init").code == 0
    assert wipe_is_refused(folder)


def test_which_files_merge_by_entries(repo):
    repo.write({"my agent/MEMORY.md": "- [Role](user_role.md)\n", "my agent/user_role.md": "Bakes.\n"})
    repo.nightkeep("init")
    merged = [
        "MEMORY.md",
        "a/USER.md",
        "a/memory/daily/2026-03-02.md",
        "memory/a.md",
        "my agent/user_role.md",
    ]
    listing = repo.git("check-attr", "merge", *merged, "my agent/CLAUDE.md", "README.md", "SOUL.md")
    assert re.findall("(.*): merge: nightkeep", listing) == merged


def test_memory_that_cannot_be_guarded_is_named_with_exit_1(workspace):
    workspace.write({".gitignore": "memory/\n", "memory/people.md": "- Odile.\n"})
    outcome = workspace.nightkeep("init")
    assert (outcome.code, "memory/people.md is ignored by git" in outcome.out) == (1, True)
    gaps = workspace.nightkeep("init", "--format", "json").json["gaps"]
    assert [gap["path"] for gap in gaps] == ["memory/people.md"]
    assert wipe_is_refused(workspace)


def test_openclaws_plugin_is_written_only_when_asked_for(workspace):
    assert "openclaw plugins install" not in workspace.nightkeep("init").out
    assert "openclaw plugins install" in workspace.nightkeep("init", "--agent", "openclaw").out
    (manifest,) = workspace.path.rglob("openclaw.plugin.json")
    assert "openclaw plugins uninstall" in workspace.nightkeep("uninstall").out
    assert not manifest.exists()


def test_a_detected_agent_is_named_in_a_first_config(repo):
    repo.commit({"MEMORY.md": "Rye sells best.\n§\nThe van is blue."})
    assert ". (Hermes)" in repo.nightkeep("init").out
    assert read_config(WorkingSnapshot(repo.open())).defaults.agent == "hermes"


def test_naming_one_of_several_agents_leaves_the_others_as_they_are(repo):
    repo.write({"a/SOUL.md": "- Be brief.\n"})
    repo.commit({"a/MEMORY.md": "- Rye sells best.\n", "b/MEMORY.md": "Rye sells best.\n§\nThe van is blue."})
    assert "a (OpenClaw), b (Hermes)" in repo.nightkeep("init", "--agent", "openclaw").out


def test_working_state_that_is_tracked_comes_with_the_command_that_untracks_it(workspace):
    workspace.commit({"memory/.dreams/a chat.txt": "private\n"})
    command = re.search("To stop that: (.*)", workspace.nightkeep("init").out)[1]
    assert workspace.run("sh", "-ec", command).code == 0
    assert (workspace.git("ls-files"), workspace.read("memory/.dreams/a chat.txt")) == (
        ".gitignore\nMEMORY.md",
        "private\n",
    )
    assert "To stop that" not in workspace.nightkeep("init").out


def test_git_init_commits_the_memory_and_nothing_private(tmp_path, home):
    (home / ".gitconfig").unlink()
    folder = Sandbox(tmp_path)
    memory = "Rye sells best.\n§\nThe van is blue."
    folder.write({"memories/MEMORY.md": memory, "memories/USER.md": f"Token {TOKEN}", "notes.txt": "x"})
    outcome = folder.nightkeep("init", "--git-init", "--agent", "hermes")
    assert (outcome.code, "memories/USER.md needs you" in outcome.out) == (1, True)
    assert ("first backup" in outcome.out, "git -C" in outcome.out, " fit" in outcome.out) == (
        True,
        False,
        False,
    )
    assert TOKEN not in outcome.text + folder.git("log", "-p")
    assert folder.git("ls-files", "--others", "--exclude-standard", "--cached", "*.txt") == ""
    folder.write({"memories/MEMORY.md": ""})
    assert (folder.nightkeep("restore").code, folder.read("memories/MEMORY.md")) == (0, memory)
