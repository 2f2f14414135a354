"""Finding many plain strings in one pass over a text, to tell where a slow pattern is worth running."""

from collections.abc import Iterable

from ahocorasick import Automaton

Span = tuple[int, int]
CueLines = dict[str, list[Span]]  # the start and end of each line that a cue is on


class CueFinder:
    def __init__(self, cues: Iterable[str]) -> None:
        self._automaton = Automaton()
        for cue in cues:
            self._automaton.add_word(cue, cue)
        self._automaton.make_automaton()

    def lines_in(self, text: str) -> CueLines:
        """Return the lines of each cue that the text has."""
        found: CueLines = {}
        start = end = 0
        for position, cue in self._automaton.iter(text):
            if position >= end:
                start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
                end = len(text) if end < 0 else end
            lines = found.setdefault(cue, [])
            if not lines or lines[-1][0] != start:
                lines.append((start, end))
        return found


def lines_with(cues: Iterable[str], found: CueLines) -> list[Span]:
    """Return the lines that have any of these cues, in order."""
    return sorted({line for cue in found.keys() & cues for line in found[cue]})
