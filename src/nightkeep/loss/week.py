"""What a change comes to beside the last week's versions: erosion, or an old copy written back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from nightkeep.damage import Damage, mends_for
from nightkeep.delta.diff import diff
from nightkeep.delta.information import Entries, terms_in
from nightkeep.delta.statements import Statement, entry_count
from nightkeep.git.history import before, commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import FREE_TO_GO
from nightkeep.loss.file_losses import FileLosses
from nightkeep.loss.weighing import Weighing, states_facts
from nightkeep.markdown.document import Document
from nightkeep.text.similarity import coverage
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import read_ledger

EROSION_DAYS = 7
_LATEST_VERSIONS = 10
_UNRELATED = 0.2  # the share of a lost entry's words that a new one may have by chance


class _Version(NamedTuple):
    snapshot: GitSnapshot
    until: datetime  # when a commit replaced it


class Start(NamedTuple):
    """A file, and the version of it from which small edits add up to a wipe."""

    file: MemoryFile
    snapshot: GitSnapshot


def eroded_since(step: Weighing, *, counts_own: bool) -> Start | None:
    """Return the start of the losses that this step turns into a wipe, if there is one in the last week."""
    losses = step.losses
    own = _starting_points(losses.step.old, losses.file.path) if counts_own else ()
    starts = chain((Start(losses.file, earlier) for earlier in own), _moved_from_memory(step))
    return _first_wipe(losses, starts, [losses.step.old])


def jointly_eroded_since(merge: FileLosses, theirs: GitSnapshot) -> Start | None:
    """Return the start of losses that are a wipe once two clones are merged, though on neither alone."""
    sides = [merge.step.old, theirs]
    earlier = {each.commit_id: each for side in sides for each in _starting_points(side, merge.file.path)}
    return _first_wipe(merge, (Start(merge.file, each) for each in earlier.values()), sides)


def _first_wipe(losses: FileLosses, starts: Iterable[Start], parents: list[GitSnapshot]) -> Start | None:
    """An edit does not answer for a wipe that was there before it."""

    def is_wipe(start: Start, end: GitSnapshot) -> bool:
        since = Weighing(losses.between(start.snapshot, end, start.file))
        if not since.is_wipe:
            return False
        # A file that has grown meanwhile can spare more.
        then, now = (len(side.read(start.file.path) or b"") for side in (start.snapshot, losses.step.old))
        return since.extent._replace(all_words=since.extent.all_words * max(1, now / then)).is_wipe

    wipes = (start for start in starts if is_wipe(start, losses.change.new))
    return next((start for start in wipes if not any(is_wipe(start, end) for end in parents)), None)


def _moved_from_memory(step: Weighing) -> Iterator[Start]:
    """Yield the versions of MEMORY.md that had a fact which has since moved here, and which now goes."""
    losses, old = step.losses, step.losses.step.old
    memory = Layout(old, losses.change.old_config).locate(losses.file.workspace.memory_path(old))
    if memory is None or memory.path == losses.file.path or losses.file.role in FREE_TO_GO:
        return
    for earlier in _starting_points(old, memory.path):
        left = diff(earlier.document_or_empty(memory.path), old.document_or_empty(memory.path)).missing
        entries = Entries(terms_in(item.words) for item in left)
        if left and any(entries.hold(each.fact.terms) for each in step.lost_facts):
            yield Start(memory, earlier)


def stale_copy(step: Weighing) -> Damage | None:
    """Return the damage if the file lacks just what its latest versions added, as an older copy does.

    Taking back the last entry is an edit, and so is putting another on its subject in its place.
    """
    losses, entries = step.losses, step.losses.diff
    missing = (loss.statement for loss in losses.unexplained if loss.is_missing)
    lost = losses.not_moved(list(filter(states_facts, missing)))
    is_one = entry_count(lost) == 1
    if (
        not lost
        or not losses.change.is_uncommitted
        or losses.change.is_merge
        or (is_one and not entries.arrived)
    ):
        return None
    copy = _version_without(losses, lost, timedelta(1 if is_one else EROSION_DAYS))
    if copy is None:
        return None
    added_since, on_the_copy = entries.between(copy, entries.old).arrived, entries.between(copy, entries.new)
    if {item.key for item in added_since if states_facts(item)} != {
        item.key for item in lost
    } or on_the_copy.missing:
        return None
    written = [terms_in(item.words) for item in on_the_copy.arrived if item.is_body]
    if (is_one and not written) or any(_is_about(item, written) for item in lost[:50]) or not step.lost_facts:
        return None
    return Damage(
        "stale-copy",
        lost,
        mends_for(entries, {old: entries.rewordings[old] for old in lost if old in entries.rewordings}),
    )


def _version_without(losses: FileLosses, lost: list[Statement], age: timedelta) -> Document | None:
    """Return the latest version of the file that has none of these statements, if it is recent."""
    old, now = losses.step.old, datetime.now(UTC)
    committed = [_Version(GitSnapshot(old.repo, old.commit), now)] if old.edits else []
    lines = {losses.diff.old.lines[item.block.line - 1] for item in lost}
    for earlier, until in [*committed, *_versions(old, losses.file.path)][:_LATEST_VERSIONS]:
        copy = earlier.document_or_empty(losses.file.path)
        if lines.isdisjoint(copy.lines):
            return copy if copy.text.strip() and now - until <= age else None
    return None


def _is_about(item: Statement, written: list[frozenset[str]]) -> bool:
    return any(coverage(terms_in(item.words), terms) > _UNRELATED for terms in written)


def _starting_points(old: GitSnapshot, path: str) -> Iterator[GitSnapshot]:
    """Yield each day's first and longest version, oldest first, and the committed one if `old` is a draft."""
    days: dict[object, list[GitSnapshot]] = {}
    for snapshot, until in reversed(_versions(old, path)):
        days.setdefault(until.date(), []).append(snapshot)
    for versions in days.values():
        longest = max(versions, key=lambda version: len(version.read(path) or b""))
        yield from dict.fromkeys((versions[0], longest))
    if old.edits and old.commit:
        yield GitSnapshot(old.repo, old.commit)


def _versions(old: GitSnapshot, path: str) -> list[_Version]:
    """Return the versions of a file that were replaced in the last week, on any clone, newest first.

    Those from before the guard was set up do not count, nor those from before the operator let the file go.
    """
    if old.commit is None:
        return []
    signed = read_ledger(old, skip_damaged=True).file_removals(path)
    return [
        version
        for version in _replaced_lately(
            old.repo, old.commit_id, path, datetime.now(UTC).replace(second=0, microsecond=0)
        )
        if version.snapshot.file(path)
        and (version.snapshot.file(CONFIG_PATH) or not old.file(CONFIG_PATH))
        and (not signed or signed[-1] in read_ledger(version.snapshot, skip_damaged=True).records)
    ]


@lru_cache(maxsize=16)
def _replaced_lately(repo: Repo, tip: str, path: str, now: datetime) -> list[_Version]:
    names = commit_ids(
        repo, "--no-merges", tip, paths=[path], since=now - timedelta(EROSION_DAYS), every_side=True
    )
    commits = (GitSnapshot.at(repo, name) for name in names)
    return [_Version(before(commit), time_of(commit)) for commit in commits]
