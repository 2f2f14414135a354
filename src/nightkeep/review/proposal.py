"""A fact that is offered for MEMORY.md, with where it comes from."""

from collections.abc import Mapping, Sequence
from datetime import date
from hashlib import sha256
from types import MappingProxyType
from typing import NamedTuple

from nightkeep.text.strings import encode, squash

DREAM = "dream"
_SOURCES_NAMED = 3


class Source(NamedTuple):
    path: str  # relative to the repository's root
    line: int
    end: int


class Proposal(NamedTuple):
    """One fact, from the night that it is proposed until after it is decided.

    Once it has left the queue, only its id, workspace and text are still known. The text is empty if only the
    ledger remembers the fact.
    """

    id: str  # 12 hex digits, the same on every run and in every clone
    workspace: str
    text: str = ""  # on one line, fit to follow "- " in MEMORY.md
    score: float = 0
    sources: tuple[Source, ...] = ()  # the first is where `text` comes from
    route: str = "stated"  # or "recurring"
    signals: Mapping[str, float] = MappingProxyType({})  # durability and the six signals
    corrects: str | None = None  # the text of the entry in MEMORY.md that it contradicts
    why: str = ""  # one line for the operator
    proposed_by: str = DREAM
    basis: tuple[str, ...] = ()  # a hash of each line that it rests on, if `text` may be in no note
    rewords: str = ""  # the fingerprint of the note's own statement, if `text` says it in other words
    night: date = date.min  # when it entered the queue
    commit: str = ""  # the commit on nightkeep/dreams that holds it; empty once a person has reworded it


def proposal_id(workspace: str, text: str) -> str:
    return sha256(encode(f"{workspace}\n{squash(text)}")).hexdigest()[:12]


def places(sources: Sequence[Source]) -> str:
    """Name the first few sources as PATH:LINE, and count the rest."""
    named = ", ".join(f"{source.path}:{source.line}" for source in sources[:_SOURCES_NAMED])
    more = len(sources) - _SOURCES_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
