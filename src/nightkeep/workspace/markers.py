"""How a promotion is known again: the comment on its entry, and the trailer on its commit."""

import re

PROMOTION_TRAILER = "Nightkeep-Promotion"
DREAMS_BRANCH = "nightkeep/dreams"
# Not OpenClaw's heading: it deletes the sections that bear its own.
PROMOTIONS_HEADING = "Kept from daily notes"

PROMOTION_MARKER = re.compile(r"<!-- nightkeep:(?P<id>[0-9a-f]{12}) (?P<source>[^\s<>]+) -->")


def promotion_marker(promotion_id: str, inner_path: str, line: int) -> str:
    """The path is escaped, so that no file name can end the comment."""
    from urllib.parse import quote  # the commit hook reads markers, and writes none

    return f"<!-- nightkeep:{promotion_id} {quote(inner_path, errors='surrogateescape')}:{line} -->"


def ids_in(text: str) -> list[str]:
    return [marker["id"] for marker in PROMOTION_MARKER.finditer(text)]
