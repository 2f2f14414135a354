"""Adding and deleting a file's lines, and leaving every other byte as it was."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.text.strings import encode, line_end_of, split_bytes

_ITEM = rb"\s*(?:[-*+]|\d+[.)]) "
_LISTED = _ITEM + rb"|\s*\|"  # an item or a table's row needs no blank line above it


class Splice(NamedTuple):
    """An edit of one file, by its line numbers before the edit. New lines have no line ends."""

    insertions: dict[int, list[str]]  # blocks to add after each line; 0 is the top
    deletions: Set[int] = frozenset()
    replacements: Mapping[int, Sequence[str]] = MappingProxyType({})  # in a line's place, with no gap added


def last_line(block: Block) -> int:
    return block.end + 1 if block.kind == "header-row" else block.end  # a table's header needs its rule


def line_numbers(blocks: Iterable[Block]) -> set[int]:
    return {number for block in blocks for number in range(block.line, last_line(block) + 1)}


def closing_lines(document: Document, block: Block) -> list[str]:
    """What ends a fence or a comment that was left open, and would swallow what follows."""
    opening = document.lines[block.line - 1]
    if block.text.startswith("<!--") and block.kind == "comment" and "-->" not in block.text:
        return [" " * opening.index("<!--") + "-->"]
    fence = re.search(r"`{3,}|~{3,}", opening) if block.fenced and block.kind == "code" else None
    if fence and (
        block.end == block.line or not document.lines[block.end - 1].lstrip("> \t").startswith(fence[0])
    ):
        return [" " * fence.start() + fence[0]]
    return []


def spliced(
    document: Document, splice: Splice, line_end: bytes | None = None, *, delimiter: str | None = None
) -> bytes:
    """Return the edited file. Its BOM and its own lines keep their bytes, and new lines get its line end.

    In Markdown, an insertion gets a blank line wherever it would run into its neighbour, and a fence that
    was left open above it is closed. Of the blank lines around a deletion, one stays, and none at either end.

    With the profile's `delimiter`, an insertion is one entry, or several with delimiter lines between them.
    It goes below the whole entry that its line is in. An entry that loses all its lines loses its delimiter.
    """
    line_end = line_end or line_end_of(document.data)
    bom, lines = split_bytes(document.data)
    # What stands in each line's place, from line 0 on.
    places = [[], *([line] for line in lines)]
    for number in splice.deletions:
        places[number] = []
    for number, new in splice.replacements.items():
        places[number] = _ended(new, line_end)
    if delimiter:
        return bom + _as_entries(document, places, splice, delimiter, line_end)
    lines = _as_markdown(document, places, splice, line_end)
    if any(splice.insertions.values()):
        lines.append(b"")  # a file that grows is left ready for the next append
    return bom + _joined(lines, line_end)


def without_lines(document: Document, numbers: Set[int], *, delimiter: str | None = None) -> bytes:
    return spliced(document, Splice({}, numbers), delimiter=delimiter)


def _as_markdown(
    document: Document, places: list[list[bytes]], splice: Splice, line_end: bytes
) -> list[bytes]:
    result: list[bytes] = []
    blanks: list[bytes] = []  # held back until it is known what follows them
    inserted: list[bytes] = []  # the insertion that `result` ends with
    has_deleted = False
    open_end = document.blocks_in(document.pieces[-1:])[-1:] if splice.insertions else []
    for number, place in enumerate(places):
        if number and not place:
            has_deleted = has_deleted or number not in splice.replacements
        elif number not in splice.replacements and not b"".join(place).strip():
            blanks += place
        elif place:
            if inserted:
                blanks = _gap_below(inserted, blanks, place[0], line_end)
            result += [*(_one_blank(result, blanks) if has_deleted else blanks), *place]
            blanks, inserted, has_deleted = [], [], False
        if added := _ended(splice.insertions.get(number, ()), line_end):
            result += _one_blank(result, blanks) if has_deleted else blanks
            if open_end and number >= open_end[0].end and open_end[0].line not in splice.deletions:
                result += _ended(closing_lines(document, open_end.pop()), line_end)
            result += _below(result[-1], added, line_end) if result else added
            blanks, inserted, has_deleted = [], added, False
    return result if has_deleted else result + blanks


def _one_blank(above: list[bytes], blanks: list[bytes]) -> list[bytes]:
    return blanks[:1] if above else []


def _below(above: bytes, added: list[bytes], line_end: bytes) -> list[bytes]:
    """An insertion as it follows a line: with the blank line that it needs, and no second one."""
    if not above.strip() and not added[0].strip():
        return added[1:]
    return [line_end, *added] if _needs_gap(above, added[0]) else added


def _gap_below(inserted: list[bytes], blanks: list[bytes], below: bytes, line_end: bytes) -> list[bytes]:
    if not inserted[-1].strip():
        return []
    if not blanks:
        return [line_end] if _needs_gap(inserted[-1], below) else []
    # Where the head of a list is put back with the blank line above it, the list stays tight.
    is_in_list = all(re.match(_ITEM, line) for line in (inserted[-1], below))
    return blanks[1:] if is_in_list and len(blanks) == 1 and not inserted[0].strip() else blanks


def _needs_gap(above: bytes, below: bytes) -> bool:
    return bool(above.strip() and below.strip() and not re.match(_LISTED, below))


def _as_entries(
    document: Document, places: list[list[bytes]], splice: Splice, delimiter: str, line_end: bytes
) -> bytes:
    divider = encode(delimiter) + line_end
    lines: list[bytes] = []
    waiting: list[bytes] = []  # for the end of the entry that they fall in
    for number, place in enumerate(places):
        is_boundary = number == 0 or document.lines[number - 1] == delimiter
        lines += [] if is_boundary else place
        for entry in _split(_ended(splice.insertions.get(number, ()), line_end), divider):
            filled = [index for index, line in enumerate(entry) if line.strip()]
            waiting += [divider, *entry[filled[0] : filled[-1] + 1]]
        if is_boundary:
            lines += [*waiting, divider]
            waiting = []
    entries = list(_split([*lines, *waiting], divider))
    data = _joined([line for entry in entries for line in (divider, *entry)][1:], line_end)
    return data if document.data.endswith(b"\n") else data.rstrip(b"\r\n")


def _split(lines: list[bytes], divider: bytes) -> Iterator[list[bytes]]:
    """The entries among these lines. Blank lines alone are none."""
    for is_divider, group in groupby(lines, lambda line: line == divider):
        if not is_divider and b"".join(entry := list(group)).strip():
            yield entry


def _ended(lines: Iterable[str], line_end: bytes) -> list[bytes]:
    return [encode(line) + line_end for line in lines]


def _joined(lines: list[bytes], line_end: bytes) -> bytes:
    """The file's last line may have no end, and needs one once another follows it."""
    finished = (line if line.endswith(b"\n") else line.removesuffix(b"\r") + line_end for line in lines[:-1])
    return b"".join([*finished, *lines[-1:]])
