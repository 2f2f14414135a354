"""The API's `dream` and `explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.dream.explanation import Explanation
    from nightkeep.dream.run import Dreamt
    from nightkeep.dream.sleep import DreamOptions


class Dreaming(Opened):
    def dream(self, options: DreamOptions | None = None) -> Dreamt:
        """Propose lasting facts. Return tonight's `proposals`, all that are `pending`, and the `dropped`."""
        from nightkeep.dream.run import run_dream
        from nightkeep.dream.sleep import DreamOptions

        return run_dream(self._repo, options or DreamOptions())

    def explain(self, query: str, options: DreamOptions | None = None) -> list[Explanation]:
        """Return why each statement that has these words, or this id, was or was not proposed."""
        from nightkeep.dream.explanation import explain
        from nightkeep.dream.sleep import DreamOptions

        return explain(self._repo, query, options or DreamOptions())
