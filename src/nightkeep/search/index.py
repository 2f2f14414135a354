"""The keyword index: SQLite FTS5, brought in step with the files' content before every query."""

from __future__ import annotations

import math
import shutil
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.git.repository import Repo
from nightkeep.search.passages import Passage
from nightkeep.search.progress import with_progress
from nightkeep.search.store import StaleStore, store_folder
from nightkeep.search.terms import Term, holds_exactly, searchable

_SCHEMA = (
    "CREATE TABLE sources (id INTEGER PRIMARY KEY, key TEXT UNIQUE)",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, source INTEGER, line, last_line, text, context)",
    "CREATE INDEX passages_by_source ON passages (source)",
    "CREATE VIRTUAL TABLE words USING fts5(body, above, tokenize='porter unicode61 remove_diacritics 2')",
)
_K1 = 1.2  # FTS5's own
_CONTEXT_WEIGHT = 0.5
_EXACT_SHARE = 0.3


class Source(NamedTuple):
    """One version of a file, or what one change took out of it."""

    path: str
    day: date | None  # of a dated note
    load: Callable[[], list[Passage]]
    commit: str | None = None  # that removed these passages, unless the removal is not committed yet
    held_by: str | None = None  # the last commit that had them
    removed_on: date | None = None


def forget_all(repo: Repo) -> None:
    """Delete every index, cached vector and recorded search."""
    if store_folder(repo).exists():
        shutil.rmtree(store_folder(repo))


class Index:
    """It holds the passages of `sources` and no others, so no score depends on what was searched before.

    A source's key must change with its content, and `version` with the way that passages are made.
    """

    def __init__(self, store: sqlite3.Connection, version: str, sources: Mapping[str, Source]) -> None:
        self._store = store
        self._sources: dict[int, Source] = {}
        self.skipped: list[str] = []
        stamp = zlib.crc32(version.encode()) >> 1 or 1
        if (found := self._one("PRAGMA user_version")) == 0:
            for statement in (*_SCHEMA, f"PRAGMA user_version = {stamp}"):
                store.execute(statement)
        elif found != stamp:
            raise StaleStore
        self._catch_up(sources)

    def scores(self, terms: Sequence[Term], phrase: str) -> dict[int, float]:
        """From 0 to 1 for each passage that matches: BM25+, and a share for holding `phrase` as typed.

        FTS5 gives no weight to a term that half the rows have, which is most terms in a young workspace,
        and its sums differ in scale between workspaces. So each term is asked for alone and weighed here.
        """
        total = self._one("SELECT count(*) FROM passages")
        query = f"SELECT rowid, -bm25(words, 1, {_CONTEXT_WEIGHT}) FROM words WHERE words MATCH ?"
        sums: dict[int, float] = defaultdict(float)
        best_possible = 0.0
        for term in terms:
            rows = self._store.execute(query, (term.expression,)).fetchall()
            odds = (total - len(rows) + 0.5) / (len(rows) + 0.5)
            their_weight = math.log(odds) if odds > 1 else 1e-6
            weight = term.weight * math.log1p(min(odds, total))
            best_possible += weight * (_K1 + 2)
            for row, score in rows:
                sums[row] += weight * (score / their_weight + 1)
        scores = {row: (1 - _EXACT_SHARE) * part / best_possible for row, part in sums.items()}
        for row, body in self._store.execute("SELECT rowid, body FROM words WHERE instr(body, ?)", (phrase,)):
            if holds_exactly(body, phrase):
                scores[row] = scores.get(row, 0) + _EXACT_SHARE
        return scores

    def passages(self, rows: Iterable[int] | None = None) -> dict[int, tuple[Source, Passage]]:
        query = "SELECT id, source, line, last_line, text, context FROM passages"
        if rows is not None:
            query += f" WHERE id IN ({','.join(map(str, rows))})"
        return {
            row: (self._sources[source], Passage(*fields))
            for row, source, *fields in self._store.execute(query)
        }

    def _catch_up(self, sources: Mapping[str, Source]) -> None:
        indexed = dict(self._store.execute("SELECT key, id FROM sources"))
        gone = [(number,) for key, number in indexed.items() if key not in sources]
        for statement in (
            "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE source = ?)",
            "DELETE FROM passages WHERE source = ?",
            "DELETE FROM sources WHERE id = ?",
        ):
            self._store.executemany(statement, gone)
        self._sources = {number: sources[key] for key, number in indexed.items() if key in sources}
        for key in with_progress([key for key in sources if key not in indexed], "Indexing"):
            try:
                self._add(key, sources[key], sources[key].load())
            except LimitError as error:
                self.skipped.append(error.cause)

    def _add(self, key: str, source: Source, passages: list[Passage]) -> None:
        number = self._store.execute("INSERT INTO sources (key) VALUES (?)", (key,)).lastrowid or 0
        self._sources[number] = source
        numbered = list(enumerate(passages, self._one("SELECT coalesce(max(id), 0) + 1 FROM passages")))
        self._store.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)",
            [(row, number, *found) for row, found in numbered],
        )
        self._store.executemany(
            "INSERT INTO words (rowid, body, above) VALUES (?, ?, ?)",
            [(row, searchable(found.text), searchable(found.context)) for row, found in numbered],
        )

    def _one(self, query: str) -> int:
        return int(self._store.execute(query).fetchone()[0])
