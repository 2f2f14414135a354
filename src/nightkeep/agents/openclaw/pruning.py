"""The two ways in which OpenClaw itself takes entries out of MEMORY.md."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.text.strings import squash, strip_comments, utf16_length

PROMOTION_BUDGET = 10_000
_RESERVE = 21  # what OpenClaw keeps free of that budget
_LOGGED_LENGTH = 178  # of an entry in its log

_OWN_HEADING = re.compile(r"(Promoted From Short-Term Memory|Consolidated Memory) \((\d{4}-\d\d-\d\d)\)")
_SUBHEADING = re.compile(r"Global|Project: .*")
_MARKER = ("<!-- openclaw-memory-promotion:", "<!-- openclaw-memory-lineage:")


class _Section(NamedTuple):
    day: str
    is_compactable: bool
    headings: list[Block]
    body: list[Block]


def pruned_lines(
    old: Document, new: Document, lost: set[int], diaries: tuple[Document, Document], load_cap: int
) -> set[int]:
    """Those of the lost blocks, each known by its first line in `old`, that OpenClaw's rules account for."""
    marked = {
        entry.line
        for marker, entry in pairwise(old.blocks)
        if marker.text.startswith(_MARKER[0]) and entry.opens_item and entry.line == entry.end
    }
    sections = _own_sections(old)
    pruned = _consolidated(old, new, lost, marked, diaries)
    pruned |= _compacted(old, new, lost, marked, sections, min(PROMOTION_BUDGET, load_cap))
    for block, below in reversed(list(pairwise(old.blocks))):
        if block.text.startswith(_MARKER) and below.line in pruned:
            pruned.add(block.line)
    for section in sections:
        if any(block.line in pruned for block in section.body):
            pruned.update(heading.line for heading in section.headings)
    return pruned & lost


def _own_sections(document: Document) -> list[_Section]:
    sections = []
    current = None
    for block in document.blocks:
        if block.kind != "heading":
            if current:
                current.body.append(block)
        elif match := _OWN_HEADING.fullmatch(block.text):
            current = _Section(match[2], match[1].startswith("Promoted"), [block], [])
            sections.append(current)
        elif current and _SUBHEADING.fullmatch(block.text):
            current.headings.append(block)
        else:
            current = None
    return sections


def _compacted(
    old: Document, new: Document, lost: set[int], marked: set[int], sections: list[_Section], budget: int
) -> set[int]:
    """Oldest first, no more than it takes to fit, and only to make room for a new promotion."""
    if not _promotion_keys(new) - _promotion_keys(old):
        return set()
    doomed: list[tuple[set[int], int]] = []
    for section in sorted((s for s in sections if s.is_compactable), key=lambda section: section.day):
        promotions = {block.line for block in section.body} & marked
        if promotions & lost:
            last = max(promotions & lost)
            doomed.append((promotions & lost, utf16_length(old.source(section.headings[0].line, last)) + 2))
        # OpenClaw passes over a section in which somebody else has written.
        is_untouched = all(block.line in marked or block.text.startswith(_MARKER) for block in section.body)
        if promotions - lost and is_untouched:
            break
    size = utf16_length(new.text) + sum(length for _, length in doomed)
    pruned: set[int] = set()
    for promotions, length in doomed:
        if size > budget - 2 * _RESERVE:  # twice, for the blank lines that it trims as it writes
            pruned |= promotions
            size -= length
    return pruned


def _promotion_keys(document: Document) -> set[str]:
    return {block.text for block in document.blocks if block.text.startswith(_MARKER[0])}


def _consolidated(
    old: Document, new: Document, lost: set[int], marked: set[int], diaries: tuple[Document, Document]
) -> set[int]:
    before, after = (
        diary.text.partition("## Memory Consolidation History")[2].split("\n") for diary in diaries
    )
    log = [line.strip() for line in (Counter(after) - Counter(before)).elements()]
    named = {line[5:-1].strip() for line in log if line.startswith("- `- ")}
    counted = sum(
        int(match[1]) for line in log if (match := re.fullmatch(r"- (?:Merged|Superseded): (\d{1,4})", line))
    )
    if not named and not counted:
        return set()

    def as_logged(line: int) -> set[str]:
        text = old.lines[line - 1].strip().replace("`", "'")
        forms = (form.encode("utf-16-le", "surrogatepass") for form in (text, text.removeprefix("- ")))
        return {form[: 2 * _LOGGED_LENGTH].decode("utf-16-le", "ignore").strip() for form in forms}

    pruned = {line for line in lost if as_logged(line) & named}
    # The log counts every change but names only the first few. It replaces only its own promotions,
    # and lines that say the same as the entry that it writes.
    written = {_claim(block) for block in new.blocks if " Source: " in block.text}
    unnamed = [
        block.line
        for block in old.blocks
        if block.line in lost
        and block.line not in pruned
        and (block.line in marked or _claim(block) in written)
    ]
    return pruned | set(unnamed[: max(0, counted - len(named))])


def _claim(block: Block) -> str:
    return squash(strip_comments(block.text).partition(" Source: ")[0]).casefold()
