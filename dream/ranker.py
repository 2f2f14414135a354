"""The ranker: one logistic regression that rates how long a statement will matter.

It sees a statement's words, cues and shape, its titles, and the statements around it. `make model` fits it
and stores it as plain weights. Refit it after any change to the features here, or to the cue files.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, compress, pairwise
from typing import NamedTuple

from nightkeep.dream.cues import MODEL_KINDS, Cues, Reading, join_tokens
from nightkeep.dream.statements import Statement, Title
from nightkeep.secrets import mask_secrets
from nightkeep.text.prose import word_count
from nightkeep.text.strings import shorten
from nightkeep.text.words import NEGATIONS, stem

STATED = 0.65  # the durability that is enough when written once; fitting moves the bias to suit it
RECURRING = 0.3  # enough when it also recurs
CANDIDATE = 0.12  # the least that recurring, or correcting an entry, could lift far enough

WORD_PARTS = ("words", "title words")  # weighted by TF-IDF
_SMOOTHING = 60  # a few known words are weak evidence, so they are not scaled up to a sentence's length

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
_CAPITALS = re.compile(r"\b[A-Z]{2,}\b")

_MOST_SHOWN = 6
_LEAST_WEIGHT = 0.1
_TELLING_CUES = {
    "standing": "states a standing rule",
    "preference": "states a preference",
    "personal": "states a fact about a person",
    "decision": "states a decision",
    "obligation": "says what must or must not be",
    "limit": "names a limit of a tool",
    "instruction": "says what to do",
    "fact": "says how something works",
    "consequence": "says what follows from what",
    "wish": "reports what somebody wants",
    "default": "sets a default",
    "future": "is meant for the future",
    "consent": "says what needs consent",
    "manner": "says how to communicate",
    "life": "is about somebody's life",
}
_OTHER_CUES = {
    "passing": "is tied to a moment",
    "event": "reports an event",
    "work": "reports work",
    "unsettled": "is unsettled",
    "pointer": "points at something outside itself",
    "musing": "muses",
}
_SURROUNDINGS = {"neighbour": "the statements around it", "note": "the rest of its note"}


class FeatureGroup(NamedTuple):
    """Features of a statement that the ranker scores together."""

    part: str  # a key of the model's weights, such as "words" or "title"
    names: frozenset[str]
    share: float = 1


Features = tuple[FeatureGroup, ...]


class Evidence(NamedTuple):
    """One reason for a rating, in words."""

    weight: float  # what it adds to the log-odds
    reason: str
    is_telling: bool = False  # fit for the line of why


class Ranker:
    def __init__(
        self, bias: float, idf: Mapping[str, float], weights: Mapping[str, Mapping[str, float]]
    ) -> None:
        """`weights` has the features of each part. One that it lacks counts for nothing."""
        self.bias, self.idf, self.weights = bias, idf, weights
        self._squares = {term: value**2 for term, value in idf.items()}
        self._unscaled = {
            part: {
                name: weight * (idf.get(name, 0) if part in WORD_PARTS else 1)
                for name, weight in each.items()
            }
            for part, each in weights.items()
        }
        self._total = lru_cache(maxsize=1 << 12)(self._sum)  # notes repeat the same groups, but for words

    def rate(self, features: Features) -> tuple[float, list[float]]:
        """Return a statement's log-odds, and what its neighbours and its note add to them."""
        totals: dict[str, float] = defaultdict(float)
        for group in features:
            totals[group.part] += self._sum(group) if group.part == "words" else self._total(group)
        return self.bias + sum(totals.values()), [totals[part] for part in _SURROUNDINGS]

    def evidence(self, statement: Statement) -> list[Evidence]:
        """Return what weighed most, the most favourable first. Features of one cue or title are summed."""
        weights: dict[tuple[str, bool], float] = defaultdict(float)
        for reason, weight in zip(_SURROUNDINGS.values(), statement.surroundings, strict=True):
            weights[reason, False] = weight
        for group in own_features(statement):
            scale, unscaled = self.scale(group), self._unscaled[group.part]
            for name in group.names:
                weights[_reason(group.part, name, statement)] += scale * unscaled.get(name, 0)
        evidence = [Evidence(round(weight, 2), *reason) for reason, weight in weights.items()]
        heaviest = sorted(evidence, key=lambda one: (-abs(one.weight), one.reason))[:_MOST_SHOWN]
        return sorted((one for one in heaviest if abs(one.weight) >= _LEAST_WEIGHT), reverse=True)

    def scale(self, group: FeatureGroup) -> float:
        """Return what a group's weights are multiplied by. A word's is multiplied by its `idf` too."""
        if group.part not in WORD_PARTS:
            return group.share
        return 1 / math.sqrt(_sum_of(self._squares, group.names) + _SMOOTHING)

    def _sum(self, group: FeatureGroup) -> float:
        return self.scale(group) * _sum_of(self._unscaled[group.part], group.names)


def _sum_of(values: Mapping[str, float], names: Iterable[str]) -> float:
    """The sum is exact, so that the order of a set, which differs from run to run, cannot change it."""
    return math.fsum(filter(None, map(values.get, names)))


def durability_of(log_odds: float) -> float:
    """Return 0 to 1: how much an owner would want a statement kept."""
    return 1 / (1 + math.exp(-log_odds))


@cache
def shipped_model() -> Ranker:
    stored = json.loads((files("nightkeep.dream") / "data" / "model.json").read_bytes())
    return Ranker(stored["bias"], stored["idf"], stored["weights"])


def note_features(sections: Iterable[Sequence[Statement]], barred: Container[int] = ()) -> FeatureGroup:
    """Return what kind of note it is, by how many of its statements have each cue."""
    statements = [one for one in chain(*sections) if one.place.line not in barred]
    counts = Counter(kind for one in statements for kind in one.reading.kinds & MODEL_KINDS)
    total = len(statements) + 3  # a line or two say little about a note
    names = (f"{kind}>{share}" for kind in counts for share in _NOTE_SHARES if counts[kind] / total > share)
    return FeatureGroup("note", frozenset(names))


def describe(statements: Sequence[Statement], note: FeatureGroup) -> dict[Statement, Features]:
    """Return the features of statements that stand side by side, under one heading or one parent."""
    own = list(map(own_features, statements))
    seen = [_seen_of(cues, shape) for cues, shape, *_ in own]
    sizes = FeatureGroup("neighbour", frozenset(f"among>{size}" for size in _GROUP_SIZES if len(own) > size))
    described = {}
    for index, statement in enumerate(statements):
        near = seen[max(0, index - _NEIGHBOURS) : index] + seen[index + 1 : index + 1 + _NEIGHBOURS]
        around = [FeatureGroup("neighbour", names, 1 / len(near)) for names in near]
        described[statement] = (*own[index], note, sizes, *around)
    return described


@lru_cache(maxsize=1 << 10)
def _seen_of(cues: FeatureGroup, shape: FeatureGroup) -> frozenset[str]:
    """Of a neighbour, only the cues and the marks that it has are seen."""
    return frozenset([name for name in cues.names | shape.names if name[:4] == "has:" and ">" not in name])


def own_features(statement: Statement) -> Features:
    """Return those that do not depend on its neighbours: its cues first, and then its shape."""
    reading, label, cues = statement.reading, statement.label, statement.cues
    mood = label.mood if label and label.mood != "plain" else statement.mood
    lead = cues.read(label.words).tokens if label and statement.claim != statement.body else []
    return (
        FeatureGroup("cues", frozenset(_cues(reading, mood))),
        _shape_features(_shape(statement), mood),
        FeatureGroup("words", _terms(lead + reading.tokens)),
        *_title_features(statement.titles, statement.mood, cues),
        FeatureGroup("label", frozenset(_of_title("label", label) if label else ())),
    )


@lru_cache(maxsize=1 << 16)
def _term(token: str) -> str:
    if token.replace("'", "").isalpha():
        return stem(token)
    if token.isalnum():
        return NUMBER
    return CODE if len(token) > 2 else token.strip()


def _terms(tokens: list[str]) -> frozenset[str]:
    """Return each word and each pair of words, with ^ and $ for the start and the end."""
    words = list(map(_term, tokens))
    return frozenset([*words, *map(" ".join, pairwise(["^", *words, "$"]))])


def _cues(reading: Reading, mood: str) -> Iterator[str]:
    first_starts: dict[str, int] = {}
    for kind, start, _, _ in reading.hits:
        if kind in MODEL_KINDS and first_starts.setdefault(kind, start) != start:
            yield f"twice:{kind}"
    for kind, start in first_starts.items():
        yield from (f"has:{kind}", f"{mood}:{kind}")
        if start == 0:
            yield f"opens:{kind}"
        if _SENTENCE_ENDS.isdisjoint(reading.tokens[3 : start + 1]):
            yield f"early:{kind}"


@lru_cache(maxsize=1 << 10)
def _shape_features(shape: tuple[str, ...], mood: str) -> FeatureGroup:
    return FeatureGroup("shape", frozenset(f"{prefix}:{name}" for name in shape for prefix in ("has", mood)))


def _shape(statement: Statement) -> tuple[str, ...]:
    claim, raw = statement.claim, statement.raw
    prose = _CODE.sub(" ", claim)
    length, numbers = word_count(prose), len(_NUMBER.findall(prose))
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
        "lead-in": claim.endswith((":", "：")) or statement.has_attachment,
        "negation": not NEGATIONS.isdisjoint(statement.reading.tokens),
    }
    return (
        *[f"words>{least}" for least in _LENGTHS if length > least],
        f"items={min(statement.size, 5)}",
        *[name for name, pattern in _SHAPES_OF_NUMBERS.items() if numbers and pattern.search(prose)],
        *[name for name, marks in _MARKS.items() for mark in marks if mark in raw],
        *compress(facts, facts.values()),
    )


@lru_cache(maxsize=1 << 10)
def _title_features(titles: tuple[Title, ...], mood: str, cues: Cues) -> Features:
    names = frozenset(f"outer:{kind}" for title in titles[:-1] for kind in title.kinds & MODEL_KINDS)
    names |= {f"mood:{mood}"}
    if not titles:
        return (FeatureGroup("title", names),)
    words = FeatureGroup("title words", _terms(cues.read(titles[-1].words).tokens))
    return FeatureGroup("title", names | _of_title("heading", titles[-1])), words


def _of_title(role: str, title: Title) -> set[str]:
    names = (*title.kinds & MODEL_KINDS, f"{title.mood} mood", "bare" if title.is_bare else "named")
    return {f"{role}:{name}" for name in names}


def _reason(part: str, name: str, statement: Statement) -> tuple[str, bool]:
    """Return a feature in words, and whether those are fit for the line that says why it was proposed."""
    if part == "cues":
        kind, reading = name.partition(":")[2], statement.reading
        if said := _TELLING_CUES.get(kind) or _OTHER_CUES.get(kind):
            hit = reading.of(kind)[0]
            words = join_tokens(
                "…" if at in hit.gap else reading.tokens[at]
                for at in range(hit.start, hit.stop)
                if at not in hit.gap[1:]
            )
            return f'{said} ("{words}")', kind in _TELLING_CUES
    if part == "label" and statement.label:
        return _citing("has the label", statement.label)
    if part in ("title", "title words"):
        titles = statement.titles
        return _citing("stands under", titles[-1]) if titles else ("has no heading", False)
    return "its length and form" if part == "shape" else "its other words", False


def _citing(lead: str, title: Title) -> tuple[str, bool]:
    return f'{lead} "{shorten(mask_secrets(title.words), 30)}"', title.mood != "plain"
