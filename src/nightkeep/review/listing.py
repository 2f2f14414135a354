"""The queue as the operator sees it: lists, cards, and a pull request's body. Secrets are masked here."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.applying import WaitingHandOver, waiting_hand_overs
from nightkeep.review.branch import inert
from nightkeep.review.deciding import Choice, Plan, ready_queue
from nightkeep.review.evidence import located
from nightkeep.review.intake import is_encrypted
from nightkeep.review.placement import entry_line
from nightkeep.review.proposal import DREAM, Kind, Proposal, Source, grouped, in_groups, places
from nightkeep.review.queue import OPEN, Queue
from nightkeep.review.targets import as_found_in
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, plural, shorten, split_lines, valid_unicode
from nightkeep.workspace.budget import Load

_SOURCES_SHOWN = 2
_CONTEXT_LINES = 2
_SOURCE_LINES = 30
_ROUTES = {"stated": "stated as something that lasts", "recurring": "it keeps coming back"}
_MOST_CHARS = 60_000  # GitHub refuses a body of over 65,536
_LINE_CHARS = (700, 250, 100)  # lines get shorter before any proposal is left out
_MOST_LINES = 8  # of old entries, and of one source
_OPENING = """\
{count} for the agent's memory, each in a commit of its own. Merging accepts them all. \
What one takes out moves to the archive.

**To say no** to one for good, edit this branch before you merge:

| Kind | Edit |
|---|---|
| add | Delete its line, which ends in its id. |
| retire | Put the old entry back, word for word. |
| replace, merge | Delete its line, and put the old entries back. |

Reverting its commit here does the same. So does `nightkeep reject ID` on the default branch, once pushed. \
To reword one, edit its line and keep the comment at the end.
"""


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

    @property
    def cited(self) -> dict[int, str]:
        return {number: line for number, line in self.lines.items() if self.is_cited(number)}


class Card(NamedTuple):
    proposal: ListedProposal
    excerpts: list[Excerpt]  # of the first few sources
    load: Load  # of its file, once it is accepted


def listed(queue: Queue, proposal: Proposal) -> ListedProposal:
    """Return a proposal as it is shown."""
    if proposal.targets:
        proposal = as_found_in(queue.head.document_or_empty(proposal.target_path), proposal)
    today = queue.workspace(proposal.workspace).today
    usual = _ROUTES[proposal.route] if proposal.proposed_by == DREAM else f"{proposal.proposed_by} chose it"
    source_text = None
    if proposal.basis or (proposal.targets and proposal.has_evidence):
        source_text = "\n".join(excerpt_of(queue, proposal, proposal.sources[0]).cited.values())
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
    pending, waiting = ([listed(queue, proposal) for proposal in queue.having(state)] for state in OPEN)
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
        queue = self._plan.queue
        self.pending = in_groups(listed(queue, proposal) for proposal in queue.having("pending"))
        self.answers: list[Choice | None] = []  # None for one that was skipped

    @property
    def choices(self) -> list[Choice]:
        return list(filter(None, self.answers))

    def card(self, wording: str | None = None) -> Card:
        """Return all that it takes to decide on the current proposal."""
        queue = self._plan.queue
        original = queue.proposals[self.pending[len(self.answers)].id]
        proposal, root = original._replace(text=wording or original.text), original.workspace
        old = self._plan.planned(proposal, queue.working)
        if proposal.targets:
            load = queue.load(root, decode(queue.tidying(proposal).applied(old.data)), old.path)
        else:
            load = queue.load(
                root, f"{old.text.rstrip()}\n{entry_line(proposal, queue.workspace(root).settings)}"
            )
        return Card(listed(queue, proposal), excerpts_of(queue, original), load)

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


def excerpts_of(queue: Queue, proposal: Proposal) -> list[Excerpt]:
    """Return one for each of its first few sources, unless it rests only on its own targets."""
    sources = proposal.sources[:_SOURCES_SHOWN] if proposal.has_evidence else ()
    return [excerpt_of(queue, proposal, source) for source in sources]


# The body of a pull request
#
# All text from memory stands in code, where a forge makes no mention, link, image or HTML of it. A squash may
# copy the body into a commit's message, so it is also spelt as it would be there.


def pull_request_body(repo: Repo) -> str:
    """Return each pending proposal with its evidence, as far as they fit."""
    queue = Queue(repo)
    if not (pending := queue.having("pending")):
        return "No proposal is pending.\n"
    for width in _LINE_CHARS:
        body, left = _OPENING.format(count=plural(len(pending), "proposal")), len(pending)
        for section in _sections(queue, pending, width):
            if len(body) + len(section) > _MOST_CHARS:
                break
            body, left = body + section, left - 1
        if not left:
            return body
    return f"{body}\nMerging also accepts {left:,} more, which do not fit here. Read their commits.\n"


def _sections(queue: Queue, pending: list[Proposal], width: int) -> Iterator[str]:
    """Yield one for each proposal. The first of a group has the group's heading."""
    for group, members in grouped(pending).items():
        heading = f"\n## {group.title(len(members), _code(group.source))}\n"
        for proposal in members:
            yield f"{heading}\n{_section(queue, proposal, width)}\n"
            heading = ""


def _section(queue: Queue, proposal: Proposal, width: int) -> str:
    shown = listed(queue, proposal)
    where = places(shown.targets) or queue.memory_path(proposal.workspace)
    lead = f"`{proposal.id}` in {_code(where)}, proposed by {_code(proposal.proposed_by)}"
    if is_encrypted(queue, proposal.workspace, [proposal]):
        return f"{lead}. It is encrypted: read it with `nightkeep review`."
    rows = _first_few([f"-{text}" for text in shown.old])  # each starts with its sign in the diff
    if proposal.kind != "retire":
        rows.append(f"+{shown.text}")
    rows.append(f" Why: {shown.why}")
    if shown.corrects and not shown.targets:
        rows.append(f" Contradicts: {shown.corrects}")
    for excerpt in excerpts_of(queue, proposal):
        rows += _first_few(
            [f" {excerpt.source.path}:{number}: {line}" for number, line in excerpt.cited.items()]
        )
    # Each line has a sign or a label in front, so none can close the fence.
    lines = (f"{row[0]} {_harmless(row[1:], width)}" for row in rows)
    return "\n".join([lead, "", "```diff", *lines, "```"])


def _first_few(rows: list[str]) -> list[str]:
    more = len(rows) - _MOST_LINES
    return [*rows[:_MOST_LINES], f" and {more:,} more"] if more > 0 else rows


def _code(text: str) -> str:
    return f"`{_harmless(text, 200).replace('`', '_')}`"


def _harmless(text: str, width: int) -> str:
    line = inert(f"| {shorten(mask_secrets(text), width)}")[2:]  # it will not start a line
    line = re.sub(r"(?<!\w)@(?=\w)", "\uff20", line)  # a commit's message has no code, so this would mention
    # GitHub's runner obeys this anywhere in a log.
    return valid_unicode(re.sub(r"##(?=\[)", "## ", line))
