"""The ranker: one logistic regression, which benchmarks/dream_train.py fits and stores as plain weights."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import repeat

from nightkeep.dream.features import Features, Group, Part

STATED = 0.65  # the durability that is enough when written once; fitting moves the bias to suit it
RECURRING = 0.3  # enough when it also recurs
CANDIDATE = 0.12  # the least that recurring, or correcting an entry, could lift far enough

WORD_PARTS = ("words", "title words")  # weighted by TF-IDF
_SMOOTHING = 60  # a few known words are weak evidence, so they are not scaled up to a sentence's length


class Ranker:
    def __init__(
        self, bias: float, idf: Mapping[str, float], weights: Mapping[str, Mapping[str, float]]
    ) -> None:
        """`weights` has the features of each part. One that it lacks counts for nothing."""
        self.bias, self.idf, self.weights = bias, idf, weights
        self._cached = lru_cache(maxsize=1 << 13)(self._sum)

    def values(self, group: Group) -> dict[str, float]:
        """Return what each of a group's weights is multiplied by."""
        if group.part not in WORD_PARTS:
            return dict.fromkeys(group.names, group.share)
        known = {term: self.idf[term] for term in group.names if term in self.idf}
        length = self._length(known)
        return {term: idf / length for term, idf in known.items()}

    def contributions(self, group: Group) -> dict[str, float]:
        """Return what each feature adds to the log-odds."""
        weights = self.weights[group.part]
        return {name: value * weights.get(name, 0) for name, value in self.values(group).items()}

    def log_odds(self, features: Features) -> float:
        return self.bias + sum(
            self._sum(part, names) if part == "words" else share * self._cached(part, names)
            for part, names, share in features
        )

    def _sum(self, part: Part, names: frozenset[str]) -> float:
        """Exact, so that the order of a set, which differs from run to run, cannot change it."""
        weights = self.weights[part]
        if part not in WORD_PARTS:
            return math.fsum(map(weights.get, names, repeat(0)))
        known = [*filter(self.idf.__contains__, names)]
        return math.fsum([self.idf[term] * weights.get(term, 0) for term in known]) / self._length(known)

    def _length(self, terms: Iterable[str]) -> float:
        return math.sqrt(math.fsum([self.idf[term] ** 2 for term in terms]) + _SMOOTHING)


def durability_of(log_odds: float) -> float:
    """Return 0 to 1: how much an owner would want a statement kept."""
    return 1 / (1 + math.exp(-log_odds))


@cache
def shipped_model() -> Ranker:
    return Ranker(**json.loads((files("nightkeep.dream") / "data" / "model.json").read_bytes()))
