"""How the archive says why `trim` moved an entry there. People and agents read this as well as `search`."""

from __future__ import annotations

import re
from datetime import date

ARCHIVE_TITLE = "Entries trimmed from MEMORY.md, which may no longer be true"
NO_LONGER_TRUE = ("expired", "superseded")
_TITLE = r"Trimmed on \d{4}-\d\d-\d\d as ([a-z ]*[a-z])"


def archive_title(reason: str, day: date) -> str:
    return f"Trimmed on {day} as {reason}"


def trim_reason(context: str) -> str:
    """Return the reason in the titles above an entry of the archive."""
    title = re.search(_TITLE, context)
    return title[1] if title else "old"
