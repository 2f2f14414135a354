"""The questions about memory: which entries are untrue, expired, repeated or mere logs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

import numpy as np

from nightkeep.dream.night import Sleep
from nightkeep.dream.reader.prompt import (
    Claim,
    Page,
    Prompt,
    Question,
    Stored,
    memory_pages,
    numbers_in,
    pages_of,
    text_in,
)
from nightkeep.dream.rem import tfidf
from nightkeep.dream.screening import made_inert
from nightkeep.git.history import LineDay, days_of_lines
from nightkeep.git.repository import Repo
from nightkeep.secrets import may_hold_secret
from nightkeep.text.strings import digest, shorten
from nightkeep.text.words import terms_of

UNTRUE = ("outdated", "conflict")
REASONS = (*UNTRUE, "expired", "repeated", "log")
_JUDGED_SHARE = 0.55  # of a prompt
_BESIDE_SHARE = 0.15
_EVIDENCE_SHARE = 0.4
_EVIDENCE_CHARS = 500
_MAX_EVIDENCE = 3
_REMARK_BYTES = 40
_COMMIT_LAG = timedelta(1)  # a line may be committed on the day after it was written

# Finding evidence for that.
MAX_NOTE_BYTES = 2_000_000  # of the newest notes, so that years of them cost no more
_SHORTLIST = 8
_LEAST_LIKENESS = 0.08
_SAME = 0.98
_LEAST_TERMS = 3
_COMPARED_CHARS = 600


class _Line(NamedTuple):
    page: Page
    number: int
    text: str
    written: LineDay

    @property
    def since(self) -> date:
        """The first day whose notes may be later than it."""
        is_unknown = self.written.or_earlier or self.written.day == date.min
        return date.min if is_unknown else self.written.day - _COMMIT_LAG


class _NoteIndex:
    """Finds the lines of later notes that may show an entry to be untrue. It is built on first use."""

    def __init__(self, newest_first: Iterable[Page]) -> None:
        self._pages = newest_first

    def evidence(self, entries: Sequence[_Line]) -> list[tuple[Page, int]]:
        """Return lines for each entry from its day on: the nearest few, led by the nearest and the latest.

        Each entry's best line comes before any entry's second, so the list can be cut anywhere.
        """
        if not entries or not self._lines:
            return []
        vectorizer, matrix = self._space
        places = list(self._lines.values())
        days = np.array([page.day.toordinal() for page, _ in places])
        chosen = []
        for entry in entries:
            heading = "".join(entry.page.lines.get(n, "") for n in entry.page.above(entry.number)[-1:])
            terms = terms_of(f"{heading} {entry.text}"[:_COMPARED_CHARS])
            likeness = (vectorizer.transform([terms]) @ matrix).toarray()[0].round(6)
            # A line that is the entry itself shows nothing.
            is_near = (likeness >= _LEAST_LIKENESS) & (likeness < _SAME)
            near = np.flatnonzero(is_near & (days >= entry.since.toordinal()))
            top = near[np.argsort(-likeness[near], kind="stable")[:_SHORTLIST]].tolist()
            latest = sorted(top, key=lambda row: -days[row])
            rows = dict.fromkeys([*top[:1], *latest[:1], *top[1:2], *latest[1:2], *top])
            chosen.append([(-likeness[row], row) for row in rows])
        ranked = (row for turn in zip_longest(*chosen) for _, row in sorted(filter(None, turn)))
        return [places[row] for row in dict.fromkeys(ranked)]

    @cached_property
    def _lines(self) -> dict[frozenset[str], tuple[Page, int]]:
        """The terms of each distinct line, with where it was last written."""
        lines: dict[frozenset[str], tuple[Page, int]] = {}
        size = 0
        for page in self._pages:
            for number, text in page.lines.items():
                if len(terms := terms_of(text[:_COMPARED_CHARS])) >= _LEAST_TERMS:
                    lines.setdefault(terms, (page, number))
            if (size := size + len(page.document.data)) > MAX_NOTE_BYTES:
                break
        return lines

    @cached_property
    def _space(self) -> tuple[Any, Any]:
        vectorizer = tfidf()
        return vectorizer, vectorizer.fit_transform(self._lines).T.tocsr()


def memory_questions(sleep: Sleep, replies: Stored, size: int) -> list[Question]:
    """Return a call for each part of memory that changed or has new evidence, the longest unread first."""
    lines = [line for page in memory_pages(sleep) for line in _lines_of(page, sleep.layout.snapshot.repo)]
    days = sleep.notes_since()
    newest_first = dict(sorted(days.items(), key=lambda item: (item[1], item[0]), reverse=True))
    index = _NoteIndex(pages_of(sleep, newest_first))
    # The clock would make each night's prompt a new one.
    today = min(sleep.day, max([date.min, *days.values(), *(line.written.day for line in lines)]))
    # What a linked file or a later part may disagree with.
    beside = [line for line in lines if line.page.role != "linked"]
    beside.sort(key=lambda line: line.page.path.rpartition("/")[2] != "USER.md")

    parts, due = replies.setdefault("parts", {}), []
    cut = list(_parts(lines, Prompt("memory", size)))
    for name in parts.keys() - set(map(str, range(len(cut)))):
        del parts[name]
    for number, part in enumerate(cut):
        question, known = _AboutMemory(str(number), part, days, size), parts.get(str(number), {})
        question.write(beside, index, today)
        if known.get("state") != question.state:
            turn = known.get("turn", 0) if number else -1  # MEMORY.md does not queue behind linked files
            due.append((turn, question))
    return [question for _, question in sorted(due, key=lambda item: item[0])]


def _lines_of(page: Page, repo: Repo) -> Iterator[_Line]:
    if not page.document.entries:
        return
    days = days_of_lines(repo, page.path)
    for number in page.lines:
        if text := page.shown(number):
            yield _Line(page, number, text, days.get(number, LineDay(date.min, True)))


def _parts(lines: Sequence[_Line], empty: Prompt) -> Iterator[list[_Line]]:
    """Yield runs of lines that fit one prompt. A cut is made before a heading, if one is near."""
    part: list[_Line] = []
    used, most = 0, empty.room * _JUDGED_SHARE
    for line in lines:
        is_new_file = not part or part[-1].page is not line.page
        cost = empty.cost(line.text) + (len(line.page.path.encode()) + _REMARK_BYTES) * is_new_file
        cost += _REMARK_BYTES * (is_new_file or part[-1].written != line.written)
        is_break = is_new_file or line.text.startswith("#")
        if part and used + cost > most * (0.85 if is_break else 1):
            yield part
            part, used = [], 0
        part.append(line)
        used += cost
    if part:
        yield part


class _AboutMemory(Question):
    key = "problems"

    def __init__(self, name: str, part: list[_Line], notes: dict[str, date], size: int) -> None:
        super().__init__("memory", size)
        self._name, self._notes = name, notes
        self._judged = {(line.page, line.number): line for line in part}

    @property
    def state(self) -> str:
        """A hash of its data without the first line, which is the day."""
        return digest(self.data.partition("\n")[2].encode())

    def write(self, beside: list[_Line], index: _NoteIndex, today: date) -> None:
        whole, part = self.room, self._judged.values()
        self.add_remark(f"Take today to be {today}.")
        self._add_lines("TO JUDGE", part, 0)
        floor = max(self.room - whole * _BESIDE_SHARE, self.room * 0.6)
        self._add_lines("ONLY AS EVIDENCE", (line for line in beside if line[:2] not in self._judged), floor)

        room, found = min(self.room, whole * _EVIDENCE_SHARE), dict[Page, dict[int, str]]()
        for page, number in index.evidence([line for line in part if not line.text.startswith("#")]):
            if room < _REMARK_BYTES:
                break
            known = found.get(page, {})
            wanted = [*page.above(number)[-1:], number]
            new = {n: text for n in wanted if n not in known and (text := _excerpt(page.shown(n)))}
            cost = sum(map(self.cost, new.values())) + _REMARK_BYTES * (not known)
            if number in new and cost <= room:
                found[page], room = known | new, room - cost
        for page in sorted(found, key=lambda page: (page.day, page.path)):
            self.add_title(f"FROM THE NOTE of {page.day}")
            for number, text in sorted(found[page].items()):
                self.add_line(page, number, text)

    def _add_lines(self, title: str, lines: Iterable[_Line], floor: float) -> None:
        """Add lines under their files' names and their days, while there is more room than `floor`."""
        for page, group in groupby(lines, key=lambda line: line.page):
            written = None
            for line in group:
                if self.room - self.cost(line.text) - 2 * _REMARK_BYTES < floor:
                    return
                if written is None:
                    self.add_title(f"{title}: {page.path}")
                    for number in page.above(line.number)[-2:]:
                        self.add_context(page.shown(number)[:100])
                if line.written != written:
                    written = line.written
                    self.add_remark(f"(written {written.day}{' or earlier' * written.or_earlier})")
                self.add_line(page, line.number, line.text)

    def checked(self, claim: Claim) -> Stored | None:
        kind = text_in(claim, "kind").lower()
        reason, span = "repeated" if kind == "repeat" else kind, self.span(numbers_in(claim, "lines"))
        if reason not in REASONS or not span or span[:2] not in self._judged:
            return None
        page, first, last = span
        cited = filter(None, map(self.places.get, dict.fromkeys(numbers_in(claim, "evidence"))))
        since = self._judged[page, first].since
        evidence = [
            [other.path, other.marks_of(number, number)]
            for other, number in cited
            if not (other is page and first <= number <= last)
            if self._notes.get(other.path, date.max) >= since  # an older note proves nothing
        ]
        text = text_in(claim, "text")
        return {
            "place": [page.path, page.marks_of(first, last)],
            "reason": reason,
            "evidence": evidence[:_MAX_EVIDENCE],
            "text": "" if may_hold_secret(text) else text,
            "why": shorten(made_inert(text_in(claim, "why")), 160),
        }

    def keep(self, replies: Stored, claims: list[Stored]) -> None:
        parts = replies.setdefault("parts", {})
        turn = 1 + max((part["turn"] for part in parts.values()), default=0)
        parts[self._name] = {"state": self.state, "turn": turn, "problems": claims}


def _excerpt(text: str) -> str:
    return text if len(text) <= _EVIDENCE_CHARS else f"{text[:_EVIDENCE_CHARS]}…"
