"""Markdown's leaf blocks, from markdown-it-py's tokens.

A file is cut into pieces that parse alone, and each distinct piece is parsed once. Two versions of a
file share most of their pieces, so checking a change costs what the change costs, not what the file does.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.errors import LimitError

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


def split_at_delimiters(lines: list[str], delimiter_lines: list[int]) -> list[Piece]:
    """Each stretch between two delimiters is parsed alone, so that nothing in it runs on into the next."""
    pieces = []
    for above, below in pairwise([0, *delimiter_lines, len(lines) + 1]):
        stretch = lines[above : below - 1]
        text = "".join(f"{line}\n" for line in stretch)
        if len(text.strip()) > _LONGEST_DELIMITED_ENTRY:
            pieces += [Piece(above + piece.offset, piece.text) for piece in split_pieces(stretch)]
        else:
            pieces.append(Piece(above, text, is_one_entry=True))
    return pieces


def split_pieces(lines: list[str]) -> list[Piece]:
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
