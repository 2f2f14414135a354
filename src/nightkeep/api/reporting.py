"""The API's `status`."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Reporting(Opened):
    pass
