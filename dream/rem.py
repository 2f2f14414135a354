"""REM sleep: restatements become one candidate, and each is set beside what is already kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.kept import REPEATS_IN_MEANING, Kept, find_in_kept, is_near
from nightkeep.dream.light import Sighting
from nightkeep.text.similarity import (
    clash,
    contradicts,
    is_other_fact,
    may_merge,
    overlap,
    refills,
    shared_words,
)
from nightkeep.text.words import terms_of, wording

if TYPE_CHECKING:
    from nightkeep.dream.neighbours import Neighbour
    from nightkeep.search.embeddings import Embedder

SHORTLIST = 1000
EMBEDDED = 300
_CANDIDATE = 0.12  # the least durability that recurring or correcting could lift far enough
_WITNESS = 0.04  # the least that a restatement has
_RESTATES = 0.55
_RESTATES_IN_MEANING = 0.72


class Candidate(NamedTuple):
    sightings: tuple[Sighting, ...]  # the best wording first
    repeats: Kept | None = None
    corrects: Kept | None = None
    superseded_by: Sighting | None = None
    look_alikes: Mapping[str, Neighbour] = MappingProxyType({})  # by claim; near, but not so as to merge

    @property
    def best(self) -> Sighting:
        return self.sightings[0]

    def overlaps(self, other: Candidate) -> bool:
        """Whether a reader would take the two for one statement said twice."""
        for one, two in ((self, other), (other, self)):
            for claim in one.look_alikes.keys() & {sighting.claim for sighting in two.sightings}:
                ours, theirs = wording(one.best.claim), wording(claim)
                if is_near(one.look_alikes[claim], ours, theirs) and not is_other_fact(ours, theirs):
                    return True
        # Two lines under one heading can say one thing and share little more than that heading.
        ours, theirs = wording(self.best.text), wording(other.best.text)
        is_close = shared_words(ours, theirs) >= 4 and overlap(ours.terms, theirs.terms) >= 0.45
        return is_close and not is_other_fact(ours, theirs)


def rem_sleep(
    sightings: Sequence[Sighting],
    kept: Sequence[Kept],
    cues: Cues,
    embedder: Embedder | None,
    is_wanted: Callable[[Sighting], bool],
) -> list[Candidate]:
    """Candidates for the most durable statements, and for any that `is_wanted`."""
    by_wording: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.durability):
        if sighting.durability >= _WITNESS or (sighting.durability and is_wanted(sighting)):
            by_wording[sighting.claim, sighting.topic].append(sighting)
    places = [place for place in by_wording.values() if terms_of(place[0].claim)]
    rows = [
        row
        for row, place in enumerate(places)
        if any(map(is_wanted, place)) or (row < SHORTLIST and place[0].durability >= _CANDIDATE)
    ]
    if not rows:
        return []

    from nightkeep.dream.neighbours import TermSpace, add_paraphrases  # a second, which a quiet night saves

    claims = [place[0].claim for place in places]
    space = TermSpace(chain(map(terms_of, claims), (entry.terms for entry in kept)))
    in_notes = list(space.neighbours(rows, range(len(places)), most=40))
    in_kept = list(space.neighbours(rows, range(len(places), len(places) + len(kept)), most=8))
    if embedder:
        shortlist = [claims[row] for row in rows[:EMBEDDED]]
        add_paraphrases(in_notes, embedder, shortlist, claims[:EMBEDDED], REPEATS_IN_MEANING)
        add_paraphrases(in_kept, embedder, shortlist, [entry.text for entry in kept], REPEATS_IN_MEANING)

    merged: set[int] = set()
    candidates = []
    for row, near_notes, near_kept in zip(rows, in_notes, in_kept, strict=True):
        if row not in merged:
            merged.add(row)
            candidate = _gather(places[row], [(near, places[near.row]) for near in near_notes], merged, cues)
            repeats, corrects = find_in_kept(
                candidate.best, [(near, kept[near.row]) for near in near_kept], cues
            )
            candidates.append(candidate._replace(repeats=repeats, corrects=corrects))
    return candidates


def _gather(
    own: list[Sighting], others: list[tuple[Neighbour, list[Sighting]]], merged: set[int], cues: Cues
) -> Candidate:
    """Each restatement is compared with the best wording itself, so that no chain drifts away from it."""
    best, sightings = own[0], list(own)
    ours = wording(best.claim, cues.negations)
    look_alikes, rivals = {}, []
    for near, place in others:
        if place is own:
            continue
        is_close = (near.held + near.holds) / 2 >= _RESTATES and min(near.held, near.holds) >= 0.4
        is_alike = near.meaning >= _RESTATES_IN_MEANING
        if is_close or is_alike:
            if not _share_topic(best, place[0]):
                continue
            theirs = wording(place[0].claim, cues.negations)
            if near.row not in merged and (is_alike or not refills(ours, theirs)) and may_merge(ours, theirs):
                merged.add(near.row)
                sightings += place
                continue
            has_other_value = ours.numbers != theirs.numbers or ours.negated != theirs.negated
            has_other_value = has_other_value or clash(ours, theirs) == "reversal"
            if has_other_value and contradicts(theirs, ours, replaces=False):
                rivals += place
        look_alikes[place[0].claim] = near
    last_day = max(sighting.day for sighting in sightings)
    later = next((rival for rival in rivals if rival.day > last_day), None)
    return Candidate(tuple(sightings), superseded_by=later, look_alikes=look_alikes)


def _share_topic(ours: Sighting, theirs: Sighting) -> bool:
    """Like words under "Staging" and under "Production" are two facts, unless they name their subject."""
    if not (ours.topic and theirs.topic) or ours.topic == theirs.topic or wording(ours.claim).names:
        return True
    return overlap(terms_of(ours.topic), terms_of(theirs.topic)) > 0.5 or len(wording(ours.claim).words) > 6
