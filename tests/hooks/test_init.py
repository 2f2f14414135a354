import re
import shutil
import sys
from pathlib import Path

import pytest

from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks.health import hook_health
from nightkeep.workspace.config import read_config
from nightkeep.workspace.settings import Settings
from support import Sandbox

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
    assert (outcome.code, "MEMORY.md is append-only" in outcome.out, "backup --quiet" in outcome.out) == (
        0,
        True,
        True,
    )
    once = written(workspace)
    assert workspace.nightkeep("init", *options, "--format", "json").code == 0
    assert written(workspace) == once
    workspace.commit()
    assert all(hook.is_firing for hook in hook_health(workspace.open()))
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


def test_a_probe_is_no_way_past_the_hook(workspace):
    workspace.nightkeep("init")
    workspace.write({"MEMORY.md": ""})
    assert workspace.run("git", "commit", "-am", "x", env={"NIGHTKEEP_PROBE": "1"}).code == 1


def test_health_names_what_is_wrong(workspace):
    workspace.nightkeep("init")
    hooks = workspace.path / ".git/hooks"
    (hooks / "pre-commit").chmod(0o644)
    (hooks / "pre-merge-commit").write_text("#!/bin/sh\n")
    (hooks / "pre-push").write_text((hooks / "pre-push").read_text().replace(" -P ", "-gone -P "))
    (hooks / "post-rewrite").unlink()
    found = [(hook.is_firing, hook.detail.split()[:2]) for hook in hook_health(workspace.open())]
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
