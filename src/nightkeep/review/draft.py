"""Each MEMORY.md as it would be with the promotions chosen so far, for checking the next one against."""

from __future__ import annotations

from nightkeep.errors import Refusal
from nightkeep.git.objects import store_blob
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import is_in_memory
from nightkeep.review.obstacles import (
    refuse_fallen_source,
    refuse_overflow,
    refuse_unfit_file,
    refuse_unfit_text,
)
from nightkeep.review.placement import with_promotion
from nightkeep.review.promotion import entry_line, spans_of
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.requests import unwritten
from nightkeep.review.settling import working_memory
from nightkeep.workspace.writer import needs_hand_over


class Draft:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self._memories: dict[str, Document] = {}

    def memory(self, root: str) -> Document:
        """What the agent has yet to add takes up room too."""
        if root not in self._memories:
            workspace = self.queue.workspace(root)
            memory = working_memory(self.queue, workspace)
            for proposal in unwritten(self.queue, workspace, memory):
                memory = self._with(memory, proposal)
            self._memories[root] = memory
        return self._memories[root]

    def add(self, proposal: Proposal, wording: str | None = None) -> Proposal | None:
        """The proposal in its final words, or None if MEMORY.md says it already. Raises Refusal."""
        final = proposal._replace(text=" ".join(wording.split())) if wording else proposal
        if (memory := self.check(proposal, final)) is None:
            return None
        self._memories[proposal.workspace] = memory
        return final

    def check(self, proposal: Proposal, final: Proposal) -> Document | None:
        """MEMORY.md with `final` in it."""
        queue, root = self.queue, proposal.workspace
        if root not in queue.workspaces:
            raise Refusal(f"{root} is no longer a workspace", "`nightkeep dream` drops its proposals.")
        workspace, memory = queue.workspace(root), self.memory(root)
        self._refuse_unwritable(root, memory.path)
        if spans_of(working_memory(queue, workspace), proposal.id):
            return memory
        is_waiting = bool(spans_of(memory, proposal.id))
        is_said = (
            queue.has_come_to_say(memory, final) if final == proposal else is_in_memory(final.text, memory)
        )
        if is_said and not is_waiting:
            return None
        refuse_unfit_text(final.text)
        if queue.state(proposal.id) == "pending":
            refuse_fallen_source(queue, proposal)
        memory = self._with(memory, final)
        refuse_overflow(memory.path, memory.data, queue.load_cap(proposal.workspace))
        return memory

    def _with(self, memory: Document, proposal: Proposal) -> Document:
        settings = self.queue.workspace(proposal.workspace).settings
        return Document(with_promotion(memory.data, entry_line(proposal), settings), memory.path)

    def _refuse_unwritable(self, root: str, path: str) -> None:
        """Whatever would stop the write or the commit must do so before the ledger says "accepted"."""
        queue = self.queue
        refuse_unfit_file(queue, path)
        committed = queue.workspace(root).memory_path(queue.head)
        if queue.head.file(committed) and not (queue.repo.root / committed).exists():
            raise Refusal(
                f"{committed} is missing from the working files", "`nightkeep restore` brings it back."
            )
        store_blob(queue.repo, path, b"")
        needs_hand_over(queue.repo, root, path)
