"""Carrying out decisions: writing a file or asking the agent to, and committing what the file then holds.

Each step looks at what is there before it acts. So the same code finishes a run that was killed, and
commits an edit that the agent made after a hand-over.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from nightkeep.agents import trust_of
from nightkeep.agents.profile import Trust
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.loss.file_losses import find_losses
from nightkeep.markdown.document import Document, Node, shared_document
from nightkeep.markdown.inline import ids_in
from nightkeep.review import intake
from nightkeep.review.branch import DiaryEntry, diary_message, proposals_named, with_entry
from nightkeep.review.placement import (
    HEADING_LINE,
    as_worded_in,
    entry_line,
    our_section,
    section_for,
    span_of,
    with_promotion,
    with_promotion_as_in,
    without_promotion,
)
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import OPEN, Queue
from nightkeep.review.targets import as_found_in, found_in, undone
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import encode, plural, printable, shorten
from nightkeep.workspace.config import Settings
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import (
    Edit,
    HandOver,
    agents_name,
    edit_task,
    forget_edits,
    quotable_lines,
    request,
    task,
    waiting_edits,
)
from nightkeep.workspace.ledger import Decision, Record, read_ledger
from nightkeep.workspace.markers import has_left
from nightkeep.workspace.scope import nested_root_here
from nightkeep.workspace.transaction import Editor, Transaction, catch_up_ledger
from nightkeep.workspace.writer import needs_hand_over


def apply_decisions(
    queue: Queue, records: Sequence[Record] = (), to_write: Sequence[str] = (), *, force: bool = False
) -> dict[str, str]:
    """Commit the records, then each promotion and undo that MEMORY.md shows. Return those commits, by id.

    The queue shows the records' decisions already. `to_write` are the ids to put into the working MEMORY.md
    or take out of it first, unless only the agent may.
    """
    waiting = {proposal.id: proposal for proposal in queue.having("waiting")}
    taken_back = [name for name in queue.history.kept if queue.state(name) == "undone"]
    with Transaction(queue.head, store=queue.store) as transaction:
        if records:
            lines = [f"{record.decision} {record.id}" for record in records if isinstance(record, Decision)]
            subject = f"Record {plural(len(lines), 'review decision')}"
            transaction.commit("\n".join([subject, "", *lines]), records=records)
        steps = _Steps(queue, transaction, to_write, force)
        for name in dict.fromkeys([*to_write, *waiting, *taken_back]):
            if queue.state(name) == "undone":
                step = steps.untidy if queue.is_tidying(name) else steps.unpromote
            else:
                step = steps.tidy if queue.is_tidying(name) else steps.promote
            step(waiting.get(name) or queue.find(name))
        still_open = {proposal.id for proposal in queue.having(*OPEN)} - steps.indexes.keys()
        _commit_diaries(queue, transaction, still_open)
    queue.follow_head()
    intake.rebuild(queue, intake.remaining(queue))
    return {name: commit for name, index in steps.indexes.items() if (commit := transaction.commits[index])}


class _Steps:
    """Each step writes one change if it may. Whoever has then made it on disk, it is committed by itself."""

    def __init__(self, queue: Queue, transaction: Transaction, to_write: Sequence[str], force: bool) -> None:
        self._queue, self._transaction, self._to_write, self._force = queue, transaction, to_write, force
        self._committed: dict[str, bytes] = {}  # each file, after the commits planned so far
        self.indexes: dict[str, int] = {}  # of each proposal's commit in the transaction

    def promote(self, proposal: Proposal) -> None:
        queue, name, root = self._queue, proposal.id, proposal.workspace
        path, settings = queue.working_memory(root).path, queue.workspace(root).settings
        old = self._committed.setdefault(path, queue.memory(root).data)
        adding = partial(with_promotion, proposal=proposal, settings=settings, committed=old)
        working = self._write(proposal, path, adding)
        edit = partial(with_promotion_as_in, working=working, promotion_id=name, settings=settings)
        written = as_worded_in(working, proposal)
        if written and _can_commit_alone(name, old, edit(old), working, settings):
            self._commit(name, intake.message_for(queue, written), {path: edit})

    def unpromote(self, proposal: Proposal) -> None:
        queue, name, root = self._queue, proposal.id, proposal.workspace
        removing = partial(without_promotion, promotion_id=name, settings=queue.workspace(root).settings)
        working = self._write(proposal, queue.working_memory(root).path, removing)
        if not span_of(working, name):
            edit = partial(removing, keep_heading=bool(our_section(working)))
            self._commit(
                name, f"Undo promotion {name}\n\nThe ledger records this removal.", {working.path: edit}
            )

    def tidy(self, proposal: Proposal) -> None:
        if not proposal.targets:
            return
        queue, tidying = self._queue, self._queue.tidying(proposal)
        archive = tidying.workspace.archive_path(queue.working)
        source = shared_document(self._version(tidying.path), tidying.path)
        archiving = partial(tidying.archived, source)
        if proposal.id in self._to_write:  # the archive first, so that an entry is never in neither file
            self._transaction.write(proposal.workspace, archive, archiving, force=self._force)
        working = self._write(proposal, tidying.path, tidying.applied)
        written = proposal if proposal.kind == "retire" else as_worded_in(working, proposal)
        if written and not found_in(working, proposal):
            message = intake.message_for(queue, as_found_in(source, written))
            self._commit(
                proposal.id, message, {tidying.path: queue.tidying(written).applied, archive: archiving}
            )

    def untidy(self, proposal: Proposal) -> None:
        queue, name = self._queue, proposal.id
        if record := queue.history.removals.get(name):
            edit = partial(
                undone, record=record, head=queue.head, workspace=queue.workspace(proposal.workspace)
            )
            if not has_left(self._write(proposal, record.path, edit), record):
                self._commit(name, f"Undo proposal {name}\n\nThe ledger records this.", {record.path: edit})

    def _write(self, proposal: Proposal, path: str, edit: Editor) -> Document:
        """Return the working file, after the edit if this run is to make it and may."""
        repo, root = self._queue.repo, proposal.workspace
        if proposal.id in self._to_write and (self._force or not needs_hand_over(repo, root, path)):
            self._transaction.write(root, path, edit, force=True)
        return self._queue.working.document_or_empty(path)

    def _version(self, path: str) -> bytes:
        return self._committed.setdefault(path, self._queue.head.read_or_empty(path))

    def _commit(self, name: str, message: str, edits: Mapping[str, Editor]) -> None:
        self._committed |= {path: edit(self._version(path)) for path, edit in edits.items()}
        self.indexes[name] = self._transaction.commit(message, edits=edits)


def _can_commit_alone(name: str, old: bytes, new: bytes, working: Document, settings: Settings) -> bool:
    """Return whether a commit of only this promotion passes the guard, and lets the agent's lines follow it.

    If not, because of where the agent has put it, it goes in with the agent's next commit.
    """
    memory = Document(new)
    if not span_of(memory, name) or find_losses(Document(old), memory, settings):
        return False
    later = find_losses(memory, working, settings) if settings.position == "end" else []
    return all(loss.cause != "inserted" for loss in later)


def _commit_diaries(queue: Queue, transaction: Transaction, still_open: set[str]) -> None:
    """Add each diary entry whose proposals are all settled. An open one in it would count as declined."""
    for entry in intake.remaining(queue):
        if (
            isinstance(entry, DiaryEntry)
            and still_open.isdisjoint(proposals_named(entry.text))
            and intake.keeps_diary(queue, entry.workspace)
        ):
            path = queue.workspace(entry.workspace).diary_path(queue.working)
            edit = partial(with_entry, entry=entry.text)
            transaction.write(entry.workspace, path, edit)
            transaction.commit(diary_message(entry), edits={path: edit})


def commit_applied(repo: Repo) -> list[str]:
    """Commit by itself each promotion or undo that the agent has applied, and return the commits.

    `backup` calls this after every turn, so it starts no process when there is none. A fault here must not
    stall the backup, which then commits those lines with the rest, or meets the same fault and names it.
    """
    with exclusive(repo), suppress(NightkeepError):
        catch_up_ledger(repo)
        waiting_edits(repo)  # forgets those that are done, before the agent can change the lines again
        if repo.head and not repo.objects.head_is_detached and _has_applied(GitSnapshot.head(repo)):
            intake.refuse_if_checked_out(repo)
            return list(apply_decisions(Queue(repo)).values())
    return []


def _has_applied(head: GitSnapshot) -> bool:
    """Return whether the working files newly show a proposal that was accepted, or one that was undone."""
    working, changes = WorkingSnapshot(head.repo), dict[str, str]()
    for workspace in Layout(head).workspaces():
        had, has = (set(ids_in(side.text(workspace.memory_path(side)))) for side in (head, working))
        changes |= dict.fromkeys(has - had, "accepted") | dict.fromkeys(had - has, "undone")
    ledger = read_ledger(head, skip_damaged=True)
    for name, removal in ledger.proposed_removals.items():
        old, new = (side.document_or_empty(removal.path) for side in (head, working))
        if old.data != new.data and has_left(old, removal) != has_left(new, removal):
            changes[name] = "accepted" if has_left(new, removal) else "undone"
    decisions = ledger.decisions.values() if changes else ()
    return any(record.decision == changes.get(record.id) for record in decisions)


# Every change that waits for the agent to make it, as one message for each file


class WaitingHandOver(NamedTuple):
    workspace: str
    path: str
    additions: list[str]  # the ids of accepted proposals
    removals: list[str]  # the ids of undone ones
    trust: Trust
    message: str  # safe to print, and exact: do not mask or escape it again


def waiting_hand_overs(queue: Queue) -> list[WaitingHandOver]:
    """Return those of `restore`, `rewrite`, `trim` and fixes in the order they were made, then decisions."""
    repo, tasks = queue.repo, defaultdict(list)
    with exclusive(repo):
        for item in waiting_edits(repo):
            tasks[item.workspace, item.edit.path].append(edit_task(item.edit))
    additions, removals = defaultdict(list), defaultdict(list)  # the ids, by file
    for root, workspace in queue.workspaces.items():
        tidied: dict[str, bytes] = {}  # what each working file is to become
        for tidying in queue.untidied(root):
            path = tidying.path
            tidied[path] = tidying.applied(tidied.get(path, queue.working.read_or_empty(path)))
            additions[path].append(tidying.proposal.id)
        for name, record in queue.history.removals.items():
            if (
                name in queue.history.kept
                and queue.state(name) == "undone"
                and queue.find(name).workspace == root
            ):
                data = tidied.get(record.path, queue.working.read_or_empty(record.path))
                if has_left(Document(data), record):
                    tidied[record.path] = undone(data, record, queue.head, workspace)
                    removals[record.path].append(name)
        for path, data in tidied.items():
            tasks[root, path].append(edit_task(Edit(path, queue.working.read_or_empty(path), data)))

        memory, by_section, lines = queue.working_memory(root), defaultdict(list), []
        for proposal in queue.unwritten(root):
            by_section[section_for(proposal.text, memory, workspace.settings)].append(proposal)
            additions[memory.path].append(proposal.id)
        for section, proposals in by_section.items():
            tasks[root, memory.path].append(_adding_to(section, memory, proposals, workspace.settings))
        for name in dict.fromkeys(ids_in(memory.text)):
            if (
                queue.state(name) == "undone"
                and not queue.is_tidying(name)
                and (span := span_of(memory, name))
            ):
                removals[memory.path].append(name)
                lines += quotable_lines(memory.data)[span[0] - 1 : span[-1]]
        if lines:
            instruction = "Delete these lines. Their removal is recorded, so the commit will pass:"
            tasks[root, memory.path].append(task(instruction, lines))
    return [
        WaitingHandOver(
            root,
            path,
            additions[path],
            removals[path],
            trust_of(repo, root, path),
            request(agents_name(repo, root, path), steps),
        )
        for (root, path), steps in tasks.items()
    ]


def hand_overs_here(repo: Repo, *, cancel: bool = False) -> list[WaitingHandOver]:
    """Return all of them, or in a workspace below the root only its own.

    `cancel` first calls off those that are no decision on a proposal.
    """
    queue = Queue(repo)
    root = nested_root_here(repo, queue.workspaces) or "."
    if cancel:
        with exclusive(repo):
            forget_edits(repo, lambda item: root in (".", item.workspace))
    return [item for item in waiting_hand_overs(queue) if root in (".", item.workspace)]


def message_here(repo: Repo) -> str:
    """Return the messages for this workspace's agent, which must get no other's."""
    queue = Queue(repo)
    waiting, root = waiting_hand_overs(queue), nested_root_here(repo, queue.workspaces) or "."
    own = [item for item in waiting if item.workspace == root or len(queue.workspaces) == 1]
    if not own:
        others = " or ".join(dict.fromkeys(item.workspace for item in waiting))
        remedy = f"Run this in {others}, with `nightkeep -C DIR`." if others else ""
        raise Refusal("no message is waiting for this workspace's agent", remedy)
    if stale := next((item for item in own if item.trust == "stale"), None):
        raise HandOver(stale.path, stale.message, is_stale=True)
    return "\n\n".join(item.message for item in own)


def _adding_to(section: Node | None, memory: Document, additions: list[Proposal], settings: Settings) -> str:
    """Return the step that asks for promotions, under one of the file's own headings or else under ours.

    It names the place that nightkeep would use, in words that stay true if the agent writes meanwhile.
    """
    lines = quotable_lines(encode("\n".join(entry_line(proposal, settings) for proposal in additions)))
    new = Document(with_promotion(memory.data, additions[0], settings))
    below = new.text.partition(entry_line(additions[0], settings))[2].strip().partition("\n")[0]
    place = f'at the end of the section "{HEADING_LINE}"'
    if section:
        heading = shorten(mask_secrets(memory.lines[section.block.line - 1]))
        place = f'at the end of the list right under "{printable(heading)}"'
    elif settings.profile.delimiter:
        place = "at the end of the file, each as an entry of its own"
    elif new.lines.count(HEADING_LINE) > memory.lines.count(HEADING_LINE):
        place = f'just above the line "{shorten(mask_secrets(below))}"' if below else "at the end of the file"
        lines = [HEADING_LINE, "", *lines]
    elif settings.position == "end":
        place = "at the end of the file"
    return task(f"Add these lines {place}, exactly as they are, with their comments:", lines)
