"""Finding credentials in text, and masking them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.lint.patterns import lazy, mentions
from nightkeep.lint.secret_layouts import passwords_by_layout
from nightkeep.lint.secret_patterns import SHAPES, Shape

MASK = "[secret]"
_SHORTEST_KEY = 16

# A line from the middle of a private key, which an excerpt may show without the header that marks it.
_KEY_MATERIAL = lazy(r"(?m)^([ \t>]*+)(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?=\r?$)")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """In order, and never overlapping."""
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    long_words = _long_words(lowered)
    found = [
        secret
        for shape in SHAPES
        if mentions(long_words if shape.proof == "token" else lowered, shape.cues)
        for secret in _matches(shape, text, lowered)
    ]
    found += [Secret("password", *span) for span in passwords_by_layout(text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return iter(merged)


def mask_secrets(text: str) -> str:
    """The same lines, with `[secret]` for each credential."""
    parts, position = [], 0
    for _, start, end in find_secrets(text):
        parts += [text[position:start], "\n".join([MASK] * (text.count("\n", start, end) + 1))]
        position = end
    masked = "".join([*parts, text[position:]])
    if any(len(word) in (64, 70) for word in masked.split()):
        return _KEY_MATERIAL().sub(rf"\1{MASK}", masked)
    return masked


def _long_words(text: str) -> str:
    return " ".join([word for word in text.split() if len(word) >= _SHORTEST_KEY])


def _matches(shape: Shape, text: str, lowered: str) -> Iterator[Secret]:
    spans = [(0, len(text))] if shape.kind == "private key" else _lines_with(shape.cues, lowered)
    for start, end in spans:
        if shape.proof == "key" and not _long_words(text[start:end]):
            continue
        for match in re.compile(shape.pattern).finditer(text, start, end):
            from nightkeep.lint.secret_values import credible_value  # most commits never get here

            if value := credible_value(match, shape.proof):
                yield Secret(shape.kind, match.start(1), match.start(1) + len(value))


def _lines_with(cues: tuple[str, ...], text: str) -> set[tuple[int, int]]:
    spans = set()
    for cue in cues:
        end = 0
        while (position := text.find(cue, end)) >= 0:
            line_end = text.find("\n", position)
            end = len(text) if line_end < 0 else line_end
            spans.add((text.rfind("\n", 0, position) + 1, end))
    return spans
