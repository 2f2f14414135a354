"""Telling which lines are one template, filled in with other numbers."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from nightkeep.text.strings import BOM, lazy, with_line_feeds

# What templates differ in, roughly: deleting these is far quicker than working out each text's template.
_VARIABLE = b"0123456789abcdefpmtz-*+:.,/) \t\r"
_LIST_MARKER = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_NUMBER_OR_ID = lazy(
    r"(?<![a-z0-9])(?=[a-f]{0,40}\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,}){0,4}(?![a-z0-9])"
    r"|\d+(?:[-:.,/t]\d+){0,8}(?: ?[ap]m\b|z\b)?"
)


def without_list_marker(line: str) -> str:
    return _LIST_MARKER().sub("", line, count=1).rstrip()


def template_of(text: str) -> str:
    """Return the line in lower case, with `#` for each number, time and id."""
    words = " ".join(unicodedata.normalize("NFC", without_list_marker(text)).lower().split())
    return _NUMBER_OR_ID().sub("#", words)


def find_templates(texts: Sequence[str], least: int) -> dict[str, list[int]]:
    """Return each template that at least `least` of the texts fill in, with their indexes. Copies count."""
    rough = [text.lower().encode(errors="replace").translate(None, _VARIABLE) for text in texts]
    counts, groups = Counter(rough), defaultdict(list)
    for index, letters in enumerate(rough):
        if letters and counts[letters] >= least:
            groups[template_of(texts[index])].append(index)
    return {template: indexes for template, indexes in groups.items() if len(indexes) >= least}


def rough_lines(data: bytes) -> list[bytes]:
    """Return a form of each line that is equal wherever the template is. It needs no pattern."""
    text = with_line_feeds(data).removeprefix(BOM).lower()
    return list(filter(None, text.translate(None, _VARIABLE).split(b"\n")))
