"""The API's `check`, `backup`, `restore` and `rewrite`."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Guarding(Opened):
    pass
