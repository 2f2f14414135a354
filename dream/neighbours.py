"""Which texts are near which: by TF-IDF, and by embeddings if asked. Never all pairs at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

_ROWS_AT_ONCE = 32


class Neighbour(NamedTuple):
    row: int
    held: float = 0  # the share of our text's weight that this one holds
    holds: float = 0  # the share of its weight that ours holds
    meaning: float = 0  # by embeddings: 0 is chance for the model, and 1 is the same


class TermSpace:
    """Texts as sets of terms, each term weighted by how rare it is in this workspace."""

    def __init__(self, term_sets: Iterable[frozenset[str]]) -> None:
        # The weights of scikit-learn's TfidfVectorizer, whose import would take longer than the whole night.
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(term, len(numbers)) for term in sorted(terms)] for terms in term_sets]
        columns = np.fromiter(chain.from_iterable(rows), int)
        idf = np.log((1 + len(rows)) / (1 + np.bincount(columns))) + 1
        starts = np.cumsum([0, *map(len, rows)])
        self._rows = csr_array((idf[columns], columns, starts), shape=(len(rows), len(numbers)))
        self._weights = self._rows.sum(axis=1)

    def neighbours(self, rows: Sequence[int], among: range, most: int) -> Iterator[list[Neighbour]]:
        """For each row, the nearest texts, numbered from the start of `among`."""
        masks = self._rows[among.start : among.stop].sign().T.tocsr()
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            batch = rows[start : start + _ROWS_AT_ONCE]
            shared = self._rows[batch] @ masks
            for row, first, last in zip(batch, shared.indptr, shared.indptr[1:], strict=False):
                near = shared.data[first:last] >= 0.18 * self._weights[row]
                columns, weights = shared.indices[first:last][near], shared.data[first:last][near]
                held = (weights / self._weights[row]).round(6)
                holds = (weights / self._weights[among.start + columns]).round(6)
                order = np.lexsort((columns, -(1.5 * held + holds)))[:most]
                order = order[np.maximum(held, holds)[order] >= 0.3]
                yield list(
                    map(Neighbour, columns[order].tolist(), held[order].tolist(), holds[order].tolist())
                )


def add_paraphrases(
    found: list[list[Neighbour]],
    embedder: Embedder,
    texts: Sequence[str],
    others: Sequence[str],
    least: float,
) -> None:
    """Give each text's neighbours their likeness in meaning, and add those that share few words."""
    ours, theirs = embedder.embed(texts), embedder.embed(others)
    chance = max(embedder.chance_likeness, 0)
    for near, vector in zip(found, ours, strict=False):
        likeness = (theirs @ vector - chance) / (1 - chance)
        by_row = {neighbour.row: neighbour for neighbour in near}
        for row in np.argsort(-likeness, kind="stable")[:10].tolist():
            if likeness[row] >= least:
                by_row[row] = by_row.get(row, Neighbour(row))._replace(meaning=float(likeness[row]))
        near[:] = by_row.values()
