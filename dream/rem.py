"""REM sleep: restatements become one candidate, and each is set beside what is already kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.kept import REPEATS_IN_MEANING, Kept, find_in_kept, is_near
from nightkeep.dream.later import share_topic
from nightkeep.dream.light import Reader, Sighting
from nightkeep.dream.withdrawal import reports_change, withdraws
from nightkeep.text.similarity import is_other_fact, may_merge, refills
from nightkeep.text.words import terms_of, wording

if TYPE_CHECKING:
    from nightkeep.dream.neighbours import Neighbour
    from nightkeep.search.embeddings import Embedder

SHORTLIST = 1000
EMBEDDED = 300
_RESTATES = 0.55
_RESTATES_IN_MEANING = 0.72


class Candidate(NamedTuple):
    sightings: tuple[Sighting, ...]  # the best wording first
    repeats: Kept | None = None
    corrects: Kept | None = None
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
        return False


def rem_sleep(
    sightings: Sequence[Sighting], kept: Sequence[Kept], reader: Reader, embedder: Embedder | None = None
) -> list[Candidate]:
    """Return candidates for the most durable statements, and for any that the reader wants explained."""
    cues = reader.cues
    by_wording: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.log_odds):
        if sighting.is_candidate:
            by_wording[sighting.claim, sighting.topic].append(sighting)
    places = [place for place in by_wording.values() if terms_of(place[0].claim)]
    rows = [
        row
        for row, place in enumerate(places)
        if row < SHORTLIST or any(reader.is_wanted(sighting.text) for sighting in place)
    ]
    if not rows:
        return []

    from nightkeep.dream.neighbours import TermSpace, add_paraphrases  # slow, and a quiet night needs none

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


def set_beside(wordings: Sequence[Sighting], kept: Sequence[Kept], cues: Cues) -> Candidate:
    """Return one statement, the first of its `wordings`, as a candidate: with what it repeats or corrects."""
    from nightkeep.dream.neighbours import TermSpace

    best = wordings[0]._replace(reports_change=reports_change(wordings[0].claim, cues))
    space = TermSpace([terms_of(best.claim), *(entry.terms for entry in kept)])
    [nearest] = space.neighbours([0], range(1, 1 + len(kept)), most=8)
    return Candidate(tuple(wordings), *find_in_kept(best, [(near, kept[near.row]) for near in nearest], cues))


def _gather(
    own: list[Sighting], others: list[tuple[Neighbour, list[Sighting]]], merged: set[int], cues: Cues
) -> Candidate:
    """Each restatement is compared with the best wording itself, so that no chain drifts away from it."""
    best, sightings = own[0], list(own)
    ours = wording(best.claim, cues.negations)
    look_alikes = {}
    for near, place in others:
        other = place[0]
        is_close = (near.held + near.holds) / 2 >= _RESTATES and min(near.held, near.holds) >= 0.4
        is_alike = near.meaning >= _RESTATES_IN_MEANING
        if place is own or ((is_close or is_alike) and not share_topic(best, other)):
            continue
        if (is_close or is_alike) and near.row not in merged:
            theirs = wording(other.claim, cues.negations)
            if (
                (is_alike or not refills(ours, theirs))
                and may_merge(ours, theirs)
                and not _are_at_odds(best, other, cues)
            ):
                merged.add(near.row)
                sightings += place
                continue
        look_alikes[other.claim] = near
    return Candidate(tuple(sightings), look_alikes=look_alikes)


def _are_at_odds(ours: Sighting, theirs: Sighting, cues: Cues) -> bool:
    """A statement that withdraws a rule has most of its words, and is no support for it."""
    return any(
        one.reports_change and withdraws(one.claim, other.claim, cues)
        for one, other in ((ours, theirs), (theirs, ours))
    )
