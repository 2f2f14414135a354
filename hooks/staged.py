"""Judging what `git commit` or `git merge` is about to record."""

from __future__ import annotations

import os

from nightkeep.lint.catalog import read_config
from nightkeep.lint.change import Change
from nightkeep.lint.finding import Report
from nightkeep.workspace.config import CONFIG_PATH, ConfigError
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.repository import Repo
from nightkeep.workspace.snapshot import GitSnapshot
from nightkeep.workspace.text import plural


def check_staged(repo: Repo, rule_names: tuple[str, ...] = ()) -> Report:
    staged = GitSnapshot.staged(repo)
    require_listed_workspace(staged)
    parents = [GitSnapshot.head(repo), *(GitSnapshot.at(repo, name) for name in _merge_heads(repo))]
    change = Change.between(parents, staged, merge_base(parents))
    paths = memory_paths(change)
    if not paths:
        return Report([], "the staged change, which touches no memory file")

    from nightkeep.lint.judge import judge  # the rules are most of a hook's start-up

    findings = judge(change, rule_names)
    if change.is_merge:
        from nightkeep.hooks.history import incoming_losses

        findings += incoming_losses(change, rule_names)
    return Report(
        findings,
        f"{plural(len(paths), 'memory file')} in the staged {'merge' if change.is_merge else 'change'}",
    )


def require_listed_workspace(snapshot: GitSnapshot) -> None:
    """A bad config, or a slip in `workspaces:`, must not read as nothing to check."""
    config = read_config(snapshot)
    if config.workspaces and not Layout(snapshot, config).has_workspace():
        raise ConfigError("no folder in the commit matches `workspaces:`", "Correct the list, or remove it.")


def memory_paths(change: Change) -> set[str]:
    """The changed paths that any rule cares about."""
    sides = [change.new, *(step.old for step in change.steps)]
    layouts = [Layout(side, change.old_config) for side in sides]
    own_files = (LEDGER_PATH, CONFIG_PATH)
    paths = {path for step in change.steps for path in step.paths}
    return {path for path in paths if path in own_files or any(layout.locate(path) for layout in layouts)}


def merge_base(parents: list[GitSnapshot]) -> GitSnapshot | None:
    """None for an ordinary commit; empty for unrelated histories."""
    if len(parents) < 2:
        return None
    repo = parents[0].repo
    base = repo.objects.merge_base_many([parent.commit.id for parent in parents if parent.commit])
    return GitSnapshot(repo, None if base is None else repo.commit(base))


def _merge_heads(repo: Repo) -> list[str]:
    merge_head = repo.git_dir / "MERGE_HEAD"
    if merge_head.exists():
        return merge_head.read_text().split()
    # `git merge` runs its hook before it writes that file, and names what it merges in the environment.
    return [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
