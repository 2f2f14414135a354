"""A small linear model of lasting wording. benchmarks/dream_train.py fits it, on invented examples only."""

from __future__ import annotations

import json
import math
from functools import cache
from importlib.resources import files
from itertools import pairwise

from nightkeep.text.words import is_unspaced


def features(tokens: list[str]) -> set[str]:
    """Words, the opening word, and pairs of Chinese characters. Numbers and code stand for their kind."""
    words = ["0" if token[0].isdigit() else "`" if token[0] == "`" else token for token in tokens]
    pairs = (a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b))
    return {*words, *pairs, *(f"^{word}" for word in words[:1])} - {".", "。"}


@cache
def _terms() -> dict[str, list[float]]:
    """The idf and the weight of each feature."""
    terms: dict[str, list[float]] = json.loads(
        (files("nightkeep.dream") / "data" / "model.json").read_bytes()
    )
    return terms


def log_odds(tokens: list[str]) -> float:
    """0 for wording that it has never seen, as in a language without examples."""
    terms = _terms()
    known = [terms[feature] for feature in features(tokens) if feature in terms]
    length = math.sqrt(math.fsum(idf * idf for idf, _ in known))
    # A few known words are weak evidence, so they are not scaled up to a whole sentence's length.
    return math.fsum(idf * weight for idf, weight in known) / max(length, 10)
