"""Checking what `git commit` or `git merge` is about to record."""

import os

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint import Report, by_credential
from nightkeep.loss.change import Change, merge_base
from nightkeep.text.strings import plural
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, locate_in
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.scope import require_listed_workspace


def check_staged(repo: Repo, rule_names: tuple[str, ...] = ()) -> Report:
    """Return what the staged change introduces; for a merge, also what the commits it brings in have lost."""
    change = staged_change(repo)
    paths = memory_paths(change)
    if not paths:
        return Report([], "the staged change, which touches no memory file")

    from nightkeep.lint.runner import check_change  # the rules are most of a hook's start-up

    findings = check_change(change, rule_names)
    if change.is_merge:
        from nightkeep.hooks.commits import incoming_losses

        findings += incoming_losses(change, rule_names)
    files = plural(len(paths - {LEDGER_PATH} or paths), "memory file")
    return Report(
        by_credential(findings), f"{files} in the staged {'merge' if change.is_merge else 'change'}"
    )


def staged_change(repo: Repo) -> Change:
    staged = GitSnapshot.staged(repo)
    require_listed_workspace(staged)
    parents = [GitSnapshot.head(repo), *(GitSnapshot.at(repo, name) for name in _merge_heads(repo))]
    return Change.between(parents, staged, merge_base(parents))


def memory_paths(change: Change) -> set[str]:
    """The changed paths that any rule cares about."""
    sides = [change.new, *(step.old for step in change.steps)]
    layouts = [Layout(side, change.old_config) for side in sides]
    own_files = (LEDGER_PATH, CONFIG_PATH)
    paths = {path for step in change.steps for path in step.paths}
    links = {path for path in paths if any(side.is_link(path) for side in sides)}  # `memory` may be one
    return links | {path for path in paths if path in own_files or locate_in(layouts, path)}


def _merge_heads(repo: Repo) -> list[str]:
    merge_head = repo.git_dir / "MERGE_HEAD"
    if merge_head.exists():
        return merge_head.read_text().split()
    # `git merge` runs its hook before it writes that file, and names what it merges in the environment.
    return [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
