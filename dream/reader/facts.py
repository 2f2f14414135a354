"""The reader's picks as `add` proposals. They pass the screens and gates of `propose`."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from nightkeep.dream.night import NEAR_MISSES, NearMiss, Night, Sleep
from nightkeep.dream.propose import Picks, Vetted, lines_text, own_words
from nightkeep.dream.reader.calls import Replies
from nightkeep.dream.reader.prompt import Page, pages_of
from nightkeep.errors import Refusal
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.review.evidence import source_stands, with_evidence
from nightkeep.review.proposal import READER, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.similarity import REPEATS, coverage, relate
from nightkeep.text.strings import printable
from nightkeep.text.words import terms_of

_SAME_SUBJECT = 0.2  # of a wording's terms, those that its lines must have, or the reader has miscounted

_Place = tuple[Page, Source]


def read_night(queue: Queue, sleep: Sleep, replies: Replies, limit: int, queued: Sequence[Proposal]) -> Night:
    """Return up to `limit` of the picks: the newest first."""
    night = sleep.empty_night()._replace(why_nothing="the reader gave no new fact that passed the checks")
    stored = [fact for fact in replies.said.get("facts", ()) if _day(fact) <= sleep.day]
    if not stored or sleep.options.only == "tidy":
        return night
    facts = _Facts(queue, sleep, queued, min(map(_day, stored)))
    spent = []
    for fact in sorted(stored, key=lambda fact: -_day(fact).toordinal()):
        if len(facts.proposals) >= limit:
            break
        # While its note is in the window, what stopped a pick may yet change.
        if not facts.offer(fact) and _day(fact) < sleep.first_day:
            spent.append(fact)
    if spent and not sleep.options.dry_run:
        with replies.changing() as said:
            said["facts"] = [fact for fact in said.get("facts", ()) if fact not in spent]
    return night._replace(proposals=tuple(facts.proposals), near_misses=tuple(facts.misses[:NEAR_MISSES]))


def _day(fact: dict[str, Any]) -> date:
    return date.fromisoformat(fact["places"][0][0])


class _Facts:
    def __init__(self, queue: Queue, sleep: Sleep, queued: Sequence[Proposal], first: date) -> None:
        self.proposals: list[Proposal] = []
        self.misses: list[NearMiss] = []
        self._places: list[list[_Place]] = []  # of each proposal
        self._working, self._cues = WorkingSnapshot(queue.repo), sleep.cues
        days = sleep.notes_since(min(first, sleep.first_day))
        self._pages: dict[str, list[Page]] = defaultdict(list)
        for page in pages_of(sleep, days):
            self._pages[str(page.note.day)].append(page)
        self._picks = Picks(queue, sleep.workspace, sleep.read(days), queued)

    def offer(self, fact: dict[str, Any]) -> bool:
        """Return whether it is, or supports, one of the proposals."""
        best, *others = (self._find(*place) for place in fact["places"])
        if not best or not (vetted := self._vetted(best, fact["text"])) or vetted.repeat:
            return False
        proposal = vetted.proposal._replace(
            why=f"the reader takes it for a lasting {fact['kind']}", score=1.0
        )
        if not source_stands(proposal, self._working):
            return False
        places = [best, *(place for place in others if place and _is_about(place, proposal.text))]
        twins = (n for n, other in enumerate(self.proposals) if _is_same(proposal, other))
        index = next(twins, len(self.proposals))
        if index == len(self.proposals):
            self.proposals.append(proposal)
            self._places.append([])
        self._places[index] += [place for place in dict.fromkeys(places) if place not in self._places[index]]
        lines = [(page.document, source.line, source.end) for page, source in self._places[index]]
        self.proposals[index] = with_evidence(self.proposals[index], lines)
        return True

    def _find(self, day: str, marks: list[str]) -> _Place | None:
        return next(((page, source) for page in self._pages[day] if (source := page.find(marks))), None)

    def _vetted(self, place: _Place, wording: str) -> Vetted | None:
        """Try the reader's wording, and then the note's own."""
        page, source = place
        if wording:
            if not _is_about(place, wording):
                return None
            with suppress(Refusal):
                return self._picks.vet(page.note, source, wording, READER)
        own = own_words(page.note, source, self._cues, wording)
        try:
            return self._picks.vet(page.note, source, own, READER)
        except Refusal as refusal:
            if "secret" not in refusal.cause:
                reason = refusal.cause.removeprefix("not proposed: ")
                self.misses.append(NearMiss(printable(mask_secrets(own)), source, reason))
            return None


def _is_about(place: _Place, text: str) -> bool:
    page, source = place
    ours, theirs = terms_of(text), terms_of(lines_text(page.document, source))
    return max(coverage(ours, theirs), coverage(theirs, ours)) >= _SAME_SUBJECT


def _is_same(new: Proposal, old: Proposal) -> bool:
    is_near = coverage(terms_of(new.text), terms_of(old.text)) > 0.5
    return new.id == old.id or (is_near and relate(new.text, old.text) in REPEATS)
