"""Which folders of a snapshot are workspaces, and where each keeps its MEMORY.md."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from nightkeep.agents import all_profiles
from nightkeep.git.snapshot import INSTALLED_FOLDERS, Snapshot, folders_above, join, parent_of, relative_to
from nightkeep.git.working import WorkingSnapshot
from nightkeep.text.dates import is_note_name
from nightkeep.workspace.settings import Config

_SAMPLES = ("template", "templates", "test", "tests", "__tests__", "fixture", "fixtures", "testdata")
_NEVER_WORKSPACES = frozenset({*INSTALLED_FOLDERS, *_SAMPLES, "example", "examples", "docs"})
_COPIES = frozenset({"archive", "archives", "backup", "backups", ".openclaw-repair"})
_AGENT_FOLDERS = ("agents", "workspaces", "profiles", "agent-memory")
_is_plain = frozenset("*?[").isdisjoint


@cache
def known_homes() -> tuple[str, ...]:
    """Return each folder, from a workspace's root, in which some agent keeps MEMORY.md."""
    return tuple(dict.fromkeys(home for profile in all_profiles() for home in profile.homes))


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Return whether a path fits a pattern. None is compiled unless its fixed start fits."""
    return any(
        path == pattern
        if _is_plain(pattern)
        else path.startswith(_start(pattern)) and fnmatchcase(path, pattern)
        for pattern in patterns
    )


@cache
def _start(pattern: str) -> str:
    return "/".join(takewhile(_is_plain, pattern.split("/")))


class Folders:
    """Asking about one folder reads only it and those above it."""

    def __init__(self, snapshot: Snapshot, config: Config) -> None:
        self._snapshot = snapshot
        self._config = config
        self._listings: dict[str, dict[str, bool]] = {}
        self._subfolders: dict[str, list[str]] = {}
        self._verdicts: dict[str, bool] = {}
        self.left_out: set[str] = set()  # the folders that `roots` has passed by, since git has none of them
        self.unreadable: set[str] = set()

    def roots(self, folder: str = ".") -> Iterator[str]:
        """Yield the workspaces at and below a folder, in order."""
        if self.is_workspace(folder):
            yield folder
        for path in self.candidates(folder):
            if isinstance(self._snapshot, WorkingSnapshot) and self._snapshot.is_left_out(path):
                self.left_out.add(path)
                if self._config.workspaces is None:  # most are builds and caches
                    continue
            yield from self.roots(path)

    def candidates(self, folder: str) -> list[str]:
        """Return the folders right inside this one that may be a workspace, or hold one."""
        if (listed := self._config.workspaces) is not None:
            depth = max(pattern.count("/") for pattern in listed)
            return [path for path in self.inside(folder) if path.count("/") <= depth]
        if self._is_notes_folder(folder):  # the widest of all, so it is not even listed
            return []
        return [path for path in self.inside(folder) if not self._is_skipped(path)]

    def inside(self, folder: str) -> list[str]:
        if folder not in self._subfolders:
            names = self._children(folder)
            self._subfolders[folder] = sorted(join(folder, name) for name in names if names[name])
        return self._subfolders[folder]

    def is_workspace(self, folder: str) -> bool:
        if folder not in self._verdicts:
            if (listed := self._config.workspaces) is not None:
                verdict = any(is_listed_by(pattern, folder) for pattern in listed) and bool(
                    self._children(folder)
                )
            else:
                may_be_one = not self._is_skipped(folder) and not self._is_a_home(folder)
                verdict = may_be_one and (self.holds_memory(folder) or self._protects(folder))
            is_real = verdict and self._snapshot.resolve(folder) == folder
            self._verdicts[folder] = is_real and not self._config.excludes(folder)
        return self._verdicts[folder]

    def holds_memory(self, folder: str) -> bool:
        signs = [sign for profile in all_profiles() for sign in profile.signs]
        if folder == "." and (settings := self._config.defaults).agent:
            signs += [(name,) for name in settings.profile.loaded]
        return (
            self.home(folder) is not None
            or (self.has(folder, "memory") and self._has_notes(join(folder, "memory")))
            or any(all(self.has(folder, inner) for inner in sign) for sign in signs)
        )

    def home(self, root: str) -> str | None:
        """Return the folder, from `root`, that holds its MEMORY.md."""
        settings = self._config.settings_for(root)
        for home in (*(settings.profile.homes if settings.agent else ()), *known_homes()):
            is_possible = home == "." or (self.has(root, home) and not self._stands_alone(join(root, home)))
            if is_possible and self._has_memory_md(join(root, home)):
                return home
        return None

    def has(self, folder: str, inner: str) -> bool:
        first, _, rest = inner.partition("/")
        return first in self._children(folder) and (not rest or self.has(join(folder, first), rest))

    def is_file(self, path: str) -> bool:
        return self.has(".", path) and not self._children(parent_of(path))[posixpath.basename(path)]

    def matching(self, root: str, patterns: Iterable[str]) -> Iterator[str]:
        """Yield the files that patterns name, from a workspace's root."""
        for pattern in patterns:
            if not _is_plain(pattern):
                paths = self._snapshot.walk(join(root, _start(pattern) or "."))
                yield from (path for path in paths if fnmatchcase(relative_to(root, path), pattern))
            elif self.is_file(join(root, pattern)):
                yield join(root, pattern)

    def _children(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            real = self._snapshot.resolve(folder)
            try:
                self._listings[folder] = self._snapshot.children(real) if real else {}
            except PermissionError:  # such as a container's data
                self._listings[folder] = {}
                self.unreadable.add(folder)
        return self._listings[folder]

    def _has_memory_md(self, folder: str) -> bool:
        names = self._children(folder)
        return names.get("MEMORY.md") is False or any(
            name.lower() == "memory.md" and not is_folder for name, is_folder in names.items()
        )

    def _has_notes(self, folder: str) -> bool:
        return not self._stands_alone(folder) and any(
            self._has_notes(join(folder, name)) and not self._is_plainly_one(join(folder, name))
            if is_folder
            else is_note_name(join(folder, name))
            for name, is_folder in self._children(folder).items()
        )

    def _is_plainly_one(self, folder: str) -> bool:
        """Return whether a folder has MEMORY.md itself, or notes right inside memory/."""
        return self._has_memory_md(folder) or any(map(is_note_name, self._children(join(folder, "memory"))))

    def _is_a_home(self, folder: str) -> bool:
        """Return whether a folder is, or leads to, the memory folder of a workspace above it."""
        for root in folders_above(folder):
            inner = relative_to(root, folder)
            if inner == "memory" and (self._has_memory_md(root) or not self._stands_alone(folder)):
                return True
            leads_to_one = any(f"{home}/".startswith(f"{inner}/") for home in known_homes())
            if leads_to_one and f"{self.home(root)}/".startswith(f"{inner}/"):
                return True
        return False

    def _stands_alone(self, folder: str) -> bool:
        """Return whether a folder is a whole workspace that merely has a memory folder's name."""
        return self._has_memory_md(folder) and (self.has(folder, "SOUL.md") or self.has(folder, "memory"))

    def _protects(self, folder: str) -> bool:
        """Return whether `protect` names a file there that no workspace further in would guard."""
        config = self._config
        if folder != "." and folder not in config.overrides:
            return False
        return any(
            not any(
                self.is_workspace(root)
                and matches(relative_to(root, path), config.settings_for(root).protect)
                for root in takewhile(folder.__ne__, folders_above(path))
            )
            for path in self.matching(folder, config.settings_for(folder).protect)
        )

    def _is_skipped(self, folder: str) -> bool:
        if folder == ".":
            return False
        above, name = parent_of(folder), folder.rpartition("/")[2].lower()
        above_name = above.rpartition("/")[2]
        if name in _NEVER_WORKSPACES and above_name not in _AGENT_FOLDERS:  # an agent may be called "test"
            return True
        # Copies that an agent keeps of its own memory come and go. A repo that is itself a backup counts.
        if name in _COPIES and self._is_plainly_one(above):
            return True
        return self._is_notes_folder(above) or self._is_skipped(above)

    def _is_notes_folder(self, folder: str) -> bool:
        return posixpath.basename(folder) == "memory" and self._is_plainly_one(parent_of(folder))


def is_listed_by(pattern: str, folder: str) -> bool:
    """Return whether an item of `workspaces:` names a folder."""
    if folder == ".":
        return pattern == "."
    return pattern.count("/") == folder.count("/") and fnmatchcase(folder, pattern)
