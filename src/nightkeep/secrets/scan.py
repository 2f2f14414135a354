"""Finding credentials in text, and masking them.

There are two strictnesses. `find_secrets` is precise, since what it finds stops a commit and costs a person's
time. `find_likely_secrets` adds what only may be a credential, and decides what is never shown or proposed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from nightkeep.secrets.labels import WEAK_CUES, labelled_values, lowered
from nightkeep.secrets.shapes import CERTAIN, LIKELY, SURE, Shape, shaped_values
from nightkeep.text.cues import CueFinder
from nightkeep.text.strings import decode, encode, mentions

MASK = "[secret]"
_WAIVERS = ("nightkeep:allow secret", "gitleaks:allow", "pragma: allowlist secret")
_SURE_OR_LIKELY = SURE + LIKELY
_UTF16 = ("utf-16-le", "utf-16-be")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int

    @property
    def description(self) -> str:
        return f"holds a credential: {self.kind}"

    def value_in(self, text: str) -> str:
        """Return it without white space, so that it is the same credential however it is wrapped."""
        return "".join(text[self.start : self.end].split())


class Credential(NamedTuple):
    """A secret that the rule refuses."""

    secret: Secret
    value: str
    lines: range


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


def with_line_numbers(text: str, secrets: Iterable[Secret]) -> Iterator[tuple[Secret, range]]:
    """Yield each of a text's secrets with the numbers of its lines."""
    line, position = 1, 0
    for secret in secrets:
        line, position = line + text.count("\n", position, secret.start), secret.start
        yield secret, range(line, line + text.count("\n", secret.start, secret.end - 1) + 1)


def unwaived_secrets(text: str, *, only_certain: bool = False) -> Iterator[Credential]:
    """Yield what the `secret` rule refuses: the sure credentials on lines that have no waiver.

    `only_certain` is for text that is not memory, such as source code, where a label proves nothing.
    """
    lines = ["", *text.replace("\0", "").split("\n")]  # UTF-16 has a NUL beside each letter of a waiver
    for secret, numbers in with_line_numbers(text, _find(text, CERTAIN if only_certain else SURE)):
        header = lines[numbers.start - 1] if secret.kind == "private key" else ""
        if not mentions(header + lines[numbers.start], _WAIVERS):
            yield Credential(secret, secret.value_in(text), numbers)


def mask_secrets(text: str, *, only_sure: bool = False) -> str:
    """Return the same lines, with `[secret]` for each likely credential.

    `only_sure` masks just what the rule refuses. It is for text that is stored or written back, where
    masking a harmless word would lose it.
    """
    secrets = (found.secret for found in unwaived_secrets(text)) if only_sure else find_likely_secrets(text)
    parts, position = [], 0
    for _, start, end in secrets:
        parts += [text[position:start], "\n".join([MASK] * (text.count("\n", start, end) + 1))]
        position = end
    return "".join([*parts, text[position:]])


def _find(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    found = list(_find_in_reading(text, shapes))
    if "\0" in text:
        found += _find_in_wide_text(text, shapes)
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return iter(merged)


def _find_in_wide_text(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    """Yield each whole line with a secret in UTF-16, which PowerShell's `>>` can start at any byte."""
    data = encode(re.sub(r"[\ud800-\udc7f\udd00-\udfff]", "?", text))  # these stand for no byte
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    readings = [(decode(data.replace(b"\0", b"")), "utf-8")]
    readings += [(data[skip:].decode(codec, "replace"), codec) for codec in _UTF16 for skip in (0, 1)]
    for reading, codec in readings:
        line = position = 0
        for kind, start, end in sorted(_find_in_reading(reading, shapes), key=lambda secret: secret.start):
            line, position = line + _line_feeds(reading[position:start], codec), start
            first, stop = starts[line], starts[line + _line_feeds(reading[start:end], codec) + 1] - 1
            if "\0" in text[first:stop]:
                yield Secret(kind, first, stop)


def _line_feeds(text: str, codec: str) -> int:
    """Count line feeds as git does, by the byte, which in UTF-16 is also half of some letters."""
    return text.encode(codec, "replace").count(b"\n")


def _find_in_reading(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    found = _cues().lines_in(lowered(text))
    yield from map(Secret._make, shaped_values(text, found, shapes))
    if shapes is not CERTAIN:
        yield from map(Secret._make, labelled_values(text, found, only_sure=shapes is SURE))


@cache
def _cues() -> CueFinder:
    return CueFinder(WEAK_CUES.union(*(shape.cues for shape in _SURE_OR_LIKELY)))
