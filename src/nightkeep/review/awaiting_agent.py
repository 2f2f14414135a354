"""Every change that waits for the agent to make it, as one message for each file."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.agents import trust_of
from nightkeep.agents.profile import Trust
from nightkeep.errors import Refusal
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.promotions import ids_in
from nightkeep.review.placement import HEADING_LINE, entry_line, span_of, with_promotion
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.sections import section_for
from nightkeep.review.tidying import undone
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import encode, printable, shorten
from nightkeep.workspace.config import Settings
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import (
    HandOver,
    agents_name,
    edit_task,
    forget_edits,
    quotable_lines,
    request,
    task,
    waiting_edits,
)
from nightkeep.workspace.markers import has_left
from nightkeep.workspace.scope import nested_root_here


class WaitingHandOver(NamedTuple):
    workspace: str
    path: str
    additions: list[str]  # the ids of accepted proposals
    removals: list[str]  # the ids of undone ones
    trust: Trust
    message: str  # safe to print, and exact: do not mask or escape it again


def waiting_hand_overs(queue: Queue) -> list[WaitingHandOver]:
    """Return those of `restore`, `rewrite`, `trim` and fixes in the order they were made, then decisions."""
    repo, tasks = queue.repo, defaultdict(list)
    with exclusive(repo):
        for item in waiting_edits(repo):
            tasks[item.workspace, item.edit.path].append(edit_task(item.edit))
    additions, removals = (
        defaultdict[str, list[str]](list),
        defaultdict[str, list[str]](list),
    )  # the ids, by file
    for root, workspace in queue.workspaces.items():
        for path, (data, accepted, taken_back) in _tidyings(queue, root).items():
            additions[path] += accepted
            removals[path] += taken_back
            tasks[root, path].append(edit_task(Edit(path, queue.working.read(path) or b"", data)))
        memory = queue.working_memory(root)
        if unwritten := queue.unwritten(root):
            additions[memory.path] += [proposal.id for proposal in unwritten]
            tasks[root, memory.path] += _adding(memory, unwritten, workspace.settings)
        lines = []
        for name in dict.fromkeys(ids_in(memory.text)):
            if (
                queue.state(name) == "undone"
                and not queue.is_tidying(name)
                and (span := span_of(memory, name))
            ):
                removals[memory.path].append(name)
                lines += quotable_lines(memory.data)[span[0] - 1 : span[-1]]
        if lines:
            instruction = "Delete these lines. Their removal is recorded, so the commit will pass:"
            tasks[root, memory.path].append(task(instruction, lines))
    return [
        WaitingHandOver(
            root,
            path,
            additions[path],
            removals[path],
            trust_of(repo, root, path),
            request(agents_name(repo, root, path), steps),
        )
        for (root, path), steps in tasks.items()
    ]


def _tidyings(queue: Queue, root: str) -> dict[str, tuple[bytes, list[str], list[str]]]:
    """Return what each working file is to become, with the ids of what is accepted and undone in it."""
    files: dict[str, tuple[bytes, list[str], list[str]]] = {}
    for tidying in queue.untidied(root):
        data, accepted, taken_back = files.get(
            tidying.path, (queue.working.read(tidying.path) or b"", [], [])
        )
        files[tidying.path] = tidying.applied(data), [*accepted, tidying.proposal.id], taken_back
    for name, record in queue.history.removals.items():
        if (
            name in queue.history.kept
            and queue.state(name) == "undone"
            and queue.find(name).workspace == root
        ):
            data, accepted, taken_back = files.get(
                record.path, (queue.working.read(record.path) or b"", [], [])
            )
            if has_left(Document(data), record):
                new = undone(data, record, queue.head, queue.workspace(root))
                files[record.path] = new, accepted, [*taken_back, name]
    return files


def hand_overs_here(repo: Repo, *, cancel: bool = False) -> list[WaitingHandOver]:
    """Return all of them, or in a workspace below the root only its own.

    `cancel` first calls off those that are no decision on a proposal.
    """
    queue = Queue(repo)
    root = nested_root_here(repo, queue.workspaces) or "."
    if cancel:
        with exclusive(repo):
            forget_edits(repo, lambda item: root in (".", item.workspace))
    return [item for item in waiting_hand_overs(queue) if root in (".", item.workspace)]


def message_here(repo: Repo) -> str:
    """Return the messages for this workspace's agent, which must get no other's."""
    queue = Queue(repo)
    waiting, root = waiting_hand_overs(queue), nested_root_here(repo, queue.workspaces) or "."
    own = [item for item in waiting if item.workspace == root or len(queue.workspaces) == 1]
    if not own:
        others = " or ".join(dict.fromkeys(item.workspace for item in waiting))
        remedy = f"Run this in {others}, with `nightkeep -C DIR`." if others else ""
        raise Refusal("no message is waiting for this workspace's agent", remedy)
    if stale := next((item for item in own if item.trust == "stale"), None):
        raise HandOver(stale.path, stale.message, is_stale=True)
    return "\n\n".join(item.message for item in own)


def _adding(memory: Document, additions: list[Proposal], settings: Settings) -> Iterator[str]:
    """Yield a step for each section that is to get promotions."""
    by_section = defaultdict(list)
    for proposal in additions:
        by_section[section_for(proposal.text, memory, settings)].append(proposal)
    for section, proposals in by_section.items():
        yield _adding_to(section, memory, proposals, settings)


def _adding_to(section: Node | None, memory: Document, additions: list[Proposal], settings: Settings) -> str:
    """Return the step that asks for promotions, under one of the file's own headings or else under ours.

    It names the place that nightkeep would use, in words that stay true if the agent writes meanwhile.
    """
    lines = quotable_lines(encode("\n".join(entry_line(proposal, settings) for proposal in additions)))
    new = Document(with_promotion(memory.data, additions[0], settings))
    below = new.text.partition(entry_line(additions[0], settings))[2].strip().partition("\n")[0]
    place = f'at the end of the section "{HEADING_LINE}"'
    if section:
        heading = shorten(mask_secrets(memory.lines[section.block.line - 1]))
        place = f'at the end of the list right under "{printable(heading)}"'
    elif settings.profile.delimiter:
        place = "at the end of the file, each as an entry of its own"
    elif new.lines.count(HEADING_LINE) > memory.lines.count(HEADING_LINE):
        place = f'just above the line "{shorten(mask_secrets(below))}"' if below else "at the end of the file"
        lines = [HEADING_LINE, "", *lines]
    elif settings.position == "end":
        place = "at the end of the file"
    return task(f"Add these lines {place}, exactly as they are, with their comments:", lines)
