"""Which workspaces, and which moment, a reading command is about."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from nightkeep.errors import NightkeepError
from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot, is_within
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.strings import shorten
from nightkeep.workspace.config import ConfigError, read_config, usable_config
from nightkeep.workspace.discovery import Layout, NoWorkspace


def layout_at(repo: Repo, revision: str | None) -> Layout:
    """Return the layout of the working files, or of the commit or day that `revision` names."""
    if revision is None:
        return Layout(working := WorkingSnapshot(repo), read_config(working))
    return Layout(then := GitSnapshot.at(repo, _commit(repo, revision)), usable_config(then))


def require_listed_workspace(snapshot: GitSnapshot) -> None:
    """Raise on a bad config or a slip in `workspaces:`, which must not read as nothing to check."""
    config = read_config(snapshot)
    if config.workspaces and not Layout(snapshot, config).has_workspace():
        raise ConfigError("no folder in the commit matches `workspaces:`", "Correct the list, or remove it.")


def _commit(repo: Repo, revision: str) -> str:
    """Return a revision as it is, or for a day, the last commit that the branch had on that day."""
    if not re.fullmatch(ISO_DATE, revision):
        return revision
    try:
        until = datetime.fromisoformat(f"{revision} 23:59:59").astimezone()
    except (ValueError, OverflowError):
        raise NightkeepError(f"{revision} is not a date", "Write it as YYYY-MM-DD.") from None
    if commits := commit_ids(repo, "HEAD", until=until, first_parent=True, limit=1):
        return commits[0]
    raise NightkeepError(f"this branch has no commit on or before {revision}")


def spellings(repo: Repo, typed: str) -> list[str]:
    """Return what a typed path may mean: from the current folder or, as in results, from the root."""
    meanings = []
    with suppress(NightkeepError):
        meanings.append(repo.relative(typed))
    from_root = posixpath.normpath(typed)
    if from_root.split("/")[0] not in ("", ".."):
        meanings.append(from_root)
    return meanings


def chosen_roots(repo: Repo, roots: Collection[str], folders: Sequence[str]) -> list[str]:
    """Return the workspaces named; else the nested one that the current folder is in; else all of them."""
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
