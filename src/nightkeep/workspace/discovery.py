"""Which folders are workspaces, and what each file in one is for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot, join, parent_of
from nightkeep.git.working import WorkingSnapshot
from nightkeep.workspace.settings import Config, Settings

Role = Literal[
    "memory",  # MEMORY.md
    "note",  # memory/YYYY-MM-DD[-suffix].md
    "overflow",  # memory/overflow/*.md: entries moved out of the note of the same name
    "topic",  # any other Markdown under memory/
    "loaded",  # USER.md, SOUL.md and the other files that the agent loads at its start
    "linked",  # a file that MEMORY.md links to
    "scratch",  # other Markdown beside MEMORY.md, such as HEARTBEAT.md: saved and scanned, but free to go
    "archive",  # where `trim` moves entries of MEMORY.md
    "diary",  # DREAMS.md
    "report",  # memory/dreaming/**
    "state",  # memory/.dreams/**
    "protected",  # a file outside these that `protect:` names
]

_NOTE_NAME = re.compile(r"\d{4}-\d\d-\d\d(?:\D.*)?\.md", re.IGNORECASE | re.DOTALL)
_NEVER_WORKSPACES = frozenset(
    [
        "template",
        "templates",
        "skill",
        "skills",
        "test",
        "tests",
        "__tests__",
        "fixture",
        "fixtures",
        "testdata",
        "example",
        "examples",
        "docs",
        "node_modules",
        "site-packages",
    ]
)
_COPIES = frozenset({"archive", "archives", "backup", "backups", ".openclaw-repair"})
_AGENT_FOLDERS = ("agents", "workspaces")


class NoWorkspace(NightkeepError):
    def __init__(self) -> None:
        super().__init__(
            "found no workspace: no MEMORY.md, and no dated notes in a memory/ folder",
            "Run nightkeep in the agent's repository, or list the folders under `workspaces:` in the config.",
        )


class Workspace(NamedTuple):
    root: str
    settings: Settings

    def memory_path(self, snapshot: Snapshot) -> str:
        """Its MEMORY.md as spelt there, or where one would go."""
        return self._spelling(snapshot, "MEMORY.md")

    def diary_path(self, snapshot: Snapshot) -> str:
        return self._spelling(snapshot, "DREAMS.md")

    def _spelling(self, snapshot: Snapshot, name: str) -> str:
        spellings = [other for other in snapshot.children(self.root) if other.lower() == name.lower()]
        return join(self.root, name if name in spellings else min(spellings, default=name))


class MemoryFile(NamedTuple):
    path: str
    role: Role
    workspace: Workspace

    @property
    def inner_path(self) -> str:
        """Relative to its workspace."""
        return self.path if self.workspace.root == "." else self.path[len(self.workspace.root) + 1 :]

    @property
    def day(self) -> date | None:
        """The date that its name starts with, if that is a real one."""
        name = self.path.rpartition("/")[2]
        try:
            return date.fromisoformat(name[:10]) if _NOTE_NAME.fullmatch(name) else None
        except ValueError:
            return None

    @property
    def is_append_only(self) -> bool:
        return self.role in ("memory", "archive") or _is_protected(self.inner_path, self.workspace.settings)


class Layout:
    """The workspaces of one snapshot. Asking about one path reads only the folders above it."""

    def __init__(self, snapshot: Snapshot, config: Config) -> None:
        self.snapshot = snapshot
        self.config = config
        self._verdicts: dict[str, bool] = {}

    def workspaces(self) -> list[Workspace]:
        return [self._workspace(folder) for folder in self._folders(".") if self.is_workspace(folder)]

    def has_workspace(self) -> bool:
        return any(map(self.is_workspace, self._folders(".")))

    def files(self, workspace: Workspace) -> list[MemoryFile]:
        """A workspace's memory files, in order of path."""
        root, snapshot = workspace.root, self.snapshot
        paths = {join(root, name) for name, is_folder in snapshot.children(root).items() if not is_folder}
        paths.update(snapshot.walk(root if workspace.settings.protect else join(root, "memory")))
        located = map(self.locate, sorted(paths))
        return [file for file in located if file and file.workspace.root == root]

    def all_files(self) -> list[MemoryFile]:
        return [file for workspace in self.workspaces() for file in self.files(workspace)]

    def locate(self, path: str) -> MemoryFile | None:
        """What a path is to the nearest workspace that has a use for it. The file need not exist."""
        parts = path.split("/")
        for split in range(len(parts) - 1, -1, -1):
            root = "/".join(parts[:split]) or "."
            role = _role(parts[split:], self.config.settings_for(root))
            if role and self.is_workspace(root):
                return MemoryFile(path, role, self._workspace(root))
        return None

    def is_workspace(self, folder: str) -> bool:
        if folder not in self._verdicts:
            if self.config.workspaces is None:
                verdict = self._holds_memory(folder) and not self._is_excluded(folder)
            else:
                verdict = self._is_listed(folder) and bool(self.snapshot.children(folder))
            self._verdicts[folder] = verdict
        return self._verdicts[folder]

    def _workspace(self, root: str) -> Workspace:
        return Workspace(root, self.config.settings_for(root))

    def _holds_memory(self, folder: str) -> bool:
        names = self.snapshot.children(folder)
        if any(name.lower() == "memory.md" and not is_folder for name, is_folder in names.items()):
            return True
        return "memory" in names and any(
            map(_NOTE_NAME.fullmatch, self.snapshot.children(join(folder, "memory")))
        )

    def _is_listed(self, folder: str) -> bool:
        return any(
            pattern.count("/") == folder.count("/") and fnmatchcase(folder, pattern)
            for pattern in self.config.workspaces or ()
            if folder != "." or pattern == "."
        )

    def _is_excluded(self, folder: str) -> bool:
        if folder == ".":
            return False
        above, name = parent_of(folder), folder.rpartition("/")[2].lower()
        above_name = above.rpartition("/")[2]
        if name in _NEVER_WORKSPACES and above_name not in _AGENT_FOLDERS:  # an agent may be called "test"
            return True
        # Copies that an agent keeps of its own memory come and go. A repo that is itself a backup counts.
        if name in _COPIES and self._holds_memory(above):
            return True
        return (above_name == "memory" and self._holds_memory(parent_of(above))) or self._is_excluded(above)

    def _folders(self, folder: str) -> Iterator[str]:
        yield folder
        listed = self.config.workspaces
        for name, is_folder in sorted(self.snapshot.children(folder).items()):
            path = join(folder, name)
            if not is_folder:
                continue
            if listed is not None:
                is_worth_entering = any(path.count("/") <= pattern.count("/") for pattern in listed)
            else:
                is_worth_entering = not self._is_excluded(path) and not self._is_ignored(path)
            if is_worth_entering:
                yield from self._folders(path)

    def _is_ignored(self, folder: str) -> bool:
        """On disk, git-ignored folders are builds and caches, unless something in them is tracked."""
        if not isinstance(self.snapshot, WorkingSnapshot):
            return False
        repo = self.snapshot.repo
        return repo.is_ignored(f"{folder}/") and not repo.git("ls-files", "--", folder)


def _is_protected(inner_path: str, settings: Settings) -> bool:
    return any(fnmatchcase(inner_path, pattern) for pattern in settings.protect)


def _role(parts: list[str], settings: Settings) -> Role | None:
    name = parts[-1].lower()
    if len(parts) == 1 and name in ("memory.md", "dreams.md"):
        return "memory" if name == "memory.md" else "diary"
    if len(parts) > 1 and parts[0] == "memory":
        if parts[1] == ".dreams":
            return "state"
        if name.endswith(".md"):
            if len(parts) == 2:
                return "note" if _NOTE_NAME.fullmatch(name) else "topic"
            return "report" if parts[1] == "dreaming" else "overflow" if parts[1] == "overflow" else "topic"
    return "protected" if _is_protected("/".join(parts), settings) else None
