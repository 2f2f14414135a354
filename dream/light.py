"""Light sleep: notes become rated statements, and the noise among them is marked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import Cues, load_cues
from nightkeep.dream.endings import expiry_gate
from nightkeep.dream.ranker import (
    CANDIDATE,
    STATED,
    Features,
    Ranker,
    describe,
    durability_of,
    note_features,
    own_features,
    shipped_model,
)
from nightkeep.dream.screening import SECRET, TEMPLATE, Note, barred_lines, flaw_of, holds_secret, noise_in
from nightkeep.dream.statements import Gate, Statement, Title, sections_of
from nightkeep.git.local import Memo
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Source
from nightkeep.text.prose import find_templates, without_list_marker
from nightkeep.text.strings import digest
from nightkeep.workspace.discovery import Workspace

_ENTRY_SHARE = 0.4  # of a sentence's log-odds
_TEMPLATE_VARIANTS = 3  # two values may be a fact and its correction

TAKEN_BACK = Gate("superseded", False, "the next entry takes it back")
_HAS_PARTS = Gate("whole", False, "only a part of it lasts, and that is offered by itself")


class Rater(NamedTuple):
    """What statements are rated with."""

    cues: Cues
    model: Ranker
    profile: Profile
    repo: Repo | None = None  # which remembers each file's ratings

    def remembered(self, name: str, file: Document, given: object, rate: Callable[[], Any]) -> Any:
        """Return the JSON that `rate` makes of a file. It runs only if that or the `given` has changed."""
        if not self.repo:
            return rate()
        memo = Memo(self.repo, f"{name}-{digest(file.path, 24)}")
        rated_with = given, self.profile.name, self.cues.stamp, self.model.bias, len(self.model.idf)
        rated = memo.get(rated_with, rate, file.data)
        memo.save()
        return rated


def rater_of(snapshot: Snapshot, workspace: Workspace) -> Rater:
    settings = workspace.settings
    return Rater(load_cues(snapshot, settings.dream.cues), shipped_model(), settings.profile, snapshot.repo)


class Light(NamedTuple):
    statements: list[Statement]  # those that were kept, in order
    total: int
    noise: Mapping[str, Counter[str]]  # for each reason, how many statements of each note were dropped


def light_sleep(notes: Iterable[Note], rater: Rater, keeps: Callable[[Statement], bool] = bool) -> Light:
    """Rate every statement. Years of notes fit in memory only if the caller `keeps` few of them."""
    kept, claims, paths, reasons = {}, [], [], []
    for index, statement in enumerate(one for note in notes for one in _rated(note, rater)):
        claims.append(statement.claim)
        paths.append(statement.place.path)
        reasons.append(statement.noise)
        if keeps(statement):
            kept[index] = statement
    for indexes in find_templates(claims, _TEMPLATE_VARIANTS).values():
        if len({claims[index].lower() for index in indexes}) >= _TEMPLATE_VARIANTS:
            for index in indexes:
                reasons[index] = reasons[index] or TEMPLATE
    for index, statement in kept.items():
        statement.noise = reasons[index]
    noise: dict[str, Counter[str]] = defaultdict(Counter)
    for reason, path in zip(reasons, paths, strict=True):
        if reason:
            noise[reason][path] += 1
    return Light(list(kept.values()), len(claims), noise)


def screen(statement: Statement, *, must_be_whole: bool = True) -> None:
    """Mark it if it holds a secret, has an end or is a fragment. This is slow, so few are screened."""
    statement.is_screened = True
    if holds_secret(statement):  # the note was scanned too, but a heading can make a word a secret
        statement.noise = SECRET
    elif statement.objection != TAKEN_BACK:
        statement.objection = (
            expiry_gate(statement)
            or (Gate("whole", False, flaw) if must_be_whole and (flaw := flaw_of(statement)) else None)
            or statement.objection
        )


def lasts(statement: Statement) -> bool:
    """Return whether one mention of it is enough for it to be proposed."""
    return statement.is_candidate and durability_of(statement.log_odds) >= STATED


def _rated(note: Note, rater: Rater) -> list[Statement]:
    """Return a note's statements. Each night reads weeks of notes again, so their ratings are cached."""
    stored = rater.remembered(
        "statements", note.document, (note.day, note.untrusted), lambda: _NoteRater(note, rater).as_stored()
    )
    all_titles = [
        tuple(Title._make((*fields, frozenset(kinds))) for *fields, kinds in titles)
        for titles in stored["titles"]
    ]

    def restored(row: list[Any]) -> Statement:
        raw, line, end, titles, flags, items, rating, objection, derived = row
        if raw is None:
            raw = without_list_marker(note.document.source(line, end).lstrip("> "))
        place = Source(note.document.path, line, end)
        one = Statement(raw, rater.cues, place, note.day, all_titles[titles], *flags)
        one.items, one.objection = list(map(restored, items)), objection and Gate(*objection)
        one.log_odds, one.surroundings, one.is_screened, one.noise = rating
        if derived:
            body, claim, one.topic, one.reports_change = derived
            one.body = body or raw
            one.claim = claim or one.body
        return one

    return list(map(restored, stored["statements"]))


class _NoteRater:
    def __init__(self, note: Note, rater: Rater) -> None:
        self._model = rater.model
        self._barred = barred_lines(note, rater.profile, rater.cues)
        self._sections = sections_of(note.document, note.day, rater.cues, self._barred)
        self._of_note = note_features(self._sections, self._barred)
        self._titles: dict[tuple[Title, ...], int] = {}  # numbered, since many statements share them

    def as_stored(self) -> dict[str, Any]:
        """Return the rated statements as JSON. What may be a secret is left out, and read from the note."""
        rows = [
            self._row(one, is_hidden=one.noise == SECRET or self._is_barred(one.source))
            for section in self._sections
            for one in self._side_by_side(section)
        ]
        titles = [[(*title[:-1], list(title.kinds)) for title in each] for each in self._titles]
        return {"statements": rows, "titles": titles}

    def _row(self, one: Statement, *, is_hidden: bool, is_item: bool = False) -> list[object]:
        derived = None
        if not is_hidden and not is_item:  # `False` stands for the text before it, which saves memory
            texts = one.body != one.raw and one.body, one.claim != one.body and one.claim
            derived = *texts, one.topic, one.reports_change
        return [
            None if is_hidden else one.raw,
            *one.place[1:],
            self._titles.setdefault(one.titles, len(self._titles)),
            (one.is_quoted, one.is_child, one.has_attachment),
            [self._row(item, is_hidden=is_hidden, is_item=True) for item in one.items],
            (one.log_odds, one.surroundings, one.is_screened, one.noise),
            one.objection,
            derived,
        ]

    def _is_barred(self, source: Source) -> bool:
        return not self._barred.keys().isdisjoint(source.span)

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
            elif not self._is_barred(statement.place) and statement.is_caption:
                found = list(self._side_by_side(statement.children()))
            for one in found:
                if following and not one.noise and following.reading.has("retraction"):
                    one.objection = TAKEN_BACK
                yield one

    def _rate_whole_and_parts(self, whole: Statement, features: Features) -> list[Statement]:
        """Rate a statement, and return any items or sentence of it that are to be offered in its place."""
        self._rate(whole, features)
        if whole.noise or (lasts(whole) and whole.items):
            return []
        parts = list(filter(lasts, self._side_by_side(whole.children()))) if whole.items else []
        # An end that one sentence sets may be meant for the others too.
        has_end = whole.objection and whole.objection.name == "expiry"
        if not parts and not (has_end and durability_of(whole.log_odds) >= STATED):
            parts = self._better_sentence(whole, features)
        if parts:
            whole.objection = whole.objection or _HAS_PARTS
        return parts

    def _better_sentence(self, whole: Statement, features: Features) -> list[Statement]:
        """Return its most lasting sentence, if that is a better proposal than the whole."""
        if not (sentences := whole.sentences(to_the_end=lasts(whole))):
            return []
        around = [group for group in features if group.part in ("neighbour", "note")]
        for sentence in sentences:
            self._rate(sentence, (*own_features(sentence), *around), whole)
        clean = (one for one in sentences if lasts(one) and not noise_in(one, {}))
        best = max([whole, *clean] if lasts(whole) else clean, key=lambda one: one.log_odds, default=whole)
        return [] if best is whole else [best]

    def _rate(self, statement: Statement, features: Features, whole: Statement | None = None) -> None:
        statement.log_odds, statement.surroundings = self._model.rate(features)
        if whole:  # the model was fitted to whole entries
            statement.log_odds += _ENTRY_SHARE * (whole.log_odds - statement.log_odds)
        if durability_of(statement.log_odds) >= (STATED if whole else CANDIDATE):
            screen(statement)
