"""What planning a night gives to the code that commits and reviews it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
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


class NearMiss(NamedTuple):
    text: str
    source: Source
    reason: str  # the gate that stopped it


class Night(NamedTuple):
    workspace: str
    day: date
    notes_read: int
    proposals: tuple[Proposal, ...]  # best first
    themes: tuple[str, ...]
    near_misses: tuple[NearMiss, ...]
    noise: Mapping[str, Mapping[str, int]]  # why entries were dropped, then how many from each note
    why_nothing: str = ""  # for a night without proposals
