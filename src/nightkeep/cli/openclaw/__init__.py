"""The answers to OpenClaw's plugin, whose JavaScript is in agents/openclaw/data/plugin."""

import posixpath
from pathlib import Path

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot, join
from nightkeep.workspace.discovery import Layout, MemoryFile


class Home:
    """The workspace that a request comes from. Its repository may hold other agents' memory too."""

    def __init__(self, folder: str) -> None:
        self.repo = Repo(Path(folder).resolve())
        self.root = self.repo.relative(".")
        self.disk = WorkingSnapshot(self.repo)
        self.layout = Layout(self.disk)
        self.workspace = self.layout.workspace(self.root)

    def path_of(self, inner_path: str) -> str:
        """Return the repository's name for a file, with links followed."""
        path = posixpath.normpath(join(self.root, inner_path))
        return self.disk.resolve(path) or path

    def file(self, inner_path: str) -> MemoryFile:
        """Return what a file is to nightkeep, even the first one of a new workspace."""
        path = self.path_of(inner_path)
        return self.layout.locate(path) or MemoryFile(path, "scratch", self.workspace)

    def holds(self, path: str) -> bool:
        """Return whether a path in the repository is no other agent's."""
        file = self.layout.locate(path)
        return file is None or file.workspace.root == self.root


def is_loaded_if_trusted(file: MemoryFile) -> bool:
    return file.inner_path.lower() == "memory.md" or posixpath.basename(file.inner_path) == "USER.md"
