"""How well each passage answers a query, and which to show: old notes fade, and repeats give way."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.search.index import SECTION_IDS, Index
from nightkeep.search.passages import MAX_PASSAGE_CHARS, Passage
from nightkeep.search.terms import Query, Term, words_of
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
    id: int  # in its index
    passage: Passage
    relevance: float  # from 0 to 1, by its own text alone
    score: float  # the same with its neighbours and, after `best_of`, its age
    is_alike: bool = False  # in meaning, and so worth showing beside a far better match by words
    trimmed: str | None = None  # why it left MEMORY.md


def by_words(index: Index, query: Query, limit: int | None, *, for_meaning: bool) -> list[Match]:
    """Return the passages that match or, `for_meaning`, all. With a limit, only what `best_of` needs."""
    found = {term: index.strengths(term) for term in query.terms}
    relevances, scores = _by_terms(index, found)
    for number in index.holding_phrase(query.phrase, found.values()):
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


def _by_terms(index: Index, found: Mapping[Term, _Scores]) -> tuple[_Scores, _Scores]:
    """Return the BM25+ of each passage that has a term: by itself, and with what stands around it.

    FTS5 gives no weight to a term that half the rows have, which is most terms in a young workspace, and its
    sums differ in scale between workspaces. So each term is asked for alone and weighed here.
    """
    weights = {
        term: term.weight * math.log1p(min(index.odds_against(len(found[term])), index.size))
        for term in found
    }
    matching = set[int]().union(*found.values())
    relevances, scores = defaultdict[int, float](float), defaultdict[int, float](float)
    for term in found if matching else ():
        scale = (1 - _EXACT_SHARE) * weights[term] / sum(weights.values()) / _MOST_STRENGTH
        own = {number: (strength + 1) * scale for number, strength in found[term].items()}
        for number, strength in _with_neighbours(own, matching).items():
            relevances[number] += own.get(number, 0)
            scores[number] += strength
    return relevances, defaultdict(float, _with_section(scores))


def _with_section(scores: _Scores) -> _Scores:
    """Move each score a part of the way to the best one under the same heading."""
    best = {number // SECTION_IDS: scores[number] for number in sorted(scores, key=scores.__getitem__)}
    return {
        number: own + _SECTION_SHARE * (best[number // SECTION_IDS] - own) for number, own in scores.items()
    }


def _with_neighbours(strengths: _Scores, matching: Container[int]) -> _Scores:
    """Let each passage that matches in some way take a share of a stronger neighbour's strength.

    An entry often leaves out a word that the one above it has. One that matches nothing takes nothing.
    """
    lifted = dict(strengths)
    for distance, share in _NEIGHBOUR_SHARES.items():
        for number, strength in strengths.items():
            if (taker := number - distance) in matching and strength * share > lifted.get(taker, 0):
                lifted[taker] = strength * share
    return lifted


def with_meaning(matches: Sequence[Match], query: str, embedder: Embedder) -> list[Match]:
    """Blend likeness in meaning into each relevance, except where the model cannot read the text."""
    asked = embedder.embed([query])[0]
    if not (asked.any() and matches):
        return [match for match in matches if match.relevance]
    vectors = embedder.embed([_with_heading(match.passage) for match in matches])
    chance = min(embedder.chance_likeness, 0.99)
    likenesses = ((vectors @ asked - chance) / (1 - chance)).clip(0).tolist()
    rows = zip(matches, likenesses, abs(vectors).sum(axis=1), strict=True)
    own = {match.id: likeness for match, likeness, is_read in rows if is_read}
    lifted = _with_section(_with_neighbours(own, own))
    # Words are the better guide where some passage has most of them.
    share = max(_MOST_MEANING_SHARE - max(match.score for match in matches), _LEAST_MEANING_SHARE)
    blended = [match for match in matches if match.relevance and match.id not in own]
    for match in matches:
        is_alike = own.get(match.id, 0) >= _LEAST_MEANING
        if is_alike or (match.relevance and match.id in own):
            relevance = match.relevance + share * (own[match.id] - match.relevance)
            score = match.score + share * (lifted[match.id] - match.score)
            blended.append(Match(match.id, match.passage, relevance, score, is_alike))
    return blended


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
