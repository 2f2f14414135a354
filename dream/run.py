"""One run of `dream`: drop what is out of date, plan each workspace's night, and hand it to review."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.dream.light import Sighting, count_noise, expiry_gate
from nightkeep.dream.night import Night, diary_text, plan_night
from nightkeep.dream.screening import untrusted_reason
from nightkeep.dream.sleep import DreamOptions, Reviewed, Sleep
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review import intake
from nightkeep.review.listing import ListedProposal, listed
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.workspace.discovery import Layout, NoWorkspace
from nightkeep.workspace.trusted import witness_trusted
from nightkeep.workspace.writer import exclusive

if TYPE_CHECKING:
    from nightkeep.review.deciding import Decided


class Dropped(NamedTuple):
    """A proposal that left the queue undecided."""

    id: str
    reason: str


class Skipped(NamedTuple):
    """A note that the agent no longer trusts."""

    path: str
    statements: int  # that cannot be shown to predate the loss of trust
    reason: str


class Dreamt(NamedTuple):
    proposals: list[ListedProposal]  # tonight's, the best first
    pending: list[ListedProposal]
    dropped: list[Dropped]
    skipped: list[Skipped]
    uncommitted_notes: int
    nights: list[Night]
    full: dict[str, str]  # workspaces that had no room for a proposal, and why
    refused: dict[str, Refusal]  # those whose MEMORY.md can take none
    unmerged_commits: list[str]  # a person's, which keep the branch from being rebuilt
    merge_is_safe: bool
    decided: Decided | None  # with `apply`


def run_dream(repo: Repo, options: DreamOptions) -> Dreamt:
    """Return what was proposed and what was not. Only the review branch changes, unless `apply` is set."""
    # The lock spans the planning too, so that a second run plans against the first one's proposals.
    with nullcontext() if options.dry_run else exclusive(repo):
        queue = Queue(repo)
        on_disk = Layout(WorkingSnapshot(repo), queue.config)
        if not queue.workspaces and not on_disk.has_workspace():
            raise NoWorkspace
        plan = _DreamPlan(queue, options)
        if not options.dry_run:
            batches = [
                intake.Batch(one.workspace, one.day, one.proposals, diary_text(one)) for one in plan.nights
            ]
            intake.submit(queue, batches, plan.dropped)
    decided = None
    if options.apply and not options.dry_run:
        from nightkeep.review.deciding import decide_all

        decided = decide_all(repo, "accept")
    queue = queue if options.dry_run else Queue(repo)
    pending = [listed(queue, item) for item in queue.having("pending")]
    return Dreamt(
        proposals=[
            listed(queue, new._replace(night=one.day)) for one in plan.nights for new in one.proposals
        ],
        pending=pending,
        dropped=[Dropped(*item) for item in plan.dropped.items()],
        skipped=plan.skipped,
        uncommitted_notes=_uncommitted_notes(repo, on_disk),
        nights=plan.nights,
        full=plan.full,
        refused=plan.refused,
        unmerged_commits=queue.unmerged_commits(),
        merge_is_safe=bool(pending) and not options.dry_run and intake.merge_is_safe(queue),
        decided=decided,
    )


def reviewed_in(queue: Queue, root: str, dropped: Collection[str] = ()) -> Reviewed:
    """Return what a workspace has in the queue, apart from the `dropped`, and what it has declined."""
    queued = [proposal for proposal in queue.having("pending", "waiting") if proposal.workspace == root]
    return Reviewed([proposal for proposal in queued if proposal.id not in dropped], queue.fingerprints(root))


class _DreamPlan:
    def __init__(self, queue: Queue, options: DreamOptions) -> None:
        self._queue, self._options = queue, options
        self.dropped = intake.outdated(queue, options.as_of)
        self.nights: list[Night] = []
        self.skipped: list[Skipped] = []
        self.full: dict[str, str] = {}
        self.refused: dict[str, Refusal] = {}
        for root, workspace in queue.workspaces.items():
            sleep = Sleep(queue.layout, workspace, options)
            pending = [item for item in queue.having("pending") if item.workspace == root]
            try:
                self._plan(sleep, pending)
            except Refusal as refusal:
                self.refused[root] = refusal
                self.dropped.update((item.id, refusal.cause) for item in pending)

    def _plan(self, sleep: Sleep, pending: list[Proposal]) -> None:
        queue, workspace = self._queue, sleep.workspace
        if not sleep.notes and not workspace.settings.profile.has_daily_notes:
            self.nights.append(plan_night(sleep, 0, Reviewed()))
            return
        if not self._options.dry_run:
            witness_trusted(queue.repo, workspace, sleep.notes)
        if not queue.unmerged_commits():
            self.dropped |= {item.id: why for item in pending if (why := _why_dead(item, sleep))}
        room = intake.room(queue, workspace, sleep.day, limit=self._options.limit, dropped=self.dropped)
        reason = untrusted_reason(workspace.settings.profile)
        self.skipped += [
            Skipped(*item, reason) for item in count_noise(sleep.sightings).get(reason, {}).items()
        ]
        if not room.count:
            self.full[workspace.root] = room.why_full
            return
        night = plan_night(sleep, room.count, reviewed_in(queue, workspace.root, self.dropped))
        new = tuple(proposal for proposal in night.proposals if not queue.has_seen(proposal.id))
        self.nights.append(night._replace(proposals=new))


def _why_dead(promotion: Proposal, sleep: Sleep) -> str | None:
    """Why a pending proposal no longer holds: it has an end, or a note has withdrawn it since."""
    text, sources = promotion.text, promotion.sources
    day, source = max((sleep.day_of(source.path) or promotion.night, source) for source in sources)
    same = [sighting for sighting in sleep.sightings if sighting.text == text and not sighting.noise]
    last = max(same or [Sighting(text, text, "", source, day)], key=lambda one: (one.day, one.source))
    if last.day < day:  # it was said again, in other words
        last = last._replace(day=day, source=source)
    gate = expiry_gate(text, (), day, sleep.reader.cues) or sleep.later_notes.objection(last)
    return gate.detail if gate else None


def _uncommitted_notes(repo: Repo, on_disk: Layout) -> int:
    files = [on_disk.locate(path) for path in uncommitted_paths(repo) if (repo.root / path).exists()]
    return len([file for file in files if file and file.role in ("note", "overflow")])
