"""The API's `search`, `get`, `log` and `trim`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.search.get import Lines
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
