"""The questions about notes: which of the unread lines are lasting facts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from nightkeep.dream.night import Sleep
from nightkeep.dream.propose import MAX_LINES
from nightkeep.dream.reader.prompt import (
    Claim,
    Page,
    Prompt,
    Question,
    numbers_in,
    pages_of,
    text_in,
)
from nightkeep.secrets.scan import may_hold_secret

_NOTES_SHARE = 0.6  # of a prompt. With more, a model skims, and its reply may be cut off
_MEMORY_SHARE = 0.35
_TITLE_BYTES = 50
_LEAD_LINES = 3  # of those read before, that are shown above a new one
_KINDS = ("preference", "rule", "decision", "lesson")


def note_questions(sleep: Sleep, replies: dict[str, Any], size: int) -> list[Question]:
    """Return the calls for all unread lines, newest notes first. A day stays `owed` until it is read."""
    days, owed = sleep.notes_since(), replies.get("owed", ())
    due = [path for path, day in days.items() if path in sleep.notes or str(day) in owed]
    days = {path: days[path] for path in sorted(due, key=lambda path: (-days[path].toordinal(), path))}
    memory_path = sleep.workspace.memory_path(sleep.layout.snapshot)
    prompts = _Prompts(next(pages_of(sleep, {memory_path: sleep.day}), None), size)
    for page in pages_of(sleep, days):
        # By day and not by path, so that lines which move to an overflow file are not read again.
        read = set(replies.get("read", {}).get(str(page.note.day), "").split())
        prompts.add(page, [number for number, mark in page.marks.items() if mark not in read])
    return [
        Question(one, "facts", partial(_checked_fact, one), partial(_keep_facts, one)) for one in prompts.made
    ]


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


def _checked_fact(prompt: Prompt, claim: Claim) -> dict[str, Any] | None:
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


def _keep_facts(prompt: Prompt, replies: dict[str, Any], facts: list[dict[str, Any]]) -> None:
    read = replies.setdefault("read", {})
    for page, number in prompt.places.values():
        day = str(page.note.day)
        read[day] = f"{read.get(day, '')} {page.marks[number]}"
    # Asking which picks are minor, and dropping those, halves the queue and keeps what matters.
    replies.setdefault("facts", []).extend(fact for fact in facts if fact["vital"])
