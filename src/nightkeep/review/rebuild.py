"""Writing nightkeep/dreams: commits are built from objects, and then the one ref moves."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

import pygit2

from nightkeep.errors import Refusal
from nightkeep.git.commits import move_ref
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.review.branch import DREAMS_REF, EMPTIED, DiaryEntry, Item, Promotion
from nightkeep.review.commit_message import diary_message, promotion_message, sealed
from nightkeep.review.diary_entry import holds_entry, proposals_named, with_entry, without_proposals
from nightkeep.review.placement import entry_line, with_promotion
from nightkeep.review.queue import Queue
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.markers import DREAMS_BRANCH


def remaining(queue: Queue, *, dropped: Collection[str] = ()) -> list[Item]:
    """Return what stays on the branch. A diary forgets what is dropped, or that would read as declined."""
    live = {item.proposal.id: item for item in queue.having("pending", "waiting")}
    gone = {*dropped, *(name for name, item in queue.promotions.items() if queue.is_needless(item.proposal))}
    items: list[Item] = []
    for item in queue.branch.items:
        if isinstance(item, Promotion):
            if (name := item.proposal.id) in live and name not in gone:
                items.append(live.pop(name))
            continue
        text = without_proposals(item.text, gone).strip()
        diary = queue.head.read(queue.workspace(item.workspace).diary_path(queue.head)) or b""
        is_due = not holds_entry(diary, text) and not holds_entry(diary, item.text)
        if proposals_named(text) and is_due and item.workspace in queue.workspaces:
            items.append(item if text == item.text else DiaryEntry(item.workspace, text, item.night))
    return items


def rebuild(queue: Queue, kept: Sequence[Item], new: Sequence[Item] = ()) -> None:
    """Put the items on HEAD. Over a person's commit nothing is rebuilt, and only the new ones are added."""
    branch, tip = queue.branch, queue.head.commit
    if tip is None or not (new or branch.items or branch.by_people):
        return
    base, items = str(tip.id), [*kept, *new]
    if branch.tip and queue.unmerged_commits():
        tip, base, items = branch.tip, branch.base, list(new)
    look_up_filters(queue, items)
    for item in items:
        is_in_place = item.commit is not None and item.commit.parent_ids == [tip.id]
        tip = item.commit if item.commit and is_in_place else _commit(queue, tip, item, base)
    old = branch.tip if branch.is_local else None
    if old is None or tip.id != old.id:
        move_ref(queue.repo, DREAMS_REF, tip, old, "update the queue" if items else EMPTIED)


def look_up_filters(queue: Queue, items: Sequence[Item]) -> None:
    """Ask git once about every file that these items are read from or written to."""
    proposals = [item.proposal for item in items if isinstance(item, Promotion)]
    roots = {item.proposal.workspace if isinstance(item, Promotion) else item.workspace for item in items}
    paths = [LEDGER_PATH, *(proposal.sources[0].path for proposal in proposals)]
    for workspace in map(queue.workspace, roots):
        paths += [workspace.memory_path(queue.head), workspace.diary_path(queue.head)]
    queue.store.look_up(paths if items else [])


def message_for(queue: Queue, promotion: Promotion) -> str:
    proposal = promotion.proposal
    paths = (queue.workspace(proposal.workspace).memory_path(queue.head), proposal.sources[0].path)
    return promotion_message(proposal, promotion.night, is_private=any(map(queue.store.filter_of, paths)))


def refuse_if_checked_out(repo: Repo) -> None:
    """Moving a branch that is checked out would leave those working files behind."""
    for worktree in os.fsdecode(repo.git("worktree", "list", "--porcelain")).split("\n\n"):
        lines = worktree.split("\n")
        if f"branch {DREAMS_REF}" in lines:
            raise Refusal(
                f"{DREAMS_BRANCH} is checked out in {lines[0].removeprefix('worktree ')}",
                "Switch to another branch there first.",
            )


def _commit(queue: Queue, parent: pygit2.Commit, item: Item, base: str) -> pygit2.Commit:
    store, snapshot = queue.store, GitSnapshot(queue.repo, parent)
    if isinstance(item, Promotion):
        workspace = queue.workspace(item.proposal.workspace)
        content = entry_line(item.proposal, workspace.settings)
        path, message = workspace.memory_path(snapshot), message_for(queue, item)
        old = snapshot.read(path) or b""
        new = with_promotion(old, item.proposal, workspace.settings)
    else:
        path, content = queue.workspace(item.workspace).diary_path(snapshot), item.text
        old, message = snapshot.read(path) or b"", diary_message(item.workspace, item.night)
        new = with_entry(old, content)
    if new == old:
        return parent
    tree = store.tree(parent.tree, {path: store.blob(path, new)})
    return store.commit(tree, [parent.id], sealed(message, content, base))
