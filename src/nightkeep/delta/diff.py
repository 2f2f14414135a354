"""`diff`: what became of each statement from one version of a file to the next.

Every feature that asks what changed gets its answer here, so that they all agree.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from nightkeep.delta.line_matching import Comparison, Loss, compare, without
from nightkeep.delta.statements import FEW, Statement, only_appended, owners_of, statements
from nightkeep.delta.successors import Successor, find_successors
from nightkeep.markdown.document import Document

WIPE_SHARE = 0.25


class EntryChange(NamedTuple):
    kind: Literal["added", "reworded", "moved", "removed"]
    old: Statement | None
    new: Statement | None


class Delta:
    """The difference between two versions of one file. Each part is worked out on first use.

    Values under the `mutable_sections` may change without being lost. With `only_at_end`, a statement that
    is added above the end counts as a loss too.
    """

    def __init__(
        self, old: Document, new: Document, mutable_sections: tuple[str, ...] = (), only_at_end: bool = False
    ) -> None:
        self.old, self.new = old, new
        self.mutable_sections, self.only_at_end = mutable_sections, only_at_end

    @cached_property
    def before(self) -> list[Statement]:
        return statements(self.old, self.mutable_sections)

    @cached_property
    def after(self) -> list[Statement]:
        return statements(self.new, self.mutable_sections)

    @cached_property
    def comparison(self) -> Comparison:
        if only_appended(self.old.data, self.new.data):  # the usual change, which needs no parsing
            return Comparison([], {}, {})
        return compare(self.before, self.after, self.only_at_end)

    @property
    def losses(self) -> list[Loss]:
        """Each old statement that does not survive with the same words, in the same order."""
        return self.comparison.losses

    def losses_besides(self, may_go: Callable[[Statement], bool]) -> list[Loss]:
        """Return the losses that remain if some statements are allowed to go."""
        losses = self.losses
        is_settled = not losses or (not self.only_at_end and all(may_go(loss.statement) for loss in losses))
        if not is_settled and any(map(may_go, self.before)):
            # Without them the rest may line up differently, so that another statement is the one that moved.
            staying = [item for item in self.before if not may_go(item)]
            losses = compare(staying, self.after, self.only_at_end).losses
        return [loss for loss in losses if not may_go(loss.statement)]

    @cached_property
    def missing(self) -> list[Statement]:
        """The old statements whose words the new version lacks, or holds only in a comment or a fence."""
        lost = {loss.statement for loss in self.losses if loss.is_missing}
        return [item for item in self.before if item in lost] if lost else []

    @cached_property
    def arrived(self) -> list[Statement]:
        """The new statements that say something which the old version does not."""
        old_lines = {line for item in self.before for line in item.lines}
        unseen = [item for item in without(self.after, self.before) if not old_lines.issuperset(item.lines)]
        # A list number can be a fact, as in "14. März", so an item with another one is new as well.
        renumbered = {item.key for item in self.missing if item.numbers}
        known = {(item.key, item.numbers) for item in self.before}
        numbered = (item for item in self.after if item.numbers and (item.key, item.numbers) not in known)
        return [*unseen, *(item for item in numbered if item.key in renumbered)]

    @cached_property
    def successors(self) -> dict[Statement, Successor]:
        """The new wording of each missing statement that has one."""
        revalued = set(self.comparison.revalued.values())
        arrived = [item for item in self.arrived if item not in revalued] if self.missing else []
        return find_successors(self.missing, arrived, self._sections(arrived)) if arrived else {}

    @cached_property
    def rewordings(self) -> dict[Statement, Statement]:
        """The successors, and the new values in mutable sections."""
        return self.comparison.revalued | {old: new.statement for old, new in self.successors.items()}

    @cached_property
    def changes(self) -> list[EntryChange]:
        """What left, was reworded or moved, in the old file's order, and then what entered.

        Headings and comments are among them. A change of markup, or of a "Last updated" line, is not.
        """
        if only_appended(self.old.data, self.new.data) and self.old.data.endswith(b"\n"):
            return [EntryChange("added", None, item) for item in self._appended()]
        missing, lost = set(self.missing), {loss.statement for loss in self.losses}
        by_key = {item.key: item for item in self.after}
        changes = []
        for item in self.before:
            if item in self.rewordings:
                changes.append(EntryChange("reworded", item, self.rewordings[item]))
            elif item in missing:
                changes.append(EntryChange("removed", item, None))
            elif item in lost:
                changes.append(EntryChange("moved", item, by_key.get(item.key, item)))
        reworded = set(self.rewordings.values())
        return changes + [EntryChange("added", None, item) for item in self.arrived if item not in reworded]

    def between(self, old: Document, new: Document) -> "Delta":
        """Return the diff of two other versions of the same file."""
        return diff(old, new, self.mutable_sections, self.only_at_end)

    def gone(self, among: Iterable[Statement]) -> list[Statement]:
        """Return those that are missing, with neither a rewording nor another copy in the new version."""
        missing, keys = set(self.missing), {item.key for item in self.after}
        alike = {item for item, successor in self.successors.items() if successor.is_alike}
        return [item for item in among if item in missing and item not in alike and item.key not in keys]

    def _appended(self) -> list[Statement]:
        """Return the statements below the old version's end. Only that part of the file is parsed."""
        first = len(self.old.lines)
        pieces = (piece for piece in self.new.pieces if piece.offset + piece.text.count("\n") > first)
        blocks = [block for block in self.new.blocks_in(pieces) if block.end > first]
        return statements(self.new, self.mutable_sections, blocks)

    def _sections(self, arrived: list[Statement]) -> dict[int, str]:
        """Return what each statement stands under, by its `id`. A reworded heading goes by its new name."""
        old_owners, new_owners = owners_of(self.old, self.before), owners_of(self.new, self.after)
        old_parents = {owners[-1] for owners in old_owners.values() if owners}
        new_parents = {owners[-1] for owners in new_owners.values() if owners}
        renamed = find_successors(
            [item for item in self.missing if item in old_parents],
            [item for item in arrived if item in new_parents],
            {},
        )
        names = {item: successor.statement.words for item, successor in renamed.items()}
        old_names = {id(item): names.get(up[-1], up[-1].words) for item, up in old_owners.items() if up}
        return old_names | {id(item): up[-1].words for item, up in new_owners.items() if up}


# Snapshots hand out one Document for the same bytes, so all who ask about one change share one Delta.
diff = lru_cache(maxsize=16)(Delta)


def is_over_a_quarter(gone: int, total: int) -> bool:
    return gone > FEW and gone > total * WIPE_SHARE
