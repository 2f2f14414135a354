"""Adding and deleting a file's lines, and leaving every other byte as it was."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from io import BytesIO
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from nightkeep.markdown.document import Block, Document
from nightkeep.text.strings import BOM, encode, line_end_of, with_line_feeds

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
    """Return the lines that end a fence or a comment that was left open, and would swallow what follows."""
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

    The exception is a bare CR, which becomes LF: beside a new line's LF, it would read as half of a CRLF.

    In Markdown, an insertion gets a blank line wherever it would run into its neighbour, and a fence that
    was left open above it is closed. Of the blank lines around a deletion, one stays, and none at either end.

    With the profile's `delimiter`, an insertion is one entry, or several with delimiter lines between them.
    It goes below the whole entry that its line is in. An entry that loses all its lines loses its delimiter.
    """
    data = with_line_feeds(document.data)
    line_end = line_end or line_end_of(data)
    bom = BOM if data.startswith(BOM) else b""
    own_lines = BytesIO(data.removeprefix(bom)).readlines()
    # The lines that stand in each line's place, from line 0 on. New ones get their line end last of all.
    places = [[], *([line.removesuffix(b"\r")] for line in own_lines)]  # the last may end in half a CRLF
    for number, new in (dict.fromkeys(splice.deletions, ()) | dict(splice.replacements)).items():
        places[number] = list(map(encode, new))
    lines = (
        _as_entries(document, places, splice, delimiter)
        if delimiter
        else _as_markdown(document, places, splice)
    )
    ended = [line if line.endswith(b"\n") else line + line_end for line in lines]
    if delimiter and not data.endswith(b"\n"):
        return bom + b"".join(ended).rstrip(b"\r\n")
    # A last line with no end stays so, unless the file grows: then it is left ready for the next append.
    keeps_last_line = lines[-1:] == [line.removesuffix(b"\r") for line in own_lines[-1:]]
    if keeps_last_line and not any(splice.insertions.values()):
        ended[-1:] = own_lines[-1:]
    return bom + b"".join(ended)


def without_lines(document: Document, numbers: Set[int], *, delimiter: str | None = None) -> bytes:
    return spliced(document, Splice({}, numbers), delimiter=delimiter)


def _as_markdown(document: Document, places: list[list[bytes]], splice: Splice) -> list[bytes]:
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
                blanks = _gap_below(inserted, blanks, place[0])
            result += [*(_one_blank(result, blanks) if has_deleted else blanks), *place]
            blanks, inserted, has_deleted = [], [], False
        if added := list(map(encode, splice.insertions.get(number, ()))):
            result += _one_blank(result, blanks) if has_deleted else blanks
            if open_end and number >= open_end[0].end and open_end[0].line not in splice.deletions:
                result += map(encode, closing_lines(document, open_end.pop()))
            result += _below(result[-1], added) if result else added
            blanks, inserted, has_deleted = [], added, False
    return result if has_deleted else result + blanks


def _one_blank(above: list[bytes], blanks: list[bytes]) -> list[bytes]:
    return blanks[:1] if above else []


def _below(above: bytes, added: list[bytes]) -> list[bytes]:
    """Return an insertion as it follows a line: with the blank line that it needs, and no second one."""
    if not above.strip() and not added[0].strip():
        return added[1:]
    return [b"", *added] if _needs_gap(above, added[0]) else added


def _gap_below(inserted: list[bytes], blanks: list[bytes], below: bytes) -> list[bytes]:
    """Return the blank lines to put between an insertion and the next line, given those that were there."""
    if not inserted[-1].strip():
        return []
    if not blanks:
        return [b""] if _needs_gap(inserted[-1], below) else []
    # Where the head of a list is put back with the blank line above it, the list stays tight.
    is_in_list = all(re.match(_ITEM, line) for line in (inserted[-1], below))
    return blanks[1:] if is_in_list and len(blanks) == 1 and not inserted[0].strip() else blanks


def _needs_gap(above: bytes, below: bytes) -> bool:
    return bool(above.strip() and below.strip() and not re.match(_LISTED, below))


def _as_entries(document: Document, places: list[list[bytes]], splice: Splice, delimiter: str) -> list[bytes]:
    divider = encode(delimiter)
    lines: list[bytes] = []
    waiting: list[bytes] = []  # for the end of the entry that they fall in
    for number, place in enumerate(places):
        is_boundary = number == 0 or document.lines[number - 1] == delimiter
        lines += [] if is_boundary else place
        for entry in _split(map(encode, splice.insertions.get(number, ())), divider):
            filled = [index for index, line in enumerate(entry) if line.strip()]
            waiting += [divider, *entry[filled[0] : filled[-1] + 1]]
        if is_boundary:
            lines += [*waiting, divider]
            waiting = []
    return [line for entry in _split(lines + waiting, divider) for line in (divider, *entry)][1:]


def _split(lines: Iterable[bytes], divider: bytes) -> Iterator[list[bytes]]:
    """Yield the entries between the dividers. Blank lines alone are no entry."""
    for is_divider, group in groupby(lines, lambda line: line == divider):
        if not is_divider and b"".join(entry := list(group)).strip():
            yield entry
