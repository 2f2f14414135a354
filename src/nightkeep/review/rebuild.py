"""Writing nightkeep/dreams: commits are built from objects, and then the one ref moves."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence

import pygit2

from nightkeep.errors import Refusal
from nightkeep.git.commits import move_ref
from nightkeep.git.objects import ObjectStore, filter_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.review.branch import DREAMS_REF, EMPTIED, DiaryEntry, Item, Promotion
from nightkeep.review.commit_message import diary_message, promotion_message, sealed
from nightkeep.review.diary_entry import holds_entry, proposals_named, with_entry, without_proposals
from nightkeep.review.peoples_commits import unmerged_commits
from nightkeep.review.placement import with_promotion
from nightkeep.review.promotion import entry_line
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.workspace.markers import DREAMS_BRANCH


def remaining(
    queue: Queue, *, dropped: Collection[str] = (), reworded: Mapping[str, Proposal] | None = None
) -> list[Item]:
    """What stays on the branch. A diary forgets a dropped proposal, or it would pass for a declined one."""
    live = {item.proposal.id: item for item in queue.having("pending", "waiting")}
    items: list[Item] = []
    for item in queue.branch.items:
        if isinstance(item, Promotion):
            if live.get(name := item.proposal.id) is item and name not in dropped:
                items.append(Promotion(reworded[name], item.night) if reworded and name in reworded else item)
            continue
        text = without_proposals(item.text, {*dropped, *queue.moot}).strip()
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
    if branch.tip and unmerged_commits(queue):
        tip, base, items = branch.tip, branch.base, list(new)
    for item in items:
        is_in_place = item.commit is not None and item.commit.parent_ids == [tip.id]
        tip = item.commit if item.commit and is_in_place else _commit(queue, tip, item, base)
    old = branch.tip if branch.is_local else None
    if old is None or tip.id != old.id:
        move_ref(queue.repo, DREAMS_REF, tip, old, "update the queue" if items else EMPTIED)


def message_for(queue: Queue, promotion: Promotion) -> str:
    proposal = promotion.proposal
    paths = (queue.workspace(proposal.workspace).memory_path(queue.head), proposal.sources[0].path)
    is_private = any(filter_of(queue.repo, path) for path in paths)
    return promotion_message(proposal, promotion.night, is_private=is_private)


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
    repo, snapshot = queue.repo, GitSnapshot(queue.repo, parent)
    if isinstance(item, Promotion):
        workspace, content = queue.workspace(item.proposal.workspace), entry_line(item.proposal)
        path, message = workspace.memory_path(snapshot), message_for(queue, item)
        old = snapshot.read(path) or b""
        new = with_promotion(old, content, workspace.settings)
    else:
        path, content = queue.workspace(item.workspace).diary_path(snapshot), item.text
        old, message = snapshot.read(path) or b"", diary_message(item.workspace, item.night)
        new = with_entry(old, content)
    if new == old:
        return parent
    store = ObjectStore(repo)
    tree = store.tree(parent.tree, {path: store.blob(path, new)})
    return store.commit(tree, [parent.id], sealed(message, content, base))
