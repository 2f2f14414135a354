"""From matches to results: meaning blended in, old notes faded, and repeats kept from crowding the rest."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.search.passages import MAX_PASSAGE_CHARS, Extract, Passage
from nightkeep.search.terms import words_of
from nightkeep.text.similarity import coverage, relate
from nightkeep.text.strings import mentions
from nightkeep.text.words import terms_of, tokens, word_set
from nightkeep.workspace.budget import NO_LONGER_TRUE, trim_reason

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

HALF_LIFE_DAYS = 30
_LEAST_FRESHNESS = 0.75  # a good match from last year still beats a poor one from today
_LEAST_SHARE_OF_BEST = 0.3
_TRIMMED_SHARE = 0.6
# As a share of the best match's: below this, nothing is shown, however the best one fades.
LEAST_RELEVANCE_SHOWN = _LEAST_SHARE_OF_BEST * _TRIMMED_SHARE
_LEAST_RELEVANCE = 0.04
_MEANING_SHARE = 0.5
_LEAST_MEANING = 0.2
_MMR_RELEVANCE_SHARE = 0.7
_POOL = 300
_MOST_CORRECTED = 20
_CORRECTING = word_set("""
    correction corrected now instead longer korrektur jetzt stattdessen corrección ahora correção agora
    исправление теперь
""")


class Match(NamedTuple):
    extract: Extract
    passage: Passage
    relevance: float  # from 0 to 1, whatever its age
    score: float = 0
    trimmed: str | None = None  # why it left MEMORY.md


def with_meaning(matches: Sequence[Match], query: str, embedder: Embedder) -> list[Match]:
    """Blend likeness in meaning into each relevance, except where the model cannot read the text."""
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
    """Return its text after its nearest heading. A date is left out, or each day's copy would be distinct."""
    heading = passage.context.rpartition(" > ")[2]
    return f"{heading}: {passage.text}" if any(map(str.isalpha, heading)) else passage.text


def best_of(matches: Sequence[Match], today: date, limit: int) -> list[Match]:
    """Return the matches to show, in order, with their scores."""
    scored = [
        match._replace(score=match.relevance * _weight(match, today))
        for match in _with_trimmed([match for match in matches if match.relevance >= _LEAST_RELEVANCE])
    ]
    scored.sort(key=_standing)
    distinct: dict[tuple[str, str, str], Match] = {}
    for match in scored:
        if match.score < scored[0].score * _LEAST_SHARE_OF_BEST or len(distinct) == max(_POOL, limit):
            break
        # "Port: 8080" under two headings is two facts, but under two dates it is one.
        subject = "".join(filter(str.isalpha, match.passage.context.rpartition(" > ")[2]))
        distinct.setdefault((match.extract.file.workspace.root, subject, match.passage.text), match)
    pool = list(distinct.values())
    return _corrections_first(_varied(pool, limit), pool)[:limit]


def _corrections_first(picks: list[Match], pool: list[Match]) -> list[Match]:
    """Put a later entry of MEMORY.md in front of the one that it corrects.

    This changes only the order, so a word such as "correction" is enough where `relate` is unsure.
    """
    entries = [match for match in pool if match.extract.file.role == "memory" and not match.extract.held_by]
    ordered: list[Match] = []
    for pick in picks[:_MOST_CORRECTED]:
        later = (
            e for e in entries[:_MOST_CORRECTED] if e.extract is pick.extract and e.passage > pick.passage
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
    day = match.extract.removed_on or match.extract.file.day or date.max
    return -match.score, -day.toordinal(), match.extract.file.path, match.passage.line


def _with_trimmed(matches: list[Match]) -> list[Match]:
    """Mark what is in the archive, and the notes that a fact since found wrong or expired was copied from."""

    def reason_of(match: Match) -> str | None:
        return trim_reason(match.passage.context) if match.extract.file.role == "archive" else None

    def fact_of(match: Match) -> object:
        return match.extract.file.workspace.root, words_of(match.passage.text)

    dead = {fact_of(match): reason_of(match) for match in matches if reason_of(match) in NO_LONGER_TRUE}
    marked = []
    for match in matches:
        is_note = dead and match.extract.file.role in ("note", "overflow")
        marked.append(match._replace(trimmed=dead.get(fact_of(match)) if is_note else reason_of(match)))
    return marked


def _weight(match: Match, today: date) -> float:
    if match.trimmed:
        return _TRIMMED_SHARE
    day = None if match.extract.held_by else match.extract.file.day
    age = max((today - day).days, 0) if day else 0
    return _LEAST_FRESHNESS + (1 - _LEAST_FRESHNESS) * float(0.5 ** (age / HALF_LIFE_DAYS))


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
