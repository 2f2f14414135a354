"""Putting a promotion into MEMORY.md's bytes and taking it out, with every other line left as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from nightkeep.errors import Refusal
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.review.promotion import spans_of
from nightkeep.text.alignment import align
from nightkeep.text.strings import BOM, encode, line_end_of, split_bytes
from nightkeep.workspace.markers import PROMOTIONS_HEADING, ids_in
from nightkeep.workspace.settings import Settings

HEADING_LINE = f"## {PROMOTIONS_HEADING}"
_LIST_LINE = re.compile(rb"\s*[-*+] |\s+\S")


def with_promotion(data: bytes, line: str, settings: Settings, committed: bytes | None = None) -> bytes:
    """Under `position: end` it goes ahead of lines that `committed` lacks, so that they can follow it."""
    document, promotion_id = Document(data), ids_in(line)[-1]
    if spans_of(document, promotion_id):
        return data
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Refusal("MEMORY.md is saved as UTF-16", "Save it as UTF-8, which OpenClaw expects too.")
    places = _at_end(document, committed) if settings.position == "end" else _anywhere(document)
    for index, needs_heading in places:
        new = _inserted(data, index, [encode(line)], HEADING_LINE if needs_heading else None)
        if spans_of(Document(new), promotion_id):
            return new
    raise Refusal(
        "the entry would not be read as text in MEMORY.md",
        "Close the code fence or comment that is open at the file's end, or reword the entry in `review`.",
    )


def carried(target: bytes, working: bytes, promotion_id: str) -> bytes:
    """`target` with the promotion at the place it has in `working`, and none of the other new lines."""
    document = Document(working)
    if spans_of(Document(target), promotion_id) or not (spans := spans_of(document, promotion_id)):
        return target
    span, ours, theirs = spans[0], _filled(Document(target)), _filled(document)
    ours_at, theirs_at = list(ours), list(theirs)
    pairs = align(list(ours.values()), list(theirs.values()))
    shared = {theirs_at[theirs_index]: ours_at[ours_index] for ours_index, theirs_index in pairs.items()}
    index = max((shared[number] for number in shared if number < span[0]), default=0)
    heading = _heading_above(document, span[0])
    is_new = heading is not None and _is_ours(heading) and heading.line not in shared
    if len(shared) == len(ours) == len(theirs) - len(span) - is_new and (
        not target or line_end_of(target) == line_end_of(working)
    ):
        return working
    if not any(number > span[0] for number in shared) and is_new:
        index = len(_lines(target))
    lines = [encode(document.lines[number - 1]) for number in span]
    return _inserted(target, index, lines, document.lines[heading.line - 1] if heading and is_new else None)


def without_promotion(data: bytes, promotion_id: str, *, keep_heading: bool = False) -> bytes:
    """The heading goes with its last entry. What the agent wrote under the promotion stays."""
    while spans := spans_of(document := Document(data), promotion_id):
        span, lines = spans[0], _lines(data)
        start, stop = span[0] - 1, span[-1]
        entry = next(entry for entry in document.entries if entry.line <= stop <= entry.end)
        if entry.line == span[0]:  # its children must not pass to the entry above
            lines[stop : entry.end] = [line.removeprefix(b"  ") for line in lines[stop : entry.end]]
        heading = _heading_above(document, span[0])
        if heading and _is_ours(heading) and not keep_heading and _is_alone(document, heading, span):
            start = max(number for number in _filled(document) if number < heading.line)
        data = _joined(data, lines[:start] + lines[stop:])
    return data


def has_heading(document: Document) -> bool:
    return _our_heading(document) is not None


def _is_alone(document: Document, heading: Block, span: range) -> bool:
    """The guard refuses an emptied file, so a heading with nothing above it stays."""
    filled = _filled(document)
    others = [number for number in filled if number > heading.line and number not in span]
    following = document.block_at(others[0]) if others else heading
    ends_section = following is not None and following.kind == "heading" and following.level <= heading.level
    return ends_section and min(filled) < heading.line


def _anywhere(document: Document) -> list[tuple[int, bool]]:
    """Places to try: the number of lines above each, and whether it needs the heading."""
    if ours := _our_heading(document):
        below = (block for block in _blocks_from(document, ours.line) if block.line > ours.line)
        items = [
            block.end for block in takewhile(lambda block: block.kind != "heading", below) if block.depth
        ]
        return [(max(items, default=ours.end), False), (ours.end, False)]
    # A fence that is never closed would swallow the end of the file.
    heading = _heading_above(document, len(document.lines) + 1)
    last = [
        *([heading] if heading and heading.level > 1 else []),
        *document.blocks_in(document.pieces[-1:])[-1:],
    ]
    return [(index, True) for index in (len(document.lines), *(block.line - 1 for block in last))]


def _at_end(document: Document, committed: bytes | None) -> list[tuple[int, bool]]:
    index = len(document.lines)
    if committed is not None:
        kept, filled = list(_filled(Document(committed)).values()), _filled(document)
        if len(filled) > len(kept) and list(filled.values())[: len(kept)] == kept:
            index = list(filled)[len(kept) - 1] if kept else 0
    heading = _heading_above(document, index + 1)
    return [(index, not (heading and _is_ours(heading)))]


def _inserted(data: bytes, index: int, entry: list[bytes], heading: str | None) -> bytes:
    lines, line_end = _lines(data), line_end_of(data)
    above, below = lines[:index], lines[index:]
    new = [encode(heading), b"", *entry] if heading else entry.copy()
    if above and not above[-1].endswith(b"\n"):
        above[-1] += line_end
    if above and above[-1].strip() and (heading or not _LIST_LINE.match(above[-1])):
        new.insert(0, b"")
    if below and below[0].strip() and not _LIST_LINE.match(below[0]):
        new.append(b"")
    return _joined(data, [*above, *(line + line_end for line in new), *below])


def _lines(data: bytes) -> list[bytes]:
    return split_bytes(data)[1]


def _joined(original: bytes, lines: list[bytes]) -> bytes:
    return (BOM if original.startswith(BOM) else b"") + b"".join(lines)


def _filled(document: Document) -> dict[int, str]:
    return {number: line.rstrip() for number, line in enumerate(document.lines, 1) if line.strip()}


# These three parse only the pieces that they need: a night's commits each have a new version of the file.
def _our_heading(document: Document) -> Block | None:
    pieces = [piece for piece in document.pieces if PROMOTIONS_HEADING.casefold() in piece.text.casefold()]
    return next(filter(_is_ours, reversed(document.blocks_in(pieces))), None)


def _heading_above(document: Document, line: int) -> Block | None:
    pieces = (piece for piece in reversed(document.pieces) if piece.offset < line)
    blocks = (block for piece in pieces for block in reversed(document.blocks_in([piece])))
    return next((block for block in blocks if block.kind == "heading" and block.line < line), None)


def _blocks_from(document: Document, line: int) -> Iterator[Block]:
    first = max(index for index, piece in enumerate(document.pieces) if piece.offset < line)
    return (block for piece in document.pieces[first:] for block in document.blocks_in([piece]))


def _is_ours(block: Block) -> bool:
    return block.kind == "heading" and block.text.casefold() == PROMOTIONS_HEADING.casefold()
