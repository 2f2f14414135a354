"""The size of what one step of a change did to one memory file: a small edit, damage or a wipe.

Damage and wipes are accidents, which only the operator may let through.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from nightkeep.damage import Damage, find_damage
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import FEW, entry_count
from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import FREE_TO_GO, Change
from nightkeep.loss.file_losses import FileLosses
from nightkeep.loss.removal_records import allowed_by
from nightkeep.loss.week import eroded_since, stale_copy
from nightkeep.loss.weighing import Weighing
from nightkeep.loss.whole_files import is_regenerated, unlinks_a_wiped_file
from nightkeep.workspace.ledger import Hold, Removal, copies_in, entry_hash, read_ledger


class FileDelta(FileLosses):
    @cached_property
    def weighing(self) -> Weighing:
        return Weighing(self)

    @cached_property
    def damage(self) -> Damage | None:
        lost = self.not_moved([loss.statement for loss in self.unexplained if loss.is_missing])
        if not lost or not self.diff.after:
            return None
        return find_damage(self.diff, lost, self.weighing) or self._stale_copy()

    def _stale_copy(self) -> Damage | None:
        """While it is held, HEAD has the writer's new lines too, so the version before is compared."""
        if self._hold and self._hold.base:
            with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
                base = GitSnapshot.at(self.change.new.repo, self._hold.base)
                return stale_copy(self.between(base, self.change.new).weighing)
        return stale_copy(self.weighing)

    @cached_property
    def erosion(self) -> FileDelta | None:
        """The change since some day of the last week, if this step makes a wipe of that."""
        if not (self.change.is_uncommitted and self._may_record and self.weighing.loses_something):
            return None
        since = eroded_since(self.weighing, counts_own=not self.is_regenerated)
        return since and self.between(since.snapshot, self.change.new, since.file)

    @cached_property
    def is_wipe(self) -> bool:
        """Whether too much is gone, in this step or with those of the last week."""
        if not self.unexplained:
            return False
        is_deleted = self.file.is_append_only and self.change.new.file(self.path) is None
        return is_deleted or self.weighing.is_wipe or self._is_held() or self.erosion is not None

    @cached_property
    def is_accident(self) -> bool:
        return self.is_wipe or self.damage is not None or unlinks_a_wiped_file(self)

    @property
    def is_small_edit(self) -> bool:
        """Whether its losses may be recorded without the operator."""
        return self._may_record and not self.is_accident

    @cached_property
    def is_regenerated(self) -> bool:
        """Whether a job seems to have written the file afresh, so that its losses only warn."""
        return is_regenerated(self) and (self.file.role in FREE_TO_GO or self.damage is None)

    @cached_property
    def faults(self) -> list[Loss]:
        """The losses that are refused. Pending automatic records count only while the edit is small."""
        if any(map(self._is_pending, self.records)) and self.is_small_edit:
            return self._without_excuse(self.records)
        return self.unexplained

    @property
    def drops_only_a_little_status(self) -> bool:
        lost = [loss.statement for loss in self.unexplained]
        return all(loss.cause == "dropped" for loss in self.unexplained) and entry_count(lost) <= FEW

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
    def _hold(self) -> Hold | None:
        """The accident in this file that `backup` is holding."""
        holds = read_ledger(self.step.old, skip_damaged=True).holds if self.change.is_uncommitted else {}
        return holds.get(self.file.path)

    def _is_held(self) -> bool:
        return self._hold is not None and self.lacks_most_of(self._hold)

    def lacks_most_of(self, hold: Hold) -> bool:
        """Return whether over half of the entries that a hold names are still gone."""
        lacking = {entry_hash(each.fact.statement.block) for each in self.weighing.lost_facts}
        return len(lacking.intersection(hold.hashes)) * 2 > len(hold.hashes)


def file_deltas(change: Change, *, only_signed: bool = False) -> list[FileDelta]:
    """Return one for each memory file that the change did more than append to, against each parent."""
    return [FileDelta(change, step, file, only_signed=only_signed) for step, file in change.edited_files()]
