"""A second copy of the history of Claude Code's auto memory, since the first lies inside that folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pygit2

from nightkeep.auto_memory import has_notes, project_name, real
from nightkeep.git.local import has_redacted
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.installation import data_folder
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.ledger import LEDGER_PATH

_BRANCH = "refs/heads/memory"


def place_for(memory: Path) -> Path:
    """Return where the copy goes. It is outside ~/.claude, which people clear out and publish."""
    return data_folder() / "history" / f"{project_name(real(memory)).lstrip('-')}.git"


def newest_commit(memory: Path) -> str | None:
    """Return the last commit that was copied from this folder."""
    if place_for(memory).is_dir():
        with suppress(KeyError):
            return str(Repo(place_for(memory)).objects.references[_BRANCH].target)
    return None


def is_or_was_in_use(memory: Path) -> bool:
    """Return whether an auto memory has notes or a repository, or had a history before it was deleted."""
    return has_notes(memory) or os.path.exists(memory / ".git") or bool(newest_commit(memory))


def update(repo: Repo) -> None:
    """Bring the copy up to HEAD. What a reset dropped stays in its reflog, unless it may hold a secret."""
    if repo.head is None:
        return
    place, copied, keeps_dropped = place_for(repo.root), newest_commit(repo.root), not has_redacted(repo)
    if copied and not keeps_dropped and _has_more(place, copied, repo):
        shutil.rmtree(place)
    elif copied == str(repo.head.id):
        return
    place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not place.exists():
        config = pygit2.init_repository(place, bare=True, initial_head=_BRANCH).config
        config["core.logAllRefUpdates"] = keeps_dropped
        config["gc.reflogExpire"] = config["gc.reflogExpireUnreachable"] = "never"
    _fetch(Repo(place), repo.root, f"+HEAD:{_BRANCH}")


def bring_back(repo: Repo) -> bool:
    """Give a new repository the history that its folder had, if any. No memory file is written."""
    if repo.head or not (commit := newest_commit(repo.root)):
        return False
    _fetch(repo, place_for(repo.root), _BRANCH)
    repo.git("reset", "--quiet", commit)
    for path in (CONFIG_PATH, LEDGER_PATH, ".gitignore"):
        if GitSnapshot.head(repo).file(path) and not os.path.lexists(repo.root / path):
            repo.git("checkout-index", "--", path)
    return True


def _has_more(place: Path, copied: str, repo: Repo) -> bool:
    """Return whether the copy may hold a commit that is not in HEAD's history."""
    return (place / "logs").exists() or repo.run(
        "merge-base", "--is-ancestor", copied, "HEAD"
    ).returncode != 0


def _fetch(repo: Repo, source: Path, refspec: str) -> None:
    repo.git(
        "--git-dir=" + str(repo.git_dir), "fetch", "-q", "--no-tags", "--update-shallow", str(source), refspec
    )
