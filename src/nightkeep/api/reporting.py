"""The API's `status`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.status.results import ListedFile, Status


class Reporting(Opened):
    def status(self, *, workspaces: Sequence[str] = ()) -> Status:
        """Return each workspace's health, what is unguarded or unsaved, and the command to run next."""
        from nightkeep.status.facts import gather

        return gather(self._repo, workspaces)

    def files(self, *, workspaces: Sequence[str] = ()) -> list[ListedFile]:
        """Return every file that counts as memory, with its role."""
        from nightkeep.status.facts import memory_files

        return memory_files(self._repo, workspaces)
