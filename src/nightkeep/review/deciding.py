"""Accepting, rejecting, undoing and lifting: which of the operator's choices can stand, and their records."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, WorkingSnapshot
from nightkeep.loss.removal_records import removal_record
from nightkeep.markdown.document import Document
from nightkeep.markdown.promotions import ids_in
from nightkeep.review.applying import WaitingHandOver, apply_decisions, waiting_hand_overs
from nightkeep.review.evidence import is_in_memory, source_stands
from nightkeep.review.intake import refuse_if_checked_out, require_fit_text
from nightkeep.review.placement import as_worded_in, span_of, with_promotion, without_promotion
from nightkeep.review.proposal import EVERY_GROUP, Proposal, Wanted
from nightkeep.review.queue import OPEN, Queue, Remedy
from nightkeep.review.targets import Tidying, undone
from nightkeep.secrets.scan import mask_secrets
from nightkeep.workspace.ledger import Record, Removal, read_ledger
from nightkeep.workspace.markers import DECLINED, UNDO_REASON, State

Action = Literal["accept", "reject", "undo", "lift"]
Result = Literal["accepted", "rejected", "undone", "lifted", "handed-over", "unchanged", "refused"]


_MAKE_ROOM = "Make room: accept what `dream` offers to retire, or run `nightkeep trim`."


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
    remedy: str = ""  # a `Remedy`, if it names a command that a chat has too
    commit: str | None = None


class Decided(NamedTuple):
    decisions: list[Outcome]
    hand_overs: list[WaitingHandOver]  # all that wait, not only these choices'
    untrusted: list[str]  # files that were written, and that the agent had stopped loading before


def decide(repo: Repo, choices: Sequence[Choice], *, reason: str = "", force: bool = False) -> Decided:
    """Return what came of each choice. One that is refused does not stop the others.

    With no choice, this only finishes earlier ones.
    """
    with exclusive(repo):
        queue = ready_queue(repo)
        plan = Plan(queue, mask_secrets(reason, only_sure=True))
        by_id = {queue.resolve(choice.id): choice for choice in choices}
        # What takes entries out comes first, since it makes room for the rest.
        weighed = {
            name: plan.weigh(by_id[name]._replace(id=name))
            for name in sorted(by_id, key=lambda name: not queue.is_tidying(name))
        }
        outcomes = {name: weighed[name] for name in by_id}
        # A reviewer's no on the branch goes along, or it would keep the branch open by itself.
        struck = [strike.record for strike in queue.strikes()] if plan.records else []
        queue.history.decisions |= {record.id: record for record in struck}
        commits = apply_decisions(queue, [*struck, *plan.records], plan.to_write, force=force)
        hand_overs = waiting_hand_overs(queue)

    for item in hand_overs:
        for name in {*item.additions, *item.removals}.intersection(plan.to_write):
            outcomes[name] = outcomes[name]._replace(result="handed-over")
    written = {}
    for name, commit in commits.items():  # these include earlier decisions that the agent has now applied
        known = outcomes.get(name) or queue.find(name)
        result: Result = "undone" if queue.state(name) == "undone" else "accepted"
        outcomes[name] = _outcome(known, result)._replace(commit=commit)
        written[known.workspace] = queue.memory_path(known.workspace)
    untrusted = [path for root, path in sorted(written.items()) if trust_of(repo, root, path) == "untrusted"]
    return Decided(list(outcomes.values()), hand_overs, untrusted)


def decide_all(
    repo: Repo, action: Action, *, reason: str = "", force: bool = False, wanted: Wanted = EVERY_GROUP
) -> Decided:
    """Accept or reject every pending proposal that is wanted. Accepting also takes up what is not written."""
    with exclusive(repo):
        queue = Queue(repo)
        proposals = queue.having(*OPEN) if action == "accept" else queue.having("pending")
        choices = [Choice(action, proposal.id) for proposal in proposals if wanted.has(proposal)]
        if wanted.sources and not choices:  # the path may be mistyped
            raise Refusal("no such proposal is pending", Remedy("`{list}` shows each group's source."))
        return decide(repo, choices, reason=reason, force=force)


def ready_queue(repo: Repo) -> Queue:
    """Return the queue, or raise if decisions could not be committed now."""
    refuse_mid_operation(repo)
    refuse_if_checked_out(repo)
    read_ledger(WorkingSnapshot(repo))  # names a damaged line
    return Queue(repo)


def _outcome(fact: Proposal | Outcome, result: Result, detail: str = "", remedy: str = "") -> Outcome:
    return Outcome(
        fact.id,
        fact.workspace,
        mask_secrets(fact.summary if isinstance(fact, Proposal) else fact.text),
        result,
        mask_secrets(detail),
        remedy,
    )


class Plan:
    """The records to commit and the ids to write, for the choices weighed so far.

    It changes no file, but from then on its queue shows each choice as decided.
    """

    def __init__(self, queue: Queue, reason: str = "") -> None:
        self.queue = queue
        self.reason = reason
        self.records: list[Record] = []
        self.to_write: list[str] = []
        self._memories: dict[str, Document] = {}
        self._tidied: dict[tuple[Snapshot, str], Document] = {}

    def weigh(self, choice: Choice) -> Outcome:
        """Add a choice to the plan if it can stand, and return what will come of it."""
        proposal, state = self.queue.find(choice.id), self.queue.state(choice.id)
        try:
            if choice.action == "accept":
                return self._accept(proposal, state, choice.wording)
            return {"reject": self._reject, "undo": self._undo, "lift": self._lift}[choice.action](
                proposal, state
            )
        except Refusal as refusal:
            return _outcome(proposal, "refused", refusal.cause, refusal.remedy)

    def memory(self, root: str) -> Document:
        """Return MEMORY.md with the promotions accepted so far, and those that the agent has yet to add."""
        if root not in self._memories:
            self._memories[root] = self._tidied_in(
                self.queue.working, root, self.queue.working_memory(root).path
            )
            for proposal in self.queue.unwritten(root):
                self._memories[root] = self._memory_with(proposal)
        return self._memories[root]

    def planned(self, root: str, path: str) -> Document:
        """Return any working file as the choices so far would leave it."""
        memory = self.memory(root)
        return memory if path == memory.path else self._tidied_in(self.queue.working, root, path)

    def _tidied_in(self, side: Snapshot, root: str, path: str) -> Document:
        if (side, path) not in self._tidied:
            data = side.read(path) or b""
            for tidying in self.queue.untidied(root):
                data = tidying.applied(data) if tidying.path == path else data
            self._tidied[side, path] = Document(data, path)
        return self._tidied[side, path]

    def _memory_with(self, proposal: Proposal) -> Document:
        memory, settings = self.memory(proposal.workspace), self.queue.workspace(proposal.workspace).settings
        return Document(with_promotion(memory.data, proposal, settings), memory.path)

    def _accept(self, proposal: Proposal, state: State, wording: str | None) -> Outcome:
        queue, name, root = self.queue, proposal.id, proposal.workspace
        if state == "kept":
            return _outcome(
                proposal,
                "unchanged",
                "it is done already" if queue.is_tidying(name) else "it is in MEMORY.md already",
            )
        if state == "lost":
            raise Refusal("it is no longer in MEMORY.md or the queue", "`nightkeep log` shows when it left.")
        if state == "lifted":
            raise Refusal("it is not in the queue", "`nightkeep dream` may propose it again.")
        if state in DECLINED:
            raise Refusal(f"it was {state}", Remedy(f"`{{lift}} {name}` lets it be proposed again."))
        if root not in queue.workspaces:
            raise Refusal(f"{root} is no longer a workspace", "`nightkeep dream` drops its proposals.")
        final = proposal._replace(text=" ".join(wording.split()), commit="") if wording else proposal
        if proposal.targets:
            return self._accept_tidying(proposal if proposal.kind == "retire" else final, state)
        memory = self.memory(root)
        is_said = is_in_memory(final.text, memory) if wording else queue.is_said_in(memory, final.text)
        if (is_said and not span_of(memory, name)) or queue.is_needless(proposal):
            return _outcome(proposal, "unchanged", "MEMORY.md says it already")
        self._require_writable(root)
        if not span_of(queue.working_memory(root), name):
            require_fit_text(final.text, "Reword it in `nightkeep review`, or reject it.")
            # A person who reworded it on the branch has vouched for it: no note has those words.
            if state == "pending" and proposal.commit and not source_stands(proposal, queue.working):
                raise Refusal(
                    f"{proposal.sources[0].path} no longer says it",
                    "Reject it, or leave it: `dream` drops it once that edit of the note is committed.",
                )
            self._add_to_memory(final)
        queue.proposals[name] = final
        if state == "pending":
            self._record(proposal, "accepted", final.text)
        self.to_write.append(name)
        return _outcome(final, "accepted")

    def _accept_tidying(self, proposal: Proposal, state: State) -> Outcome:
        queue, tidying, root = self.queue, self.queue.tidying(proposal), proposal.workspace
        if state == "pending":
            old, committed = self.planned(root, tidying.path), self._tidied_in(queue.head, root, tidying.path)
            new = self._checked(tidying, old)
            records = filter(None, map(tidying.record, (old, committed)))  # the agent may commit either first
            self.records += {repr(record): record for record in records}.values()
            self._record(proposal, "accepted", proposal.text)
            self._tidied[queue.working, new.path] = new
            self._tidied[queue.head, new.path] = Document(tidying.applied(committed.data), new.path)
            if new.path == self.memory(root).path:
                self._memories[root] = new
            queue.proposals[proposal.id] = proposal
        self.to_write.append(proposal.id)
        return _outcome(proposal, "accepted")

    def _checked(self, tidying: Tidying, old: Document) -> Document:
        """Return the file with the proposal applied, or raise Refusal."""
        queue, proposal, root = self.queue, tidying.proposal, tidying.workspace.root
        for path in (old.path, tidying.workspace.archive_path(queue.working)):
            queue.require_committable(path)
            queue.store.require_storable(path)
        lapses = "Reject it, or leave it: `dream` drops it once that edit is committed."
        new = Document(tidying.applied(old.data), old.path)
        if new.data == old.data or not tidying.is_open_in(queue.head):
            raise Refusal(f"its entry in {old.path} has changed", lapses)
        if not source_stands(proposal, queue.working, new):
            raise Refusal(f"{proposal.sources[0].path} no longer shows why", lapses)
        if proposal.kind != "retire":
            require_fit_text(proposal.text, "Reword it in `nightkeep review`, or reject it.")
        elif not any(entry.kind != "comment" for entry in new.entries):
            raise Refusal(f"it would empty {old.path}", "Reject it, or use `nightkeep rewrite`.")
        if (load := queue.load(root, new.text, new.path)).is_over and len(new.data) > len(old.data):
            raise Refusal(f"{new.path} would have {load.summary}", _MAKE_ROOM)
        return new

    def _require_writable(self, root: str) -> None:
        queue, path = self.queue, self.memory(root).path
        queue.workspace(root).require_memory_md(queue.head)
        queue.require_committable(path)
        committed = queue.memory_path(root)
        if queue.head.file(committed) and not (queue.repo.root / committed).exists():
            raise Refusal(
                f"{committed} is missing from the working files", Remedy("`{restore}` brings it back.")
            )
        queue.store.require_storable(path)

    def _add_to_memory(self, proposal: Proposal) -> None:
        """Add it to the planned MEMORY.md, or raise Refusal if that would leave the agent no room."""
        root, memory = proposal.workspace, self._memory_with(proposal)
        if not (load := self.queue.load(root, memory.text)).leaves_room:
            remedy = _MAKE_ROOM
            settings = self.queue.workspace(root).settings
            if (profile := settings.profile).cap_setting:
                also = "" if settings.follows_agents_cap else ", and `load_cap` with it"
                remedy += f" Or raise {profile.title}'s {profile.cap_setting}{also}."
            harm = "" if load.is_over else ", which leaves the agent too little room"
            raise Refusal(f"{memory.path} would have {load.summary}{harm}", remedy)
        self._memories[root] = memory

    def _reject(self, proposal: Proposal, state: State) -> Outcome:
        if state in ("rejected", "undone"):
            return _outcome(proposal, "unchanged", f"it was {state} already")
        if state == "kept" or span_of(self.queue.working_memory(proposal.workspace), proposal.id):
            if self.queue.is_tidying(proposal.id):
                raise Refusal("it is done", Remedy(f"`{{undo}} {proposal.id}` takes it back."))
            raise Refusal("it is in MEMORY.md", Remedy(f"`{{undo}} {proposal.id}` takes it out."))
        self._record(proposal, "rejected")
        return _outcome(proposal, "rejected")

    def _undo_tidying(self, proposal: Proposal, state: State, record: Removal) -> Outcome:
        queue, workspace = self.queue, self.queue.workspace(proposal.workspace)
        queue.require_committable(record.path)
        if state != "undone":
            self._record(proposal, "undone")
            for side in (queue.working, queue.head):
                old = side.document_or_empty(record.path)
                new = Document(undone(old.data, record, queue.head, workspace))
                removal = removal_record(old.path, old, new, workspace.settings, UNDO_REASON + proposal.id)
                self.records += [removal] if removal and removal not in self.records else []
        self.to_write.append(proposal.id)
        return _outcome(proposal, "undone")

    def _undo(self, proposal: Proposal, state: State) -> Outcome:
        if (record := self.queue.history.removals.get(proposal.id)) and state in (
            "kept",
            "waiting",
            "undone",
        ):
            return self._undo_tidying(proposal, state, record)
        working, committed = (
            self.queue.working_memory(proposal.workspace),
            self.queue.memory(proposal.workspace),
        )
        written = as_worded_in(working, proposal) or as_worded_in(committed, proposal)
        if not written:
            if state == "rejected":
                return self._lift(proposal, state)
            if state == "pending":
                raise Refusal("it has not been accepted", Remedy(f"`{{reject}} {proposal.id}` declines it."))
            if state not in ("waiting", "lost"):
                return _outcome(proposal, "unchanged", "no entry in MEMORY.md bears its marker")
            written = proposal
        self.queue.require_committable(working.path)
        if state != "undone":
            self._record(proposal, "undone", written.text)
            self._record_removal(proposal, [working, committed])
        self.to_write.append(proposal.id)
        return _outcome(written, "undone")

    def _lift(self, proposal: Proposal, state: State) -> Outcome:
        if state not in DECLINED:
            return _outcome(proposal, "unchanged", "it is not declined")
        self._record(proposal, "lifted")
        return _outcome(proposal, "lifted")

    def _record(self, proposal: Proposal, decision: str, wording: str = "") -> None:
        record = self.queue.decision(proposal, decision, wording, self.reason)
        self.records.append(record)
        self.queue.history.decisions[proposal.id] = record

    def _record_removal(self, proposal: Proposal, versions: list[Document]) -> None:
        """Record it for the working file and for HEAD's, since the agent may commit either of them first."""
        settings = self.queue.workspace(proposal.workspace).settings
        for old in versions:
            # All undone promotions are taken out, because the last to go takes the heading with it.
            new = old.data
            for name in ids_in(old.text):
                if self.queue.state(name) == "undone":
                    new = without_promotion(new, name, settings)
            record = removal_record(old.path, old, Document(new), settings, UNDO_REASON + proposal.id)
            if record and record not in self.records:
                self.records.append(record)
