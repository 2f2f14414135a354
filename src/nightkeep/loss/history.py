"""Entries that history lost with no record, and that are still missing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import pygit2

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.allowed import Verdict, sort_losses
from nightkeep.loss.change import commit_change
from nightkeep.loss.removals import allowed_by
from nightkeep.loss.statements import Words, statements
from nightkeep.markdown.document import Document
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.ledger import read_ledger


class LostEntry(NamedTuple):
    path: str
    text: str
    commit: str  # the one that lost it


def unrecorded_losses(repo: Repo, workspace: Workspace) -> list[LostEntry]:
    """Newest first."""
    head = GitSnapshot.head(repo)
    path = workspace.memory_path(head)
    current = head.document(path) or Document(b"")
    present = {line for item in statements(current, workspace.settings) for line in item.lines}
    is_recorded = allowed_by(read_ledger(head, skip_damaged=True).removals_of(path), current)
    lost: dict[Words, LostEntry] = {}
    for commit, verdict in losses_in_history(repo, path):
        for item in (loss.statement for loss in verdict.faults):
            is_entry = item.block.kind not in ("heading", "comment") and not item.is_mutable
            if is_entry and not present.issuperset(item.lines) and not is_recorded(item):
                lost.setdefault(item.key, LostEntry(path, item.block.text, commit))
    return list(lost.values())


def losses_in_history(
    repo: Repo, path: str, since: pygit2.Commit | None = None
) -> Iterator[tuple[str, Verdict]]:
    """The guard's verdict on each commit that changed an append-only file, newest first."""
    if repo.head is None:
        return
    stop = [f"^{since.id}"] if since else []
    for name in repo.git_text("rev-list", "--full-history", "HEAD", *stop, "--", path).split():
        change = commit_change(repo, repo.commit(name))._replace(only=frozenset([path]))
        for step in change.steps:
            for file in change.altered_files(step):
                if file.path == path and (old := step.old.document(path)):
                    new = change.new.document(change.successor(step, file)) or Document(b"")
                    yield name, sort_losses(change, step, file, old, new)
