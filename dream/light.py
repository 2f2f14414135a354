"""Light sleep: notes become rated statements, and the noise is counted and dropped."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import Cues
from nightkeep.dream.expiry import end_of
from nightkeep.dream.features import Features, describe, note_features, own_features
from nightkeep.dream.flaws import flaw_of
from nightkeep.dream.model import CANDIDATE, STATED, Ranker, durability_of
from nightkeep.dream.notes import Note
from nightkeep.dream.screening import SECRET, TEMPLATE, barred_lines, holds_secret, noise_in
from nightkeep.dream.statements import NoteStatement, children_of, is_caption, sections_of, sentences_of
from nightkeep.dream.titles import Title
from nightkeep.dream.withdrawal import reports_change
from nightkeep.review.proposal import Source
from nightkeep.text.templates import find_templates

_ENTRY_SHARE = 0.4  # of a sentence's log-odds
_TEMPLATE_VARIANTS = 3  # two values may be a fact and its correction


class Gate(NamedTuple):
    name: str
    is_open: bool
    detail: str


TAKEN_BACK = Gate("superseded", False, "the next entry takes it back")
_HAS_PARTS = Gate("whole", False, "only a part of it lasts, and that is offered by itself")


class Sighting(NamedTuple):
    """One statement, in one place."""

    text: str
    claim: str  # without topic or label: what restatements are compared by
    topic: str
    source: Source
    day: date
    noise: str | None = None
    log_odds: float = -99
    reports_change: bool = False  # it may withdraw an earlier one
    # The rest is worked out only for one that has a chance, or that was asked about.
    objection: Gate | None = None
    basis: tuple[NoteStatement, Features] | None = None

    @property
    def durability(self) -> float:
        return durability_of(self.log_odds)

    @property
    def is_candidate(self) -> bool:
        return bool(self.basis) and not (self.noise or self.objection)

    @property
    def lasts(self) -> bool:
        return self.is_candidate and self.durability >= STATED


class Reader(NamedTuple):
    """What notes are read with."""

    cues: Cues
    model: Ranker
    profile: Profile
    is_wanted: Callable[[str], bool] = lambda text: False  # to be explained, however it is rated


def light_sleep(notes: Iterable[Note], reader: Reader) -> list[Sighting]:
    """Return every statement of the notes, in order."""
    sightings = [sighting for note in notes for sighting in _NoteReader(note, reader).sightings()]
    for indexes in find_templates([sighting.claim for sighting in sightings], _TEMPLATE_VARIANTS).values():
        if len({sightings[index].claim.lower() for index in indexes}) >= _TEMPLATE_VARIANTS:
            for index in indexes:
                sightings[index] = sightings[index]._replace(noise=sightings[index].noise or TEMPLATE)
    return sightings


def count_noise(sightings: Sequence[Sighting]) -> dict[str, dict[str, int]]:
    """Return, for each reason, how many statements of each note were dropped."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sighting in sightings:
        if sighting.noise:
            counts[sighting.noise][sighting.source.path] += 1
    return {reason: dict(paths) for reason, paths in counts.items()}


def expiry_gate(text: str, titles: Sequence[Title], day: date, cues: Cues) -> Gate | None:
    """Return a closed gate if the text, or a title above it, says that it does not hold for good."""
    if any(title.is_void for title in titles):
        return Gate("expiry", False, "its heading or label says that it does not hold")
    ends = (end_of(title.words, day, cues, is_title=True) for title in titles)
    end = end_of(text, day, cues) or next(filter(None, ends), None)
    return Gate("expiry", False, f'it holds only for a while ("{end.words}")') if end else None


def rateable(statements: list[NoteStatement], barred: dict[int, str], cues: Cues) -> dict[int, NoteStatement]:
    """Return those that are neither noise nor a mere caption, by their place."""
    return {
        index: statement
        for index, statement in enumerate(statements)
        if not is_caption(statement, cues) and not noise_in(statement, barred, cues)
    }


class _NoteReader:
    def __init__(self, note: Note, reader: Reader) -> None:
        self._note, self._reader, self._cues = note, reader, reader.cues
        self._barred = barred_lines(note, reader.profile, reader.cues)
        self._sections = sections_of(note.document, reader.cues, self._barred)
        self._of_note = note_features(self._sections, self._barred, reader.cues)

    def sightings(self) -> Iterator[Sighting]:
        for section in self._sections:
            yield from self._side_by_side(section)

    def _side_by_side(self, statements: list[NoteStatement]) -> Iterator[Sighting]:
        rated = rateable(statements, self._barred, self._cues)
        features = dict(zip(rated, describe(list(rated.values()), self._of_note, self._cues), strict=True))
        for index, statement in enumerate(statements):
            if index in features:
                found = self._whole_or_parts(statement, features[index])
            elif is_caption(statement, self._cues) and statement.passage.line not in self._barred:
                found = list(self._side_by_side(children_of(statement, self._cues)))
            else:
                found = [
                    self._sighting(statement)._replace(noise=noise_in(statement, self._barred, self._cues))
                ]
            following = statements[index + 1 : index + 2]
            if following and "retraction" in self._cues.kinds_in(following[0].claim):
                found = [sighting._replace(objection=TAKEN_BACK) for sighting in found]
            yield from found

    def _whole_or_parts(self, statement: NoteStatement, features: Features) -> list[Sighting]:
        whole = self._rated(statement, features)
        if whole.noise or (whole.lasts and statement.passage.children):
            return [whole]
        if parts := [part for part in self._side_by_side(children_of(statement, self._cues)) if part.lasts]:
            return [whole._replace(objection=whole.objection or _HAS_PARTS), *parts]
        if whole.objection and whole.objection.name != "whole" and whole.durability >= STATED:
            return [whole]  # an end that one sentence sets may be meant for the others too
        around = [group for group in features if group.part in ("neighbour", "note")]
        sentences = [
            self._rated(sentence, (*own_features(sentence, self._cues), *around), whole.log_odds)
            for sentence in sentences_of(statement, self._cues, to_the_end=whole.lasts)
            if not noise_in(sentence, {}, self._cues)
        ]
        best = max(filter(lambda part: part.lasts, sentences), key=lambda part: part.log_odds, default=None)
        if best and (not whole.lasts or best.log_odds > whole.log_odds):
            return [whole._replace(objection=whole.objection or _HAS_PARTS), best]
        return [whole]

    def _rated(self, statement: NoteStatement, features: Features, of_entry: float | None = None) -> Sighting:
        log_odds = self._reader.model.log_odds(features)
        if of_entry is not None:  # the model was fitted to whole entries
            log_odds += _ENTRY_SHARE * (of_entry - log_odds)
        is_change = reports_change(statement.claim, self._cues)
        sighting = self._sighting(statement)._replace(log_odds=log_odds, reports_change=is_change)
        if not (self._reader.is_wanted(statement.text) or sighting.durability >= CANDIDATE):
            return sighting
        if holds_secret(statement, self._cues):  # the note was scanned too, but a heading can make a word one
            return sighting._replace(noise=SECRET)
        return sighting._replace(objection=self._objection(statement), basis=(statement, features))

    def _objection(self, statement: NoteStatement) -> Gate | None:
        lead_in = [statement.titles[-1].words] if statement.is_child else []  # "This week:" limits its list
        for text in (statement.body, *lead_in):
            if ended := expiry_gate(text, statement.titles_and_label, self._note.day, self._cues):
                return ended
        flaw = flaw_of(statement, self._cues)
        return Gate("whole", False, flaw) if flaw else None

    def _sighting(self, statement: NoteStatement) -> Sighting:
        source = Source(self._note.document.path, statement.passage.line, statement.passage.last_line)
        return Sighting(statement.text, statement.claim, statement.topic, source, self._note.day)
