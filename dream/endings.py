"""Whether a statement has stopped holding: it sets its own end, or a later one withdraws or replaces it.

`text.similarity.relate` finds the same sentence with another value. Cues such as "no longer" and "switched
to" add the changes that are told in other words. Work logs are full of those cues, so a change counts only
if it is told in a few words, and those words are a good part of the rule.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from nightkeep.dream.cues import BREAKS, CHANGE_KINDS, TOKEN, Cues, Hit, Reading, fold, join_tokens
from nightkeep.dream.statements import Gate, Statement
from nightkeep.text.dates import NUMERIC_DATE, date_of, has_year, with_iso_dates
from nightkeep.text.similarity import coverage, has_other_subject, relate, size_in_words
from nightkeep.text.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    is_unspaced,
    names_in,
    telling_stems,
    terms_of,
    tokens,
    word_set,
    wording,
)

_STAND_IN = re.compile(r"date_(\d+)_x")  # for the date of that number, so that it is one token
# "Until late next Friday"; not "by Ana on 3 May" or "through Slack on Monday".
_WORDS_TO_THE_DAY = {"until": 2, "through": 0, "before": 0, "range": 0}
_RULE_KINDS = ("standing", "obligation", "preference", "ceasing", "switching")

# For the report of a change.
_EMPTY_KINDS = CHANGE_KINDS | word_set("former vague period default universal lasting_title decision_title")
_ADDING = word_set("also auch también também также тоже 也")
ANNOUNCING = ("switching", "nowadays")  # the cues after which another word is a new value
_SENTENCE_BREAKS = frozenset(".;!?。；！？—(（")
_IDENTIFIER = re.compile(r"[A-Za-z]\w*(?:[-_./]\w+)+", re.ASCII)
_MOST_WORDS = 10  # telling ones, in the report of a change
_LEAST_OF_RULE = 0.25
_MOSTLY = 0.6
_MOST_PER_WORD = 100  # later statements that are looked at for one word
_MOST_COMPARED = 20

_Stems = frozenset[str]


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


class _RuleStems(NamedTuple):
    """The stems of a statement, without the story behind it."""

    asked: _Stems
    forbidden: _Stems
    values: _Stems  # names, numbers and identifiers

    @property
    def stems(self) -> _Stems:
        return self.asked | self.forbidden


class _ReportedChange(NamedTuple):
    """The stems around one cue of a change."""

    kind: str
    before: _Stems
    inside: _Stems  # "switched … to"
    after: _Stems
    former: _Stems  # what follows "from" or "instead of"
    values: _Stems
    rest: str  # its clause without the cue

    @property
    def stems(self) -> _Stems:
        return self.before | self.inside | self.after


class LaterStatements:
    """An index of statements by their words, for finding those that supersede a given one."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        # Files of one day have no known order, so a day's reports of change count as its last statements.
        self._positions = {one: (one.day, one.reports_change, one.place) for one in statements}
        self._by_root = defaultdict(list)
        for statement in sorted(self._positions, key=self._positions.__getitem__):
            for root in _roots(statement.claim):
                self._by_root[root].append(statement)

    def superseding(self, earlier: Statement, last: Statement) -> Iterator[Statement]:
        """Yield those that withdraw or correct it after its `last` mention, the most alike first."""
        start = (last.day, False, last.place)
        likeness: dict[Statement, float] = defaultdict(float)
        for holders in filter(None, map(self._by_root.get, sorted(_roots(earlier.claim)))):
            first = bisect_left(holders, start, key=self._positions.__getitem__)
            for later in holders[first : first + _MOST_PER_WORD]:
                likeness[later] += 1 / len(holders)
        for later, _ in Counter(likeness).most_common(_MOST_COMPARED):
            is_above = later.place.path == last.place.path and later.place.line <= last.source.end
            if not is_above and supersedes(later, earlier.claim, earlier.subject):
                yield later


def _roots(text: str) -> _Stems:
    """Return the first letters of each telling word's stem. A few words do not show their language."""
    return frozenset(stem[:5] if stem.isalpha() else stem for stem in telling_stems(tokens(text), "english"))


def supersedes(later: Statement, earlier: str, heading: str = "", kinds: Iterable[str] = ANNOUNCING) -> bool:
    """Return whether `later` gives the claim `earlier` another value, takes it back, or ends it."""
    cues, is_near = later.cues, _is_one_value_apart(later.claim, earlier)
    if not is_near and not later.reports_change:
        return False
    is_over_already = cues.read(earlier).has("withdrawal", "ceasing") and (
        wording(later.claim, cues.negations).negated == wording(earlier, cues.negations).negated
    )
    is_addition = _ADDING.intersection(later.reading.tokens) and not later.reading.has(
        "withdrawal", "ceasing"
    )
    if is_over_already or is_addition:
        return False
    if is_near and corrects(later, earlier, heading, kinds):
        return True
    is_personal = cues.read(earlier).has("preference", "personal")
    return later.reports_change and any(
        _undoes(report, _rule_in(earlier, cues))
        and not (is_personal and has_other_subject(report.rest, earlier))
        for text in {later.claim, later.text}
        for report in _reports_in(text, cues)
    )


def corrects(later: Statement, earlier: str, heading: str = "", kinds: Iterable[str] = ANNOUNCING) -> bool:
    """Return whether `later` is the same sentence with another value. A cue of `kinds` may announce it."""
    offsets = [token.start() for token in TOKEN.finditer(fold(later.body))]
    reading = later.cues.read(later.body)
    mere_verbs = {hit.start for hit in reading.of("state") if hit.stop == hit.start + 1}
    cues = {hit.start for hit in reading.of(*kinds)} - mere_verbs  # one can be allergic to two things
    # A cue at the very end, as in "goes to Hetzner now.", announces the few words before it.
    starts = (min([offsets[at], *offsets[-4:]]) for at in cues)
    announced = later.body[min(starts, default=len(later.body)) :]
    headings = (later.subject, heading)
    relation = relate(later.claim, earlier, headings, announced=announced, negations=later.cues.negations)
    return relation == "corrects"


def _is_one_value_apart(text: str, other: str) -> bool:
    """Return whether they are near enough for one to correct the other. It spares most pairs `relate`."""
    ours, theirs = terms_of(text), terms_of(other)
    return all(
        size_in_words(term for term in own if len(term) == 1 or not is_unspaced(term)) <= 2
        for own in (ours - theirs, theirs - ours)
    )


def _undoes(report: _ReportedChange, rule: _RuleStems) -> bool:
    """Return whether the change is about this rule, and goes against it."""
    if report.kind in ("switching", "replaced"):
        return _replaces(report, rule)
    if report.kind == "nowadays":
        return _renames(report, rule) and _replaces(report, rule)
    if report.kind == "withdrawal":
        target = rule.stems
    elif report.kind == "allowing" or wording(report.rest).negated:
        target = rule.forbidden
    else:
        target = rule.asked  # to stop doing what a rule forbids is to follow it
    for said in ((report.inside | report.after) or report.before, report.stems):
        shared = said & target
        if (said - rule.stems) & report.values and (target - said) & rule.values:
            continue  # a like thing of another name
        # One more word beside the rule's name is who withdrew it, where the verb comes last.
        has_subject = report.kind == "withdrawal" and said == report.before and bool(shared & rule.values)
        if (
            shared
            and len(said - target) <= (1 if has_subject else 0)
            and (report.kind == "withdrawal" or shared & rule.values)
        ):
            return size_in_words(target) <= 8 * size_in_words(shared)
        is_enough = size_in_words(shared) >= max(2, _LEAST_OF_RULE * size_in_words(rule.stems))
        if is_enough and max(coverage(said, target), coverage(target, said)) >= _MOSTLY:
            return True
    return False


def _replaces(report: _ReportedChange, rule: _RuleStems) -> bool:
    """Return whether a switch puts something new in the place of what the rule asks for."""
    said, asked = report.stems, rule.asked
    shared, new = said & asked, said - rule.stems
    if not new or size_in_words(shared) < _LEAST_OF_RULE * size_in_words(asked):
        return False
    if report.former and report.former <= asked:
        return bool(report.former & rule.values) or size_in_words(shared) >= 2
    if report.former & rule.forbidden:
        return False  # both turn away from the same thing
    old_values, new_values = (asked & rule.values) - said, new & report.values
    if not asked - said or (asked & rule.values and not old_values):
        return False  # it is the change that brought the rule about
    subject, is_telling = (report.before | report.inside) - new_values, bool(old_values and new_values)
    if subject and report.after:  # "switched the rota to paper"
        is_telling |= size_in_words(subject & asked) >= 2
    else:  # "from now on, ...": only a name tells what is new
        subject = said - new_values
    return is_telling and coverage(subject, asked) >= _MOSTLY and bool(subject & asked - rule.values)


def _renames(report: _ReportedChange, rule: _RuleStems) -> bool:
    """A mere "now" is common, so its one new word must be a name for a name, or a number for a number."""
    new, old = report.stems - rule.stems, (rule.asked & rule.values) - (report.stems - report.former)
    return (
        len(new) == 1
        and new <= report.values
        and any(one[0].isdigit() == other[0].isdigit() for one in new for other in old)
        and (bool(report.former) or not wording(report.rest).negated)
    )


@lru_cache(maxsize=1 << 8)
def _rule_in(text: str, cues: Cues) -> _RuleStems:
    reading = cues.read(text)
    asked: set[str] = set()
    forbidden: set[str] = set()
    for is_break, run in groupby(range(reading.story_start), lambda at: reading.tokens[at] in BREAKS):
        clause = [] if is_break else list(run)
        denied = wording(join_tokens(reading.tokens[at] for at in clause), cues.negations).negations
        is_negated = len(set(denied)) % 2  # "никогда не" denies one thing; "never without" cancels out
        (forbidden if is_negated else asked).update(_stems_at(reading, clause))
    # What a rule turns away from with "instead of" is not what it asks for.
    formers = {hit.start for hit in reading.of("former")}
    for hit in reading.of("contrast"):
        if hit.start in formers:
            turned_from = _stems_at(reading, range(hit.stop, reading.clause(hit).stop))
            forbidden |= turned_from - _stems_at(reading, range(hit.start))
    return _RuleStems(frozenset(asked - forbidden), frozenset(forbidden), _values_in(text))


@lru_cache(maxsize=1 << 10)
def _reports_in(text: str, cues: Cues) -> list[_ReportedChange]:
    reading, reports = cues.read(text), []
    for cue in [] if text.endswith(("?", "？")) else reading.of(*CHANGE_KINDS):
        span = reading.clause(cue, BREAKS if cue.kind == "ceasing" else _SENTENCE_BREAKS)
        if cue.stop <= reading.story_start:
            span = range(span.start, min(span.stop, reading.story_start))
        places = (
            range(span.start, cue.start),
            cue.gap,
            range(cue.stop, span.stop),
            _former(reading, cue, span),
        )
        before, inside, after, former = (_stems_at(reading, place) for place in places)
        rest = join_tokens(reading.tokens[at] for place in places[:3] for at in place)
        if size_in_words(before | inside | after) <= _MOST_WORDS and _is_asserted(reading, cue):
            reports.append(_ReportedChange(cue.kind, before, inside, after, former, _values_in(text), rest))
    return reports


def _is_asserted(reading: Reading, cue: Hit) -> bool:
    """Return False for "if it fails, switch", "asked whether to stop" and "don't forget the rule"."""
    clause = reading.clause(cue)
    if any(hit.start == 0 or clause.start <= hit.start < cue.start for hit in reading.of("supposing")):
        return False
    return not wording(reading.words(max(clause.start, cue.start - 2), cue.start)).negated


def _former(reading: Reading, cue: Hit, span: range) -> range:
    """The old value: from a word such as "from" to the next word that tells nothing, or to the cue."""
    if cue.kind == "replaced":
        return range(span.start, cue.start)
    starts = (hit.stop for hit in reading.of("former") if hit.start in span and hit.stop in span)
    start = max(starts, default=span.stop)
    stop = min(start + 4, cue.start if cue.start >= start else span.stop, span.stop)
    stop = min(stop, cue.gap.stop) if start in cue.gap else stop
    is_open = False
    for at in range(start, stop):
        is_telling = bool(_roots(reading.tokens[at]))
        if is_open and not is_telling:
            return range(start, at)
        is_open = is_telling
    return range(start, stop)


def _stems_at(reading: Reading, places: Iterable[int]) -> _Stems:
    """Return the stems of those tokens, without the cues themselves and words that any rule could have."""
    spent = {
        at for hit in reading.of(*_EMPTY_KINDS) for at in range(hit.start, hit.stop) if at not in hit.gap
    }
    return _roots(" ".join(reading.tokens[at] for at in places if at not in spent))


def _values_in(text: str) -> _Stems:
    return _roots(" ".join(names_in(text) + _IDENTIFIER.findall(text)))
