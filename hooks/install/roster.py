"""All of this user's agents and projects, and what `init --all` chose for them."""

import fcntl
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import pygit2

from nightkeep.agents import all_profiles, profile_named
from nightkeep.auto_memory import (
    CONFIG_PATH,
    checkout_of,
    choice_for,
    memory_of,
    real,
    usual_memories,
)
from nightkeep.errors import NightkeepError
from nightkeep.git.local import replace_file
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, history_copy
from nightkeep.installation import data_folder

_SIGNS_OF_MEMORY = ("MEMORY.md", "SOUL.md", "memor*/*.md", "profiles/*/memories/*.md", CONFIG_PATH)


class Place(NamedTuple):
    """A folder that holds an agent's memory, or the repository that guards it."""

    agent: str
    folder: Path

    @property
    def title(self) -> str:
        return profile_named(self.agent).title

    @property
    def shown(self) -> str:
        home = real(Path.home())
        return str("~" / self.folder.relative_to(home) if self.folder.is_relative_to(home) else self.folder)

    @property
    def is_guarded(self) -> bool:
        return (self.folder / ".git").exists() and _is_set_up(self.folder)

    def open(self) -> Repo:
        if not self.folder.is_dir():
            raise NightkeepError("it is gone", "Put it back, or run `nightkeep init --all` to forget it.")
        if not self.is_guarded:
            raise NightkeepError("it is not guarded", "Run `nightkeep init --all`.")
        return Repo(self.folder)


@dataclass
class Roster:
    """What is kept between runs. A URL for alerts holds a token, so only this user may read the file."""

    agents: dict[str, str] = field(default_factory=dict)  # by folder; empty after `uninstall` there
    notify: list[str] = field(default_factory=list)
    reader: str = ""
    reader_path: list[str] = field(default_factory=list)
    has_cron: bool = False
    last_night: str = ""  # the day of the last nightly run

    @classmethod
    def read(cls) -> "Roster":
        try:
            return cls(**json.loads(roster_file().read_bytes()))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            raise NightkeepError(
                f"{roster_file()} is damaged", "Delete it, and run `nightkeep init --all` with your options."
            ) from None

    def schedules(self, repo: Repo) -> bool:
        """Return whether the one line in the crontab covers a repository."""
        return self.has_cron and real(repo.root) in (place.folder for place in self.places())

    def places(self, *, with_left_out: bool = False) -> list[Place]:
        """Return each repository that guards memory once, and each folder of memory that has none."""
        kept = [Place(agent, Path(folder)) for folder, agent in self.agents.items() if agent]
        left_out = [] if with_left_out else [Path(name) for name, agent in self.agents.items() if not agent]
        places: dict[Path, Place] = {}
        for agent, folder in [*_found(), *kept]:
            folder = _guard_around(real(folder), left_out)
            if with_left_out or not (folder in left_out or choice_for(folder) == "off"):
                places.setdefault(folder, Place(agent, folder))
        return list(places.values())


def roster_file() -> Path:
    return data_folder() / "all.json"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for the other nightkeep processes that work on a folder, where there is no repository to lock."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


@contextmanager
def editing_roster() -> Iterator[Roster]:
    """Give the roster, and store it afterwards."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(data_folder()):
        roster = Roster.read()
        yield roster
        replace_file(roster_file(), json.dumps(asdict(roster), indent=2).encode())


def set_left_out(repo: Repo, is_left_out: bool) -> None:
    """Have `--all` pass a repository by after `uninstall` there, and take it back after `init`."""
    root = str(real(repo.root))
    if roster_file().exists() and is_left_out != (Roster.read().agents.get(root) == ""):
        with editing_roster() as roster:
            if is_left_out:
                roster.agents[root] = ""
            else:
                roster.agents.pop(root, None)


def is_ignored_by(checkout: Path, folder: Path) -> bool:
    """Return whether a checkout ignores the memory in one of its folders, and so cannot guard it."""
    return Repo(checkout).is_ignored(f"{folder.relative_to(checkout)}/MEMORY.md")


def _found() -> Iterator[Place]:
    for profile in all_profiles():
        for folder in profile.usual_folders():
            if any(any(folder.glob(sign)) for sign in _SIGNS_OF_MEMORY):
                yield Place(profile.name, folder)
    for memory in [*usual_memories(), memory_of(Path.home()), *claude_code.listed_checkouts()]:
        if history_copy.is_or_was_in_use(memory):
            yield Place(claude_code.AGENT, memory)


def _is_set_up(checkout: Path) -> bool:
    """A wipe may take the config too. The merge driver stays until `uninstall`."""
    if (checkout / CONFIG_PATH).exists() or choice_for(checkout) == "on":
        return True
    with suppress(NightkeepError, pygit2.GitError):
        return Repo(checkout).run("config", "--local", "merge.nightkeep.driver").returncode == 0
    return False


def _guard_around(folder: Path, left_out: Collection[Path]) -> Path:
    """Return the checkout around a folder, if nightkeep is or was set up there and git sees the folder."""
    checkout = checkout_of(folder)
    if checkout is None or checkout == folder or not (checkout in left_out or _is_set_up(checkout)):
        return folder
    return folder if is_ignored_by(checkout, folder) else checkout
