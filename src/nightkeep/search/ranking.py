"""How well each passage answers a query, and which to show: old notes fade, and repeats give way."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.search.index import SECTION_IDS, Index
from nightkeep.search.passages import MAX_PASSAGE_CHARS, Passage
from nightkeep.search.terms import Query, words_of
from nightkeep.text.dates import Period
from nightkeep.text.similarity import coverage, relate
from nightkeep.text.strings import mentions
from nightkeep.text.words import terms_of, tokens, word_set
from nightkeep.workspace.budget import NO_LONGER_TRUE, trim_reason

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

_MOST_STRENGTH = 3.2  # of one term in BM25+, with FTS5's k1 of 1.2
# What a passage takes from the one so many places away. An answer tends to follow its subject.
_NEIGHBOUR_SHARES = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}
_SECTION_SHARE = 0.25
_LEAD_SHARE = 0.15
_LEAD_STEEPNESS = 8
_EXACT_SHARE = 0.3
_MOST_MEANING_SHARE = 0.55
_LEAST_MEANING_SHARE = 0.3
_LEAST_MEANING = 0.2
_READ_CLOSELY = 40  # texts; each costs one run of the model at every search
_CLOSE_READING_WEIGHT = 3

HALF_LIFE_DAYS = 30
_LEAST_FRESHNESS = 0.75  # a good match from last year still beats a poor one from today
_OTHER_DAYS_SHARE = 0.65
_DAYS_TO_WRITE_UP = 3
_TRIMMED_SHARE = 0.6
_LEAST_SHARE_OF_BEST = 0.3
_LEAST_SCORE = 0.04
_MMR_RELEVANCE_SHARE = 0.7
_POOL = 300
_MOST_CORRECTED = 20
_CORRECTING = word_set("""
    correction corrected now instead longer korrektur jetzt stattdessen corrección ahora correção agora
    исправление теперь
""")

_Scores = dict[int, float]  # by the id of a passage


class Match(NamedTuple):
    id: int  # as in its index, so it tells which passages are neighbours
    passage: Passage
    relevance: float  # from 0 to 1, by its own text alone
    score: float  # the same with its neighbours and, after `best_of`, its age
    is_alike: bool = False  # in meaning, and so worth showing beside a far better match by words
    trimmed: str | None = None  # why it left MEMORY.md


def by_words(index: Index, query: Query, limit: int | None, *, for_meaning: bool) -> list[Match]:
    """Return the passages that match or, `for_meaning`, all. With a limit, only what `best_of` needs."""
    found = [index.strengths(term) for term in query.terms]
    # FTS5 gives no weight to a term that half the rows have, which is most terms in a young workspace, and
    # its sums differ in scale between workspaces. So each term is asked for alone, and weighed here by BM25+.
    weights = [
        term.weight * math.log1p(min(index.odds_against(len(having)), index.size))
        for term, having in zip(query.terms, found, strict=True)
    ]
    scale = (1 - _EXACT_SHARE) / _MOST_STRENGTH / (sum(weights) or 1)
    relevances, scores = _summed(
        [
            {number: (strength + 1) * weight * scale for number, strength in having.items()}
            for weight, having in zip(weights, found, strict=True)
        ]
    )
    for number in index.holding_phrase(query.phrase, found):
        relevances[number] += _EXACT_SHARE
        scores[number] += _EXACT_SHARE
    least = _least_score(scores, query, limit) if limit and scores else 0
    ids = None if for_meaning else (number for number, score in scores.items() if score >= least)
    return [
        Match(number, Passage.from_fields(fields), relevances[number], scores[number])
        for number, fields in index.fields(ids).items()
    ]


def _least_score(scores: _Scores, query: Query, limit: int) -> float:
    """Return the score below which a match is too far down to be shown, however much the better ones fade."""
    ranked, pool = sorted(set(scores.values()), reverse=True), max(_POOL, limit)  # copies score alike
    least = ranked[0] * _LEAST_SHARE_OF_BEST * _TRIMMED_SHARE
    if len(ranked) > pool:
        least = max(least, ranked[pool] * _LEAST_FRESHNESS)
    return least * (_OTHER_DAYS_SHARE if query.period else 1)


def _summed(by_term: Sequence[_Scores]) -> tuple[_Scores, _Scores]:
    """Add up each passage's strengths for the terms: by itself, and with what stands around it.

    An entry often leaves out a word that the one above it has, so it takes a share of a stronger neighbour's
    strength. One that matches nothing takes nothing. Each score then moves towards the best in its section.
    """
    matching = set[int]().union(*by_term)
    relevances, scores = defaultdict[int, float](float), defaultdict[int, float](float)
    for strengths in by_term:
        lifted = dict(strengths)
        for distance, share in _NEIGHBOUR_SHARES.items():
            for number, strength in strengths.items():
                if (taker := number - distance) in matching and strength * share > lifted.get(taker, 0):
                    lifted[taker] = strength * share
        for number, strength in lifted.items():
            relevances[number] += strengths.get(number, 0)
            scores[number] += strength
    best = {number // SECTION_IDS: scores[number] for number in sorted(scores, key=scores.__getitem__)}
    for number, own in scores.items():
        scores[number] += _SECTION_SHARE * (best[number // SECTION_IDS] - own)
    return relevances, scores


def with_meaning(matches: Sequence[Match], query: str, embedder: Embedder) -> list[Match]:
    """Blend likeness in meaning into each match, except where the model cannot read the text."""
    likenesses = embedder.likenesses(query, [_with_heading(match.passage) for match in matches])
    own, lifted = _summed([{matches[place].id: likeness for place, likeness in likenesses.items()}])
    # Words are the better guide where some passage has most of them.
    share = max(_MOST_MEANING_SHARE - max(match.score for match in matches), _LEAST_MEANING_SHARE)
    blended = []
    for number, passage, relevance, score, *_ in matches:
        if number in own and ((is_alike := own[number] >= _LEAST_MEANING) or relevance):
            relevance += share * (own[number] - relevance)
            score += share * (lifted[number] - score)
            blended.append(Match(number, passage, relevance, score, is_alike))
    unread = [match for match in matches if match.id not in own]
    return unread + (blended and _read_closely(blended, query, embedder))


def _read_closely(matches: list[Match], query: str, embedder: Embedder) -> list[Match]:
    """Favour those of the best matches that have something like each word of the query.

    One vector for a whole entry blurs its details. The best score stays what it was, so that the passages
    that the model cannot read lose no ground.
    """
    texts = {match.id: _with_heading(match.passage) for match in sorted(matches, key=_standing)}
    by_word = embedder.word_likenesses(query, list(dict.fromkeys(texts.values()))[:_READ_CLOSELY])
    own, lifted = _summed(
        [{number: row[text] for number, text in texts.items() if text in row} for row in by_word]
    )
    scores = {match.id: match.score + _CLOSE_READING_WEIGHT * lifted[match.id] for match in matches}
    scale = max(match.score for match in matches) / max(scores.values())
    return [
        match._replace(
            relevance=(match.relevance + _CLOSE_READING_WEIGHT * own[match.id]) * scale,
            score=scores[match.id] * scale,
        )
        for match in matches
    ]


def _with_heading(passage: Passage) -> str:
    """Return its text after its nearest heading. A date is left out, or each day's copy would be distinct."""
    return f"{passage.heading}: {passage.text}" if any(map(str.isalpha, passage.heading)) else passage.text


def best_of(matches: Sequence[Match], query: Query, today: date, limit: int) -> list[Match]:
    """Return the matches to show, in order, with their scores."""
    best = max((match.relevance for match in matches), default=0)
    scored = [
        match._replace(score=_with_lead(match, best) * _weight(match, today, query.period))
        for match in _with_trimmed([match for match in matches if match.score >= _LEAST_SCORE])
    ]
    scored.sort(key=_standing)
    distinct: dict[tuple[str, str, str], Match] = {}
    for match in scored:
        if len(distinct) == max(_POOL, limit):
            break
        if match.is_alike or match.score >= scored[0].score * _LEAST_SHARE_OF_BEST:
            # "Port: 8080" under two headings is two facts, but under two dates it is one.
            subject = "".join(filter(str.isalpha, match.passage.heading))
            distinct.setdefault((match.passage.workspace, subject, match.passage.text), match)
    pool = list(distinct.values())
    return _corrections_first(_varied(pool, limit), pool)[:limit]


def _with_lead(match: Match, best_relevance: float) -> float:
    """Give the passages that match best by themselves a lead on those that owe much to a neighbour."""
    lead = match.relevance * (match.relevance / best_relevance) ** _LEAD_STEEPNESS
    return match.score + _LEAD_SHARE * (lead - match.score)


def _corrections_first(picks: list[Match], pool: list[Match]) -> list[Match]:
    """Put a later entry of MEMORY.md in front of the one that it corrects.

    This changes only the order, so a word such as "correction" is enough where `relate` is unsure.
    """
    entries = [match for match in pool if match.passage.role == "memory" and not match.passage.held_by]
    ordered: list[Match] = []
    for pick in picks[:_MOST_CORRECTED]:
        later = (
            e
            for e in entries[:_MOST_CORRECTED]
            if e.passage.path == pick.passage.path and e.passage.line > pick.passage.line
        )
        corrections = [entry for entry in later if _corrects(entry.passage.text, pick.passage.text)]
        ordered += [*sorted(corrections, key=lambda entry: -entry.passage.line), pick]
    return list({id(match): match for match in (*ordered, *picks)}.values())


def _corrects(later: str, earlier: str) -> bool:
    later, earlier = later[:MAX_PASSAGE_CHARS], earlier[:MAX_PASSAGE_CHARS]
    if _CORRECTING.intersection(tokens(later)) or mentions(later, ("更正", "改为", "现在", "不再")):
        return coverage(terms_of(earlier), terms_of(later)) >= 0.5
    return relate(later, earlier) == "corrects"


def _standing(match: Match) -> tuple[float, int, str, int]:
    day = match.passage.day or date.max
    return -match.score, -day.toordinal(), match.passage.path, match.passage.line


def _with_trimmed(matches: list[Match]) -> list[Match]:
    """Mark what is in the archive, and the notes that a fact since found wrong or expired was copied from."""
    archived = (match.passage for match in matches if match.passage.role == "archive")
    reasons = {passage: trim_reason(passage.context) for passage in archived}
    dead = {(old.workspace, words_of(old.text)): why for old, why in reasons.items() if why in NO_LONGER_TRUE}

    def reason_of(passage: Passage) -> str | None:
        if dead and passage.role in ("note", "overflow"):
            return dead.get((passage.workspace, words_of(passage.text)))
        return reasons.get(passage)

    return [match._replace(trimmed=reason_of(match.passage)) for match in matches] if reasons else matches


def _weight(match: Match, today: date, period: Period | None) -> float:
    """A note fades with age, unless it is of the day or the month that the query names, or just after."""
    day = None if match.passage.held_by else match.passage.day
    share = _OTHER_DAYS_SHARE if period else 1
    if match.trimmed:
        return share * _TRIMMED_SHARE
    if (
        period
        and day
        and any(period.holds(day - timedelta(n)) for n in range(min(_DAYS_TO_WRITE_UP + 1, day.toordinal())))
    ):
        return 1
    age = max((today - day).days, 0) if day else 0
    return share * (_LEAST_FRESHNESS + (1 - _LEAST_FRESHNESS) * float(0.5 ** (age / HALF_LIFE_DAYS)))


def _varied(pool: list[Match], limit: int) -> list[Match]:
    """Maximal marginal relevance: each pick is the best match that is least like the picks before it."""
    # Numbers are left out of the likeness, so that a status line with other counts is a repeat.
    words = [{word for word in words_of(match.passage.text) if not word.isdigit()} for match in pool]
    likeness = dict.fromkeys(range(len(pool)), 0.0)

    def gain(index: int) -> float:
        share = _MMR_RELEVANCE_SHARE
        return share * pool[index].score / pool[0].score - (1 - share) * likeness[index]

    picks: list[Match] = []
    while likeness and len(picks) < limit:
        pick = max(likeness, key=gain)
        picks.append(pool[pick])
        del likeness[pick]
        for other, so_far in likeness.items():
            shared = len(words[pick] & words[other]) / (len(words[pick] | words[other]) or 1)
            likeness[other] = max(so_far, shared)
    return picks
