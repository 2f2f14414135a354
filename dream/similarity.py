"""Which texts are near which: by TF-IDF, and by embeddings if asked. Never all pairs at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

if TYPE_CHECKING:
    from nightkeep.recall.embeddings import Embedder

_ROWS_AT_ONCE = 32
_MAX_NEIGHBOURS = 100

Neighbours = list[tuple[int, float]]  # nearest first


class TermSpace:
    """Texts as sets of terms, each weighted by how rare it is in this workspace."""

    def __init__(self, term_sets: Iterable[frozenset[str]]) -> None:
        # Rows sum to 1, so a row's product with a mask of terms is the share of it that those terms hold.
        self._vectorizer = TfidfVectorizer(analyzer=sorted, norm="l1")
        self._rows = self._vectorizer.fit_transform(term_sets)

    def holders(self, rows: Sequence[int], among: range, least: float) -> Iterator[Neighbours]:
        """For each row, the texts that hold at least that share of its weight."""
        masks = self._rows[among.start : among.stop].sign().T.tocsr()
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            shares = self._rows[rows[start : start + _ROWS_AT_ONCE]] @ masks
            for first, last in zip(shares.indptr, shares.indptr[1:], strict=False):
                yield _nearest(shares.indices[first:last], shares.data[first:last], least)

    def share(self, ours: frozenset[str], theirs: frozenset[str]) -> float:
        """The share of the weight of `ours` that `theirs` holds."""
        columns, rarity = self._vectorizer.vocabulary_, self._vectorizer.idf_
        weights = {term: rarity[columns[term]] for term in sorted(ours) if term in columns}
        held = sum(weight for term, weight in weights.items() if term in theirs)
        return float(held / (sum(weights.values()) or 1))


def paraphrases(
    embedder: Embedder, texts: Sequence[str], others: Sequence[str], least: float
) -> Iterator[Neighbours]:
    """For each text, the others that mean nearly the same. 0 is chance for this model, and 1 is the same."""
    ours, theirs = embedder.embed(texts), embedder.embed(others)
    chance = max(embedder.chance_likeness, 0)
    for row in ours:
        yield _nearest(np.arange(len(others)), (theirs @ row - chance) / (1 - chance), least)


def _nearest(columns: np.ndarray, values: np.ndarray, least: float) -> Neighbours:
    near = values >= least
    columns, values = columns[near], values[near].round(6)
    order = np.lexsort((columns, -values))[:_MAX_NEIGHBOURS]
    return list(zip(columns[order].tolist(), values[order].tolist(), strict=True))
