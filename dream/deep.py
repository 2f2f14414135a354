"""Deep sleep: each candidate is scored, and goes through the gates in order of score."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.agents.profile import Recall
from nightkeep.dream.cues import Cues
from nightkeep.dream.flaws import is_hard_to_read
from nightkeep.dream.kept import Kept
from nightkeep.dream.later import LaterNotes
from nightkeep.dream.light import Gate, Reader
from nightkeep.dream.model import RECURRING, STATED, durability_of
from nightkeep.dream.reasons import Evidence, evidence_for, why
from nightkeep.dream.rem import Candidate
from nightkeep.dream.screening import cited, made_inert
from nightkeep.dream.signals import Support, score_of, signals_of, support_of
from nightkeep.review.proposal import Proposal, Source, proposal_id
from nightkeep.secrets.scan import may_hold_secret
from nightkeep.text.fingerprint import resembles

MIN_SCORE = 0.33
MIN_SIGNALS = 3
MIN_CONTEXTS = 3
MAX_SOURCES = 50
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CORRECTION = Evidence(2.6, "corrects an entry of MEMORY.md", is_telling=True)


class Assessment(NamedTuple):
    candidate: Candidate
    proposal: Proposal  # as it would be
    support: Support
    gates: tuple[Gate, ...] = ()


class Bounds(NamedTuple):
    """What the night is planned within."""

    workspace: str
    today: date
    limit: int
    themes: Sequence[str]
    recalls: Mapping[str, Sequence[Recall]]
    declined: Sequence[str]
    later_notes: LaterNotes
    stands: Callable[[Proposal], bool]  # whether the live note still says it
    predates: Callable[[Source, Kept], bool]  # whether the note is older than that entry of MEMORY.md


def deep_sleep(candidates: Sequence[Candidate], bounds: Bounds, reader: Reader) -> Iterator[Assessment]:
    """Yield each candidate with its gates: best first, and lazily, since a night needs only the first few."""
    scored = [_scored(candidate, bounds, reader.cues) for candidate in candidates]
    chosen = 0
    seen: list[Assessment] = []  # proposed, tonight or before
    for assessment in sorted(scored, key=lambda one: (-one.proposal.score, one.proposal.id)):
        candidate, proposal = assessment.candidate, assessment.proposal
        twin = next((other.proposal for other in seen if candidate.overlaps(other.candidate)), None)
        gates = [
            *_merit_gates(assessment, reader.cues),
            _gate("secret", may_hold_secret(proposal.text) and "it holds a secret"),  # with its heading
            *novelty_gates(candidate, bounds.declined),
            _superseded_gate(candidate, bounds),
            _gate("batch", twin and f"a better wording says much the same: {cited(twin.text)}"),
            _gate("limit", chosen >= bounds.limit and f"the night's limit of {bounds.limit} is reached"),
        ]
        if all(gate.is_open for gate in gates):
            gates.append(_gate("source", not bounds.stands(proposal) and "its note no longer says this"))
        is_chosen = all(gate.is_open for gate in gates)
        if is_chosen:
            chosen += 1
            proposal = proposal._replace(
                why=why(evidence_of(candidate, reader), len(assessment.support.days))
            )
        assessment = assessment._replace(proposal=proposal, gates=tuple(gates))
        if is_chosen or _was_proposed(assessment):
            seen.append(assessment)
        yield assessment


def evidence_of(candidate: Candidate, reader: Reader) -> list[Evidence]:
    """Return the few features that decided its durability."""
    basis = candidate.best.basis
    evidence = evidence_for(*basis, reader.model, reader.cues) if basis else []
    return [*_adjustments(candidate, reader.cues), *evidence]


def _adjustments(candidate: Candidate, cues: Cues) -> list[Evidence]:
    """What the model cannot know. The second only changes the order, so that a short review sees the best."""
    best = candidate.best
    surplus = best.log_odds - math.log(STATED / (1 - STATED))
    is_hard = surplus > 0 and best.basis and is_hard_to_read(best.basis[0], cues)
    return [
        *([_CORRECTION] if candidate.corrects else []),
        *([Evidence(-0.7 * surplus, "is long, or mixed with a story")] if is_hard else []),
    ]


def novelty_gates(candidate: Candidate, declined: Sequence[str]) -> Iterator[Gate]:
    """Yield the gates against what is kept, waits for review, or was declined."""
    repeats = candidate.repeats
    yield _gate("memory", repeats and not repeats.is_pending and f"MEMORY.md has it: {cited(repeats.text)}")
    yield _gate("pending", repeats and repeats.is_pending and f"it awaits review: {cited(repeats.text)}")
    wordings = dict.fromkeys(text for found in candidate.sightings for text in (found.text, found.claim))
    is_declined = any(resembles(said, mark) for said in list(wordings)[:10] for mark in declined)
    yield _gate("declined", is_declined and "it, or something like it, was rejected or undone")


def _scored(candidate: Candidate, bounds: Bounds, cues: Cues) -> Assessment:
    best, corrects = candidate.best, candidate.corrects
    support = support_of(candidate, bounds.recalls)
    durability = durability_of(best.log_odds + sum(one.weight for one in _adjustments(candidate, cues)))
    signals = signals_of(best.text, durability, support, bounds.themes, bounds.today)
    others = sorted({sighting.source for sighting in candidate.sightings} - {best.source})
    proposal = Proposal(
        id=proposal_id(bounds.workspace, best.text),
        workspace=bounds.workspace,
        text=best.text,
        score=score_of(signals),
        sources=(best.source, *others[1 - MAX_SOURCES :]),
        route="stated" if signals["durability"] >= STATED else "recurring",
        signals=signals,
        corrects=made_inert(corrects.text) if corrects else None,
    )
    return Assessment(candidate, proposal, support)


def _gate(name: str, objection: str | bool | None) -> Gate:
    return Gate(name, not objection, str(objection or ""))


def _merit_gates(assessment: Assessment, cues: Cues) -> Iterator[Gate]:
    proposal, support = assessment.proposal, assessment.support
    lasting = proposal.signals["durability"]
    shown = two_places(lasting)
    if proposal.route == "stated":
        yield Gate("durability", True, f"{shown} reaches the {STATED} that a single mention needs")
        return
    needs = f"it does not read as lasting: rated {shown}, and it needs {STATED}, or {RECURRING} if it recurs"
    yield Gate("durability", lasting >= RECURRING, needs)
    if not cues.kinds_in(assessment.candidate.best.claim).isdisjoint(("event", "work", "passing")):
        yield Gate("durability", False, f"rated {shown}, and a report of work does not gain by recurring")
    mentions = f"{support.signals} of {MIN_SIGNALS} mentions or searches"
    yield Gate(
        "signals",
        support.signals >= MIN_SIGNALS,
        f"rated {shown}, under {STATED}, so it must recur: {mentions}",
    )
    contexts = f"{support.contexts} of {MIN_CONTEXTS} distinct days or queries"
    yield Gate("contexts", support.contexts >= MIN_CONTEXTS, contexts)
    yield Gate(
        "score", proposal.score >= MIN_SCORE, f"score {two_places(proposal.score)}; it needs {MIN_SCORE}"
    )


def two_places(value: float) -> str:
    """Return it rounded down, so that what is under a gate never reads as equal to it."""
    return f"{value:.3f}"[:-1]


def _was_proposed(assessment: Assessment) -> bool:
    repeats = assessment.candidate.repeats
    is_declined = any(gate.name == "declined" and not gate.is_open for gate in assessment.gates)
    return is_declined or (repeats is not None and assessment.candidate.best.claim in repeats.text)


def _superseded_gate(candidate: Candidate, bounds: Bounds) -> Gate:
    """A note must not undo what a later note said, or what MEMORY.md learnt after it."""
    last, entry = max(candidate.sightings, key=lambda one: (one.day, one.source)), candidate.corrects
    if entry and (
        max(_DATE.findall(entry.text), default="") > str(last.day) or bounds.predates(last.source, entry)
    ):
        return _gate("memory", f"MEMORY.md has since said: {cited(entry.text)}")
    best = candidate.best._replace(day=last.day, source=last.source)
    return bounds.later_notes.objection(best) or _gate("superseded", None)
