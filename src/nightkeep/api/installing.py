"""The API's `init` and `uninstall`."""

from __future__ import annotations

from nightkeep.api.opened import Opened


class Installing(Opened):
    pass
