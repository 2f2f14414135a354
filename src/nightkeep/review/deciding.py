"""Accepting, rejecting, undoing and lifting. Each decision goes into the ledger before it is carried out."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Literal, NamedTuple

from nightkeep.agents.openclaw.trust import trust_of
from nightkeep.errors import Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.repository import Repo
from nightkeep.loss.removals import removal_record
from nightkeep.markdown.document import Document
from nightkeep.review.decisions import DECLINED, Fact
from nightkeep.review.draft import Draft
from nightkeep.review.obstacles import refuse_unfit_file
from nightkeep.review.placement import without_promotion
from nightkeep.review.promotion import spans_of, wording_in
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import refuse_if_checked_out
from nightkeep.review.requests import Request, open_requests
from nightkeep.review.settling import settle, working_memory
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural
from nightkeep.workspace.ledger import Decision, Record
from nightkeep.workspace.markers import ids_in
from nightkeep.workspace.transaction import commit_records
from nightkeep.workspace.writer import exclusive

Action = Literal["accept", "reject", "undo", "lift"]
Result = Literal["accepted", "rejected", "undone", "lifted", "handed-over", "unchanged", "refused"]


class Choice(NamedTuple):
    action: Action
    id: str  # may be abbreviated
    wording: str | None = None  # to accept it with


class Outcome(NamedTuple):
    fact: Fact
    result: Result
    detail: str = ""
    remedy: str = ""
    commit: str | None = None


class Decided(NamedTuple):
    outcomes: list[Outcome]
    requests: list[Request]  # all that are open, not only these choices'
    untrusted: list[str]  # files that were written, and that OpenClaw had stopped loading before


def decide(repo: Repo, choices: Sequence[Choice], *, reason: str = "", force: bool = False) -> Decided:
    """A choice that is refused does not stop the others. With no choice, this only finishes earlier ones."""
    with exclusive(repo):
        refuse_mid_operation(repo)
        refuse_if_checked_out(repo)
        queue = Queue(repo)
        batch = _Batch(queue, mask_secrets(reason))
        by_id = {queue.resolve(choice.id): choice for choice in choices}
        outcomes = {name: batch.weigh(name, choice) for name, choice in by_id.items()}
        if batch.records:
            commit_records(repo, batch.records, _ledger_message(batch.records))
        commits = settle(repo, batch.to_write, reworded=batch.reworded, force=force)
        requests = open_requests(Queue(repo), batch.reworded)

    handed_over = {name for request in requests for name in (*request.additions, *request.removals)}
    for name in handed_over.intersection(batch.to_write):
        outcomes[name] = outcomes[name]._replace(result="handed-over")
    for name, commit in commits.items():
        result: Result = "undone" if name in queue.decisions.kept else "accepted"
        fact = outcomes[name].fact if name in outcomes else batch.fact(name)
        outcomes[name] = Outcome(fact, result, commit=commit)
    written = {outcomes[name].fact.workspace for name in commits}
    paths = {root: queue.workspace(root).memory_path(queue.head) for root in sorted(written)}
    untrusted = [path for root, path in paths.items() if trust_of(repo, root, path) == "untrusted"]
    return Decided(list(outcomes.values()), requests, untrusted)


def decide_all(
    repo: Repo, action: Literal["accept", "reject"], *, reason: str = "", force: bool = False
) -> Decided:
    """Accepting also takes up what was accepted before and has not reached MEMORY.md."""
    with exclusive(repo):
        queue = Queue(repo)
        items = queue.having("pending", "waiting") if action == "accept" else queue.having("pending")
        return decide(repo, [Choice(action, item.proposal.id) for item in items], reason=reason, force=force)


class _Batch:
    def __init__(self, queue: Queue, reason: str) -> None:
        self.queue = queue
        self.reason = reason
        self.draft = Draft(queue)
        self.records: list[Record] = []
        self.to_write: list[str] = []
        self.undone: list[str] = []
        self.reworded: dict[str, Proposal] = {}

    def fact(self, name: str) -> Fact:
        return self.queue.fact(name) or Fact(name, ".", "")

    def weigh(self, name: str, choice: Choice) -> Outcome:
        fact = self.fact(name)
        try:
            if choice.action == "accept":
                return self._accept(fact, choice.wording)
            return {"reject": self._reject, "undo": self._undo, "lift": self._lift}[choice.action](fact)
        except Refusal as refusal:
            return Outcome(fact, "refused", refusal.cause, refusal.remedy)

    def _accept(self, fact: Fact, wording: str | None) -> Outcome:
        state = self.queue.state(fact.id)
        if state == "kept":
            return Outcome(fact, "unchanged", "it is in MEMORY.md already")
        if state == "lifted":
            raise Refusal("it is not in the queue", "`nightkeep dream` may propose it again.")
        if state in DECLINED:
            raise Refusal(
                f"it was {state}", f"`nightkeep reject --lift {fact.id}` lets `dream` propose it again."
            )
        proposal = self.queue.promotions[fact.id].proposal
        is_said = fact.id in self.queue.moot and fact.workspace in self.queue.workspaces
        if is_said or not (final := self.draft.add(proposal, wording)):
            return Outcome(fact, "unchanged", "MEMORY.md says it already")
        if final != proposal:
            self.reworded[fact.id] = final
        if state == "pending":
            self._record(fact, "accepted", final.text)
        self.to_write.append(fact.id)
        return Outcome(fact._replace(text=final.text), "accepted")

    def _reject(self, fact: Fact) -> Outcome:
        state = self.queue.state(fact.id)
        if state in ("rejected", "undone"):
            return Outcome(fact, "unchanged", f"it was {state} already")
        if state == "kept" or spans_of(self._memory(fact), fact.id):
            raise Refusal("it is in MEMORY.md", f"`nightkeep undo {fact.id}` takes it out.")
        self._record(fact, "rejected")
        return Outcome(fact, "rejected")

    def _undo(self, fact: Fact) -> Outcome:
        queue, state, memory = self.queue, self.queue.state(fact.id), self._memory(fact)
        versions = [memory, queue.head.document(memory.path) or memory]
        wordings = [wording for version in versions if (wording := wording_in(version, fact.id))]
        if not wordings and state == "rejected":
            return self._lift(fact)
        if not wordings and state == "pending":
            raise Refusal("it has not been accepted", f"`nightkeep reject {fact.id}` declines it.")
        if not wordings and state != "waiting":
            return Outcome(fact, "unchanged", "no entry in MEMORY.md bears its marker")
        refuse_unfit_file(queue, memory.path)
        if state != "undone":
            self._record(fact, "undone", wordings[0][0] if wordings else "")
            self.undone.append(fact.id)
            self._record_removal(fact, versions)
        self.to_write.append(fact.id)
        return Outcome(fact._replace(text=wordings[0][0]) if wordings else fact, "undone")

    def _lift(self, fact: Fact) -> Outcome:
        if self.queue.state(fact.id) not in DECLINED:
            return Outcome(fact, "unchanged", "it is not declined")
        self._record(fact, "lifted")
        return Outcome(fact, "lifted")

    def _memory(self, fact: Fact) -> Document:
        return working_memory(self.queue, self.queue.workspace(fact.workspace))

    def _record(self, fact: Fact, decision: str, wording: str = "") -> None:
        self.records.append(self.queue.decisions.record(fact, decision, wording=wording, reason=self.reason))

    def _record_removal(self, fact: Fact, versions: list[Document]) -> None:
        """For the working file and for HEAD's, since the agent may commit either of them first."""
        settings, entries = self.queue.workspace(fact.workspace).settings, []
        for old in versions:
            # Whichever undone promotion goes last takes the heading with it.
            earlier = [name for name in ids_in(old.text) if self.queue.state(name) == "undone"]
            new = Document(reduce(without_promotion, [*earlier, *self.undone], old.data))
            record = removal_record(old.path, old, new, settings, f"undo {fact.id}")
            if record and record.entries not in entries:
                entries.append(record.entries)
                self.records.append(record)


def _ledger_message(records: list[Record]) -> str:
    lines = [f"{record.decision} {record.id}" for record in records if isinstance(record, Decision)]
    return f"Record {plural(len(lines), 'review decision')}\n\n" + "\n".join(lines)
