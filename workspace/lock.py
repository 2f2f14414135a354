"""One nightkeep at a time changes a repository."""

from __future__ import annotations

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nightkeep.workspace.repository import Repo

_held: set[Path] = set()


@contextmanager
def exclusive(repo: Repo) -> Iterator[None]:
    """Wait for other nightkeep processes. May be nested, and a killed process leaves no lock behind."""
    path = repo.private_dir("locks") / "write"
    if path in _held:
        yield
        return
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        _held.add(path)
        try:
            yield
        finally:
            _held.remove(path)
