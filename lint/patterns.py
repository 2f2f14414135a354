"""Regular expressions that cost nothing until used: compiling every rule's would double a hook's time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache


def lazy(pattern: str) -> Callable[[], re.Pattern[str]]:
    return cache(lambda: re.compile(pattern))


def mentions(text: str, cues: Iterable[str]) -> bool:
    """A substring search is far quicker than any pattern, so it decides whether one is worth running."""
    return any(map(text.__contains__, cues))
