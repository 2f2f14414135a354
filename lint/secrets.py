"""Finding credentials in text, and masking them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"\b(?:sk-|ghp_|github_pat_|xox[bp]-|AKIA|AIza)[\w-]{16,}")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    return (Secret("API token", *match.span()) for match in _TOKEN.finditer(text))


def mask_secrets(text: str) -> str:
    return _TOKEN.sub("[secret]", text)
