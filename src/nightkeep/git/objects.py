"""Blobs, trees and commits, made as `git commit` would make them. Nothing here moves a ref."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, ObjectType

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import EMPTY_TREE, File, GitSnapshot
from nightkeep.text.strings import decode, encode

_CONVERSIONS = {"filter", "ident", "working-tree-encoding"}
_LINE_END_CONVERSIONS = {"text", "eol", "crlf"}
_SETTINGS = r"^(commit\.gpgsign|core\.(autocrlf|sharedrepository)|user\.(name|email))$"


class ObjectStore:
    """Writes the objects of one operation. It asks git for the settings once, and after that starts git
    only to convert a file or to sign a commit.
    """

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._attributes: dict[str, dict[str, str]] = {}

    def look_up(self, paths: Iterable[str]) -> None:
        """Read the attributes of several files with one git process."""
        unknown: dict[str, dict[str, str]] = {path: {} for path in paths if path not in self._attributes}
        if unknown:
            names = os.fsencode("".join(f"{path}\0" for path in unknown))
            listing = self.repo.git("check-attr", "--all", "-z", "--stdin", stdin=names)
            fields = os.fsdecode(listing).split("\0")
            for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
                if value != "unset":
                    unknown[path][name] = value
            self._attributes |= unknown

    def filter_of(self, path: str) -> str | None:
        """Return the name of the clean filter, such as git-crypt, that git stores this file through."""
        self.look_up([path])
        driver = self._attributes[path].get("filter")
        return None if driver == "set" else driver

    def require_storable(self, path: str) -> None:
        if GitSnapshot.head(self.repo).is_link(path) and (self.repo.root / path).is_symlink():
            raise Refusal(
                f"{path} is a symbolic link, and a commit of its text would replace the link",
                "Put the file itself in the repository.",
            )
        driver, config = self.filter_of(path), self.repo.objects.config
        if driver and not any(f"filter.{driver}.{key}" in config for key in ("clean", "process")):
            raise NightkeepError(
                f"{path} must be stored through the git filter '{driver}', which is not set up here",
                "Set that filter up in this clone (for git-crypt: `git-crypt unlock`).",
            )

    def blob(self, path: str, data: bytes) -> File:
        self.require_storable(path)
        current = GitSnapshot.head(self.repo).file(path)
        mode = current.mode if current and current.mode != FileMode.LINK else FileMode.BLOB
        if not self._is_converted(path, data):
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
            if (tree := self.tree(folder, inner_files)) != EMPTY_TREE:
                items[name] = File(tree, FileMode.TREE)
            elif folder is not None and name not in files:
                items[name] = None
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

    def _is_converted(self, path: str, data: bytes) -> bool:
        names = self._attributes[path].keys()
        if names & _CONVERSIONS:
            return True
        return b"\r" in data and (bool(names & _LINE_END_CONVERSIONS) or self._is_on("core.autocrlf"))

    def _is_on(self, key: str) -> bool:
        return self._settings.get(key, "").lower() not in ("", "false", "no", "off", "0")

    @cached_property
    def _settings(self) -> dict[str, str]:
        """From git, since libgit2 does not see `git -c`, nor every conditional include."""
        listing = decode(self.repo.run("config", "-z", "--get-regexp", _SETTINGS).stdout)
        rows = (row.partition("\n") for row in listing.split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in rows}

    @cached_property
    def _people(self) -> dict[str, str]:
        """The author and the committer. An agent may run `git init` and set no identity."""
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


def is_signed_by(repo: Repo, commit: pygit2.Commit, public_keys: Sequence[str]) -> bool:
    """Return whether one of these SSH keys signed the commit."""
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
