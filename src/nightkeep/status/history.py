"""What `status` reads from history: what was lost, and what is not committed or pushed yet."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from nightkeep.git.history import commit_ids
from nightkeep.git.local import read_record, write_record
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.history import unrecorded_losses
from nightkeep.status.results import MissingEntry, Upstream
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, Workspace


def missing_entries(repo: Repo, workspace: Workspace, *, is_hooked: Callable[[], bool]) -> list[MissingEntry]:
    """Return the entries that MEMORY.md lost with no record, newest first."""
    repo.require_history()
    lost = unrecorded_losses(repo, workspace)
    earlier = _commits_before_set_up(repo, is_hooked) if lost else set()
    return [MissingEntry(*entry, before_set_up=entry.commit in earlier) for entry in lost]


def _commits_before_set_up(repo: Repo, is_hooked: Callable[[], bool]) -> set[str]:
    """Most histories are full of edits from before the guard, and those need nobody's attention."""
    if touching := commit_ids(repo, "HEAD", paths=[CONFIG_PATH]):
        return set(commit_ids(repo, f"{touching[-1]}^@"))
    if not (repo.root / CONFIG_PATH).exists() and is_hooked():  # such a guard left no sign of when it came
        return set()
    return set(commit_ids(repo, "HEAD"))


def upstream_of(head: Layout) -> Upstream | None:
    """Return how the branch stands against the branch that it is pushed to, or None if there is none."""
    repo = head.snapshot.repo
    upstream = last_pushed(repo)
    if upstream is None or repo.head is None:
        return None
    ours, theirs = commit_ids(repo, "HEAD", f"^{upstream.name}"), commit_ids(repo, upstream.name, "^HEAD")
    base = repo.objects.merge_base(repo.head.id, upstream.target)
    changed = GitSnapshot.head(repo).paths_changed_from(
        GitSnapshot(repo, repo.commit(base) if base else None)
    )
    days = int(time.time() - repo.commit(ours[-1]).commit_time) // 86_400 if ours else 0
    return Upstream(
        upstream.shorthand, len(ours), len(theirs), list(filter(head.locate, changed)), max(days, 0)
    )


def days_waiting(head: GitSnapshot, paths: Sequence[str]) -> dict[str, int]:
    """Return for how many whole days, at least, each of these files has differed from HEAD.

    A file's own time tells only of its last write. So that a file that is written every day or was deleted
    is caught too, the time at which it was first seen to differ from its committed version is remembered.
    """
    repo, now = head.repo, time.time()
    seen, since, days = read_record(repo, "uncommitted"), {}, {}
    for path in paths:
        file = head.file(path)
        key = f"{file.id if file else head.commit_id} {path}"
        earliest = seen[key] if isinstance(seen.get(key), float) else now
        with suppress(OSError):
            earliest = min(earliest, (repo.root / path).lstat().st_mtime)
        since[key], days[path] = earliest, int(now - earliest) // 86_400
    write_record(repo, "uncommitted", since)
    return days
