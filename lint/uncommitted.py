"""The working files as a change to HEAD."""

from __future__ import annotations

from collections.abc import Sequence

from nightkeep.lint.change import Change, usable_config
from nightkeep.lint.finding import Finding
from nightkeep.lint.judge import LOSS_RULES, judge
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.draft import Draft, uncommitted_paths
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.repository import Repo
from nightkeep.workspace.snapshot import GitSnapshot, WorkingSnapshot


def working_change(repo: Repo) -> Change:
    """Holds the memory files and the ledger. A file that was made a link counts as deleted."""
    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    config = usable_config(head)
    layouts = [Layout(side, config) for side in (head, working)]
    contents = {
        path: None if working.is_link(path) else working.read(path)
        for path in uncommitted_paths(repo)
        if path == LEDGER_PATH
        or any((file := layout.locate(path)) and file.role != "state" for layout in layouts)
    }
    return Change.between([head], Draft(head, contents))


def uncommitted_losses(repo: Repo, paths: Sequence[str] = ()) -> list[Finding]:
    """What the working files at or below `paths` have lost since HEAD."""
    return [
        finding
        for finding in judge(working_change(repo), LOSS_RULES)
        if not paths or any(path == "." or f"{finding.path}/".startswith(f"{path}/") for path in paths)
    ]
