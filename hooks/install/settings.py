"""What `init` keeps in this clone's git config: alerts, sync, approved servers and `dream`'s reader."""

import os
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from nightkeep.dream.reader import PRESETS, preset_of
from nightkeep.errors import NightkeepError
from nightkeep.git.local import Setting, add_setting, is_on, remove_setting, setting
from nightkeep.git.repository import Repo
from nightkeep.repair.concerns import remember_failure
from nightkeep.workspace.approval import Endpoint, approve, unapproved_endpoints
from nightkeep.workspace.config import Config

_SENT = "new daily notes, MEMORY.md, the files that the agent loads or links to, and lines of older notes"
_SYNC_IS_ON = "Sync is on: each backup also pulls and pushes, as long as the commits hold only memory."
_TITLES: dict[Setting, str] = {
    "notify": "the addresses for alerts",
    "sync": "the setting for sync",
    "approvedUrl": "the approval of embedding servers",
    "reader": "the reader",
}
_OF_THE_READER: tuple[Setting, ...] = ("reader", "readerPath", "readerBytes", "readerSeconds")


def forget(repo: Repo, *names: Setting) -> Iterator[str]:
    """Remove these settings, or with none named, all of them."""
    for name in names or _TITLES:
        removed = [remove_setting(repo, each) for each in (_OF_THE_READER if name == "reader" else [name])]
        if any(removed):
            yield f"Removed {_TITLES[name]} from git config."


def set_sync(repo: Repo, is_wanted: bool) -> str:
    if is_on(repo, "sync") and not is_wanted:  # no later push would clear it
        remember_failure(repo, "push", [])
    repo.git("config", "nightkeep.sync", str(is_wanted).lower())
    return _SYNC_IS_ON if is_wanted else "Sync is off."


def approve_servers(repo: Repo, config: Config, urls: Iterable[str]) -> Iterator[str]:
    """Approve the servers that the user named, and those in the config that are on this machine."""
    local = [endpoint for endpoint in unapproved_endpoints(repo, config) if endpoint.is_loopback]
    for endpoint in dict.fromkeys([*map(Endpoint.parse, urls), *local]):
        approve(repo, endpoint)
        yield f"Approved {endpoint.address}: `embeddings.url` may send memory there."
    for endpoint in unapproved_endpoints(repo, config):
        yield f"The config names {endpoint.address}, which gets nothing until you run `{endpoint.command}`."


def require_reader(name: str) -> None:
    """Raise if there is no such program. The reader is not called."""
    if not name.strip():
        raise NightkeepError("--reader needs a name", f"Give one of {', '.join(PRESETS)}, or a command.")
    program = _program(name)
    if program and not os.path.isabs(shutil.which(program) or ""):
        raise NightkeepError(
            f"the reader `{program}` was not found on the PATH",
            f"Give one of {', '.join(PRESETS)} that is installed, or a command by its full path.",
        )


def choose_reader(repo: Repo, name: str, folders: list[str]) -> None:
    """Set the reader, and the folders in which to look for it."""
    remove_setting(repo, "reader")
    remove_setting(repo, "readerPath")
    add_setting(repo, "reader", name.strip())
    for folder in folders:
        add_setting(repo, "readerPath", folder)


def reader_folders(name: str) -> list[str]:
    """Return the folders that cron's PATH would lack. Two of the presets are scripts for Node."""
    return [os.path.dirname(found) for found in map(shutil.which, [_program(name), "node"]) if found]


def reader_notice(name: str) -> str:
    goes_to = preset.goes_to if (preset := preset_of(name)) else "your command"
    return f"`dream` has a reader. It sends {_SENT} to {goes_to}, with secrets masked."


def suggest_reader(repo: Repo, agents: Collection[str]) -> Iterator[str]:
    """Name a client that is installed, best the agent's own, whose model has seen this memory already."""
    found = [name for name in PRESETS if shutil.which(name)]
    if found and not setting(repo, "reader"):
        name = min(found, key=lambda name: not any(agent.startswith(name) for agent in agents))
        yield (
            f"`dream` finds far more if a model reads for it. `nightkeep init --reader {name}` would send"
            f" {_SENT} to {PRESETS[name].goes_to} each night, with secrets masked. It is off."
        )


def _program(name: str) -> str:
    """Return the program that it starts, or "" if only a shell could tell."""
    if preset_of(name):
        return name.strip().partition(":")[0]
    with suppress(ValueError, IndexError):
        first = shlex.split(name)[0]
        return "" if set(first) & set("=$`({") or first in ("cd", "exec", ".") else os.path.expanduser(first)
    return ""
