"""Light sleep: notes become rated statements, and the noise among them is marked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import Cues
from nightkeep.dream.expiry import expiry_gate
from nightkeep.dream.ranker import (
    CANDIDATE,
    STATED,
    Ranker,
    describe,
    durability_of,
    note_features,
    own_features,
)
from nightkeep.dream.screening import SECRET, TEMPLATE, Note, barred_lines, flaw_of, holds_secret, noise_in
from nightkeep.dream.statements import Features, Gate, Statement, sections_of
from nightkeep.text.templates import find_templates

_ENTRY_SHARE = 0.4  # of a sentence's log-odds
_TEMPLATE_VARIANTS = 3  # two values may be a fact and its correction

TAKEN_BACK = Gate("superseded", False, "the next entry takes it back")
_HAS_PARTS = Gate("whole", False, "only a part of it lasts, and that is offered by itself")


class Rater(NamedTuple):
    """What statements are rated with."""

    cues: Cues
    model: Ranker
    profile: Profile
    is_wanted: Callable[[str], bool] = lambda text: False  # to be explained, however it is rated


def light_sleep(notes: Iterable[Note], rater: Rater) -> list[Statement]:
    """Return every statement of the notes, in order."""
    statements = [statement for note in notes for statement in _NoteRater(note, rater).statements()]
    for indexes in find_templates([statement.claim for statement in statements], _TEMPLATE_VARIANTS).values():
        variants = [statements[index] for index in indexes]
        if len({statement.claim.lower() for statement in variants}) >= _TEMPLATE_VARIANTS:
            for statement in variants:
                statement.noise = statement.noise or TEMPLATE
    return statements


def count_noise(statements: Iterable[Statement]) -> Mapping[str, Counter[str]]:
    """Return, for each reason, how many statements of each note were dropped."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for statement in statements:
        if statement.noise:
            counts[statement.noise][statement.place.path] += 1
    return counts


def screen(statement: Statement) -> None:
    """Mark a statement that holds a secret or has an end. This is slow, so it is done only where needed."""
    if holds_secret(statement):  # the note was scanned too, but a heading can make a word a secret
        statement.noise = SECRET
    statement.objection = expiry_gate(statement)


def lasts(statement: Statement) -> bool:
    """Return whether one mention of it is enough for it to be proposed."""
    return statement.is_candidate and durability_of(statement.log_odds) >= STATED


class _NoteRater:
    def __init__(self, note: Note, rater: Rater) -> None:
        self._rater = rater
        self._barred = barred_lines(note, rater.profile, rater.cues)
        self._sections = sections_of(note.document, note.day, rater.cues, self._barred)
        self._of_note = note_features(self._sections, self._barred)

    def statements(self) -> Iterator[Statement]:
        for section in self._sections:
            yield from self._side_by_side(section)

    def _side_by_side(self, statements: list[Statement]) -> Iterator[Statement]:
        for statement in statements:
            statement.noise = noise_in(statement, self._barred)
        features = describe(
            [one for one in statements if not one.noise and not one.is_caption], self._of_note
        )
        for statement, following in zip_longest(statements, statements[1:]):
            found = [statement]
            if statement in features:
                found += self._rate_whole_and_parts(statement, features[statement])
            elif statement.is_caption and statement.place.line not in self._barred:
                found = list(self._side_by_side(statement.children()))
            for one in found:
                if following and following.reading.has("retraction"):
                    one.objection = TAKEN_BACK
                yield one

    def _rate_whole_and_parts(self, whole: Statement, features: Features) -> list[Statement]:
        """Rate a statement, and return any items or sentence of it that are to be offered in its place."""
        self._rate(whole, features)
        if whole.noise or (lasts(whole) and whole.items):
            return []
        parts = list(filter(lasts, self._side_by_side(whole.children())))
        # An end that one sentence sets may be meant for the others too.
        has_end = whole.objection and whole.objection.name == "expiry"
        if not parts and not (has_end and durability_of(whole.log_odds) >= STATED):
            parts = self._better_sentence(whole, features)
        if parts:
            whole.objection = whole.objection or _HAS_PARTS
        return parts

    def _better_sentence(self, whole: Statement, features: Features) -> list[Statement]:
        """Return its most lasting sentence, if that is a better proposal than the whole."""
        around = [group for group in features if group.part in ("neighbour", "note")]
        sentences = [one for one in whole.sentences(to_the_end=lasts(whole)) if not noise_in(one, {})]
        for sentence in sentences:
            self._rate(sentence, (*own_features(sentence), *around), whole)
        best = max(filter(lasts, [whole, *sentences]), key=lambda one: one.log_odds, default=whole)
        return [] if best is whole else [best]

    def _rate(self, statement: Statement, features: Features, whole: Statement | None = None) -> None:
        statement.log_odds = self._rater.model.log_odds(features)
        if whole:  # the model was fitted to whole entries
            statement.log_odds += _ENTRY_SHARE * (whole.log_odds - statement.log_odds)
        if self._rater.is_wanted(statement.text) or durability_of(statement.log_odds) >= CANDIDATE:
            statement.features = features
            screen(statement)
            if not statement.objection and (flaw := flaw_of(statement)):
                statement.objection = Gate("whole", False, flaw)
