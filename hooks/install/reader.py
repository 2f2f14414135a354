"""Naming a reader for `dream` in this clone's git config, and suggesting one."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress

from nightkeep.dream.reader import PRESETS, preset_of
from nightkeep.errors import NightkeepError
from nightkeep.git.local import Setting, add_setting, remove_setting, setting
from nightkeep.git.repository import Repo

_SENT = "new daily notes, MEMORY.md, the files that the agent loads or links to, and lines of older notes"
_SETTINGS: tuple[Setting, ...] = ("reader", "readerPath", "readerBytes", "readerSeconds")


def require_usable(name: str) -> None:
    """Raise if there is no such program. The reader is not called."""
    if not name.strip():
        raise NightkeepError("--reader needs a name", f"Give one of {', '.join(PRESETS)}, or a command.")
    program = _program(name)
    if program and not os.path.isabs(shutil.which(program) or ""):
        raise NightkeepError(
            f"the reader `{program}` was not found on the PATH",
            f"Give one of {', '.join(PRESETS)} that is installed, or a command by its full path.",
        )


def choose(repo: Repo, name: str, folders: list[str]) -> None:
    """Set the reader, and the folders in which to look for it."""
    remove_setting(repo, "reader")
    remove_setting(repo, "readerPath")
    add_setting(repo, "reader", name.strip())
    for folder in folders:
        add_setting(repo, "readerPath", folder)


def folders_of(name: str) -> list[str]:
    """Return the folders that cron's PATH would lack. Two of the presets are scripts for Node."""
    return [os.path.dirname(found) for found in map(shutil.which, [_program(name), "node"]) if found]


def notice(name: str) -> str:
    goes_to = preset.goes_to if (preset := preset_of(name)) else "your command"
    return f"`dream` has a reader. It sends {_SENT} to {goes_to}, with secrets masked."


def suggestion(repo: Repo, agents: set[str]) -> Iterator[str]:
    """Name a client that is installed, best the agent's own, whose model has seen this memory already."""
    found = [name for name in PRESETS if shutil.which(name)]
    if found and not setting(repo, "reader"):
        name = min(found, key=lambda name: not any(agent.startswith(name) for agent in agents))
        yield (
            f"`dream` finds far more if a model reads for it. `nightkeep init --reader {name}` would send"
            f" {_SENT} to {PRESETS[name].goes_to} each night, with secrets masked. It is off."
        )


def uninstall(repo: Repo) -> Iterator[str]:
    removed = [name for name in _SETTINGS if remove_setting(repo, name)]
    if removed:
        yield "Removed the reader from git config."


def _program(name: str) -> str:
    """Return the program that it starts, or "" if only a shell could tell."""
    if preset_of(name):
        return name.strip().partition(":")[0]
    with suppress(ValueError, IndexError):
        first = shlex.split(name)[0]
        return "" if set(first) & set("=$`({") or first in ("cd", "exec", ".") else os.path.expanduser(first)
    return ""
