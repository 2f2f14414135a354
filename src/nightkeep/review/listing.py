"""The queue as the operator sees it: lists, and a card for each proposal. Secrets are masked here."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review.branch import Promotion
from nightkeep.review.deciding import Choice, require_ready
from nightkeep.review.evidence import located
from nightkeep.review.fit import PlannedMemory, load_of
from nightkeep.review.placement import entry_line
from nightkeep.review.proposal import DREAM, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.review.waiting import WaitingHandOver, waiting_hand_overs
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import split_lines
from nightkeep.workspace.budget import measure
from nightkeep.workspace.markers import State
from nightkeep.workspace.settings import now

_SOURCES_SHOWN = 2
_CONTEXT_LINES = 2
_SOURCE_LINES = 30
_ROUTES = {"stated": "stated as something that lasts", "recurring": "it keeps coming back"}


class ListedProposal(NamedTuple):
    id: str
    workspace: str
    text: str
    score: float
    sources: tuple[Source, ...]
    route: str
    signals: Mapping[str, float]
    corrects: str | None
    why: str
    proposed_by: str
    source_text: str | None  # the note's own words, for one that `propose` queued
    proposed_on: str
    age_days: int


class QueueListing(NamedTuple):
    proposals: list[ListedProposal]  # pending, oldest first
    waiting: list[ListedProposal]  # accepted, and not yet committed
    hand_overs: list[WaitingHandOver]


class DeclinedFact(NamedTuple):
    id: str
    workspace: str
    text: str
    decision: State


class Excerpt(NamedTuple):
    source: Source  # where it is now
    lines: dict[int, str]  # by number, with a few on either side


class Card(NamedTuple):
    proposal: ListedProposal
    excerpts: list[Excerpt]  # of the first few sources
    size: str  # of MEMORY.md with it
    fits: bool


def listed(queue: Queue, promotion: Promotion) -> ListedProposal:
    """Return a proposal as it is shown."""
    proposal = promotion.proposal
    today = now(queue.workspace(proposal.workspace).settings).date()
    usual = _ROUTES[proposal.route] if proposal.proposed_by == DREAM else f"{proposal.proposed_by} chose it"
    return ListedProposal(
        id=proposal.id,
        workspace=proposal.workspace,
        text=mask_secrets(proposal.text),
        score=proposal.score,
        sources=proposal.sources,
        route=proposal.route,
        signals=dict(proposal.signals),
        corrects=proposal.corrects and mask_secrets(proposal.corrects),
        why=mask_secrets(proposal.why or usual),
        proposed_by=proposal.proposed_by,
        source_text=_cited(_excerpt(queue, proposal, proposal.sources[0])) if proposal.basis else None,
        proposed_on=str(promotion.night),
        age_days=max(0, (today - promotion.night).days),
    )


def list_queue(repo: Repo) -> QueueListing:
    """Return the pending and the accepted proposals, and what waits for the agent."""
    queue = Queue(repo)
    pending = [listed(queue, item) for item in queue.having("pending")]
    return QueueListing(
        pending, [listed(queue, item) for item in queue.having("waiting")], waiting_hand_overs(queue)
    )


def list_declined(repo: Repo) -> list[DeclinedFact]:
    """Return what will not be proposed again."""
    queue = Queue(repo)
    return [
        DeclinedFact(name, root, mask_secrets(text), queue.state(name))
        for name, root, text in queue.declined()
    ]


class Walk:
    """Going through the pending proposals one by one. It writes nothing: `choices` is for `decide`."""

    def __init__(self, repo: Repo) -> None:
        require_ready(repo)  # now, before the answers that a refusal would waste
        self._queue = Queue(repo)
        self._pending = self._queue.having("pending")
        self.total = len(self._pending)
        self._answers: list[Choice | None] = []
        self._memory = PlannedMemory(self._queue)

    @property
    def answered(self) -> int:
        return len(self._answers)

    @property
    def choices(self) -> list[Choice]:
        return [answer for answer in self._answers if answer]

    @property
    def editor(self) -> str | None:
        """The command that git would edit a text with."""
        return self._queue.repo.run("var", "GIT_EDITOR").stdout.decode().strip() or None

    def card(self, wording: str | None = None) -> Card:
        """Return all that it takes to decide on the current proposal."""
        queue, promotion = self._queue, self._pending[self.answered]
        original = promotion.proposal
        proposal, root = original._replace(text=wording or original.text), original.workspace
        memory = self._memory.memory(root)
        load, line = load_of(queue, root, memory), entry_line(proposal, queue.workspace(root).settings)
        grown = measure(f"{memory.text.rstrip()}\n{line}", load.cap)
        return Card(
            listed(queue, promotion._replace(proposal=proposal)),
            [_excerpt(queue, original, source) for source in original.sources[:_SOURCES_SHOWN]],
            f"MEMORY.md would have {grown.summary}",
            not grown.is_over,
        )

    def accept(self, wording: str | None = None) -> None:
        """Go on to the next one, or raise Refusal if this one cannot be accepted."""
        proposal = self._pending[self.answered].proposal
        if not self._memory.add(proposal, wording):
            raise Refusal("MEMORY.md says this already", "Skip it, reject it, or reword it.")
        self._answers.append(Choice("accept", proposal.id, wording))

    def reject(self) -> None:
        self._answers.append(Choice("reject", self._pending[self.answered].proposal.id))

    def skip(self) -> None:
        self._answers.append(None)

    def back(self) -> None:
        del self._answers[-1:]
        self._memory = PlannedMemory(self._queue)
        for choice in self.choices:
            if choice.action == "accept":
                with suppress(Refusal):  # the agent has written meanwhile; `decide` will say so
                    self._memory.add(self._queue.promotions[choice.id].proposal, choice.wording)


def _excerpt(queue: Queue, proposal: Proposal, source: Source) -> Excerpt:
    head, working = queue.head, WorkingSnapshot(queue.repo)
    sides = (working, head) if proposal.basis else (head, working)
    note = sides[0].document(source.path) or sides[1].document_or_empty(source.path)
    source, lines = located(proposal, source, note), split_lines(mask_secrets(note.text))
    last = min(source.end, source.line + _SOURCE_LINES - 1) + _CONTEXT_LINES
    numbers = range(max(1, source.line - _CONTEXT_LINES), min(last, len(lines)) + 1)
    return Excerpt(source, {number: lines[number - 1] for number in numbers})


def _cited(excerpt: Excerpt) -> str:
    source, lines = excerpt
    return "\n".join(text for number, text in lines.items() if source.line <= number <= source.end)
