"""The repository's files at one moment, and reading them from a commit or the index.

Paths are relative to the repository's root, which is ".". A file that exists and cannot be read is an
error, never an absent file.
"""

from __future__ import annotations

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import pygit2
from pygit2.enums import AttrCheck, DiffOption, FileMode

from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.repository import FETCH_REMEDY, Repo
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode

MAX_FILE_BYTES = 8 * 1024 * 1024
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

INSTALLED_FOLDERS = frozenset({"node_modules", "site-packages", "skill", "skills"})
_MAX_LINKS = 40  # as in Linux
_WIDE_FOLDER = 200

_Object = TypeVar("_Object", pygit2.Tree, pygit2.Blob)


def join(folder: str, name: str) -> str:
    return name if folder == "." else folder if name == "." else f"{folder}/{name}"


def relative_to(folder: str, path: str) -> str:
    """Return the part of a path that comes after a folder above it."""
    return path if folder == "." else path[len(folder) + 1 :]


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, nearest first."""
    while path != ".":
        path = parent_of(path)
        yield path


def is_within(path: str, places: Sequence[str]) -> bool:
    """Whether a path is at or below one of the places that a user named. Naming none means all."""
    return not places or any(place == "." or f"{path}/".startswith(f"{place}/") for place in places)


class File(NamedTuple):
    id: str  # of the blob as stored
    mode: int

    @property
    def is_link(self) -> bool:
        return self.mode == FileMode.LINK


class Landmarks(NamedTuple):
    links: tuple[str, ...]  # the symbolic ones
    memory_files: tuple[str, ...]  # each MEMORY.md, in any letter case


class Snapshot(ABC):
    repo: Repo

    @abstractmethod
    def children(self, folder: str) -> dict[str, bool]:
        """Each name in a folder, and whether it is a folder itself. Empty if there is no such folder."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """None if there is no such file. Links are followed, but only within the repository."""

    @abstractmethod
    def link_target(self, path: str) -> str | None:
        """Return what a symbolic link holds, or None for anything else."""

    @abstractmethod
    def landmarks(self) -> Landmarks:
        """Return what can make a file memory from afar. Installed packages and skills are not searched."""

    def is_link(self, path: str) -> bool:
        return self.link_target(path) is not None

    def names_backwards(self, folder: str) -> Iterator[str]:
        """Yield a folder's names, the last first. In a commit, those that are not asked for cost nothing."""
        return iter(sorted(self.children(folder), reverse=True))

    def resolve(self, path: str) -> str | None:
        """Return where a path really is, or would be. None if links leave the repository or loop."""
        real, ahead, followed = ".", path.split("/")[::-1], 0
        while ahead:
            name = ahead.pop()
            if name == ".git" or (name, real) == ("..", ".") or followed > _MAX_LINKS:
                return None
            if name == "..":
                real = parent_of(real)
            elif (target := self.link_target(join(real, name or "."))) is None:
                real = join(real, name or ".")
            else:
                if target.startswith("/"):
                    real = "."
                    target = os.path.relpath(target, self.repo.objects.workdir or self.repo.git_dir)
                ahead += target.split("/")[::-1]
                followed += 1
        return real

    def document(self, path: str) -> Document | None:
        data = self.read(path)
        return None if data is None else _document(data, path)

    def document_or_empty(self, path: str) -> Document:
        return self.document(path) or Document(b"", path)

    def text(self, path: str) -> str:
        """Return a file's text, or "" if there is no such file."""
        return decode(self.read(path) or b"")

    def walk(self, folder: str) -> Iterator[str]:
        """Every file at or below a folder, in order."""
        for name, is_folder in sorted(self.children(folder).items()):
            if is_folder:
                yield from self.walk(join(folder, name))
            else:
                yield join(folder, name)


# A commit's new side is the next one's old side.
_document = lru_cache(maxsize=32)(Document)


def refuse_if_large(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES and not path.endswith("ledger.jsonl"):  # it may only grow, and is read in parts
        raise LimitError(
            f"{path} is {size / 2**20:.1f} MiB, over the limit of {MAX_FILE_BYTES // 2**20} MiB a file",
            "Split it, or move the bulk out of the workspace's memory.",
        )


def _load(repo: Repo, object_id: pygit2.Oid | str, kind: type[_Object], path: str) -> _Object:
    found = repo.objects.get(object_id)
    if not isinstance(found, kind):
        raise NightkeepError(f"the content of {path} ({object_id}) is not in this clone", FETCH_REMEDY)
    return found


@lru_cache(maxsize=16)
def _blob(repo: Repo, blob_id: str, path: str) -> bytes:
    if blob_id in repo.objects.odb:
        refuse_if_large(path, repo.objects.odb.read_header(blob_id)[1])
    return _load(repo, blob_id, pygit2.Blob, path).data


@lru_cache(maxsize=20_000)  # the next commit shares nearly all of its trees
def _landmarks(repo: Repo, tree_id: pygit2.Oid) -> Landmarks:
    tree = _load(repo, tree_id, pygit2.Tree, "a folder")
    raw = tree.read_raw()
    if b"120000 " not in raw and b"40000 " not in raw and b" memory.md\0" not in raw.lower():
        return Landmarks((), ())
    links: list[str] = []
    memory_files: list[str] = []
    for item in tree:
        name, mode = os.fsdecode(item.raw_name or b""), item.filemode
        if mode == FileMode.LINK:
            links.append(name)
        if mode == FileMode.TREE and name not in INSTALLED_FOLDERS:
            below = _landmarks(repo, item.id)
            links += (f"{name}/{path}" for path in below.links)
            memory_files += (f"{name}/{path}" for path in below.memory_files)
        elif name.lower() == "memory.md":
            memory_files.append(name)
    return Landmarks(tuple(links), tuple(memory_files))


class GitSnapshot(Snapshot):
    """A commit's tree (none, for the time before the first commit) with `edits` laid over it."""

    def __init__(
        self, repo: Repo, commit: pygit2.Commit | None, edits: Mapping[str, File | None] | None = None
    ) -> None:
        self.repo = repo
        self.commit = commit
        self.edits = edits or {}
        self._trees: dict[str, pygit2.Tree | None] = {}
        self._files: dict[str, File | None] = dict(self.edits)
        self._filtered_folders: dict[str, bool] = {}
        self._listings: dict[str, dict[str, bool]] = {}
        self._edited_names: dict[str, set[str]] = {}
        # These are known not to be empty, without a listing of thousands of notes.
        self._written_folders = {
            above for path in self.edits if self.edits[path] for above in folders_above(path)
        }
        for path in self.edits:
            while path != ".":
                path, name = parent_of(path), posixpath.basename(path)
                self._edited_names.setdefault(path, set()).add(name)

    @classmethod
    def at(cls, repo: Repo, revision: str) -> GitSnapshot:
        return cls(repo, repo.commit(revision))

    @classmethod
    def head(cls, repo: Repo) -> GitSnapshot:
        return cls(repo, repo.head)

    @classmethod
    def staged(cls, repo: Repo) -> GitSnapshot:
        """What `git commit` is about to record.

        git lists the staged paths: it knows the temporary index of `commit -a`, and libgit2 cannot read a
        split or sparse index.
        """
        head = repo.head
        tree = str(head.tree_id) if head else EMPTY_TREE
        listing = repo.git("diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", tree)
        fields = os.fsdecode(listing).split("\0")
        edits: dict[str, File | None] = {}
        for status, path in zip(fields[::2], fields[1::2], strict=False):
            _, mode, _, blob, letter = status.split()
            if letter == "U":
                raise NightkeepError(f"{path} has an unresolved conflict", "Resolve it and `git add` it.")
            edits[path] = None if int(mode, 8) in (0, FileMode.COMMIT) else File(blob, int(mode, 8))
        return cls(repo, head, edits)

    @property
    def commit_id(self) -> str:
        """Empty before the first commit."""
        return str(self.commit.id) if self.commit else ""

    @property
    def message(self) -> str:
        return decode(self.commit.raw_message) if self.commit else ""

    def file(self, path: str) -> File | None:
        if path not in self._files:
            item = self._item(path)
            self._files[path] = (
                File(str(item.id), item.filemode or 0) if isinstance(item, pygit2.Blob) else None
            )
        return self._files[path]

    def children(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            names = {name: isinstance(item, pygit2.Tree) for name, item in self._items(folder).items()}
            for name in self._edited_names.get(folder, ()):
                path = join(folder, name)
                if self.edits.get(path):
                    names[name] = False
                elif path in self._written_folders or self.children(path):
                    names[name] = True
                else:
                    names.pop(name, None)
            self._listings[folder] = names
        return self._listings[folder]

    def names_backwards(self, folder: str) -> Iterator[str]:
        tree = self._tree(folder)
        if tree is None or folder in self._edited_names:
            return super().names_backwards(folder)
        items = (tree[index] for index in reversed(range(len(tree))))
        return (os.fsdecode(item.raw_name or b"") for item in items if item.filemode != FileMode.COMMIT)

    def link_target(self, path: str) -> str | None:
        file = self.file(path)
        return os.fsdecode(_blob(self.repo, file.id, path)) if file and file.is_link else None

    def landmarks(self) -> Landmarks:
        links, memory_files = _landmarks(self.repo, self.commit.tree_id) if self.commit else ((), ())
        edited = [path for path in self.edits if INSTALLED_FOLDERS.isdisjoint(path.split("/")[:-1])]
        named = (path for path in edited if posixpath.basename(path).lower() == "memory.md")
        return Landmarks(
            tuple(sorted(filter(self.is_link, {*links, *edited}))),
            tuple(sorted(filter(self.file, {*memory_files, *named}))),
        )

    def read(self, path: str) -> bytes | None:
        data = self._stored(path)
        if data is None:
            real = self.resolve(path)
            return None if real is None or real == path else self.read(real)
        if driver := self._filter_driver(path):
            data = self._smudged(path, driver)
        if data.startswith(b"\0GITCRYPT\0"):
            raise NightkeepError(f"{path} is encrypted", "Run `git-crypt unlock` first.")
        return data

    def stored_bytes(self, path: str) -> bytes:
        """Return a file's blob as a push would send it: of any size, unfiltered, and no link followed."""
        file = self.file(path)
        return _load(self.repo, file.id, pygit2.Blob, path).data if file else b""

    def paths_changed_from(self, old: GitSnapshot) -> list[str]:
        candidates = {*self._differences(old, "."), *self.edits, *old.edits}
        return sorted(path for path in candidates if self.file(path) != old.file(path))

    def _differences(self, old: GitSnapshot, folder: str) -> Iterator[str]:
        ours, theirs = self._tree(folder), old._tree(folder)
        if ours is not None and theirs is not None:
            if ours.id == theirs.id:
                return
            if len(ours) > _WIDE_FOLDER:
                # libgit2 is quicker on one wide folder, but above it would walk every unchanged subtree.
                for delta in theirs.diff_to_tree(ours, DiffOption.SKIP_BINARY_CHECK).deltas:
                    yield join(folder, os.fsdecode(delta.new_file.raw_path))
                return
        new_items, old_items = self._items(folder), old._items(folder)
        for name in new_items.keys() | old_items.keys():
            sides = [side[name] for side in (new_items, old_items) if name in side]
            if len(sides) == 1 or (sides[0].id, sides[0].filemode) != (sides[1].id, sides[1].filemode):
                yield join(folder, name)
                if any(isinstance(item, pygit2.Tree) for item in sides):
                    yield from self._differences(old, join(folder, name))

    def _items(self, folder: str) -> dict[str, pygit2.Object]:
        items = self._tree(folder) or ()
        return {os.fsdecode(item.raw_name or b""): item for item in items if item.filemode != FileMode.COMMIT}

    def _item(self, path: str) -> pygit2.Object | None:
        tree, name = self._tree(parent_of(path)), path.rpartition("/")[2]
        return tree[name] if tree is not None and name and name in tree else None

    def _tree(self, folder: str) -> pygit2.Tree | None:
        if self.commit is None:
            return None
        if folder not in self._trees:
            if folder == ".":
                self._trees[folder] = _load(self.repo, self.commit.tree_id, pygit2.Tree, folder)
            else:
                item = self._item(folder)
                self._trees[folder] = (
                    _load(self.repo, item.id, pygit2.Tree, folder) if isinstance(item, pygit2.Tree) else None
                )
        return self._trees[folder]

    def _stored(self, path: str) -> bytes | None:
        file = self.file(path)
        return None if file is None or file.is_link else _blob(self.repo, file.id, path)

    def _may_be_filtered(self, folder: str) -> bool:
        if folder not in self._filtered_folders:
            above = (
                b"filter" in self.repo.local_attributes
                if folder == "."
                else self._may_be_filtered(parent_of(folder))
            )
            self._filtered_folders[folder] = above or b"filter" in (
                self._stored(join(folder, ".gitattributes")) or b""
            )
        return self._filtered_folders[folder]

    def _filter_driver(self, path: str) -> str | None:
        """The clean filter (git-crypt, LFS) that stands between this file's text and its blob."""
        if not self._may_be_filtered(parent_of(path)):
            return None
        if self.edits or self.commit is None:
            driver = self.repo.objects.get_attr(path, "filter", AttrCheck.INDEX_ONLY)
        else:
            flags = AttrCheck.INDEX_ONLY | AttrCheck.INCLUDE_COMMIT
            driver = self.repo.objects.get_attr(path, "filter", flags, self.commit.id)
        return driver if isinstance(driver, str) else None

    def _smudged(self, path: str, driver: str) -> bytes:
        config, file = self.repo.objects.config, self.file(path)
        is_set_up = any(f"filter.{driver}.{key}" in config for key in ("smudge", "process"))
        if not file or not is_set_up or self.repo.objects.is_bare:
            raise NightkeepError(
                f"{path} is stored through the git filter '{driver}', which cannot be undone here",
                "Check it in a clone where that filter is set up (for git-crypt: `git-crypt unlock`).",
            )
        required = ("-c", f"filter.{driver}.required=true")
        data = self.repo.git(*required, "cat-file", "--filters", f"--path={path}", file.id)
        refuse_if_large(path, len(data))
        return data


class Draft(GitSnapshot):
    """Nothing is stored, so checking a draft that holds a secret leaves no blob behind."""

    def __init__(self, head: GitSnapshot, contents: Mapping[str, bytes | None]) -> None:
        edits = {
            path: None if data is None else File(str(pygit2.hash(data)), FileMode.BLOB)
            for path, data in contents.items()
        }
        super().__init__(head.repo, head.commit, edits)
        self.contents = contents

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else super().read(path)
