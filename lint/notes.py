"""What kind of note a file is, how long it is, and which of its lines say the same thing."""

from __future__ import annotations

import unicodedata

from nightkeep.lint.patterns import lazy
from nightkeep.workspace.document import Document
from nightkeep.workspace.settings import Settings
from nightkeep.workspace.text import decode

_HEADER_BYTES = 600
_SESSION_HEADER = lazy(
    r"(?is)\s*(?:<!--[^\n]*-->\s*)*#\s+session:\s*(?:\d{4}-\d\d-\d\d\s+\d\d:\d\d|.*\bsession\s+(?:key|id)\b)"
)
_LIST_MARKER = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_NUMBER_OR_ID = lazy(
    r"(?<![a-z0-9])(?=[a-f]{0,40}\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,}){0,4}(?![a-z0-9])"
    r"|\d+(?:[-:.,/t]\d+){0,8}(?: ?[ap]m\b|z\b)?"
)


def line_count(document: Document) -> int:
    """As `wc -l` counts."""
    return document.data.count(b"\n")


def is_transcript(document: Document) -> bool:
    """Whether OpenClaw saved this note from a chat, so that its length and wording are nobody's choice."""
    header = decode(document.data[:_HEADER_BYTES])
    return "session:" in header.lower() and bool(_SESSION_HEADER().match(header))


def line_limit(note: Document, settings: Settings) -> int | None:
    return settings.max_transcript_lines if is_transcript(note) else settings.max_note_lines


def without_list_marker(line: str) -> str:
    return _LIST_MARKER().sub("", line, count=1).rstrip()


def template_of(text: str) -> str:
    """The line in lower case, with `#` for each number, time and id."""
    words = " ".join(unicodedata.normalize("NFC", without_list_marker(text)).lower().split())
    return _NUMBER_OR_ID().sub("#", words)
