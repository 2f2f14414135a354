"""Carrying out the decisions that the ledger holds.

Each step looks at what is there before it acts. So the same code finishes a run that was killed, and
commits an edit that the agent made after a hand-over.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.loss.compare import find_losses
from nightkeep.markdown.document import Document
from nightkeep.review.branch import DiaryEntry, Promotion
from nightkeep.review.commit_message import diary_message
from nightkeep.review.diary_entry import proposals_named, with_entry
from nightkeep.review.obstacles import keeps_diary
from nightkeep.review.placement import carried, has_heading, with_promotion, without_promotion
from nightkeep.review.promotion import entry_line, spans_of, wording_in
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import message_for, rebuild, remaining
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.transaction import commit_edit
from nightkeep.workspace.writer import write_file


def settle(
    repo: Repo,
    chosen: Sequence[str] = (),
    *,
    reworded: Mapping[str, Proposal] | None = None,
    force: bool = False,
) -> dict[str, str]:
    """Write the `chosen` to MEMORY.md or take them out, and commit. Gives each commit that it made, by id."""
    queue, commits = Queue(repo), {}
    waiting = {item.proposal.id: item for item in queue.having("waiting")}
    for name in waiting.keys() & (reworded := reworded or {}):
        waiting[name] = Promotion(reworded[name], waiting[name].night)
    undone = {name: root for name, root in queue.decisions.kept.items() if queue.state(name) == "undone"}
    for name in dict.fromkeys([*chosen, *waiting, *undone]):
        with suppress(HandOver):
            if name in waiting:
                commit = _add(queue, waiting[name], write=name in chosen, force=force)
            elif queue.state(name) == "undone" and (fact := queue.fact(name)):
                workspace = queue.workspace(undone.get(name, fact.workspace))
                commit = _remove(queue, workspace, name, write=name in chosen, force=force)
            else:
                continue
            if commit:
                commits[name] = commit
    queue = Queue(repo) if commits else queue
    if _commit_diaries(queue):
        queue = Queue(repo)
    rebuild(queue, remaining(queue, reworded=reworded))
    return commits


def working_memory(queue: Queue, workspace: Workspace) -> Document:
    working = WorkingSnapshot(queue.repo)
    path = workspace.memory_path(working)
    return working.document(path) or Document(b"", path)


def _add(queue: Queue, promotion: Promotion, *, write: bool, force: bool) -> str | None:
    repo, proposal = queue.repo, promotion.proposal
    workspace = queue.workspace(proposal.workspace)
    path, settings = working_memory(queue, workspace).path, workspace.settings
    committed = GitSnapshot.head(repo).read(path) or b""
    if write:
        line = entry_line(proposal)
        write_file(
            repo,
            workspace.root,
            path,
            lambda old: with_promotion(old, line, settings, committed),
            force=force,
        )
    working = working_memory(queue, workspace)
    if not (wording := wording_in(working, proposal.id)):
        return None

    # The agent may have put it where no commit of this line alone would pass the guard, or leave its own
    # lines able to follow. It then goes in with the agent's next commit.
    old, new = Document(committed), Document(carried(committed, working.data, proposal.id))
    if not spans_of(new, proposal.id) or find_losses(old, new, settings):
        return None
    if settings.position == "end" and any(
        loss.cause == "inserted" for loss in find_losses(new, working, settings)
    ):
        return None
    message = message_for(queue, Promotion(proposal._replace(text=wording[0]), promotion.night))
    return commit_edit(repo, path, lambda version: carried(version, working.data, proposal.id), message)


def _remove(queue: Queue, workspace: Workspace, name: str, *, write: bool, force: bool) -> str | None:
    path = working_memory(queue, workspace).path
    if write:
        write_file(queue.repo, workspace.root, path, lambda old: without_promotion(old, name), force=force)
    working = working_memory(queue, workspace)
    if spans_of(working, name):
        return None
    keep_heading = has_heading(working)
    message = f"Undo promotion {name}\n\nThe ledger records this removal."
    return commit_edit(
        queue.repo, path, lambda old: without_promotion(old, name, keep_heading=keep_heading), message
    )


def _commit_diaries(queue: Queue) -> bool:
    undecided = {item.proposal.id for item in queue.having("pending")}
    due = [
        item
        for item in remaining(queue)
        if isinstance(item, DiaryEntry)
        and undecided.isdisjoint(proposals_named(item.text))
        and keeps_diary(queue, queue.workspace(item.workspace), ())
    ]
    for entry in due:
        _commit_diary(queue, entry)
    return bool(due)


def _commit_diary(queue: Queue, entry: DiaryEntry) -> None:
    def edit(diary: bytes) -> bytes:
        return with_entry(diary, entry.text)

    path = queue.workspace(entry.workspace).diary_path(WorkingSnapshot(queue.repo))
    write_file(queue.repo, entry.workspace, path, edit)
    commit_edit(queue.repo, path, edit, diary_message(entry.workspace, entry.night))
