"""Two versions of a file as the places where their lines differ, which is where damage shows."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import Statement, bare_words
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import line_numbers
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.alignment import align, unmatched_runs

MANY = 3  # lines with the same mark, which one line alone may have by chance


class Line(NamedTuple):
    number: int
    text: str
    statement: Statement | None

    @property
    def plain(self) -> str:
        """Its words without markup, even markup that a cut has left open."""
        return " ".join(re.sub(r"[*_`\\]", "", bare_words(self.text)).split())


class Pair(NamedTuple):
    """An old line, and what became of it."""

    old: Line
    new: Line


class Gap(NamedTuple):
    """One place: the lines of lost statements that stood there, and the new lines that do now."""

    went: list[Line]
    came: list[Line]
    place: int  # the index of its start among the new lines


class ChangedLines:
    """Blank lines, delimiters and lines that only moved are left out. A "Last updated" line is in."""

    def __init__(self, delta: Delta, lost: list[Statement]) -> None:
        self.old, self.new = _lines(delta.old, delta.before), _lines(delta.new, delta.after)
        old_texts, new_texts = ([line.text for line in side] for side in (self.old, self.new))
        is_lost, before, after = {*lost, None}, set(old_texts), set(new_texts)
        self.gaps: list[Gap] = []
        self.inserted: list[tuple[int, Line]] = []  # new lines in the place of none, by their index in `new`
        for went, came in unmatched_runs(align(old_texts, new_texts), self.old, self.new):
            arrivals = [line for i in came if (line := self.new[i]).text not in before]
            if went:
                departures = (self.old[i] for i in went)
                lines = [line for line in departures if line.statement in is_lost and line.text not in after]
                self.gaps.append(Gap(lines, arrivals, came.start))
            else:
                self.inserted += ((came.start, line) for line in arrivals)
        self.has_lost_its_line_end = delta.old.data.endswith(b"\n") and not delta.new.data.endswith(b"\n")
        self.went = [line for gap in self.gaps for line in gap.went]
        self.came = [line for gap in self.gaps for line in gap.came]

    def in_place(self) -> Iterator[Pair]:
        """Yield the lines of each gap that has as many as it had, each with the one in its place."""
        for went, came, _ in self.gaps:
            if len(went) == len(came):
                yield from map(Pair, went, came)

    def paired_by(self, key: Callable[[str], str]) -> list[Pair]:
        """Return old and new lines with the same key, in their order."""
        waiting: dict[str, deque[Line]] = defaultdict(deque)
        for line in self.went:
            waiting[key(line.text)].append(line)
        return [Pair(olds.popleft(), new) for new in self.came if (olds := waiting.get(key(new.text)))]


def is_subsequence(part: str, whole: str) -> bool:
    remaining = iter(whole)
    return all(character in remaining for character in part)


def without_redactions(pairs: list[Pair]) -> list[Pair]:
    """Taking a secret out of a line may leave any mark, and must never be undone."""
    return [pair for pair in pairs if not any(find_secrets(pair.old.text))]


def _lines(document: Document, items: list[Statement]) -> list[Line]:
    by_line = {number: item for item in items for number in line_numbers([item.block])}
    return [
        Line(n, text, by_line.get(n))
        for n, text in enumerate(document.lines, 1)
        if text.strip() not in ("", DELIMITER)
    ]
