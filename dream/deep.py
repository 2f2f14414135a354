"""Deep sleep: each candidate is scored, and goes through the gates in order of score.

`Gates.check` is the one list of gates, for `dream`, `explain` and `propose`.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from heapq import heappop, heappush

from nightkeep.agents.profile import Recall
from nightkeep.dream.endings import LaterStatements, end_of
from nightkeep.dream.ranker import RECURRING, STATED, Evidence, Ranker, durability_of
from nightkeep.dream.rem import Candidate, Kept
from nightkeep.dream.screening import cited, made_inert
from nightkeep.dream.statements import Gate, Statement
from nightkeep.review.proposal import Proposal, Source, proposal_id
from nightkeep.secrets import may_hold_secret
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.fingerprint import resembles
from nightkeep.text.prose import token_count, word_count
from nightkeep.text.similarity import coverage
from nightkeep.text.words import terms_of, wording

# Durability leads, because in real notes what recurs is mostly status. The six keep OpenClaw's order.
WEIGHTS = {
    "durability": 0.85,
    "relevance": 0.045,
    "frequency": 0.035,
    "diversity": 0.025,
    "recency": 0.02,
    "consolidation": 0.015,
    "richness": 0.01,
}
HALF_LIFE_DAYS = 14
MIN_SCORE = 0.33
MIN_MENTIONS = 3
MIN_CONTEXTS = 3
MAX_SOURCES = 50
_EASY_TOKENS = 70
_EASY_ITEMS = 3
_ROUNDING = 0.002  # the most that it adds to a score


def score(
    candidate: Candidate, root: str, today: date, themes: Sequence[str], recalls: Mapping[str, list[Recall]]
) -> None:
    """Give a candidate its proposal, with the signals and the score. `recalls` is by a note's name."""
    best, sources = candidate.best, {statement.source for statement in candidate.statements}
    days = {statement.day for statement in candidate.statements}
    # A search counts by the text that it returned, since lines move.
    searches = [
        recall
        for name in {source.path.rpartition("/")[2] for source in sources}
        for recall in recalls.get(name, ())
        if coverage(terms_of(best.claim), terms_of(recall.snippet)) >= 0.7
    ]
    queries = {query for recall in searches for query in recall.queries}
    last_day = max(days | {recall.last_day for recall in searches if recall.last_day})
    candidate.mentions = len(days) + sum(recall.count for recall in searches)
    candidate.contexts = len(days) + len(queries)

    said = wording(best.text)
    is_on_theme = any(terms_of(theme) <= said.terms for theme in themes)
    span = (max(days) - min(days)).days
    values = {
        "durability": _durability(candidate),
        "relevance": 0.25 * (is_on_theme + len(queries)),
        "frequency": math.log(1 + candidate.mentions, 11),
        "diversity": candidate.contexts / 5,
        "recency": 0.5 ** ((today - last_day).days / HALF_LIFE_DAYS),
        "consolidation": 0.55 * min(1, math.log(len(days), 5)) + 0.45 * min(1, span / 7),
        "richness": (len(set(said.words)) + len(said.names)) / 12,
    }
    signals = {name: round(min(1.0, value), 3) for name, value in values.items()}
    candidate.proposal = Proposal(
        id=proposal_id(root, best.text),
        workspace=root,
        text=best.text,
        score=round(sum(WEIGHTS[name] * value for name, value in signals.items()), 3),
        sources=(best.source, *sorted(sources - {best.source})[1 - MAX_SOURCES :]),
        route="stated" if signals["durability"] >= STATED else "recurring",
        signals=signals,
        corrects=candidate.corrects and made_inert(candidate.corrects.text),
    )


def best_first(
    candidates: Iterable[Candidate],
    give_score: Callable[[Candidate], None],
    matters: Callable[[Candidate], bool] = bool,
) -> Iterator[Candidate]:
    """Yield them in order of score. Each is scored only once it could be next, and if it still `matters`."""
    scored: list[tuple[float, str, int, Candidate]] = []
    for number, candidate in enumerate(filter(matters, sorted(candidates, key=_durability, reverse=True))):
        highest = 1 - WEIGHTS["durability"] * (1 - _durability(candidate)) + _ROUNDING
        while scored and -scored[0][0] > highest:
            yield heappop(scored)[-1]
        give_score(candidate)
        heappush(scored, (-candidate.proposal.score, candidate.proposal.id, number, candidate))
    yield from (candidate for *_, candidate in sorted(scored))


def _durability(candidate: Candidate) -> float:
    return durability_of(candidate.best.log_odds + sum(one.weight for one in _adjustments(candidate)))


def _adjustments(candidate: Candidate) -> Iterator[Evidence]:
    """Yield what the model cannot know."""
    if candidate.corrects:
        yield Evidence(2.6, "corrects an entry of MEMORY.md", is_telling=True)
    # This only changes the order among what lasts, so that a short review sees the best.
    best = candidate.best
    surplus = best.log_odds - math.log(STATED / (1 - STATED))
    if surplus > 0 and (
        best.size > _EASY_ITEMS
        or token_count(best.text) > _EASY_TOKENS
        or best.reading.has("event", "passing", "pointer")
    ):
        yield Evidence(-0.7 * surplus, "is long, or mixed with a story")


def evidence_of(candidate: Candidate, model: Ranker) -> tuple[Evidence, ...]:
    """Return the few features that decided its durability."""
    return (*_adjustments(candidate), *model.evidence(candidate.best))


def why(candidate: Candidate, model: Ranker) -> str:
    """Return one line that tells the operator why it is proposed."""
    reasons = [one.reason for one in evidence_of(candidate, model) if one.is_telling and one.weight > 0][:2]
    if (days := len({statement.day for statement in candidate.statements})) > 1:
        reasons[1:] = [f"was noted on {days} days"]
    return "it " + (" and ".join(reasons) or "is worded like a lasting fact")


@dataclass
class Gates:
    """The tests that a candidate must pass, with what they need to know."""

    statements: Sequence[Statement]  # of all the notes that were read
    declined: Sequence[str] = ()  # fingerprints
    limit: int = 1
    stands: Callable[[Proposal], bool] = lambda proposal: True  # whether the live note still says it
    predates: Callable[[Source, Kept], bool] = lambda source, kept: False  # whether the note is the older
    is_night_over: bool = False  # no further candidate can be chosen
    _chosen: int = 0
    _seen: list[Candidate] = field(default_factory=list)  # proposed, tonight or before

    def in_order(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """Yield scored candidates, which must come best first, with their gates."""
        for candidate in candidates:
            candidate.gates = self.check(candidate)
            closed = [gate.name for gate in candidate.gates if not gate.is_open]
            self._chosen += not closed
            self.is_night_over = self._chosen >= self.limit or candidate.proposal.score < MIN_SCORE
            is_kept_as_it_is = candidate.repeats and candidate.best.claim in candidate.repeats.text
            if not closed or "declined" in closed or is_kept_as_it_is:
                self._seen.append(candidate)
            yield candidate

    def check(self, candidate: Candidate) -> tuple[Gate, ...]:
        """Return each gate, open or closed. One that is picked skips those of the ranker and the night."""
        for statement in candidate.statements:
            if statement.stopped_by:  # as noise, as a fragment, or because it has an end
                return (statement.stopped_by,)
        repeats = candidate.repeats
        gates = (
            _gate("secret", may_hold_secret(candidate.best.text) and "it holds a secret"),  # with its heading
            _gate(
                "memory", repeats and not repeats.is_pending and f"MEMORY.md has it: {cited(repeats.text)}"
            ),
            _gate("pending", repeats and repeats.is_pending and f"it awaits review: {cited(repeats.text)}"),
            _gate(
                "declined",
                self._is_declined(candidate) and "it, or something like it, was rejected or undone",
            ),
            self.superseded(candidate),
        )
        if candidate.is_picked:
            return gates
        twin = next(filter(candidate.overlaps, self._seen), None)
        ranked = (
            *_merit_gates(candidate),
            *gates,
            _gate("batch", twin and f"a better wording says much the same: {cited(twin.proposal.text)}"),
            _gate("limit", self._chosen >= self.limit and f"the night's limit of {self.limit} is reached"),
        )
        if not all(gate.is_open for gate in ranked):
            return ranked
        return (
            *ranked,
            _gate("source", not self.stands(candidate.proposal) and "its note no longer says this"),
        )

    @cached_property
    def _later(self) -> LaterStatements:
        return LaterStatements(one for one in self.statements if one.has_a_say)

    def _is_declined(self, candidate: Candidate) -> bool:
        wordings = []
        for statement in candidate.statements:
            # Without a heading such as "Ines", the claim would match the same fact about anyone.
            needs_topic = 0 < word_count(statement.subject) <= 2
            wordings += [statement.text] if needs_topic else [statement.text, statement.claim]
        distinct = list(dict.fromkeys(wordings))[:10]
        return any(resembles(said, mark) for said in distinct for mark in self.declined)

    def superseded(self, candidate: Candidate) -> Gate:
        """Return the gate against undoing what a later note said, or what MEMORY.md learnt after this one."""
        last, kept = max(candidate.statements, key=lambda one: (one.day, one.source)), candidate.corrects
        is_dated_later = kept and max(re.findall(ISO_DATE, kept.text), default="") > str(last.day)
        if kept and (is_dated_later or self.predates(last.source, kept)):
            return _gate("memory", f"MEMORY.md has since said: {cited(kept.text)}")
        for said in candidate.statements if candidate.is_picked else [candidate.best]:
            # A withdrawal counts only if it comes after the last time that the notes say this.
            for later in self._later.superseding(said, last):
                # Two values on one day are more often two facts.
                if (later.day > last.day or later.reports_change) and not _is_pause(later):
                    return _gate("superseded", f"a note of {later.day} says: {cited(later.text)}")
        return _gate("superseded", None)


def _is_pause(change: Statement) -> bool:
    """Return whether a change has an end. A bare "today" says only when it was made."""
    end = end_of(change.claim, change.day, change.cues)
    return end is not None and "same_day" not in change.cues.kinds_in(end.words)


def _gate(name: str, objection: object) -> Gate:
    return Gate(name, not objection, str(objection or ""))


def _merit_gates(candidate: Candidate) -> Iterator[Gate]:
    """Yield the ranker's gates: a statement must read as lasting, or else recur."""
    proposal = candidate.proposal
    lasting = proposal.signals["durability"]
    shown = two_places(lasting)
    if proposal.route == "stated":
        yield Gate("durability", True, f"{shown} reaches the {STATED} that a single mention needs")
        return
    needs = f"it does not read as lasting: rated {shown}, and it needs {STATED}, or {RECURRING} if it recurs"
    enough = f"{shown} reaches the {RECURRING} that a statement needs if it recurs"
    yield Gate("durability", lasting >= RECURRING, enough if lasting >= RECURRING else needs)
    if candidate.best.reading.has("event", "work", "passing"):
        yield Gate("durability", False, f"rated {shown}, and a report of work does not gain by recurring")
    mentions = f"{candidate.mentions} of {MIN_MENTIONS} mentions or searches"
    yield Gate(
        "signals",
        candidate.mentions >= MIN_MENTIONS,
        f"rated {shown}, under {STATED}, so it must recur: {mentions}",
    )
    contexts = f"{candidate.contexts} of {MIN_CONTEXTS} distinct days or queries"
    yield Gate("contexts", candidate.contexts >= MIN_CONTEXTS, contexts)
    yield Gate(
        "score", proposal.score >= MIN_SCORE, f"score {two_places(proposal.score)}; it needs {MIN_SCORE}"
    )


def two_places(value: float) -> str:
    """Return it rounded down, so that what is under a gate never reads as equal to it."""
    return f"{value:.3f}"[:-1]
