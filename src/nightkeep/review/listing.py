"""The queue as the operator sees it: lists, and a card for each proposal. Secrets are masked here."""

from collections.abc import Mapping
from typing import NamedTuple

from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.awaiting_agent import WaitingHandOver, waiting_hand_overs
from nightkeep.review.deciding import Choice, Plan, ready_queue
from nightkeep.review.evidence import located
from nightkeep.review.groups import group_of, in_groups
from nightkeep.review.placement import entry_line
from nightkeep.review.proposal import DREAM, Kind, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.review.targets import as_found_in
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import decode, split_lines
from nightkeep.workspace.budget import Load
from nightkeep.workspace.config import now

_SOURCES_SHOWN = 2
_CONTEXT_LINES = 2
_SOURCE_LINES = 30
_ROUTES = {"stated": "stated as something that lasts", "recurring": "it keeps coming back"}


class ListedProposal(NamedTuple):
    """A proposal as it is shown. Its fields are the keys of the JSON."""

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
    source_text: str | None  # its first source's own words, unless `dream` took a new fact from them
    proposed_on: str
    age_days: int
    kind: Kind
    reason: str
    targets: tuple[Source, ...]  # where they are at HEAD
    old: tuple[str, ...]  # the text of each target

    @property
    def proof(self) -> str:
        """The words that it rests on, unless it only adds those very words."""
        said = self.source_text or ""
        return said if self.targets or self.text not in said else ""


class QueueListing(NamedTuple):
    proposals: list[ListedProposal]  # pending, oldest first
    waiting: list[ListedProposal]  # accepted, and not yet committed
    hand_overs: list[WaitingHandOver]


class DeclinedFact(NamedTuple):
    id: str
    workspace: str
    text: str
    decision: str  # "rejected", "undone" or "removed"


class Excerpt(NamedTuple):
    source: Source  # where it is now
    lines: dict[int, str]  # by number, with a few on either side

    def is_cited(self, number: int) -> bool:
        return self.source.line <= number <= self.source.end


class Card(NamedTuple):
    proposal: ListedProposal
    excerpts: list[Excerpt]  # of the first few sources
    load: Load  # of its file, once it is accepted


def listed(queue: Queue, proposal: Proposal) -> ListedProposal:
    """Return a proposal as it is shown."""
    if proposal.targets:
        proposal = as_found_in(queue.head.document_or_empty(proposal.targets[0].path), proposal)
    today = now(queue.workspace(proposal.workspace).settings).date()
    usual = _ROUTES[proposal.route] if proposal.proposed_by == DREAM else f"{proposal.proposed_by} chose it"
    source_text = None
    if proposal.basis or (proposal.targets and proposal.has_evidence):
        excerpt = excerpt_of(queue, proposal, proposal.sources[0])
        source_text = "\n".join(text for number, text in excerpt.lines.items() if excerpt.is_cited(number))
    return ListedProposal(
        proposal.id,
        proposal.workspace,
        mask_secrets(proposal.text),
        proposal.score,
        proposal.sources,
        proposal.route,
        proposal.signals,
        proposal.corrects and mask_secrets(proposal.corrects),
        mask_secrets(proposal.why or usual),
        proposal.proposed_by,
        source_text,
        proposed_on=str(proposal.night),
        age_days=max(0, (today - proposal.night).days),
        kind=proposal.kind,
        reason=proposal.reason,
        targets=proposal.targets,
        old=tuple(map(mask_secrets, proposal.old)),
    )


def list_queue(repo: Repo) -> QueueListing:
    """Return the pending and the accepted proposals, and what waits for the agent."""
    queue = Queue(repo)
    pending = [listed(queue, proposal) for proposal in queue.having("pending")]
    waiting = [listed(queue, proposal) for proposal in queue.having("waiting")]
    return QueueListing(pending, waiting, waiting_hand_overs(queue))


def list_declined(repo: Repo) -> list[DeclinedFact]:
    """Return what will not be proposed again."""
    queue = Queue(repo)
    return [
        DeclinedFact(fact.id, fact.workspace, mask_secrets(fact.summary), queue.state(fact.id))
        for fact in queue.declined()
    ]


class Walk:
    """Going through the pending proposals one by one. It writes nothing: `choices` is for `decide`."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._plan = Plan(ready_queue(repo))  # a refusal comes now, before any answer is wasted
        self.pending = in_groups(self._plan.queue.having("pending"))
        self.answers: list[Choice | None] = []  # None for one that was skipped

    @property
    def choices(self) -> list[Choice]:
        return list(filter(None, self.answers))

    @property
    def opens_group(self) -> bool:
        index = len(self.answers)
        return not index or group_of(self.pending[index - 1]) != group_of(self.pending[index])

    def rest_of_group(self, wording: str | None = None) -> list[ListedProposal]:
        """Return the current proposal, in this wording, and those of its group that follow."""
        current, *later = self.pending[len(self.answers) :]
        rest = [listed(self._plan.queue, one) for one in later if group_of(one) == group_of(current)]
        return [self.card(wording).proposal, *rest]

    @property
    def left_in_group(self) -> int:
        left = self.pending[len(self.answers) :]
        return sum(group_of(one) == group_of(left[0]) for one in left)

    def card(self, wording: str | None = None) -> Card:
        """Return all that it takes to decide on the current proposal."""
        queue, original = self._plan.queue, self.pending[len(self.answers)]
        proposal, root = original._replace(text=wording or original.text), original.workspace
        if proposal.targets:
            tidying = queue.tidying(proposal)
            load = queue.load(
                root, decode(tidying.applied(self._plan.planned(root, tidying.path).data)), tidying.path
            )
        else:
            line = entry_line(proposal, queue.workspace(root).settings)
            load = queue.load(root, f"{self._plan.memory(root).text.rstrip()}\n{line}")
        sources = original.sources[:_SOURCES_SHOWN] if original.has_evidence else ()
        return Card(
            listed(queue, proposal), [excerpt_of(queue, original, source) for source in sources], load
        )

    def answer(self, choice: Choice | None) -> None:
        """Go on to the next proposal. Raises Refusal, and stays, if this one cannot be accepted."""
        if choice and choice.action == "accept":
            outcome = self._plan.weigh(choice)
            if outcome.result != "accepted":
                raise Refusal(outcome.detail, outcome.remedy or "Skip it, reject it, or reword it.")
        self.answers.append(choice)

    def back(self) -> None:
        del self.answers[-1:]
        self._plan = Plan(Queue(self.repo))
        for choice in self.choices:
            self._plan.weigh(choice)


def excerpt_of(queue: Queue, proposal: Proposal, source: Source) -> Excerpt:
    # `propose` read the note on disk, and `dream` the committed one.
    first, second = (queue.working, queue.head) if proposal.basis else (queue.head, queue.working)
    note = first.document(source.path) or second.document_or_empty(source.path)
    source = located(proposal, source, note)
    last = min(source.end, source.line + _SOURCE_LINES - 1) + _CONTEXT_LINES
    lines = enumerate(split_lines(mask_secrets(note.text))[:last], 1)
    return Excerpt(source, {number: line for number, line in lines if number >= source.line - _CONTEXT_LINES})
