"""All of this user's agents and projects, and what `init --all` chose for them."""

import fcntl
import json
import os
import platform
import re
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
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, history_copy
from nightkeep.installation import data_folder
from nightkeep.notify import Channel, Message
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import printable

_SIGNS_OF_MEMORY = ("MEMORY.md", "SOUL.md", "memor*/*.md", "profiles/*/memories/*.md", CONFIG_PATH)
_LOGIN = re.compile(r"(?<=://)(?!git@).*@|\?.*")  # before the host, or in a query
_PLACES_NAMED = 5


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

    @property
    def is_lost(self) -> bool:
        """Whether it is surely guarded no longer. One that cannot be read may well be."""
        try:
            (self.folder / ".git").stat()
            return not self.is_guarded
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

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
    # While alerts are on: each folder that was seen guarded, with the remote that it is pushed to, if any.
    guarded: dict[str, str] = field(default_factory=dict)
    told: dict[str, list[str]] = field(default_factory=dict)  # by channel: the lost folders it has heard of

    @classmethod
    def read(cls) -> "Roster":
        try:
            with suppress(ValueError, TypeError):
                roster = cls(**json.loads(roster_file().read_bytes()))
                if all(type(getattr(roster, key)) is type(blank) for key, blank in vars(cls()).items()):
                    return roster
        except FileNotFoundError:
            return cls()
        raise NightkeepError(
            f"{roster_file()} is damaged", "Delete it, and run `nightkeep init --all` with your options."
        )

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
    """Give the roster, and store any change. An hourly run makes none, so a full disk does not stop it."""
    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(data_folder()):
        roster = Roster.read()
        before = asdict(roster)
        yield roster
        if asdict(roster) != before:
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


def tell_of_lost_places() -> None:
    """Note what is guarded now, and tell the owner once of each repository that is no longer there.

    Its own addresses for alerts went with it, so those of the roster are used. As with any alert, nothing
    counts as told until the service has taken it.
    """
    if not Roster.read().notify:
        return
    with editing_roster() as roster:
        for place in roster.places():
            with suppress(NightkeepError, OSError, pygit2.GitError):  # `backup` names the fault
                roster.guarded[str(place.folder)] = _remote_of(place.open())
                roster.agents[str(place.folder)] = place.agent  # or a deleted one would not even be listed
        seen = {
            name: Place(agent, Path(name)) for name in roster.guarded if (agent := roster.agents.get(name))
        }
        lost = [name for name, place in seen.items() if place.is_lost]
        for channel in map(Channel, roster.notify):
            news = [name for name in lost if name not in roster.told.get(channel.id, ())]
            is_sent = news and channel.send(_alert({seen[name]: roster.guarded[name] for name in news}))
            roster.told[channel.id] = [name for name in lost if is_sent or name not in news]


def is_ignored_by(checkout: Path, folder: Path) -> bool:
    """Return whether a checkout ignores the memory in one of its folders, and so cannot guard it."""
    return Repo(checkout).is_ignored(f"{folder.relative_to(checkout)}/MEMORY.md")


def _remote_of(repo: Repo) -> str:
    """Return the address that has a copy of the current branch, without any login in it."""
    pushed = last_pushed(repo) if len(repo.objects.remotes) else None  # it starts git, at every hourly run
    for remote in repo.objects.remotes:
        if pushed and pushed.name.startswith(f"refs/remotes/{remote.name}/"):
            return _LOGIN.sub("", remote.push_url or remote.url or "")
    return ""


def _alert(remotes: dict[Place, str]) -> Message:
    """Return the one message about these lost places, each of which has its remote, if it had one."""
    lines = []
    for place, remote in list(remotes.items())[:_PLACES_NAMED]:
        fate = "has lost its repository" if place.folder.is_dir() else "was deleted or moved"
        copies = [f"Its last push went to {remote}, so clone it from there."] if remote else []
        if history_copy.newest_commit(place.folder):
            copies.append(
                f"A copy of its history is in {history_copy.place_for(place.folder)}. To bring it back, run "
                f"`{claude_code.INIT_COMMAND}` in its project, and then `nightkeep restore`."
            )
        lines.append(f"{place.shown} ({place.title}) {fate}. {' '.join(copies) or 'No copy of it is known.'}")
    if len(remotes) > _PLACES_NAMED:
        lines.append(f"`nightkeep status --all` names the other {len(remotes) - _PLACES_NAMED:,}.")
    lines.append(
        f"This is on {platform.node()}. First check for a disk that is not mounted. Once the memory is back, "
        "or if this was meant, run `nightkeep init --all` there."
    )
    paragraphs = [printable(mask_secrets(line, only_sure=True)) for line in lines]
    return Message("a folder of memory is gone", paragraphs, "warning")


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
