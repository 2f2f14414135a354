"""Whether a statement holds only for a while: "until Friday", "this week", or up to a date."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from nightkeep.dream.cues import BREAKS, Cues, Hit, Reading
from nightkeep.dream.statements import Gate, Statement
from nightkeep.text.dates import NUMERIC_DATE, date_of, has_year, with_iso_dates
from nightkeep.text.words import FUNCTION_WORDS, NEGATIONS

_STAND_IN = re.compile(r"date_(\d+)_x")  # for the date of that number, so that it is one token
# "Until late next Friday"; not "by Ana on 3 May" or "through Slack on Monday".
_WORDS_TO_THE_DAY = {"until": 2, "through": 0, "before": 0, "range": 0}
_RULE_KINDS = ("standing", "obligation", "preference", "ceasing", "switching")


class End(NamedTuple):
    words: str  # that set it
    day: date | None  # if they name a whole date
    is_bound: bool  # "until Friday", where "today" or "for now" may be only a mention


def expiry_gate(statement: Statement) -> Gate | None:
    """Return a closed gate if a statement, or a title above it, says that it does not hold for good."""
    day, cues, titles = statement.day, statement.cues, statement.titles_and_label
    if any("void" in title.kinds for title in titles):
        return Gate("expiry", False, "its heading or label says that it does not hold")
    ends = [
        end_of(statement.body, day, cues),
        *(end_of(one.words, day, cues, is_title=True) for one in titles),
    ]
    if statement.is_child:  # "This week:" limits its list
        ends.append(end_of(statement.titles[-1].words, day, cues))
    end = next(filter(None, ends), None)
    return Gate("expiry", False, f'it holds only for a while ("{end.words}")') if end else None


@lru_cache(maxsize=1 << 8)  # many statements share a title
def end_of(text: str, written: date | None, cues: Cues, *, is_title: bool = False) -> End | None:
    """Return what limits a statement in time, or None if it is meant to last.

    In a title, "today" or a date says when the text under it was written, so only an outright limit counts.
    """
    dates: list[re.Match[str]] = []

    def stand_in(found: re.Match[str]) -> str:
        dates.append(found)
        return f" date_{len(dates) - 1}_x "

    text = with_iso_dates(text.replace("date_", "date "), lambda name: "month" in cues.kinds_in(name))
    reading = cues.read(NUMERIC_DATE().sub(stand_in, text))
    days = {
        at: date_of(dates[int(found[1])])
        for at, token in enumerate(reading.tokens if dates else ())
        if (found := _STAND_IN.fullmatch(token)) and int(found[1]) < len(dates)
    }
    limits = [*_bounds(reading, days, is_title), *reading.of("temporary"), *_spells(reading)]
    if not is_title:
        limits += [hit for hit in reading.of("period") if _sets_period(reading, hit)]
        limits += [hit for hit in _dates_at(days) if _is_appointment(reading, hit, days[hit.start], written)]
    limit = next((hit for hit in limits if hit.start < reading.story_start), None)
    if limit is None:
        return None
    words = reading.words(limit.start, limit.stop)
    words = _STAND_IN.sub(lambda found: dates[int(found[1])][0], words) if days else words
    day = next(filter(None, map(days.get, range(limit.start, limit.stop))), None)
    return End(words, day, limit.kind == "bound")


def _dates_at(places: Iterable[int]) -> list[Hit]:
    return [Hit("date", at, at + 1) for at in places]


def _bounds(reading: Reading, days: dict[int, date | None], is_title: bool) -> Iterator[Hit]:
    """Yield each word such as "until", together with the day that it leads to."""
    if not reading.has("deadline", *_WORDS_TO_THE_DAY):
        return
    whole = _dates_at(filter(days.get, days))
    dates = _dates_at(days) + [hit for hit in reading.of("month") if _has_number_beside(reading, hit)]
    years = _dates_at(at for at, token in enumerate(reading.tokens) if len(token) == 4 and has_year(token))
    # A month without a number must end its clause, or it could be the verb "may".
    months = [hit for hit in reading.of("month") if hit.stop == reading.clause(hit).stop]
    times = whole if reading.has("recurring") else dates + years + months + reading.of("moment", "period")
    # "Pay by Friday" and "by 31 May" come round again, like "Monday through Friday". "Not before" does not.
    deadlines = times if NEGATIONS.intersection(reading.tokens) else whole
    for word in reading.of(*_WORDS_TO_THE_DAY):
        before = reading.words(max(0, word.start - 1), word.start)
        is_range = before.isdigit() or any(0 <= word.start - hit.stop <= 1 for hit in times)
        if word.kind == "before":
            ends = deadlines
        elif word.kind == "range":
            ends = dates if is_range and not is_title else []
        else:
            ends = dates if is_range else times
        yield from (Hit("bound", word.start, end.stop) for end in ends if _follows(reading, word, end))
    for word in reading.of("deadline"):  # it follows its day, as in 周五之前
        ends_before = times if "range" in reading.kinds else [*deadlines, *dates]
        yield from (Hit("bound", end.start, word.stop) for end in ends_before if end.stop == word.start)


def _spells(reading: Reading) -> Iterator[Hit]:
    """Yield limits such as "while Ana is away" and "for two weeks", but not "keep receipts for two weeks"."""
    if reading.has("recurring") or not reading.has("spell", "duration"):
        return
    yield from (hit for hit in reading.of("spell") if BREAKS.isdisjoint(reading.tokens[at] for at in hit.gap))
    # "Freeze the dough for three days" says how long it takes. A ban or a routine takes no time.
    is_open_ended = NEGATIONS.intersection(reading.tokens) or reading.of("routine", "ceasing", "switching")
    is_rule = is_open_ended and reading.has(*_RULE_KINDS)
    is_timed = any(hit.start < reading.story_start for hit in reading.of("takes_time"))
    counts = {hit.start for hit in reading.of("count")}
    for hit in reading.of("duration"):
        is_length = all(at in counts or reading.tokens[at].isdigit() for at in hit.gap)
        if is_length and (hit.start == 0 or (is_rule and not is_timed)):
            yield hit


def _follows(reading: Reading, word: Hit, day: Hit) -> bool:
    """Return whether `day` comes closely enough after `word`, in one clause, to belong to it."""
    between = [token for token in reading.tokens[word.stop : day.start] if token != "."]
    telling = [token for token in between if not token[0].isdigit() and token not in FUNCTION_WORDS]
    return (
        word.stop <= day.start
        and len(telling) <= _WORDS_TO_THE_DAY[word.kind]
        and len(between) <= 6
        and BREAKS.isdisjoint(between)
    )


def _has_number_beside(reading: Reading, month: Hit) -> bool:
    return any(token[0].isdigit() for token in reading.tokens[max(0, month.start - 2) : month.stop + 1])


def _sets_period(reading: Reading, period: Hit) -> bool:
    """Return whether it is a limit, unlike in "learned today:", "it broke this week" or "from today on"."""
    clause = reading.clause(period)
    is_in_label = (
        reading.words(clause.stop, clause.stop + 1) in (":", "：")
        and len(clause) > period.stop - period.start
    )
    tells_the_past = any(hit.start in clause for hit in reading.of("event", "decision", "lasting_title"))
    is_when_said = any(
        0 <= period.start - hit.stop <= 1 and period.stop < clause.stop for hit in reading.of("wish")
    )
    return not (is_in_label or is_when_said or tells_the_past or _is_start(reading, period))


def _is_start(reading: Reading, day: Hit) -> bool:
    return any(hit.stop == day.start or hit.start == day.stop for hit in reading.of("since"))


def _is_appointment(reading: Reading, hit: Hit, day: date | None, written: date | None) -> bool:
    """A date that lay ahead when it was written is what the statement is about."""
    is_ahead = bool(day and written and (day - written).days > 1)  # a day's slack, for time zones
    return is_ahead and not _is_start(reading, hit) and not reading.has("personal", "recurring")
