"""What one step of a change did to one memory file: its entry diff, seen under that file's policy.

This is where a change gets its size. `unexplained` takes from the diff's losses those that are allowed.
If the rest show `damage`, or their `weighing` makes them a wipe, the change is an accident. Otherwise it is a
small edit.
"""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property, lru_cache

from nightkeep.delta.damage import Damage, find_damage
from nightkeep.delta.diff import Delta, EntryChange, diff
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import FEW, Statement, Words, bare_words, entry_count, statements
from nightkeep.errors import LimitError
from nightkeep.git.snapshot import Draft, GitSnapshot
from nightkeep.loss.change import FREE_TO_GO, LOADED, NOTES, Change, Step
from nightkeep.loss.excuses import Excuses
from nightkeep.loss.removal_records import allowed_by, copies_in
from nightkeep.loss.week import erosion, stale_copy
from nightkeep.loss.weighing import Weighing
from nightkeep.loss.whole_files import is_one_memory_forgotten, is_regenerated, unlinks_a_wiped_file
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.text.strings import squash
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import Hold, Removal, entry_hash, read_ledger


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
        return self.not_moved(self.diff.gone(lost)) if lost else []

    def destinations(self, lost: list[Statement]) -> dict[Statement, str]:
        """Return the other file that this step wrote each statement to, word for word, if there is one.

        Text of a guarded file must go to other memory. That of a note may go to any Markdown file.
        """
        written = _lines_written(self.step.old, self.change.new) if lost else {}
        found = {}
        for item in lost:
            holders = set.intersection(*(written.get(words, set()) for _, words in item.lines))
            if paths := holders and holders & self.receiving_paths:
                found[item] = min(paths)
        return found

    def not_moved(self, lost: list[Statement]) -> list[Statement]:
        moved = self.destinations(lost)
        return [item for item in lost if item not in moved]

    @cached_property
    def receiving_paths(self) -> frozenset[str]:
        """The files that this step wrote, and that keep a text which moves to them."""
        written = _paths_written(self.step.old, self.change.new)
        if self.file.role in NOTES and not self.is_guarded:
            return written - {self.path}
        layout = Layout(self.change.new, self.change.old_config)
        files = filter(None, map(layout.locate, written - {self.path}))
        return frozenset(file.path for file in files if file.role not in FREE_TO_GO)

    # How large they are

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing(self)

    @cached_property
    def damage(self) -> Damage | None:
        lost = [loss.statement for loss in self.unexplained if loss.is_missing]
        if not lost or not self.diff.after:
            return None
        return find_damage(self.diff, lost, self.gone, self.weighing.is_stated) or stale_copy(self)

    @cached_property
    def is_wipe(self) -> bool:
        """Whether so much is gone that it needs the operator, in this step or with those of the last week."""
        if not self.unexplained:
            return False
        is_deleted = self.file.is_append_only and self.change.new.file(self.path) is None
        return is_deleted or self.is_wipe_by_itself or self._is_held() or self.erosion is not None

    @cached_property
    def is_wipe_by_itself(self) -> bool:
        return self.weighing.is_wipe and not is_one_memory_forgotten(self)

    @cached_property
    def is_accident(self) -> bool:
        """Whether it is a wipe or damage, which only the operator may let through."""
        return self.is_wipe or self.damage is not None or unlinks_a_wiped_file(self)

    @property
    def is_small_edit(self) -> bool:
        """Whether its losses may be recorded without the operator."""
        return self._may_record and not self.is_accident

    @property
    def is_emptied_memory(self) -> bool:
        """An empty MEMORY.md is a wipe wherever its entries went, since the agent then starts with nothing."""
        return self.file.role == "memory" and not any(item.is_body for item in self.diff.after)

    @property
    def drops_only_a_little_status(self) -> bool:
        lost = [loss.statement for loss in self.unexplained]
        return all(loss.cause == "dropped" for loss in self.unexplained) and entry_count(lost) <= FEW

    @cached_property
    def erosion(self) -> FileDelta | None:
        """The change since some day of the last week, if this step makes a wipe of that."""
        return erosion(self) if self.change.is_uncommitted and self._may_record and self.unexplained else None

    @cached_property
    def is_regenerated(self) -> bool:
        """Whether a job seems to have written the file afresh, so that its losses only warn."""
        return is_regenerated(self)

    def between(self, earlier: GitSnapshot, later: GitSnapshot, file: MemoryFile | None = None) -> FileDelta:
        """Return what this file, or another, lost between two snapshots without the operator's word."""
        step = Step(earlier, later.paths_changed_from(earlier))
        change = self.change._replace(steps=(step,), new=later, base=None)
        return FileDelta(change, step, file or self.file, only_signed=True)

    def with_content(self, data: bytes) -> FileDelta:
        """Return what the file would have lost, had the change left it with these bytes."""
        new = self.change.new
        others = {path: new.read(path) for path in new.edits}
        change = self.change._replace(new=Draft(new, {**others, self.path: data}))
        return FileDelta(change, self.step, self.file, only_signed=self._only_signed)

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
        return not self.file.is_append_only or self.file.workspace.settings.edits == "record"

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
        excused = {*self._excuses.reverted_promotions(losses), *self._excuses.pruned_by_agent(losses)}
        excused.update(self._excuses.filled_in(losses))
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
        """Return whether over half of the entries of an accident that `backup` is holding are still gone."""
        holds = read_ledger(self.step.old, skip_damaged=True).holds if self.change.is_uncommitted else {}
        return self.file.path in holds and self.lacks_most_of(holds[self.file.path])

    def lacks_most_of(self, hold: Hold) -> bool:
        lacking = {entry_hash(each.fact.statement.block) for each in self.weighing.lost_facts}
        return len(lacking.intersection(hold.hashes)) * 2 > len(hold.hashes)


def file_deltas(change: Change, *, only_signed: bool = False) -> list[FileDelta]:
    """Return one for each memory file that the change did more than append to, against each parent."""
    return [FileDelta(change, step, file, only_signed=only_signed) for step, file in change.edited_files()]


def lost_numbers(old: Statement, new: Statement) -> set[str]:
    """Return the numbers that a like line lacks. In a log, it is then another event and no rewording."""
    return set(re.findall(r"\d+", old.words)) - set(re.findall(r"\d+", new.words))


@lru_cache(maxsize=8)
def _keys(document: Document, mutable_sections: tuple[str, ...]) -> set[Words]:
    return {item.key for item in statements(document, mutable_sections)}


@lru_cache(maxsize=8)
def _paths_written(old: GitSnapshot, new: GitSnapshot) -> frozenset[str]:
    return frozenset(p for p in new.paths_changed_from(old) if p.lower().endswith(".md") and new.file(p))


@lru_cache(maxsize=8)
def _lines_written(old: GitSnapshot, new: GitSnapshot) -> dict[str, set[str]]:
    """Return the Markdown files that gained each line. None is parsed, as there may be hundreds."""
    paths: dict[str, set[str]] = {}
    for path in _paths_written(old, new):
        with suppress(LimitError):
            for line in Counter(new.document_or_empty(path).lines) - Counter(
                old.document_or_empty(path).lines
            ):
                for words in (bare_words(line), squash(line)):  # as text, and as code
                    paths.setdefault(words, set()).add(path)
    return paths
