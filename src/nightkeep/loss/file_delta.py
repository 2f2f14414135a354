"""What one step of a change did to one memory file: its entry diff, seen under that file's policy.

This is where a wipe is found. `unexplained` takes from the diff's losses those that are allowed, `gone`
takes out those that were only reworded or moved, and `is_wipe` weighs the rest.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

from nightkeep.delta.diff import Delta, EntryChange, Extent, diff, is_over_a_quarter
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import FEW, Statement, Words, bare_words, entry_count, statements
from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import LOADED, Change, Step
from nightkeep.loss.excuses import Excuses
from nightkeep.loss.removal_records import allowed_by, copies_in
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.text.strings import squash
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import Removal, entry_hash, read_ledger

EROSION_DAYS = 7
_FREE_TO_GO = ("scratch", "state", "report")


class FileDelta:
    """Each part is worked out on first use. With `only_signed`, automatic records excuse nothing."""

    def __init__(self, change: Change, step: Step, file: MemoryFile, *, only_signed: bool = False) -> None:
        self.change, self.step, self.file = change, step, file
        self._only_signed = only_signed

    @cached_property
    def path(self) -> str:
        """Where the file is after the change."""
        return self.change.new_path(self.step, self.file) if self.file.is_append_only else self.file.path

    @cached_property
    def old(self) -> Document:
        return self.step.old.document_or_empty(self.file.path)

    @cached_property
    def new(self) -> Document:
        return self.change.new.document_or_empty(self.path)

    @property
    def is_guarded(self) -> bool:
        """Whether the agent loads the file or follows a link to it, or `protect` names it."""
        return self.file.is_append_only or self.file.role in LOADED

    @cached_property
    def diff(self) -> Delta:
        """The entry diff. A file that may be edited freely has no mutable sections, and loses no residue."""
        settings = self.file.workspace.settings
        if self.file.is_append_only:
            return diff(self.old, self.new, settings.mutable_sections, settings.position == "end")
        residue = settings.profile.residue_lines(self.old)
        return diff(Document(without_lines(self.old, residue), self.path) if residue else self.old, self.new)

    @property
    def changes(self) -> list[EntryChange]:
        """What this step did itself, and did not merely bring in from the other side of a merge."""
        changes = self.diff.changes
        if not self.change.is_merge:
            return changes
        theirs = set().union(*map(self._keys_in, self._other_parents))
        return [
            change
            for change in changes
            if (
                self._is_own(change.old, change.kind)
                if change.old
                else change.new and change.new.key not in theirs
            )
        ]

    @property
    def departed(self) -> list[Statement]:
        """The statements of `changes` that were removed or reworded. It is quicker, as it pairs none."""
        lost = [*self.diff.missing, *self.diff.comparison.revalued]
        return [item for item in lost if self._is_own(item, "removed")]

    # Which losses count

    @cached_property
    def unexplained(self) -> list[Loss]:
        """The losses that nothing allows, leaving aside what `check --fix` recorded for the next commit."""
        return self._without_excuse([record for record in self.records if not self._is_pending(record)])

    @cached_property
    def faults(self) -> list[Loss]:
        """The losses that are refused. Pending automatic records count only while the edit is small."""
        if any(map(self._is_pending, self.records)) and self.is_small_edit:
            return self._without_excuse(self.records)
        return self.unexplained

    @cached_property
    def pruned(self) -> list[Loss]:
        """The losses that the agent's own housekeeping accounts for."""
        return self._excuses.pruned_by_agent(self._unrecorded(self.records))

    @cached_property
    def gone(self) -> list[Statement]:
        """The unexplained losses that were neither reworded nor moved to another file."""
        lost = [loss.statement for loss in self.unexplained]
        if not lost:
            return []
        return self.not_moved(self.diff.gone(lost) if self.is_guarded else self._gone_from_log(lost))

    def destinations(self, lost: list[Statement]) -> dict[Statement, str]:
        """Return the other file that this step wrote each statement to, word for word, if there is one.

        Text of a guarded file must go to other memory. That of a note may go to any Markdown file.
        """
        written = _lines_written(self.step.old, self.change.new) if lost else {}
        layout, found = Layout(self.change.new, self.change.old_config), dict[Statement, str]()
        for item in lost:
            holders = set.intersection(*(written.get(words, set()) for _, words in item.lines))
            for path in sorted(holders - {self.path}):
                if not self.is_guarded or ((file := layout.locate(path)) and file.role not in _FREE_TO_GO):
                    found.setdefault(item, path)
        return found

    def not_moved(self, lost: list[Statement]) -> list[Statement]:
        moved = self.destinations(lost)
        return [item for item in lost if item not in moved]

    # How large they are

    @cached_property
    def extent(self) -> Extent:
        return self.diff.extent(self.gone)

    @cached_property
    def is_wipe(self) -> bool:
        """Whether so much is gone that it needs the operator."""
        if not self.is_guarded:
            return not self._keeps_nearly_all() and _is_much_of_a_note(self.gone, self.diff.before)
        if not self.unexplained:
            return False
        if self.drops_only_a_little_status:
            return self.erosion is not None
        is_deleted = self.file.is_append_only and self.change.new.file(self.path) is None
        return is_deleted or self._is_held() or self.extent.is_wipe or self.erosion is not None

    @property
    def is_small_edit(self) -> bool:
        """Whether its losses may be recorded without the operator."""
        return self._may_record and not self.is_wipe

    @property
    def drops_only_a_little_status(self) -> bool:
        lost = [loss.statement for loss in self.unexplained]
        return all(loss.cause == "dropped" for loss in self.unexplained) and entry_count(lost) <= FEW

    @cached_property
    def erosion(self) -> FileDelta | None:
        """The file's change since some day of the last week, if this step takes that over a quarter."""
        if not self.change.is_uncommitted or not self._may_record or not self.gone:
            return None
        for earlier in self._versions_of_the_week():
            with_this, without_this = (
                self._between(earlier, end) for end in (self.change.new, self.step.old)
            )
            if with_this.extent.is_over_a_quarter and len(with_this.gone) > len(without_this.gone):
                return with_this
        return None

    def automatic_record(self) -> Removal:
        """Return the ledger record that lets a small edit pass."""
        faults = {loss.statement for loss in self.unexplained}
        reworded = faults & self.diff.successors.keys()
        removed = set(self.gone) - reworded
        counts = {"reworded": reworded, "removed": removed, "moved": faults - reworded - removed}
        reason = "Small edit: " + ", ".join(f"{len(items)} {what}" for what, items in counts.items() if items)
        excused = {loss.statement for loss in self.diff.losses} - faults
        staying, entries = copies_in(self.new), dict[str, int]()
        record = Removal(self.file.path, entries, reason, automatic=True, base=self.step.old.commit_id)
        # With some entries let go, the comparison can blame others for the new order.
        while hashes := {entry_hash(item.block) for item in faults} - entries.keys():
            entries |= {key: staying[key] for key in sorted(hashes)}
            left = self.diff.losses_besides(allowed_by([record], self.new))
            faults = {loss.statement for loss in left} - excused
        return record

    @property
    def _may_record(self) -> bool:
        return self.file.is_append_only and self.file.workspace.settings.edits == "record"

    @cached_property
    def records(self) -> list[Removal]:
        """The operator's removals for this file, and the automatic ones that this step adds."""
        removals = self.change.ledger.removals_of(self.file.path)
        added = [] if self._only_signed else self.change.added_records(self.step)
        return [record for record in removals if not record.automatic or record in added]

    def _is_pending(self, record: Removal) -> bool:
        return record.automatic and record.base == self.step.old.commit_id and self.change.is_uncommitted

    @property
    def _excuses(self) -> Excuses:
        return Excuses(self.change, self.step, self.file, self.diff)

    def _unrecorded(self, records: list[Removal]) -> list[Loss]:
        return [
            loss for loss in self._excuses.unrecorded(records) if self._is_own(loss.statement, loss.cause)
        ]

    def _without_excuse(self, records: list[Removal]) -> list[Loss]:
        if not self.file.is_append_only:  # its entries may be reordered, and one record can cover it all
            is_let_go = self.change.ledger.lets_file_go(self.file.path, self.old.data)
            return [] if is_let_go else [loss for loss in self._unrecorded(records) if loss.is_missing]
        losses = self._unrecorded(records)
        excused = {*self._excuses.undone(losses), *self._excuses.pruned_by_agent(losses)}
        return [loss for loss in losses if loss not in excused]

    def _is_own(self, item: Statement, what_happened: str) -> bool:
        """In a merge or a force push, what the other line of history did is checked in its own commits."""
        if self.change.base is None:
            return True
        was_shared = item.key in self._keys_in(self.change.base)
        if what_happened == "inserted" or self.change.is_rewind:
            return what_happened != "inserted" and not was_shared
        # Both sides may have added the same entries in different orders, and only one order can stand.
        return item.key not in self._lost_by_other_parents and (was_shared or what_happened != "moved")

    @property
    def _other_parents(self) -> list[GitSnapshot]:
        return [step.old for step in self.change.steps if step is not self.step]

    @cached_property
    def _lost_by_other_parents(self) -> set[Words]:
        """What the other sides of a merge took from its base, the old values of mutable sections included."""
        shared = (self.change.base or self.step.old).document_or_empty(self.file.path)
        return {
            loss.statement.key
            for other in self._other_parents
            for sections in {self.diff.mutable_sections, ()}
            for loss in diff(shared, other.document_or_empty(self.file.path), sections).losses
        }

    def _keys_in(self, snapshot: GitSnapshot) -> set[Words]:
        return _keys(snapshot.document_or_empty(self.file.path), self.diff.mutable_sections)

    def _is_held(self) -> bool:
        """Return whether over half of the entries of a wipe that `backup` is holding are still gone."""
        holds = read_ledger(self.step.old, skip_damaged=True).holds if self.change.is_uncommitted else {}
        held = set(holds[self.file.path].hashes if self.file.path in holds else ())
        return len(held & {entry_hash(item.block) for item in self.gone}) * 2 > len(held)

    def _keeps_nearly_all(self) -> bool:
        """Return whether nine lines in ten are unchanged, which spares the diff of a long note."""
        lines = Counter(line for line in self.diff.old.lines if any(map(str.isalnum, line)))
        body = sum(count for line, count in lines.items() if not line.startswith("#"))
        return (lines - Counter(self.new.lines)).total() * 10 < body

    def _gone_from_log(self, lost: list[Statement]) -> list[Statement]:
        """In a log, a repeated line is another event. So are like lines with other numbers, if many are."""
        alike = {old: new.statement for old, new in self.diff.successors.items() if new.is_alike}
        replaced = {old: numbers for old, new in alike.items() if (numbers := lost_numbers(old, new))}
        is_all = all(item in replaced for item in self.diff.before if item.is_body)
        is_many = len(replaced) > FEW or (is_all and sum(map(len, replaced.values())) > 1)
        return [item for item in lost if item not in alike or (is_many and item in replaced)]

    def _between(self, earlier: GitSnapshot, later: GitSnapshot) -> FileDelta:
        step = Step(earlier, later.paths_changed_from(earlier))
        change = self.change._replace(steps=(step,), new=later, base=None)
        return FileDelta(change, step, self.file, only_signed=True)

    def _versions_of_the_week(self) -> Iterator[GitSnapshot]:
        """Yield each day's first and longest of the commits that automatic edits were made on."""
        start = (datetime.now(UTC) - timedelta(EROSION_DAYS)).isoformat()
        days: dict[str, list[GitSnapshot]] = {}
        for record in read_ledger(self.step.old, skip_damaged=True).removals_of(self.file.path):
            if record.automatic and record.at >= start:
                with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
                    version = GitSnapshot.at(self.step.old.repo, record.base)
                    days.setdefault(record.at[:10], []).append(version)
        for versions in days.values():
            longest = max(versions, key=lambda version: len(version.read(self.file.path) or b""))
            yield from dict.fromkeys((versions[0], longest))


def file_deltas(change: Change, *, only_signed: bool = False) -> list[FileDelta]:
    """Return one for each memory file that the change did more than append to, against each parent."""
    return [FileDelta(change, step, file, only_signed=only_signed) for step, file in change.edited_files()]


def lost_numbers(old: Statement, new: Statement) -> set[str]:
    """Return the numbers that a like line lacks. In a log, it is then another event and no rewording."""
    return set(re.findall(r"\d+", old.words)) - set(re.findall(r"\d+", new.words))


def _is_much_of_a_note(gone: list[Statement], everything: list[Statement]) -> bool:
    """Return whether it is half of the lines, or over a quarter and more than a few.

    The lines are counted twice: with the headings other than the title, and without any.
    """
    title = everything[0] if everything and everything[0].block.level == 1 else None
    with_headings = {item for item in everything if item is not title}
    without_headings = {item for item in everything if item.is_body}
    for counted in (with_headings, without_headings):
        lost = sum(len(item.lines) for item in gone if item in counted)
        total = sum(len(item.lines) for item in counted)
        if lost * 2 > total or (lost > 1 and lost * 2 == total) or is_over_a_quarter(lost, total):
            return True
    return False


@lru_cache(maxsize=8)
def _keys(document: Document, mutable_sections: tuple[str, ...]) -> set[Words]:
    return {item.key for item in statements(document, mutable_sections)}


@lru_cache(maxsize=8)
def _lines_written(old: GitSnapshot, new: GitSnapshot) -> dict[str, set[str]]:
    """Return the Markdown files that gained each line. None is parsed, as there may be hundreds."""
    paths: dict[str, set[str]] = {}
    for path in new.paths_changed_from(old):
        with suppress(LimitError):
            if path.lower().endswith(".md") and (document := new.document(path)):
                for line in Counter(document.lines) - Counter(old.document_or_empty(path).lines):
                    for words in (bare_words(line), squash(line)):  # as text, and as code
                        paths.setdefault(words, set()).add(path)
    return paths
