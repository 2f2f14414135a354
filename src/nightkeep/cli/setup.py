"""The commands that put nightkeep into a repository and take it out: `init` and `uninstall`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click
import pygit2

from nightkeep.agents import agent_names, repository_folder
from nightkeep.auto_memory import checkout_of, guard_of
from nightkeep.cli.common import (
    all_option,
    auto_memory_meant,
    flag,
    format_option,
    open_own_repo,
    refuse_with_all,
    say,
    say_json,
    say_lines,
    start_folder,
)
from nightkeep.cli.everywhere import under_its_name
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, cron
from nightkeep.hooks.install.everywhere import (
    Done,
    make_repository,
    may_make_repository,
    plan,
    plan_lines,
    set_up_all,
    take_down_all,
)
from nightkeep.hooks.install.roster import Roster
from nightkeep.hooks.install.steps import TRIAL_DAYS, InitOptions, Setup, Trial, set_up, take_down
from nightkeep.text.strings import plural
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.coverage import Gap

_FITS = {
    "plain": "The defaults fit: these commits needed neither --fix nor --strict.",
    "fix": "`init --fix` fits, if a script or the agent runs `git commit`. `backup` does the same by itself.",
    "strict": "The agent makes no small edits, so `init --strict`, which leaves every edit to you, fits.",
}


@click.command()
@click.option("--agent", type=click.Choice(agent_names()), help="Name the agent, and guard inside it too.")
@click.option("--fix/--no-fix", default=None, help="Have the commit hook fix what it can by itself.")
@flag("--strict", "Leave every edit of MEMORY.md to you (`edits: refuse`).")
@flag("--git-init", "Make this folder a repository, and commit its memory.")
@flag("--pre-commit", "Check commits through the pre-commit framework.")
@flag("--github", "Write a workflow that checks pushes and pull requests.")
@flag("--nightly", "Also write one that dreams and opens a pull request.")
@click.option("--source", metavar="git+URL", help="Where the workflows install nightkeep from.")
@flag("--cron", "Put the hourly backup and the nightly dream in your crontab.")
@click.option("--notify", metavar="URL", multiple=True, help="Send alerts to this Apprise URL.")
@click.option("--approve", metavar="URL", multiple=True, help="Let `embeddings.url` send memory to this URL.")
@click.option("--reader", metavar="R", help="Have a model read for `dream`: a preset or a command.")
@flag("--no-notify", "Forget the earlier addresses for alerts.")
@flag("--no-reader", "Turn the reader off.")
@click.option("--sync/--no-sync", default=None, help="Have every backup pull and push memory too.")
@all_option
@flag("--yes", "With --all, do not ask first.")
@format_option()
def init(git_init: bool, everywhere: bool, yes: bool, output_format: str, **options: Any) -> int:
    """Write the config and install the hooks.

    Keeps the hooks that are there, and is safe to run twice. Exits 1 if it finds no memory, or some that
    cannot be guarded. In a bare repository, it installs the server's pre-receive hook.

    \b
    Examples:
      nightkeep init --all --cron
      nightkeep init --agent openclaw
    """
    if everywhere:
        return _init_all(InitOptions(**options), yes, output_format)
    folder = start_folder().resolve()
    memory = _auto_memory_to_set_up() if options["agent"] == claude_code.AGENT and not git_init else None
    if memory and may_make_repository(memory):
        folder, git_init = memory, True
    elif memory and (guard_of(memory) or checkout_of(memory) == memory):
        folder = memory
    elif memory:
        command = f"nightkeep -C {shlex.quote(str(memory))} init --agent {claude_code.AGENT}"
        raise NightkeepError(
            "that folder holds other files or lies in a repository of yours, so it was not set up",
            f"To set it up all the same, run `{command}`.",
        )
    has_repository = "GIT_DIR" in os.environ or pygit2.discover_repository(folder, True)
    if not git_init and not has_repository:
        cause = f"{folder} is not in a git repository"
        git_init = sys.stdin.isatty() and click.confirm(f"{cause}. Run `git init` there?", err=True)
        if not git_init:
            raise NightkeepError(
                cause, "If the agent's memory is here, run `git init` first, or add --git-init."
            )
    if git_init and "GIT_DIR" not in os.environ:
        say_lines(make_repository(repository_folder(folder)), err=True)
    repo = Repo(folder) if memory else open_own_repo()
    setup = set_up(repo, InitOptions(**options, back_up=git_init))
    if memory:
        claude_code.keep_history(repo, [memory])
    if output_format == "json":
        say_json(setup if setup.last_30_days else {"done": setup.done})
    else:
        _say_setup(setup)
    return 1 if setup.gaps else 0


def _init_all(options: InitOptions, yes: bool, output_format: str) -> int:
    single = ("agent", "pre_commit", "github", "nightly", "source", "approve")
    refuse_with_all(**{name: getattr(options, name) for name in single})
    places = plan(start_folder(), options)
    say_lines(plan_lines(places, options), err=output_format == "json")
    if not yes and not sys.stdin.isatty():
        raise NightkeepError("nothing was changed, since nobody can be asked", "To go ahead, add --yes.")
    if not yes and not click.confirm("Go ahead?", err=True):
        return 1
    code = _say_done(list(set_up_all(places, options)), output_format, "Set up")
    if output_format == "text":
        if not Roster.read().has_cron:
            say("\ngit protects only what was committed, so add --cron, or schedule this yourself:")
            say(cron.line_for_all())
        say(
            "\n`nightkeep status --all` shows how they are. A plain `init` in one prints rules for its agent."
        )
    return code


def _say_done(results: list[Done], output_format: str, verb: str) -> int:
    """Print what was done in each place. Claude Code's projects are all alike, so they are only counted."""
    gaps = [gap for each in results for gap in each.gaps]
    if output_format == "json":
        done = [f"{place.folder}: {line}" if place else line for place, lines, _ in results for line in lines]
        say_json({"done": done, "gaps": gaps})
        return int(bool(gaps))
    counted = [each for each in results if each.is_routine]
    for place, lines, own_gaps in (each for each in results if each not in counted):
        if not place and counted:
            lines = [f"{verb} the auto memory of {plural(len(counted), 'Claude Code project')}.", *lines]
        if shown := [*lines, *_gap_lines(own_gaps)]:
            say_lines(["", *(under_its_name(place, shown) if place else shown)])
    return int(bool(gaps))


def _auto_memory_to_set_up() -> Path | None:
    """A project that has a config of its own is the one that `init` and `uninstall` mean."""
    checkout = checkout_of(start_folder())
    return None if checkout and (checkout / CONFIG_PATH).exists() else auto_memory_meant()


def _say_setup(setup: Setup) -> None:
    say_lines(setup.done)
    if setup.last_30_days is None:  # a server
        return
    _say_trial(setup.last_30_days)
    say(f"\nPaste this into the agent's {setup.rules_file}, in place of any advice to prune MEMORY.md:\n")
    say(setup.agent_rules)
    if setup.commit:
        say(f"Commit the set-up:\n\n{setup.commit}\n")
    if setup.cron:
        say("git protects only what was committed, so run `nightkeep init --cron`, or schedule this:\n")
        say(setup.cron)
    if setup.gaps:
        say("\nLeft for you:")
    say_lines(_gap_lines(setup.gaps))


def _gap_lines(gaps: tuple[Gap, ...]) -> list[str]:
    return [line for gap in gaps for line in (f"{gap.path} {gap.message}", f"  = help: {gap.remedy}")]


def _say_trial(trial: Trial) -> None:
    commits = trial.passed + trial.fixable + len(trial.need_a_person)
    if not commits:
        return
    more = f" {plural(trial.not_checked, 'other commit')} went untried." if trial.not_checked else ""
    named = ", ".join(name[:10] for name in trial.need_a_person[:3])
    person = "would have needed you, as for a wipe or a secret" + (f" (latest: {named})" if named else "")
    say(
        f"\nOf {plural(commits, 'commit')} that changed memory in the last {TRIAL_DAYS} days:\n"
        f"{trial.passed:5,} would have passed\n"
        f"{trial.fixable:5,} would have passed after `check --fix`: small edits, long notes, residue\n"
        f"{len(trial.need_a_person):5,} {person}\n"
        f"{_FITS[trial.suggested]}{more}"
    )


@click.command()
@all_option
@format_option()
def uninstall(everywhere: bool, output_format: str) -> int:
    """Take out what `init` put in.

    Memory, the ledger, the proposals and any file that you have edited stay. It commits nothing.

    \b
    Example:
      nightkeep uninstall
    """
    if everywhere:
        code = _say_done(list(take_down_all()), output_format, "Stopped guarding")
        if output_format == "text" and not code:
            say("\nnightkeep is taken out. Memory and its history stay, and nothing was committed.")
        return 2 if code else 0
    memory = _auto_memory_to_set_up()
    done = take_down(Repo(memory) if memory and guard_of(memory) else open_own_repo())
    if output_format == "json":
        say_json({"done": done})
    elif done:
        say_lines(done)
        say("\nCommit what `git status` shows. If you scheduled nightkeep yourself, delete those lines.")
        say("Memory, the ledger, the proposals and the saved copies in .git/nightkeep are as they were.")
    else:
        say("nightkeep is not set up here.")
    return 0
