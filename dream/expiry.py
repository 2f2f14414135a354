"""Whether a statement holds only for a while: "until Friday", "this week", or up to a date."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nightkeep.dream.cues import BREAKS, Cues, Hit, Reading
from nightkeep.text.words import NEGATIONS

_DATE = re.compile(
    r"(?<![\w/.-])(?P<year>\d{4})(?:[-/.]| ?年 ?)(?P<month>\d\d?)(?:[-/.]| ?月 ?)(?P<day>\d\d?)"
    r"(?: ?[日号]|(?![\w/-]|\.\w))"
    r"|(?<![\d/.])(?P<first>\d\d?)[./](?P<second>\d\d?)[./](?P<last>\d{4})(?!\d)"
    # Without a year: 3月20日, "the 20th" and "20.03."
    r"|\d\d? ?月 ?(?:\d\d? ?[日号]|底)|\bthe \d\d?(?:st|nd|rd|th)\b(?! [a-z])|(?<![\d.])\d\d?\.\d\d?\.(?!\d)",
    re.ASCII,
)
_STAND_IN = re.compile(r"date_(\d+)_x")  # for the date of that number, so that it is one token
_WORDS_TO_THE_DAY = {
    "until": 2,
    "before": 1,
    "range": 1,
}  # "until about next Friday", but not "by Ana on 3 May"


class End(NamedTuple):
    words: str  # that set it
    day: date | None  # if they name a whole date
    is_bound: bool  # "until Friday", where "today" or "for now" may be only a mention


def end_of(text: str, written: date | None, cues: Cues, *, is_title: bool = False) -> End | None:
    """Return what limits a statement in time, or None if it is meant to last.

    In a title, "today" or a date says when the text under it was written, so only an outright limit counts.
    """
    dates: list[re.Match[str]] = []

    def stand_in(found: re.Match[str]) -> str:
        dates.append(found)
        return f" date_{len(dates) - 1}_x "

    reading = cues.read(_DATE.sub(stand_in, text.replace("date_", "date ")))
    days = {
        at: _date_of(dates[int(found[1])])
        for at, token in enumerate(reading.tokens if dates else ())
        if (found := _STAND_IN.fullmatch(token)) and int(found[1]) < len(dates)
    }
    named = [Hit("date", at, at + 1) for at in days]
    limits = [*_bounds(reading, named, is_title), *reading.of("temporary")]
    if not is_title:
        limits += [hit for hit in reading.of("period") if _sets_period(reading, hit)]
        limits += [hit for hit in named if _is_appointment(reading, hit, days[hit.start], written)]
    limit = next((hit for hit in limits if hit.start < reading.story_start), None)
    if limit is None:
        return None
    words = reading.words(limit.start, limit.stop)
    words = _STAND_IN.sub(lambda found: dates[int(found[1])][0], words) if days else words
    day = next(filter(None, map(days.get, range(limit.start, limit.stop))), None)
    return End(words, day, limit.kind == "bound")


def _date_of(found: re.Match[str]) -> date | None:
    with suppress(ValueError):
        if found["year"]:
            return date(int(found["year"]), int(found["month"]), int(found["day"]))
        if found["last"]:
            day, month = int(found["first"]), int(found["second"])
            return date(int(found["last"]), *((month, day) if month <= 12 else (day, month)))
    return None


def _bounds(reading: Reading, named: list[Hit], is_title: bool) -> Iterator[Hit]:
    if reading.kinds.isdisjoint((*_WORDS_TO_THE_DAY, "deadline")):
        return
    dates = [*named, *(hit for hit in reading.of("month") if _has_number_beside(reading, hit))]
    moments = [] if "recurring" in reading.kinds else reading.of("moment", "month", "period")
    for word in reading.of(*_WORDS_TO_THE_DAY):
        opened = [hit for hit in (*dates, *moments) if 0 <= word.start - hit.stop <= 1]
        # "By Friday" and "Monday through Friday" may mean each week. "Until Friday" does not.
        ends = [*dates, *moments] if word.kind == "until" and not opened else dates
        if word.kind != "range" or (opened and not is_title):
            yield from (Hit("bound", word.start, end.stop) for end in ends if _follows(reading, word, end))
    for word in reading.of("deadline"):  # it follows its day, as in 周五之前
        ends = [*dates, *moments] if NEGATIONS.intersection(reading.tokens) else dates
        yield from (Hit("bound", end.start, word.stop) for end in ends if end.stop == word.start)


def _follows(reading: Reading, word: Hit, day: Hit) -> bool:
    between = [
        token for token in reading.tokens[word.stop : day.start] if not token[0].isdigit() and token != "."
    ]
    return (
        word.stop <= day.start and len(between) <= _WORDS_TO_THE_DAY[word.kind] and BREAKS.isdisjoint(between)
    )


def _has_number_beside(reading: Reading, month: Hit) -> bool:
    return any(token[0].isdigit() for token in reading.tokens[max(0, month.start - 2) : month.stop + 1])


def _sets_period(reading: Reading, period: Hit) -> bool:
    """Not in "learned today: ...", "it broke this week" or "from tomorrow on"."""
    clause = reading.clause(period)
    is_in_label = (
        reading.words(clause.stop, clause.stop + 1) in (":", "：")
        and len(clause) > period.stop - period.start
    )
    tells_the_past = any(hit.start in clause for hit in reading.of("event", "decision", "lasting_title"))
    return not (is_in_label or tells_the_past or _is_start(reading, period))


def _is_start(reading: Reading, day: Hit) -> bool:
    return any(hit.stop == day.start or hit.start == day.stop for hit in reading.of("since"))


def _is_appointment(reading: Reading, hit: Hit, day: date | None, written: date | None) -> bool:
    """A date that lay ahead when it was written is what the statement is about."""
    is_ahead = bool(day and written and (day - written).days > 1)  # a day's slack, for time zones
    return is_ahead and not _is_start(reading, hit) and reading.kinds.isdisjoint(("personal", "recurring"))
