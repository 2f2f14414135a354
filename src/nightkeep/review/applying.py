"""Carrying out decisions: writing MEMORY.md where that is allowed, and committing what it then holds.

Each step looks at what is there before it acts. So the same code finishes a run that was killed, and
commits an edit that the agent made after a hand-over.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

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
from nightkeep.review.rebuild import look_up_filters, message_for, rebuild, remaining
from nightkeep.text.strings import plural
from nightkeep.workspace.ledger import Decision, Record
from nightkeep.workspace.transaction import Editor, Transaction
from nightkeep.workspace.writer import needs_hand_over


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
        series = _CommitSeries(queue, transaction, to_write, force=force)
        if records:
            lines = "\n".join(f"{record.decision} {record.id}" for record in decisions)
            transaction.commit(
                f"Record {plural(len(decisions), 'review decision')}\n\n{lines}", records=records
            )
        for name in dict.fromkeys([*to_write, *waiting, *undone]):
            if name in waiting:
                series.add(queue.promotions[name])
            elif queue.state(name) == "undone" and (fact := queue.fact(name)):
                series.remove(name, fact.workspace)
        series.add_diaries()
    queue.note_commits()
    rebuild(queue, remaining(queue))
    commits = {name: transaction.commits[index] for name, index in series.indexes.items()}
    return {name: commit for name, commit in commits.items() if commit}


class _CommitSeries:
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
        working = self._edited_on_disk(
            proposal.id, root, lambda data: with_promotion(data, proposal, settings, old)
        )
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
        working = self._edited_on_disk(name, root, edit)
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

    def _edited_on_disk(self, name: str, root: str, edit: Editor) -> Document:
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
