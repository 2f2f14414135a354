"""Carrying out decisions: writing MEMORY.md where that is allowed, and committing what it then holds.

Each step looks at what is there before it acts. So the same code finishes a run that was killed, and
commits an edit that the agent made after a hand-over.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.loss.compare import find_losses
from nightkeep.markdown.document import Document
from nightkeep.review.branch import DiaryEntry, Promotion
from nightkeep.review.commit_message import diary_message
from nightkeep.review.diary_entry import proposals_named, with_entry
from nightkeep.review.fit import keeps_diary
from nightkeep.review.placement import (
    our_section,
    spans_of,
    with_promotion,
    with_promotion_as_in,
    without_promotion,
    wording_in,
)
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import look_up_filters, message_for, rebuild, refuse_if_checked_out, remaining
from nightkeep.text.strings import decode, plural
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import waiting_edits
from nightkeep.workspace.ledger import Decision, Record, read_ledger
from nightkeep.workspace.markers import ids_in
from nightkeep.workspace.transaction import Editor, Transaction, catch_up_ledger
from nightkeep.workspace.writer import exclusive, needs_hand_over


def commit_applied(repo: Repo) -> list[str]:
    """Commit by itself each promotion or undo that the agent has applied, and return the commits.

    Starts no process when there is none. What stands in the way is left for the caller's own commit to meet.
    """
    with exclusive(repo), suppress(Refusal):
        catch_up_ledger(repo)
        waiting_edits(repo)  # forgets those that are done, before the agent can change the lines again
        if _has_applied(GitSnapshot.head(repo)):
            refuse_if_checked_out(repo)
            return list(apply_decisions(Queue(repo)).values())
    return []


def apply_decisions(
    queue: Queue, records: Sequence[Record] = (), to_write: Sequence[str] = (), *, force: bool = False
) -> dict[str, str]:
    """Commit the records, then each promotion and undo that MEMORY.md shows. Return those commits, by id.

    `to_write` are the ids to put into MEMORY.md or take out of it first, unless only the agent may.
    """
    decisions = [record for record in records if isinstance(record, Decision)]
    queue.note_decisions(decisions)
    look_up_filters(queue, queue.branch.items)
    undone = [name for name in queue.history.kept if queue.state(name) == "undone"]
    waiting = [item.proposal.id for item in queue.having("waiting")]
    with Transaction(queue.head, store=queue.store) as transaction:
        steps = _Steps(queue, transaction, to_write, force=force)
        if records:
            lines = "\n".join(f"{record.decision} {record.id}" for record in decisions)
            transaction.commit(
                f"Record {plural(len(decisions), 'review decision')}\n\n{lines}", records=records
            )
        for name in dict.fromkeys([*to_write, *waiting, *undone]):
            if name in waiting:
                steps.add(queue.promotions[name])
            elif queue.state(name) == "undone" and (fact := queue.fact(name)):
                steps.remove(name, fact.workspace)
        steps.add_diaries()
    queue.note_commits()
    rebuild(queue, remaining(queue))
    commits = {name: transaction.commits[index] for name, index in steps.indexes.items()}
    return {name: commit for name, commit in commits.items() if commit}


class _Steps:
    """The commits of one transaction, each planned on what those before it leave."""

    def __init__(
        self, queue: Queue, transaction: Transaction, to_write: Collection[str], *, force: bool
    ) -> None:
        self.queue, self.transaction, self.to_write, self.force = queue, transaction, to_write, force
        self.indexes: dict[str, int] = {}  # of each id's commit in the transaction
        self._versions: dict[str, bytes] = {}

    def add(self, promotion: Promotion) -> None:
        proposal = promotion.proposal
        root, settings = proposal.workspace, self.queue.workspace(proposal.workspace).settings
        old = self._committed(root)
        working = self._written(proposal.id, root, lambda data: with_promotion(data, proposal, settings, old))
        if not (wording := wording_in(working, proposal.id)):
            return
        edit = partial(with_promotion_as_in, working=working, promotion_id=proposal.id, settings=settings)
        # The agent may have put it where no commit of this line alone would pass the guard, or leave its own
        # lines able to follow. It then goes in with the agent's next commit.
        new = Document(edit(old))
        if not spans_of(new, proposal.id) or find_losses(Document(old), new, settings):
            return
        later = find_losses(new, working, settings) if settings.position == "end" else []
        if not any(loss.cause == "inserted" for loss in later):
            message = message_for(self.queue, Promotion(proposal._replace(text=wording[0]), promotion.night))
            self._commit(proposal.id, root, edit, message)

    def remove(self, name: str, root: str) -> None:
        edit = partial(without_promotion, promotion_id=name, settings=self.queue.workspace(root).settings)
        working = self._written(name, root, edit)
        if not spans_of(working, name):
            edit = partial(edit, keep_heading=our_section(working) is not None)
            self._commit(name, root, edit, f"Undo promotion {name}\n\nThe ledger records this removal.")

    def add_diaries(self) -> None:
        """A night's entry follows its promotions: one that it names and MEMORY.md lacks reads as declined."""
        queue = self.queue
        still_open = {item.proposal.id for item in queue.having("pending", "waiting")} - self.indexes.keys()
        for entry in remaining(queue):
            if not isinstance(entry, DiaryEntry) or not still_open.isdisjoint(proposals_named(entry.text)):
                continue
            if keeps_diary(queue, entry.workspace):
                path = queue.workspace(entry.workspace).diary_path(WorkingSnapshot(queue.repo))
                edit = partial(with_entry, entry=entry.text)
                self.transaction.write(entry.workspace, path, edit)
                self.transaction.commit(diary_message(entry.workspace, entry.night), edits={path: edit})

    def _written(self, name: str, root: str, edit: Editor) -> Document:
        """Return the working MEMORY.md, with the edit if it is ours to make."""
        path = self.queue.working_memory(root).path
        if name in self.to_write and (self.force or not needs_hand_over(self.queue.repo, root, path)):
            self.transaction.write(root, path, edit, force=True)
        return self.queue.working_memory(root)

    def _committed(self, root: str) -> bytes:
        return self._versions.get(root, self.queue.memory(root).data)

    def _commit(self, name: str, root: str, edit: Editor, message: str) -> None:
        self._versions[root] = edit(self._committed(root))
        self.indexes[name] = self.transaction.commit(
            message, edits={self.queue.working_memory(root).path: edit}
        )


def _has_applied(head: GitSnapshot) -> bool:
    """Whether an accepted promotion has come into a working MEMORY.md, or an undone one has left it."""
    working, changes = WorkingSnapshot(head.repo), set[tuple[str, str]]()
    for workspace in Layout(head, usable_config(head)).workspaces() if head.commit else ():
        old, new = (
            set(ids_in(decode(side.read(workspace.memory_path(side)) or b""))) for side in (head, working)
        )
        changes |= {(name, "accepted") for name in new - old} | {(name, "undone") for name in old - new}
    decisions = read_ledger(head, skip_damaged=True).decisions.values() if changes else ()
    return any((record.id, record.decision) in changes for record in decisions)
