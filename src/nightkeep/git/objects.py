"""Blobs, trees and commits, made as `git commit` would make them. Nothing here moves a ref."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import EMPTY_TREE, File, GitSnapshot
from nightkeep.text.strings import decode, encode

_KINDS: dict[int, str] = {FileMode.TREE: "tree", FileMode.COMMIT: "commit"}


@lru_cache(maxsize=256)
def filter_of(repo: Repo, path: str) -> str | None:
    """The name of the clean filter, such as git-crypt, that git would store this file through."""
    driver = repo.git_text("check-attr", "-z", "filter", "--", path).split("\0")[2]
    return None if driver in ("unspecified", "unset", "set") else driver


def store_blob(repo: Repo, path: str, data: bytes) -> File:
    """Through git, since libgit2 runs no clean filter and would store an encrypted file's plain text."""
    current = GitSnapshot.head(repo).file(path)
    if current and current.is_link:
        raise Refusal(
            f"{path} is a symbolic link, and a commit of its text would replace the link",
            "Put the file itself in the repository.",
        )
    options = ["-c", "core.safecrlf=false"]
    if driver := filter_of(repo, path):
        # Without this, git stores the text unfiltered when the filter is missing or fails.
        options += ["-c", f"filter.{driver}.required=true"]
        if not any(f"filter.{driver}.{key}" in repo.objects.config for key in ("clean", "process")):
            raise NightkeepError(
                f"{path} must be stored through the git filter '{driver}', which is not set up here",
                "Set that filter up in this clone (for git-crypt: `git-crypt unlock`).",
            )
    blob = repo.git_text(*options, "hash-object", "-w", "--stdin", f"--path={path}", stdin=data)
    return File(blob, current.mode if current else FileMode.BLOB)


def store_tree(repo: Repo, base: pygit2.Tree | None, files: Mapping[str, File | None]) -> str:
    """`base` with `files` laid over it. None deletes a file."""
    found = {os.fsdecode(item.raw_name or b""): item for item in base or ()}
    items: dict[str, File | None] = {
        name: File(str(item.id), item.filemode or 0) for name, item in found.items()
    }
    below: dict[str, dict[str, File | None]] = {}
    for path, file in files.items():
        name, _, rest = path.partition("/")
        if rest:
            below.setdefault(name, {})[rest] = file
        else:
            items[name] = file
    for name, inner_files in below.items():
        folder = found.get(name)
        if not isinstance(folder, pygit2.Tree):
            if items.get(name) and any(inner_files.values()):
                raise Refusal(
                    f"{name} is committed as a file or link, where a folder is needed", "Rename it."
                )
            folder = None
        if (tree := store_tree(repo, folder, inner_files)) != EMPTY_TREE:
            items[name] = File(tree, FileMode.TREE)
        elif folder is not None and name not in files:
            items[name] = None
    # pygit2's TreeBuilder takes no name that is not UTF-8.
    rows = "".join(
        f"{file.mode:o} {_KINDS.get(file.mode, 'blob')} {file.id}\t{name}\0"
        for name, file in items.items()
        if file
    )
    return repo.git_text("mktree", "-z", "--missing", stdin=os.fsencode(rows))


def store_commit(
    repo: Repo,
    tree: str,
    parents: Sequence[pygit2.Oid],
    message: str,
    *,
    env: Mapping[str, str] | None = None,
) -> pygit2.Commit:
    """Signed if the user signs commits. `env` may set git's author variables."""
    signing, identity = _commit_setup(repo)
    arguments = [*signing, *(word for parent in parents for word in ("-p", str(parent))), tree]
    text = encode(message.replace("\0", " ").strip() + "\n")
    commit = repo.git_text(
        "-c",
        "i18n.commitEncoding=UTF-8",
        "commit-tree",
        *arguments,
        stdin=text,
        env=identity | {**(env or {})},
    )
    return repo.commit(commit)


@lru_cache(maxsize=1)
def _commit_setup(repo: Repo) -> tuple[list[str], dict[str, str]]:
    signs = repo.git_text("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    identity = {}
    for role in ("AUTHOR", "COMMITTER"):
        # OpenClaw runs `git init` and sets no identity.
        if repo.run("var", f"GIT_{role}_IDENT").returncode:
            name = decode(repo.run("config", "user.name").stdout).strip()
            email = decode(repo.run("config", "user.email").stdout).strip()
            identity[f"GIT_{role}_NAME"] = name or "nightkeep"
            identity[f"GIT_{role}_EMAIL"] = email or "nightkeep@localhost"
    return ["-S"] if signs else [], identity


def is_signed_by(repo: Repo, commit: pygit2.Commit, public_keys: Sequence[str]) -> bool:
    from shutil import which  # few repositories list signers
    from tempfile import TemporaryDirectory

    # git would also accept any OpenPGP key that this machine happens to know.
    if not (commit.gpg_signature[0] or b"").startswith(b"-----BEGIN SSH SIGNATURE-----"):
        return False
    if not which("ssh-keygen"):
        raise NightkeepError("cannot verify signatures without ssh-keygen", "Install OpenSSH.")
    with TemporaryDirectory() as folder:
        allowed = Path(folder, "allowed_signers")
        allowed.write_text("".join(f"operator {' '.join(key.split()[:2])}\n" for key in public_keys))
        options = ("-c", f"gpg.ssh.allowedSignersFile={allowed}", "-c", "gpg.ssh.program=ssh-keygen")
        return repo.run(*options, "verify-commit", str(commit.id)).returncode == 0
