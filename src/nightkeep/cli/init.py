from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

import click

from nightkeep.cli.common import format_option, open_repo, say, say_json
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks import install
from nightkeep.hooks.install_framework import STAGES, install_framework
from nightkeep.hooks.install_github import write_workflows
from nightkeep.hooks.scripts import HOOKS, SERVER_HOOK
from nightkeep.installation import own_command
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout


@click.command()
@click.option(
    "--pre-commit", "framework", is_flag=True, help="Use the pre-commit framework, not plain hooks."
)
@click.option("--github", is_flag=True, help="Write a workflow that checks pushes and pull requests.")
@click.option("--nightly", is_flag=True, help="Also write one that dreams and opens a pull request.")
@click.option("--source", metavar="git+URL", help="Where the workflows install nightkeep from.")
@format_option()
def init(framework: bool, github: bool, nightly: bool, source: str | None, output_format: str) -> None:
    """Write the config and install the hooks.

    Keeps the hooks that are there, and is safe to run twice. In a bare repository, it installs the server's
    pre-receive hook.

    \b
    Example:
      nightkeep init --github
    """
    repo = open_repo()
    if repo.objects.is_bare:
        if framework or github or nightly:
            raise click.UsageError("a bare repository takes only the server's hook; give no option")
        steps, advice = install.install_hooks(repo, (SERVER_HOOK,)), {}
    else:
        steps = _set_up(repo, framework, github or nightly, nightly, source)
        advice = {"agent_rules": install.template("agent-rules.md"), "cron": _schedule(repo)}
    if output_format == "json":
        say_json({"done": list(steps), **advice})
        return
    for step in steps:
        say(step)
    if advice:
        say("\nPaste this into the agent's AGENTS.md, and delete any advice there to prune MEMORY.md:\n")
        say(advice["agent_rules"])
        say("git protects only what was committed. Commit these files, then add this with `crontab -e`:\n")
        say(advice["cron"])


def _set_up(repo: Repo, framework: bool, github: bool, nightly: bool, source: str | None) -> Iterator[str]:
    working = WorkingSnapshot(repo)
    roots = [workspace.root for workspace in Layout(working, read_config(working)).workspaces()]
    yield (
        f"Workspaces: {', '.join(roots)}" if roots else "No workspace yet: no MEMORY.md, and no dated notes."
    )
    if framework:
        yield from install_framework(repo)
    yield from install.install_hooks(
        repo, tuple(name for name in HOOKS if not framework or name not in STAGES)
    )
    yield from install.register_merge_driver(repo)
    yield from install.write_config(repo)
    yield from install.ignore_dream_state(repo)
    if github:
        yield from write_workflows(repo, source, nightly=nightly)


def _schedule(repo: Repo) -> str:
    # cron reads % as a line break.
    command = f"{own_command()} -C {shlex.quote(os.fspath(repo.root))}".replace("%", "\\%")
    return f"50 * * * * {command} backup --quiet\n0 3 * * * {command} dream"
