"""The API's `review`, `propose` and the decisions."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Reviewing(Opened):
    pass
