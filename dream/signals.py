"""The six signals that stand beside durability, and the score that they make together."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.agents.profile import Recall
from nightkeep.dream.rem import Candidate
from nightkeep.text.similarity import coverage
from nightkeep.text.words import wording

# Durability leads, because in real notes what recurs is mostly status. The six keep OpenClaw's order.
WEIGHTS = {
    "durability": 0.85,
    "relevance": 0.045,
    "frequency": 0.035,
    "diversity": 0.025,
    "recency": 0.02,
    "consolidation": 0.015,
    "richness": 0.01,
}
HALF_LIFE_DAYS = 14


class Support(NamedTuple):
    days: frozenset[date]  # on which it was written; several times in a day count once
    searches: int  # that returned it
    queries: frozenset[str]
    last_day: date

    @property
    def signals(self) -> int:
        return len(self.days) + self.searches

    @property
    def contexts(self) -> int:
        return len(self.days) + len(self.queries)


def support_of(candidate: Candidate, recalls: Mapping[str, Sequence[Recall]]) -> Support:
    """A search counts by the text that it returned, since lines move."""
    terms = wording(candidate.best.claim).terms
    names = {sighting.source.path.rpartition("/")[2] for sighting in candidate.sightings}
    found = [
        recall
        for name in names
        for recall in recalls.get(name, ())
        if coverage(terms, wording(recall.snippet).terms) >= 0.7
    ]
    days = frozenset(sighting.day for sighting in candidate.sightings)
    return Support(
        days,
        sum(recall.count for recall in found),
        frozenset(query for recall in found for query in recall.queries),
        max(days | {recall.last_day for recall in found if recall.last_day}),
    )


def signals_of(
    text: str, durability: float, support: Support, themes: Sequence[str], today: date
) -> dict[str, float]:
    """Return the value of each signal in WEIGHTS, from 0 to 1."""
    said = wording(text)
    on_theme = any(wording(theme).terms <= said.terms for theme in themes)
    span = (max(support.days) - min(support.days)).days
    values = {
        "durability": durability,
        "relevance": (0.25 if on_theme else 0) + 0.25 * len(support.queries),
        "frequency": math.log1p(support.signals) / math.log(11),
        "diversity": support.contexts / 5,
        "recency": 0.5 ** ((today - support.last_day).days / HALF_LIFE_DAYS),
        "consolidation": 0.55 * min(1, math.log(len(support.days), 5)) + 0.45 * min(1, span / 7),
        "richness": (len(set(said.words)) + len(said.names)) / 12,
    }
    return {name: round(min(1.0, value), 3) for name, value in values.items()}


def score_of(signals: Mapping[str, float]) -> float:
    return round(sum(WEIGHTS[name] * value for name, value in signals.items()), 3)
