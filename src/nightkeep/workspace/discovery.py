"""What each file of a workspace is for: the one list of what memory is.

A file reached through a symbolic link is listed under its real path, with the role of the link's name.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache, cached_property
from typing import Literal, NamedTuple

from nightkeep.agents import DEFAULT_AGENT, all_profiles, detect
from nightkeep.agents.profile import Profile, Site
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.snapshot import (
    Snapshot,
    folders_above,
    is_installed,
    is_memory_md,
    is_within,
    join,
    parent_of,
    relative_to,
    remembered,
)
from nightkeep.markdown.inline import Link, links_in
from nightkeep.text.dates import ISO_DATE, day_of, is_note_name, is_notes_folder
from nightkeep.text.strings import is_markdown, markdown_text
from nightkeep.workspace.config import Config, Settings, now, usable_config
from nightkeep.workspace.folders import NEVER_WORKSPACES, Folders, known_homes, matches

OUTSIDE_NOTE = "-outside.md"  # ends the name of a note that is meant for text from untrusted turns

Role = Literal[
    "memory",  # MEMORY.md
    "note",  # a file named for a day, in memory/ or in a folder of notes below it
    "overflow",  # memory/overflow/**: entries moved out of the note of the same name
    "topic",  # any other Markdown under memory/, beside an index, or mentioned in MEMORY.md
    "loaded",  # USER.md, SOUL.md and the other files that the agent loads at its start
    "linked",  # a file that MEMORY.md links to, or that such a file links to in turn
    "scratch",  # other Markdown in the root, such as HEARTBEAT.md: saved and scanned, but free to go
    "archive",  # where `trim` moves entries of MEMORY.md
    "diary",  # DREAMS.md
    "report",  # memory/dreaming/**, and what a profile calls `generated`
    "state",  # memory/.dreams/**
    "protected",  # a file outside these that `protect:` names, or a second MEMORY.md
]

ARCHIVE_NAME = "MEMORY-archive.md"
_NEVER_TOPICS = ("claude.local.md", "readme.md", "changelog.md", "contributing.md", "license.md")
_MEANT_TO_GO = ("heartbeat.md", "bootstrap.md", "boot.md")
# A file with one of these roles is looked up no further.
_PLAIN_ROLES = ("memory", "archive", "note", "overflow", "diary", "report", "state")
_BY_STRENGTH = ("scratch", "topic", "linked", "loaded", "protected", *reversed(_PLAIN_ROLES))
_LINKS_IN_A_ROW = 3


class NoWorkspace(NightkeepError):
    def __init__(self) -> None:
        super().__init__(
            "found no workspace: no MEMORY.md, no memory bank, and no dated notes in a memory/ folder",
            "Run nightkeep in the agent's repository, or list the folders under `workspaces:` in the config.",
        )


class Workspace(NamedTuple):
    root: str
    settings: Settings
    home: str = "."  # the folder of MEMORY.md, from the root
    is_recognised: bool = True  # if not, it has the default agent's guards and none of its caps

    @property
    def profile(self) -> Profile:
        return self.settings.profile

    @property
    def today(self) -> date:
        return now(self.settings).date()

    def memory_path(self, snapshot: Snapshot) -> str:
        """Return the real path of its MEMORY.md, or where one would go."""
        return _spelling(snapshot, join(self.root, self.home), "MEMORY.md")

    def uses_memory_md(self, snapshot: Snapshot) -> bool:
        """Return whether its agent reads a MEMORY.md, or its user keeps one all the same."""
        return self.settings.profile.has_memory_md or snapshot.read(self.memory_path(snapshot)) is not None

    def require_memory_md(self, snapshot: Snapshot) -> None:
        if not self.uses_memory_md(snapshot):
            raise Refusal(
                f"{self.settings.profile.title} has no MEMORY.md, and its agent would not read one",
                "Edit the agent's own files, which `nightkeep status --files` lists.",
            )

    @property
    def generated(self) -> list[str]:
        """Patterns, from the root, for the files that the agent rebuilds and prunes by itself."""
        return [join(self.home, pattern) for pattern in self.settings.profile.generated]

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
    alias: str | None = None  # the path that leads to it through a symbolic link

    @property
    def profile(self) -> Profile:
        return self.workspace.profile

    @property
    def inner_path(self) -> str:
        """What the agent calls it, from its workspace."""
        return relative_to(self.workspace.root, self.alias or self.path)

    @property
    def day(self) -> date | None:
        """The date that it is named for, if that is a real one."""
        day = day_of(self.inner_path)
        if day is None and self.role in ("note", "overflow"):  # `daily_notes` may name standup-2026-03-02.md
            found = re.search(ISO_DATE, self.inner_path)
            return day_of(found[0]) if found else None
        return day

    @property
    def overflow_path(self) -> str:
        """Where the entries go that are moved out of a note."""
        name, own_name = self.inner_path.removeprefix("memory/"), self.inner_path.removeprefix("memory")
        if self.path.endswith(own_name):  # memory/ itself may be a link
            return f"{self.path.removesuffix(own_name)}/overflow/{name}"
        return join(self.workspace.root, f"memory/overflow/{name}")

    @property
    def is_append_only(self) -> bool:
        always = self.role in ("memory", "archive", "protected")
        return always or matches(self.inner_path, self.workspace.settings.protect)

    @property
    def may_be_a_products_page(self) -> bool:
        """Whether it is a README or the like, in a folder that is not known to be an agent's own."""
        is_page = posixpath.basename(self.path).lower() in _NEVER_TOPICS and not self.is_append_only
        is_in_memory = self.inner_path.startswith(("memory/", f"{self.workspace.home}/"))
        return is_page and not is_in_memory and not self.workspace.is_recognised

    @property
    def is_searched(self) -> bool:
        return self.role not in ("diary", "report", "state", "scratch")

    @property
    def cap_name(self) -> str:
        """The name by which a profile's `caps` would know it."""
        return "MEMORY.md" if self.role == "memory" else posixpath.basename(self.inner_path)

    @property
    def delimiter(self) -> str | None:
        """The line that goes between two of its entries, if they are not Markdown's own."""
        return self.profile.delimiter if self.cap_name in self.profile.caps else None


class Layout:
    """The workspaces of one snapshot, and their files."""

    def __init__(self, snapshot: Snapshot, config: Config | None = None) -> None:
        """Without a `config`, the one that is in force in the snapshot is used."""
        self.snapshot = snapshot
        self.config = config = config or usable_config(snapshot)
        self.folders = Folders(snapshot, config)
        self.is_workspace = self.folders.is_workspace
        self._has_protected_files = any(settings.protect for settings in config.all_settings)

    def workspaces(self) -> list[Workspace]:
        return [self.workspace(root) for root in self.folders.roots()]

    def has_workspace(self) -> bool:
        return any(self.folders.roots())

    @remembered
    def workspace(self, root: str) -> Workspace:
        """Return the workspace at a folder, with its own settings and its agent, detected or configured."""
        settings, home = self.config.settings_for(root), self.folders.home(root)
        if home and root not in self.config.overrides:  # the config may name MEMORY.md's own folder
            settings = self.config.settings_for(join(root, home))
        if settings.agent is None:
            beside_user = (home for home in known_homes() if self.folders.has(root, join(home, "USER.md")))
            site = Site(self.snapshot, root, home or next(beside_user, "."))
            if (profile := detect(site)) is None:
                return Workspace(root, settings._replace(agent=DEFAULT_AGENT), home or ".", False)
            settings = settings._replace(agent=profile.name)
        return Workspace(root, settings, home or settings.profile.homes[0])

    def all_files(self) -> list[MemoryFile]:
        return [file for workspace in self.workspaces() for file in self.files(workspace)]

    def files(self, workspace: Workspace) -> list[MemoryFile]:
        """Return a workspace's memory files, in order of path."""
        located = map(self.locate, sorted(self.places(workspace)))
        return [file for file in located if file and file.workspace.root == workspace.root]

    def places(self, workspace: Workspace) -> set[str]:
        """Return the real paths of a workspace's memory and a few more, faster than `files`."""
        root, snapshot = workspace.root, self.snapshot
        paths = {join(root, name) for name, is_folder in snapshot.children(root).items() if not is_folder}
        for folder in {"memory", workspace.home} - {"."}:
            paths.update(snapshot.walk(snapshot.resolve(join(root, folder)) or join(root, folder)))
        patterns = (*_loaded(), *_topics(), *workspace.generated, *workspace.settings.protect)
        paths.update(self.folders.matching(root, patterns))
        paths.update(self.pointed_to(root))
        followed: set[str] = set()
        while links := paths & self._real_paths.keys() - followed:
            followed |= links
            for link in links:
                real = self._real_paths[link]
                if self.folders.is_file(real):
                    paths.add(real)
                elif self.leads_to_memory(link):
                    paths.update(snapshot.walk(real))
        return paths - followed

    def leads_to_memory(self, folder: str) -> bool:
        """Return whether Markdown in a folder, or behind a link to one, would be memory."""
        file = self.locate(f"{folder}/any.md")
        is_a_home = any(
            folder == join(root, home) for root in folders_above(folder) for home in known_homes()
        )
        return is_a_home or (file is not None and file.role not in ("state", "report"))

    def locate(self, path: str) -> MemoryFile | None:
        """Return what a path is to the nearest workspace that has a use for it. The file need not exist."""
        is_markdown_or_state = _is_markdown_or_state(path)
        if not (is_markdown_or_state or self._has_protected_files) or self.config.excludes(path):
            return None
        file = self._by_name(path)
        if (file and file.role in _PLAIN_ROLES) or not is_markdown_or_state:
            return file
        found = [file] if file else []
        for alias in self._aliases(path, _LINKS_IN_A_ROW):
            if other := self._by_name(alias):
                found.append(other._replace(path=path, alias=alias))
        return max(
            found or self._pointed_to_from_afar(path),
            key=lambda file: _BY_STRENGTH.index(file.role),
            default=None,
        )

    def links_from(self, file: MemoryFile) -> list[str]:
        """Return the real paths of the existing Markdown files that a memory file links to or mentions."""
        folder = None if file.role == "memory" else parent_of(file.alias or file.path)
        targets = self._targets(file.path, file.workspace, folder)
        return [path for path in targets if path != file.path and self.folders.is_file(path)]

    def target_of(self, link: Link, workspace: Workspace, folder: str | None = None) -> str | None:
        """Return the real file that a link leads to, if any: from MEMORY.md, or from a file in `folder`."""
        root = workspace.root
        folders = [folder or join(root, workspace.home), root]
        if link.kind == "wiki":
            folders += self._subfolders(join(root, "memory"))
        paths = (posixpath.normpath(f"{folder}/{link.target}") for folder in folders)
        path = next(filter(self.folders.is_file, paths), None)
        return path and (self.snapshot.resolve(path) or path)

    def _by_name(self, path: str) -> MemoryFile | None:
        """Return what a path is to the workspaces above it, without following symbolic links."""
        nearest: MemoryFile | None = None
        is_in_another = False
        for root in folders_above(path):
            inner = relative_to(root, path)
            may_be_memory = _is_markdown_or_state(inner) or matches(
                inner, self.config.settings_for(root).protect
            )
            if not (may_be_memory and self.is_workspace(root)):
                continue
            workspace = self.workspace(root)
            role = role_by_name(inner, workspace)
            may_be_linked = role in (None, "topic", "scratch") and inner.lower() not in _MEANT_TO_GO
            if may_be_linked and not is_in_another:
                role = self._pointed_to_directly(root).get(path, role)
                if role != "linked" and self.folders.is_file(path):  # only now must each linked file be read
                    role = self.pointed_to(root).get(path, role)
            if role == "scratch":  # unless a workspace further out protects it
                nearest = MemoryFile(path, role, workspace) if self.folders.holds_memory(root) else None
            elif role:
                return MemoryFile(path, role, workspace)
            is_in_another = True
        return nearest

    @cached_property
    def _landmarks(self) -> list[str]:
        return sorted(self.snapshot.landmarks())

    @property
    def links(self) -> list[str]:
        """The symbolic links of the repository."""
        return list(filter(self.snapshot.is_link, self._landmarks))

    @cached_property
    def _real_paths(self) -> dict[str, str]:
        """Where each symbolic link leads, unless it leaves the repository or leads to a folder above it."""
        pairs = ((link, self.snapshot.resolve(link)) for link in self.links)
        return {link: real for link, real in pairs if real and not is_within(link, [real])}

    def _aliases(self, path: str, depth: int) -> Iterator[str]:
        """Yield the other paths that lead to a file, through at most `depth` links."""
        for link, real in self._real_paths.items():
            if depth and is_within(path, [real]):
                alias = link + path.removeprefix(real)
                yield alias
                yield from self._aliases(alias, depth - 1)

    @remembered
    def pointed_to(self, root: str) -> dict[str, Role]:
        """Return the role of each file that a workspace's MEMORY.md points to, or that links lead on to."""
        workspace, roles = self.workspace(root), dict(self._pointed_to_directly(root))
        linked = [path for path, role in roles.items() if role == "linked"]
        for source in linked:  # which grows meanwhile
            if not self._is_a_page(source, workspace):
                continue
            for path, role in self._targets(source, workspace, parent_of(source)).items():
                if role == "linked" and roles.get(path) != role and self._is_a_page(path, workspace):
                    roles[path] = role
                    linked.append(path)
        return roles

    @remembered
    def _pointed_to_directly(self, root: str) -> dict[str, Role]:
        workspace = self.workspace(root)
        targets = self._targets(workspace.memory_path(self.snapshot), workspace)
        return {path: role for path, role in targets.items() if not is_installed(path)}

    def _targets(self, source: str, workspace: Workspace, folder: str | None = None) -> dict[str, Role]:
        """Return the files that one file points to: "linked" for a link, and "topic" for a mere mention."""
        text = ""
        with suppress(NightkeepError):  # whatever checks the file itself says why
            text = markdown_text(self.snapshot.read_or_empty(source))
        roles: dict[str, Role] = {}
        for link in links_in(text):
            if path := self.target_of(link, workspace, folder):
                roles[path] = "linked" if link.kind != "mention" else roles.get(path, "topic")
        return roles

    def _is_a_page(self, path: str, workspace: Workspace) -> bool:
        """Return whether links are followed through a file: it is no log, and no product's documentation."""
        root = workspace.root
        inner = relative_to(root, path) if is_within(path, [root]) else posixpath.relpath(path, root)
        role, (*folders, name) = role_by_name(inner, workspace), inner.lower().split("/")
        if role in _PLAIN_ROLES or is_note_name(inner) or is_memory_md(path) or name in _MEANT_TO_GO:
            return False
        if is_installed(path) or self.config.excludes(path):
            return False
        if role == "topic":
            return True
        around = next(filter(self.is_workspace, folders_above(path)), ".")
        return (
            is_within(root, [around]) and name not in _NEVER_TOPICS and NEVER_WORKSPACES.isdisjoint(folders)
        )

    def _pointed_to_from_afar(self, path: str) -> Iterator[MemoryFile]:
        """Yield a shared file for each MEMORY.md that points out to it, but not into another workspace."""
        around = next(filter(self.is_workspace, folders_above(path)), ".")
        memory_files = (landmark for landmark in self._landmarks if is_memory_md(landmark))
        for memory in filter(None, map(self._by_name, memory_files)):
            root = memory.workspace.root
            is_outside = is_within(root, [around]) and not is_within(path, [root])
            if is_outside and (role := self.pointed_to(root).get(path)):
                yield MemoryFile(path, role, memory.workspace, join(root, posixpath.relpath(path, root)))

    def _subfolders(self, folder: str) -> Iterator[str]:
        yield folder
        for path in self.folders.inside(folder):
            yield from self._subfolders(path)


def locate_in(layouts: Iterable[Layout], path: str) -> MemoryFile | None:
    """Return what a path is in the first layout that has a use for it: a change may add or delete it."""
    return next(filter(None, (layout.locate(path) for layout in layouts)), None)


@cache
def _loaded() -> set[str]:
    """Return the patterns of the files that any agent loads at its start."""
    return {pattern for profile in all_profiles() for pattern in profile.loaded}


@cache
def _topics() -> set[str]:
    return {pattern for profile in all_profiles() for pattern in profile.topics}


def _spelling(snapshot: Snapshot, folder: str, name: str) -> str:
    """Return the real path of a file in a folder, in the letter case that it has there."""
    folder = snapshot.resolve(folder) or folder
    spellings = [other for other in snapshot.children(folder) if other.lower() == name.lower()]
    path = join(folder, name if name in spellings else min(spellings, default=name))
    return snapshot.resolve(path) or path


def _is_markdown_or_state(path: str) -> bool:
    return is_markdown(path) or "/.dreams/" in path


def _is_note(inner: str, settings: Settings) -> bool:
    """Return whether a file in memory/ is a daily note. In a folder named for a subject, it is a draft."""
    for pattern in reversed(settings.daily_notes):
        if matches(inner, [pattern.removeprefix("!"), f"{pattern.removeprefix('!').rstrip('/')}/*"]):
            return not pattern.startswith("!") and bool(is_note_name(inner) or re.search(ISO_DATE, inner))
    return is_note_name(inner) and all(map(is_notes_folder, inner.split("/")[1:-1]))


def role_by_name(inner: str, workspace: Workspace) -> Role | None:
    """Return the role of a path, from its workspace, whatever MEMORY.md says of it."""
    folder, name = parent_of(inner), inner.rpartition("/")[2].lower()
    home, settings = workspace.home, workspace.settings
    if inner.startswith("memory/.dreams/"):
        return "state"
    if not name.endswith(".md"):
        return "protected" if matches(inner, settings.protect) else None
    if folder in (home, ".", "memory"):
        if name == "memory.md":
            return "memory" if folder == home else "protected"
        if name == ARCHIVE_NAME.lower():
            return "archive"
    if name == "dreams.md" and folder == ".":
        return "diary"
    if inner.startswith("memory/dreaming/") or matches(inner, workspace.generated):
        return "report"
    if inner.startswith("memory/overflow/"):
        is_of_a_draft = is_note_name(inner) and not _is_note(inner.replace("overflow/", "", 1), settings)
        return "topic" if is_of_a_draft else "overflow"
    if inner.startswith("memory/") and _is_note(inner, settings):
        return "note"
    if matches(inner, _topics()):
        return "topic"
    if matches(inner, _loaded()) or f"{inner[:-3].upper()}.md" in _loaded():
        return "loaded"
    if inner.startswith(("memory/", f"{home}/")):
        return "topic"
    if matches(inner, settings.protect):
        return "protected"
    if folder != "." or settings.profile.shares_its_root:
        return None
    if settings.profile.is_index:
        return "topic" if home == "." and name not in (*_MEANT_TO_GO, *_NEVER_TOPICS) else None
    return "scratch"
