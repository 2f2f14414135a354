"""How likely a statement is to be true, useful and understood alone in a month.

Each piece of evidence adds to or takes from the log-odds, so `explain` can list them.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.dream.cues import TOKEN, Cues, Hit, fold
from nightkeep.dream.model import log_odds
from nightkeep.dream.statements import Statement
from nightkeep.dream.titles import LASTING
from nightkeep.text.prose import is_balanced, token_count, word_count
from nightkeep.text.words import wording

MAX_TOKENS = 160
STATED = 0.65  # enough to be proposed when written once
SURE = 0.8  # below this, about every other statement is not worth keeping
RECURRING = 0.3  # enough when it also recurs

_PRIOR = -1.4
_MAX_MODEL_WEIGHT = 1.2
_CLAIMS = {
    "preference": (3.2, "states a preference"),
    "standing": (2.8, "states a standing rule"),
    "personal": (3.1, "states a fact about a person"),
    "decision": (2.4, "states a decision"),
    "obligation": (1.7, "says what must or must not be"),
    "limit": (1.6, "names a limit of a tool"),
    "instruction": (0.9, "says what to do"),
    "fact": (0.9, "says how something works"),
    "state": (0.5, "says how something is"),
}
_LABELS = {"personal": 2.6, "lasting": 1.8, "decision": 1.1, "weighty": 0.8, "log": -0.6, "passing": -2.5}
_HEADINGS = {"personal": 2.3, "lasting": 1.4, "decision": 0.6, "weighty": 0.4, "log": -0.6, "passing": -2.2}
_DOUBTS = {
    "passing": (-3.0, "is tied to a moment"),
    "pointer": (-2.4, "points at something outside itself"),
    "event": (-1.4, "reports an event"),
    "unsettled": (-0.9, "is unsettled"),
    "musing": (-1.6, "muses"),
    "description": (-1.2, "describes rather than prescribes"),
}
_OUTRIGHT = frozenset({"preference", "standing", "personal", "decision"})
_RULES = ("preference", "standing", "personal", "obligation")
_PLAIN_SENTENCE = re.compile(r"[^→()（）:：\"“;；.。]*(?:\.\w[^→()（）:：\"“;；.。]*)*[.。]")
_SENTENCE_ENDS = frozenset(".。!！—(（")
_REASON_STARTS = frozenset({",", "，", ";", "；", ":", "：", " -", "because", "since"})
_CODE = re.compile(r"`[^`]+`|https?://\S+")
_DIGIT = re.compile(r"\d")
_MEASURE = re.compile(
    r"\d ?%|\d/\d|[$¥€£]\d|\d ?(?:元|万|[KMG]B\b|ms\b)|#\d|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\d ?(?:→|->) ?\d"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d月\d|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* \d")
_CHECKBOX = re.compile(r"\[[ xX]\]|[✅❌⏳✓✔]")


class Evidence(NamedTuple):
    weight: float
    reason: str


class Reading(NamedTuple):
    """A statement's cues."""

    tokens: list[str]
    hits: list[Hit]
    kinds: set[str]


def read_cues(statement: Statement, cues: Cues) -> Reading:
    tokens = TOKEN.findall(fold(statement.claim))
    hits = cues.find(tokens)
    return Reading(tokens, hits, {hit.kind for hit in hits})


def durability(evidence: tuple[Evidence, ...]) -> float:
    return 1 / (1 + math.exp(-_PRIOR - sum(weight for weight, _ in evidence)))


def flaw(statement: Statement, reading: Reading) -> str | None:
    """Why it cannot stand alone, whatever else speaks for it."""
    body, item = statement.body, statement.item
    if token_count(statement.text) > MAX_TOKENS:
        return f"it is over {MAX_TOKENS} tokens"
    if word_count(statement.text if statement.mood == "personal" else statement.claim) < 3:
        return "it is too short to say anything"
    if body.endswith((":", "：", ",", "，", "、", "...", "…")) or not is_balanced(body):
        return "it is cut off"
    if any(hit.kind == "cut_off" and hit.stop == len(reading.tokens) for hit in reading.hits):
        return "it is cut off"
    if item.has_attachment or any(child.has_attachment for child in item.children):
        return "it needs the code or table under it"
    if body.endswith(("?", "？")):
        return "it is a question"
    if any(title.is_void for title in (*statement.titles, *filter(None, [statement.label]))):
        return "its heading or label says that it does not hold"
    if statement.titles and statement.titles[-1].denies and not wording(statement.text).negations:
        return "it needs the negation in its heading"
    opening = {hit.kind for hit in reading.hits if hit.start == 0}
    if "dangling" in opening or ("pronoun" in opening and not 0 < word_count(statement.topic) <= 2):
        return "it leans on the text before it"
    return None


def weigh(statement: Statement, reading: Reading) -> tuple[Evidence, ...]:
    evidence = (*_claims(reading), *_placement(statement), *_doubts(reading), *_shape(statement, reading))
    if sum(weight for weight, _ in evidence) < -2:
        return evidence  # beyond the model's reach
    # It has seen few words, so it may not overrule a statement that says outright what it is.
    least = -0.2 if _is_outright(statement, reading) else -_MAX_MODEL_WEIGHT / 2
    view = max(least, min(_MAX_MODEL_WEIGHT, log_odds(reading.tokens)))
    return (*evidence, Evidence(view, "the model's view of its wording"))


def _is_outright(statement: Statement, reading: Reading) -> bool:
    moods = (statement.mood, statement.label and statement.label.mood)
    return bool(reading.kinds & _OUTRIGHT) or "personal" in moods


def _quote(reading: Reading, kind: str) -> str:
    hit = next(hit for hit in reading.hits if hit.kind == kind)
    words = reading.tokens[hit.start : hit.stop]
    return '"' + ("" if max(map(len, words)) == 1 else " ").join(words) + '"'


def _claims(reading: Reading) -> Iterator[Evidence]:
    share = 1.0
    for kind, (weight, reason) in _CLAIMS.items():
        if kind in reading.kinds:
            yield Evidence(weight * share, f"{reason} ({_quote(reading, kind)})")
            share *= 0.15  # cues of several kinds are mostly the same words
    if reading.kinds.isdisjoint(_OUTRIGHT) and any(hit[:2] == ("obligation", 0) for hit in reading.hits):
        yield Evidence(0.4, "opens as a command")
    if "consequence" in reading.kinds:
        yield Evidence(0.6, f"says what follows from what ({_quote(reading, 'consequence')})")
    elif share < 1 and "condition" in reading.kinds:
        yield Evidence(0.3, f"says when or why ({_quote(reading, 'condition')})")


def _placement(statement: Statement) -> Iterator[Evidence]:
    label = statement.label.mood if statement.label else "plain"
    if label in _LABELS:
        yield Evidence(_LABELS[label], f"has a {label} label")
    if statement.mood in _HEADINGS:
        share = 0.3 if label in LASTING else 1
        yield Evidence(_HEADINGS[statement.mood] * share, f"is under a {statement.mood} heading")
    if statement.label and label == "plain" and statement.mood not in LASTING:
        yield Evidence(-0.5, "is a field of a longer description")
    if any(title.muses for title in statement.titles):
        yield Evidence(-1.2, "is under a musing heading")
    if statement.is_part and label not in LASTING:
        yield Evidence(-1.4, "is part of a longer entry")


def _doubts(reading: Reading) -> Iterator[Evidence]:
    # After a rule's own sentence comes its story, and "this" there points at the rule.
    rule = min((hit.start for hit in reading.hits if hit.kind in _RULES), default=None)
    stops = _SENTENCE_ENDS | _REASON_STARTS if rule == 0 else _SENTENCE_ENDS
    ends = [index for index, token in enumerate(reading.tokens) if token in stops]
    lead = min(ends, default=len(reading.tokens))
    for kind, (weight, reason) in _DOUBTS.items():
        if kind in reading.kinds:
            starts = {hit.start for hit in reading.hits if hit.kind == kind}
            times = 1 + 0.5 * (len(starts) > 1) + 0.5 * (0 in starts)
            if rule is not None and rule < lead < min(starts):
                times = 0.7 if kind == "passing" else 0.35
            yield Evidence(weight * times, f"{reason} ({_quote(reading, kind)})")
    if any(hit.kind == "pronoun" and hit.start == 0 for hit in reading.hits):
        yield Evidence(-1.2, "has its subject only in the heading")


def _shape(statement: Statement, reading: Reading) -> Iterator[Evidence]:
    claim = statement.claim
    prose = _CODE.sub(" ", claim)
    words = word_count(prose)
    enough = 5 if _is_outright(statement, reading) else 7
    if words < enough:
        yield Evidence(-2.0 if words < 3 else -0.2 * (enough - words), "has few words")
    elif words > 45:
        yield Evidence(-0.8, "is long")
    if not reading.kinds.isdisjoint(_CLAIMS) and _PLAIN_SENTENCE.fullmatch(prose):
        yield Evidence(0.4, "is one plain sentence")
    if statement.item.size > 4:
        yield Evidence(-0.8, "is a long list")
    has_digit = _DIGIT.search(prose)  # spares most statements two slow patterns
    if has_digit and (measures := len(_MEASURE.findall(prose))):
        yield Evidence(-0.8 * min(measures, 3), "holds measurements or ids")
    if has_digit and _DATE.search(prose) and "personal" not in reading.kinds:
        yield Evidence(-0.6, "names a date")
    if _CHECKBOX.search(statement.item.raw):
        yield Evidence(-3.0 if claim.startswith("[") else -1.0, "is ticked off or to be")
