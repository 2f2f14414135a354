"""How a promotion looks in MEMORY.md: the heading that it stands under, and the comment that marks it."""

import re

# Not OpenClaw's heading: it deletes the sections that bear its own.
PROMOTIONS_HEADING = "Kept from daily notes"
# A version 1 marker also names the source, which the promotion's commit has anyway.
PROMOTION_MARKER = re.compile(r"<!-- nightkeep:(?P<id>[0-9a-f]{12})(?: (?P<source>[^\s<>]+))? -->")


def promotion_marker(promotion_id: str) -> str:
    return f"<!-- nightkeep:{promotion_id} -->"


def ids_in(text: str) -> list[str]:
    return [marker["id"] for marker in PROMOTION_MARKER.finditer(text)]
