"""Why a promotion or a diary entry must not go into its file."""

from __future__ import annotations

from nightkeep.errors import Refusal
from nightkeep.git.objects import filter_of
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import source_stands
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.text.secrets import find_secrets
from nightkeep.text.strings import utf16_length
from nightkeep.workspace.discovery import Workspace


def refuse_unfit_file(queue: Queue, path: str) -> None:
    head, working = queue.head, WorkingSnapshot(queue.repo)
    if head.is_link(path) or working.is_link(path):
        raise Refusal(
            f"{path} is a symbolic link, so a commit cannot add to it",
            "Put the file itself in the repository.",
        )
    # Once tracked, the whole file would go into the agent's next commit, and `git merge` would replace it.
    if not head.file(path) and queue.repo.is_ignored(path):
        raise Refusal(f"{path} is ignored by git", "Take it out of .gitignore and commit it.")


def keeps_diary(queue: Queue, workspace: Workspace, proposals: tuple[Proposal, ...]) -> bool:
    """Not in a linked or ignored file, nor in plain text beside encrypted memory."""
    repo, path = queue.repo, workspace.diary_path(queue.head)
    try:
        refuse_unfit_file(queue, path)
    except Refusal:
        return False
    quoted = {workspace.memory_path(queue.head), *(proposal.sources[0].path for proposal in proposals)}
    return bool(filter_of(repo, path)) or not any(filter_of(repo, other) for other in quoted)


def refuse_unfit_text(text: str) -> None:
    if any(find_secrets(text)):
        raise Refusal(
            "it holds what looks like a credential", "Reword it in `nightkeep review`, or reject it."
        )
    if "<!--" in text or "-->" in text:
        raise Refusal("it holds part of an HTML comment", "Reword it in `nightkeep review`, or reject it.")


def refuse_fallen_source(queue: Queue, proposal: Proposal) -> None:
    """A person who reworded it on the branch has vouched for it: no note has those words."""
    is_reworded = queue.promotions[proposal.id].commit is None
    if not is_reworded and not source_stands(proposal, WorkingSnapshot(queue.repo)):
        raise Refusal(
            f"{proposal.sources[0].path} no longer says it",
            "Reject it, or leave it: `dream` drops it once that edit of the note is committed.",
        )


def refuse_overflow(path: str, data: bytes, cap: int) -> None:
    if (size := size_of(Document(data))) > cap:
        raise Refusal(
            f"{path} would have {size:,} characters, and OpenClaw loads only {cap:,}",
            "Make room: `nightkeep rewrite --tidy` drops duplicates, `nightkeep rewrite -m REASON` commits "
            "your own pruning. Or raise OpenClaw's bootstrapMaxChars, and `load_cap` with it.",
        )


def size_of(memory: Document | None) -> int:
    return utf16_length(memory.text.rstrip()) if memory else 0
