"""`propose`: queueing a promotion that a reader of the notes has picked, usually the agent."""

import re
from datetime import date
from typing import Literal, NamedTuple

from nightkeep.dream.light import light_sleep, rater_of
from nightkeep.dream.picks import MAX_LINES, Picks
from nightkeep.dream.run import queued_in
from nightkeep.dream.screening import days_of_notes, read_notes
from nightkeep.dream.selection import Selection
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.review.branch import DiaryEntry, proposal_line
from nightkeep.review.intake import Batch, outdated, remaining, room, submit
from nightkeep.review.listing import ListedProposal, listed
from nightkeep.review.proposal import DREAM, READER, Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import mask_secrets
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Layout, MemoryFile, role_by_name


class Proposed(NamedTuple):
    result: Literal["proposed", "unchanged"]
    detail: str  # why nothing changed
    proposal: ListedProposal | None = None


def propose(repo: Repo, source: Source, *, text: str | None = None, by: str = "agent") -> Proposed:
    """Queue those lines of a note on disk, or `text` as their wording, and return the proposal.

    Raises Refusal for what `dream` would not propose either, and for a wording that the lines do not bear.
    """
    if by in (DREAM, READER) or not re.fullmatch(r"\w(?:[\w .-]{0,38}\w)?", by):
        raise NightkeepError(
            f"the proposer needs a plain name of up to 40 characters, other than {DREAM} or {READER}"
        )
    with exclusive(repo):
        queue = Queue(repo)
        on_disk = Layout(WorkingSnapshot(repo), queue.config)
        file = _note_at(queue, on_disk, source)
        workspace = queue.workspaces[file.workspace.root]
        workspace.require_memory_md(queue.head)
        today, rater = now(workspace.settings).date(), rater_of(queue.head, workspace)
        own = {source.path: file.day or today}
        days = days_of_notes(on_disk, workspace, own[source.path], today) | own
        context = light_sleep(read_notes(on_disk.snapshot, workspace, days), rater)
        [note] = read_notes(on_disk.snapshot, workspace, own)
        picks = Picks(queue, workspace, rater.cues, context, queued_in(queue, workspace.root))
        proposal, repeat = picks.vet(note, source, text, by)
        if repeat:
            return Proposed("unchanged", mask_secrets(repeat))
        dropped = outdated(queue)
        proposal = Selection(queue, workspace, queued_in(queue, workspace.root, dropped)).as_correction(
            proposal
        )
        if why_full := room(queue, workspace, today, dropped=dropped, for_dream=False).why_full:
            raise Refusal(
                f"not proposed: {why_full}", "Stop here, and ask your owner to run `nightkeep review`."
            )
        submit(queue, [Batch(workspace.root, today, [proposal], _diary(queue, proposal, today))], dropped)
        return Proposed("proposed", "", listed(queue, proposal._replace(night=today)))


def _note_at(queue: Queue, on_disk: Layout, source: Source) -> MemoryFile:
    """Return the note that `source` is in. Raises if those are not lines that can be proposed."""
    file, note = on_disk.locate(source.path), on_disk.snapshot.document(source.path)
    if note is None:
        raise NightkeepError(
            f"{source.path} does not exist", "Give a note's path, such as memory/2026-03-04.md:12."
        )
    role = file and (role_by_name(file.inner_path, file.workspace) if file.role == "linked" else file.role)
    if file is None or role not in ("note", "overflow", "topic"):
        raise Refusal(
            f"{source.path} is not a note", "Propose from the notes in the workspace's memory folder."
        )
    if not 1 <= source.line <= source.end <= len(note.lines):
        raise NightkeepError(
            f"{source.path} has lines 1 to {len(note.lines)}", "Give them as PATH:FIRST-LAST."
        )
    if source.end - source.line >= MAX_LINES:
        raise LimitError(
            f"a proposal may rest on at most {MAX_LINES} lines", "Give the fewest that hold the fact."
        )
    if file.workspace.root not in queue.workspaces:
        raise Refusal("this workspace has no commit yet", "Run `nightkeep backup` first.")
    return file


def _diary(queue: Queue, proposal: Proposal, today: date) -> str:
    """Return the diary's entry for this night and proposer, with the proposal added.

    After a squash merge, this entry is the only trace of a proposal that was left out.
    """
    opening = f"## nightkeep, {today}, proposed by {proposal.proposed_by}\n"
    items = [] if queue.unmerged_commits() else remaining(queue)
    entries = (
        item for item in items if isinstance(item, DiaryEntry) and item.workspace == proposal.workspace
    )
    so_far = next((entry.text for entry in entries if entry.text.startswith(opening)), opening)
    return f"{so_far}\n{proposal_line(proposal)}"
