"""`history`: the changes of earlier commits as one stream, and what they lost that is still missing."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial
from typing import NamedTuple

from nightkeep.delta.statements import Words, statements
from nightkeep.git.history import commit_ids
from nightkeep.git.local import read_cache, write_cache
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, merge_base, working_change
from nightkeep.loss.file_delta import EROSION_DAYS, FileDelta, file_deltas
from nightkeep.loss.removal_records import allowed_by
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.ledger import read_ledger

RESET_DAYS = 30  # git's own reflog keeps a dropped commit about this long
_MOST_RESETS = 10
_KEEPS_HISTORY = ("commit", "nightkeep:", "merge ", "cherry-pick", "revert", "clone", "am:")
_CACHE = "losses"


class LostEntry(NamedTuple):
    path: str
    text: str
    commit: str  # the one that lost it


class LastHolder(NamedTuple):
    """A commit with memory that is now nowhere else, such as a tip that a reset left."""

    commit: str
    entries: dict[str, int]  # how many, by path


def history(repo: Repo, commits: Iterable[str], today: Layout | None = None) -> Iterator[Change]:
    """Yield each commit's change against its parents. Neighbouring commits share what they have read.

    `today` makes a long history quicker to read; see `Change.today`.
    """
    snapshot = lru_cache(maxsize=4)(partial(GitSnapshot.at, repo))
    for name in commits:
        parents = [snapshot(str(parent)) for parent in repo.commit(name).parent_ids]
        change = Change.between(parents or [GitSnapshot(repo, None)], snapshot(name), merge_base(parents))
        yield change._replace(today=today)


def unrecorded_losses(repo: Repo, workspace: Workspace) -> list[LostEntry]:
    """Return the entries of MEMORY.md that went with no record and no new wording, newest first."""
    head = GitSnapshot.head(repo)
    path = workspace.memory_path(head)
    current = head.document_or_empty(path)
    present = {
        line for item in statements(current, workspace.settings.mutable_sections) for line in item.lines
    }
    records = read_ledger(head, skip_damaged=True).removals_of(path)
    is_recorded = allowed_by([record for record in records if not record.automatic], current)
    cached, lost = read_cache(repo, _CACHE), dict[Words, LostEntry]()
    for change in history(repo, _commits_to_read(head, path, cached.get(path, ()))):
        for delta in file_deltas(change._replace(only=frozenset([path]))):
            for item in delta.gone if delta.file.path == path else ():
                is_fact = item.is_entry and not item.is_mutable
                if is_fact and not present.issuperset(item.lines) and not is_recorded(item):
                    lost.setdefault(item.key, LostEntry(path, item.block.text, change.new.commit_id))
    losing = dict.fromkeys(entry.commit for entry in lost.values())
    write_cache(repo, _CACHE, cached | {path: [head.commit_id, *losing]})
    return list(lost.values())


def _commits_to_read(head: GitSnapshot, path: str, cached: Iterable[str]) -> list[str]:
    """Return the commits that changed a file. `cached` has the last run's tip and its faulty ones."""
    if head.commit is None:
        return []
    repo, (tip, *losing) = head.repo, cached or [""]
    if (
        tip
        and tip in repo.objects
        and (tip == head.commit_id or repo.objects.descendant_of(head.commit.id, tip))
    ):
        return [*commit_ids(repo, "HEAD", f"^{tip}", paths=[path], every_side=True), *losing]
    return commit_ids(repo, "HEAD", paths=[path], every_side=True)


def files_lost_lately(repo: Repo, *, wipes_only: bool = False) -> Iterator[LastHolder]:
    """Yield the commit before each wipe of the last week that is not made good, newest first.

    MEMORY.md is left to `unrecorded_losses`. With `wipes_only`, files that a job wrote afresh do not count.
    """
    if repo.head is None:
        return
    start, seen = datetime.now(UTC) - timedelta(EROSION_DAYS), set[str]()
    now = cache(lambda: working_change(repo))
    for change in history(repo, commit_ids(repo, "HEAD", "--no-merges", since=start)):
        deltas = (
            delta
            for delta in file_deltas(change)
            if delta.file.role != "memory" and delta.file.is_searched and delta.file.path not in seen
        )
        wiped = (delta for delta in deltas if delta.is_wipe and not (wipes_only and delta.is_regenerated))
        if paths := frozenset(delta.file.path for delta in wiped):
            seen |= paths
            old = change.steps[0].old
            since = file_deltas(Change.between([old], now().new)._replace(only=paths))
            if entries := _entry_counts(delta for delta in since if delta.weighing.is_wipe):
                yield LastHolder(old.commit_id, entries)


def dropped_by_resets(repo: Repo) -> list[LastHolder]:
    """Return what resets and rebases of the last RESET_DAYS took off the branch, newest first."""
    now, resets = cache(lambda: working_change(repo)), []
    for tip in list(_abandoned_tips(repo))[:_MOST_RESETS]:
        base = merge_base([tip, GitSnapshot.head(repo)])
        change = Change.between([tip], now().new, base)._replace(old_config=now().old_config)
        if entries := _entry_counts(delta for delta in file_deltas(change) if delta.file.role != "scratch"):
            resets.append(LastHolder(tip.commit_id, entries))
    return resets


def _entry_counts(deltas: Iterable[FileDelta]) -> dict[str, int]:
    """Return how many entries are gone from each file that has lost any."""
    counts = {delta.path: sum(item.is_entry for item in delta.gone) for delta in deltas}
    return {path: count for path, count in counts.items() if count}


def _abandoned_tips(repo: Repo) -> Iterator[GitSnapshot]:
    """Yield each commit that the branch was lately moved away from, and that it no longer holds."""
    head = repo.head
    if head is None:
        return
    start = (datetime.now(UTC) - timedelta(RESET_DAYS)).timestamp()
    seen = [head.id]
    for move in repo.objects.references[repo.objects.head.name].log():
        if move.committer.time < start:
            break
        if not (move.message or "").startswith(_KEEPS_HISTORY) and move.oid_old in repo.objects:
            old = move.oid_old
            if not any(old == tip or repo.objects.descendant_of(tip, old) for tip in seen):
                seen.append(old)
                yield GitSnapshot.at(repo, str(old))
