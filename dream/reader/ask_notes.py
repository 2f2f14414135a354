"""The questions about notes: which of the lines that the reader has not seen yet are lasting facts."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from nightkeep.dream.night import Sleep
from nightkeep.dream.picks import MAX_LINES
from nightkeep.dream.reader.pages import Page, pages_of
from nightkeep.dream.reader.prompt import Prompt, Question
from nightkeep.dream.reader.reply import Claim, numbers_in, text_in
from nightkeep.dream.screening import days_of_notes
from nightkeep.secrets.scan import may_hold_secret
from nightkeep.workspace.discovery import Layout

_NOTES_SHARE = 0.6  # of a prompt. With more, a model skims, and its reply may be cut off
_MEMORY_SHARE = 0.35
_TITLE_BYTES = 50
_LEAD_LINES = 3  # of those read before, that are shown above a new one
_KINDS = ("preference", "rule", "decision", "lesson")


def note_questions(layout: Layout, sleep: Sleep, replies: dict[str, Any], size: int) -> list[Question]:
    """Return the calls for all unread lines, newest notes first. A day stays `owed` until it is read."""
    workspace, cues, owed = sleep.workspace, sleep.rater.cues, replies.get("owed", ())
    days = days_of_notes(layout, workspace, date.min, sleep.day)
    due = [path for path, day in days.items() if path in sleep.notes or str(day) in owed]
    days = {path: days[path] for path in sorted(due, key=lambda path: (-days[path].toordinal(), path))}
    memory_path = workspace.memory_path(layout.snapshot)
    memory = next(pages_of(layout.snapshot, workspace, cues, {memory_path: sleep.day}), None)
    prompts = _Prompts(memory, size)
    for page in pages_of(layout.snapshot, workspace, cues, days):
        # By day and not by path, so that lines which move to an overflow file are not read again.
        read = set(replies.get("read", {}).get(str(page.note.day), "").split())
        prompts.add(page, [number for number, mark in page.marks.items() if mark not in read])
    return [Question(one, "facts", partial(_checked, one), partial(_keep, one)) for one in prompts.made]


def days_in(questions: list[Question]) -> set[str]:
    return {str(page.note.day) for one in questions for page, _ in one.prompt.places.values()}


class _Prompts:
    """Packs notes into prompts. A note is split only if it is too long for one."""

    def __init__(self, memory: Page | None, size: int) -> None:
        self.made: list[Prompt] = []
        self._memory, self._size = memory, size
        self._empty = Prompt("notes", size)
        self._share = int(self._empty.room * _NOTES_SHARE)
        self._floor = 0  # the room that the last prompt must keep

    def add(self, page: Page, numbers: list[int]) -> None:
        lines = {number: text for number in numbers if (text := page.shown(number))}
        if all(text.startswith("#") and len(text.split()) < 4 for text in lines.values()):
            return
        title = f"NOTE of {page.note.day}"
        whole = _TITLE_BYTES + sum(map(self._empty.cost, lines.values()))
        if not self.made or (whole <= self._share and not self._has_room(whole)):
            self._start()
        last = 0
        for number, text in lines.items():
            context = list(self._context(page, number, last))
            if not self._has_room(_TITLE_BYTES + sum(map(self._empty.cost, [*context, text]))):
                self._start()
                last, context = 0, list(self._context(page, number, 0))
            if not last:
                self.made[-1].add_title(title)
            for line in context:
                self.made[-1].add_context(line)
            self.made[-1].add_line(page, number, text)
            last = number

    @staticmethod
    def _context(page: Page, number: int, last: int) -> Iterator[str]:
        """Yield what leads up to a line and is not in the prompt yet."""
        lead = range(max(1, number - _LEAD_LINES), number)
        wanted = sorted(line for line in {*page.above(number), *lead} if line > last and line in page.lines)
        return (page.shown(line)[:100] for line in wanted[-2 * _LEAD_LINES :])

    def _has_room(self, cost: int) -> bool:
        return self.made[-1].room - cost >= self._floor

    def _start(self) -> None:
        prompt = Prompt("notes", self._size)
        floor = prompt.room * (1 - _MEMORY_SHARE) + _TITLE_BYTES
        prompt.add_title("LONG-TERM MEMORY, which needs no repeat")
        for text in map(self._memory.shown, self._memory.lines) if self._memory else ():
            if prompt.room - prompt.cost(text) > floor:
                prompt.add_context(text)
        self._floor = prompt.room - self._share
        self.made.append(prompt)


def _checked(prompt: Prompt, claim: Claim) -> dict[str, Any] | None:
    if not (span := prompt.span(numbers_in(claim, "lines"))) or span[2] - span[1] >= MAX_LINES:
        return None
    others = filter(None, (prompt.span([number]) for number in numbers_in(claim, "again")[:20]))
    text, kind = text_in(claim, "text"), text_in(claim, "kind").lower()
    return {
        "places": [[str(page.note.day), page.marks_of(first, last)] for page, first, last in (span, *others)],
        "text": "" if may_hold_secret(text) else text,
        "kind": kind if kind in _KINDS else "fact",
        "vital": claim.get("vital") is not False,
    }


def _keep(prompt: Prompt, replies: dict[str, Any], facts: list[dict[str, Any]]) -> None:
    read = replies.setdefault("read", {})
    for page, number in prompt.places.values():
        day = str(page.note.day)
        read[day] = f"{read.get(day, '')} {page.marks[number]}"
    # Asking which picks are minor, and dropping those, halves the queue and keeps what matters.
    replies.setdefault("facts", []).extend(fact for fact in facts if fact["vital"])
