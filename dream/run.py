"""One run of `dream`: ask any reader, drop what is out of date, plan each night, and hand it to review."""

from collections.abc import Mapping
from contextlib import nullcontext
from itertools import chain, zip_longest
from typing import NamedTuple

from nightkeep.dream.deep import Gates
from nightkeep.dream.endings import expiry_gate
from nightkeep.dream.night import DreamOptions, Night, Sleep, diary_text, plan_night
from nightkeep.dream.reader import Reader, Replies, reader_of
from nightkeep.dream.reader.ask_memory import memory_questions
from nightkeep.dream.reader.facts import note_questions, read_night
from nightkeep.dream.reader.faults import found_faults
from nightkeep.dream.rem import Candidate
from nightkeep.dream.screening import untrusted_reason
from nightkeep.dream.selection import Selection, queued_in
from nightkeep.dream.statements import Statement
from nightkeep.dream.tidy import plain_faults
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import exclusive, note_reader_outcome
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.lint.files import masker_of_known
from nightkeep.progress import announce, with_progress
from nightkeep.review import intake
from nightkeep.review.deciding import Decided, decide_all
from nightkeep.review.listing import ListedProposal, listed
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.text.dates import day_of
from nightkeep.workspace.discovery import Layout, NoWorkspace
from nightkeep.workspace.trusted import witness_trusted

CALLS_A_NIGHT = 3


class Calls(NamedTuple):
    """What the reader was asked for one workspace."""

    workspace: str
    made: int
    waiting: int  # for a later night
    failures: list[str]  # the cause of each that failed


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
    """The outcome of one run."""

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
    calls: tuple[Calls, ...] = ()  # to the reader, for each workspace


def run_dream(repo: Repo, options: DreamOptions) -> Dreamt:
    """Return what was proposed and what was not. Only the review branch changes, unless `apply` is set.

    A call to the reader that fails raises nothing, and is among the `failures` of `calls`.
    """
    if not (reader := reader_of(repo, options.reader)):
        return _dream(repo, options, {})
    # A lock of its own keeps two runs from paying for one call, and holds up no `backup` and no hook.
    with nullcontext() if options.dry_run else exclusive(repo, "reader"):
        queue = Queue(repo)
        replies = {root: Replies(repo, reader, root) for root in queue.workspaces}
        calls = tuple(
            _make_calls(reader, Sleep(queue.layout, workspace, options), replies[root])
            for root, workspace in queue.workspaces.items()
        )
        failed = {each.workspace for each in calls if each.failures}
        if options.reader is None and not (options.dry_run and failed):  # else it is only being tried
            note_reader_outcome(repo, has_failed=bool(failed))
        dreamt = _dream(repo, options, replies)
    nights = [
        night._replace(why_nothing="the reader failed")
        if night.why_nothing and night.workspace in failed
        else night
        for night in dreamt.nights
    ]
    return dreamt._replace(nights=nights, calls=calls)


def _make_calls(reader: Reader, sleep: Sleep, replies: Replies) -> Calls:
    """Ask what is due. A call that fails is due again on the next run, and stops no other."""
    options, size = sleep.options, reader.prompt_bytes
    unread = [] if options.only == "tidy" else note_questions(sleep, replies.said, size)
    memory = [] if options.only == "new" else memory_questions(sleep, replies.said, size)
    due = [question for pair in zip_longest(unread, memory) for question in pair if question]
    tonight, failures = due if options.backfill else due[:CALLS_A_NIGHT], []

    mask = masker_of_known(sleep.layout.snapshot.repo) if tonight else str
    for number, question in enumerate(tonight, 1):
        if options.backfill:
            announce(f"Asking the reader: call {number:,} of {len(tonight):,}")
        try:
            claims = question.answer(reader, mask)
        except NightkeepError as error:
            failures.append(error.cause)
            continue
        unread = [other for other in unread if other is not question]
        with replies.changing() as said:
            question.keep(said, claims)
    with replies.changing() as said:
        # A night reads what is owed even after it has left the window. A backfill is resumed by hand.
        if options.only != "tidy" and not options.backfill:
            days = {str(page.day) for question in unread for page, _ in question.places.values()}
            said["owed"] = sorted(days.union(day for day in said.get("owed", ()) if day > str(sleep.day)))
    return Calls(sleep.workspace.root, len(tonight), len(due) - len(tonight), failures)


def _dream(repo: Repo, options: DreamOptions, replies: Mapping[str, Replies]) -> Dreamt:
    # The lock spans the planning too, so that a second run plans against the first one's proposals.
    with nullcontext() if options.dry_run else exclusive(repo):
        queue = Queue(repo)
        on_disk = Layout(WorkingSnapshot(repo), queue.config)
        if not queue.workspaces and not on_disk.has_workspace():
            raise NoWorkspace
        plan = _DreamPlan(queue, options, replies)
        if not options.dry_run:
            batches = [
                intake.Batch(one.workspace, one.day, one.proposals, _diary(queue, one)) for one in plan.nights
            ]
            intake.submit(queue, batches, plan.dropped)
    decided = decide_all(repo, "accept") if options.apply and not options.dry_run else None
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


def _diary(queue: Queue, night: Night) -> str:
    """An agent that keeps no notes has no diary, and would take one for a memory of its own."""
    has_diary = night.notes_read or queue.workspace(night.workspace).profile.has_daily_notes
    return diary_text(night) if has_diary else ""


class _DreamPlan:
    """The night of each workspace, and what is to leave the queue."""

    def __init__(self, queue: Queue, options: DreamOptions, replies: Mapping[str, Replies]) -> None:
        self._replies = replies
        self.dropped = intake.outdated(queue, options.as_of)
        self.nights: list[Night] = []
        self.skipped: list[Skipped] = []
        self.full: dict[str, str] = {}
        self.refused: dict[str, Refusal] = {}
        for root, workspace in with_progress(list(queue.workspaces.items()), "Dreaming"):
            pending = [item for item in queue.having("pending") if item.workspace == root]
            sleep = Sleep(queue.layout, workspace, options, {item.text for item in pending}.__contains__)
            try:
                self._plan(queue, sleep, pending)
            except Refusal as refusal:
                self.refused[root] = refusal
                self.dropped.update((item.id, refusal.cause) for item in pending)

    def _plan(self, queue: Queue, sleep: Sleep, pending: list[Proposal]) -> None:
        workspace, options = sleep.workspace, sleep.options
        if sleep.notes and not options.dry_run:
            witness_trusted(queue.repo, workspace, sleep.notes)
        if not queue.unmerged_commits():
            gates = Gates(sleep.light.statements)
            facts = (one for one in pending if one.kind == "add" or one.corrects)
            self.dropped |= {one.id: why for one in facts if (why := _why_dead(one, sleep, gates))}
        room = intake.room(queue, workspace, sleep.day, limit=options.limit, dropped=self.dropped)
        reason = untrusted_reason(workspace.profile)
        self.skipped += [Skipped(*item, reason) for item in sleep.light.noise.get(reason, {}).items()]
        queued = queued_in(queue, workspace.root, self.dropped)
        selection = Selection(queue, workspace, queued, options.only)
        if not room.count:  # what is pending may still need room in MEMORY.md
            if making_room := selection.choose((), (), 0, sleep.day):
                self.nights.append(sleep.empty_night()._replace(proposals=making_room))
            else:
                self.full[workspace.root] = room.why_full
            return
        if replies := self._replies.get(workspace.root):
            night = read_night(queue, sleep, replies, room.count, queued)
            faults = found_faults(sleep, replies)
        else:
            night = plan_night(sleep, room.count, queued, queue.fingerprints(workspace.root))
            faults = []
        plain = plain_faults(queue.layout, workspace, sleep.day)
        chosen = selection.choose(night.proposals, chain(faults, plain), room.count, sleep.day)
        self.nights.append(night._replace(proposals=chosen, why_nothing="" if chosen else night.why_nothing))


def _why_dead(proposal: Proposal, sleep: Sleep, gates: Gates) -> str:
    """Return why a pending proposal no longer holds: it has an end, or a note has withdrawn it. Else ""."""
    day, source = max((day_of(source.path) or proposal.night, source) for source in proposal.sources)
    proposed = Statement(proposal.text, sleep.cues, source, day)
    mentions = [one for one in sleep.light.statements if one.text == proposal.text and not one.noise]
    gate = expiry_gate(proposed) or gates.superseded(Candidate([*mentions, proposed]))
    return gate.detail


def _uncommitted_notes(repo: Repo, on_disk: Layout) -> int:
    files = [on_disk.locate(path) for path in uncommitted_paths(repo) if (repo.root / path).exists()]
    return sum(file.role in ("note", "overflow") for file in files if file)
