"""The model's view of a statement, in words: the few features that decided, and one line of why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nightkeep.dream.cues import Cues, join_tokens
from nightkeep.dream.features import Features, Group
from nightkeep.dream.model import Ranker
from nightkeep.dream.statements import NoteStatement
from nightkeep.dream.titles import Title
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import shorten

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
_OTHER_PARTS = {
    "shape": "its length and form",
    "neighbour": "the statements around it",
    "note": "the rest of its note",
}


class Evidence(NamedTuple):
    weight: float  # what it adds to the log-odds
    reason: str
    is_telling: bool = False  # fit for the line of why


def evidence_for(statement: NoteStatement, features: Features, model: Ranker, cues: Cues) -> list[Evidence]:
    """Return what weighed most, the most favourable first. Features of one cue or one title are summed."""
    weights: dict[tuple[str, bool], float] = defaultdict(float)
    for group in features:
        for name, weight in model.contributions(group).items():
            weights[_reason(group, name, statement, cues)] += weight
    evidence = [Evidence(round(weight, 2), *reason) for reason, weight in weights.items()]
    heaviest = sorted(evidence, key=lambda one: (-abs(one.weight), one.reason))[:_MOST_SHOWN]
    return sorted((one for one in heaviest if abs(one.weight) >= _LEAST_WEIGHT), reverse=True)


def why(evidence: Sequence[Evidence], days: int) -> str:
    """Return one line for the operator, who has the statement itself before them."""
    reasons = [one.reason for one in evidence if one.is_telling and one.weight > 0][:2]
    if days > 1:
        reasons = [*reasons[:1], f"was noted on {days} days"]
    return "it " + (" and ".join(reasons) or "is worded like a lasting fact")


def _reason(group: Group, name: str, statement: NoteStatement, cues: Cues) -> tuple[str, bool]:
    if group.part == "cues":
        kind, reading = name.partition(":")[2], cues.read(statement.claim)
        if said := _TELLING_CUES.get(kind) or _OTHER_CUES.get(kind):
            hit = reading.of(kind)[0]
            words = join_tokens(
                "…" if at in hit.gap else reading.tokens[at]
                for at in range(hit.start, hit.stop)
                if at not in hit.gap[1:]
            )
            return f'{said} ("{words}")', kind in _TELLING_CUES
    if group.part == "label" and statement.label:
        return _citing("has the label", statement.label)
    if group.part in ("title", "title words"):
        titles = statement.titles
        return _citing("stands under", titles[-1]) if titles else ("has no heading", False)
    return _OTHER_PARTS.get(group.part, "its other words"), False


def _citing(lead: str, title: Title) -> tuple[str, bool]:
    return f'{lead} "{shorten(mask_secrets(title.words), 30)}"', title.mood != "plain"
