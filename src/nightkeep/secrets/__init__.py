"""Finding credentials in text, and masking them.

There are two strictnesses. `find_secrets` is precise, since what it finds stops a commit and costs a person's
time. `find_likely_secrets` adds what only may be a credential, and decides what is never shown or proposed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from nightkeep.secrets.labels import WEAK_CUES, labelled_values, lowered
from nightkeep.secrets.shapes import CERTAIN, LIKELY, SURE, Shape, shaped_values
from nightkeep.text.strings import CueFinder, decode, encode, mentions

MASK = "[secret]"
_WAIVERS = ("nightkeep:allow secret", "gitleaks:allow", "pragma: allowlist secret")
_SURE_OR_LIKELY = SURE + LIKELY
_UTF16 = ("utf-16-le", "utf-16-be")
_START = itemgetter(1)


Place = tuple[str, int, int]  # a secret's kind, start and end, which may be stored, since they hold no text


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    value: str  # without white space, so that it is the same credential however it is wrapped
    lines: range

    @property
    def description(self) -> str:
        return f"holds a credential: {self.kind}"


def find_secrets(text: str) -> Iterator[Secret]:
    """Return what is surely a credential, in order and never overlapping."""
    return _find(text, SURE)


def find_likely_secrets(text: str) -> Iterator[Secret]:
    """Return the sure credentials and all else that may be one, in order and never overlapping."""
    return _find(text, _SURE_OR_LIKELY)


def may_hold_secret(text: str, title: str = "") -> bool:
    """Return whether text may never be proposed. `title` is the heading or label that it stands under."""
    lead = f"# {title}\n" if title else ""
    return any(secret.end > len(lead) for secret in find_likely_secrets(lead + text))


def secrets_at(text: str, places: Iterable[Place]) -> Iterator[Secret]:
    """Yield the secret at each of these places, which are in order."""
    line, position = 1, 0
    for kind, start, end in places:
        line, position = line + text.count("\n", position, start), start
        lines = range(line, line + text.count("\n", start, end - 1) + 1)
        yield Secret(kind, start, end, "".join(text[start:end].split()), lines)


def unwaived_secrets(text: str, *, only_certain: bool = False) -> Iterator[Secret]:
    """Yield what the `secret` rule refuses: the sure credentials on lines that have no waiver.

    `only_certain` is for text that is not memory, such as source code, where a label proves nothing.
    """
    lines = ["", *text.replace("\0", "").split("\n")]  # UTF-16 has a NUL beside each letter of a waiver
    for secret in _find(text, CERTAIN if only_certain else SURE):
        header = lines[secret.lines.start - 1] if secret.kind == "private key" else ""
        if not mentions(header + lines[secret.lines.start], _WAIVERS):
            yield secret


def mask_secrets(text: str, *, only_sure: bool = False) -> str:
    """Return the same lines, with `[secret]` for each likely credential.

    `only_sure` masks just what the rule refuses. It is for text that is stored or written back, where
    masking a harmless word would lose it.
    """
    parts, position = [], 0
    for _, start, end, _, _ in unwaived_secrets(text) if only_sure else find_likely_secrets(text):
        parts += [text[position:start], "\n".join([MASK] * (text.count("\n", start, end) + 1))]
        position = end
    return "".join([*parts, text[position:]])


def _find(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    places = _find_in_reading(text, shapes)
    if "\0" in text:
        places = sorted([*places, *_find_in_wide_text(text, shapes)], key=_START)
    merged: list[Place] = []
    for kind, start, end in places:
        if merged and start < merged[-1][2]:
            kind, start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((kind, start, end))
    return secrets_at(text, merged)


def _find_in_wide_text(text: str, shapes: tuple[Shape, ...]) -> Iterator[Place]:
    """Yield each whole line with a secret in UTF-16, which PowerShell's `>>` can start at any byte."""
    data = encode(re.sub(r"[\ud800-\udc7f\udd00-\udfff]", "?", text))  # these stand for no byte
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    readings = [(decode(data.replace(b"\0", b"")), "utf-8")]
    readings += [(data[skip:].decode(codec, "replace"), codec) for codec in _UTF16 for skip in (0, 1)]
    for reading, codec in readings:
        line = position = 0
        for kind, start, end in _find_in_reading(reading, shapes):
            line, position = line + _line_feeds(reading[position:start], codec), start
            first, stop = starts[line], starts[line + _line_feeds(reading[start:end], codec) + 1] - 1
            if "\0" in text[first:stop]:
                yield kind, first, stop


def _line_feeds(text: str, codec: str) -> int:
    """Count line feeds as git does, by the byte, which in UTF-16 is also half of some letters."""
    return text.encode(codec, "replace").count(b"\n")


def _find_in_reading(text: str, shapes: tuple[Shape, ...]) -> list[Place]:
    found = _cues().lines_in(lowered(text))
    labelled = () if shapes is CERTAIN else labelled_values(text, found, only_sure=shapes is SURE)
    return sorted([*shaped_values(text, found, shapes), *labelled], key=_START)


@cache
def _cues() -> CueFinder:
    return CueFinder(WEAK_CUES.union(*(shape.cues for shape in _SURE_OR_LIKELY)))
