"""What belongs to this clone alone: its `nightkeep.*` git config, and the stores in .git/nightkeep.

None of it is tracked, so the agent's commits and the remote cannot change it, and no push can publish it.

| Store | Holds | Lasts |
|---|---|---|
| record | JSON that a later run needs | until it is written again |
| cache | JSON that can be computed again | until nightkeep's code or the clone's depth changes |
| database | a search index, vectors, or the record of searches | until its user finds it unfit |
| replies | what a reader has said, which would cost calls to get again | until a redaction |
| copy | the bytes that a write replaced | `COPY_DAYS` |

For anything else, `Repo.private_dir` makes a folder. The commit hook does not import this module.
"""

import fcntl
import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from copy import copy
from datetime import UTC, date, datetime
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal, TypeVar, cast
from urllib.parse import quote

import pygit2

from nightkeep.git.repository import Repo
from nightkeep.installation import code_stamp
from nightkeep.text.strings import digest

Setting = Literal[
    "notify",  # where alerts go
    "approvedUrl",  # the servers that may be sent text to embed
    "cleared",  # commits that may be published, although they seem to hold a secret
    "cron",  # the folder that this clone's lines in the crontab name
    "reader",  # the preset or command that reads for `dream`
    "readerPath",  # folders in which to look for it, since cron's PATH is short
    "readerBytes",  # the size of a prompt
    "readerSeconds",  # how long one call may take
    "sync",  # whether every backup also pushes
]
COPY_DAYS = 30

_RECORDS = "records"
_CACHES = "caches"
_DATABASES = "recall"
_COPIES = "copies"
_REPLIES = "replies"
_REDACTED = "redacted"
_FAILING_READER = "failing-reader"
_WAIT_SECONDS = 20
# These say that a database cannot be used just now. Any other error says that it is damaged.
_UNAVAILABLE = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_CANTOPEN")

_Result = TypeVar("_Result")
_held_locks: set[Path] = set()


def setting(repo: Repo, name: Setting) -> list[str]:
    """Return each value of a setting, since all may be repeated."""
    return [value for value in repo.objects.config.get_multivar(f"nightkeep.{name}") if value]


def is_on(repo: Repo, name: Setting) -> bool:
    with suppress(KeyError, pygit2.GitError):  # it is not set, or is no boolean
        return bool(repo.objects.config.get_bool(f"nightkeep.{name}"))
    return False


def add_setting(repo: Repo, name: Setting, value: str) -> None:
    """Add a value, once. It may be a secret, which `ps` would show if it were passed to `git config`."""
    if value not in setting(repo, name):
        repo.objects.config.set_multivar(f"nightkeep.{name}", "^$", value)


def remove_setting(repo: Repo, name: Setting) -> bool:
    """Return whether this clone had it."""
    return repo.run("config", "--local", "--unset-all", f"nightkeep.{name}").returncode == 0


def write_private(repo: Repo, folder: str, name: str, data: bytes) -> None:
    """Replace a file in .git/nightkeep in one step, so that no reader sees half of it. Raises OSError."""
    replace_file(repo.private_dir(folder) / name, data)


def replace_file(file: Path, data: bytes) -> None:
    """Write a file in one step, for this user's eyes only."""
    draft = file.with_name(f"{os.getpid()}.new")
    draft.touch(0o600)
    draft.write_bytes(data)
    draft.replace(file)


def read_record(repo: Repo, name: str, store: str = _RECORDS) -> dict[str, Any]:
    """Return what `write_record` kept. One that is missing or damaged is empty."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(repo.private_path(store, f"{name}.json").read_bytes()))
    return {}


def write_record(repo: Repo, name: str, record: Mapping[str, object], store: str = _RECORDS) -> None:
    """Keep JSON for a later run. A read-only repository or a full disk keeps nothing, and stops nothing."""
    if record != read_record(repo, name, store):
        with suppress(OSError):
            write_private(repo, store, f"{name}.json", json.dumps(record).encode())


# These records quote memory, and so must go when an entry is redacted.
read_replies = partial(read_record, store=_REPLIES)
write_replies = partial(write_record, store=_REPLIES)


def note_reader_outcome(repo: Repo, *, has_failed: bool) -> None:
    """Keep for `status` since when this clone's reader fails. The cause is left out: it may quote memory."""
    since = reader_failing_since(repo) or date.today()
    write_record(repo, _FAILING_READER, {"since": str(since)} if has_failed else {})


def reader_failing_since(repo: Repo) -> date | None:
    with suppress(KeyError, TypeError, ValueError):  # it does not fail, or the record is damaged
        return date.fromisoformat(read_record(repo, _FAILING_READER)["since"])
    return None


def read_cache(repo: Repo, name: str) -> dict[str, Any]:
    """Return what `write_cache` kept. It is empty if it is missing or damaged, or other code wrote it."""
    with suppress(OSError):
        checksum, _, body = repo.private_path(_CACHES, name).read_bytes().partition(b"\n")
        if checksum == _checksum(repo, body):
            return dict(json.loads(body))
    return {}


def write_cache(repo: Repo, name: str, cache: Mapping[str, object]) -> None:
    """Keep JSON that saves a later run some work. If it cannot be written, that costs only time."""
    body = json.dumps(cache).encode()
    with suppress(OSError):
        write_private(repo, _CACHES, name, _checksum(repo, body) + b"\n" + body)


def _checksum(repo: Repo, body: bytes) -> bytes:
    """It covers where a shallow clone ends, since a commit there has other parents once more is fetched."""
    shallow = repo.common_dir / "shallow"
    ends = shallow.read_bytes() if shallow.exists() else b""
    return digest(code_stamp().encode() + ends + body).encode()


class Memo:
    """A cache of many results, each kept under a hash of all that it was worked out from."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo, self._name = repo, name
        self._stored, self._used = read_cache(repo, name), dict[str, Any]()

    def get(self, basis: object, work: Callable[[], _Result], content: bytes = b"") -> _Result:
        """Return what `work` gave for this basis and content. It is kept as JSON, so tuples become lists."""
        key = blake2b(ascii(basis).encode() + content, digest_size=16).hexdigest()
        if key not in self._used:
            # A copy, so that `save` can tell if the caller has added to it.
            self._used[key] = copy(self._stored[key]) if key in self._stored else work()
        return cast(_Result, self._used[key])

    def save(self, *, has_seen_all: bool = True) -> None:
        """Store the results. A run that has seen all there is drops those that it did not use."""
        results = self._used if has_seen_all else self._stored | self._used
        if results != self._stored:
            write_cache(self._repo, self._name, results)


class StaleDatabase(sqlite3.DatabaseError):
    """Raised by a job that finds its database unfit, to have it made anew."""


def has_database(repo: Repo, name: str) -> bool:
    return repo.private_path(_DATABASES, f"{name}.sqlite").exists()


def with_database(repo: Repo, name: str, job: Callable[[sqlite3.Connection], _Result]) -> _Result:
    """Run `job` in one transaction on the named database, which may be empty.

    A damaged database is replaced. Where none can be written (a read-only repository, a full disk), the job
    runs on one in memory, so `job` must be safe to run again.
    """
    with suppress(OSError, sqlite3.Error):
        path = repo.private_dir(_DATABASES) / f"{name}.sqlite"
        try:
            return _in_transaction(path, job)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(_UNAVAILABLE):
                raise
        path.unlink()
        return _in_transaction(path, job)
    return _in_transaction(":memory:", job)


def _in_transaction(path: Path | str, job: Callable[[sqlite3.Connection], _Result]) -> _Result:
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE")
        result = job(database)
        database.execute("COMMIT")
        return result


def keep_copy(repo: Repo, path: str, data: bytes) -> Path:
    """Keep these bytes of a file under .git for COPY_DAYS, and return where."""
    folder = repo.private_dir(_COPIES)
    for earlier in folder.iterdir():
        if earlier.stat().st_mtime < time.time() - COPY_DAYS * 86_400:
            earlier.unlink()
    kept = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{_copy_name(path)}"
    with kept.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    return kept


def keep_daily_copy(repo: Repo, path: str, data: bytes) -> None:
    """Keep a copy, unless the latest is the same and under a day old: a held file is seen at every turn."""
    recent = (kept for kept in copies_of(repo, path)[:1] if kept.stat().st_mtime > time.time() - 86_400)
    if data not in map(Path.read_bytes, recent):
        keep_copy(repo, path, data)


def copies_of(repo: Repo, path: str) -> list[Path]:
    """Return the kept copies of a file, newest first."""
    copies, name = repo.private_dir(_COPIES).iterdir(), _copy_name(path)
    return sorted((kept for kept in copies if kept.name.partition("-")[2] == name), reverse=True)


def _copy_name(path: str) -> str:
    return quote(path, safe="", errors="surrogateescape")[-200:]


def forget_stored_text(repo: Repo) -> None:
    """Delete every copy, cache, database and reply, since any may hold an entry that was redacted."""
    for folder in (_COPIES, _CACHES, _DATABASES, _REPLIES):
        shutil.rmtree(repo.private_dir(folder))
    write_private(repo, _RECORDS, _REDACTED, b"")


def has_redacted(repo: Repo) -> bool:
    """Return whether this clone has ever had to forget an entry."""
    return repo.private_path(_RECORDS, _REDACTED).exists()


@contextmanager
def exclusive(repo: Repo, lock: str = "write") -> Iterator[None]:
    """Wait for other nightkeep processes. May be nested, and a killed process leaves no lock behind."""
    path = repo.private_dir("locks") / lock
    if path in _held_locks:
        yield
        return
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        _held_locks.add(path)
        try:
            yield
        finally:
            _held_locks.remove(path)
