"""Clearing redacted text from the queue, nightkeep's diary lines and the waiting hand-overs."""

from __future__ import annotations

from collections.abc import Iterable

from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review.branch import DiaryEntry
from nightkeep.review.diary_entry import proposals_named, without_proposals
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import rebuild, refuse_if_checked_out, remaining
from nightkeep.text.prose import plain
from nightkeep.text.strings import decode, encode, squash
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import forget_edits
from nightkeep.workspace.markers import DREAMS_BRANCH
from nightkeep.workspace.transaction import Transaction
from nightkeep.workspace.writer import exclusive


def forget_entries(repo: Repo, texts: Iterable[str]) -> None:
    """Drop the proposals and diary lines that hold any of these texts, or that are part of one."""
    gone = list(filter(None, map(_words, texts)))
    with exclusive(repo):
        forget_edits(repo, lambda item: _quotes(item.edit, gone))
        queue = Queue(repo)
        with Transaction(queue.head, store=queue.store) as transaction:
            for workspace in queue.workspaces.values():
                _clear_diary(transaction, workspace, WorkingSnapshot(repo), gone)
        queue.note_commits()
        said = [(name, item.proposal.text) for name, item in queue.promotions.items()]
        said += [(name, item.proposal.corrects or "") for name, item in queue.promotions.items()]
        for item in queue.branch.items:
            if isinstance(item, DiaryEntry):
                said += proposals_named(item.text).items()
        dropped = _holding(said, gone)
        if dropped and queue.unmerged_commits():
            raise Refusal(
                f"{DREAMS_BRANCH} still holds the text, under a commit that a person made",
                f"Save what you need from it, and run `git branch -D {DREAMS_BRANCH}`.",
            )
        if queue.branch.items:
            refuse_if_checked_out(repo)
            rebuild(queue, remaining(queue, dropped=dropped))


def _quotes(edit: Edit, gone: list[str]) -> bool:
    """Whether an edit would write one of the texts. One that takes it out must go on waiting."""
    return any(words in _words(decode(edit.new)) for words in gone)


def _clear_diary(
    transaction: Transaction, workspace: Workspace, working: WorkingSnapshot, gone: list[str]
) -> None:
    def edit(diary: bytes) -> bytes:
        text = diary.decode(errors="surrogateescape")
        return encode(without_proposals(text, _holding(proposals_named(text).items(), gone)))

    if not working.is_link(path := workspace.diary_path(working)):
        transaction.write(workspace.root, path, edit)
        transaction.commit("Clear redacted text from the dream diary", edits={path: edit})


def _holding(said: Iterable[tuple[str, str]], gone: list[str]) -> set[str]:
    return {
        name
        for name, text in said
        if (words := _words(text)) and any(words in other or other in words for other in gone)
    }


def _words(text: str) -> str:
    return squash(plain(text)).removeprefix("- ").rstrip(".。…").casefold()
