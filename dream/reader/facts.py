"""Asking which of the notes' unread lines are lasting facts, and making `add` proposals of the picks.

A pick passes the screens and gates of `propose`.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from nightkeep.dream.night import NEAR_MISSES, NearMiss, Night, Sleep
from nightkeep.dream.propose import MAX_LINES, Picks, Vetted, lines_text, own_words
from nightkeep.dream.reader import Replies
from nightkeep.dream.reader.prompt import Claim, Page, Question, Stored, numbers_in, pages_of, text_in
from nightkeep.errors import Refusal
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.review.evidence import source_stands, with_evidence
from nightkeep.review.proposal import READER, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.secrets import mask_secrets, may_hold_secret
from nightkeep.text.similarity import REPEATS, coverage, relate
from nightkeep.text.strings import printable
from nightkeep.text.words import terms_of

_NOTES_SHARE = 0.6  # of a prompt. With more, a model skims, and its reply may be cut off
_MEMORY_SHARE = 0.35
_TITLE_BYTES = 50
_LEAD_LINES = 3  # of those read before, that are shown above a new one
_KINDS = ("preference", "rule", "decision", "lesson")
_SAME_SUBJECT = 0.2  # of a wording's terms, those that its lines must have, or the reader has miscounted

_Place = tuple[Page, Source]


def note_questions(sleep: Sleep, replies: Stored, size: int) -> list[Question]:
    """Return the calls for all unread lines, newest notes first. A day stays `owed` until it is read.

    A note is split only if it is too long for one prompt.
    """
    days, owed = sleep.notes_since(), replies.get("owed", ())
    due = [path for path, day in days.items() if path in sleep.notes or str(day) in owed]
    days = {path: days[path] for path in sorted(due, key=lambda path: (-days[path].toordinal(), path))}
    pages = pages_of(sleep, {sleep.workspace.memory_path(sleep.layout.snapshot): sleep.day})
    memory = [page.shown(number) for page in pages for number in page.lines]
    questions = [question := _AboutNotes(memory, size)]
    for page in pages_of(sleep, days):
        # By day and not by path, so that lines which move to an overflow file are not read again.
        read = set(replies.get("read", {}).get(str(page.day), "").split())
        lines = {n: text for n, mark in page.marks.items() if mark not in read and (text := page.shown(n))}
        if all(text.startswith("#") and len(text.split()) < 4 for text in lines.values()):
            continue
        if question.spare < question.cost_of(*lines.values()) <= question.share:
            questions.append(question := _AboutNotes(memory, size))
        for number, text in lines.items():
            if question.spare < question.cost_of(*question.context(page, number), text):
                questions.append(question := _AboutNotes(memory, size))
            question.add_from_note(page, number, text)
    return [one for one in questions if one.places]


class _AboutNotes(Question):
    key = "facts"

    def __init__(self, memory: list[str], size: int) -> None:
        super().__init__("notes", size)
        self.share = int(self.room * _NOTES_SHARE)
        floor = self.room * (1 - _MEMORY_SHARE) + _TITLE_BYTES
        self.add_title("LONG-TERM MEMORY, which needs no repeat")
        for text in memory:
            if self.room - self.cost(text) > floor:
                self.add_context(text)
        self._floor = self.room - self.share
        self._last: dict[Page, int] = {}  # the latest line of each note that it has

    @property
    def spare(self) -> int:
        """The bytes that are left for notes."""
        return self.room - self._floor

    def cost_of(self, *lines: str) -> int:
        return _TITLE_BYTES + sum(map(self.cost, lines))

    def context(self, page: Page, number: int) -> list[str]:
        """Return what leads up to a line and is not in the prompt yet."""
        lead = {*page.above(number), *range(number - _LEAD_LINES, number)}
        wanted = sorted(line for line in lead if line > self._last.get(page, 0) and line in page.lines)
        return [page.shown(line)[:100] for line in wanted[-2 * _LEAD_LINES :]]

    def add_from_note(self, page: Page, number: int, text: str) -> None:
        if page not in self._last:
            self.add_title(f"NOTE of {page.day}")
        for line in self.context(page, number):
            self.add_context(line)
        self.add_line(page, number, text)
        self._last[page] = number

    def checked(self, claim: Claim) -> Stored | None:
        if not (span := self.span(numbers_in(claim, "lines"))) or span[2] - span[1] >= MAX_LINES:
            return None
        others = filter(None, (self.span([number]) for number in numbers_in(claim, "again")[:20]))
        text, kind = text_in(claim, "text"), text_in(claim, "kind").lower()
        return {
            "places": [[str(page.day), page.marks_of(first, last)] for page, first, last in (span, *others)],
            "text": "" if may_hold_secret(text) else text,
            "kind": kind if kind in _KINDS else "fact",
            "vital": claim.get("vital") is not False,
        }

    def keep(self, replies: Stored, claims: list[Stored]) -> None:
        read = replies.setdefault("read", {})
        for page, number in self.places.values():
            day = str(page.day)
            read[day] = f"{read.get(day, '')} {page.marks[number]}"
        # Asking which picks are minor, and dropping those, halves the queue and keeps what matters.
        replies.setdefault("facts", []).extend(fact for fact in claims if fact["vital"])


def read_night(queue: Queue, sleep: Sleep, replies: Replies, limit: int, queued: Sequence[Proposal]) -> Night:
    """Return up to `limit` of the picks: the newest first."""
    night = sleep.empty_night()._replace(why_nothing="the reader gave no new fact that passed the checks")
    stored = [fact for fact in replies.said.get("facts", ()) if _day(fact) <= sleep.day]
    if not stored or sleep.options.only == "tidy":
        return night
    facts = _Facts(queue, sleep, queued, min(map(_day, stored)))
    spent = []
    for fact in sorted(stored, key=_day, reverse=True):
        if len(facts.proposals) >= limit:
            break
        # While its note is in the window, what stopped a pick may yet change.
        if not facts.offer(fact) and _day(fact) < sleep.first_day:
            spent.append(fact)
    if spent and not sleep.options.dry_run:
        with replies.changing() as said:
            said["facts"] = [fact for fact in said.get("facts", ()) if fact not in spent]
    return night._replace(proposals=tuple(facts.proposals), near_misses=tuple(facts.misses[:NEAR_MISSES]))


def _day(fact: Stored) -> date:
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
            self._pages[str(page.day)].append(page)
        self._picks = Picks(queue, sleep.workspace, sleep.read(days), queued)

    def offer(self, fact: Stored) -> bool:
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
