"""How a promotion looks in MEMORY.md: the heading that it stands under, and the comment that marks it."""

import re
from urllib.parse import quote

# Not OpenClaw's heading: it deletes the sections that bear its own.
PROMOTIONS_HEADING = "Kept from daily notes"
PROMOTION_MARKER = re.compile(r"<!-- nightkeep:(?P<id>[0-9a-f]{12}) (?P<source>[^\s<>]+) -->")


def promotion_marker(promotion_id: str, inner_path: str, line: int) -> str:
    """The path is escaped, so that no file name can end the comment."""
    return f"<!-- nightkeep:{promotion_id} {quote(inner_path, errors='surrogateescape')}:{line} -->"


def ids_in(text: str) -> list[str]:
    return [marker["id"] for marker in PROMOTION_MARKER.finditer(text)]
