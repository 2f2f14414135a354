"""Choosing a night's proposals from all that were found, so that together they are safe to accept."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import chain, islice, zip_longest
from typing import Literal

from nightkeep.delta.diff import WIPE_SHARE
from nightkeep.delta.information import terms_in
from nightkeep.dream.tidy import NO_ROOM, least_worth
from nightkeep.dream.tidy.page import words_in
from nightkeep.markdown.document import Document
from nightkeep.review.placement import HEADING_LINE, entry_line
from nightkeep.review.proposal import DREAM, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.review.targets import as_found_in, targetable, tidy_proposal, wording_of, words_of
from nightkeep.text.prose import plain
from nightkeep.text.similarity import size_in_words
from nightkeep.workspace.discovery import Workspace


def queued_in(queue: Queue, root: str, dropped: Collection[str] = ()) -> list[Proposal]:
    """Return the proposals that a workspace has in the queue, apart from the `dropped`."""
    queued = queue.having("pending", "waiting")
    return [proposal for proposal in queued if proposal.workspace == root and proposal.id not in dropped]


class Selection:
    """One workspace's queue, and what has been chosen to join it."""

    def __init__(
        self,
        queue: Queue,
        workspace: Workspace,
        queued: Sequence[Proposal],
        only: Literal["new", "tidy"] | None = None,
    ) -> None:
        self._queue, self._workspace, self._only = queue, workspace, only
        self._memory, self._spared = queue.memory(workspace.root), queue.spared()
        self._chosen: list[Proposal] = []
        self._going: set[tuple[str, int]] = set()  # the lines that some proposal takes out
        self._cited: set[tuple[str, int]] = set()  # and those that one rests on, which must stay
        self._taken: Counter[str] = Counter()  # the words that leave each file
        for proposal in queued:
            self._count(as_found_in(self._file_of(proposal), proposal))

    def choose(
        self, facts: Iterable[Proposal], faults: Iterable[Proposal], limit: int, today: date
    ) -> tuple[Proposal, ...]:
        """Return up to `limit` of them, and what to retire if MEMORY.md would have no room for the new facts.

        New facts and the other kinds take turns, so that neither crowds the other out.
        """
        start = len(self._chosen)
        unseen = [self.as_correction(one) for one in facts if not self._queue.has_seen(one.id)]
        adding = [one for one in unseen if not one.targets and self._only != "tidy"]
        tidying = chain((one for one in unseen if one.targets), faults if self._only != "new" else ())
        turns = filter(None, chain.from_iterable(zip_longest(filter(self._fits, tidying), adding)))
        for proposal in islice(
            (one for one in turns if all(one.id != old.id for old in self._chosen)), limit
        ):
            self._count(proposal)
        if self._only is None and not self._has_room():
            self._make_room(today)
        return tuple(sorted(self._chosen[start:], key=lambda proposal: not proposal.targets))

    def _make_room(self, today: date) -> None:
        """Choose the entries that are least worth loading, until there is room or a queue's worth of them."""
        fitting = filter(self._fits, least_worth(self._queue.layout, self._workspace, today))
        offered = sum(one.reason == NO_ROOM for one in self._chosen)
        for proposal in islice(fitting, max(0, self._workspace.settings.dream.max_pending - offered)):
            self._count(proposal)
            if self._has_room():
                break

    def as_correction(self, proposal: Proposal) -> Proposal:
        """Return a fact that contradicts a whole entry as that entry's `replace`, and others as they are."""
        if proposal.targets or not proposal.corrects or self._only == "new":
            return proposal
        old = [entry for entry in targetable(self._memory) if plain(wording_of(entry)) == proposal.corrects]
        root, text = self._workspace.root, proposal.text
        new = tidy_proposal("replace", root, self._memory, old, "superseded", proposal.why, text)
        if len(old) != 1 or not new or not self._fits(new._replace(id=proposal.id)):
            return proposal
        return proposal._replace(
            kind=new.kind, reason=new.reason, targets=new.targets, marks=new.marks, old=new.old
        )

    def _fits(self, proposal: Proposal) -> bool:
        """Return whether it is new, and its targets are free to go and leave three quarters of their file."""
        lines, document = _lines(proposal.targets), self._file_of(proposal)
        is_claimed = lines & (self._going | self._cited) or self._evidence(proposal) & self._going
        if self._queue.has_seen(proposal.id) or is_claimed or words_of(proposal.marks) & self._spared:
            return False
        taken = self._taken[document.path]
        is_one_entry = not taken and len(proposal.targets) == 1 and len(document.entries) > 1
        return is_one_entry or taken + self._words_lost(proposal) <= WIPE_SHARE * words_in(document)

    def _count(self, proposal: Proposal) -> None:
        self._chosen.append(proposal)
        if proposal.targets:
            self._going |= _lines(proposal.targets)
            self._cited |= self._evidence(proposal)
            self._taken[proposal.targets[0].path] += round(self._words_lost(proposal))

    def _evidence(self, proposal: Proposal) -> set[tuple[str, int]]:
        return _lines(proposal.sources) - _lines(proposal.targets)

    def _words_lost(self, proposal: Proposal) -> float:
        """Residue is no information, and neither is a repeat that `dream` itself has found."""
        if proposal.reason == "repeated" and proposal.proposed_by == DREAM:
            return 0
        residue = self._workspace.profile.residue_lines(self._file_of(proposal))
        new = frozenset() if proposal.kind == "retire" else terms_in(proposal.text)
        twins = proposal.sources if proposal.reason == "repeated" and proposal.has_evidence else ()
        kept = new.union(
            *(terms_in(self._queue.head.document_or_empty(path).source(*lines)) for path, *lines in twins)
        )
        old = (
            text
            for target, text in zip(proposal.targets, proposal.old, strict=False)
            if target.line not in residue
        )
        lost = sum(size_in_words(terms_in(text) - kept) for text in old)
        # A correction puts new words in the place of the old.
        return max(0, lost - size_in_words(new.difference(*map(terms_in, proposal.old))))

    def _has_room(self) -> bool:
        """Return whether MEMORY.md would leave the agent room to write, were all that is chosen accepted."""
        memory, settings = self._memory, self._workspace.settings
        staying = [line for n, line in enumerate(memory.lines, 1) if (memory.path, n) not in self._going]
        written = (
            one for one in self._chosen if one.kind != "retire" and self._file_of(one).path == memory.path
        )
        added = [entry_line(one._replace(corrects=None) if one.targets else one, settings) for one in written]
        heading = ["", HEADING_LINE, ""] if added else []
        return self._queue.load(self._workspace.root, "\n".join([*staying, *heading, *added])).leaves_room

    def _file_of(self, proposal: Proposal) -> Document:
        return (
            self._queue.head.document_or_empty(proposal.targets[0].path) if proposal.targets else self._memory
        )


def _lines(places: Iterable[Source]) -> set[tuple[str, int]]:
    return {(path, number) for path, first, last in places for number in range(first, last + 1)}
