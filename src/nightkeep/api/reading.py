"""The API's `search`, `get`, `log` and `trim`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.repair.trim import Trim
    from nightkeep.search.get import Lines
    from nightkeep.search.log import Log
    from nightkeep.search.query import SearchResults


class Reading(Opened):
    def search(
        self,
        query: str,
        *,
        at: str | None = None,
        lost: bool = False,
        workspaces: Sequence[str] = (),
        limit: int = 6,
        embeddings: bool | None = None,
        record: bool = True,
    ) -> SearchResults:
        """Return the best matches in memory as it is, as it was `at` a commit or day, or among the `lost`."""
        from nightkeep.search.query import SearchOptions, search

        return search(self._repo, query, SearchOptions(at, lost, workspaces, limit, embeddings, record))

    def get(self, target: str, *, at: str | None = None) -> Lines:
        """Return the lines of a memory file that `PATH[:A-B]` names."""
        from nightkeep.search.get import get_lines

        return get_lines(self._repo, target, at)

    def log(
        self, query: str | None = None, *, since: str | None = None, workspaces: Sequence[str] = ()
    ) -> Log:
        """Return what entered, changed in or left memory, newest first. With a query, one fact's history."""
        from nightkeep.search.log import read_log

        return read_log(self._repo, query, since, workspaces)

    def trim(
        self, *, workspaces: Sequence[str] = (), ids: Collection[str] | None = None, dry_run: bool = False
    ) -> Trim:
        """Return the entries least worth loading, after archiving those with these `ids`, or just enough."""
        from nightkeep.repair.trim import trim

        return trim(self._repo, workspaces, ids, dry_run=dry_run)
