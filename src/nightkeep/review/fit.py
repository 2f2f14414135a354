"""Whether a promotion or a diary entry may go into its file."""

from __future__ import annotations

from collections.abc import Iterable

from nightkeep.errors import Refusal
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import is_in_memory, source_stands
from nightkeep.review.placement import spans_of, with_promotion
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import find_secrets
from nightkeep.workspace.budget import Load, cap_of, measure

_REWORD = "Reword it in `nightkeep review`, or reject it."


class PlannedMemory:
    """Each MEMORY.md as it would be with the promotions chosen so far, for checking the next one against."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self._memories: dict[str, Document] = {}

    def memory(self, root: str) -> Document:
        """What the agent has yet to add takes up room too."""
        if root not in self._memories:
            memory = self.queue.working_memory(root)
            for proposal in self.queue.unwritten(root):
                memory = self.with_promotion(memory, proposal)
            self._memories[root] = memory
        return self._memories[root]

    def add(self, proposal: Proposal, wording: str | None = None) -> Proposal | None:
        """Return the proposal in its final words, or None if MEMORY.md says it already. Raises Refusal."""
        queue, root = self.queue, proposal.workspace
        final = proposal._replace(text=" ".join(wording.split())) if wording else proposal
        if root not in queue.workspaces:
            raise Refusal(f"{root} is no longer a workspace", "`nightkeep dream` drops its proposals.")
        memory = self.memory(root)
        self._require_writable(root, memory.path)
        if spans_of(queue.working_memory(root), proposal.id):
            return final
        is_said = queue.is_said_in(memory, final) if final == proposal else is_in_memory(final.text, memory)
        if is_said and not spans_of(memory, proposal.id):
            return None
        require_fit_text(final.text, _REWORD)
        if queue.state(proposal.id) == "pending":
            self._require_source(proposal)
        memory = self.with_promotion(memory, final)
        self._require_room(root, memory)
        self._memories[root] = memory
        return final

    def with_promotion(self, memory: Document, proposal: Proposal) -> Document:
        settings = self.queue.workspace(proposal.workspace).settings
        return Document(with_promotion(memory.data, proposal, settings), memory.path)

    def _require_writable(self, root: str, path: str) -> None:
        queue = self.queue
        require_fit_file(queue, path)
        committed = queue.workspace(root).memory_path(queue.head)
        if queue.head.file(committed) and not (queue.repo.root / committed).exists():
            raise Refusal(
                f"{committed} is missing from the working files", "`nightkeep restore` brings it back."
            )
        queue.store.require_storable(path)

    def _require_source(self, proposal: Proposal) -> None:
        """A person who reworded it on the branch has vouched for it: no note has those words."""
        is_reworded = self.queue.promotions[proposal.id].commit is None
        if not is_reworded and not source_stands(proposal, WorkingSnapshot(self.queue.repo)):
            raise Refusal(
                f"{proposal.sources[0].path} no longer says it",
                "Reject it, or leave it: `dream` drops it once that edit of the note is committed.",
            )

    def _require_room(self, root: str, memory: Document) -> None:
        if (load := load_of(self.queue, root, memory)).is_over:
            profile = self.queue.workspace(root).settings.profile
            raising = f" Or raise {profile.title}'s {profile.cap_setting}, and `load_cap` with it."
            raise Refusal(
                f"{memory.path} would have {load.summary}",
                "Make room: `nightkeep trim` moves the entries least worth loading to an archive."
                + (raising if profile.cap_setting else ""),
            )


def load_of(queue: Queue, root: str, memory: Document) -> Load:
    """Return how a version of MEMORY.md fares under the agent's cap."""
    return measure(memory.text, cap_of(WorkingSnapshot(queue.repo), queue.workspace(root)))


def require_fit_file(queue: Queue, path: str) -> None:
    """Raise Refusal for a link or an ignored file, which no commit can add to."""
    head, working = queue.head, WorkingSnapshot(queue.repo)
    if head.is_link(path) or working.is_link(path):
        raise Refusal(
            f"{path} is a symbolic link, so a commit cannot add to it",
            "Put the file itself in the repository.",
        )
    # Once tracked, the whole file would go into the agent's next commit, and `git merge` would replace it.
    if not head.file(path) and queue.repo.is_ignored(path):
        raise Refusal(f"{path} is ignored by git", "Take it out of .gitignore and commit it.")


def require_fit_text(text: str, remedy: str) -> None:
    if any(find_secrets(text)):
        raise Refusal("it holds what looks like a credential", remedy)
    if "<!--" in text or "-->" in text:
        raise Refusal("it holds part of an HTML comment", remedy)


def keeps_diary(queue: Queue, root: str, proposals: Iterable[Proposal] = ()) -> bool:
    """Return False for a linked or ignored DREAMS.md, and for one in plain text beside encrypted memory."""
    workspace, store = queue.workspace(root), queue.store
    path = workspace.diary_path(queue.head)
    try:
        require_fit_file(queue, path)
    except Refusal:
        return False
    quoted = {workspace.memory_path(queue.head), *(proposal.sources[0].path for proposal in proposals)}
    store.look_up([path, *quoted])
    return bool(store.filter_of(path)) or not any(map(store.filter_of, quoted))
