"""A fact that is offered for MEMORY.md, with where it comes from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple

from nightkeep.text.strings import encode, squash

DREAM = "dream"
_SOURCES_NAMED = 3


class Source(NamedTuple):
    path: str  # relative to the repository's root
    line: int
    end: int


class Proposal(NamedTuple):
    id: str  # 12 hex digits, the same on every run and in every clone
    workspace: str
    text: str  # on one line, fit to follow "- " in MEMORY.md
    score: float
    sources: tuple[Source, ...]  # the first is where `text` comes from
    route: Literal["stated", "recurring"]
    signals: Mapping[str, float]  # durability and the six signals
    corrects: str | None = None  # the text of the entry in MEMORY.md that it contradicts
    why: str = ""  # one line for the operator
    proposed_by: str = DREAM
    basis: tuple[str, ...] = ()  # a hash of each line that it rests on, if `text` may be in no note
    rewords: str = ""  # the fingerprint of the note's own statement, if `text` says it in other words


def proposal_id(workspace: str, text: str) -> str:
    return sha256(encode(f"{workspace}\n{squash(text)}")).hexdigest()[:12]


def places(sources: Sequence[Source]) -> str:
    named = ", ".join(f"{source.path}:{source.line}" for source in sources[:_SOURCES_NAMED])
    return named + (f" and {len(sources) - _SOURCES_NAMED:,} more" if len(sources) > _SOURCES_NAMED else "")
