"""What `status` reads from history: entries that were lost, and commits that are not pushed."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from hashlib import sha256
from tempfile import NamedTemporaryFile

import pygit2

from nightkeep.git.history import commit_ids
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.installation import code_stamp
from nightkeep.loss.history import LastHolder, files_lost_lately, unrecorded_losses
from nightkeep.secrets.scan import mask_secrets
from nightkeep.status.results import MissingEntry, Upstream
from nightkeep.text.strings import encode
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, Workspace


def missing_entries(repo: Repo, workspace: Workspace, *, is_hooked: bool) -> list[MissingEntry]:
    """Return the entries that MEMORY.md lost with no record, newest first."""
    repo.require_history()
    head = GitSnapshot.head(repo)
    if head.commit is None:
        return []
    suspects = _Suspects(repo, workspace.memory_path(head))
    lost = unrecorded_losses(repo, workspace, suspects.up_to(head.commit))
    suspects.keep(head.commit, [entry.commit for entry in lost])
    earlier = _commits_before_set_up(repo, is_hooked) if lost else set()
    return [MissingEntry(e.path, mask_secrets(e.text), e.commit, e.commit in earlier) for e in lost]


def recent_wipes(repo: Repo) -> list[LastHolder]:
    """Return where to find the other files that were wiped, with no record, since the guard was set up."""
    wipes = list(files_lost_lately(repo, wipes_only=True))
    return [wipe for wipe in wipes if GitSnapshot.at(repo, wipe.commit).file(CONFIG_PATH)]


class _Suspects:
    """The commits that may have lost an entry of one file. Each run remembers those that did."""

    def __init__(self, repo: Repo, path: str) -> None:
        self._repo, self._path = repo, path
        self._name = sha256(encode(path)).hexdigest()
        self._code = sha256(encode(code_stamp())).hexdigest()

    def up_to(self, head: pygit2.Commit) -> list[str]:
        """Return them, newest first."""
        with suppress(OSError, ValueError, KeyError, pygit2.GitError):  # a damaged cache only costs time
            code, tip, *earlier = (
                (self._repo.common_dir / "nightkeep/status" / self._name).read_text().split()
            )
            if code == self._code and (str(head.id) == tip or self._repo.objects.descendant_of(head.id, tip)):
                return [*self._removing_lines(head.id, f"^{tip}"), *earlier]
        return self._removing_lines(head.id)

    def keep(self, head: pygit2.Commit, commits: list[str]) -> None:
        with suppress(OSError):  # so does a read-only repository
            folder = self._repo.private_dir("status")
            with NamedTemporaryFile("w", dir=folder, delete=False) as file:
                file.write("\n".join([self._code, str(head.id), *dict.fromkeys(commits)]))
            os.replace(file.name, folder / self._name)

    def _removing_lines(self, *revisions: object) -> list[str]:
        options = (
            "--full-history",
            "--format=%x00%H",
            "--numstat",
            "--no-renames",
            "--no-show-signature",
            "--no-follow",
        )
        log = self._repo.git_text("log", *options, *map(str, revisions), "--", self._path)
        # After its id come the lines added and removed, except for a merge.
        return [fields[0] for fields in map(str.split, log.split("\0")[1:]) if fields[2:3] != ["0"]]


def _commits_before_set_up(repo: Repo, is_hooked: bool) -> set[str]:
    """Most histories are full of edits from before the guard, and those need nobody's attention."""
    if touching := commit_ids(repo, "HEAD", paths=[CONFIG_PATH]):
        return set(commit_ids(repo, f"{touching[-1]}^@"))
    if is_hooked and not (repo.root / CONFIG_PATH).exists():  # such a guard has left no sign of when it came
        return set()
    return set(commit_ids(repo, "HEAD"))


def upstream_of(head: Layout) -> Upstream | None:
    """Return how the branch stands against the branch that it is pushed to, or None if there is none."""
    repo = head.snapshot.repo
    upstream = last_pushed(repo)
    if upstream is None or repo.head is None:
        return None
    ours, theirs = commit_ids(repo, "HEAD", f"^{upstream.name}"), commit_ids(repo, upstream.name, "^HEAD")
    base = repo.objects.merge_base(repo.head.id, upstream.target)
    changed = GitSnapshot.head(repo).paths_changed_from(
        GitSnapshot(repo, repo.commit(base) if base else None)
    )
    days = int(time.time() - repo.commit(ours[-1]).commit_time) // 86_400 if ours else 0
    return Upstream(
        upstream.shorthand, len(ours), len(theirs), list(filter(head.locate, changed)), max(days, 0)
    )
