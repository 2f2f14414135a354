"""Moving branches and the index, beside an agent that may be committing too."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from pathlib import Path

import pygit2

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import File, GitSnapshot
from nightkeep.text.strings import decode

INDEX_WAIT_SECONDS = 5.0
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_NO_OBJECT = "0" * 40
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class RefMoved(NightkeepError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} moved while nightkeep was working, so it was left alone", "Run this again.")


def advance_head(
    head: GitSnapshot, new: pygit2.Commit, staged: Mapping[str, File], to_stage: Mapping[str, File | None]
) -> None:
    """Move the current branch from `head` to `new`, and the index from `staged` to `to_stage`, or neither.

    Runs no hook. Raises RefMoved if someone has committed meanwhile.
    """
    repo = head.repo
    if _tip(repo, "HEAD") != (head.commit and head.commit.id):
        raise RefMoved("HEAD")
    # The index goes first. Behind the branch, it would make the agent's next commit take this one back.
    stage_files(repo, to_stage)
    try:
        move_ref(repo, "HEAD", new, head.commit, decode(new.raw_message).partition("\n")[0])
    except (NightkeepError, KeyboardInterrupt):
        if _tip(repo, "HEAD") == new.id:
            raise
        now, still_staged = GitSnapshot.head(repo), staged_files(repo, list(to_stage))
        ours = [path for path, file in to_stage.items() if still_staged.get(path) == file]
        earlier = {p: staged.get(p) if now.file(p) == head.file(p) else now.file(p) for p in ours}
        stage_files(repo, earlier)
        raise
    if present := [path for path, file in to_stage.items() if file]:
        repo.run(*_NO_HOOKS, "add", "--refresh", "--", *present)


def move_ref(repo: Repo, name: str, new: pygit2.Commit, old: pygit2.Commit | None, reason: str) -> None:
    """Compare and swap. None stands for a ref that does not exist."""
    expected = str(old.id) if old else _NO_OBJECT
    try:
        repo.git(*_NO_HOOKS, "update-ref", "-m", f"nightkeep: {reason}", name, str(new.id), expected)
    except NightkeepError:
        if _tip(repo, name) != (old and old.id):
            raise RefMoved(name) from None
        raise


def refuse_mid_operation(repo: Repo) -> None:
    for name, operation in _OPERATIONS.items():
        if (repo.git_dir / name).exists():
            raise Refusal(
                f"a {operation} is in progress", f"Finish it, or run `git {operation} --abort`, first."
            )


def staged_files(repo: Repo, paths: list[str]) -> dict[str, File]:
    """Return the index's version of each path that has one. A conflict is refused."""
    files = {}
    listing = repo.git("ls-files", "--stage", "-z", "--", *paths) if paths else b""
    for row in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        mode, blob, stage = fields.split()
        if stage != "0":
            raise Refusal(f"{path} has an unresolved conflict", "Resolve it and `git add` it.")
        files[path] = File(blob, int(mode, 8))
    return files


def stage_files(repo: Repo, files: Mapping[str, File | None], *, index: Path | None = None) -> None:
    """Put stored files into git's index, or into the index file named."""
    env = {"GIT_INDEX_FILE": str(index)} if index else {}
    rows = "".join(
        f"{file.mode:o} {file.id}\t{path}\0" if file else f"0 {_NO_OBJECT}\t{path}\0"
        for path, file in files.items()
    )
    deadline = time.monotonic() + INDEX_WAIT_SECONDS
    command = (*_NO_HOOKS, "update-index", "-z", "--index-info")
    while (result := repo.run(*command, stdin=os.fsencode(rows), env=env)).returncode:
        complaint = decode(result.stderr).partition("\n")[0]
        if "index.lock" not in complaint or time.monotonic() > deadline:
            raise NightkeepError(
                f"git could not update its index: {complaint}",
                "If no git command is running, delete .git/index.lock. Then run this again.",
            )
        time.sleep(0.05)


def _tip(repo: Repo, name: str) -> pygit2.Oid | None:
    try:
        return repo.objects.revparse_single(name).id
    except (KeyError, pygit2.GitError):
        return None
