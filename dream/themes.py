"""What the notes keep coming back to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from nightkeep.dream.cues import Cues
from nightkeep.dream.light import Sighting
from nightkeep.text.words import FUNCTION_WORDS

MAX_THEMES = 5
_MIN_DAYS = 2
_NAME = re.compile(r"(?<=[^\W_] )[A-ZÀ-ÞА-Я]\w{2,}\b(?![./-]\w)")
_TOPIC_WORD = re.compile(r"[\u3400-\u9fff]{2,6}|(?<![./\w-])[^\W\d_\u3400-\u9fff]{3,20}(?![./-]?\w)")


def find_themes(sightings: Sequence[Sighting], cues: Cues) -> tuple[str, ...]:
    """The names and heading words that different statements use on the most days."""
    days: dict[str, set[date]] = defaultdict(set)
    spellings: dict[str, str] = {}
    # The others are status, whose names come back every day and mean nothing.
    for sighting in {found.claim: found for found in sightings if found.is_candidate}.values():
        for word in (*_NAME.findall(sighting.claim), *_TOPIC_WORD.findall(sighting.topic)):
            days[word.lower()].add(sighting.day)
            spellings.setdefault(word.lower(), word)
    ranked = sorted((word for word in days if len(days[word]) >= _MIN_DAYS), key=lambda w: (-len(days[w]), w))
    themes = [
        spellings[word] for word in ranked[:100] if word not in FUNCTION_WORDS and not cues.kinds_in(word)
    ]
    return tuple(themes[:MAX_THEMES])
