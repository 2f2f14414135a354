"""The decisions that have yet to reach MEMORY.md, as a message for the agent."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from nightkeep.dream.likeness import is_in_memory
from nightkeep.dream.night import Proposal
from nightkeep.dream.review.placement import HEADING_LINE, has_heading
from nightkeep.dream.review.promotion import entry_line, ids_in, spans_of
from nightkeep.dream.review.queue import Queue
from nightkeep.dream.review.settling import working_memory
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.document import Document
from nightkeep.workspace.hand_over import request, task
from nightkeep.workspace.openclaw_state import trust_of


class Request(NamedTuple):
    workspace: str
    path: str
    additions: list[str]  # ids
    removals: list[str]
    trust: str  # as `trust_of` gives it
    message: str


def open_requests(queue: Queue, reworded: dict[str, Proposal] | None = None) -> list[Request]:
    found = (_request(queue, workspace, reworded or {}) for workspace in queue.workspaces.values())
    return [item for item in found if item]


def unwritten(queue: Queue, workspace: Workspace, memory: Document) -> list[Proposal]:
    """Accepted, and not in the working file."""
    return [
        proposal
        for proposal, _, _ in queue.having("waiting")
        if proposal.workspace == workspace.root
        and not spans_of(memory, proposal.id)
        and not is_in_memory(proposal.text, memory)
    ]


def _request(queue: Queue, workspace: Workspace, reworded: dict[str, Proposal]) -> Request | None:
    memory = working_memory(queue, workspace)
    additions = [reworded.get(proposal.id, proposal) for proposal in unwritten(queue, workspace, memory)]
    undone = [name for name in dict.fromkeys(ids_in(memory.text)) if queue.state(name) == "undone"]
    removals = {name: spans for name in undone if (spans := spans_of(memory, name))}
    tasks = []
    if additions:
        lines = list(map(entry_line, additions))
        place = f'at the end of the section "{HEADING_LINE}"'
        if not has_heading(memory):
            place, lines = "at the end of the file", [HEADING_LINE, "", *lines]
        elif workspace.settings.position == "end":
            place = "at the end of the file"
        tasks.append(task(f"Add these lines {place}, exactly as they are, with their comments:", lines))
    if removals:
        lines = [memory.lines[number - 1] for spans in removals.values() for number in spans[0]]
        tasks.append(task("Delete these lines. Their removal is on record, so the commit will pass:", lines))
    if not tasks:
        return None
    trust = trust_of(queue.repo, workspace.root, memory.path).state
    message = request(posixpath.basename(memory.path), tasks)
    return Request(workspace.root, memory.path, [p.id for p in additions], list(removals), trust, message)
