"""One query, put to memory as it is, as it was, or to what it has lost."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Literal

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.search.index import Index, Source
from nightkeep.search.passages import Passage, statement_key
from nightkeep.search.ranking import LEAST_FRESHNESS, LEAST_SHARE_OF_BEST, Result, with_meaning
from nightkeep.search.store import with_store
from nightkeep.search.terms import query_terms, searchable
from nightkeep.text.strings import encode

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

# Each has an index of its own, so that a look at the past does not cost the present its warm one.
View = Literal["now", "then", "lost"]


class Search:
    def __init__(self, repo: Repo, query: str, version_of: Callable[[View], str]) -> None:
        """`version_of` must change whenever the same file would give other passages."""
        self._repo = repo
        self._query = query
        self._terms = query_terms(query)
        self._phrase = searchable(query).strip("\"'“” ") or searchable(query)
        self._version_of = version_of
        self.skipped: list[str] = []  # why each file past a limit was not searched
        if not self._phrase:
            raise NightkeepError("the query is empty", 'Give the words to find: nightkeep search "backup".')

    def matches(
        self, view: View, root: str, sources: Mapping[str, Source], embedder: Embedder | None
    ) -> list[Result]:
        def ask(index: Index) -> list[Result]:
            scores = index.scores(self._terms, self._phrase)
            # Fetch only what could be shown. Of lost passages, the best may yet turn out to be back.
            least = max(scores.values(), default=0) * LEAST_SHARE_OF_BEST * LEAST_FRESHNESS * (view != "lost")
            rows = None if embedder else [row for row, score in scores.items() if score >= least]
            return [Result(root, *found, scores.get(row, 0)) for row, found in index.passages(rows).items()]

        matches = self._ask(view, root, sources, ask)
        return with_meaning(matches, self._query, embedder) if embedder else matches

    def statements(self, root: str, sources: Mapping[str, Source]) -> set[str]:
        """Everything that a workspace says now, for `still_lost`."""

        def ask(index: Index) -> list[Result]:
            return [Result(root, *found, 0) for found in index.passages().values()]

        return {key for held in self._ask("now", root, sources, ask) for key in _keys(held.passage)}

    def _ask(
        self, view: View, root: str, sources: Mapping[str, Source], ask: Callable[[Index], list[Result]]
    ) -> list[Result]:
        def job(store: sqlite3.Connection) -> tuple[list[Result], list[str]]:
            index = Index(store, self._version_of(view), sources)
            return ask(index), index.skipped

        results, skipped = with_store(self._repo, f"{view}-{sha256(encode(root)).hexdigest()[:16]}", job)
        self.skipped += [cause for cause in dict.fromkeys(skipped) if cause not in self.skipped]
        return results


def still_lost(removed: list[Result], sources: Mapping[str, Source], present: set[str]) -> list[Result]:
    """Without what was only moved or has come back, and with one removal for each passage."""
    order = {source: rank for rank, source in enumerate(sources.values())}
    lost: dict[tuple[str, ...], Result] = {}
    for result in sorted(removed, key=lambda result: order[result.source]):
        if not present.issuperset(keys := _keys(result.passage)):
            lost.setdefault(keys, result)
    return list(lost.values())


def _keys(passage: Passage) -> tuple[str, ...]:
    return tuple(map(statement_key, passage.text.split("\n")))
