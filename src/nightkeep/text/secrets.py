"""Finding credentials in text, and masking them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.text.secret_shapes import SHAPES, Shape
from nightkeep.text.strings import lazy, mentions

MASK = "[secret]"
_SHORTEST_KEY = 16

# A line from the middle of a private key, which an excerpt may show without the header that marks it.
_KEY_MATERIAL = lazy(r"(?m)^([ \t>]*+)(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?=\r?$)")

_CUES = ("password", "passwort", "passphrase", "密码", "密碼", "пароль", "contraseña", "senha")
_CHILD = lazy(r"[ \t]+(?:[-*+] +)?`?([!-_a-~]{4,80})`?\s*")
_CELL = lazy(r"\s*`?([!-_a-{}~]{4,80})`?\s*")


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
            from nightkeep.text.secret_values import credible_value  # most commits never get here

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


def passwords_by_layout(text: str) -> Iterator[tuple[int, int]]:
    """The span of each."""
    if not mentions(text.lower(), _CUES):
        return
    from nightkeep.text.secret_values import credible_value

    position, column, is_under_label = 0, None, False
    for line in text.split("\n"):
        cells = line.split("|") if line.lstrip().startswith("|") else []
        match = _CHILD().fullmatch(text, position, position + len(line)) if is_under_label else None
        if not cells:
            column = None
        elif column is None:
            column = next((index for index, cell in enumerate(cells) if _ends_in_label(cell)), -1)
        elif 0 < column < len(cells):
            start = position + sum(len(cell) + 1 for cell in cells[:column])
            match = _CELL().fullmatch(text, start, start + len(cells[column]))
        if match and (value := credible_value(match, "password")):
            yield match.start(1), match.start(1) + len(value)
        label = line.rstrip("* \r")
        is_under_label = label.endswith((":", "：")) and _ends_in_label(label[:-1])
        position += len(line) + 1


def _ends_in_label(text: str) -> bool:
    return text.rstrip("*_ ").lower().endswith(_CUES)
