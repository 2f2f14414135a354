"""Accepting, rejecting, undoing and lifting: which of the operator's choices can stand, and their records."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, WorkingSnapshot
from nightkeep.loss.file_losses import removal_record
from nightkeep.markdown.document import Document, shared_document
from nightkeep.markdown.inline import ids_in
from nightkeep.review.applying import WaitingHandOver, apply_decisions, waiting_hand_overs
from nightkeep.review.branch import file_of
from nightkeep.review.evidence import is_in_memory, source_stands
from nightkeep.review.intake import refuse_if_checked_out, require_fit_text
from nightkeep.review.placement import as_worded_in, span_of, with_promotion, without_promotion
from nightkeep.review.proposal import EVERY_GROUP, Proposal, Wanted
from nightkeep.review.queue import OPEN, Queue, Remedy
from nightkeep.review.targets import undone
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import one_line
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
        return _carry_out(ready_queue(repo), choices, reason, force)


def decide_all(
    repo: Repo, action: Action, *, reason: str = "", force: bool = False, wanted: Wanted = EVERY_GROUP
) -> Decided:
    """Accept or reject every pending proposal that is wanted. Accepting also takes up what is not written."""
    with exclusive(repo):
        queue = ready_queue(repo)
        proposals = queue.having(*OPEN) if action == "accept" else queue.having("pending")
        choices = [Choice(action, proposal.id) for proposal in proposals if wanted.has(proposal)]
        if wanted.sources and not choices:  # the path may be mistyped
            raise Refusal("no such proposal is pending", Remedy("`{list}` shows each group's source."))
        return _carry_out(queue, choices, reason, force)


def _carry_out(queue: Queue, choices: Sequence[Choice], reason: str, force: bool) -> Decided:
    plan = Plan(queue, mask_secrets(reason, only_sure=True))
    by_id = {queue.resolve(choice.id): choice for choice in choices}
    # What takes entries out comes first, since it makes room for the rest.
    in_order = sorted(by_id, key=queue.is_tidying, reverse=True)
    weighed = {name: plan.weigh(by_id[name]._replace(id=name)) for name in in_order}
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
        result: Result = "undone" if queue.state(name) == "undone" else "accepted"
        known = outcomes.get(name) or _outcome(queue.find(name), result)
        outcomes[name] = Outcome(name, known.workspace, known.text, result, commit=commit)
        written[known.workspace] = queue.memory_path(known.workspace)
    untrusted = [
        path for root, path in sorted(written.items()) if trust_of(queue.repo, root, path) == "untrusted"
    ]
    return Decided(list(outcomes.values()), hand_overs, untrusted)


def ready_queue(repo: Repo) -> Queue:
    """Return the queue, or raise if decisions could not be committed now."""
    refuse_mid_operation(repo)
    refuse_if_checked_out(repo)
    read_ledger(WorkingSnapshot(repo))  # names a damaged line
    return Queue(repo)


def _outcome(fact: Proposal, result: Result, detail: str = "", remedy: str = "") -> Outcome:
    return Outcome(fact.id, fact.workspace, mask_secrets(fact.summary), result, mask_secrets(detail), remedy)


class Plan:
    """The records to commit and the ids to write, for the choices weighed so far.

    It changes no file, but from then on its queue shows each choice as decided.
    """

    def __init__(self, queue: Queue, reason: str = "") -> None:
        self.queue = queue
        self.reason = reason
        self.records: list[Record] = []
        self.to_write: list[str] = []
        self._planned: dict[tuple[Snapshot, str], Document] = {}

    def weigh(self, choice: Choice) -> Outcome:
        """Add a choice to the plan if it can stand, and return what will come of it."""
        proposal, state = self.queue.find(choice.id), self.queue.state(choice.id)
        try:
            if choice.action == "accept":
                return self._accept(proposal, state, choice.wording)
            act = {"reject": self._reject, "undo": self._undo, "lift": self._lift}[choice.action]
            return act(proposal, state)
        except Refusal as refusal:
            return _outcome(proposal, "refused", refusal.cause, refusal.remedy)

    def planned(self, proposal: Proposal, side: Snapshot) -> Document:
        """Return a proposal's file as the choices so far leave it, and those that wait for the agent."""
        queue, root, path = self.queue, proposal.workspace, file_of(proposal, self.queue.layout, side)
        if (side, path) not in self._planned:
            data = side.read_or_empty(path)
            for tidying in queue.untidied(root):
                if tidying.path == path:
                    data = tidying.applied(data)
            if side is queue.working and path == queue.working_memory(root).path:
                for promotion in queue.unwritten(root):
                    data = with_promotion(data, promotion, queue.workspace(root).settings)
            self._planned[side, path] = Document(data, path)
        return self._planned[side, path]

    def _accept(self, proposal: Proposal, state: State, wording: str | None) -> Outcome:
        queue, name, root = self.queue, proposal.id, proposal.workspace
        if state == "kept":
            where = "done" if queue.is_tidying(name) else "in MEMORY.md"
            return _outcome(proposal, "unchanged", f"it is {where} already")
        if state == "lost":
            raise Refusal("it is no longer in MEMORY.md or the queue", "`nightkeep log` shows when it left.")
        if state == "lifted":
            raise Refusal("it is not in the queue", "`nightkeep dream` may propose it again.")
        if state in DECLINED:
            raise Refusal(f"it was {state}", Remedy(f"`{{lift}} {name}` lets it be proposed again."))
        if root not in queue.workspaces:
            raise Refusal(f"{root} is no longer a workspace", "`nightkeep dream` drops its proposals.")
        final = proposal
        if wording and proposal.kind != "retire":
            final = proposal._replace(text=one_line(wording), commit="")
        old = self.planned(proposal, queue.working)
        if proposal.targets:
            if state == "pending":
                self._plan_tidying(final, old)
        else:
            is_said = is_in_memory(final.text, old) if wording else queue.is_said_in(old, final.text)
            if (is_said and not span_of(old, name)) or queue.is_needless(proposal):
                return _outcome(proposal, "unchanged", "MEMORY.md says it already")
            self._require_writable(root, old.path)
            if not span_of(queue.working_memory(root), name):
                require_fit_text(final.text)
                # A person who reworded it on the branch has vouched for it: no note has those words.
                if state == "pending" and proposal.commit and not source_stands(proposal, queue.working):
                    raise Refusal(
                        f"{proposal.sources[0].path} no longer says it",
                        "Reject it, or leave it: `dream` drops it once that edit of the note is committed.",
                    )
                self._plan_promotion(final, old)
            if state == "pending":
                self._record(proposal, "accepted", final.text)
        queue.proposals[name] = final
        self.to_write.append(name)
        return _outcome(final, "accepted")

    def _require_writable(self, root: str, path: str) -> None:
        queue = self.queue
        queue.workspace(root).require_memory_md(queue.head)
        queue.require_committable(path)
        committed = queue.memory_path(root)
        if queue.head.file(committed) and not (queue.repo.root / committed).exists():
            raise Refusal(
                f"{committed} is missing from the working files", Remedy("`{restore}` brings it back.")
            )
        queue.store.require_storable(path)

    def _plan_promotion(self, proposal: Proposal, old: Document) -> None:
        """Add it to the planned MEMORY.md, or raise Refusal if that would leave the agent no room."""
        settings = self.queue.workspace(proposal.workspace).settings
        new = Document(with_promotion(old.data, proposal, settings), old.path)
        if not (load := self.queue.load(proposal.workspace, new.text)).leaves_room:
            remedy = _MAKE_ROOM
            if (profile := settings.profile).cap_setting:
                also = "" if settings.follows_agents_cap else ", and `load_cap` with it"
                remedy += f" Or raise {profile.title}'s {profile.cap_setting}{also}."
            harm = "" if load.is_over else ", which leaves the agent too little room"
            raise Refusal(f"{new.path} would have {load.summary}{harm}", remedy)
        self._planned[self.queue.working, new.path] = new

    def _plan_tidying(self, proposal: Proposal, old: Document) -> None:
        """Apply it to its planned file and record the removal, or raise Refusal."""
        queue, tidying = self.queue, self.queue.tidying(proposal)
        for path in (old.path, tidying.workspace.archive_path(queue.working)):
            queue.require_committable(path)
            queue.store.require_storable(path)
        lapses = "Reject it, or leave it: `dream` drops it once that edit is committed."
        new = shared_document(tidying.applied(old.data), old.path)
        if new.data == old.data or not tidying.is_open_in(queue.head):
            raise Refusal(f"its entry in {old.path} has changed", lapses)
        if not source_stands(proposal, queue.working, new):
            raise Refusal(f"{proposal.sources[0].path} no longer shows why", lapses)
        if proposal.kind != "retire":
            require_fit_text(proposal.text)
        elif all(entry.kind == "comment" for entry in new.entries):
            raise Refusal(f"it would empty {old.path}", "Reject it, or use `nightkeep rewrite`.")
        load = queue.load(proposal.workspace, new.text, new.path)
        if load.is_over and len(new.data) > len(old.data):
            raise Refusal(f"{new.path} would have {load.summary}", _MAKE_ROOM)
        for side in (queue.working, queue.head):  # the agent may commit either version first
            version = self.planned(proposal, side)
            self._add(tidying.record(version))
            self._planned[side, old.path] = shared_document(tidying.applied(version.data), old.path)
        self._record(proposal, "accepted")

    def _reject(self, proposal: Proposal, state: State) -> Outcome:
        if state in ("rejected", "undone"):
            return _outcome(proposal, "unchanged", f"it was {state} already")
        if state == "kept" or span_of(self.queue.working_memory(proposal.workspace), proposal.id):
            if self.queue.is_tidying(proposal.id):
                raise Refusal("it is done", Remedy(f"`{{undo}} {proposal.id}` takes it back."))
            raise Refusal("it is in MEMORY.md", Remedy(f"`{{undo}} {proposal.id}` takes it out."))
        self._record(proposal, "rejected")
        return _outcome(proposal, "rejected")

    def _undo(self, proposal: Proposal, state: State) -> Outcome:
        queue, name, workspace = self.queue, proposal.id, self.queue.workspace(proposal.workspace)
        removal = queue.history.removals.get(name) if state in ("kept", "waiting", "undone") else None
        # The agent may commit either version first, so each gets a record.
        working, committed = (
            side.document_or_empty(removal.path if removal else workspace.memory_path(side))
            for side in (queue.working, queue.head)
        )
        written = (
            proposal if removal else as_worded_in(working, proposal) or as_worded_in(committed, proposal)
        )
        if not written:
            if state == "rejected":
                return self._lift(proposal, state)
            if state == "pending":
                raise Refusal("it has not been accepted", Remedy(f"`{{reject}} {name}` declines it."))
            if state not in ("waiting", "lost"):
                return _outcome(proposal, "unchanged", "no entry in MEMORY.md bears its marker")
            written = proposal
        queue.require_committable(working.path)
        if state != "undone":
            self._record(proposal, "undone", written.text)
            for old in (working, committed):
                new = old.data
                if removal:
                    new = undone(new, removal, queue.head, workspace)
                else:  # all undone promotions are taken out, because the last to go takes the heading with it
                    for each in ids_in(old.text):
                        if queue.state(each) == "undone":
                            new = without_promotion(new, each, workspace.settings)
                self._add(
                    removal_record(old.path, old, Document(new), workspace.settings, UNDO_REASON + name)
                )
        self.to_write.append(name)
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

    def _add(self, record: Removal | None) -> None:
        if record and record not in self.records:
            self.records.append(record)
