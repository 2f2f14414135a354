"""One version of a Markdown file: its lines, blocks and entries, each worked out on first use."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.markdown.blocks import DELIMITER, Block, Kind, Piece, split_at_delimiters, split_pieces
from nightkeep.text.strings import markdown_text, mentions, split_lines

_FENCES = ("```", "~~~")


class Node:
    """A block in the file's tree: under the list item that holds it, or else under its heading."""

    def __init__(self, block: Block, parent: Node | None) -> None:
        self.block = block
        self.parent = parent
        self.children: list[Node] = []

    @property
    def ancestors(self) -> list[Node]:
        """The headings and list items that it stands under, outermost first."""
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(node.block.text for node in self.ancestors if node.block.kind == "heading")

    @property
    def last_line(self) -> int:
        """Where it ends, with all that stands under it."""
        return self.children[-1].last_line if self.children else self.block.end

    def holds(self, block: Block) -> bool:
        """Whether a block that follows it stands under it."""
        own = self.block
        if own.kind == "heading":
            return block.kind != "heading" or block.level > own.level
        least_depth = own.depth + 1 if block.opens_item else own.depth
        return own.opens_item and block.depth >= least_depth


class Entry(NamedTuple):
    """One unit of memory: a list item with its children, a paragraph, a table row or a code block.

    In a file with delimiters, it is all that stands between two of them.
    """

    nodes: tuple[Node, ...]

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(node.block for node in self.nodes)

    @property
    def headings(self) -> tuple[str, ...]:
        """Outermost first."""
        return self.nodes[0].headings

    @property
    def line(self) -> int:
        return self.nodes[0].block.line

    @property
    def end(self) -> int:
        return self.nodes[-1].block.end

    @property
    def kind(self) -> Kind:
        return next((node.block.kind for node in self.nodes if node.block.kind != "heading"), "text")

    @property
    def text(self) -> str:
        """Its blocks, a line each, without list markers."""
        return "\n".join(block.text for block in self.blocks)


class Document:
    """Line numbers start at 1 and are git's, except that a bare CR ends a line too."""

    def __init__(self, data: bytes, path: str = "") -> None:
        self.data = data
        self.path = path

    @cached_property
    def text(self) -> str:
        return markdown_text(self.data)

    @cached_property
    def lines(self) -> list[str]:
        lines = split_lines(self.text)
        # A line that PowerShell appended in UTF-16 leaves half of its line end at the start of the next.
        return [line.removeprefix("\0") for line in lines] if "\n\0" in self.text else lines

    @cached_property
    def has_fences(self) -> bool:
        return mentions(self.text, _FENCES) and any(
            line.lstrip(" \t>-*").startswith(_FENCES) for line in self.lines
        )

    @cached_property
    def delimiter_lines(self) -> list[int]:
        """The lines that divide its entries. There are none if each `§` is only an example in code."""
        numbers = [number for number, line in enumerate(self.lines, 1) if line == DELIMITER]
        if numbers and self.has_fences:
            undivided = Document(self.data.replace(DELIMITER.encode(), b"S"), self.path)
            if all(is_example(undivided, number) for number in numbers):
                return []
        return numbers

    @cached_property
    def pieces(self) -> list[Piece]:
        with self._named_in_errors():
            if self.delimiter_lines:
                return split_at_delimiters(self.lines, self.delimiter_lines)
            return split_pieces(self.lines)

    @cached_property
    def blocks(self) -> list[Block]:
        return self.blocks_in(self.pieces)

    @cached_property
    def nodes(self) -> list[Node]:
        """One for each block, in the file's order. A delimiter ends every section above it."""
        nodes: list[Node] = []
        for block in self.blocks:
            parent = nodes[-1] if nodes and not self.is_divided(nodes[-1].block.end, block.line) else None
            while parent and not parent.holds(block):
                parent = parent.parent
            nodes.append(Node(block, parent))
            if parent:
                parent.children.append(nodes[-1])
        return nodes

    @cached_property
    def entries(self) -> list[Entry]:
        """Headings are not entries. A comment on lines of its own is one, of the kind "comment"."""
        groups: list[list[Node]] = []
        for node in self.nodes:
            if node.block.opens_entry:
                groups.append([])
            groups[-1].append(node)
        return [Entry(tuple(group)) for group in groups if not self._is_bare_heading(group)]

    def is_step(self, entry: Entry) -> bool:
        """Whether an entry is an item of a numbered list."""
        return entry.blocks[0].opens_item and self.lines[entry.line - 1].lstrip()[:1].isdigit()

    def is_divided(self, line: int, later_line: int) -> bool:
        """Whether a delimiter stands between two lines."""
        return bisect_left(self.delimiter_lines, line) != bisect_left(self.delimiter_lines, later_line)

    def blocks_in(self, pieces: Iterable[Piece]) -> list[Block]:
        with self._named_in_errors():
            return [block for piece in pieces for block in piece.blocks()]

    def block_at(self, line: int) -> Block | None:
        """Return the block that holds a line. Only that piece of the file is parsed."""
        if not 1 <= line <= len(self.lines):
            return None
        blocks = self.blocks_in([self._piece_at(line)])
        index = bisect_right(blocks, line, key=lambda block: block.line) - 1
        return blocks[index] if index >= 0 and line <= blocks[index].end else None

    def node_at(self, line: int) -> Node | None:
        """Return the last node that starts at or above a line."""
        index = bisect_right(self.nodes, line, key=lambda node: node.block.line)
        return self.nodes[index - 1] if index else None

    def source(self, line: int, end: int) -> str:
        return "\n".join(self.lines[line - 1 : end])

    def _is_bare_heading(self, group: list[Node]) -> bool:
        """Between two delimiters, even a heading alone is an entry."""
        first = group[0].block
        return first.kind == "heading" and not (
            self.delimiter_lines and self._piece_at(first.line).is_one_entry
        )

    def _piece_at(self, line: int) -> Piece:
        return self.pieces[bisect_left(self.pieces, line, key=lambda piece: piece.offset) - 1]

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            raise LimitError(f"{self.path}: {error.cause}", error.remedy) from None


def is_example(document: Document, line: int) -> bool:
    """Whether a line is in a code block. A fence that is never closed is a slip, and hides nothing."""
    block = document.block_at(line)
    if block is None or block.kind != "code":
        return False
    is_closed = block.end > block.line and document.lines[block.end - 1].lstrip(" \t>").startswith(_FENCES)
    return is_closed or not block.fenced


def heading_lines(document: Document) -> list[int]:
    """Return the numbers of the `#` headings. The file is parsed only if a fence may hold such a line."""
    return [
        number
        for number, line in enumerate(document.lines, 1)
        if line[:1] == "#" and line.lstrip("#")[:1].isspace()
        if not (document.has_fences and is_example(document, number))
    ]
