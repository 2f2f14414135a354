"""How long memory has waited to be committed."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress

from nightkeep.git.local import read_record, write_record
from nightkeep.git.snapshot import GitSnapshot

_RECORD = "uncommitted"


def days_waiting(head: GitSnapshot, paths: Sequence[str]) -> dict[str, int]:
    """Return for how many whole days, at least, each of these files has differed from HEAD.

    A file's own time tells only of its last write. So that a file that is written every day or was deleted
    is caught too, the time at which it was first seen to differ from its committed version is remembered.
    """
    repo, now = head.repo, time.time()
    seen, since, days = read_record(repo, _RECORD), {}, {}
    for path in paths:
        file = head.file(path)
        key = f"{file.id if file else head.commit_id} {path}"
        earliest = seen[key] if isinstance(seen.get(key), float) else now
        with suppress(OSError):
            earliest = min(earliest, (repo.root / path).lstat().st_mtime)
        since[key], days[path] = earliest, int(now - earliest) // 86_400
    write_record(repo, _RECORD, since)
    return days
