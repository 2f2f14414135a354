"""What the model sees of a statement: its words, cues and shape, its titles, and the statements around it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from nightkeep.dream.cues import MODEL_KINDS, Cues, Reading
from nightkeep.dream.statements import NoteStatement
from nightkeep.dream.titles import Title
from nightkeep.text.prose import word_count
from nightkeep.text.words import NEGATIONS, stem

NUMBER, CODE = "0", "`"  # each stands for every token of its kind, so that no value, host or path is a term

_NEIGHBOURS = 3  # on each side
_LENGTHS = (2, 4, 6, 9, 14, 22, 35, 60)
_GROUP_SIZES = (1, 3, 6, 12)
_NOTE_SHARES = (0.05, 0.15, 0.35)
_SENTENCE_ENDS = frozenset(".。;；—(（")
_CODE = re.compile(r"`[^`]+`|https?://\S+")
_NUMBER = re.compile(r"\d+")
_SHAPES_OF_NUMBERS = {
    "measure": re.compile(r"\d(?: ?(?:%|元|万|[KMG]B\b|ms\b|→|->)|/\d|[0-9a-f]{6})|[$¥€£#]\d"),
    "date": re.compile(r"\d(?:-\d\d-\d\d|月\d)"),
    "time": re.compile(r"\d:\d\d"),
}
_MARKS = {"tick": "✅❌⏳✓✔", "question": "?？", "arrow": "→", "quotation": '"“「«', "code": "`"}
_ANY_MARK = frozenset("".join(_MARKS.values()))
_CAPITALS = re.compile(r"\b[A-Z]{2,}\b")

Part = Literal["words", "cues", "shape", "label", "title", "title words", "neighbour", "note"]


class Group(NamedTuple):
    """Features that are scored together. Notes repeat the same groups, so their scores are cached."""

    part: Part
    names: frozenset[str]
    share: float = 1


Features = tuple[Group, ...]


def note_features(sections: Iterable[Sequence[NoteStatement]], barred: Container[int], cues: Cues) -> Group:
    """Return what kind of note it is, by how many of its statements have each cue."""
    statements = [one for section in sections for one in section if one.passage.line not in barred]
    counts = Counter(kind for one in statements for kind in cues.kinds_in(one.claim) & MODEL_KINDS)
    total = len(statements) + 3  # a line or two say little about a note
    return Group(
        "note",
        frozenset(
            f"{kind}>{share}" for kind in counts for share in _NOTE_SHARES if counts[kind] / total > share
        ),
    )


def describe(statements: Sequence[NoteStatement], note: Group, cues: Cues) -> list[Features]:
    """Return the features of statements that stand side by side, under one heading or one parent."""
    own = [own_features(statement, cues) for statement in statements]
    seen = [_as_neighbour(features[0].names, features[1].names) for features in own]
    sizes = frozenset(f"among>{size}" for size in _GROUP_SIZES if len(own) > size)
    described = []
    for index, features in enumerate(own):
        near = [*seen[max(0, index - _NEIGHBOURS) : index], *seen[index + 1 : index + 1 + _NEIGHBOURS]]
        around = (Group("neighbour", names, 1 / len(near)) for names in near)
        described.append((*features, note, Group("neighbour", sizes), *around))
    return described


def own_features(statement: NoteStatement, cues: Cues) -> Features:
    """Return those that do not depend on its neighbours: its cues first, and then its shape."""
    reading, label = cues.read(statement.claim), statement.label
    mood = label.mood if label and label.mood != "plain" else statement.mood
    lead = cues.read(label.words).tokens if label and statement.claim != statement.body else []
    words = [*map(_term, lead), *map(_term, reading.tokens)]
    return (
        Group("cues", frozenset(_cues(reading, mood))),
        Group("shape", _with_mood(frozenset(_shape(statement, reading)), mood)),
        Group("words", _terms(words)),
        *_title_features(statement.titles, statement.mood, cues),
        *(_label_features(label, cues) if label else ()),
    )


@lru_cache(maxsize=1 << 16)
def _term(token: str) -> str:
    if token.replace("'", "").isalpha():
        return stem(token)
    if token.isalnum():
        return NUMBER
    return CODE if len(token) > 2 else token.strip()


def _terms(words: list[str]) -> frozenset[str]:
    return frozenset([*words, *map(" ".join, pairwise(["^", *words, "$"]))])


def _cues(reading: Reading, mood: str) -> Iterator[str]:
    places = {(hit.kind, hit.start) for hit in reading.hits if hit.kind in MODEL_KINDS}
    ends = (at for at, token in enumerate(reading.tokens) if at > 2 and token in _SENTENCE_ENDS)
    first_end = next(ends, len(reading.tokens))
    for kind, count in Counter(kind for kind, _ in places).items():
        yield from (f"has:{kind}", f"{mood}:{kind}")
        if count > 1:
            yield f"twice:{kind}"
    yield from (f"opens:{kind}" for kind, start in places if start == 0)
    yield from (f"early:{kind}" for kind, start in places if start < first_end)


def _shape(statement: NoteStatement, reading: Reading) -> Iterator[str]:
    claim, raw = statement.claim, statement.passage.raw
    prose = _CODE.sub(" ", claim) if "`" in claim or "://" in claim else claim
    length, numbers = word_count(prose), len(_NUMBER.findall(prose))
    yield from (f"words>{least}" for least in _LENGTHS if length > least)
    yield f"items={min(statement.passage.size, 5)}"
    if numbers:
        yield from (name for name, pattern in _SHAPES_OF_NUMBERS.items() if pattern.search(prose))
    if not _ANY_MARK.isdisjoint(raw):
        yield from (name for name, marks in _MARKS.items() if any(map(raw.__contains__, marks)))
    facts = {
        "child": statement.is_child,
        "topic": statement.topic,
        "number": numbers,
        "numbers": numbers > 3,
        "box": raw.startswith("["),
        "link": "://" in raw,
        "bold start": raw.startswith("**"),
        "bold inside": raw.count("**") > (2 if raw.startswith("**") else 0),
        "capitals": _CAPITALS.search(prose),
        "full stop": claim.endswith((".", "。")),
        "lead-in": claim.endswith((":", "：")) or statement.passage.has_attachment,
        "negation": not NEGATIONS.isdisjoint(reading.tokens),
    }
    yield from (name for name, holds in facts.items() if holds)


@lru_cache(maxsize=1 << 12)
def _with_mood(shape: frozenset[str], mood: str) -> frozenset[str]:
    return frozenset(f"{prefix}:{name}" for name in shape for prefix in ("has", mood))


@lru_cache(maxsize=1 << 12)
def _as_neighbour(cues: frozenset[str], shape: frozenset[str]) -> frozenset[str]:
    return frozenset(name for name in cues | shape if name.startswith("has:") and ">" not in name)


@lru_cache(maxsize=1 << 10)
def _title_features(titles: tuple[Title, ...], mood: str, cues: Cues) -> Features:
    names = {f"mood:{mood}"}
    names.update(
        f"outer:{kind}" for title in titles[:-1] for kind in cues.kinds_in(title.words) & MODEL_KINDS
    )
    if not titles:
        return (Group("title", frozenset(names)),)
    words = _terms([*map(_term, cues.read(titles[-1].words).tokens)])
    return Group("title", frozenset(names | _of_title("heading", titles[-1], cues))), Group(
        "title words", words
    )


@lru_cache(maxsize=1 << 10)
def _label_features(label: Title, cues: Cues) -> Features:
    return (Group("label", _of_title("label", label, cues)),)


def _of_title(role: str, title: Title, cues: Cues) -> frozenset[str]:
    kinds = cues.kinds_in(title.words) & MODEL_KINDS
    return frozenset(
        f"{role}:{name}" for name in (*kinds, f"{title.mood} mood", "bare" if title.is_bare else "named")
    )
