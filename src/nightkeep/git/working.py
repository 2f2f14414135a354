"""The repository's files as they are on disk."""

from __future__ import annotations

import errno
import os
import stat
from functools import cached_property

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import (
    INSTALLED_FOLDERS,
    Landmarks,
    Snapshot,
    folders_above,
    join,
    parent_of,
    refuse_if_large,
)


class WorkingSnapshot(Snapshot):
    """Tracked or not. Nested repositories and linked folders are not entered."""

    def __init__(self, repo: Repo, *, enters_repositories: bool = False) -> None:
        self.repo = repo
        self._enters_repositories = enters_repositories
        # Strings, since pathlib would be most of the time of a warm search or lint.
        self._top = os.path.join(repo.root.resolve(), "")
        self._real_folders: dict[str, str | None] = {}

    def children(self, folder: str) -> dict[str, bool]:
        return {item.name: item.is_dir(follow_symlinks=False) for item in self._items(folder)}

    def _items(self, folder: str) -> list[os.DirEntry[str]]:
        location = self._top + folder
        if os.path.islink(location) or not os.path.isdir(location):
            return []
        if folder != "." and not self._enters_repositories and self.is_repository(folder):
            return []
        with os.scandir(location) as items:
            return [item for item in items if item.name != ".git"]

    def is_repository(self, folder: str) -> bool:
        return os.path.lexists(f"{self._top}{folder}/.git")

    def link_target(self, path: str) -> str | None:
        return os.readlink(self._top + path) if os.path.islink(self._top + path) else None

    def landmarks(self) -> Landmarks:
        links: list[str] = []
        memory_files: list[str] = []
        folders = ["."]
        while folders:
            folder = folders.pop()
            for item in self._items(folder) if os.access(self._top + folder, os.R_OK) else ():
                if item.is_symlink():
                    links.append(join(folder, item.name))
                if item.is_dir(follow_symlinks=False):
                    path = join(folder, item.name)
                    if item.name not in INSTALLED_FOLDERS and not self.is_left_out(path):
                        folders.append(path)
                elif item.name.lower() == "memory.md":
                    memory_files.append(join(folder, item.name))
        return Landmarks(tuple(sorted(links)), tuple(sorted(memory_files)))

    def is_left_out(self, folder: str) -> bool:
        """Return whether git has none of a folder: another repository, or ignored and untracked."""
        return self.is_repository(folder) or (
            self.repo.is_ignored(f"{folder}/") and folder not in self._tracked
        )

    @cached_property
    def _tracked(self) -> set[str]:
        paths = os.fsdecode(self.repo.git("ls-files", "-z")).split("\0")
        return {above for folder in set(map(parent_of, paths)) for above in (folder, *folders_above(folder))}

    def read(self, path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = self.resolve(folder)
        if (real_folder := self._real_folders[folder]) is None:
            return None
        location = self._top + join(real_folder, name)
        try:
            found = os.lstat(location)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                return None
            raise
        if stat.S_ISLNK(found.st_mode):
            real = self.resolve(path)
            return None if real is None else self.read(real)
        if not stat.S_ISREG(found.st_mode) or name == ".git":
            return None
        refuse_if_large(path, found.st_size)
        with open(location, "rb", buffering=0) as file:
            return file.read()
