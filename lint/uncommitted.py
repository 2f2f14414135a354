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
from nightkeep.workspace.snapshot import GitSnapshot, is_within
from nightkeep.workspace.working import WorkingSnapshot


def working_contents(repo: Repo) -> dict[str, bytes | None]:
    """Of the memory files and the ledger, where they differ from HEAD. One made a link counts as deleted."""
    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    layouts = [Layout(side, usable_config(head)) for side in (head, working)]
    return {
        path: None if working.is_link(path) else working.read(path)
        for path in uncommitted_paths(repo)
        if path == LEDGER_PATH
        or any((file := layout.locate(path)) and file.role != "state" for layout in layouts)
    }


def working_change(repo: Repo) -> Change:
    head = GitSnapshot.head(repo)
    return Change.between([head], Draft(head, working_contents(repo)))


def uncommitted_losses(repo: Repo, paths: Sequence[str] = ()) -> list[Finding]:
    """What the working files at or below `paths` have lost since HEAD."""
    change = working_change(repo)
    findings = judge(change, LOSS_RULES) if change.steps[0].paths else []
    return [finding for finding in findings if is_within(finding.path, paths)]
