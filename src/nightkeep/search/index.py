"""The keyword index: SQLite FTS5, brought in step with the files or the commits before every query."""

import json
import math
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple, TypeVar

from nightkeep.git.local import StaleDatabase, with_database
from nightkeep.git.repository import Repo
from nightkeep.installation import code_stamp
from nightkeep.progress import with_progress
from nightkeep.search.terms import Term, holds_exactly, searchable, stemmed

# `body` is searched for the query as it was typed, and `words` for its terms.
_TABLES = (
    "CREATE TABLE extracts (key TEXT PRIMARY KEY, skipped TEXT, summary TEXT)",
    "CREATE TABLE items (id INTEGER PRIMARY KEY, key TEXT, body TEXT, fields BLOB)",
    "CREATE INDEX items_by_key ON items (key)",
    "CREATE VIRTUAL TABLE words USING fts5(stems, context_stems)",
)
_LISTED = "IN (SELECT value FROM json_each(?))"
_AS_JSON = json.JSONEncoder(ensure_ascii=False, default=str).encode
_CONTEXT_WEIGHT = 0.5
# The items of a section have consecutive ids, from a multiple of this. So an id tells what stands beside it.
SECTION_IDS = 1 << 24

_Answer = TypeVar("_Answer")


class Item(NamedTuple):
    text: str
    context: str  # its words count for less
    fields: Sequence[object]  # what a query gets back, through JSON
    tags: Sequence[str] = ()  # further words by which it is found
    section: object = None  # equal for neighbours that belong together


class Extract(NamedTuple):
    """All that is indexed of one version of a file, or of one commit."""

    items: list[Item]
    skipped: list[str]  # why each part that is past a limit was left out
    summary: list[str]  # what can be asked without reading its items


class Source(NamedTuple):
    """What an index is to hold."""

    name: str
    version: object  # changes with any setting by which extracts are made
    keys: Collection[str]  # one for each extract, which changes with its content
    load: Callable[[list[str]], Iterable[Extract]]  # is given the keys that the index lacks
    spared: Collection[str] = ()  # further keys, which are not loaded, but stay if the index has them


def with_index(repo: Repo, source: Source, ask: Callable[["Index"], _Answer], skipped: list[str]) -> _Answer:
    """Update an index, and return what `ask` finds in it. What it leaves out is added to `skipped`."""

    def job(database: Connection) -> tuple[_Answer, list[str]]:
        index = Index(database, source)
        return ask(index), sorted(index.of_extracts("skipped"))

    answer, causes = with_database(repo, source.name, job)
    skipped += causes
    return answer


class Index:
    """It holds the extracts of its source and no others, so no score depends on what was searched before."""

    def __init__(self, database: Connection, source: Source) -> None:
        _, version, keys, load, spared = source
        self._database = database
        stamp = zlib.crc32(ascii((code_stamp(), version)).encode()) >> 1 or 1
        [(found,)] = database.execute("PRAGMA user_version")
        if not found:
            for statement in (*_TABLES, f"PRAGMA user_version = {stamp}"):
                database.execute(statement)
        elif found != stamp:
            raise StaleDatabase
        held = {key for (key,) in database.execute("SELECT key FROM extracts")}
        gone = [json.dumps(list(held.difference(keys, spared)))]
        database.execute(f"DELETE FROM words WHERE rowid IN (SELECT id FROM items WHERE key {_LISTED})", gone)
        for table in ("items", "extracts"):
            database.execute(f"DELETE FROM {table} WHERE key {_LISTED}", gone)
        missing = [key for key in keys if key not in held]
        for key, extract in zip(with_progress(missing, "Indexing"), load(missing), strict=True):
            self._add(key, extract)
        self._keys = json.dumps(list(keys))

    def of_extracts(self, field: Literal["skipped", "summary"]) -> set[str]:
        """Return the distinct values that the extracts have in one of their lists."""
        lists = self._database.execute(
            f"SELECT DISTINCT {field} FROM extracts WHERE key {_LISTED}", [self._keys]
        )
        return {value for (values,) in lists for value in json.loads(values)}

    @cached_property
    def size(self) -> int:
        [(count,)] = self._database.execute("SELECT count(*) FROM items")
        return int(count)

    def fields(self, ids: Iterable[int] | None) -> dict[int, Any]:
        """Return the fields of some items, or of all, by id. Those of spared extracts are left out."""
        return {number: json.loads(fields) for number, fields in self._select("fields", ids)}

    def having(self, lookups: Iterable[str]) -> set[int]:
        """Return the items that have any of these tags, or of a term's `lookups`."""
        select = "SELECT rowid FROM words(?)"
        return {number for lookup in lookups for (number,) in self._database.execute(select, [lookup])}

    def holding_phrase(self, phrase: str, by_term: Iterable[Iterable[int]]) -> set[int]:
        """Return the items that hold a query as it was typed. Only those that have each term are read."""
        having = list(map(set, by_term))
        rows = self._select("body", set.intersection(*having) if having else None, phrase)
        return {number for number, body in rows if holds_exactly(body, phrase)}

    def strengths(self, term: Term) -> dict[int, float]:
        """Return the BM25 of each item that has the term, without FTS5's own weight for its rarity."""
        select = f"SELECT rowid, -bm25(words, 1, {_CONTEXT_WEIGHT}) FROM words(?)"
        strengths: dict[int, float] = {}
        for lookup in term.lookups:
            rows = self._database.execute(select, [lookup]).fetchall()
            odds = self.odds_against(len(rows))
            their_weight = math.log(odds) if odds > 1 else 1e-6
            strengths |= {number: score / their_weight for number, score in rows}
        return strengths

    def odds_against(self, count: int) -> float:
        """Return BM25's measure of how rare a term is that so many items have."""
        return (self.size - count + 0.5) / (count + 0.5)

    def _select(self, column: str, ids: Iterable[int] | None, phrase: str = "") -> Iterable[tuple[int, str]]:
        select = f"SELECT id, {column} FROM items WHERE instr(body, ?) AND "
        if ids is None:
            return self._database.execute(f"{select} key {_LISTED}", [phrase, self._keys])
        # The plus keeps SQLite from going through the items by key.
        select += f"+key {_LISTED} AND id {_LISTED}"
        return self._database.execute(select, [phrase, self._keys, json.dumps(list(ids))])

    def _add(self, key: str, extract: Extract) -> None:
        items, lists = extract.items, (extract.skipped, extract.summary)
        self._database.execute("INSERT INTO extracts VALUES (?, ?, ?)", [key, *map(json.dumps, lists)])
        [(last,)] = self._database.execute("SELECT coalesce(max(id), 0) FROM items")
        rows, words = [], []
        for section, (_, group) in enumerate(groupby(items, lambda item: item.section), last // SECTION_IDS):
            for number, item in enumerate(group, (section + 1) * SECTION_IDS):
                body = searchable(item.text)
                rows.append((number, key, body, _AS_JSON(item.fields).encode(errors="surrogatepass")))
                words.append((number, " ".join([stemmed(body), *item.tags]), _context_stems(item.context)))
        self._database.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", rows)
        self._database.executemany("INSERT INTO words (rowid, stems, context_stems) VALUES (?, ?, ?)", words)


@lru_cache(maxsize=64)
def _context_stems(context: str) -> str:
    return stemmed(searchable(context))
