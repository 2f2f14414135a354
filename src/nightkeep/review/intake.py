"""How proposals enter the queue, from `dream` or from `propose`, and how they leave it undecided."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.git.repository import uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review.branch import DiaryEntry, Item, Promotion
from nightkeep.review.evidence import source_stands
from nightkeep.review.fit import keeps_diary, load_of, require_fit_file
from nightkeep.review.placement import with_promotion
from nightkeep.review.proposal import DREAM, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import rebuild, refuse_if_checked_out, remaining
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.settings import now
from nightkeep.workspace.writer import needs_hand_over

# `propose` has room of its own, for a nightly routine whose owner reviews every week or two.
_PROPOSE_ROOM = 5


class Batch(NamedTuple):
    """What one night adds for one workspace."""

    workspace: str
    day: date
    proposals: Sequence[Proposal]
    diary: str  # the entry for DREAMS.md


class Room(NamedTuple):
    count: int  # type: ignore[assignment]  # hides tuple.count
    why_full: str


def outdated(queue: Queue, as_of: date | None = None) -> dict[str, str]:
    """Return why each pending proposal should leave the queue, by id: its age, or a change of its note."""
    reasons = {}
    for proposal, night, _ in [] if queue.unmerged_commits() else queue.having("pending"):
        settings = queue.workspace(proposal.workspace).settings
        # `propose` reads a note on disk, which may not be committed yet.
        sides = [queue.head, WorkingSnapshot(queue.repo)] if proposal.basis else [queue.head]
        if ((as_of or now(settings).date()) - night).days > settings.dream.stale_days:
            reasons[proposal.id] = f"undecided for over {plural(settings.dream.stale_days, 'day')}"
        elif not any(source_stands(proposal, side) for side in sides):
            reasons[proposal.id] = f"{proposal.sources[0].path} no longer says it"
    return reasons


def room(
    queue: Queue,
    workspace: Workspace,
    day: date,
    *,
    limit: int | None = None,
    dropped: Collection[str] = (),
    for_dream: bool = True,
) -> Room:
    """Return how many more proposals a workspace may have. Raises Refusal if its MEMORY.md can take none."""
    settings, memory = workspace.settings.dream, queue.memory(workspace.root)
    require_fit_file(queue, memory.path)
    trial = Proposal("0" * 12, workspace.root, "A trial.", 0, (Source(memory.path, 1, 1),), "stated", {})
    with_promotion(memory.data, trial, workspace.settings)

    nights = [
        night
        for proposal, night, _ in queue.having("pending")
        if proposal.workspace == workspace.root
        and proposal.id not in dropped
        and (proposal.proposed_by == DREAM) == for_dream
    ]
    in_all = settings.max_pending * (1 if for_dream else _PROPOSE_ROOM) - len(nights)
    tonight = (limit or settings.limit) - nights.count(day) if for_dream else in_all
    if in_all <= 0:
        return Room(0, f"the queue is full, with {plural(len(nights), 'proposal')}")
    if tonight <= 0:
        return Room(0, f"{day} has its {plural(nights.count(day), 'proposal')} already")
    return Room(min(in_all, tonight), "")


def submit(queue: Queue, batches: Sequence[Batch], dropped: Collection[str] = ()) -> None:
    """Rebuild the branch on HEAD, without the `dropped` and with a commit for each new proposal.

    The caller holds the write lock from before it builds the queue. A diary entry that begins with an
    earlier one takes that one's place.
    """
    refuse_if_checked_out(queue.repo)
    new: list[Item] = [Promotion(proposal, batch.day) for batch in batches for proposal in batch.proposals]
    diaries = [
        DiaryEntry(batch.workspace, batch.diary, batch.day)
        for batch in batches
        if batch.proposals and keeps_diary(queue, batch.workspace, batch.proposals)
    ]

    def is_continued(item: Item) -> bool:
        return isinstance(item, DiaryEntry) and any(
            diary.workspace == item.workspace and diary.text.startswith(item.text) for diary in diaries
        )

    kept = [item for item in remaining(queue, dropped=dropped) if not is_continued(item)]
    rebuild(queue, kept, [*new, *diaries])


def merge_is_safe(queue: Queue) -> bool:
    """Return whether `git merge` of the branch would do just what `accept --all` does."""
    if queue.branch.by_people or queue.having("waiting"):
        return False
    tip, uncommitted = GitSnapshot(queue.repo, queue.branch.tip), set(uncommitted_paths(queue.repo))
    for root in {item.proposal.workspace for item in queue.having("pending")}:
        workspace = queue.workspace(root)
        path = workspace.memory_path(tip)
        if (
            load_of(queue, root, tip.document_or_empty(path)).is_over
            or needs_hand_over(queue.repo, root, path)
            or uncommitted & {path, workspace.diary_path(tip)}
        ):
            return False
    return True
