"""Running the patterns of `shapes`, each only where one of its cues stands."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nightkeep.secrets.shapes import Shape
from nightkeep.secrets.values import SAMPLE, is_token, whole_value
from nightkeep.text.strings import mentions

_SHORTEST_TOKEN = 16


def shaped_values(text: str, lowered: str, shapes: Iterable[Shape]) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each match. `lowered` is the text in lower case."""
    long_words = " ".join([word for word in lowered.split() if len(word) >= _SHORTEST_TOKEN])
    for kind, cues, pattern, is_credible, reach in shapes:
        if is_credible is is_token and not mentions(long_words, cues):
            continue
        # Of the spans that reach the same end, the first holds the others.
        reached = {min(end + reach, len(text)): start for start, end in lines_with(cues, lowered)}
        for end, start in reached.items():
            for match in re.compile(pattern).finditer(text, start, end):
                value = match[1] if is_credible is bool else whole_value(match)
                if value and is_credible(value[:SAMPLE]):
                    yield kind, match.start(1), match.start(1) + len(value)


@lru_cache(maxsize=16)  # several patterns share their cues
def lines_with(cues: tuple[str, ...], text: str) -> list[tuple[int, int]]:
    """Return the span of each line with a cue, the last line first. With no cues, the whole text."""
    spans = set() if cues else {(0, len(text))}
    # One character is found far faster than several, and rules out the cues of other scripts.
    for cue in [cue for cue in cues if cue[-1] in text]:
        end = 0
        while (position := text.find(cue, end)) >= 0:
            line_end = text.find("\n", position)
            end = len(text) if line_end < 0 else line_end
            spans.add((text.rfind("\n", 0, position) + 1, end))
    return sorted(spans, reverse=True)
