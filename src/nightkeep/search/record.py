"""The record of what `search` has found, which tells `dream` what is in real use. It stays in this clone."""

from collections.abc import Sequence
from datetime import date, timedelta
from hashlib import sha1
from sqlite3 import Connection

from nightkeep.agents.profile import Recall
from nightkeep.git.local import has_database, with_database
from nightkeep.git.repository import Repo
from nightkeep.search.ranking import Match
from nightkeep.text.strings import decode, encode

KEPT_DAYS = 180
# Only good matches count as use. A weak one may be there only to fill the list.
_MOST_RESULTS = 6
_LEAST_RELEVANCE = 0.15
_LEAST_SHARE_OF_BEST = 0.6
_SNIPPET_CHARS = 800
_DATABASE = "searches-1"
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
    used = [
        match.passage for match in matches[:_MOST_RESULTS] if match.relevance >= least and not match.trimmed
    ]
    rows = [
        (
            str(today),
            *map(encode, (found.workspace, found.path, found.text[:_SNIPPET_CHARS])),
            asked,
            found.line,
            found.end,
        )
        for found in used
    ]

    def add(database: Connection) -> None:
        database.execute(_TABLE)
        database.execute("DELETE FROM found WHERE day < ?", (str(today - timedelta(KEPT_DAYS)),))
        database.executemany("INSERT OR IGNORE INTO found VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    if rows:
        with_database(repo, _DATABASE, add)


def searches(repo: Repo, workspace_root: str) -> list[Recall]:
    """Return each passage that a search has returned, at the place where it was last found."""

    def read(database: Connection) -> list[Recall]:
        database.execute(_TABLE)
        # SQLite takes the columns that are not aggregated from the row that has the maximum.
        select = """
            SELECT path, line, last_line, snippet, count(*), group_concat(query), day, max(rowid)
            FROM found WHERE workspace = ? GROUP BY path, snippet ORDER BY path, snippet
        """
        rows = database.execute(select, [encode(workspace_root)])
        return [
            Recall(
                decode(path),
                line,
                end,
                decode(text),
                count,
                frozenset(queries.split(",")),
                date.fromisoformat(day),
            )
            for path, line, end, text, count, queries, day, _ in rows
        ]

    return with_database(repo, _DATABASE, read) if has_database(repo, _DATABASE) else []
