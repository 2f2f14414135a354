"""What the commands share: the --format option and safe printing."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import click

from nightkeep.api import Memory
from nightkeep.git.repository import Repo
from nightkeep.text.strings import log_safe
from nightkeep.workspace.config import rule_names

_Command = TypeVar("_Command", bound=Callable[..., Any])

at_option = click.option(
    "--at", "revision", metavar="REV", help="Memory as it was at this commit, or at the end of a YYYY-MM-DD."
)
rule_option = click.option(
    "--rule",
    "rules",
    multiple=True,
    type=click.Choice(rule_names()),
    metavar="NAME",
    help="Run only this rule.",
)
workspace_option = click.option(
    "-w", "--workspace", "folders", metavar="DIR", multiple=True, help="Only this workspace. May be repeated."
)


def start_folder() -> Path:
    """Return the folder that -C names, or the current one."""
    return Path(click.get_current_context().find_root().params["folder"] or ".")


def open_repo() -> Repo:
    """Open the repository that git would use from the start folder, GIT_DIR and GIT_INDEX_FILE included."""
    return Repo(start_folder(), as_git_would=True)


def open_memory() -> Memory:
    return Memory(open_repo())


def format_option(*more: str) -> Callable[[_Command], _Command]:
    choices = click.Choice(["text", "json", *more])
    return click.option(
        "--format", "output_format", type=choices, default="text", help="How to print the result."
    )


def say(text: str = "", *, err: bool = False) -> None:
    """Print lines that may hold a user's text, with control characters spelt out."""
    click.echo("\n".join(map(log_safe, text.split("\n"))), err=err)


def say_json(value: object) -> None:
    """Print a result, in which each named tuple becomes an object and each date its ISO form."""
    click.echo(json.dumps(_plain(value), indent=2))


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.isoformat() if isinstance(value, date) else value
