"""A reply as data: the list of claims in it, and their fields. Nothing about its shape is trusted."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from nightkeep.dream.screening import cited
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import printable, valid_unicode

Claim = Mapping[str, object]

_MAX_TRIES = 50
_MAX_TEXT_CHARS = 2000


def claims_in(reply: str, key: str) -> list[Claim]:
    """Return the last list under `key`, whatever stands around it. Raises NightkeepError if there is none.

    A model that thinks aloud gives its drafts first.
    """
    starts = [found.end() for found in re.finditer(rf'"{key}"\s*:\s*(?=\[)', reply)]
    bare = re.match(r"\s*(?:```\w*\s*)?(?=\[\s*[{\]])", reply)
    for start in islice(reversed(starts or ([bare.end()] if bare else [])), _MAX_TRIES):
        with suppress(ValueError, RecursionError):
            items = json.JSONDecoder(strict=False).raw_decode(reply, start)[0]
            return [item if isinstance(item, dict) else {} for item in items]
    said = cited(printable(" ".join(reply[:_MAX_TEXT_CHARS].split())))
    raise NightkeepError(
        f'its reply has no JSON list of "{key}": {said}' if reply.strip() else "it gave no reply"
    )


def numbers_in(claim: Claim, field: str) -> list[int]:
    """Return the line numbers of a field, be it 12, "12-14" or [12, 14]."""
    value = claim.get(field)
    items = value if isinstance(value, list) else [value]
    flat = [one for item in items for one in (item if isinstance(item, list) else [item])]
    spelt = " ".join(str(one) for one in flat if isinstance(one, int | str))
    return [int(digits[:9]) for digits in re.findall("[0-9]+", spelt)]


def text_in(claim: Claim, field: str) -> str:
    """Return a field's text on one line, or "" if it is no text."""
    value = claim.get(field)
    words = valid_unicode(value[:_MAX_TEXT_CHARS]).split() if isinstance(value, str) else []
    return " ".join(words).removeprefix("- ")
