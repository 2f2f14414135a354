"""Adding and deleting a file's lines, and leaving every other byte as it was."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from typing import NamedTuple

from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.text.strings import BOM, encode, split_bytes

_LISTED = re.compile(r"\s*(?:[-*+] |\||\d+[.)] )")  # needs no blank line beside its like


class Splice(NamedTuple):
    insertions: dict[int, list[str]]  # lines to add after each line number; 0 is the top
    deletions: set[int]


def last_line(block: Block) -> int:
    return block.end + (block.kind == "header-row")  # a table's header needs its rule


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


def spliced(document: Document, splice: Splice, line_end: bytes) -> bytes:
    """The document's own lines keep their bytes."""
    mark = BOM if document.data.startswith(BOM) else b""
    own = document.data.removeprefix(mark).split(b"\n")[: len(document.lines)]
    open_end = document.blocks[-1] if document.blocks else None
    result: list[bytes] = []
    above, is_seam, has_own_gap = "", False, False
    for number, line in enumerate(["", *document.lines]):
        if number and number not in splice.deletions:
            below = document.lines[number] if number < len(own) else ""
            if is_seam and has_own_gap and not line.strip() and _LISTED.match(above) and _LISTED.match(below):
                continue  # the cutting brought this blank line with it
            if is_seam and _needs_gap(above, line):
                result.append(line_end)
            result.append(own[number - 1] + b"\n")
            above, is_seam = line, False
        if added := splice.insertions.get(number):
            closer = closing_lines(document, open_end) if open_end and number >= open_end.end else []
            gap = [""] if _needs_gap(above, added[0]) else []
            result += [encode(text) + line_end for text in (*closer, *gap, *added)]
            above, is_seam, has_own_gap = added[-1], True, not added[0].strip()
            open_end = None if closer else open_end
    return mark + b"".join(result)


def _needs_gap(above: str, below: str) -> bool:
    return bool(above.strip() and below.strip() and not _LISTED.match(below))


def without_lines(document: Document, numbers: Set[int]) -> bytes:
    """Of the blank lines around what is deleted, one stays, and none at either end of the file."""
    bom, lines = split_bytes(document.data)
    kept: list[bytes] = []
    blanks: list[bytes] = []
    has_deleted = False
    for number, line in enumerate(lines, 1):
        if number in numbers:
            has_deleted = True
        elif not line.strip():
            blanks.append(line)
        else:
            kept += [*(blanks[: bool(kept)] if has_deleted else blanks), line]
            blanks, has_deleted = [], False
    return bom + b"".join(kept if has_deleted else kept + blanks)
