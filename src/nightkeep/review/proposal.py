"""A fact that is offered for MEMORY.md, with where it comes from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Source(NamedTuple):
    path: str  # relative to the repository's root
    line: int
    end: int


class Proposal(NamedTuple):
    id: str  # 12 hex digits, the same on every run and in every clone
    workspace: str
    text: str  # note text on one line, fit to follow "- " in MEMORY.md
    score: float
    sources: tuple[Source, ...]  # the first is where `text` comes from
    route: Literal["stated", "recurring"]
    signals: Mapping[str, float]  # durability and the six signals
    corrects: str | None = None  # the text of the entry in MEMORY.md that it contradicts
