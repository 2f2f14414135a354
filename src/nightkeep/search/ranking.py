"""From matches to results: meaning blended in, old notes faded, and repeats kept from crowding the rest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.search.index import Source
from nightkeep.search.passages import Passage
from nightkeep.search.terms import words_of

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

HALF_LIFE_DAYS = 30
LEAST_FRESHNESS = 0.75  # a good match from last year still beats a poor one from today
LEAST_SHARE_OF_BEST = 0.3
_LEAST_RELEVANCE = 0.04
_MEANING_SHARE = 0.5
_LEAST_MEANING = 0.2
_MMR_RELEVANCE_SHARE = 0.7
_POOL = 300


class Result(NamedTuple):
    workspace: str
    source: Source
    passage: Passage
    relevance: float  # from 0 to 1, whatever its age
    score: float = 0


def with_meaning(matches: Sequence[Result], query: str, embedder: Embedder) -> list[Result]:
    """Where the model cannot read the query or a passage, the keywords' verdict stands."""
    asked = embedder.embed([query])[0]
    if not asked.any():
        return list(matches)
    vectors = embedder.embed([_with_heading(match.passage) for match in matches])
    chance = min(embedder.chance_likeness, 0.99)
    meanings = ((vectors @ asked - chance) / (1 - chance)).tolist()
    return [
        match._replace(relevance=match.relevance + _MEANING_SHARE * (max(meaning, 0) - match.relevance))
        if is_read
        else match
        for match, meaning, is_read in zip(matches, meanings, abs(vectors).sum(axis=1), strict=True)
        if match.relevance or meaning >= _LEAST_MEANING
    ]


def _with_heading(passage: Passage) -> str:
    """The nearest heading names the subject; a date says nothing, and would make each day's copy distinct."""
    heading = passage.context.rpartition(" > ")[2]
    return f"{heading}: {passage.text}" if any(map(str.isalpha, heading)) else passage.text


def best_of(matches: Iterable[Result], today: date, limit: int) -> list[Result]:
    scored = [
        Result(workspace, source, passage, relevance, relevance * _freshness(source.day, today))
        for workspace, source, passage, relevance, _ in matches
        if relevance >= _LEAST_RELEVANCE
    ]
    scored.sort(key=_standing)
    distinct: dict[tuple[str, str, str], Result] = {}
    for result in scored:
        if result.score < scored[0].score * LEAST_SHARE_OF_BEST or len(distinct) == max(_POOL, limit):
            break
        # "Port: 8080" under two headings is two facts, but under two dates it is one.
        subject = "".join(filter(str.isalpha, result.passage.context.rpartition(" > ")[2]))
        distinct.setdefault((result.workspace, subject, result.passage.text), result)
    return _varied(list(distinct.values()), limit)


def _standing(result: Result) -> tuple[float, int, str, int]:
    day = result.source.removed_on or result.source.day or date.max
    return -result.score, -day.toordinal(), result.source.path, result.passage.line


def _freshness(day: date | None, today: date) -> float:
    age = max((today - day).days, 0) if day else 0
    return LEAST_FRESHNESS + (1 - LEAST_FRESHNESS) * float(0.5 ** (age / HALF_LIFE_DAYS))


def _varied(pool: list[Result], limit: int) -> list[Result]:
    """Maximal marginal relevance: each pick is the best match that is least like the picks before it."""
    # Numbers are left out of the likeness, so that a status line with other counts is a repeat.
    words = [{word for word in words_of(result.passage.text) if not word.isdigit()} for result in pool]
    likeness = dict.fromkeys(range(len(pool)), 0.0)

    def gain(index: int) -> float:
        share = _MMR_RELEVANCE_SHARE
        return share * pool[index].score / pool[0].score - (1 - share) * likeness[index]

    picks: list[Result] = []
    while likeness and len(picks) < limit:
        pick = max(likeness, key=gain)
        picks.append(pool[pick])
        del likeness[pick]
        for other, so_far in likeness.items():
            shared = len(words[pick] & words[other]) / (len(words[pick] | words[other]) or 1)
            likeness[other] = max(so_far, shared)
    return picks
