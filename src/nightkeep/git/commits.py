"""Committing chosen files on the current branch, beside an agent that may be committing too."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

import pygit2

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.objects import store_blob, store_commit, store_tree
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import File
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


def commit_files(
    repo: Repo,
    files: Mapping[str, bytes | File | None],
    message: str,
    *,
    amend: bool = False,
    parent: str | None = None,
    staged: Mapping[str, File] | None = None,
) -> str:
    """Commit HEAD's tree plus `files`, unless HEAD is no longer `parent`. Runs no hook.

    The index gets the same files, or for the paths in `staged`, those.
    """
    refuse_mid_operation(repo)
    head = repo.head
    if parent is not None and (head is None or str(head.id) != parent):
        raise RefMoved("HEAD")
    stored = {
        path: store_blob(repo, path, file) if isinstance(file, bytes) else file
        for path, file in files.items()
    }
    tree = store_tree(repo, head.tree if head else None, stored)
    if not amend:
        commit = store_commit(repo, tree, [head.id] if head else [], message)
    elif head:
        commit = store_commit(repo, tree, head.parent_ids, message, env=_author_of(repo, head))
    else:
        raise NightkeepError("there is no commit to amend")

    # The index goes first. Behind the branch, it would make the agent's next commit take this one back.
    before = _staged_files(repo, list(stored))
    stage_files(repo, {**stored, **(staged or {})})
    try:
        move_ref(repo, "HEAD", commit, head, message.partition("\n")[0])
    except NightkeepError:
        if _tip(repo, "HEAD") == (head and head.id):
            stage_files(repo, {path: before.get(path) for path in stored})
        raise
    repo.run(*_NO_HOOKS, "add", "--refresh", "--", *(path for path, file in stored.items() if file))
    return str(commit.id)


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


def staged_file(repo: Repo, path: str) -> File | None:
    return _staged_files(repo, [path]).get(path)


def _staged_files(repo: Repo, paths: list[str]) -> dict[str, File]:
    files = {}
    listing = repo.git("ls-files", "--stage", "-z", "--", *paths) if paths else b""
    for row in os.fsdecode(listing).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        mode, blob, stage = fields.split()
        if stage != "0":
            raise Refusal(f"{path} has an unresolved conflict", "Resolve it and `git add` it.")
        files[path] = File(blob, int(mode, 8))
    return files


def stage_files(repo: Repo, files: Mapping[str, File | None]) -> None:
    rows = "".join(
        f"{file.mode:o} {file.id}\t{path}\0" if file else f"0 {_NO_OBJECT}\t{path}\0"
        for path, file in files.items()
    )
    deadline = time.monotonic() + INDEX_WAIT_SECONDS
    command = (*_NO_HOOKS, "update-index", "-z", "--index-info")
    while (result := repo.run(*command, stdin=os.fsencode(rows))).returncode:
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


def _author_of(repo: Repo, commit: pygit2.Commit) -> dict[str, str]:
    shown = repo.git_text("log", "-1", "--no-show-signature", "--format=%an%n%ae%n%aI", str(commit.id))
    return dict(
        zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), shown.split("\n"), strict=True)
    )
