"""A file as the diff sees it: a statement for each block, holding its words without their markup.

A statement is a heading, a paragraph, a table row, a code block, or a list item without its children.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from nightkeep.markdown.document import MAX_NESTING, Block, Document, Kind, Node
from nightkeep.markdown.inline import without_markup
from nightkeep.text.dates import is_stamp
from nightkeep.text.strings import squash

# How a reader meets the words: "live" is ordinary text, and "hidden" is inside an HTML comment.
Form = Literal["heading", "live", "code", "hidden"]
Words = tuple[Form, str]
Numbers = tuple[tuple[Words, int], ...]

FEW = 3  # so many entries may go from a file of any size, as long as one stays

_MARKERS = re.compile(r"(?:\s*+(?:>|(?:[-*+•]|\d{1,9}[.)])(?=\s|$)))*+\s*")
_LAYOUT_CHARACTERS = "-=*_|: \t"
_CONFLICT_MARKERS = ("<<<<<<< ", "||||||| ", ">>>>>>> ")
_LIST_NUMBER = re.compile(r"[\s>*+-]*+(\d{1,9})[.)]\s")
_MAX_LABEL_CHARS = 40
_NONE = frozenset[int]()


class Statement(NamedTuple):
    block: Block
    key: Words  # the same however the block is wrapped or marked up
    lines: tuple[Words, ...]  # the words of each line, which is the unit that must survive
    is_mutable: bool = False  # it stands in one of the `mutable_sections`
    numbers: Numbers = ()  # those of its lines that have a list number, with it

    def __hash__(self) -> int:
        return self.block.line  # not its words, of which a paragraph may have 100,000 lines

    @property
    def words(self) -> str:
        return self.key[1]

    @property
    def form(self) -> Form:
        return self.key[0]

    @property
    def is_entry(self) -> bool:
        return self.block.kind not in ("heading", "comment")

    @property
    def is_body(self) -> bool:
        """Whether it is an entry other than the front matter, which only describes the rest."""
        return self.is_entry and self.block.kind != "front-matter"

    @property
    def label(self) -> str:
        """What names its value, as "Oven" in "Oven: warm" or in a table's row. Most statements have none."""
        label, colon, _ = self.words.replace("：", ":").replace("|", ":").partition(":")
        return label if colon and len(label) <= _MAX_LABEL_CHARS else ""


Owners = dict[Statement, list[Statement]]  # what each stands under, outermost first


def section_name(title: str) -> str:
    """A heading without its emoji, emphasis, date and letter case."""
    undated = re.sub(r"[(（][^()（）]*\d[^()（）]*[)）]|\d{4}-\d\d-\d\d", " ", title[:200])
    return squash(re.sub(r"[\W_]+", " ", squash(undated))).casefold()


@lru_cache(maxsize=1024)
def is_mutable_heading(title: str, mutable_sections: tuple[str, ...]) -> bool:
    name = section_name(title)
    return any(fnmatchcase(name, "*".join(map(section_name, each.split("*")))) for each in mutable_sections)


def statements(
    document: Document, mutable_sections: tuple[str, ...] = (), blocks: list[Block] | None = None
) -> list[Statement]:
    """Return those of the whole document, or of some of its blocks. "Last updated" lines are left out."""
    blocks = document.blocks if blocks is None else blocks
    hidden = set(_commented_lines(document, blocks)) if "<!--" in document.text else set()
    found = []
    in_mutable_section, previous_end = False, 0
    for block in blocks:
        source = tuple(document.lines[block.line - 1 : block.end])
        commented = frozenset(n for n in range(len(source)) if block.line + n in hidden) if hidden else _NONE
        key, lines, numbers = _read(block.kind, block.text, source, commented)
        is_heading = block.kind == "heading"
        if is_heading:
            in_mutable_section = is_mutable_heading(block.text, mutable_sections)
            if in_mutable_section and lines:  # its date is a value too
                form, name = lines[0][0], section_name(block.text)
                lines = ((form, f"# {name}"),)
                key = ("heading", name) if form == "live" else lines[0]
        elif in_mutable_section and document.is_divided(previous_end, block.line):
            in_mutable_section = False
        previous_end = block.end
        if lines:
            found.append(Statement(block, key, lines, in_mutable_section and not is_heading, numbers))
    return found


# In a history, each version is one change's new side and the next one's old side.
all_statements = lru_cache(maxsize=32)(statements)


def only_appended(old: bytes, new: bytes) -> bool:
    """Return whether whole lines were added at the end, and close no comment. They change nothing above."""
    ends_a_line = old.endswith(b"\n") or new.startswith((b"\n", b"\r\n"), len(old))
    if not (new.startswith(old) and ends_a_line) or old.rfind(b"<!--") > old.rfind(b"-->"):
        return False
    # What may be nested past the limit goes to the parser, to be refused before it is committed.
    lines = new[len(old) :].splitlines()
    return all(len(line) - len(line.lstrip(b" \t>-*+.)0123456789")) < MAX_NESTING // 2 for line in lines)


def entry_count(items: list[Statement]) -> int:
    """Return how many entries these are. A child that goes with its parent is part of that entry."""
    count, parent, end = 0, None, 0
    for block in (item.block for item in items if item.is_entry):
        if parent is None or not 0 < parent.depth < block.depth or block.line > end + 2:
            count, parent = count + 1, block
        end = block.end
    return count


def owners_of(document: Document, items: list[Statement]) -> Owners:
    """Return the headings and list items that each statement stands under."""
    by_line = {item.block.line: item for item in items}
    owners: Owners = {}
    below: dict[Node | None, list[Statement]] = {None: []}  # what each node's children stand under
    for node in document.nodes:
        above = below[node.parent]
        if item := by_line.get(node.block.line):
            owners[item] = above
        if node.children:
            below[node] = [*above, item] if item else above
    return owners


@lru_cache(maxsize=1 << 17)  # a file's next version is read after all the lines of this one
def bare_words(line: str) -> str:
    """Return a line without quote marks, bullet, list number, heading level, table padding or emphasis."""
    words = _MARKERS.sub("", line, count=1)
    if not words.strip(_LAYOUT_CHARACTERS) or is_stamp(words) or line.startswith(_CONFLICT_MARKERS):
        return ""
    words = without_markup(words.rstrip().removesuffix("\\"))
    if words.startswith("#") and words.lstrip("#").startswith(" "):
        words = f"# {words.lstrip('#').removesuffix(' ' + words.partition(' ')[0])}"
    if "|" in words:
        words = " | ".join(words.strip().removeprefix("|").rstrip("| \t").split("|"))
    return squash(words)


@lru_cache(maxsize=1 << 15)  # a block is the same in the next version, though on other lines
def _read(
    kind: Kind, text: str, source: tuple[str, ...], commented: frozenset[int]
) -> tuple[Words, tuple[Words, ...], Numbers]:
    """Return a block's key, lines and numbers. `commented` has the indexes of its lines in a comment."""
    if kind in ("code", "front-matter", "comment"):
        form: Form = "hidden" if kind == "comment" or 0 in commented else "code"
        is_stamped = partial(is_stamp, in_front_matter=kind == "front-matter")
        filled = filter(str.strip, text.split("\n"))
        lines = tuple((form, squash(line)) for line in filled if kind == "code" or not is_stamped(line))
    else:
        worded = enumerate(map(bare_words, source))
        lines = tuple(("hidden" if n in commented else "live", words) for n, words in worded if words)
    if not lines:
        return ("live", ""), (), ()
    form = lines[-1][0]
    if kind == "heading" and form == "live":
        return ("heading", lines[0][1].removeprefix("#").strip()), lines, ()
    if kind != "text":
        return (form, squash(" ".join(words for _, words in lines))), lines, ()
    numbered = ((line, _LIST_NUMBER.match(line)) for line in source)
    numbers: Numbers = tuple((("live", bare_words(line)), int(found[1])) for line, found in numbered if found)
    # A paragraph is read whole, since one of its wrapped lines can look like a stamp.
    key = (form, squash(without_markup(text.replace("\\\n", "\n")))) if source[1:] else lines[0]
    return key, lines, numbers


def _commented_lines(document: Document, blocks: list[Block]) -> Iterator[int]:
    """Lines that start inside an HTML comment. Markdown ends one with its list item; readers do not."""
    opened_at, is_certain, is_dangling = 0, False, False
    for block in blocks:
        if block.kind == "code" or ("<!--" not in block.text and "-->" not in block.text):
            continue
        for number, line in enumerate(block.text.split("\n"), block.line):
            for mark in re.findall(r"`[^`]*`|<!-->|(<!--|-->)", line):
                if mark == "-->" and opened_at:
                    yield from range(opened_at + 1, number + 1)
                    opened_at = 0
                elif mark == "<!--" and not (opened_at and is_certain):
                    # In running text, an opener that is never closed is just text.
                    opened_at, is_certain = number, block.kind in ("comment", "html")
                    is_dangling = line.rstrip().endswith("<!--")
        if not (is_certain or is_dangling):  # a mention in a sentence, which no later arrow closes
            opened_at = 0
    if opened_at and is_certain:
        yield from range(opened_at + 1, len(document.lines) + 1)
