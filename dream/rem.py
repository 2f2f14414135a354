"""REM sleep: restatements become one candidate, and each is set beside what is already kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.kept import Kept
from nightkeep.dream.light import Sighting
from nightkeep.dream.likeness import clash, contradicts, may_merge, overlap
from nightkeep.dream.similarity import Neighbours, TermSpace, paraphrases
from nightkeep.dream.wording import Wording, wording

if TYPE_CHECKING:
    from nightkeep.recall.embeddings import Embedder

SHORTLIST = 1000
EMBEDDED = 300
_NEAR = 0.3
_RESTATES = 0.55  # of the two texts' weight, on average, each holds this much of the other
_REPEATS = 0.5
_RESTATES_IN_MEANING = 0.72
_REPEATS_IN_MEANING = 0.66


class Candidate(NamedTuple):
    sightings: tuple[Sighting, ...]  # the best wording first
    repeats: Kept | None = None
    corrects: Kept | None = None
    superseded_by: Sighting | None = None
    overlaps: frozenset[str] = frozenset()  # the claims that say much the same, but not so as to merge

    @property
    def best(self) -> Sighting:
        return self.sightings[0]


def rem_sleep(
    sightings: Sequence[Sighting],
    kept: Sequence[Kept],
    cues: Cues,
    embedder: Embedder | None,
    is_wanted: Callable[[Sighting], bool],
) -> list[Candidate]:
    """Candidates for the most durable statements, and for any that `is_wanted`."""
    places: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.durability):
        if sighting.durability and wording(sighting.claim, cues.negations).terms:
            places[sighting.claim, sighting.topic].append(sighting)
    return _Comparison(list(places.values()), kept, cues).candidates(embedder, is_wanted) if places else []


class _Comparison:
    def __init__(self, places: list[list[Sighting]], kept: Sequence[Kept], cues: Cues) -> None:
        self.places = places  # of each distinct statement, most durable first
        self.kept = kept
        self.cues = cues
        claims = (self._words(place[0].claim).terms for place in places)
        entries = (self._words(entry.text).terms | self._words(entry.heading).terms for entry in kept)
        self.space = TermSpace(chain(claims, entries))

    def _words(self, text: str) -> Wording:
        return wording(text, self.cues.negations)

    def candidates(self, embedder: Embedder | None, is_wanted: Callable[[Sighting], bool]) -> list[Candidate]:
        count = len(self.places)
        rows = [row for row, place in enumerate(self.places) if row < SHORTLIST or any(map(is_wanted, place))]
        in_notes = self.space.holders(rows, range(count), _NEAR)
        in_kept = self.space.holders(rows, range(count, count + len(self.kept)), _NEAR)
        alike_notes, alike_kept = self._by_meaning(embedder) if embedder else ({}, {})
        merged: set[int] = set()
        candidates = []
        for row, near_notes, near_kept in zip(rows, in_notes, in_kept, strict=True):
            if row not in merged:
                candidate = self._gathered(row, near_notes, alike_notes.get(row, []), merged)
                candidates.append(self._beside_kept(candidate, near_kept, alike_kept.get(row, [])))
        return candidates

    def _by_meaning(self, embedder: Embedder) -> tuple[dict[int, Neighbours], dict[int, Neighbours]]:
        claims = [place[0].claim for place in self.places[:EMBEDDED]]
        entries = [entry.text for entry in self.kept]
        return (
            dict(enumerate(paraphrases(embedder, claims, claims, _REPEATS_IN_MEANING))),
            dict(enumerate(paraphrases(embedder, claims, entries, _REPEATS_IN_MEANING))),
        )

    def _gathered(self, row: int, near: Neighbours, alike: Neighbours, merged: set[int]) -> Candidate:
        """Each restatement is compared with the best wording itself, so that no chain drifts from it."""
        best, sightings = self.places[row][0], list(self.places[row])
        ours, meanings = self._words(best.claim), dict(alike)
        merged.add(row)
        overlaps, rivals = set(), []
        for other, held in {**dict.fromkeys(meanings, 0.0), **dict(near)}.items():
            place = self.places[other]
            theirs = self._words(place[0].claim)
            if other == row or (
                held < 0.45 and other not in meanings and overlap(ours.terms, theirs.terms) < 0.3
            ):
                continue
            holds = self.space.share(theirs.terms, ours.terms)
            is_alike = meanings.get(other, 0) >= _RESTATES_IN_MEANING
            restates = is_alike or ((held + holds) / 2 >= _RESTATES and min(held, holds) >= 0.4)
            if (
                restates
                and other not in merged
                and may_merge(ours, theirs)
                and self._share_topic(best, place[0])
            ):
                merged.add(other)
                sightings += place
            elif max(held, holds) >= _REPEATS or other in meanings:
                if not _is_other_fact(ours, theirs):
                    overlaps.add(place[0].claim)
                elif self._share_topic(best, place[0]) and contradicts(theirs, ours, replaces=False):
                    rivals += place
        last_day = max(sighting.day for sighting in sightings)
        later = next((rival for rival in rivals if rival.day > last_day), None)
        return Candidate(tuple(sightings), superseded_by=later, overlaps=frozenset(overlaps))

    def _share_topic(self, ours: Sighting, theirs: Sighting) -> bool:
        """The same words under "Staging" and under "Production" are two facts, unless they name their subject."""
        if not (ours.topic and theirs.topic) or self._words(ours.claim).names:
            return True
        return overlap(self._words(ours.topic).terms, self._words(theirs.topic).terms) > 0.5

    def _beside_kept(self, candidate: Candidate, near: Neighbours, alike: Neighbours) -> Candidate:
        best = candidate.best
        ours = self._words(best.claim)
        corrects = None
        for index, held in [*near[:10], *((index, _REPEATS) for index, _ in alike[:5])]:
            entry = self.kept[index]
            theirs = self._words(_without_label(entry.text, ours))
            holds = self.space.share(theirs.terms, ours.terms) if len(theirs.words) >= 4 else 0
            # A long entry holds many words by chance.
            least = _REPEATS + 0.08 * min(3, max(0, len(theirs.terms) / len(ours.terms) - 2))
            if held < least and index not in dict(alike) and (holds < 0.7 or held < 0.4):
                continue
            replaces = "replacing" in self.cues.kinds_in(best.claim)
            if (
                entry.can_be_corrected
                and self._is_about(best, entry)
                and contradicts(ours, theirs, replaces=replaces)
            ):
                corrects = corrects or entry
            elif not _is_other_fact(ours, theirs) and not (corrects and corrects.text in entry.text):
                # A whole section holds the words of a correction too, so only single statements settle it.
                if entry.can_be_corrected or entry.is_pending or not self._has_rival(ours, entry, near):
                    return candidate._replace(repeats=entry)
        return candidate._replace(corrects=corrects)

    def _has_rival(self, ours: Wording, whole: Kept, near: Neighbours) -> bool:
        parts = [self.kept[index].text for index, _ in near[:10]]
        return any(part in whole.text and _is_other_fact(ours, self._words(part)) for part in parts)

    def _is_about(self, best: Sighting, entry: Kept) -> bool:
        """A bare "Port: 22" corrects only an entry about the same thing."""
        if len(self._words(best.claim).words) >= 4 or not best.topic:
            return True
        return not self._words(best.topic).terms.isdisjoint(
            self._words(f"{entry.heading} {entry.text}").terms
        )


def _without_label(text: str, ours: Wording) -> str:
    """An entry may have a topic or "Correction:" in front that the note's own words lack."""
    label, _, rest = text.partition(": ")
    return rest if len(rest) > len(label) and ours.terms.isdisjoint(wording(label).terms) else text


def _is_other_fact(ours: Wording, theirs: Wording) -> bool:
    """Loose paraphrases differ in many words. One difference in a like sentence is what makes another fact."""
    difference = clash(ours, theirs)
    if difference == "word":
        return len(ours.words) <= 12
    least = 0.3 if difference in ("number", "subject") else 0.6
    return difference is not None and overlap(frozenset(ours.words), frozenset(theirs.words)) >= least
