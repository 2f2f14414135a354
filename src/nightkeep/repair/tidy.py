"""The edit of MEMORY.md that `rewrite --tidy` prepares."""

from __future__ import annotations

from itertools import pairwise

from nightkeep.agents.openclaw.promotions import HEADINGS, MARKER_START
from nightkeep.lint.duplicates import exact_duplicates
from nightkeep.lint.fix import strippable_lines
from nightkeep.markdown.document import Document, heading_lines
from nightkeep.markdown.splice import without_lines
from nightkeep.workspace.settings import Settings


def tidied(document: Document, settings: Settings) -> bytes:
    """Without residue and later copies of an entry, nor the markers and promotion headings they leave."""
    while dropped := strippable_lines(document, settings.profile) or _copies(document, settings):
        dropped |= _markers_of(dropped, document.lines)
        dropped |= _emptied_headings(dropped, document)
        document = Document(without_lines(document, dropped), document.path)
    return document.data


def _copies(document: Document, settings: Settings) -> set[int]:
    entries = (copy.entry for copy in exact_duplicates(document, settings, match_case=True))
    # A numbered step is part of its list, whatever another list says.
    unnumbered = (
        entry
        for entry in entries
        if not document.lines[entry.line - 1].lstrip()[:1].isdigit() or not entry.blocks[0].depth
    )
    return {number for entry in unnumbered for number in range(entry.line, entry.end + 1)}


def _markers_of(dropped: set[int], lines: list[str]) -> set[int]:
    markers = set()
    for number in dropped:
        while (
            (number := number - 1)
            and lines[number - 1].startswith(MARKER_START)
            and lines[number - 1].rstrip().endswith("-->")
        ):
            markers.add(number)
    return markers


def _emptied_headings(dropped: set[int], document: Document) -> set[int]:
    lines, emptied = document.lines, set()
    for start, stop in pairwise([*heading_lines(document), len(lines) + 1]):
        body = {number for number in range(start + 1, stop) if lines[number - 1].strip()}
        if body and body <= dropped and lines[start - 1].lstrip("# ").lower().startswith(HEADINGS):
            emptied.add(start)
    return emptied
