"""The entries that OpenClaw's own dreaming put into MEMORY.md."""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.markdown.document import Document
from nightkeep.text.strings import lazy, strip_comments
from nightkeep.text.templates import without_list_marker

MARKER_START = "<!-- openclaw-memory-"
HEADINGS = ("promoted from short-term memory", "consolidated memory")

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
    """What an entry says, without the comments, scores and source that a promotion adds."""
    words = strip_comments(text)
    return _TRAILER().sub("", words).rstrip() if "[score=" in words or "#L" in words else words


def promoted_text(line: str) -> str:
    return without_provenance(without_list_marker(line))
