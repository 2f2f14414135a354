"""What a change added to a file, so that a rule can tell quickly that it has nothing to look at."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache

from nightkeep.lint.rule import Subject
from nightkeep.workspace.document import Document
from nightkeep.workspace.text import decode, split_lines


def fresh_lines(subject: Subject) -> list[str]:
    """The lines that the first parent lacks, or holds fewer times. Under `lint`, all of them.

    A rule that finds something here must go on to judge the whole file: problems are compared by count.
    """
    return _added(subject.earlier[0], subject.document) if subject.earlier else subject.document.lines


def fresh_text(subject: Subject) -> str:
    return "\n".join(fresh_lines(subject)) if subject.earlier else subject.document.text


@lru_cache(maxsize=8)
def _added(old: Document, new: Document) -> list[str]:
    if new.data.startswith(old.data):
        return split_lines(decode(new.data[old.data.rfind(b"\n") + 1 :]))
    start = _common_length(old.lines, new.lines)
    stop = _common_length(old.lines[start:][::-1], new.lines[start:][::-1])
    before, after = (lines[start : len(lines) - stop] for lines in (old.lines, new.lines))
    return list((Counter(after) - Counter(before)).elements())


def _common_length(one: list[str], other: list[str]) -> int:
    same = list(map(str.__eq__, one, other))
    return [*same, False].index(False)
