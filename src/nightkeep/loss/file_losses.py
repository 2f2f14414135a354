"""Which of a file's losses in one step of a change count: those that no record or excuse allows."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Self

from nightkeep.delta.diff import Delta, EntryChange, diff
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import Statement, Words, statements
from nightkeep.git.snapshot import Draft, GitSnapshot
from nightkeep.loss.change import LOADED, Change, Step
from nightkeep.loss.elsewhere import Written, written_by
from nightkeep.loss.excuses import Excuses
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal


class FileLosses:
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
        found = ((item, self.written.holding(item) - {self.path}) for item in lost)
        return {item: min(paths) for item, paths in found if paths}

    @property
    def spans_commits(self) -> bool:
        """Whether it compares the present with an earlier commit than the last."""
        return self.change.is_uncommitted and self.step.old.commit_id != self.change.new.commit_id

    @property
    def written(self) -> Written:
        return written_by(self.step.old, self.change.new, self.is_guarded)

    def not_moved(self, lost: list[Statement]) -> list[Statement]:
        moved = self.destinations(lost)
        return [item for item in lost if item not in moved]

    @property
    def is_emptied_memory(self) -> bool:
        """An empty MEMORY.md is a wipe wherever its entries went, as the agent then starts with nothing."""
        return self.file.role == "memory" and self.is_emptied

    @property
    def is_emptied(self) -> bool:
        """Whether no entry is left to read. A crash can leave a file full of zeros."""
        left = (item for item in self.diff.after if item.is_body and item.key[0] != "hidden")
        return not any(item.words.strip("\0") for item in left)

    def between(self, earlier: GitSnapshot, later: GitSnapshot, file: MemoryFile | None = None) -> Self:
        """Return what this file, or another, lost between two snapshots without the operator's word."""
        step = Step(earlier, later.paths_changed_from(earlier))
        change = self.change._replace(steps=(step,), new=later, base=None)
        return type(self)(change, step, file or self.file, only_signed=True)

    def with_content(self, data: bytes) -> Self:
        """Return what the file would have lost, had the change left it with these bytes."""
        new = self.change.new
        others = {path: new.read(path) for path in new.edits}
        change = self.change._replace(new=Draft(new, {**others, self.path: data}))
        return type(self)(change, self.step, self.file, only_signed=self._only_signed)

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
        if self.file.is_append_only:
            losses = self._unrecorded(records)
        elif self.change.ledger.lets_file_go(self.file.path, self.old.data):  # one record can cover it all
            return []
        else:  # its entries may be reordered
            losses = [loss for loss in self._unrecorded(records) if loss.is_missing]
        excuses = self._excuses
        excused = {*excuses.undone(losses), *excuses.pruned_by_agent(losses), *excuses.filled_in(losses)}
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


@lru_cache(maxsize=8)
def _keys(document: Document, mutable_sections: tuple[str, ...]) -> set[Words]:
    return {item.key for item in statements(document, mutable_sections)}
