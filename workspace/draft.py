"""A commit that has not been made: HEAD with some files' contents held in memory."""

from __future__ import annotations

import os
from collections.abc import Mapping

import pygit2
from pygit2.enums import FileMode

from nightkeep.workspace.repository import Repo
from nightkeep.workspace.snapshot import File, GitSnapshot


class Draft(GitSnapshot):
    """Nothing is stored, so judging a draft that holds a secret leaves no blob behind."""

    def __init__(self, head: GitSnapshot, contents: Mapping[str, bytes | None]) -> None:
        edits = {
            path: None if data is None else File(str(pygit2.hash(data)), FileMode.BLOB)
            for path, data in contents.items()
        }
        super().__init__(head.repo, head.commit, edits)
        self.contents = contents

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else super().read(path)


def uncommitted_paths(repo: Repo) -> list[str]:
    """Changed, deleted or new on disk or in the index, and not ignored."""
    arguments = (
        "status",
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules",
    )
    listing = repo.git(*arguments, env={"GIT_OPTIONAL_LOCKS": "0"})
    return sorted({record[3:] for record in os.fsdecode(listing).split("\0") if record})
