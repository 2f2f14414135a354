"""One version of a Markdown file: its lines, blocks and entries, each worked out on first use.

The blocks come from markdown-it-py's tokens. A file is cut into pieces that parse alone, and each distinct
piece is parsed once. Two versions of a file share most of their pieces, so checking a change costs what the
change costs, not what the file does.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.errors import LimitError
from nightkeep.text.strings import markdown_text, mentions, split_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 40
DELIMITER = "§"  # alone on a line, it ends an entry, as in Hermes's files
_LONGEST_DELIMITED_ENTRY = 2200  # all that Hermes stores; a longer stretch is Markdown, with its own entries

Kind = Literal["heading", "text", "header-row", "row", "code", "comment", "html", "front-matter"]

_HEADING, _BULLET = r"#{1,6}[ \t\n]", r"[-*] [^\S\n]*\S"
# Up to the next heading, or to the first bullet after 16 lines.
_PIECE = re.compile(rf".*\n(?:(?!{_HEADING}).*\n){{0,15}}+(?:(?!{_HEADING}|{_BULLET}).*\n)*+")
_MAY_STAY_OPEN = re.compile(r"^ {0,3}(?:```|~~~|<(?!!--.*-->))", re.MULTILINE)
_HIDDEN_HTML = ("<script", "<style", "<template", "<?", "<![cdata[")
_PROBE = "# probe\n"
_FENCES = ("```", "~~~")


class Block(NamedTuple):
    kind: Kind
    line: int
    end: int  # inclusive
    text: str  # without list, quote, heading or fence markers; one line of text a source line
    depth: int = 0  # how many list items hold it
    level: int = 0  # of a heading
    opens_item: bool = False
    opens_entry: bool = True
    quoted: bool = False
    fenced: bool = False  # `text` starts on the line after `line`

    @property
    def span(self) -> range:
        return range(self.line, self.end + 1)


class Piece(NamedTuple):
    offset: int  # lines of the file before it
    text: str
    is_one_entry: bool = False

    @lru_cache(maxsize=4096)  # noqa: B019  equal pieces of two versions share the result
    def blocks(self) -> list[Block]:
        """Return its blocks, with the line numbers that they have in the file."""
        blocks = [
            Block(block.kind, block.line + self.offset, block.end + self.offset, *block[3:])
            for block in _parse(self.text, self.offset == 0 and self.text.startswith("---"))
        ]
        if self.is_one_entry:
            blocks[1:] = [block._replace(opens_entry=False) for block in blocks[1:]]
        return blocks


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
    def span(self) -> range:
        return range(self.line, self.end + 1)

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
                return _split_at_delimiters(self.lines, self.delimiter_lines)
            return _split_pieces(self.lines)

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


# In a row of commits, each version is read twice: as one change's new side and the next one's old side.
shared_document = lru_cache(maxsize=32)(Document)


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


# Parsing


def _split_at_delimiters(lines: list[str], delimiter_lines: list[int]) -> list[Piece]:
    """Each stretch between two delimiters is parsed alone, so that nothing in it runs on into the next."""
    pieces = []
    for above, below in pairwise([0, *delimiter_lines, len(lines) + 1]):
        stretch = lines[above : below - 1]
        text = "".join(f"{line}\n" for line in stretch)
        if len(text.strip()) > _LONGEST_DELIMITED_ENTRY:
            pieces += [Piece(above + piece.offset, piece.text) for piece in _split_pieces(stretch)]
        else:
            pieces.append(Piece(above, text, is_one_entry=True))
    return pieces


def _split_pieces(lines: list[str]) -> list[Piece]:
    """Cut at unindented headings and bullets, except inside a fence or an HTML block."""
    if not lines:
        return []
    header = max(0, _front_matter_length(lines) - 1)  # all but its last line, so that no cut falls in it
    cuts = _PIECE.findall("\n".join(lines[header:]) + "\n")
    cuts[0] = "".join(f"{line}\n" for line in lines[:header]) + cuts[0]

    pieces, first, offset = [], 0, 0
    while first < len(cuts):
        span, text = 1, cuts[first]
        while first + span < len(cuts) and _stays_open(text):
            span *= 2  # doubling keeps an unclosed fence linear
            text = "".join(cuts[first : first + span])
        pieces.append(Piece(offset, text))
        first, offset = first + span, offset + text.count("\n")
    return pieces


def _stays_open(text: str) -> bool:
    """Return whether a text ends inside a fence or an HTML block, which would swallow a heading after it."""
    blocks = _parse(text, False) if _MAY_STAY_OPEN.search(text) else []
    reaches_end = bool(blocks) and blocks[-1].end == text.count("\n")
    return reaches_end and _parse(text + _PROBE, False)[-1].kind != "heading"


def _front_matter_length(lines: list[str]) -> int:
    if len(lines) < 3 or lines[0].rstrip() != "---" or not re.match(r"[\w-]+:( |$)", lines[1]):
        return 0
    for index in range(2, len(lines)):
        if lines[index].rstrip() == "---":
            return index + 1
        if not re.match(r"[\w-]+:|\s|- ", lines[index]):
            break
    return 0


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # slow to import, and most commits parse nothing

    # A list level is two tokens deep. "normalize" would break lines at a lone CR, which git does not,
    # and "reference" would swallow link definitions.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 4})
    return parser.enable("table").disable(["normalize", "reference", "inline", "text_join"])


@lru_cache(maxsize=1 << 15)  # all the pieces of the largest file, or its next version would find none
def _parse(text: str, may_have_front_matter: bool) -> list[Block]:
    blocks = []
    if may_have_front_matter and (length := _front_matter_length(lines := text.split("\n"))):
        blocks.append(Block("front-matter", 1, length, "\n".join(lines[1 : length - 1]), fenced=True))
        text = "\n" * length + "\n".join(lines[length:])

    # Pasted text has no-break spaces after its bullets, and a reader still sees a list.
    text = re.sub(r"(?m)^([ \t]*+(?:[-*+]|\d{1,9}[.)]|#{1,6}))\xa0", r"\1 ", text)
    tokens = _parser().parse(text)
    depth = quotes = 0
    opens_item, opens_entry = False, True
    for index, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            depth += token.nesting
            opens_item = token.nesting > 0
        elif token.type.startswith("blockquote"):
            quotes += token.nesting
        elif token.map and (leaf := _leaf(tokens, index)):
            kind, content = leaf
            start, stop = token.map
            level = int(token.tag[1]) if kind == "heading" else 0
            shape = (depth, level, opens_item, opens_entry, quotes > 0, token.type == "fence")
            blocks.append(Block(kind, start + 1, stop, content, *shape))
            opens_item = opens_entry = False
        if depth + quotes == 0:
            opens_entry = True
        elif depth + quotes > MAX_NESTING:
            raise LimitError(f"lists or quotes are nested more than {MAX_NESTING} deep", "Flatten them.")
    return blocks


def _leaf(tokens: list[Token], index: int) -> tuple[Kind, str] | None:
    """Return the kind and text of the block that a token opens, or None if it opens no leaf block."""
    token = tokens[index]
    match token.type:
        case "paragraph_open":
            return "text", tokens[index + 1].content
        case "heading_open":
            content = tokens[index + 1].content
            # Agents put a --- separator right under a sentence, which Markdown reads as an underline.
            is_title = token.markup.startswith("#") or (
                "\n" not in content and len(content) <= 40 and content[-1:] not in ".。!！"
            )
            return ("heading" if is_title and token.level == 0 else "text"), content
        case "tr_open":
            cells = []
            while tokens[index := index + 1].type != "tr_close":
                if tokens[index].type == "inline":
                    cells.append(tokens[index].content)
            return ("header-row" if tokens[index - 1].type == "th_close" else "row"), " | ".join(cells)
        case "fence" | "code_block":
            return "code", token.content.removesuffix("\n")
        case "html_block":
            content = token.content.strip()
            is_comment = content.startswith("<!--") and not content.partition("-->")[2].strip()
            is_hidden = is_comment or content.lower().startswith(_HIDDEN_HTML)
            return "comment" if is_hidden else "html", content
    return None
