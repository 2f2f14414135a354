"""Proposals of one kind from one source, which are shown together and can be decided at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from nightkeep.git.snapshot import is_within
from nightkeep.review.proposal import Kind, Source

# What takes entries out comes first, since it makes room for the rest.
KINDS: tuple[Kind, ...] = ("replace", "merge", "retire", "add")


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
        is_from = is_within(source, self.sources)
        return is_from and (not self.kinds or kind in self.kinds)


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
