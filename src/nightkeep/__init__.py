"""Guard and grow an AI agent's Markdown memory through git. docs/api.md describes the Python API."""

import os
from typing import TYPE_CHECKING

from nightkeep.errors import LimitError, NightkeepError, Refusal

if TYPE_CHECKING:
    from nightkeep.api import Memory

__all__ = ["LimitError", "NightkeepError", "Refusal", "open"]


def open(path: str | os.PathLike[str] = ".") -> "Memory":
    """Return the memory of the git repository that holds `path`. Other paths are taken from that folder."""
    from nightkeep.api import Memory  # the commit hook imports this package, and does without the API

    return Memory(path)
