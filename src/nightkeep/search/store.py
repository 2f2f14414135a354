"""The SQLite files under .git that recall keeps. Losing one costs time, never memory."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from nightkeep.git.repository import Repo

FOLDER = "recall"
_WAIT_SECONDS = 20

_Result = TypeVar("_Result")


class StaleStore(sqlite3.DatabaseError):
    """Raised by a job that finds the store unfit, to have it made anew."""


def store_folder(repo: Repo) -> Path:
    return repo.common_dir / "nightkeep" / FOLDER


def with_store(repo: Repo, name: str, job: Callable[[sqlite3.Connection], _Result]) -> _Result:
    """Run `job` in one transaction on the named store, which may be empty.

    A damaged store is replaced. Where none can be written (a read-only repository, a full disk), the job
    runs on one in memory, so `job` must be safe to run again.
    """
    with suppress(OSError, sqlite3.Error):
        path = repo.private_dir(FOLDER) / f"{name}.sqlite"
        try:
            return _run(path, job)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_CANTOPEN")
            ):
                raise
        path.unlink()
        return _run(path, job)
    return _run(":memory:", job)


def _run(path: Path | str, job: Callable[[sqlite3.Connection], _Result]) -> _Result:
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as store:
        store.execute("PRAGMA secure_delete = ON")
        store.execute("BEGIN IMMEDIATE")
        result = job(store)
        store.execute("COMMIT")
        return result
