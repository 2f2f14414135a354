"""The keyword index: SQLite FTS5, brought in step with the files' content before every query."""

from __future__ import annotations

import math
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from nightkeep.errors import LimitError
from nightkeep.git.local import StaleDatabase
from nightkeep.search.passages import Extract, Passage
from nightkeep.search.progress import with_progress
from nightkeep.search.terms import Term, holds_exactly, searchable, stemmed

_SCHEMA = (
    "CREATE TABLE extracts (id INTEGER PRIMARY KEY, key TEXT UNIQUE)",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, extract INTEGER, line, last_line, text, context)",
    "CREATE INDEX passages_by_extract ON passages (extract)",
    "CREATE VIRTUAL TABLE words USING fts5(stems, above, body UNINDEXED)",
)
_K1 = 1.2  # FTS5's own
_CONTEXT_WEIGHT = 0.5
_EXACT_SHARE = 0.3


class Index:
    """It holds the passages of `extracts` and no others, so no score depends on what was searched before.

    An extract's key must change with its content, and `version` with the way that passages are made.
    """

    def __init__(self, store: sqlite3.Connection, version: str, extracts: Mapping[str, Extract]) -> None:
        self._store = store
        self._extracts: dict[int, Extract] = {}
        self.skipped: list[str] = []
        stamp = zlib.crc32(version.encode()) >> 1 or 1
        if (found := self._one("PRAGMA user_version")) == 0:
            for statement in (*_SCHEMA, f"PRAGMA user_version = {stamp}"):
                store.execute(statement)
        elif found != stamp:
            raise StaleDatabase
        self._catch_up(extracts)

    def scores(self, terms: Sequence[Term], phrase: str) -> dict[int, float]:
        """From 0 to 1 for each passage that matches: BM25+, and a share for holding `phrase` as typed.

        FTS5 gives no weight to a term that half the rows have, which is most terms in a young workspace,
        and its sums differ in scale between workspaces. So each term is asked for alone and weighed here.
        """
        total = self._one("SELECT count(*) FROM passages")
        sums: dict[int, float] = defaultdict(float)
        best_possible = 0.0
        for term in terms:
            strengths = self._strengths(term, total)
            weight = term.weight * math.log1p(min(_odds(len(strengths), total), total))
            best_possible += weight * (_K1 + 2)
            for row, strength in strengths.items():
                sums[row] += weight * (strength + 1)
        scores = {row: (1 - _EXACT_SHARE) * part / best_possible for row, part in sums.items()}
        for row, body in self._store.execute("SELECT rowid, body FROM words WHERE instr(body, ?)", (phrase,)):
            if holds_exactly(body, phrase):
                scores[row] = scores.get(row, 0) + _EXACT_SHARE
        return scores

    def passages(self, rows: Iterable[int] | None = None) -> dict[int, tuple[Extract, Passage]]:
        query = "SELECT id, extract, line, last_line, text, context FROM passages"
        if rows is not None:
            query += f" WHERE id IN ({','.join(map(str, rows))})"
        return {
            row: (self._extracts[extract], Passage(*fields))
            for row, extract, *fields in self._store.execute(query)
        }

    def _strengths(self, term: Term, total: int) -> dict[int, float]:
        """BM25 of each passage that has the term, without the weight that FTS5 gives to its rarity."""
        query = f"SELECT rowid, -bm25(words, 1, {_CONTEXT_WEIGHT}) FROM words WHERE words MATCH ?"
        strengths = {}
        for expression in term.expressions:
            rows = self._store.execute(query, (expression,)).fetchall()
            odds = _odds(len(rows), total)
            their_weight = math.log(odds) if odds > 1 else 1e-6
            strengths.update({row: score / their_weight for row, score in rows})
        return strengths

    def _catch_up(self, extracts: Mapping[str, Extract]) -> None:
        indexed = dict(self._store.execute("SELECT key, id FROM extracts"))
        gone = [(number,) for key, number in indexed.items() if key not in extracts]
        for statement in (
            "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE extract = ?)",
            "DELETE FROM passages WHERE extract = ?",
            "DELETE FROM extracts WHERE id = ?",
        ):
            self._store.executemany(statement, gone)
        self._extracts = {number: extracts[key] for key, number in indexed.items() if key in extracts}
        for key in with_progress([key for key in extracts if key not in indexed], "Indexing"):
            try:
                self._add(key, extracts[key], extracts[key].load())
            except LimitError as error:
                self.skipped.append(error.cause)

    def _add(self, key: str, extract: Extract, passages: list[Passage]) -> None:
        number = self._store.execute("INSERT INTO extracts (key) VALUES (?)", (key,)).lastrowid or 0
        self._extracts[number] = extract
        numbered = list(enumerate(passages, self._one("SELECT coalesce(max(id), 0) + 1 FROM passages")))
        self._store.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)",
            [(row, number, *found) for row, found in numbered],
        )
        self._store.executemany(
            "INSERT INTO words (rowid, stems, above, body) VALUES (?, ?, ?, ?)",
            [
                (row, stemmed(found.text), stemmed(found.context), searchable(found.text))
                for row, found in numbered
            ],
        )

    def _one(self, query: str) -> int:
        return int(self._store.execute(query).fetchone()[0])


def _odds(having: int, total: int) -> float:
    return (total - having + 0.5) / (having + 0.5)
