"""Why a statement was or was not proposed: the night is planned again, with an eye on that statement."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from nightkeep.dream.deep import evidence_of
from nightkeep.dream.light import screen
from nightkeep.dream.night import DreamOptions, Sleep
from nightkeep.dream.ranker import Evidence
from nightkeep.dream.screening import SECRET
from nightkeep.dream.selection import queued_in
from nightkeep.dream.statements import Gate
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.progress import with_progress
from nightkeep.review.proposal import Source, proposal_id
from nightkeep.review.queue import Queue
from nightkeep.secrets import MASK, mask_secrets
from nightkeep.text.prose import plain, without_list_marker
from nightkeep.text.similarity import coverage
from nightkeep.text.strings import plural, shorten, squash
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Workspace

MAX_EXPLAINED = 3  # in each workspace
_ID = re.compile(r"[0-9a-f]{4,12}")


class Explanation(NamedTuple):
    id: str | None  # noise has none
    workspace: str
    text: str
    sources: tuple[Source, ...]
    gates: tuple[Gate, ...]
    score: float = 0
    signals: Mapping[str, float] = MappingProxyType({})
    evidence: tuple[Evidence, ...] = ()
    state: str | None = None  # in review, if it has been proposed

    @property
    def stopped_by(self) -> Gate | None:
        return next((gate for gate in self.gates if not gate.is_open), None)


def explain(repo: Repo, query: str, options: DreamOptions) -> list[Explanation]:
    """Return the first few statements that match: exact before loose, and recent notes before old."""
    queue = Queue(repo)
    for is_loose in (False, True):
        for backfill in dict.fromkeys((options.backfill, True)):
            found = []
            for workspace in with_progress(list(queue.workspaces.values()), "Dreaming"):
                matches = _matcher(query, workspace, is_loose)
                sleep = Sleep(queue.layout, workspace, options._replace(backfill=backfill), matches)
                for explanation in islice(_explained(queue, sleep), MAX_EXPLAINED):
                    is_read = backfill == options.backfill or explanation.state
                    found.append(explanation if is_read else _too_old(explanation, workspace))
            if found:
                return found
    if _ID.fullmatch(query):
        name = queue.resolve(query)
        raise NightkeepError(f"proposal {name} is {queue.state(name)}, and no committed note says it now")
    raise NightkeepError(
        f'no committed daily note says "{shorten(mask_secrets(query), 60)}"',
        "`dream` reads the list items and paragraphs of the daily notes as they are at HEAD.",
    )


def _matcher(query: str, workspace: Workspace, is_loose: bool) -> Callable[[str], bool]:
    """Return a test of a text. It accepts only the first few, since a short query can match every line."""
    words = squash(plain(without_list_marker(query))).casefold()
    terms, is_id = terms_of(words), _ID.fullmatch(words)
    matched: list[str] = []

    @cache
    def matches(text: str) -> bool:
        if is_loose:
            is_match = len(terms) > 1 and coverage(terms, terms_of(text)) >= 0.6
        else:
            has_id = is_id and proposal_id(workspace.root, text).startswith(words)
            is_match = bool(has_id) or words in squash(text).casefold()
        if is_match:
            matched.append(text)
        return is_match and len(matched) <= 4 * MAX_EXPLAINED  # an entry and its sentences count apart

    return matches


def _too_old(explanation: Explanation, workspace: Workspace) -> Explanation:
    days = plural(workspace.settings.dream.days, "day")
    window = Gate("window", False, f"its note is over {days} old, so only `dream --backfill` reads it")
    return explanation._replace(gates=(window, *explanation.gates))


def _explained(queue: Queue, sleep: Sleep) -> Iterator[Explanation]:
    root = sleep.workspace.root
    matching = [one for one in sleep.light.statements if sleep.is_wanted(one.text)]
    for statement in matching:
        if statement.surroundings and not statement.is_screened:  # it was rated too low to be a candidate
            screen(statement)
    wanted = {one.text: one for one in matching}
    waiting = {text for text, statement in wanted.items() if statement.is_candidate}
    shown: set[Source] = set()
    limit = sleep.workspace.settings.dream.limit
    for candidate in (
        sleep.candidates(limit, queued_in(queue, root), queue.fingerprints(root), set(matching))
        if waiting
        else ()
    ):
        proposal, texts = candidate.proposal, [statement.text for statement in candidate.statements]
        if waiting.isdisjoint(texts):
            continue
        name = next((name for text in texts if queue.has_seen(name := proposal_id(root, text))), None)
        shown.update(proposal.sources)
        yield Explanation(
            id=name or proposal.id,
            workspace=root,
            text=mask_secrets(proposal.text),
            sources=proposal.sources,
            # What was proposed already would be stopped as a repeat of itself.
            gates=tuple(gate for gate in candidate.gates if gate.is_open or not name),
            score=proposal.score,
            signals=proposal.signals,
            evidence=evidence_of(candidate, sleep.rater.model),
            state=name and queue.state(name),
        )
        if not (waiting := waiting.difference(texts)):
            break
    for statement in wanted.values():
        if statement.stopped_by and statement.source not in shown:
            text = MASK if statement.noise == SECRET else mask_secrets(statement.text)
            yield Explanation(None, root, text, (statement.source,), (statement.stopped_by,))
