"""A promotion's line in MEMORY.md: what it says, and finding it again."""

from __future__ import annotations

import posixpath
import re

from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Proposal, Source
from nightkeep.text.similarity import overlap
from nightkeep.text.strings import shorten
from nightkeep.text.words import split_words
from nightkeep.workspace.markers import PROMOTION_MARKER, ids_in, promotion_marker

_CITED_CHARS = 120
_COMPARED_CHARS = 2000
_CORRECTION = re.compile(r"Correction: (?P<text>.+) \(replaces “(?P<old>[^“”]*)”\)")


def entry_line(proposal: Proposal) -> str:
    text, source = proposal.text, proposal.sources[0]
    if proposal.corrects:
        cited = re.sub("[“”]", '"', shorten(proposal.corrects, _CITED_CHARS))
        text = f"Correction: {text} (replaces “{cited}”)"
    inner_path = posixpath.relpath(source.path, proposal.workspace)
    return f"- {text} {promotion_marker(proposal.id, inner_path, source.line)}"


def spans_of(document: Document, promotion_id: str) -> list[range]:
    """The line numbers of each live copy. Lines that the agent ran on after the marker are not part of it."""
    spans = []
    for number, line in enumerate(document.lines if promotion_id in document.text else (), 1):
        if promotion_id in line and promotion_id in ids_in(line):
            block = document.block_at(number)
            if block and block.kind == "text":
                spans.append(range(block.line if block.opens_item else number, number + 1))
    return spans


def wording_in(document: Document | None, promotion_id: str) -> tuple[str, str | None] | None:
    """The promotion's text as it stands there, and the entry that it corrects."""
    if document is None or not (spans := spans_of(document, promotion_id)):
        return None
    source = PROMOTION_MARKER.sub("", document.source(spans[0][0], spans[0][-1]))
    text = re.sub(r"^[-*+] ", "", " ".join(source.split()))
    correction = _CORRECTION.fullmatch(text)
    return (correction["text"], correction["old"]) if correction else (text, None)


def located(source: Source, text: str, note: Document) -> Source:
    """Where the source is now: a note can gain or lose lines while its proposal waits."""
    words = frozenset(split_words(text))

    def likeness(place: Source) -> float:
        return overlap(words, frozenset(split_words(note.source(place.line, place.end)[:_COMPARED_CHARS])))

    places = [source, *(source._replace(line=block.line, end=block.end) for block in note.blocks)]
    return max(places, key=likeness)
