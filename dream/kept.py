"""What MEMORY.md already says, in pieces of each size that a note could repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from nightkeep.dream.likeness import MAX_BLOCK_CHARS
from nightkeep.dream.prose import plain, sentences
from nightkeep.lint.statements import is_mutable_heading
from nightkeep.workspace.document import Document
from nightkeep.workspace.settings import Settings

_SHORT_SECTION_CHARS = 500
_OPENCLAW_TRAILER = re.compile(r" \[score=[^\]]*\]| Source: \S+#L\S+")


class Kept(NamedTuple):
    text: str
    heading: str = ""
    can_be_corrected: bool = False  # one statement, outside the sections that are edited in place
    is_pending: bool = False  # not in MEMORY.md yet, but proposed


def kept_in(memory: Document, settings: Settings) -> list[Kept]:
    first_of_each: dict[str, Kept] = {}
    for kept in _pieces(memory, settings):
        if kept.text:
            first_of_each.setdefault(kept.text, kept)
    return list(first_of_each.values())


def _pieces(memory: Document, settings: Settings) -> Iterator[Kept]:
    for headings, entries in groupby(memory.entries, key=lambda entry: entry.headings):
        heading = plain(headings[-1][:200]) if headings else ""
        is_fixed = not is_mutable_heading(heading, settings)
        section = []
        for entry in entries:
            blocks = [block.text[:MAX_BLOCK_CHARS] for block in entry.blocks if block.kind in ("text", "row")]
            texts = [_OPENCLAW_TRAILER.sub("", plain(block)) for block in blocks]
            for text in texts:
                yield Kept(text, heading, is_fixed)
                yield from (Kept(sentence, heading, is_fixed) for sentence in sentences(text))
            yield Kept(" ".join(texts)[:MAX_BLOCK_CHARS], heading)
            section += texts
        if sum(map(len, section)) <= _SHORT_SECTION_CHARS:
            yield Kept(" ".join(section), heading)
