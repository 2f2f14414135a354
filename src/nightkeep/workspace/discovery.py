"""Which folders are workspaces, and what each file in one is for: the one list of what memory is."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from typing import Literal, NamedTuple

from nightkeep.agents import all_profiles, detect
from nightkeep.agents.profile import Site
from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot, join, parent_of
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.links import Link, links_in
from nightkeep.text.strings import decode
from nightkeep.workspace.note_names import day_of, is_note_name
from nightkeep.workspace.settings import Config, Settings

Role = Literal[
    "memory",  # MEMORY.md
    "note",  # a file named for a day, at any depth under memory/
    "overflow",  # memory/overflow/**: entries moved out of the note of the same name
    "topic",  # any other Markdown under memory/, beside an index, or mentioned in MEMORY.md
    "loaded",  # USER.md, SOUL.md and the other files that the agent loads at its start
    "linked",  # a file that MEMORY.md links to
    "scratch",  # other Markdown in the root, such as HEARTBEAT.md: saved and scanned, but free to go
    "archive",  # where `trim` moves entries of MEMORY.md
    "diary",  # DREAMS.md
    "report",  # memory/dreaming/**
    "state",  # memory/.dreams/**
    "protected",  # a file outside these that `protect:` names, or a second MEMORY.md
]

ARCHIVE_NAME = "MEMORY-archive.md"
_MEANT_TO_GO = ("heartbeat.md", "bootstrap.md", "boot.md")
_DEPENDENCIES = ("node_modules", "site-packages", "skill", "skills")
_SAMPLES = ("template", "templates", "test", "tests", "__tests__", "fixture", "fixtures", "testdata")
_NEVER_WORKSPACES = frozenset({*_DEPENDENCIES, *_SAMPLES, "example", "examples", "docs"})
_COPIES = frozenset({"archive", "archives", "backup", "backups", ".openclaw-repair"})
_AGENT_FOLDERS = ("agents", "workspaces", "profiles", "agent-memory")


class NoWorkspace(NightkeepError):
    def __init__(self) -> None:
        super().__init__(
            "found no workspace: no MEMORY.md, and no dated notes in a memory/ folder",
            "Run nightkeep in the agent's repository, or list the folders under `workspaces:` in the config.",
        )


class Workspace(NamedTuple):
    root: str
    settings: Settings
    home: str = "."  # the folder of MEMORY.md, from the root

    def memory_path(self, snapshot: Snapshot) -> str:
        """Return its MEMORY.md as spelt there, or where one would go."""
        return _spelling(snapshot, _below(self.root, self.home), "MEMORY.md")

    def diary_path(self, snapshot: Snapshot) -> str:
        return _spelling(snapshot, self.root, "DREAMS.md")

    def archive_path(self, snapshot: Snapshot) -> str:
        """Return the file that `trim` moves entries to."""
        path = join(self.root, self.settings.profile.archive or join(self.home, ARCHIVE_NAME))
        return _spelling(snapshot, parent_of(path), ARCHIVE_NAME)


class MemoryFile(NamedTuple):
    path: str
    role: Role
    workspace: Workspace

    @property
    def inner_path(self) -> str:
        """Relative to its workspace."""
        return _inner(self.workspace.root, self.path)

    @property
    def day(self) -> date | None:
        """The date that it is named for, if that is a real one."""
        return day_of(self.inner_path)

    @property
    def note_path(self) -> str:
        """The note that an overflow file belongs to. Of a note, its own path."""
        return join(self.workspace.root, self.inner_path.replace("memory/overflow/", "memory/", 1))

    @property
    def overflow_path(self) -> str:
        """Where the entries go that are moved out of a note."""
        return join(self.workspace.root, self.inner_path.replace("memory/", "memory/overflow/", 1))

    @property
    def is_append_only(self) -> bool:
        always = self.role in ("memory", "archive", "protected")
        return always or _matches(self.inner_path, self.workspace.settings.protect)

    @property
    def is_searched(self) -> bool:
        return self.role not in ("diary", "report", "state", "scratch")

    @property
    def delimiter(self) -> str | None:
        """The line that goes between two of its entries, if they are not Markdown's own."""
        profile = self.workspace.settings.profile
        is_a_list = self.role in ("memory", "archive") or posixpath.basename(self.inner_path) in profile.caps
        return profile.delimiter if is_a_list else None


class Layout:
    """The workspaces of one snapshot. Asking about one path reads only the folders above it."""

    def __init__(self, snapshot: Snapshot, config: Config) -> None:
        self.snapshot = snapshot
        self.config = config
        self._verdicts: dict[str, bool] = {}
        self._workspaces: dict[str, Workspace] = {}
        self._links: dict[str, dict[str, Role]] = {}

    def workspaces(self) -> list[Workspace]:
        return [self.workspace(folder) for folder in self._folders(".") if self.is_workspace(folder)]

    def has_workspace(self) -> bool:
        return any(map(self.is_workspace, self._folders(".")))

    def workspace(self, root: str) -> Workspace:
        """Return the workspace at a folder, with its own settings and its agent, detected or configured."""
        if root not in self._workspaces:
            settings = self.config.settings_for(root)
            found = self._home(root)
            if found and root not in self.config.overrides:  # the config may name MEMORY.md's own folder
                settings = self.config.settings_for(_below(root, found))
            if settings.agent is None:
                home = found or next((h for h in _homes() if self._has(root, join(h, "USER.md"))), ".")
                settings = settings._replace(agent=detect(Site(self.snapshot, root, home)).name)
            self._workspaces[root] = Workspace(root, settings, found or settings.profile.homes[0])
        return self._workspaces[root]

    def files(self, workspace: Workspace) -> list[MemoryFile]:
        """Return a workspace's memory files, in order of path."""
        root, snapshot = workspace.root, self.snapshot
        paths = {join(root, name) for name, is_folder in snapshot.children(root).items() if not is_folder}
        for folder in {"memory", workspace.home} - {"."}:
            paths.update(snapshot.walk(join(root, folder)))
        paths.update(self._matching(root, (*_loaded(), *workspace.settings.protect)), self._linked(workspace))
        located = map(self.locate, sorted(paths))
        return [file for file in located if file and file.workspace.root == root]

    def all_files(self) -> list[MemoryFile]:
        return [file for workspace in self.workspaces() for file in self.files(workspace)]

    def locate(self, path: str) -> MemoryFile | None:
        """Return what a path is to the nearest workspace that has a use for it. The file need not exist."""
        nearest: MemoryFile | None = None
        is_in_another = False
        for root in _folders_above(path):
            inner = _inner(root, path)
            if not (_may_be_memory(inner, self.config.settings_for(root)) and self.is_workspace(root)):
                continue
            workspace = self.workspace(root)
            role = _role(inner, workspace)
            may_be_linked = role in (None, "topic", "scratch") and inner.lower() not in _MEANT_TO_GO
            if may_be_linked and not is_in_another:
                role = self._linked(workspace).get(path, role)
            if role and role != "scratch":
                return MemoryFile(path, role, workspace)
            if role:  # unless a workspace further out protects it
                nearest = MemoryFile(path, role, workspace)
            is_in_another = True
        return nearest

    def is_workspace(self, folder: str) -> bool:
        if folder not in self._verdicts:
            if self.config.workspaces is not None:
                verdict = self._is_listed(folder) and bool(self.snapshot.children(folder))
            else:
                is_wanted = self._holds_memory(folder) or self._has_signs(folder) or self._protects(folder)
                verdict = is_wanted and not self._is_excluded(folder) and not self._is_a_home(folder)
            self._verdicts[folder] = verdict
        return self._verdicts[folder]

    def _has(self, folder: str, inner: str) -> bool:
        first, _, rest = inner.partition("/")
        return first in self.snapshot.children(folder) and (not rest or self._has(join(folder, first), rest))

    def _has_memory_md(self, folder: str) -> bool:
        names = self.snapshot.children(folder)
        return any(name.lower() == "memory.md" and not is_folder for name, is_folder in names.items())

    def _home(self, root: str) -> str | None:
        """Return the folder, from `root`, that holds its MEMORY.md."""
        settings = self.config.settings_for(root)
        for home in (*(settings.profile.homes if settings.agent else ()), *_homes()):
            if (home == "." or self._has(root, home)) and self._has_memory_md(_below(root, home)):
                return home
        return None

    def _is_a_home(self, folder: str) -> bool:
        """Return whether it is the memory folder of a workspace above it."""
        return any(
            _inner(root, folder) in ("memory", self._home(root))
            for root in _folders_above(folder)
            if _inner(root, folder) in _homes()
        ) or any(self._home(root) == _inner(root, f"{folder}/memory") for root in _folders_above(folder))

    def _holds_memory(self, folder: str) -> bool:
        return self._home(folder) is not None or self._has_notes(join(folder, "memory"))

    def _has_notes(self, folder: str) -> bool:
        return any(
            self._has_notes(join(folder, name)) and not self._is_classic(join(folder, name))
            if is_folder
            else is_note_name(join(folder, name))
            for name, is_folder in self.snapshot.children(folder).items()
        )

    def _is_classic(self, folder: str) -> bool:
        """Return whether it has MEMORY.md itself, or notes right inside memory/."""
        return self._has_memory_md(folder) or any(
            map(is_note_name, self.snapshot.children(join(folder, "memory")))
        )

    def _has_signs(self, folder: str) -> bool:
        signs = [sign for profile in all_profiles() for sign in profile.signs]
        if folder == "." and (settings := self.config.defaults).agent:
            signs += [(name,) for name in settings.profile.loaded]
        return any(all(self._has(folder, inner) for inner in sign) for sign in signs)

    def _protects(self, folder: str) -> bool:
        """Return whether `protect` names a file there that no workspace further in would guard."""
        if folder != "." and folder not in self.config.overrides:
            return False
        return any(
            not any(
                self.is_workspace(root)
                and _matches(_inner(root, path), self.config.settings_for(root).protect)
                for root in takewhile(folder.__ne__, _folders_above(path))
            )
            for path in self._matching(folder, self.config.settings_for(folder).protect)
        )

    def _matching(self, root: str, patterns: Iterable[str]) -> Iterator[str]:
        for pattern in patterns:
            fixed = "/".join(takewhile(frozenset("*?[").isdisjoint, pattern.split("/")))
            if fixed != pattern:
                paths = self.snapshot.walk(_below(root, fixed or "."))
                yield from (path for path in paths if fnmatchcase(_inner(root, path), pattern))
            elif self._is_file(join(root, pattern)):
                yield join(root, pattern)

    def _is_file(self, path: str) -> bool:
        return self._has(".", path) and not self.snapshot.children(parent_of(path))[posixpath.basename(path)]

    def _linked(self, workspace: Workspace) -> dict[str, Role]:
        """Return the role that MEMORY.md gives each file that it points to."""
        if workspace.root not in self._links:
            roles = self._links[workspace.root] = {}
            text = ""
            with suppress(NightkeepError):  # whatever checks MEMORY.md itself says why it cannot be read
                text = decode(self.snapshot.read(workspace.memory_path(self.snapshot)) or b"")
            for link in links_in(text):
                if (path := self.target_of(link, workspace)) and not _is_installed(workspace, path):
                    roles[path] = "linked" if link.kind != "mention" else roles.get(path, "topic")
        return self._links[workspace.root]

    def target_of(self, link: Link, workspace: Workspace) -> str | None:
        """Return the file that a link in MEMORY.md leads to, or None if there is none."""
        root = workspace.root
        folders = [_below(root, workspace.home), root]
        if link.kind == "wiki":
            folders += self._subfolders(join(root, "memory"))
        paths = (posixpath.normpath(f"{folder}/{link.target}") for folder in folders)
        return next(filter(self._is_file, paths), None)

    def _subfolders(self, folder: str) -> Iterator[str]:
        yield folder
        for name, is_folder in sorted(self.snapshot.children(folder).items()):
            if is_folder:
                yield from self._subfolders(join(folder, name))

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
        if name in _COPIES and self._is_classic(above):
            return True
        return (above_name == "memory" and self._is_classic(parent_of(above))) or self._is_excluded(above)

    def _folders(self, folder: str) -> Iterator[str]:
        yield folder
        listed = self.config.workspaces
        for name in sorted(name for name, is_folder in self.snapshot.children(folder).items() if is_folder):
            path = join(folder, name)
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


@cache
def _homes() -> tuple[str, ...]:
    return tuple(dict.fromkeys(home for profile in all_profiles() for home in profile.homes))


@cache
def _loaded() -> tuple[str, ...]:
    return tuple(dict.fromkeys(pattern for profile in all_profiles() for pattern in profile.loaded))


def _below(root: str, folder: str) -> str:
    return root if folder == "." else join(root, folder)


def _inner(root: str, path: str) -> str:
    return path if root == "." else path[len(root) + 1 :]


def _folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while path != ".":
        path = parent_of(path)
        yield path


def _spelling(snapshot: Snapshot, folder: str, name: str) -> str:
    spellings = [other for other in snapshot.children(folder) if other.lower() == name.lower()]
    return join(folder, name if name in spellings else min(spellings, default=name))


def _matches(inner_path: str, patterns: Iterable[str]) -> bool:
    return any(
        fnmatchcase(inner_path, pattern)
        if "*" in pattern or "?" in pattern or "[" in pattern
        else inner_path == pattern
        for pattern in patterns
    )


def _is_installed(workspace: Workspace, path: str) -> bool:
    return any(folder in _DEPENDENCIES for folder in _inner(workspace.root, path).split("/")[:-1])


def _may_be_memory(inner: str, settings: Settings) -> bool:
    is_markdown = inner.lower().endswith(".md")
    return is_markdown or inner.startswith("memory/.dreams/") or _matches(inner, settings.protect)


def _role(inner: str, workspace: Workspace) -> Role | None:
    """Return the role that a path has by its name alone."""
    folder, name = parent_of(inner), inner.rpartition("/")[2].lower()
    home, settings = workspace.home, workspace.settings
    if inner.startswith("memory/.dreams/"):
        return "state"
    if not name.endswith(".md"):
        return "protected"
    if name == "memory.md" and folder in (home, ".", "memory"):
        return "memory" if folder == home else "protected"
    if name == ARCHIVE_NAME.lower() and folder in (home, ".", "memory"):
        return "archive"
    if name == "dreams.md" and folder == ".":
        return "diary"
    if inner.startswith("memory/dreaming/"):
        return "report"
    if inner.startswith("memory/overflow/"):
        return "overflow"
    if inner.startswith("memory/") and is_note_name(inner):
        return "note"
    if _matches(inner, _loaded()):
        return "loaded"
    if inner.startswith(("memory/", f"{home}/")):
        return "topic"
    if _matches(inner, settings.protect):
        return "protected"
    if folder != ".":
        return None
    if settings.profile.is_index:
        return "topic" if home == "." and name not in (*_MEANT_TO_GO, "claude.local.md") else None
    return "scratch"
