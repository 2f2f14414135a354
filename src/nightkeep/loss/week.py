"""What a change comes to beside the last week's versions: erosion, or an old copy written back."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.delta.damage import Damage
from nightkeep.delta.information import terms_in
from nightkeep.delta.statements import Statement, entry_count
from nightkeep.git.history import before, commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.weighing import states_facts
from nightkeep.loss.whole_files import memory_file_of
from nightkeep.text.similarity import coverage
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.ledger import read_ledger

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

EROSION_DAYS = 7
_LATEST_VERSIONS = 10
_UNRELATED = 0.2  # the share of a lost entry's words that a new one may have by chance


class _Version(NamedTuple):
    snapshot: GitSnapshot
    until: datetime  # when a commit replaced it


def erosion(delta: FileDelta) -> FileDelta | None:
    """Return a change since some day of the last week that this step turns into a wipe.

    That is the file's own, or MEMORY.md's: an entry that moved out of it is lost to it when this file drops it.
    """
    if not delta.weighing.loses_something:
        return None
    old, new = delta.step.old, delta.change.new
    own = [] if delta.is_regenerated else [delta.file]
    for file in (*own, *filter(None, [memory_file_of(delta)])):
        for earlier in _starting_points(old, file.path):
            with_this = delta.between(earlier, new, file)
            if with_this.is_wipe_by_itself and not delta.between(earlier, old, file).is_wipe_by_itself:
                return with_this
    return None


def joint_erosion(merge: FileDelta, theirs: GitSnapshot) -> FileDelta | None:
    """Return a change that is a wipe once two clones' edits are merged, though it was none on either."""
    sides = (merge.step.old, theirs)
    earlier = [each for side in sides for each in _starting_points(side, merge.file.path)]
    for start in {each.commit_id: each for each in earlier}.values():
        joint = merge.between(start, merge.change.new)
        if joint.is_wipe_by_itself and not any(
            merge.between(start, side).is_wipe_by_itself for side in sides
        ):
            return joint
    return None


def stale_copy(delta: FileDelta) -> Damage | None:
    """Return the damage if the file lacks just what its latest versions added, as an older copy does.

    Taking back the last entry is an edit, and so is putting another on its subject in its place.
    """
    entries = delta.diff
    lost = [item for item in delta.gone if states_facts(item)]
    if not lost or entries.rewordings or not delta.change.is_uncommitted or delta.change.is_merge:
        return None
    written = [terms_in(item.words) for item in entries.arrived if item.is_body]
    is_one = entry_count(lost) == 1
    if (is_one and not written) or any(_is_about(item, written) for item in lost[:50]):
        return None
    old, now = delta.step.old, datetime.now(UTC)
    committed = [_Version(GitSnapshot(old.repo, old.commit), now)] if old.edits else []
    for earlier, until in [*committed, *_versions(old, delta.file.path)][:_LATEST_VERSIONS]:
        copy = earlier.document_or_empty(delta.file.path)
        if not copy.text.strip() or (is_one and now - until > timedelta(1)):
            break
        since = entries.between(copy, entries.old).arrived
        is_all_of_it = {item.key for item in since if states_facts(item)} == {item.key for item in lost}
        if is_all_of_it and not entries.between(copy, entries.new).missing:
            return Damage("stale-copy", lost, []) if delta.weighing.lost_facts else None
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
