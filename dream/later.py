"""What the notes say after a statement: whether a later one withdraws or replaces it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from nightkeep.dream.cues import Cues
from nightkeep.dream.expiry import end_of
from nightkeep.dream.light import Gate, Sighting
from nightkeep.dream.screening import cited
from nightkeep.dream.withdrawal import changed_stems, withdraws
from nightkeep.text.similarity import coverage, overlap
from nightkeep.text.words import terms_of, wording


class LaterNotes:
    def __init__(self, sightings: Sequence[Sighting], cues: Cues) -> None:
        self._sightings, self._cues = sightings, cues

    def objection(self, earlier: Sighting) -> Gate | None:
        """Return a closed gate that cites the first statement to withdraw it, or None."""
        terms = terms_of(earlier.claim)
        roots = _roots(terms)
        for later, its_terms, changes in self._witnesses:
            if later.day < earlier.day:
                continue
            # Two values on one day are more often two facts.
            is_rival = (later.day > earlier.day or later.reports_change) and coverage(
                its_terms, terms
            ) >= 0.45
            if (is_rival and share_topic(earlier, later)) or any(_may_concern(one, roots) for one in changes):
                is_above = (
                    later.source.path == earlier.source.path and later.source.line <= earlier.source.end
                )
                if not is_above and self._withdraws(later, earlier):
                    return Gate("superseded", False, f"a note of {later.day} says: {cited(later.text)}")
        return None

    @cached_property
    def _witnesses(self) -> list[tuple[Sighting, frozenset[str], list[frozenset[str]]]]:
        return [
            (
                one,
                terms_of(one.claim),
                [*map(_roots, changed_stems(one.claim, self._cues))] if one.reports_change else [],
            )
            for one in self._sightings
            if one.is_candidate or (one.reports_change and not one.noise)
        ]

    def _withdraws(self, later: Sighting, earlier: Sighting) -> bool:
        said = {later.claim, later.text} if later.reports_change else {later.claim}
        is_withdrawn = any(withdraws(text, earlier.claim, self._cues) for text in said)
        return is_withdrawn and not self._is_pause(later)

    def _is_pause(self, change: Sighting) -> bool:
        """A bare "today" says when the change was made, not how long it holds."""
        end = end_of(change.claim, change.day, self._cues)
        return end is not None and "same_day" not in self._cues.kinds_in(end.words)


def _roots(stems: frozenset[str]) -> frozenset[str]:
    """A short text may be stemmed as another language than the rule that it is about."""
    return frozenset(stem[:5] for stem in stems)


def _may_concern(change: frozenset[str], terms: frozenset[str]) -> bool:
    return len(change & terms) * 5 >= max(1, len(change))


def share_topic(ours: Sighting, theirs: Sighting) -> bool:
    """Like words under "Staging" and under "Production" are two facts, unless they name their subject."""
    if not (ours.topic and theirs.topic) or ours.topic == theirs.topic or wording(ours.claim).names:
        return True
    return overlap(terms_of(ours.topic), terms_of(theirs.topic)) > 0.5 or len(wording(ours.claim).words) > 6
