"""One run of `dream`: tidy the queue, plan each workspace's night, and commit what is new."""

from __future__ import annotations

import os
from contextlib import nullcontext
from datetime import date
from typing import NamedTuple

from nightkeep.dream.night import Night, diary_text
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, join
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.files import select_files
from nightkeep.review.branch import DiaryEntry, Item, Promotion
from nightkeep.review.evidence import source_stands
from nightkeep.review.obstacles import keeps_diary, refuse_unfit_file, size_of
from nightkeep.review.peoples_commits import unmerged_commits
from nightkeep.review.placement import with_promotion
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import rebuild, refuse_if_checked_out, remaining
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.markers import promotion_marker
from nightkeep.workspace.settings import now
from nightkeep.workspace.writer import exclusive, needs_hand_over


class Options(NamedTuple):
    dry_run: bool = False
    backfill: bool = False
    as_of: date | None = None
    limit: int | None = None
    embeddings: bool = False


class Run(NamedTuple):
    nights: list[Night]
    full: dict[str, str]  # workspaces that had no room for a proposal, and why
    refused: dict[str, Refusal]
    dropped: dict[str, str]  # ids that left the queue undecided, and why
    uncommitted_notes: int


def run_dream(repo: Repo, options: Options) -> Run:
    # The lock spans the planning too, so that a second run plans against the first one's proposals.
    with nullcontext() if options.dry_run else exclusive(repo):
        queue = Queue(repo)
        if not queue.workspaces:
            select_files(WorkingSnapshot(repo))  # an error, unless the notes are merely uncommitted
        if not options.dry_run:
            refuse_if_checked_out(repo)
        run = Run([], {}, {}, _stale(queue, options), _uncommitted_notes(queue))
        for workspace in queue.workspaces.values():
            try:
                _plan(queue, workspace, options, run)
            except Refusal as refusal:
                run.refused[workspace.root] = refusal
                run.dropped.update((item.proposal.id, refusal.cause) for item in _queued(queue, workspace))
        if not options.dry_run:
            rebuild(queue, remaining(queue, dropped=run.dropped), _items(queue, run.nights))
        return run


def _plan(queue: Queue, workspace: Workspace, options: Options, run: Run) -> None:
    settings, day = workspace.settings, options.as_of or now(workspace.settings).date()
    path = workspace.memory_path(queue.head)
    refuse_unfit_file(queue, path)
    with_promotion(
        queue.head.read(path) or b"", f"- A trial. {promotion_marker('0' * 12, path, 1)}", settings
    )

    queued = _queued(queue, workspace)
    undecided = [
        item for item in _queued(queue, workspace, waiting=False) if item.proposal.id not in run.dropped
    ]
    tonight = sum(item.night == day for item in undecided)
    room = min((options.limit or settings.dream.limit) - tonight, settings.dream.max_pending - len(undecided))
    if room <= 0:
        is_capped = len(undecided) >= settings.dream.max_pending
        run.full[workspace.root] = (
            f"the queue is full, with {plural(len(undecided), 'proposal')}"
            if is_capped
            else f"{day} has its {plural(tonight, 'proposal')} already"
        )
        return

    from nightkeep.dream.plan import plan_night  # scikit-learn takes a second to import

    night = plan_night(
        queue.repo,
        queue.head,
        workspace,
        queue.config,
        as_of=day,
        backfill=options.backfill,
        limit=room,
        embeddings=options.embeddings or settings.embeddings.enabled,
        pending=[item.proposal for item in queued],
        declined=queue.fingerprints(workspace.root),
    )
    seen = {name for name in queue.decisions.ids if queue.state(name) != "lifted"} | queue.promotions.keys()
    proposals = tuple(proposal for proposal in night.proposals if proposal.id not in seen)
    run.nights.append(night._replace(proposals=proposals))


def _queued(queue: Queue, workspace: Workspace, *, waiting: bool = True) -> list[Promotion]:
    items = queue.having("pending", "waiting") if waiting else queue.having("pending")
    return [item for item in items if item.proposal.workspace == workspace.root]


def _stale(queue: Queue, options: Options) -> dict[str, str]:
    dropped: dict[str, str] = {}
    if unmerged_commits(queue):
        return dropped
    for proposal, night, _ in queue.having("pending"):
        settings = queue.workspace(proposal.workspace).settings
        if ((options.as_of or now(settings).date()) - night).days > settings.dream.stale_days:
            dropped[proposal.id] = f"undecided for over {plural(settings.dream.stale_days, 'day')}"
        elif not source_stands(proposal, queue.head):
            dropped[proposal.id] = f"{proposal.sources[0].path} no longer says it"
    return dropped


def _items(queue: Queue, nights: list[Night]) -> list[Item]:
    promotions = [Promotion(proposal, night.day) for night in nights for proposal in night.proposals]
    diaries = [
        DiaryEntry(night.workspace, diary_text(night), night.day)
        for night in nights
        if night.proposals and keeps_diary(queue, queue.workspace(night.workspace), night.proposals)
    ]
    return [*promotions, *diaries]


def _uncommitted_notes(queue: Queue) -> int:
    layout = Layout(WorkingSnapshot(queue.repo), queue.config)
    folders = [join(workspace.root, "memory") for workspace in layout.workspaces()]
    files = map(layout.locate, _dirty_or_ignored(queue.repo, folders))
    return sum(file is not None and file.role in ("note", "overflow") for file in files)


def _dirty_or_ignored(repo: Repo, paths: list[str]) -> list[str]:
    if not paths:
        return []
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    listing = repo.git("--no-optional-locks", "status", *options, "--", *paths)
    return [row[3:] for row in os.fsdecode(listing).split("\0") if row and "D" not in row[:2]]


def merge_is_safe(queue: Queue) -> bool:
    """Whether `git merge` of the branch would do just what `accept --all` does."""
    if queue.branch.by_people or queue.having("waiting"):
        return False
    tip = GitSnapshot(queue.repo, queue.branch.tip)
    for root in {item.proposal.workspace for item in queue.having("pending")}:
        workspace = queue.workspace(root)
        path = workspace.memory_path(tip)
        if (
            size_of(tip.document(path)) > queue.load_cap(root)
            or needs_hand_over(queue.repo, root, path)
            or _dirty_or_ignored(queue.repo, [path, workspace.diary_path(tip)])
        ):
            return False
    return True
