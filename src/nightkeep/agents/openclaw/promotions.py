"""The entries that OpenClaw's own dreaming puts into MEMORY.md, and the two ways it takes them out again.

Compaction drops its oldest promotions to make room. Consolidation merges entries, and logs that in DREAMS.md.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from nightkeep.markdown.document import Block, Document
from nightkeep.text.prose import without_list_marker
from nightkeep.text.strings import lazy, squash, strip_comments, utf16_length

MARKER_START = "<!-- openclaw-memory-"
HEADINGS = ("promoted from short-term memory", "consolidated memory")

_BUDGET = 10_000  # the size of MEMORY.md above which OpenClaw compacts it
_RESERVE = 42  # what it keeps free of that, and as much again for the blank lines that it trims
_LOGGED_LENGTH = 178  # of an entry in its log, in UTF-16 units
_PROMOTION = "<!-- openclaw-memory-promotion:"
_MARKERS = (_PROMOTION, "<!-- openclaw-memory-lineage:")
_OWN_HEADING = r"(Promoted From Short-Term Memory|Consolidated Memory) \(\d{4}-\d\d-\d\d\)"
_TRAILER = lazy(r"\[score=\d[^\[\]]{0,400}\]$|Source: \S{1,300}#L\d+(?:-L\d+)?$")


def promoted_lines(document: Document) -> Iterator[int]:
    """Yield the number of each list item that has a promotion's marker above it, or its scores."""
    follows_marker = False
    for number, line in enumerate(document.lines, 1):
        is_promoted = follows_marker or ("[score=" in line and _TRAILER().search(strip_comments(line)))
        if is_promoted and line.lstrip().startswith(("- ", "* ")):
            yield number
        if line.strip():
            follows_marker = line.lstrip().startswith(f"{MARKER_START}promotion")


def without_provenance(text: str) -> str:
    """Return what an entry says, without the comments, scores and source that a promotion adds."""
    words = strip_comments(text)
    return _TRAILER().sub("", words).rstrip() if "[score=" in words or "#L" in words else words


def promoted_text(line: str) -> str:
    return without_provenance(without_list_marker(line))


def pruned_lines(
    old: Document, new: Document, lost: set[int], diaries: tuple[Document, Document], load_cap: int | None
) -> set[int]:
    """Return the lost blocks that OpenClaw's rules account for, each as its first line in `old`."""
    promoted = {
        entry.line
        for marker, entry in pairwise(old.blocks)
        if marker.text.startswith(_PROMOTION) and entry.opens_item and entry.line == entry.end
    }
    pruned = _consolidated(old, new, lost, promoted, diaries)
    pruned |= _compacted(old, new, lost, promoted, min(_BUDGET, load_cap or _BUDGET))
    # The markers above a pruned entry go with it, and so may the headings of its section.
    for block, below in reversed(list(pairwise(old.blocks))):
        if block.text.startswith(_MARKERS) and below.line in pruned:
            pruned.add(block.line)
    for section in _own_sections(old):
        if any(block.line in pruned for block in section if block.kind != "heading"):
            pruned.update(block.line for block in section if block.kind == "heading")
    return pruned & lost


def _own_sections(document: Document) -> list[list[Block]]:
    """Return the blocks of each section that OpenClaw made, its heading and subheadings included."""
    sections: list[list[Block]] = []
    for block in document.blocks:
        if block.kind == "heading" and not re.fullmatch("Global|Project: .*", block.text):
            sections.append([])
        if sections:
            sections[-1].append(block)
    return [section for section in sections if re.fullmatch(_OWN_HEADING, section[0].text)]


def _compacted(old: Document, new: Document, lost: set[int], promoted: set[int], budget: int) -> set[int]:
    """Return the promotions that went to make room for a new one: the oldest, and no more than it takes."""
    if _promotion_markers(new) <= _promotion_markers(old):
        return set()
    emptied = []  # for each section: its lost promotions, and the length that they freed
    for heading, *body in sorted(_own_sections(old), key=lambda section: section[0].text):
        if not heading.text.startswith("Promoted"):
            continue
        promotions = {block.line for block in body} & promoted
        if gone := promotions & lost:
            emptied.append((gone, utf16_length(old.source(heading.line, max(gone))) + 2))
        # OpenClaw passes over a section in which somebody else has written, and stops at any other.
        is_untouched = all(
            block.line in promoted or block.kind == "heading" or block.text.startswith(_MARKERS)
            for block in body
        )
        if promotions - lost and is_untouched:
            break
    size = utf16_length(new.text) + sum(length for _, length in emptied)
    pruned: set[int] = set()
    for gone, length in emptied:
        if size > budget - _RESERVE:
            pruned |= gone
            size -= length
    return pruned


def _promotion_markers(document: Document) -> set[str]:
    return {block.text for block in document.blocks if block.text.startswith(_PROMOTION)}


def _consolidated(
    old: Document, new: Document, lost: set[int], promoted: set[int], diaries: tuple[Document, Document]
) -> set[int]:
    """Return the entries that the new lines of OpenClaw's log name as replaced, or at least count."""
    before, after = (
        diary.text.partition("## Memory Consolidation History")[2].split("\n") for diary in diaries
    )
    log = [line.strip() for line in (Counter(after) - Counter(before)).elements()]
    named = {line[5:-1].strip() for line in log if line.startswith("- `- ")}
    counted = sum(map(int, re.findall(r"(?m)^- (?:Merged|Superseded): (\d{1,4})$", "\n".join(log))))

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
        and (block.line in promoted or _claim(block) in written)
    ]
    return pruned | set(unnamed[: max(0, counted - len(named))])


def _claim(block: Block) -> str:
    return squash(strip_comments(block.text).partition(" Source: ")[0]).casefold()
