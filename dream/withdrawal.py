"""Whether a later statement withdraws or replaces an earlier one.

`text.similarity.relate` finds the same sentence with another value. Cues such as "no longer" and "switched
to" add the changes that are told in other words. Work logs are full of those cues, so a change counts only
if it is told in a few words, and those words are a good part of the rule.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from nightkeep.dream.cues import BREAKS, CHANGE_KINDS, TOKEN, Cues, Hit, Reading, fold, join_tokens
from nightkeep.dream.statements import Statement
from nightkeep.text.similarity import coverage, has_other_subject, relate, size_in_words
from nightkeep.text.words import is_unspaced, names_in, telling_stems, terms_of, tokens, word_set, wording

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
    ours, theirs = (partial(wording, text, cues.negations) for text in (later.claim, earlier))  # slow
    is_over_already = cues.read(earlier).has("withdrawal", "ceasing") and ours().negated == theirs().negated
    is_addition = _ADDING.intersection(later.reading.tokens) and not later.reading.has(
        "withdrawal", "ceasing"
    )
    if is_over_already or is_addition:
        return False
    if (
        is_near
        and coverage(ours().terms, theirs().terms) >= 0.45
        and corrects(later, earlier, heading, kinds)
    ):
        return True
    if not later.reports_change:
        return False
    is_personal = cues.read(earlier).has("preference", "personal")
    return any(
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
        return _renames(report, rule)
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
    if not new or not shared or size_in_words(shared) < _LEAST_OF_RULE * size_in_words(asked):
        return False
    if report.former and report.former <= asked:
        return bool(report.former & rule.values) or size_in_words(shared) >= 2
    if report.former & rule.forbidden:
        return False  # both turn away from the same thing
    old_values, new_values = (asked & rule.values) - said, new & report.values
    if not asked - said or (asked & rule.values and not old_values):
        return False  # it is the change that brought the rule about
    subject = (report.before | report.inside) - new_values
    if subject and report.after:  # "switched the rota to paper"
        is_telling = size_in_words(subject & asked) >= 2 or bool(old_values and new_values)
    else:  # "from now on, ...": only a name tells what is new
        subject, is_telling = said - new_values, bool(old_values and new_values)
    return is_telling and coverage(subject, asked) >= _MOSTLY and bool(subject & asked - rule.values)


def _renames(report: _ReportedChange, rule: _RuleStems) -> bool:
    """A mere "now" is common, so it must come with the rule's own words and one other name."""
    new, old = report.stems - rule.stems, (rule.asked & rule.values) - (report.stems - report.former)
    return (
        len(new) == 1
        and new <= report.values
        and bool(report.stems & rule.asked - old)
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
