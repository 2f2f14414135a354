"""What a search can return: an entry, or a part of a long one, with what stands above it."""

from collections.abc import Callable, Iterator, Set
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.strings import encode, squash, strip_comments, valid_unicode
from nightkeep.workspace.discovery import MemoryFile

MAX_PASSAGE_CHARS = 800
_MAX_CONTEXT_CHARS = 200
_NO_EMPHASIS = str.maketrans("", "", "*_\\")
_TICKED = ("[ ] ", "[x] ", "[X] ")


class Passage(NamedTuple):
    line: int
    end: int
    text: str  # a line for each paragraph, row or line of code
    context: str  # its headings, and its table's header or its parent item

    @property
    def keys(self) -> tuple[str, ...]:
        """Equal for two passages that say the same."""
        return tuple(map(_statement_key, self.text.split("\n")))


class Extract(NamedTuple):
    """The passages of one version of a file, or those that one change took out of it."""

    file: MemoryFile
    load: Callable[[], list[Passage]]
    commit: str | None = None  # that removed them, unless the removal is not committed yet
    held_by: str | None = None  # the last commit that had them
    removed_on: date | None = None


class _Part(NamedTuple):
    line: int
    end: int
    text: str


def extract_key(file: MemoryFile, content: bytes) -> str:
    """Return a key that changes whenever the extract's passages would."""
    return sha256(encode(f"{file.path}\0{file.workspace.settings.agent}\0") + content).hexdigest()[:32]


def passages_of(document: Document, *, only_lines: Set[int] | None = None) -> list[Passage]:
    """Return each distinct passage once. With `only_lines`, only the parts that have one of those lines."""
    found: dict[tuple[str, str], Passage] = {}
    for entry, above in _entries(document):
        parts = [part for block in entry.blocks for part in _parts(block)]
        wanted = [
            part
            for part in parts
            if only_lines is None or not only_lines.isdisjoint(range(part.line, part.end + 1))
        ]
        for group in _groups(wanted):
            has_parent = group[0] is not parts[0] and len(entry.blocks) > 1
            titles = [*above, parts[0].text] if has_parent else above
            context = " > ".join(title[:_MAX_CONTEXT_CHARS] for title in titles if title)
            text = "\n".join(part.text for part in group)
            passage = Passage(group[0].line, group[-1].end, valid_unicode(text), valid_unicode(context))
            found.setdefault((text, context), passage)
    return sorted(found.values())


def _statement_key(line: str) -> str:
    """Equal for two lines of a passage that say the same, whatever their emphasis and their box's tick."""
    return squash(valid_unicode(line[4:] if line.startswith(_TICKED) else line).translate(_NO_EMPHASIS))


def _entries(document: Document) -> Iterator[tuple[Entry, tuple[str, ...]]]:
    header = ""
    for entry in document.entries:
        if entry.kind == "header-row":
            header = entry.text
        else:
            yield entry, (*entry.headings, header) if entry.kind == "row" else entry.headings
    # Agents log whole events as headings, so one with nothing under it is a passage too.
    for node in document.nodes:
        is_bare = all(child.block.kind == "comment" for child in node.children)
        if node.block.kind == "heading" and node.block.level > 1 and is_bare and not document.delimiter_lines:
            yield Entry((node,)), ()


def _parts(block: Block) -> list[_Part]:
    if block.kind == "comment":
        return []
    if block.kind in ("code", "front-matter") or len(block.text) > MAX_PASSAGE_CHARS:
        lines = enumerate(block.text.split("\n"), block.line + 1 if block.fenced else block.line)
        parts = [_Part(number, number, line) for number, line in lines]
    else:
        parts = [_Part(block.line, block.end, block.text.replace("\n", " "))]
    shown = str.rstrip if block.kind == "code" else strip_comments
    return [_Part(line, end, text) for line, end, raw in parts if (text := shown(raw))]


def _groups(parts: list[_Part]) -> Iterator[list[_Part]]:
    group: list[_Part] = []
    size = 0
    for part in parts:
        if group and size + len(part.text) > MAX_PASSAGE_CHARS:
            yield group
            group, size = [], 0
        group.append(part)
        size += len(part.text)
    if group:
        yield group
