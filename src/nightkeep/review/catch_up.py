"""Finishing what was handed to the agent. `backup` does this after every turn, so it imports little."""

from __future__ import annotations

from contextlib import suppress

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import waiting_edits
from nightkeep.workspace.ledger import read_ledger
from nightkeep.workspace.markers import ids_in
from nightkeep.workspace.transaction import catch_up_ledger
from nightkeep.workspace.writer import exclusive


def commit_applied(repo: Repo) -> list[str]:
    """Commit by itself each promotion or undo that the agent has applied, and return the commits.

    Starts no process when there is none. A fault here must not stall a backup, which then commits those
    lines with the rest, or meets the same fault and names it.
    """
    with exclusive(repo), suppress(NightkeepError):
        catch_up_ledger(repo)
        waiting_edits(repo)  # forgets those that are done, before the agent can change the lines again
        if not repo.objects.head_is_detached and _has_applied(GitSnapshot.head(repo)):
            from nightkeep.review.applying import apply_decisions
            from nightkeep.review.queue import Queue
            from nightkeep.review.rebuild import refuse_if_checked_out

            refuse_if_checked_out(repo)
            return list(apply_decisions(Queue(repo)).values())
    return []


def _has_applied(head: GitSnapshot) -> bool:
    """Whether an accepted promotion has come into a working MEMORY.md, or an undone one has left it."""
    working, changes = WorkingSnapshot(head.repo), set[tuple[str, str]]()
    for workspace in Layout(head, usable_config(head)).workspaces() if head.commit else ():
        old, new = (set(ids_in(side.text(workspace.memory_path(side)))) for side in (head, working))
        changes |= {(name, "accepted") for name in new - old} | {(name, "undone") for name in old - new}
    decisions = read_ledger(head, skip_damaged=True).decisions.values() if changes else ()
    return any((record.id, record.decision) in changes for record in decisions)
