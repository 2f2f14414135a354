"""The keyword index: SQLite FTS5, brought in step with the files' content before every query."""

import json
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from sqlite3 import Connection

from nightkeep.errors import LimitError
from nightkeep.git.local import StaleDatabase
from nightkeep.progress import with_progress
from nightkeep.search.passages import Extract, Passage
from nightkeep.search.ranking import Match
from nightkeep.search.terms import Term, holds_exactly, searchable, stemmed

# The first two columns are searched by word. `body` is searched for the query as it was typed.
_PASSAGES = """
    CREATE VIRTUAL TABLE passages USING fts5(
        stems, context_stems, body UNINDEXED, key UNINDEXED,
        line UNINDEXED, last_line UNINDEXED, text UNINDEXED, context UNINDEXED
    )
"""
_K1 = 1.2  # FTS5's own
_CONTEXT_WEIGHT = 0.5
_EXACT_SHARE = 0.3


class Index:
    """It holds the passages of `extracts` and no others, so no score depends on what was searched before.

    An extract's key must change with its content, and `version` with the way that passages are made.
    """

    def __init__(self, database: Connection, version: str, extracts: Mapping[str, Extract]) -> None:
        self._database, self._extracts = database, extracts
        self.skipped: list[str] = []  # why each extract that is past a limit was left out
        stamp = zlib.crc32(version.encode()) >> 1 or 1
        [(found,)] = database.execute("PRAGMA user_version")
        if not found:
            for statement in (
                _PASSAGES,
                "CREATE TABLE extracts (key TEXT)",
                f"PRAGMA user_version = {stamp}",
            ):
                database.execute(statement)
        elif found != stamp:
            raise StaleDatabase
        indexed = {key for (key,) in database.execute("SELECT key FROM extracts")}
        if gone := indexed - extracts.keys():
            for table in ("passages", "extracts"):
                statement = f"DELETE FROM {table} WHERE key IN (SELECT value FROM json_each(?))"
                database.execute(statement, [json.dumps(list(gone))])
        for key in with_progress([key for key in extracts if key not in indexed], "Indexing"):
            try:
                self._add(key)
            except LimitError as error:
                self.skipped.append(error.cause)

    def matches(self, terms: Sequence[Term], phrase: str, least_share: float | None) -> list[Match]:
        """Return the passages that score at least this share of the best one. With None, return all."""
        scores = self._scores(terms, phrase)
        query = "SELECT rowid, key, line, last_line, text, context FROM passages"
        if least_share is not None:
            least = max(scores.values(), default=0) * least_share
            query += f" WHERE rowid IN ({','.join(str(row) for row in scores if scores[row] >= least)})"
        return [
            Match(self._extracts[key], Passage(*fields), scores[row])
            for row, key, *fields in self._database.execute(query)
        ]

    def _scores(self, terms: Sequence[Term], phrase: str) -> dict[int, float]:
        """Return 0 to 1 for each passage that matches: BM25+, and a share for holding `phrase` as typed.

        FTS5 gives no weight to a term that half the rows have, which is most terms in a young workspace,
        and its sums differ in scale between workspaces. So each term is asked for alone and weighed here.
        """
        [(total,)] = self._database.execute("SELECT count(*) FROM passages")
        scores: dict[int, float] = defaultdict(float)
        best_possible = 0.0
        for term in terms:
            strengths = dict(self._strengths(term, total))
            weight = term.weight * math.log1p(min(_odds(len(strengths), total), total))
            best_possible += weight * (_K1 + 2)
            for row, strength in strengths.items():
                scores[row] += weight * (strength + 1)
        for row, score in scores.items():
            scores[row] = (1 - _EXACT_SHARE) * score / best_possible
        for row, body in self._database.execute(
            "SELECT rowid, body FROM passages WHERE instr(body, ?)", [phrase]
        ):
            if holds_exactly(body, phrase):
                scores[row] += _EXACT_SHARE
        return scores

    def _strengths(self, term: Term, total: int) -> Iterator[tuple[int, float]]:
        """Yield the BM25 of each passage that has the term, without FTS5's own weight for its rarity."""
        query = f"SELECT rowid, -bm25(passages, 1, {_CONTEXT_WEIGHT}) FROM passages WHERE passages MATCH ?"
        for stems in term.spellings:
            # Inside quotes, nothing is an operator.
            rows = self._database.execute(
                query, [f'"{stems}"*' if term.is_prefix else f'"{stems}"']
            ).fetchall()
            odds = _odds(len(rows), total)
            their_weight = math.log(odds) if odds > 1 else 1e-6
            yield from ((row, score / their_weight) for row, score in rows)

    def _add(self, key: str) -> None:
        rows = [
            (stemmed(passage.text), stemmed(passage.context), searchable(passage.text), key, *passage)
            for passage in self._extracts[key].load()
        ]
        self._database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._database.execute("INSERT INTO extracts VALUES (?)", [key])


def _odds(having: int, total: int) -> float:
    return (total - having + 0.5) / (having + 0.5)
