"""Why a statement was or was not proposed: the night is planned again, with an eye on that statement."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from itertools import islice
from typing import NamedTuple

from nightkeep.dream.cues import load_cues
from nightkeep.dream.deep import Gate, proposal_id
from nightkeep.dream.durability import Evidence
from nightkeep.dream.light import Sighting
from nightkeep.dream.plan import sleep
from nightkeep.dream.screening import SECRET, without_secrets
from nightkeep.review.proposal import Source
from nightkeep.review.queue import Queue
from nightkeep.text.prose import plain
from nightkeep.text.secrets import MASK
from nightkeep.text.similarity import coverage
from nightkeep.text.strings import plural, squash
from nightkeep.text.templates import without_list_marker
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.settings import now

MAX_EXPLAINED = 3  # in each workspace
ID = re.compile(r"[0-9a-f]{4,12}")


class Explanation(NamedTuple):
    id: str | None  # noise has none
    workspace: str
    text: str
    sources: tuple[Source, ...]
    gates: tuple[Gate, ...]
    score: float = 0
    signals: tuple[tuple[str, float], ...] = ()
    evidence: tuple[Evidence, ...] = ()
    state: str | None = None  # in review, if it has been proposed

    @property
    def stopped_by(self) -> Gate | None:
        return None if self.state else next((gate for gate in self.gates if not gate.is_open), None)


def explain_text(
    queue: Queue, query: str, *, as_of: date | None, backfill: bool, embeddings: bool
) -> list[Explanation]:
    """An exact match anywhere comes before a loose one, and tonight's notes before older ones."""
    for is_loose in (False, True):
        for reads_all in dict.fromkeys((backfill, True)):
            found = []
            for workspace in queue.workspaces.values():
                matches = _matcher(query, workspace, is_loose)
                day = as_of or now(workspace.settings).date()
                explained = _explain(queue, workspace, matches, day, reads_all, embeddings)
                for explanation in islice(explained, MAX_EXPLAINED):
                    found.append(explanation if reads_all == backfill else _too_old(explanation, workspace))
            if found:
                return found
    return []


def _matcher(query: str, workspace: Workspace, is_loose: bool) -> Callable[[Sighting], bool]:
    words = squash(plain(without_list_marker(query))).casefold()
    terms = terms_of(words)

    @cache
    def matches(text: str) -> bool:
        if is_loose:
            return len(terms) > 1 and coverage(terms, terms_of(text)) >= 0.6
        has_id = ID.fullmatch(words) and proposal_id(workspace.root, text).startswith(words)
        return bool(has_id) or words in squash(text).casefold()

    return lambda sighting: matches(sighting.text)


def _too_old(explanation: Explanation, workspace: Workspace) -> Explanation:
    days = plural(workspace.settings.dream.days, "day")
    window = Gate("window", False, f"its note is over {days} old, so only `dream --backfill` reads it")
    return explanation._replace(gates=(window, *explanation.gates))


def _explain(
    queue: Queue,
    workspace: Workspace,
    matches: Callable[[Sighting], bool],
    day: date,
    backfill: bool,
    embeddings: bool,
) -> Iterator[Explanation]:
    settings, root = workspace.settings, workspace.root
    wanted: set[str] = set()

    def is_wanted(sighting: Sighting) -> bool:
        """The first few only, since a short query can match every line."""
        if len(wanted) < MAX_EXPLAINED and matches(sighting):
            wanted.add(sighting.text)
        return sighting.text in wanted

    night = sleep(
        *(queue.repo, queue.head, workspace, queue.config, day, backfill, settings.dream.limit),
        embeddings=embeddings or settings.embeddings.enabled,
        pending=[item.proposal for item in queue.having("pending", "waiting")],
        declined=queue.fingerprints(root),
        is_wanted=is_wanted,
    )
    cues = load_cues(queue.head, settings.dream.cues)
    for verdict in night.verdicts if wanted else ():
        if any(sighting.text in wanted for sighting in verdict.candidate.sightings):
            proposal = verdict.proposal._replace(text=without_secrets(verdict.proposal.text, cues))
            ids = (proposal_id(root, sighting.text) for sighting in verdict.candidate.sightings)
            name = next((name for name in ids if queue.fact(name)), None)
            yield Explanation(
                *(name or proposal.id, root, proposal.text, proposal.sources, verdict.gates, proposal.score),
                signals=tuple(proposal.signals.items()),
                evidence=verdict.evidence,
                state=name and queue.state(name),
            )
    for sighting in {found.text: found for found in night.sightings if not found.durability}.values():
        if matches(sighting):
            text = MASK if sighting.noise == SECRET else without_secrets(sighting.text, cues)
            if sighting.noise:
                gate = Gate("noise", False, f"dropped as noise: {sighting.noise}")
            else:
                gate = Gate("whole", False, sighting.flaw or "")
            yield Explanation(None, root, text, (sighting.source,), (gate,))
