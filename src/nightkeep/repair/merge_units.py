"""A Markdown file cut into the units that a merge keeps whole: headings, entries and table rows."""

from __future__ import annotations

import re
from io import BytesIO
from typing import NamedTuple

from nightkeep.markdown.document import Document
from nightkeep.text.strings import BOM, squash
from nightkeep.workspace.markers import PROMOTION_MARKER

ENTRY_RANK = 7  # headings rank by their level, and what ranks higher belongs to what ranks lower
_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")


class Unit(NamedTuple):
    kind: str  # a block's, or "item", "rule", "line", "conflict"
    rank: int
    gap: str  # the blank lines above it
    text: str
    key: str  # equal for units with the same words
    parent: int | None = None  # an index into the same list
    identity: tuple[str, ...] = ()  # equal for the same statement in the same section
    above: str = ""  # the key of the unit before it

    @property
    def promotion(self) -> str | None:
        marker = PROMOTION_MARKER.search(self.text)
        return marker["id"] if marker else None


def lines_in(data: bytes) -> list[str]:
    """Each with its line end, the last one too."""
    lines = [line.decode(errors="surrogateescape") for line in BytesIO(data.removeprefix(BOM))]
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += "\r\n" if lines[0].endswith("\r\n") else "\n"
    return lines


def units_of(data: bytes) -> list[Unit]:
    document, lines = Document(data), lines_in(data)
    spans = {entry.line: (entry.end, entry.kind, entry.blocks[0].depth) for entry in document.entries}
    levels = {block.line: block for block in document.blocks if block.kind == "heading"}
    units, gap, number = [], "", 1
    while number <= len(lines):
        end, rank = number, ENTRY_RANK
        if number in levels:
            end, kind, rank = levels[number].end, "heading", levels[number].level
        elif number in spans:
            end, block_kind, depth = spans[number]
            kind = "item" if depth else block_kind
            end += kind == "header-row"  # the line of dashes under it
            rank += kind == "row"
        elif lines[number - 1].strip():
            kind = "rule"
        else:
            gap, number = gap + lines[number - 1], number + 1
            continue
        text = "".join(lines[number - 1 : end])
        units.append(Unit(kind, rank, gap, text, key_of(kind, text)))
        gap, number = "", end + 1
    return _linked(units)


def lines_of(unit: Unit) -> list[Unit]:
    """The lines of one entry, for when both sides changed it."""
    units, gap = [], ""
    for line in re.findall(".*\n", unit.text):
        if line.strip():
            units.append(Unit("line", len(line) - len(line.lstrip()), gap, line, line.rstrip()))
            gap = ""
        else:
            gap += line
    return _linked(units)


def key_of(kind: str, text: str) -> str:
    if kind == "code":
        return text.replace("\r\n", "\n").rstrip()
    return squash(_ITEM.sub("- ", text, count=1) if kind == "item" else text)


def _linked(units: list[Unit]) -> list[Unit]:
    linked: list[Unit] = []
    outer: list[int] = []
    for index, unit in enumerate(units):
        while outer and linked[outer[-1]].rank >= unit.rank:
            outer.pop()
        parent = outer[-1] if outer else None
        identity = (*(linked[parent].identity if parent is not None else ()), unit.key)
        if unit.kind == "rule":  # one separator is like another, so it is known by what it sets off
            identity += tuple(following.key for following in units[index + 1 : index + 2])
        elif unit.kind == "item" and unit.promotion:  # the same wherever it is, and from whichever line
            identity = (PROMOTION_MARKER.sub(r"\g<id>", unit.key),)
        linked.append(unit._replace(parent=parent, identity=identity, above=linked[-1].key if linked else ""))
        outer.append(index)
    return linked
