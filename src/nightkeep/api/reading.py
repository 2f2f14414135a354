"""The API's `search`, `get`, `log` and `trim`."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Reading(Opened):
    pass
