"""The decisions that have yet to reach MEMORY.md, as a message for the agent."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from nightkeep.agents.openclaw.trust import trust_of
from nightkeep.markdown.document import Document
from nightkeep.review.placement import HEADING_LINE, with_promotion
from nightkeep.review.promotion import entry_line, spans_of
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.settling import working_memory
from nightkeep.text.strings import shorten
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.hand_over import request, task
from nightkeep.workspace.markers import ids_in
from nightkeep.workspace.settings import Settings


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
        and not queue.has_come_to_say(memory, proposal)
    ]


def _request(queue: Queue, workspace: Workspace, reworded: dict[str, Proposal]) -> Request | None:
    memory = working_memory(queue, workspace)
    additions = [reworded.get(proposal.id, proposal) for proposal in unwritten(queue, workspace, memory)]
    undone = [name for name in dict.fromkeys(ids_in(memory.text)) if queue.state(name) == "undone"]
    removals = {name: spans for name in undone if (spans := spans_of(memory, name))}
    tasks = []
    if additions:
        tasks.append(_adding(memory, additions, workspace.settings))
    if removals:
        lines = [memory.lines[number - 1] for spans in removals.values() for number in spans[0]]
        tasks.append(task("Delete these lines. Their removal is on record, so the commit will pass:", lines))
    if not tasks:
        return None
    trust = trust_of(queue.repo, workspace.root, memory.path)
    message = request(posixpath.basename(memory.path), tasks)
    return Request(workspace.root, memory.path, [p.id for p in additions], list(removals), trust, message)


def _adding(memory: Document, additions: list[Proposal], settings: Settings) -> str:
    """Names the place that nightkeep would use, in words that stay true if the agent writes meanwhile."""
    lines = list(map(entry_line, additions))
    new = Document(with_promotion(memory.data, lines[0], settings))
    below = [line for line in new.lines[spans_of(new, additions[0].id)[0][-1] :] if line.strip()]
    place = f'at the end of the section "{HEADING_LINE}"'
    if new.lines.count(HEADING_LINE) > memory.lines.count(HEADING_LINE):
        place = f'just above the line "{shorten(below[0])}"' if below else "at the end of the file"
        lines = [HEADING_LINE, "", *lines]
    elif settings.position == "end":
        place = "at the end of the file"
    return task(f"Add these lines {place}, exactly as they are, with their comments:", lines)
