"""`propose`: queueing a promotion that a reader of the notes has picked, usually the agent."""

from __future__ import annotations

import re
from datetime import date
from typing import Literal, NamedTuple

from nightkeep.dream.grounding import ungrounded
from nightkeep.dream.vetting import corrected_entry, objection, text_at
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.branch import DiaryEntry
from nightkeep.review.diary_entry import proposal_line
from nightkeep.review.evidence import basis_of, is_in_memory
from nightkeep.review.fit import require_fit_text
from nightkeep.review.intake import Batch, outdated, room, submit
from nightkeep.review.listing import ListedProposal, listed
from nightkeep.review.placement import with_promotion
from nightkeep.review.proposal import DREAM, Proposal, Source, proposal_id
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import remaining
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.prose import word_count
from nightkeep.text.similarity import coverage
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.markers import DECLINED
from nightkeep.workspace.settings import now
from nightkeep.workspace.writer import exclusive

MAX_LINES = 30
MAX_CHARS = 600
_WHOLE = 0.6  # a wording with this much of its source's words says all of it, not one part
_MOVE_ON = "Go on to the next one."


class Proposed(NamedTuple):
    result: Literal["proposed", "unchanged"]
    detail: str  # why nothing changed
    proposal: ListedProposal | None = None


def propose(repo: Repo, source: Source, *, text: str | None = None, by: str = "agent") -> Proposed:
    """Queue those lines of a note on disk, or `text` as their wording, and return the proposal.

    Raises Refusal for what `dream` would not propose either, and for a wording that the lines do not bear.
    """
    if by == DREAM or not re.fullmatch(r"\w(?:[\w .-]{0,38}\w)?", by):
        raise NightkeepError(f"the proposer needs a plain name of up to 40 characters, other than {DREAM}")
    with exclusive(repo):
        queue = Queue(repo)
        workspace, note = _note_at(queue, source)
        today, said = now(workspace.settings).date(), text_at(note, source)
        proposal = _proposal(workspace, source, note, said, text)._replace(proposed_by=by)
        detail = _repeat(queue, workspace, proposal, today)
        if proposal.text != said:  # even of a repeat, whose opposite is not "there already"
            _require_grounded(proposal, note, queue.memory(workspace.root))
        if detail:
            return Proposed("unchanged", mask_secrets(detail))
        require_fit_text(proposal.text, _MOVE_ON)
        # This refuses a wording that is not read as text.
        with_promotion(queue.memory(workspace.root).data, proposal, workspace.settings)
        proposal = proposal._replace(corrects=corrected_entry(queue, workspace, proposal.text))
        dropped = outdated(queue)
        if why_full := room(queue, workspace, today, dropped=dropped, for_dream=False).why_full:
            raise Refusal(
                f"not proposed: {why_full}", "Stop here, and ask your owner to run `nightkeep review`."
            )
        submit(queue, [Batch(workspace.root, today, [proposal], _diary(queue, proposal, today))], dropped)
        return Proposed("proposed", "", listed(queue, proposal._replace(night=today)))


def _note_at(queue: Queue, source: Source) -> tuple[Workspace, Document]:
    working = WorkingSnapshot(queue.repo)
    file, note = Layout(working, queue.config).locate(source.path), working.document(source.path)
    if note is None:
        raise NightkeepError(
            f"{source.path} does not exist", "Give a note's path, such as memory/2026-03-04.md:12."
        )
    if file is None or file.role not in ("note", "overflow", "topic"):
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
    if not basis_of(note.lines[source.line - 1 : source.end]):
        raise Refusal("those lines are empty or struck out", "Check the line numbers.")
    blocks = filter(None, map(note.block_at, range(source.line, source.end + 1)))
    if all(block.kind == "heading" for block in blocks) and word_count(text_at(note, source)) < 3:
        raise Refusal("those lines hold only a heading", "Check the line numbers.")
    return queue.workspaces[file.workspace.root], note


def _proposal(
    workspace: Workspace, source: Source, note: Document, said: str, wording: str | None
) -> Proposal:
    """A rewording of a whole statement takes that statement's id, so that no night proposes it again."""
    text = said if wording is None else " ".join(wording.split()).removeprefix("- ")
    if not text or len(text) > MAX_CHARS:
        fault = f"it is over {MAX_CHARS} characters" if text else "there is no statement in it"
        raise Refusal(f"not proposed: {fault}", "Say the fact in one sentence, with --text.")
    is_whole = bool(said) and coverage(terms_of(said), terms_of(text)) >= _WHOLE
    return Proposal(
        id=proposal_id(workspace.root, said if is_whole else text),
        workspace=workspace.root,
        text=text,
        score=0.0,
        sources=(source,),
        route="stated",
        signals={},
        basis=basis_of(note.lines[source.line - 1 : source.end]),
        rewords=fingerprint(said) if is_whole and text != said else "",
    )


def _repeat(queue: Queue, workspace: Workspace, proposal: Proposal, today: date) -> str | None:
    """Return where it is said already. Raises Refusal if another of `dream`'s gates stops it."""
    if queue.has_seen(proposal.id):
        if (state := queue.state(proposal.id)) in DECLINED:
            raise Refusal(f"not proposed: it was {state} before, as {proposal.id}", _MOVE_ON)
        return f"{'MEMORY.md' if state == 'kept' else 'the queue'} has it already, as {proposal.id}"
    if is_in_memory(proposal.text, queue.working_memory(workspace.root)):
        return "MEMORY.md says it already"
    gate = objection(queue, workspace, proposal.sources[0], proposal.text, today)
    if gate and gate.name not in ("memory", "pending"):
        raise Refusal(f"not proposed: {mask_secrets(gate.detail)}", _MOVE_ON)
    return gate and gate.detail


def _require_grounded(proposal: Proposal, note: Document, memory: Document) -> None:
    source = proposal.sources[0]
    lines, nearby = _text_of(note, source), f"{note.text}\n{memory.text}"
    if fault := ungrounded(proposal.text, lines, _titles(note, source), nearby):
        raise Refusal(
            f"not proposed: {mask_secrets(fault)}",
            "Keep closer to the words of those lines, or give the lines that say it.",
        )


def _text_of(note: Document, source: Source) -> str:
    """A line for each block, so that a negation reaches across a wrapped line and no further."""
    blocks: dict[int, list[str]] = {}
    for number in range(source.line, source.end + 1):
        if (block := note.block_at(number)) and block.kind != "comment":
            blocks.setdefault(block.line, []).append(note.lines[number - 1])
    return "\n".join(" ".join(lines) for lines in blocks.values())


def _titles(note: Document, source: Source) -> tuple[str, ...]:
    """The headings and list items above the lines, and a table's header."""
    above = [node for node in note.nodes if node.block.line <= source.line]
    if not above:
        return ()
    headers = [node for node in above if node.block.kind == "header-row" and above[-1].block.kind == "row"]
    return tuple(node.block.text for node in (*above[-1].ancestors, *headers[-1:]))


def _diary(queue: Queue, proposal: Proposal, today: date) -> str:
    """One entry for each night and proposer: all that a squash leaves of a proposal that it left out."""
    opening = f"## nightkeep, {today}, proposed by {proposal.proposed_by}\n"
    items = [] if queue.unmerged_commits() else remaining(queue)
    entries = (
        item for item in items if isinstance(item, DiaryEntry) and item.workspace == proposal.workspace
    )
    so_far = next((entry.text for entry in entries if entry.text.startswith(opening)), opening)
    return f"{so_far}\n{proposal_line(proposal)}"
