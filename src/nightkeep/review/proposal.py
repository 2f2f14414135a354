"""A change of memory that is offered to the operator, with its evidence, and how several are grouped."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol, TypeVar

from nightkeep.git.snapshot import is_within
from nightkeep.text.strings import digest, squash

Kind = Literal["add", "replace", "merge", "retire"]
DREAM = "dream"
READER = "reader"
_VERBS = {"replace": "Correct to", "merge": "Merge into", "retire": "Retire"}
_SOURCES_NAMED = 3
# What takes entries out comes first, since it makes room for the rest.
KINDS: tuple[Kind, ...] = ("replace", "merge", "retire", "add")


class Source(NamedTuple):
    path: str  # relative to the repository's root
    line: int
    end: int

    @property
    def span(self) -> range:
        return range(self.line, self.end + 1)


class Proposal(NamedTuple):
    """One change, from the night that it is proposed until after it is decided.

    Once it has left the queue, only its id, workspace and text are still known. The text is empty if only the
    ledger remembers the fact.
    """

    id: str  # 12 hex digits, the same on every run and in every clone
    workspace: str
    text: str = ""  # on one line, fit to follow "- " in MEMORY.md. Of a `retire`, its first target's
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
    kind: Kind = "add"
    reason: str = ""  # why its targets go, in a word or two such as "expired", which the archive uses too
    targets: tuple[Source, ...] = ()  # the entries that it takes out, all of one file
    marks: tuple[str, ...] = ()  # by which each is found again: see targets.py
    old: tuple[str, ...] = ()  # the text of each, on one line
    is_reworded: bool = False  # by a person on the branch, who vouches for words that no note has

    @property
    def target_path(self) -> str:
        return self.targets[0].path

    @property
    def has_evidence(self) -> bool:
        """Whether it rests on other lines than its own targets."""
        return self.kind == "add" or bool(self.basis or self.corrects)

    @property
    def summary(self) -> str:
        """Its text, with what is done unless it is added."""
        more = f" (and {len(self.targets) - 1:,} more)" if self.kind == "retire" and self.targets[1:] else ""
        return self.text if self.kind == "add" else f"{_VERBS[self.kind]}: {self.text}{more}"


def proposal_id(workspace: str, text: str) -> str:
    return digest(f"{workspace}\n{squash(text)}", 12)


def places(sources: Sequence[Source]) -> str:
    """Name the first few sources as PATH:LINE, and count the rest."""
    named = ", ".join(f"{source.path}:{source.line}" for source in sources[:_SOURCES_NAMED])
    more = len(sources) - _SOURCES_NAMED
    return f"{named} and {more:,} more" if more > 0 else named


# Groups: proposals of one kind from one source, which are shown together and can be decided at once


class _Proposed(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def sources(self) -> tuple[Source, ...]: ...


_Member = TypeVar("_Member", bound=_Proposed)


class Group(NamedTuple):
    kind: Kind
    source: str  # the file that shows why, which is the entry's own if it needs no other

    def title(self, count: int, source: str = "") -> str:
        """Name it. `source` is the path as a chat or a web page must spell it."""
        return f"{count:,} to {self.kind}, from {source or self.source}"


class Wanted(NamedTuple):
    """Picks groups. A part that is empty picks all."""

    kinds: Sequence[str] = ()
    sources: Sequence[str] = ()  # files or folders, from the repository's root

    def has(self, proposal: _Proposed) -> bool:
        kind, source = group_of(proposal)
        return is_within(source, self.sources) and (not self.kinds or kind in self.kinds)


EVERY_GROUP = Wanted()


def group_of(proposal: _Proposed) -> Group:
    return Group(proposal.kind, proposal.sources[0].path)


def grouped(proposals: Iterable[_Member]) -> dict[Group, list[_Member]]:
    """Return them by group. Within a kind, and within a group, the queue's order is kept."""
    groups: dict[Group, list[_Member]] = {}
    for proposal in sorted(proposals, key=lambda proposal: KINDS.index(proposal.kind)):
        groups.setdefault(group_of(proposal), []).append(proposal)
    return groups


def in_groups(proposals: Iterable[_Member]) -> list[_Member]:
    return [proposal for members in grouped(proposals).values() for proposal in members]
