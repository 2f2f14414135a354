from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from nightkeep.agents import agent_names
from nightkeep.cli.common import format_option, open_memory, say, say_json, start_folder
from nightkeep.errors import NightkeepError
from nightkeep.hooks.install.steps import InitOptions, Setup, create_repository, has_repository
from nightkeep.hooks.install.trial import DAYS, Trial
from nightkeep.text.strings import plural, printable

_FITS = {
    "plain": "The defaults fit: these commits needed neither --fix nor --strict.",
    "fix": "`init --fix` fits, if a script or the agent runs `git commit`. `backup` does the same by itself.",
    "strict": "The agent makes no small edits, so `init --strict`, which leaves every edit to you, fits.",
}


@click.command()
@click.option("--agent", type=click.Choice(agent_names()), help="Name the agent, and guard inside it too.")
@click.option("--fix/--no-fix", default=None, help="Have the commit hook fix what it can by itself.")
@click.option("--strict", is_flag=True, help="Leave every edit of MEMORY.md to you (`edits: refuse`).")
@click.option("--git-init", is_flag=True, help="Make this folder a repository, and commit its memory.")
@click.option("--pre-commit", is_flag=True, help="Check commits through the pre-commit framework.")
@click.option("--github", is_flag=True, help="Write a workflow that checks pushes and pull requests.")
@click.option("--nightly", is_flag=True, help="Also write one that dreams and opens a pull request.")
@click.option("--source", metavar="git+URL", help="Where the workflows install nightkeep from.")
@click.option("--cron", is_flag=True, help="Put the hourly backup and the nightly dream in your crontab.")
@click.option("--notify", metavar="URL", multiple=True, help="Send alerts to this Apprise URL.")
@click.option("--approve", metavar="URL", multiple=True, help="Let `embeddings.url` send memory to this URL.")
@format_option()
def init(git_init: bool, output_format: str, **options: Any) -> int:
    """Write the config and install the hooks.

    Keeps the hooks that are there, and is safe to run twice. Exits 1 if some memory cannot be guarded. In a
    bare repository, it installs the server's pre-receive hook.

    \b
    Example:
      nightkeep init --agent openclaw
    """
    folder = start_folder()
    git_init = git_init or (not has_repository(folder) and _wants_repository(folder.resolve()))
    if git_init:
        create_repository(folder)
    setup = open_memory().init(InitOptions(**options, back_up=git_init))
    if output_format == "json":
        say_json(setup if setup.last_30_days else {"done": setup.done})
    else:
        _say_setup(setup)
    return 1 if setup.gaps else 0


def _wants_repository(folder: Path) -> bool:
    question = f"{folder} is not in a git repository. Run `git init` there?"
    if sys.stdin.isatty() and click.confirm(question, err=True):
        return True
    raise NightkeepError(
        f"{folder} is not in a git repository",
        "If the agent's memory is here, run `git init` first, or add --git-init.",
    )


def _trial_text(trial: Trial) -> str:
    more = f" {plural(trial.not_checked, 'other commit')} went untried." if trial.not_checked else ""
    named = ", ".join(name[:10] for name in trial.need_a_person[:3])
    person = "would have needed you, as for a wipe or a secret" + (f" (latest: {named})" if named else "")
    return (
        f"Of {plural(trial.commits, 'commit')} that changed memory in the last {DAYS} days:\n"
        f"{trial.passed:5,} would have passed\n"
        f"{trial.fixable:5,} would have passed after `check --fix`: small edits, long notes, residue\n"
        f"{len(trial.need_a_person):5,} {person}\n"
        f"{_FITS[trial.suggested]}{more}"
    )


def _say_setup(setup: Setup) -> None:
    say("\n".join(setup.done))
    if setup.last_30_days is None:  # a server
        return
    if setup.last_30_days.commits:
        say(f"\n{_trial_text(setup.last_30_days)}")
    say(f"\nPaste this into the agent's {setup.rules_file}, in place of any advice to prune MEMORY.md:\n")
    say(setup.agent_rules)
    if setup.commit:
        say(f"Commit the set-up:\n\n{setup.commit}\n")
    if setup.cron:
        say("git protects only what was committed, so run `nightkeep init --cron`, or schedule this:\n")
        say(setup.cron)
    if setup.gaps:
        say("\nLeft for you:")
    for gap in setup.gaps:
        say(f"{printable(gap.path)} {gap.message}\n  = help: {printable(gap.remedy)}")
