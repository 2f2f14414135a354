"""Which workspaces, and which moment, a reading command is about."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, is_within
from nightkeep.git.working import WorkingSnapshot
from nightkeep.text.strings import shorten
from nightkeep.workspace.config import ConfigError, read_config, usable_config
from nightkeep.workspace.discovery import Layout, NoWorkspace


def layout_at(repo: Repo, revision: str | None) -> Layout:
    """The working files, or a commit's."""
    if revision is None:
        return Layout(working := WorkingSnapshot(repo), read_config(working))
    return Layout(then := GitSnapshot.at(repo, _commit(repo, revision)), usable_config(then))


def require_listed_workspace(snapshot: GitSnapshot) -> None:
    """Raise on a bad config or a slip in `workspaces:`, which must not read as nothing to check."""
    config = read_config(snapshot)
    if config.workspaces and not Layout(snapshot, config).has_workspace():
        raise ConfigError("no folder in the commit matches `workspaces:`", "Correct the list, or remove it.")


def _commit(repo: Repo, revision: str) -> str:
    if [len(part) for part in revision.split("-") if part.isdigit()] != [4, 2, 2] or len(revision) != 10:
        return revision
    from datetime import date

    try:
        until = f"--until={date.fromisoformat(revision)} 23:59:59"
    except ValueError:
        raise NightkeepError(f"{revision} is not a date", "Write it as YYYY-MM-DD.") from None
    if commit := repo.head and repo.git_text("rev-list", "-1", "--first-parent", until, "HEAD", "--"):
        return str(commit)
    raise NightkeepError(f"this branch has no commit on or before {revision}")


def spellings(repo: Repo, typed: str) -> list[str]:
    """What a typed path may mean: from the current folder, or from the root, as results are printed."""
    meanings = []
    with suppress(NightkeepError):
        meanings.append(repo.relative(typed))
    from_root = posixpath.normpath(typed)
    if not from_root.startswith("/") and from_root.split("/")[0] != "..":
        meanings.append(from_root)
    return meanings


def chosen_roots(repo: Repo, roots: Collection[str], folders: Sequence[str]) -> list[str]:
    """The workspaces named; else the nested one that the current folder is in; else all of them."""
    if not roots:
        raise NoWorkspace
    chosen = []
    for folder in folders:
        named = [root for root in spellings(repo, folder) if root in roots]
        if not named:
            known = shorten(", ".join(sorted(roots)), 300)
            raise NightkeepError(f"{folder} is not a workspace", f"The workspaces here: {known}")
        chosen.append(named[0])
    if not chosen and (here := nested_root_here(repo, roots)):
        return [here]
    return sorted(set(chosen or roots))


def nested_root_here(repo: Repo, roots: Iterable[str]) -> str | None:
    """Return the innermost workspace below the repository's root that the current folder is in."""
    places = spellings(repo, str(repo.folder))
    around = (root for root in roots for here in places if root != "." and is_within(here, [root]))
    return max(around, default=None)
