"""Deep sleep: each candidate is scored, and goes through the gates in order of score."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from nightkeep.agents.profile import Recall
from nightkeep.dream.cues import shipped_cues
from nightkeep.dream.durability import RECURRING, STATED, SURE, Evidence, durability
from nightkeep.dream.kept import Kept
from nightkeep.dream.rem import Candidate
from nightkeep.dream.screening import is_inert, without_secrets
from nightkeep.dream.signals import Support, score_of, signals_of, support_of
from nightkeep.review.proposal import Proposal, Source
from nightkeep.text.fingerprint import resembles
from nightkeep.text.secrets import find_secrets
from nightkeep.text.strings import encode, printable, shorten, squash

MIN_SCORE = 0.33
MIN_SIGNALS = 3
MIN_CONTEXTS = 3
MAX_SOURCES = 50
SHORT_QUEUE = 3  # a borderline statement is proposed only while fewer than this await review
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CORRECTION = Evidence(2.6, "gives a new value for an entry that MEMORY.md keeps")


class Gate(NamedTuple):
    name: str
    is_open: bool
    detail: str


class Verdict(NamedTuple):
    candidate: Candidate
    proposal: Proposal  # as it would be
    evidence: tuple[Evidence, ...]
    support: Support
    gates: tuple[Gate, ...] = ()

    @property
    def stopped_by(self) -> Gate | None:
        return next((gate for gate in self.gates if not gate.is_open), None)


class Bounds(NamedTuple):
    """What the night is judged within."""

    workspace: str
    today: date
    limit: int
    themes: Sequence[str]
    recalls: Mapping[str, Sequence[Recall]]
    declined: Sequence[str]
    waiting: int  # proposals of earlier nights
    stands: Callable[[Proposal], bool]  # whether the live note still says it
    predates: Callable[[Source, str], bool]  # whether the note is older than that entry of MEMORY.md


def deep_sleep(candidates: Sequence[Candidate], bounds: Bounds) -> Iterator[Verdict]:
    """Best first, and lazily, since a night needs only the first few."""
    scored = [_scored(candidate, bounds) for candidate in candidates]
    chosen = 0
    seen: list[Verdict] = []  # proposed, tonight or before
    for verdict in sorted(scored, key=lambda verdict: (-verdict.proposal.score, verdict.proposal.id)):
        gates = [*_merit_gates(verdict), *_novelty_gates(verdict, seen, bounds)]
        gates.append(_borderline_gate(verdict, bounds.waiting + chosen))
        gates.append(
            _gate("limit", chosen >= bounds.limit and f"the night's limit of {bounds.limit} is reached")
        )
        if all(gate.is_open for gate in gates):
            gates.append(
                _gate("source", not bounds.stands(verdict.proposal) and "its note no longer says this")
            )
        verdict = verdict._replace(gates=tuple(gates))
        chosen += not verdict.stopped_by
        if not verdict.stopped_by or _was_proposed(verdict):
            seen.append(verdict)
        yield verdict


def proposal_id(workspace: str, text: str) -> str:
    return sha256(encode(f"{workspace}\n{squash(text)}")).hexdigest()[:12]


def _scored(candidate: Candidate, bounds: Bounds) -> Verdict:
    best = candidate.best
    evidence = (*best.evidence, _CORRECTION) if candidate.corrects else best.evidence
    support = support_of(candidate, bounds.recalls)
    signals = signals_of(best.text, durability(evidence), support, bounds.themes, bounds.today)
    others = sorted({sighting.source for sighting in candidate.sightings} - {best.source})
    proposal = Proposal(
        proposal_id(bounds.workspace, best.text),
        bounds.workspace,
        best.text,
        score_of(signals),
        (best.source, *others[1 - MAX_SOURCES :]),
        "stated" if signals["durability"] >= STATED else "recurring",
        signals,
        _cited(candidate.corrects.text) if candidate.corrects else None,
    )
    return Verdict(candidate, proposal, evidence, support)


def _cited(entry: str) -> str:
    text = printable(without_secrets(entry, shipped_cues()))
    return text if is_inert(text) else text.replace("<", "‹").replace(">", "›")


def _gate(name: str, objection: str | bool | None) -> Gate:
    return Gate(name, not objection, str(objection or ""))


def _merit_gates(verdict: Verdict) -> Iterator[Gate]:
    proposal, support = verdict.proposal, verdict.support
    lasting = proposal.signals["durability"]
    if proposal.route == "stated":
        yield Gate("durability", True, f"{lasting:.2f} reaches the {STATED} that a single mention needs")
        return
    yield Gate(
        "durability",
        lasting >= RECURRING,
        f"durability {lasting:.2f}; it needs {STATED}, or {RECURRING} if it recurs",
    )
    short = f"durability {lasting:.2f} is under {STATED}, so it must recur"
    yield Gate(
        "signals",
        support.signals >= MIN_SIGNALS,
        f"{short}: {support.signals} of {MIN_SIGNALS} mentions or searches",
    )
    yield Gate(
        "contexts",
        support.contexts >= MIN_CONTEXTS,
        f"{support.contexts} of {MIN_CONTEXTS} distinct days or queries",
    )
    yield Gate("score", proposal.score >= MIN_SCORE, f"score {proposal.score:.2f}; it needs {MIN_SCORE}")


def _borderline_gate(verdict: Verdict, queued: int) -> Gate:
    lasting = verdict.proposal.signals["durability"]
    recurs = min(verdict.support.signals - MIN_SIGNALS, verdict.support.contexts - MIN_CONTEXTS) >= 0
    must_wait = lasting < SURE and queued >= SHORT_QUEUE and not recurs and not verdict.candidate.corrects
    objection = (
        f"durability {lasting:.2f} is under {SURE}, so it waits until fewer than {SHORT_QUEUE} await review"
    )
    return _gate("borderline", must_wait and objection)


def _was_proposed(verdict: Verdict) -> bool:
    repeats = verdict.candidate.repeats
    is_declined = any(gate.name == "declined" and not gate.is_open for gate in verdict.gates)
    return is_declined or (repeats is not None and verdict.candidate.best.claim in repeats.text)


def _novelty_gates(verdict: Verdict, seen: Sequence[Verdict], bounds: Bounds) -> Iterator[Gate]:
    candidate, text = verdict.candidate, verdict.proposal.text
    repeats, corrects, later = candidate.repeats, candidate.corrects, candidate.superseded_by
    # A heading and the line under it can make a credential that neither is alone.
    yield _gate("secret", any(find_secrets(text)) and "it holds a secret")
    if corrects and _is_stale(candidate, corrects, bounds):
        yield _gate("memory", f"MEMORY.md has since said: {_quoted(corrects.text)}")
    else:
        yield _gate(
            "memory", repeats and not repeats.is_pending and f"MEMORY.md has it: {_quoted(repeats.text)}"
        )
    yield _gate("pending", repeats and repeats.is_pending and f"it awaits review: {_quoted(repeats.text)}")
    wordings = list(
        dict.fromkeys(text for found in candidate.sightings for text in (found.text, found.claim))
    )
    is_declined = any(resembles(said, mark) for said in wordings[:10] for mark in bounds.declined)
    yield _gate("declined", is_declined and "it, or something like it, was rejected or undone")
    yield _gate("superseded", later and f"a note of {later.day} says: {_quoted(later.text)}")
    twin = next((other.proposal for other in seen if candidate.overlaps(other.candidate)), None)
    yield _gate("batch", twin and f"a better wording says much the same: {_quoted(twin.text)}")


def _is_stale(candidate: Candidate, entry: Kept, bounds: Bounds) -> bool:
    """An old note must not undo what MEMORY.md learnt later."""
    last = max(candidate.sightings, key=lambda sighting: sighting.day)
    return max(_DATE.findall(entry.text), default="") > str(last.day) or bounds.predates(
        last.source, entry.text
    )


def _quoted(text: str) -> str:
    return f'"{shorten(without_secrets(text, shipped_cues()), 80)}"'
