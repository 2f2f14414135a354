"""The API's `dream` and `explain`."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Dreaming(Opened):
    pass
