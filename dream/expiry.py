"""Whether a statement holds only for a while: "until Friday", "this week", or up to a date."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nightkeep.dream.cues import BREAKS, Cues, Hit, Reading
from nightkeep.text.words import NEGATIONS

# 2030-03-20 and 2030年3月20日; 20.03.2030 and 3/20/2030; 3月20日 and "the 20th".
_YEAR_FIRST = re.compile(
    r"(?<![\w/.-])(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?![\w/-]|\.\w)|(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号]?",
    re.ASCII,
)
_YEAR_LAST = re.compile(r"(?<![\d/.])(\d\d?)[./](\d\d?)[./](\d{4})(?!\d)")
_NO_YEAR = re.compile(
    r"\d\d? ?月 ?(?:\d\d? ?[日号]|底)|\bthe \d\d?(?:st|nd|rd|th)\b(?! [a-z])|(?<![\d.])\d\d?\.\d\d?\.(?![\d])"
)
_NUMBER = re.compile(r"\d")
_DAY = re.compile(r"day_(\d{8})?x")  # what a date is rewritten to, so that it is one token
_REACH = 2  # words between "until" and the day that it names


class End(NamedTuple):
    words: str  # that set it
    day: date | None = None  # if they name a whole date


def end_of(text: str, written: date | None, cues: Cues, *, is_title: bool = False) -> End | None:
    """Return what limits a statement in time, or None if it is meant to last.

    In a title, "today" or a date says when the text under it was written, so only an outright limit counts.
    """
    reading = cues.read(_with_days_marked(text) if _NUMBER.search(text) else text)
    days = [Hit("day", at, at + 1) for at, token in enumerate(reading.tokens) if _DAY.fullmatch(token)]
    limits = [*_bounds(reading, days, is_title), *reading.of("temporary")]
    if not is_title:
        limits += [hit for hit in reading.of("period") if _sets_period(reading, hit)]
        limits += [hit for hit in days if _is_appointment(reading, hit, written)]
    limit = next((hit for hit in limits if hit.start < reading.story_start), None)
    if limit is None:
        return None
    day = max(filter(None, map(_date_of, reading.tokens[limit.start : limit.stop])), default=None)
    return End(_DAY.sub(str(day or "a set day"), reading.words(limit.start, limit.stop)), day)


def _with_days_marked(text: str) -> str:
    def mark(year: str, month: str, day: str) -> str:
        return f" day_{year}{month:0>2}{day:0>2}x "

    text = _YEAR_FIRST.sub(lambda found: mark(*filter(None, found.groups())), text)
    # Day first, unless it cannot be.
    text = _YEAR_LAST.sub(
        lambda d: mark(d[3], d[2], d[1]) if int(d[2]) <= 12 else mark(d[3], d[1], d[2]), text
    )
    return _NO_YEAR.sub(" day_x ", text)


def _date_of(token: str) -> date | None:
    with suppress(ValueError):
        if (found := _DAY.fullmatch(token)) and found[1]:
            return date.fromisoformat(found[1])
    return None


def _bounds(reading: Reading, days: list[Hit], is_title: bool) -> Iterator[Hit]:
    dates = [*days, *(hit for hit in reading.of("month") if _has_number_beside(reading, hit))]
    moments = [] if "recurring" in reading.kinds else reading.of("moment", "month", "period")
    for word in reading.of("until", "before", "range"):
        opened = [hit for hit in (*dates, *moments) if 0 <= word.start - hit.stop <= 1]
        # "By Friday" and "Monday through Friday" may mean each week. "Until Friday" does not.
        ends = [*dates, *moments] if word.kind == "until" and not opened else dates
        if word.kind != "range" or (opened and not is_title):
            yield from (Hit("end", word.start, end.stop) for end in ends if _follows(reading, word, end))
    for word in reading.of("deadline"):  # it follows its day, as in 周五之前
        ends = [*dates, *moments] if NEGATIONS.intersection(reading.tokens) else dates
        yield from (Hit("end", end.start, word.stop) for end in ends if end.stop == word.start)


def _follows(reading: Reading, word: Hit, day: Hit) -> bool:
    between = [
        token for token in reading.tokens[word.stop : day.start] if token != "." and not token[0].isdigit()
    ]
    return word.stop <= day.start and len(between) <= _REACH and BREAKS.isdisjoint(between)


def _has_number_beside(reading: Reading, month: Hit) -> bool:
    return any(token[0].isdigit() for token in reading.tokens[max(0, month.start - 2) : month.stop + 1])


def _sets_period(reading: Reading, period: Hit) -> bool:
    """Not in "learned today: ...", "it broke this week" or "from tomorrow on"."""
    clause = reading.clause(period)
    others = [hit for hit in reading.hits if hit.start in clause]
    is_label = (
        reading.tokens[clause.stop : clause.stop + 1] in ([":"], ["："])
        and len(clause) > period.stop - period.start
    )
    return not (
        is_label
        or any(hit.kind in ("event", "decision", "lasting_title") for hit in others)
        or _is_start(reading, period)
    )


def _is_start(reading: Reading, day: Hit) -> bool:
    return any(hit.stop == day.start or hit.start == day.stop for hit in reading.of("since"))


def _is_appointment(reading: Reading, hit: Hit, written: date | None) -> bool:
    """A date that lay ahead when it was written is what the statement is about."""
    day = _date_of(reading.tokens[hit.start])
    is_ahead = bool(day and written and (day - written).days > 1)  # a day's slack, for time zones
    return is_ahead and not _is_start(reading, hit) and reading.kinds.isdisjoint(("personal", "recurring"))
