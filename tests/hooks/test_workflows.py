"""The workflows' and the action's own commands, run on local clones with GitHub's variables."""

import json
import os
import sys
from datetime import date
from pathlib import Path

import pytest
import yaml

from support import PROJECT, Sandbox

FACT = "Never restart the till server during opening hours, because card payments then fail."


@pytest.fixture
def server(repo, tmp_path):
    repo.write({"MEMORY.md": "- Rye sells best.\n", f"memory/{date.today()}.md": f"## Lessons\n\n- {FACT}\n"})
    repo.nightkeep("init", "--github", "--nightly", "--source", "git+https://example.com/nightkeep")
    repo.commit()
    server = Sandbox.create(tmp_path / "server", "--bare")
    server.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("push", str(server.path), "main")
    return server


def run_steps(runner, steps, env):
    """All but the installation, for which this environment's nightkeep stands in."""
    tools = runner.path.parent / "tools"
    (tools / "nightkeep").mkdir(parents=True, exist_ok=True)
    if not (tools / "nightkeep/bin").exists():
        (tools / "nightkeep/bin").symlink_to(Path(sys.executable).parent)
    (tools / "gh").write_text(
        f'#!/bin/sh\necho "$@" >> {tools}/gh.log\n[ "$2" != list ] || echo "$OPEN_PULL"\n'
    )
    (tools / "gh").chmod(0o755)
    env = {**env, "RUNNER_TEMP": str(tools), "PATH": f"{tools}/nightkeep/bin:{tools}:{os.environ['PATH']}"}
    for step in steps:
        if "run" in step and not step["name"].startswith("Install"):
            outcome = runner.run("bash", "-e", "-c", step["run"], env=env)
            if outcome.code:
                break
    return outcome


def steps_of(repo, name):
    return next(iter(yaml.safe_load(repo.read(f".github/workflows/{name}"))["jobs"].values()))["steps"]


@pytest.mark.parametrize("source", ["workflow", "action"])
def test_a_force_push_that_drops_an_entry_is_annotated(repo, server, tmp_path, source):
    before = repo.commit({"MEMORY.md": "- Rye sells best.\n- The van is blue.\n"})
    repo.git("push", str(server.path), "main")
    repo.git("push", "--force", "--no-verify", str(server.path), "main~1:main")
    event = {
        "ref": "refs/heads/main",
        "before": before,
        "after": server.git("rev-parse", "main"),
        "forced": True,
    }
    (tmp_path / "event.json").write_text(json.dumps(event))
    steps = steps_of(repo, "nightkeep.yml")
    if source == "action":
        steps = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    env = {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(tmp_path / "event.json"), "BEFORE": before}
    outcome = run_steps(server.clone(tmp_path / "runner"), steps, env)
    assert outcome.code == 1
    assert outcome.out.startswith("::error file=MEMORY.md,line=1,title=memory-append-only::")


def test_the_nightly_job_pushes_its_branch_on_two_nights(repo, server, tmp_path):
    for night in ("first", "second"):
        repo.commit({f"{night}.txt": "main moves on"})
        repo.git("push", str(server.path), "main")
        outcome = run_steps(server.clone(tmp_path / night), steps_of(repo, "nightkeep-dream.yml"), {})
        assert outcome.code == 0, outcome.text
        assert server.git("show", "nightkeep/dreams:MEMORY.md").count(FACT) == 1
        assert server.git("rev-list", "nightkeep/dreams..main") == ""
    assert "pr create --head nightkeep/dreams" in (tmp_path / "tools/gh.log").read_text()


@pytest.mark.parametrize("edit", ["", "- A reviewer's own line.\n"], ids=["plain", "edited"])
def test_a_push_updates_the_open_pull_request_and_proposes_nothing(repo, server, tmp_path, edit):
    steps = steps_of(repo, "nightkeep-dream.yml")
    run_steps(server.clone(tmp_path / "night"), steps, {})
    if edit:
        reviewer = server.clone(tmp_path / "reviewer", "--branch", "nightkeep/dreams")
        reviewer.commit({"MEMORY.md": reviewer.read("MEMORY.md") + edit})
        reviewer.git("push")
    repo.append("MEMORY.md", "- The van is blue.\n")
    repo.append(f"memory/{date.today()}.md", "- Always lock the flour store at night.\n")
    repo.commit()
    repo.git("push", str(server.path), "main")
    env = {"GITHUB_EVENT_NAME": "push", "OPEN_PULL": "7", "READER": "false"}
    outcome = run_steps(server.clone(tmp_path / "push"), steps, env)
    assert outcome.code == 0, outcome.text
    memory = server.git("show", "nightkeep/dreams:MEMORY.md")
    assert all(text in memory for text in (FACT, "The van is blue.", edit.strip())) and "flour" not in memory
    assert server.git("rev-list", "nightkeep/dreams..main") == ""
    assert "pr edit 7 --body-file" in (tmp_path / "tools/gh.log").read_text()
    assert FACT in (tmp_path / "tools/body.md").read_text()


def test_without_a_known_source_no_bare_name_is_installed(repo):
    assert "NIGHTKEEP_SOURCE" in repo.nightkeep("init", "--github").out
    assert steps_of(repo, "nightkeep.yml")[2]["env"] == {"SOURCE": "${{ vars.NIGHTKEEP_SOURCE }}"}
