"""What the commands share: their common options, the repository that they work on, and safe printing."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from shutil import get_terminal_size
from typing import Any, NamedTuple, TypeVar

import click
import pygit2

from nightkeep.auto_memory import checkout_of, guard_of, has_notes, memory_of
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install.history_copy import is_or_was_in_use
from nightkeep.text.strings import log_safe
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.folders import known_homes
from nightkeep.workspace.hand_over import HandOver

_Command = TypeVar("_Command", bound=Callable[..., Any])
_SMALLEST_SCREEN = 20  # lines

workspace_option = click.option(
    "-w",
    "--workspace",
    "workspaces",
    metavar="DIR",
    multiple=True,
    help="Only this workspace. May be repeated.",
)


all_option = click.option(
    "--all", "everywhere", is_flag=True, help="For all of this user's agents and projects."
)


def refuse_with_all(**given: object) -> None:
    """Raise for any of these options that is given, since each is about one repository."""
    for name, value in given.items():
        if value:
            raise click.UsageError(f"--{name.replace('_', '-')} is for one repository, so not with --all.")


def flag(name: str, help: str) -> Callable[[_Command], _Command]:
    """Return an option that takes no value."""
    return click.option(name, is_flag=True, help=help)


def format_option(*more: str) -> Callable[[_Command], _Command]:
    """Return the --format option, which takes text, json, and the formats that are named here."""
    choices = click.Choice(["text", "json", *more])
    return click.option(
        "--format", "output_format", type=choices, default="text", help="How to print the result."
    )


def start_folder() -> Path:
    """Return the folder that -C names, or the current one."""
    return Path(click.get_current_context().find_root().params["folder"] or ".")


def open_own_repo() -> Repo:
    """Open the repository that git would use from the start folder, GIT_DIR and GIT_INDEX_FILE included."""
    return Repo(start_folder(), as_git_would=True)


def open_repo() -> Repo:
    """Open the memory that is meant: the start folder's own, or else Claude Code's for that project."""
    memory = auto_memory_meant()
    if memory is None:
        return open_own_repo()
    if not guard_of(memory):
        state, after = "is not guarded", ""
        if not has_notes(memory):
            state, after = "was deleted", " That brings back its history, for `nightkeep restore`."
        cause = f"this project's auto memory, {memory}, {state}"
        raise NightkeepError(cause, f"Run `nightkeep init --agent claude-code` here.{after}")
    return Repo(memory)


def auto_memory_meant() -> Path | None:
    """Return Claude Code's auto memory for the start folder, and say so, if that has no memory of its own."""
    folder = start_folder()
    if os.environ.keys() & {"GIT_DIR", "GIT_INDEX_FILE", "PRE_COMMIT"}:  # a hook, which means its repository
        return None
    memory = memory_of(folder)
    if not is_or_was_in_use(memory):
        return None
    if (checkout := checkout_of(memory)) and checkout == checkout_of(folder):
        return None
    if _has_own_memory(folder):
        if guard_of(memory) and (sys.stderr.isatty() or "CLAUDECODE" in os.environ):
            say(f"For this project's auto memory, add `-C {shlex.quote(str(memory))}`.", err=True)
        return None
    say(f"Using Claude Code's auto memory for this project, {memory}.", err=True)
    return memory


def _has_own_memory(folder: Path) -> bool:
    """HEAD counts too, since memory that was deleted is the one to restore."""
    if not pygit2.discover_repository(folder, True):
        return any((folder / home / "MEMORY.md").exists() for home in known_homes())
    repo = open_own_repo()
    return repo.objects.is_bare or any(
        Layout(side).has_workspace() for side in (WorkingSnapshot(repo), GitSnapshot.head(repo))
    )


def overflows_screen(line_count: int) -> bool:
    """Return whether so many lines, and the prompt, are more than the terminal shows. Never for a pipe."""
    return sys.stdout.isatty() and line_count >= screen_lines()


def screen_lines() -> int:
    """Return the terminal's height, but no less than a summary needs."""
    return max(get_terminal_size().lines, _SMALLEST_SCREEN)


def say(text: str = "", *, err: bool = False) -> None:
    """Print lines that may hold a user's text, with control characters spelt out."""
    say_lines(text.split("\n"), err=err)


def say_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Print each as one line. A line break inside one, as a path may have, is spelt out too."""
    for line in lines:
        click.echo(log_safe(line), err=err)


def say_paragraphs(paragraphs: Iterable[Iterable[str]]) -> None:
    """Print groups of lines as `say_lines` does, with a blank line between two groups."""
    texts = ("\n".join(map(log_safe, lines)) for lines in paragraphs)
    click.echo("\n\n".join(filter(None, texts)))


def say_json(value: object) -> None:
    """Print a result. A named tuple becomes an object, a date its ISO form, and a hand-over its message."""
    click.echo(json.dumps(_plain(value), indent=2))


def fields_of(result: NamedTuple, *optional: str) -> dict[str, object]:
    """Return a result's fields for JSON, without those of the `optional` ones that are empty."""
    return {key: value for key, value in result._asdict().items() if value or key not in optional}


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, HandOver):
        return value.message
    return value.isoformat() if isinstance(value, date) else value
