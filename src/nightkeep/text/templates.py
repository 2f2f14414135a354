"""Telling which lines are one template, filled in with other numbers."""

from __future__ import annotations

import unicodedata

from nightkeep.text.strings import lazy

_LIST_MARKER = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_NUMBER_OR_ID = lazy(
    r"(?<![a-z0-9])(?=[a-f]{0,40}\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,}){0,4}(?![a-z0-9])"
    r"|\d+(?:[-:.,/t]\d+){0,8}(?: ?[ap]m\b|z\b)?"
)


def without_list_marker(line: str) -> str:
    return _LIST_MARKER().sub("", line, count=1).rstrip()


def template_of(text: str) -> str:
    """The line in lower case, with `#` for each number, time and id."""
    words = " ".join(unicodedata.normalize("NFC", without_list_marker(text)).lower().split())
    return _NUMBER_OR_ID().sub("#", words)
