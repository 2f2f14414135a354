"""The size of a change to an append-only file: a small edit, which needs no person, or a wipe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.allowed import SortedLosses, records_for, sort_losses
from nightkeep.loss.change import Change, Step
from nightkeep.loss.compare import Loss, entry_count, find_losses
from nightkeep.loss.edits import FEW, Extent, Versions
from nightkeep.loss.removals import allowed_by, copies_in
from nightkeep.loss.statements import Statement, bare_words
from nightkeep.text.strings import squash
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import Removal, entry_hash, read_ledger

EROSION_DAYS = 7
_FREE_TO_GO = ("scratch", "state", "report")


class Erosion(NamedTuple):
    """Small edits that add up to a wipe."""

    since: str  # the commit that had it all
    gone: list[Statement]
    extent: Extent


class FileChange:
    """What one step of a change did to one append-only file. Each part is worked out on first use."""

    def __init__(self, change: Change, step: Step, file: MemoryFile) -> None:
        self.change, self.step, self.file = change, step, file
        self.path = change.new_path(step, file)
        self.old = step.old.document_or_empty(file.path)
        self.new = change.new.document_or_empty(self.path)
        self._base = step.old.commit_id

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.old, self.new, self.file.workspace.settings)

    @cached_property
    def losses(self) -> SortedLosses:
        """Before any record that `check --fix` has made for the commit to come."""
        return self._sorted([record for record in self._records if not self._is_pending(record)])

    @cached_property
    def faults(self) -> list[Loss]:
        """What no record covers. Running `check --fix` after each of many small edits clears no wipe."""
        if not any(map(self._is_pending, self._records)) or not self.is_small_edit:
            return self.losses.faults
        return self._sorted(self._records).faults

    @cached_property
    def gone(self) -> list[Statement]:
        """The faults that have no successor, and that were not moved to another guarded file."""
        gone = self.versions.gone(loss.statement for loss in self.losses.faults)
        return not_moved(gone, self.change, self.step, self.path)

    @cached_property
    def extent(self) -> Extent:
        return self.versions.extent(self.gone)

    @property
    def drops_only_a_little_status(self) -> bool:
        faults = self.losses.faults
        return all(loss.cause == "dropped" for loss in faults) and entry_count(faults) <= FEW

    @property
    def is_wipe(self) -> bool:
        if not self.losses.faults:
            return False
        if self.drops_only_a_little_status:
            return self.erosion is not None
        is_deleted = self.change.new.file(self.path) is None
        was_held = self.change.is_uncommitted and is_held(self.step, self.file.path, self.gone)
        return is_deleted or was_held or self.extent.is_wipe or self.erosion is not None

    @property
    def is_small_edit(self) -> bool:
        """Whether its losses may be recorded without the operator."""
        return self._may_record and not self.is_wipe

    @cached_property
    def erosion(self) -> Erosion | None:
        """Set if this change takes what is gone since some day of the last week over a quarter."""
        if not self.change.is_uncommitted or not self._may_record or not self.gone:
            return None
        for earlier in self._versions_of_the_week():
            with_this = self.since(earlier)
            if with_this.extent.is_over_a_quarter and len(with_this.gone) > len(
                self.since(earlier, self.step.old).gone
            ):
                return Erosion(with_this._base, with_this.gone, with_this.extent)
        return None

    def since(self, earlier: GitSnapshot, until: GitSnapshot | None = None) -> FileChange:
        """Return the same file's change from an earlier commit on, under the operator's records alone."""
        new = until or self.change.new
        step = Step(earlier, new.paths_changed_from(earlier))
        found = FileChange(self.change._replace(steps=(step,), new=new, base=None), step, self.file)
        found._records = [record for record in self._records if not record.automatic]
        return found

    def automatic_record(self) -> Removal | None:
        """Return the record that lets a small edit pass. There is none for a wipe, or for no loss."""
        if not self.faults or not self.is_small_edit:
            return None
        staying, settings = copies_in(self.new), self.file.workspace.settings
        record = Removal(self.file.path, {}, self._reason(), automatic=True, base=self._base)
        losses = self.losses.faults
        allowed = {loss.statement for loss in find_losses(self.old, self.new, settings)} - {
            loss.statement for loss in losses
        }
        # With some entries let go, the comparison can blame others for the new order.
        while hashes := {entry_hash(loss.statement.block) for loss in losses} - record.entries.keys():
            record = record._replace(
                entries={**record.entries, **{key: staying[key] for key in sorted(hashes)}}
            )
            left = find_losses(self.old, self.new, settings, allowed_by([record], self.new))
            losses = [loss for loss in left if loss.statement not in allowed]
        return record

    @property
    def _may_record(self) -> bool:
        return self.file.workspace.settings.edits == "record"

    @cached_property
    def _records(self) -> list[Removal]:
        return records_for(self.change, self.step, self.file.path)

    def _is_pending(self, record: Removal) -> bool:
        return record.automatic and record.base == self._base and self.change.is_uncommitted

    def _sorted(self, records: list[Removal]) -> SortedLosses:
        return sort_losses(self.change, self.step, self.file, self.old, self.new, records)

    def _reason(self) -> str:
        faults = {loss.statement for loss in self.losses.faults}
        reworded = faults & self.versions.successors.keys()
        removed = set(self.gone) - reworded
        counts = {"reworded": reworded, "removed": removed, "moved": faults - reworded - removed}
        return "Small edit: " + ", ".join(f"{len(items)} {what}" for what, items in counts.items() if items)

    def _versions_of_the_week(self) -> Iterator[GitSnapshot]:
        """Of the commits that automatic edits were made on: each day's first, and the day's longest."""
        start = (datetime.now(UTC) - timedelta(EROSION_DAYS)).isoformat()
        days: dict[str, list[GitSnapshot]] = {}
        for record in read_ledger(self.step.old, skip_damaged=True).removals_of(self.file.path):
            if record.automatic and record.at >= start:
                with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
                    days.setdefault(record.at[:10], []).append(
                        GitSnapshot.at(self.step.old.repo, record.base)
                    )
        for versions in days.values():
            longest = max(versions, key=lambda version: len(version.read(self.file.path) or b""))
            yield from dict.fromkeys((versions[0], longest))


def file_changes(change: Change, step: Step) -> Iterator[FileChange]:
    """Yield each append-only file that the step changed."""
    return (FileChange(change, step, file) for file in change.altered_files(step) if file.is_append_only)


def automatic_records(change: Change) -> list[Removal]:
    """Return the records that let a change's small edits pass. There is none for a wipe."""
    records = (found.automatic_record() for step in change.steps for found in file_changes(change, step))
    return list(filter(None, records))


def is_held(step: Step, path: str, gone: list[Statement]) -> bool:
    """Return whether this is the wipe that `backup` is holding. It stays one, however much is added since."""
    hold = read_ledger(step.old, skip_damaged=True).holds.get(path) if gone else None
    hashes = {entry_hash(item.block) for item in gone}
    return hold is not None and len(hashes.intersection(hold.hashes)) * 2 > len(hold.hashes)


def destinations(
    gone: list[Statement], change: Change, step: Step, path: str, *, anywhere: bool = False
) -> dict[Statement, str]:
    """Return the other guarded file that the step wrote each statement to, word for word, if there is one.

    `anywhere` lets any Markdown file count, such as an archive outside memory/.
    """
    if not gone:
        return {}
    layout, written = Layout(change.new, change.old_config), _written(step.old, change.new)

    @cache
    def counts(other: str) -> bool:
        file = layout.locate(other)
        return other != path and (anywhere or (file is not None and file.role not in _FREE_TO_GO))

    found = {}
    for item in gone:
        holders = frozenset.intersection(*(written.get(words, frozenset()) for _, words in item.lines))
        if other := min(filter(counts, holders), default=None):
            found[item] = other
    return found


@lru_cache(maxsize=8)
def _written(old: GitSnapshot, new: GitSnapshot) -> dict[str, frozenset[str]]:
    """The Markdown files that gained each line, by its words. Nothing is parsed: there may be hundreds."""
    paths: dict[str, set[str]] = {}
    for path in new.paths_changed_from(old):
        with suppress(LimitError):
            if path.lower().endswith(".md") and (document := new.document(path)):
                known = old.document_or_empty(path).lines
                for line in Counter(document.lines) - Counter(known):
                    for words in (bare_words(line), squash(line)):  # as text, and as code
                        paths.setdefault(words, set()).add(path)
    return {words: frozenset(holders) for words, holders in paths.items()}


def not_moved(
    gone: list[Statement], change: Change, step: Step, path: str, *, anywhere: bool = False
) -> list[Statement]:
    moved = destinations(gone, change, step, path, anywhere=anywhere)
    return [item for item in gone if item not in moved]
