"""The API's `lint`, `rules` and the merge driver."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Linting(Opened):
    pass
