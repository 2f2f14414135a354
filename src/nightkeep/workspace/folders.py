"""Which folders of a snapshot are workspaces, and where each keeps its MEMORY.md."""

import posixpath
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from nightkeep.agents import all_profiles
from nightkeep.git.snapshot import (
    INSTALLED_FOLDERS,
    Snapshot,
    WorkingSnapshot,
    folders_above,
    is_memory_md,
    is_within,
    join,
    parent_of,
    relative_to,
    remembered,
)
from nightkeep.text.dates import is_note_name
from nightkeep.workspace.config import Config

_SAMPLES = ("template", "templates", "test", "tests", "__tests__", "fixture", "fixtures", "testdata")
NEVER_WORKSPACES = frozenset({*INSTALLED_FOLDERS, *_SAMPLES, "example", "examples", "docs"})
_COPIES = frozenset({"archive", "archives", "backup", "backups", ".openclaw-repair"})
_AGENT_FOLDERS = ("agents", "workspaces", "profiles", "agent-memory")
_is_plain = frozenset("*?[").isdisjoint


@cache
def known_homes() -> tuple[str, ...]:
    """Return each folder, from a workspace's root, in which some agent keeps MEMORY.md."""
    return tuple(dict.fromkeys(home for profile in all_profiles() for home in profile.homes))


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Return whether a path fits any pattern. Plain names are compared, which spares compiling them."""
    return any(path == pattern if _is_plain(pattern) else fnmatchcase(path, pattern) for pattern in patterns)


class Folders:
    """The folders of a snapshot. A question about one reads only that folder and those above it."""

    def __init__(self, snapshot: Snapshot, config: Config) -> None:
        self._snapshot = snapshot
        self._config = config
        self.left_out: set[str] = set()  # the folders that `roots` has passed by, since git has none of them
        self.unreadable: set[str] = set()

    def roots(self, folder: str = ".") -> Iterator[str]:
        """Yield the workspaces at and below a folder, in order."""
        if self.is_workspace(folder):
            yield folder
        for path in self.candidates(folder):
            if isinstance(self._snapshot, WorkingSnapshot) and self._snapshot.is_left_out(path):
                self.left_out.add(path)
                if self._config.workspaces is None:  # such folders are mostly builds and caches
                    continue
            yield from self.roots(path)

    def candidates(self, folder: str) -> list[str]:
        """Return the folders right inside this one that may be a workspace, or hold one."""
        if (listed := self._config.workspaces) is not None:
            depth = max(pattern.count("/") for pattern in listed)
            return [path for path in self.inside(folder) if path.count("/") <= depth]
        if self._is_notes_folder(folder):  # it holds thousands of files and no workspace
            return []
        return [path for path in self.inside(folder) if not self._is_skipped(path)]

    @remembered
    def inside(self, folder: str) -> list[str]:
        """Return the folders right inside this one."""
        return sorted(join(folder, name) for name, is_folder in self._children(folder).items() if is_folder)

    @remembered
    def is_workspace(self, folder: str) -> bool:
        if (listed := self._config.workspaces) is not None:
            is_listed = any(is_listed_by(pattern, folder) for pattern in listed)
            qualifies = is_listed and bool(self._children(folder))
        elif self._is_skipped(folder) or self._is_a_home(folder):
            return False
        else:
            qualifies = self.holds_memory(folder) or self._protects(folder)
        return qualifies and self._snapshot.resolve(folder) == folder and not self._config.excludes(folder)

    def holds_memory(self, folder: str) -> bool:
        """Return whether a folder has MEMORY.md, daily notes, or the files that mark an agent's workspace."""
        signs = [sign for profile in all_profiles() for sign in profile.signs]
        if folder == "." and (settings := self._config.defaults).agent:
            signs += [(name,) for name in settings.profile.loaded]
        return (
            self.home(folder) is not None
            or (self.has(folder, "memory") and self._has_notes(join(folder, "memory")))
            or any(all(self.has(folder, inner) for inner in sign) for sign in signs)
        )

    @remembered
    def home(self, root: str) -> str | None:
        """Return the folder, from `root`, that holds its MEMORY.md."""
        settings = self._config.settings_for(root)
        for home in (*(settings.profile.homes if settings.agent else ()), *known_homes()):
            is_possible = home == "." or (self.has(root, home) and not self._stands_alone(join(root, home)))
            if is_possible and self._has_memory_md(join(root, home)):
                return home
        return None

    def has(self, folder: str, inner: str) -> bool:
        """Return whether a path exists below a folder. It is walked, so no nested repository is entered."""
        first, _, rest = inner.partition("/")
        return first in self._children(folder) and (not rest or self.has(join(folder, first), rest))

    def is_file(self, path: str) -> bool:
        return self.has(".", path) and not self._children(parent_of(path))[posixpath.basename(path)]

    def matching(self, root: str, patterns: Iterable[str]) -> Iterator[str]:
        """Yield the files that patterns name, from a workspace's root."""
        for pattern in patterns:
            if not _is_plain(pattern):
                fixed_start = "/".join(takewhile(_is_plain, pattern.split("/")))
                paths = self._snapshot.walk(join(root, fixed_start or "."))
                yield from (path for path in paths if fnmatchcase(relative_to(root, path), pattern))
            elif self.is_file(join(root, pattern)):
                yield join(root, pattern)

    @remembered
    def _children(self, folder: str) -> dict[str, bool]:
        real = self._snapshot.resolve(folder)
        try:
            return self._snapshot.children(real) if real else {}
        except PermissionError:  # such as a container's data
            self.unreadable.add(folder)
            return {}

    @remembered
    def _has_memory_md(self, folder: str) -> bool:
        return any(is_memory_md(name) and not is_folder for name, is_folder in self._children(folder).items())

    def _has_notes(self, folder: str) -> bool:
        """Return whether a daily note is at or below a folder, other than in a workspace further in."""
        return not self._stands_alone(folder) and any(
            self._has_notes(join(folder, name)) and not self._is_plainly_a_workspace(join(folder, name))
            if is_folder
            else is_note_name(join(folder, name))
            for name, is_folder in self._children(folder).items()
        )

    def _is_plainly_a_workspace(self, folder: str) -> bool:
        """Return whether a folder has MEMORY.md itself, or notes right inside memory/."""
        return self._has_memory_md(folder) or any(map(is_note_name, self._children(join(folder, "memory"))))

    def _is_a_home(self, folder: str) -> bool:
        """Return whether a folder is, or leads to, the memory folder of a workspace above it."""
        for root in folders_above(folder):
            inner = relative_to(root, folder)
            if inner == "memory" and (self._has_memory_md(root) or not self._stands_alone(folder)):
                return True
            if is_within(self.home(root) or ".", [inner]):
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
        """Return whether detection passes a folder by, as it does samples, packages and copies."""
        if folder == ".":
            return False
        above, name = parent_of(folder), folder.rpartition("/")[2].lower()
        above_name = above.rpartition("/")[2]
        if name in NEVER_WORKSPACES and above_name not in _AGENT_FOLDERS:  # an agent may be called "test"
            return True
        # Copies that an agent keeps of its own memory come and go. A repo that is itself a backup counts.
        if name in _COPIES and self._is_plainly_a_workspace(above):
            return True
        if _is_an_agents_copy(folder):
            return True
        return self._is_notes_folder(above) or self._is_skipped(above)

    def _is_notes_folder(self, folder: str) -> bool:
        return posixpath.basename(folder) == "memory" and self._is_plainly_a_workspace(parent_of(folder))


def _is_an_agents_copy(folder: str) -> bool:
    patterns = (pattern for profile in all_profiles() for pattern in profile.copies)
    return any(
        fnmatchcase(f"/{folder}", f"*/{pattern}") for pattern in patterns if parent_of(pattern) in folder
    )


def is_listed_by(pattern: str, folder: str) -> bool:
    """Return whether an item of `workspaces:` names a folder."""
    if folder == ".":
        return pattern == "."
    return pattern.count("/") == folder.count("/") and fnmatchcase(folder, pattern)
