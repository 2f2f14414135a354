"""The repository's files as they are on disk."""

from __future__ import annotations

import os

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, refuse_if_large


class WorkingSnapshot(Snapshot):
    """Tracked or not. Nested repositories and linked folders are not entered."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._root = repo.root.resolve()

    def children(self, folder: str) -> dict[str, bool]:
        location = self._root / folder
        if location.is_symlink() or not location.is_dir():
            return {}
        with os.scandir(location) as items:
            names = {item.name: item.is_dir(follow_symlinks=False) for item in items}
        if names.pop(".git", None) is not None and folder != ".":
            return {}
        return names

    def is_link(self, path: str) -> bool:
        return (self._root / path).is_symlink()

    def read(self, path: str) -> bytes | None:
        # Strings, since pathlib would be most of the time of a warm search or lint.
        top = os.path.join(self._root, "")
        location = os.path.realpath(top + path)
        is_inside = location.startswith(top) and not f"{location}/".startswith(f"{top}.git/")
        if not is_inside or not os.path.isfile(location):
            return None
        refuse_if_large(path, os.path.getsize(location))
        with open(location, "rb", buffering=0) as file:
            return file.read()
