"""Accepting, rejecting, undoing and lifting: which of the operator's choices can stand, and their records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.loss.removals import removal_record
from nightkeep.markdown.document import Document
from nightkeep.review.applying import apply_decisions
from nightkeep.review.branch import Promotion
from nightkeep.review.fit import PlannedMemory, require_fit_file
from nightkeep.review.placement import spans_of, without_promotion, wording_in
from nightkeep.review.queue import Fact, Queue
from nightkeep.review.rebuild import look_up_filters, refuse_if_checked_out
from nightkeep.review.waiting import WaitingHandOver, waiting_hand_overs
from nightkeep.secrets.scan import mask_secrets
from nightkeep.workspace.ledger import Decision, Record, read_ledger
from nightkeep.workspace.markers import DECLINED, UNDO_REASON, ids_in
from nightkeep.workspace.writer import exclusive

Action = Literal["accept", "reject", "undo", "lift"]
Result = Literal["accepted", "rejected", "undone", "lifted", "handed-over", "unchanged", "refused"]


class Choice(NamedTuple):
    action: Action
    id: str  # may be abbreviated
    wording: str | None = None  # to accept it with


class Outcome(NamedTuple):
    id: str
    workspace: str
    text: str
    result: Result
    detail: str = ""
    remedy: str = ""
    commit: str | None = None


class Decided(NamedTuple):
    decisions: list[Outcome]
    hand_overs: list[WaitingHandOver]  # all that wait, not only these choices'
    untrusted: list[str]  # files that were written, and that the agent had stopped loading before


def decide(repo: Repo, choices: Sequence[Choice], *, reason: str = "", force: bool = False) -> Decided:
    """Return what came of each choice. One that is refused does not stop the others.

    With no choice, this only finishes earlier ones.
    """
    return _decide(repo, lambda _: choices, reason, force=force)


def decide_all(
    repo: Repo, action: Literal["accept", "reject"], *, reason: str = "", force: bool = False
) -> Decided:
    """Return what came of each pending proposal. Accepting also takes up what has yet to reach MEMORY.md."""

    def choose(queue: Queue) -> list[Choice]:
        items = queue.having("pending", "waiting") if action == "accept" else queue.having("pending")
        return [Choice(action, item.proposal.id) for item in items]

    return _decide(repo, choose, reason, force=force)


def require_ready(repo: Repo) -> None:
    """Raise unless decisions could be committed now."""
    refuse_mid_operation(repo)
    refuse_if_checked_out(repo)
    read_ledger(WorkingSnapshot(repo))  # names a damaged line


def _decide(repo: Repo, choose: Callable[[Queue], Sequence[Choice]], reason: str, *, force: bool) -> Decided:
    with exclusive(repo):
        require_ready(repo)
        queue = Queue(repo)
        look_up_filters(queue, queue.branch.items)
        plan = _DecisionPlan(queue, mask_secrets(reason, only_sure=True))
        by_id = {queue.resolve(choice.id): choice for choice in choose(queue)}
        outcomes = {name: plan.weigh(name, choice) for name, choice in by_id.items()}
        commits = apply_decisions(queue, plan.records, plan.to_write, force=force)
        hand_overs = waiting_hand_overs(queue)

    handed_over = {name for item in hand_overs for name in (*item.additions, *item.removals)}
    for name in handed_over.intersection(plan.to_write):
        outcomes[name] = outcomes[name]._replace(result="handed-over")
    for name, commit in commits.items():
        fact = Fact(*outcomes[name][:3]) if name in outcomes else plan.fact(name)
        outcomes[name] = Outcome(
            *fact, "undone" if queue.state(name) == "undone" else "accepted", commit=commit
        )
    paths = {root: queue.memory(root).path for root in sorted({outcomes[name].workspace for name in commits})}
    return Decided(
        [
            item._replace(text=mask_secrets(item.text), detail=mask_secrets(item.detail))
            for item in outcomes.values()
        ],
        hand_overs,
        [path for root, path in paths.items() if trust_of(repo, root, path) == "untrusted"],
    )


class _DecisionPlan:
    """The records to commit and the ids to write, for the choices so far."""

    def __init__(self, queue: Queue, reason: str) -> None:
        self.queue = queue
        self.reason = reason
        self.records: list[Record] = []
        self.to_write: list[str] = []
        self._memory = PlannedMemory(queue)
        self._undone: list[str] = []

    def fact(self, name: str) -> Fact:
        return self.queue.fact(name) or Fact(name, ".", "")

    def weigh(self, name: str, choice: Choice) -> Outcome:
        fact = self.fact(name)
        try:
            if choice.action == "accept":
                return self._accept(fact, choice.wording)
            return {"reject": self._reject, "undo": self._undo, "lift": self._lift}[choice.action](fact)
        except Refusal as refusal:
            return Outcome(*fact, "refused", refusal.cause, refusal.remedy)

    def _accept(self, fact: Fact, wording: str | None) -> Outcome:
        queue, state = self.queue, self.queue.state(fact.id)
        if state == "kept":
            return Outcome(*fact, "unchanged", "it is in MEMORY.md already")
        if state == "lost":
            raise Refusal("it is no longer in MEMORY.md or the queue", "`nightkeep log` shows when it left.")
        if state == "lifted":
            raise Refusal("it is not in the queue", "`nightkeep dream` may propose it again.")
        if state in DECLINED:
            raise Refusal(
                f"it was {state}", f"`nightkeep reject --lift {fact.id}` lets it be proposed again."
            )
        proposal, night, _ = queue.promotions[fact.id]
        is_said = fact.workspace in queue.workspaces and queue.is_needless(proposal)
        if is_said or not (final := self._memory.add(proposal, wording)):
            return Outcome(*fact, "unchanged", "MEMORY.md says it already")
        if final != proposal:
            queue.promotions[fact.id] = Promotion(final, night)
        if state == "pending":
            self._record(fact, "accepted", final.text)
        self.to_write.append(fact.id)
        return Outcome(*fact._replace(text=final.text), "accepted")

    def _reject(self, fact: Fact) -> Outcome:
        state = self.queue.state(fact.id)
        if state in ("rejected", "undone"):
            return Outcome(*fact, "unchanged", f"it was {state} already")
        if state == "kept" or spans_of(self.queue.working_memory(fact.workspace), fact.id):
            raise Refusal("it is in MEMORY.md", f"`nightkeep undo {fact.id}` takes it out.")
        self._record(fact, "rejected")
        return Outcome(*fact, "rejected")

    def _undo(self, fact: Fact) -> Outcome:
        queue, state = self.queue, self.queue.state(fact.id)
        versions = [queue.working_memory(fact.workspace), queue.memory(fact.workspace)]
        wordings = [wording[0] for version in versions if (wording := wording_in(version, fact.id))]
        if not wordings and state == "rejected":
            return self._lift(fact)
        if not wordings and state == "pending":
            raise Refusal("it has not been accepted", f"`nightkeep reject {fact.id}` declines it.")
        if not wordings and state not in ("waiting", "lost"):
            return Outcome(*fact, "unchanged", "no entry in MEMORY.md bears its marker")
        require_fit_file(queue, versions[0].path)
        text = next(iter(wordings), fact.text)
        if state != "undone":
            self._record(fact, "undone", text)
            self._undone.append(fact.id)
            self._record_removal(fact, versions)
        self.to_write.append(fact.id)
        return Outcome(*fact._replace(text=text), "undone")

    def _lift(self, fact: Fact) -> Outcome:
        if self.queue.state(fact.id) not in DECLINED:
            return Outcome(*fact, "unchanged", "it is not declined")
        self._record(fact, "lifted")
        return Outcome(*fact, "lifted")

    def _record(self, fact: Fact, decision: str, wording: str = "") -> None:
        fingerprints, commits = (
            self.queue.fingerprints_of(fact, wording),
            self.queue.history.commits.get(fact.id, ()),
        )
        self.records.append(
            Decision(fact.id, fact.workspace, decision, fingerprints, len(commits), self.reason)
        )

    def _record_removal(self, fact: Fact, versions: list[Document]) -> None:
        """For the working file and for HEAD's, since the agent may commit either of them first."""
        settings, entries = self.queue.workspace(fact.workspace).settings, []
        for old in versions:
            # Whichever undone promotion goes last takes the heading with it.
            new, earlier = old.data, [name for name in ids_in(old.text) if self.queue.state(name) == "undone"]
            for name in (*earlier, *self._undone):
                new = without_promotion(new, name, settings)
            record = removal_record(old.path, old, Document(new), settings, f"{UNDO_REASON}{fact.id}")
            if record and record.entries not in entries:
                entries.append(record.entries)
                self.records.append(record)
