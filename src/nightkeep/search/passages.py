"""What a search can return: an entry, or a part of a long one, with what stands above it."""

import re
import unicodedata
from collections.abc import Iterator, Set
from datetime import date
from typing import Any, NamedTuple, Self

from nightkeep.markdown.document import Block, Document, Entry
from nightkeep.search.censor import MaskedIds, Redactions, censored
from nightkeep.search.index import Item
from nightkeep.search.terms import tag_of
from nightkeep.secrets import MASK
from nightkeep.text.strings import strip_comments, valid_unicode
from nightkeep.workspace.discovery import MemoryFile, Role

MAX_PASSAGE_CHARS = 800
_MAX_CONTEXT_CHARS = 200


class Passage(NamedTuple):
    workspace: str
    path: str
    line: int
    end: int
    text: str  # a line for each paragraph, row or line of code
    context: str  # its headings, and its table's header or its parent item
    role: Role
    commit: str | None = None  # that removed it, unless the removal is not committed yet
    held_by: str | None = None  # the last commit that had it, if it is lost
    day: date | None = None  # that its file is named for or, if it is lost, on which it was removed

    @classmethod
    def from_fields(cls, fields: list[Any]) -> Self:
        *rest, day = fields
        return cls._make([*rest, day and date.fromisoformat(day)])

    @property
    def heading(self) -> str:
        """The nearest title above it."""
        return self.context.rpartition(" > ")[2]


class _Part(NamedTuple):
    line: int
    end: int
    text: str

    @property
    def span(self) -> range:
        return range(self.line, self.end + 1)


def passages_of(
    original: Document,
    file: MemoryFile,
    redactions: Redactions | None,
    only_lines: Set[int] | None = None,
    **removal: Any,
) -> list[Item]:
    """Return each distinct passage once, censored and in order, for the index.

    With `only_lines`, only the parts that have one of those lines. `removal` has the fields of lost ones.
    """
    document = censored(original, file.profile, redactions)
    ids, found = MaskedIds(original, document.lines), dict[object, Item]()
    blank = Passage(file.workspace.root, file.path, 0, 0, "", "", file.role, day=file.day)._replace(**removal)
    for entry, above in _entries(document):
        parts = [part for block in entry.blocks for part in _parts(block)]
        wanted = [part for part in parts if not only_lines or not only_lines.isdisjoint(part.span)]
        for group in _groups(wanted):
            has_parent = group[0] is not parts[0] and len(entry.blocks) > 1
            titles = [*above, parts[0].text] if has_parent else above
            context = valid_unicode(" > ".join([title[:_MAX_CONTEXT_CHARS] for title in titles if title]))
            text = valid_unicode("\n".join([part.text for part in group]))
            line, end, tags = group[0].line, group[-1].end, []
            if MASK in text or MASK in context:
                lines = [*range(line, end + 1), *(node.block.line for node in entry.nodes[0].ancestors)]
                tags = sorted(ids.tags(lines))
            fields = blank._replace(line=line, end=end, text=text, context=context)
            found.setdefault((text, context, *tags), Item(text, context, fields, tags, (file.path, context)))
    return list(found.values())


def statement_keys(text: str) -> list[str]:
    """Return a key for each line of passages, which ignores its spacing, its emphasis and its box's tick."""
    for mark in "*_\\ \t\xa0\u3000":  # far quicker than `translate` on megabytes of Chinese
        text = text.replace(mark, "")
    return list(map(tag_of, re.split(r"\n(?:\[[xX]?\])?", unicodedata.normalize("NFC", f"\n{text}"))[1:]))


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
