"""Making commits, beside an agent that may be committing too.

`ObjectStore` writes blobs, trees and commits as `git commit` would. The functions move refs and the index.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, ObjectType

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import EMPTY_TREE, File, GitSnapshot, name_of
from nightkeep.text.strings import decode, encode

INDEX_WAIT_SECONDS = 5.0
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_NO_OBJECT = "0" * 40
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")  # attributes that change the bytes stored
_SETTINGS = r"^(commit\.gpgsign|core\.sharedrepository|user\.(name|email))$"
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
    head: GitSnapshot, new: pygit2.Commit, staged: GitSnapshot, to_stage: Mapping[str, File | None]
) -> None:
    """Move the current branch from `head` to `new`, and the index from `staged` to `to_stage`, or neither.

    Runs no hook. Raises RefMoved if someone has committed meanwhile.
    """
    repo = head.repo
    if repo.head != head.commit:
        raise RefMoved("HEAD")
    # The index goes first: if it lagged behind the branch, the agent's next commit would undo this one.
    stage_files(repo, to_stage)
    try:
        move_ref(repo, "HEAD", new, head.commit, decode(new.raw_message).partition("\n")[0])
    except (NightkeepError, KeyboardInterrupt):
        now = GitSnapshot.head(repo)
        if now.commit != new:
            # Undo what is still staged as it was left above. A file that was committed meanwhile stays so.
            index = GitSnapshot.staged(repo, to_stage)
            ours = [path for path, file in to_stage.items() if index.file(path) == file]
            stage_files(repo, {p: (staged if now.file(p) == head.file(p) else now).file(p) for p in ours})
        raise
    if present := [path for path, file in to_stage.items() if file]:
        repo.run(*_NO_HOOKS, "add", "--refresh", "--", *present)


def move_ref(repo: Repo, name: str, new: pygit2.Commit, old: pygit2.Commit | None, reason: str) -> None:
    """Move a ref from `old` to `new`, or raise RefMoved if it is not at `old`. None means a new ref."""
    expected = str(old.id) if old else _NO_OBJECT
    try:
        repo.git(*_NO_HOOKS, "update-ref", "-m", f"nightkeep: {reason}", name, str(new.id), expected)
    except NightkeepError:
        found = decode(repo.run("rev-parse", "--quiet", "--verify", name).stdout).strip()
        if (found or _NO_OBJECT) != expected:
            raise RefMoved(name) from None
        raise


def refuse_mid_operation(repo: Repo) -> None:
    for name, operation in _OPERATIONS.items():
        if (repo.git_dir / name).exists():
            raise Refusal(
                f"a {operation} is in progress", f"Finish it, or run `git {operation} --abort`, first."
            )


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


class ObjectStore:
    """Writes the objects of one operation. It asks git for the settings once, and after that starts git
    only to convert a file or to sign a commit.
    """

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._attributes: dict[str, dict[str, str | None]] = defaultdict(dict)  # by path, then by name

    def look_up(self, paths: Iterable[str]) -> None:
        """Read the attributes of several files with one git process."""
        if unknown := "".join(f"{path}\0" for path in paths if path not in self._attributes):
            fields = self.repo.git_fields(
                "check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=os.fsencode(unknown)
            )
            for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
                self._attributes[path][name] = None if value in ("unset", "unspecified") else value

    def filter_of(self, path: str) -> str | None:
        """Return the name of the clean filter, such as git-crypt, that git stores this file through."""
        self.look_up([path])
        driver = self._attributes[path]["filter"]
        return None if driver == "set" else driver

    def require_storable(self, path: str) -> None:
        if GitSnapshot.head(self.repo).is_link(path) and (self.repo.root / path).is_symlink():
            raise Refusal(
                f"{path} is a symbolic link, and a commit of its text would replace the link",
                "Put the file itself in the repository.",
            )
        if (driver := self.filter_of(path)) and not self.repo.has_filter(driver, "clean"):
            raise NightkeepError(
                f"{path} must be stored through the git filter '{driver}', which is not set up here",
                "Set that filter up in this clone (for git-crypt: `git-crypt unlock`).",
            )

    def blob(self, path: str, data: bytes) -> File:
        self.require_storable(path)
        current = GitSnapshot.head(self.repo).file(path)
        mode = current.mode if current and not current.is_link else FileMode.BLOB
        may_be_converted = b"\r" in data or any(self._attributes[path].values())
        if not may_be_converted:
            return File(self._write(ObjectType.BLOB, data), mode)
        # libgit2 runs no clean filter, and would store an encrypted file's plain text.
        options = ["-c", "core.safecrlf=false"]
        if driver := self.filter_of(path):
            # Without this, git stores the text unfiltered when the filter fails.
            options += ["-c", f"filter.{driver}.required=true"]
        blob = self.repo.git_text(*options, "hash-object", "-w", "--stdin", f"--path={path}", stdin=data)
        return File(blob, mode)

    def tree(self, base: pygit2.Tree | None, files: Mapping[str, File | None]) -> str:
        """Return the id of `base` with `files` laid over it. None deletes a file."""
        items: dict[str, File | None] = {name_of(item): File.of(item) for item in base or ()}
        below: dict[str, dict[str, File | None]] = defaultdict(dict)  # the files to lay over each subfolder
        for path, file in files.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = file
            else:
                items[name] = file
        for name, inner_files in below.items():
            folder = items.get(name)
            if folder is None or folder.mode == FileMode.TREE:
                tree = self.tree(
                    self.repo.objects[folder.id].peel(pygit2.Tree) if folder else None, inner_files
                )
                items[name] = None if tree == EMPTY_TREE else File(tree, FileMode.TREE)
            elif any(inner_files.values()):
                raise Refusal(
                    f"{name} is committed as a file or link, where a folder is needed", "Rename it."
                )
        # pygit2's TreeBuilder takes no name that is not UTF-8. git sorts a folder as if it ended in a slash.
        rows = {
            os.fsencode(f"{name}/" if file.mode == FileMode.TREE else name): (
                os.fsencode(f"{file.mode:o} {name}\0") + bytes.fromhex(file.id)
            )
            for name, file in items.items()
            if file
        }
        return self._write(ObjectType.TREE, b"".join(rows[key] for key in sorted(rows)))

    def commit(
        self, tree: str, parents: Sequence[pygit2.Oid], message: str, *, author: str | None = None
    ) -> pygit2.Commit:
        """Return a new commit, signed if the user signs commits. `author` is as `git var` spells one."""
        people = {**self._people, **({"author": author} if author else {})}
        text = encode(message.replace("\0", " ").strip() + "\n")
        if not self._is_on("commit.gpgsign"):
            header = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
            header += [f"{role} {person}" for role, person in people.items()]
            return self.repo.commit(self._write(ObjectType.COMMIT, encode("\n".join(header) + "\n\n") + text))
        env: dict[str, str] = {}
        for role, person in people.items():
            name, email, when = person.replace(">", "<").split("<")
            env |= _variables(role, NAME=name, EMAIL=email, DATE=f"@{when.strip()}")
        arguments = ["-S", *(word for parent in parents for word in ("-p", str(parent))), tree]
        options = ("-c", "i18n.commitEncoding=UTF-8")
        return self.repo.commit(self.repo.git_text(*options, "commit-tree", *arguments, stdin=text, env=env))

    def _write(self, kind: ObjectType, data: bytes) -> str:
        if self._is_on("core.sharedrepository"):  # libgit2 would not give the group its permissions
            return self.repo.git_text("hash-object", "-w", "--stdin", "-t", kind.name.lower(), stdin=data)
        return str(self.repo.objects.odb.write(kind, data))

    def _is_on(self, key: str) -> bool:
        return self._settings.get(key, "").lower() not in ("", "false", "no", "off", "0")

    @cached_property
    def _settings(self) -> dict[str, str]:
        """They come from git, since libgit2 does not see `git -c`, nor every conditional include."""
        listing = decode(self.repo.run("config", "-z", "--get-regexp", _SETTINGS).stdout)
        rows = (row.partition("\n") for row in listing.split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in rows}

    @cached_property
    def _people(self) -> dict[str, str]:
        """The author and the committer, with a fallback: an agent may run `git init` and set no identity."""
        name = self._settings.get("user.name") or "nightkeep"
        email = self._settings.get("user.email") or "nightkeep@localhost"
        people = {}
        for role in ("author", "committer"):
            command, fallback = ("var", f"GIT_{role.upper()}_IDENT"), _variables(role, NAME=name, EMAIL=email)
            known = decode(self.repo.run(*command).stdout).removesuffix("\n")
            people[role] = known or self.repo.git_text(*command, env=fallback)
        return people


def _variables(role: str, **values: str) -> dict[str, str]:
    return {f"GIT_{role.upper()}_{name}": value for name, value in values.items()}
