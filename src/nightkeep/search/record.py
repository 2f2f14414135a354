"""The record of what `search` has found, which tells `dream` what is in real use. It stays in this clone."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from hashlib import sha1
from typing import TYPE_CHECKING

from nightkeep.agents.profile import Recall
from nightkeep.git.local import has_database, with_database
from nightkeep.git.repository import Repo
from nightkeep.text.strings import decode, encode

if TYPE_CHECKING:
    from nightkeep.search.ranking import Match

KEPT_DAYS = 180
# A stray match that merely filled the list is no sign of use.
_MOST_RESULTS = 6
_LEAST_RELEVANCE = 0.15
_LEAST_SHARE_OF_BEST = 0.6
_SNIPPET_CHARS = 800
_STORE = "searches-1"
# The same query on the same day is one use, however often a heartbeat repeats it.
_TABLE = """
    CREATE TABLE IF NOT EXISTS found (
        day TEXT, workspace BLOB, path BLOB, snippet BLOB, query TEXT, line INTEGER, last_line INTEGER,
        PRIMARY KEY (day, workspace, path, snippet, query)
    )
"""


def record_search(repo: Repo, query: str, matches: Sequence[Match], today: date) -> None:
    """Count the best few matches as used today."""
    # The query is kept as OpenClaw's hash of it, so one that was put to both counts once.
    asked = sha1(encode(" ".join(query.lower().split())), usedforsecurity=False).hexdigest()[:12]
    least = max([_LEAST_RELEVANCE, *(match.relevance * _LEAST_SHARE_OF_BEST for match in matches)])
    rows = [
        (
            str(today),
            *map(encode, (extract.file.workspace.root, extract.file.path, found.text[:_SNIPPET_CHARS])),
            asked,
            *found[:2],
        )
        for extract, found, relevance, _, trimmed in matches[:_MOST_RESULTS]
        if relevance >= least and not trimmed
    ]

    def add(store: sqlite3.Connection) -> None:
        store.execute(_TABLE)
        store.execute("DELETE FROM found WHERE day < ?", (str(today - timedelta(KEPT_DAYS)),))
        store.executemany("INSERT OR IGNORE INTO found VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    if rows:
        with_database(repo, _STORE, add)


def searches(repo: Repo, workspace_root: str) -> list[Recall]:
    """Each passage that a search has returned, at the place where it was last found."""

    def read(store: sqlite3.Connection) -> list[Recall]:
        store.execute(_TABLE)
        uses = defaultdict(list)
        select = "SELECT path, snippet, day, query, line, last_line FROM found WHERE workspace = ?"
        for path, snippet, *use in store.execute(f"{select} ORDER BY day, rowid", (encode(workspace_root),)):
            uses[decode(path), decode(snippet)].append(use)
        recalls = []
        for (path, snippet), rows in sorted(uses.items()):
            day, _, line, end = rows[-1]
            queries = frozenset(query for _, query, _, _ in rows)
            recalls.append(Recall(path, line, end, snippet, len(rows), queries, date.fromisoformat(day)))
        return recalls

    return with_database(repo, _STORE, read) if has_database(repo, _STORE) else []
