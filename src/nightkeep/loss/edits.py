"""What became of each statement from one version of a file to the next, and how much of the file is gone."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from nightkeep.loss.compare import compare, only_appended, without
from nightkeep.loss.statements import Statement, owners_of, statements
from nightkeep.loss.successors import Successor, find_successors
from nightkeep.markdown.document import Document
from nightkeep.workspace.settings import Settings

WIPE_SHARE = 0.25
FEW = 3  # so many may go from a file of any size, as long as one stays


class EntryChange(NamedTuple):
    kind: Literal["added", "reworded", "moved", "removed"]
    old: Statement | None
    new: Statement | None


class Extent(NamedTuple):
    """How much of a file is gone. Lines count too, since one code block can be most of a file."""

    entries: int
    all_entries: int
    lines: int
    all_lines: int

    @property
    def is_over_a_quarter(self) -> bool:
        return is_over_a_quarter(self.entries, self.all_entries) or is_over_a_quarter(
            self.lines, self.all_lines
        )

    @property
    def is_wipe(self) -> bool:
        return self.is_over_a_quarter or 0 < self.entries == self.all_entries


class Versions:
    """Two versions of one file. Each part is worked out on first use."""

    def __init__(self, old: Document, new: Document, settings: Settings) -> None:
        self.old, self.new, self.settings = old, new, settings
        self.before, self.after = statements(old, settings), statements(new, settings)
        self.comparison = compare(self.before, self.after, settings)

    @cached_property
    def missing(self) -> list[Statement]:
        """The old statements whose words the new version lacks, or holds only switched off."""
        causes = ("removed", "switched-off", "dropped")
        lost = {loss.statement for loss in self.comparison.losses if loss.cause in causes}
        return [item for item in self.before if item in lost]

    @cached_property
    def arrived(self) -> list[Statement]:
        """The new statements that say something which the old version does not."""
        old_lines = {line for item in self.before for line in item.lines}
        renumbered = {item.key for item in self.missing if item.numbers}
        unseen = [item for item in without(self.after, self.before) if not old_lines.issuperset(item.lines)]
        known = {(item.key, item.numbers) for item in self.before}
        numbered = (item for item in self.after if item.numbers and (item.key, item.numbers) not in known)
        return [*unseen, *(item for item in numbered if item.key in renumbered)]

    @cached_property
    def successors(self) -> dict[Statement, Successor]:
        """The new wording of each missing statement that has one."""
        revalued = set(self.comparison.revalued.values())
        arrived = [item for item in self.arrived if item not in revalued]
        if not self.missing or not arrived:
            return {}
        return find_successors(self.missing, arrived, self._sections(arrived))

    def gone(self, among: Iterable[Statement]) -> list[Statement]:
        """Return those that are missing, with neither a rewording nor another copy in the new version."""
        missing, keys = set(self.missing), {item.key for item in self.after}
        alike = {item for item, successor in self.successors.items() if successor.is_alike}
        return [item for item in among if item in missing and item not in alike and item.key not in keys]

    def extent(self, gone: list[Statement]) -> Extent:
        """Return how much of the old version these statements are, with what rewordings have cut off."""
        present = {line for item in self.after for line in item.lines}
        lines = {line for item in gone for line in item.lines} - present
        cut = sum(_lines_cut(old, new.statement) for old, new in self.successors.items() if new.is_alike)
        entries = [item for item in gone if item.is_entry and present.isdisjoint(item.lines)]
        all_entries = {item.key for item in self.before if item.is_entry}
        if not any(item.is_body for item in self.after):  # front matter alone is an empty file
            all_entries -= {item.key for item in self.before if not item.is_body and item not in entries}
        all_lines = {line for item in self.before for line in item.lines}
        return Extent(len({item.key for item in entries}), len(all_entries), len(lines) + cut, len(all_lines))

    def _sections(self, arrived: list[Statement]) -> dict[int, str]:
        """What each statement stands under. A heading that was itself reworded goes by its new name."""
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


def is_over_a_quarter(gone: int, total: int) -> bool:
    return gone > FEW and gone > total * WIPE_SHARE


def entry_changes(old: Document, new: Document, settings: Settings) -> list[EntryChange]:
    """Return what left, was reworded or moved, in the old file's order, and then what entered.

    Headings and comments are among them. A change of markup, or of a "Last updated" line, is not.
    """
    if only_appended(old.data, new.data) and old.data.endswith(b"\n"):
        first = len(old.lines)
        blocks = new.blocks_in(piece for piece in new.pieces if piece.offset + piece.text.count("\n") > first)
        added = statements(new, settings, [block for block in blocks if block.end > first])
        return [EntryChange("added", None, item) for item in added]
    versions = Versions(old, new, settings._replace(position="anywhere"))
    reworded = versions.comparison.revalued | {k: v.statement for k, v in versions.successors.items()}
    missing, by_key = set(versions.missing), {item.key: item for item in versions.after}
    lost = {loss.statement for loss in versions.comparison.losses}
    changes = []
    for item in versions.before:
        if item in reworded:
            changes.append(EntryChange("reworded", item, reworded[item]))
        elif item in missing:
            changes.append(EntryChange("removed", item, None))
        elif item in lost:
            changes.append(EntryChange("moved", item, by_key.get(item.key, item)))
    successors = set(reworded.values())
    return changes + [EntryChange("added", None, item) for item in versions.arrived if item not in successors]


def _lines_cut(old: Statement, new: Statement) -> int:
    """Of a long paragraph or code block, about how many lines its shorter rewording lacks."""
    return int(len(old.lines) * max(0, 1 - len(new.words) / max(1, len(old.words))))
