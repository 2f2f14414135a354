"""One version of a Markdown file: its lines, blocks and entries, each worked out on first use."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.markdown.blocks import Block, Kind, Piece, split_pieces
from nightkeep.text.strings import decode, split_lines

_FENCES = ("```", "~~~")


class Entry(NamedTuple):
    """One statement: a list item with its children, a paragraph, a table row, a code block."""

    blocks: tuple[Block, ...]
    headings: tuple[str, ...]  # outermost first

    @property
    def line(self) -> int:
        return self.blocks[0].line

    @property
    def end(self) -> int:
        return self.blocks[-1].end

    @property
    def kind(self) -> Kind:
        return self.blocks[0].kind

    @property
    def text(self) -> str:
        """Its blocks, a line each, without list markers."""
        return "\n".join(block.text for block in self.blocks)


class Document:
    """Line numbers start at 1 and are git's."""

    def __init__(self, data: bytes, path: str = "") -> None:
        self.data = data
        self.path = path

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def pieces(self) -> list[Piece]:
        try:
            return split_pieces(self.lines)
        except LimitError as error:
            raise self._named(error) from None

    @cached_property
    def blocks(self) -> list[Block]:
        return self.blocks_in(self.pieces)

    @cached_property
    def entries(self) -> list[Entry]:
        """Headings are not entries. A comment on lines of its own is one, of the kind "comment"."""
        groups: list[tuple[list[Block], tuple[str, ...]]] = []
        open_headings: list[Block] = []
        titles: tuple[str, ...] = ()
        for block in self.blocks:
            if block.kind == "heading":
                open_headings = [*(outer for outer in open_headings if outer.level < block.level), block]
                titles = tuple(heading.text for heading in open_headings)
            elif block.opens_entry:
                groups.append(([block], titles))
            else:
                groups[-1][0].append(block)
        return [Entry(tuple(blocks), headings) for blocks, headings in groups]

    def blocks_in(self, pieces: Iterable[Piece]) -> list[Block]:
        return [block for piece in pieces for block in self._parsed(piece)]

    def block_at(self, line: int) -> Block | None:
        """Parses only that part of the file, so a rule can ask about the few lines that a search found."""
        if not 1 <= line <= len(self.lines):
            return None
        blocks = self._parsed(self.pieces[bisect_left(self.pieces, line, key=lambda piece: piece.offset) - 1])
        index = bisect_right(blocks, line, key=lambda block: block.line) - 1
        return blocks[index] if index >= 0 and line <= blocks[index].end else None

    def source(self, line: int, end: int) -> str:
        return "\n".join(self.lines[line - 1 : end])

    def _parsed(self, piece: Piece) -> tuple[Block, ...]:
        try:
            return piece.blocks()
        except LimitError as error:
            raise self._named(error) from None

    def _named(self, error: LimitError) -> LimitError:
        return LimitError(f"{self.path}: {error.cause}", error.remedy)


def has_fences(document: Document) -> bool:
    is_possible = b"```" in document.data or b"~~~" in document.data
    return is_possible and any(line.lstrip(" \t>-*").startswith(_FENCES) for line in document.lines)


def is_example(document: Document, line: int) -> bool:
    """Whether a line is in a code block. A fence that is never closed is a slip, and hides nothing."""
    block = document.block_at(line)
    if block is None or block.kind != "code":
        return False
    is_closed = block.end > block.line and document.lines[block.end - 1].lstrip(" \t>").startswith(_FENCES)
    return is_closed or not block.fenced


def heading_lines(document: Document) -> list[int]:
    """The lines that are `#` headings. Only a file with code in it, and so perhaps comments, is parsed."""
    lines = document.lines
    numbers = [
        number for number, line in enumerate(lines, 1) if line[:1] == "#" and line.lstrip("#")[:1].isspace()
    ]
    return (
        [number for number in numbers if not is_example(document, number)]
        if has_fences(document)
        else numbers
    )
