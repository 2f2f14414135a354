"""The repository's files at one moment: in a commit, in the index, in a draft, or on disk.

Paths are relative to the repository's root, which is ".". A file that exists and cannot be read is an
error, never an absent file.
"""

from __future__ import annotations

import errno
import os
import re
import stat
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar, cast

import pygit2
from pygit2.enums import AttrCheck, FileMode

from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.repository import FETCH_REMEDY, Repo
from nightkeep.markdown.document import Document, shared_document
from nightkeep.text.strings import decode

MAX_FILE_BYTES = 8 * 1024 * 1024
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

INSTALLED_FOLDERS = frozenset({"node_modules", "site-packages", "skill", "skills"})
_BASELINE_SIGNS = (".git/codex-baseline-version", "raw_memories.md")  # older releases lack the first
_TREE_ROW = re.compile(rb"(?s)[^\0]+\0.{20}")  # a mode and a name, then the object's id
_MAX_LINKS = 40  # as in Linux

_Object = TypeVar("_Object", pygit2.Tree, pygit2.Blob)
_Method = TypeVar("_Method", bound=Callable[..., object])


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


def is_memory_md(path: str) -> bool:
    """Return whether a file is called MEMORY.md, in any letter case."""
    return f"/{path}".lower().endswith("/memory.md")


def is_installed(path: str) -> bool:
    """Return whether a file is part of an installed package or skill."""
    return not INSTALLED_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_within(path: str, places: Sequence[str]) -> bool:
    """Whether a path is at or below one of the places that a user named. Naming none means all."""
    return not places or any(place == "." or f"{path}/".startswith(f"{place}/") for place in places)


class File(NamedTuple):
    id: str  # of the blob as stored
    mode: int

    @classmethod
    def of(cls, item: pygit2.Object) -> File:
        return cls(str(item.id), item.filemode or 0)

    @property
    def is_link(self) -> bool:
        return self.mode == FileMode.LINK


def remembered(method: _Method) -> _Method:
    """Cache the results of a method of one argument, for as long as its object lives."""

    def remembering(self: object, argument: object) -> object:
        results, key = vars(self).setdefault("_remembered", {}), (method, argument)
        if key not in results:
            results[key] = method(self, argument)
        return results[key]

    return cast(_Method, remembering)


class Snapshot(ABC):
    repo: Repo

    @abstractmethod
    def children(self, folder: str) -> dict[str, bool]:
        """Return each name in a folder, and whether it is a folder itself. A missing folder is empty."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing. Links are followed within the repository."""

    @abstractmethod
    def link_target(self, path: str) -> str | None:
        """Return what a symbolic link holds, or None for anything else."""

    @abstractmethod
    def landmarks(self) -> Iterable[str]:
        """Return every symbolic link and every MEMORY.md, and perhaps some other paths.

        These can make a file in a distant folder memory. Installed packages and skills are not searched.
        """

    def is_link(self, path: str) -> bool:
        return self.link_target(path) is not None

    def names_backwards(self, folder: str) -> Iterator[str]:
        """Yield a folder's names in reverse order, which puts the latest notes first."""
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

    def read_or_empty(self, path: str) -> bytes:
        return self.read(path) or b""

    def document(self, path: str) -> Document | None:
        data = self.read(path)
        return None if data is None else shared_document(data, path)

    def document_or_empty(self, path: str) -> Document:
        return self.document(path) or Document(b"", path)

    def text(self, path: str) -> str:
        """Return a file's text, or "" if there is no such file."""
        return decode(self.read_or_empty(path))

    def walk(self, folder: str) -> Iterator[str]:
        """Yield every file at or below a folder, in order."""
        for name, is_folder in sorted(self.children(folder).items()):
            if is_folder:
                yield from self.walk(join(folder, name))
            else:
                yield join(folder, name)


def refuse_if_large(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES and not path.endswith("ledger.jsonl"):  # the ledger can never be shortened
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


def name_of(item: pygit2.Object) -> str:
    return os.fsdecode(item.raw_name or b"")


def _raw(tree: pygit2.Tree) -> bytes:
    """git knows the empty tree without storing it, and then it cannot be read."""
    return tree.read_raw() if len(tree) else b""


@lru_cache(maxsize=20_000)  # the next commit shares nearly all of its trees
def _landmarks(repo: Repo, tree_id: pygit2.Oid) -> list[str]:
    tree = _load(repo, tree_id, pygit2.Tree, "a folder")
    # The raw tree is searched first for a link's mode, a folder's mode or the name. That spares the commit
    # hook a Python object for each file of the repository.
    raw = _raw(tree).lower()
    if b"120000 " not in raw and b"40000 " not in raw and b" memory.md\0" not in raw:
        return []
    paths: list[str] = []
    for item in tree:
        name = name_of(item)
        if item.filemode == FileMode.TREE and name not in INSTALLED_FOLDERS:
            paths += (f"{name}/{path}" for path in _landmarks(repo, item.id))
        elif item.filemode == FileMode.LINK or is_memory_md(name):
            paths.append(name)
    return paths


class GitSnapshot(Snapshot):
    """A commit's tree with `edits` laid over it. With no commit, it is the time before the first one."""

    def __init__(
        self, repo: Repo, commit: pygit2.Commit | None, edits: Mapping[str, File | None] | None = None
    ) -> None:
        self.repo = repo
        self.commit = commit
        self.edits = edits or {}  # None deletes a file
        # For each folder, the paths right inside it that are edited, or that lead to an edit.
        self._edited_in: dict[str, set[str]] = defaultdict(set)
        for path in self.edits:
            for inside, folder in pairwise([path, *folders_above(path)]):
                self._edited_in[folder].add(inside)

    @classmethod
    def at(cls, repo: Repo, revision: str) -> GitSnapshot:
        return cls(repo, repo.commit(revision))

    @classmethod
    def head(cls, repo: Repo) -> GitSnapshot:
        return cls(repo, repo.head)

    @classmethod
    def staged(cls, repo: Repo, paths: Collection[str] = ()) -> GitSnapshot:
        """Return what `git commit` is about to record.

        git lists the staged paths: it knows the temporary index of `commit -a`, and libgit2 cannot read a
        split or sparse index. A command that is about to stage some `paths` names them, and is then refused
        only for a conflict in one of those.
        """
        head = repo.head
        tree = str(head.tree_id) if head else EMPTY_TREE
        fields = repo.git_fields(
            "diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", tree, "--", *paths
        )
        edits: dict[str, File | None] = {}
        for status, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob, letter = status.split()
            if letter == "U":
                error = Refusal if paths else NightkeepError
                raise error(f"{path} has an unresolved conflict", "Resolve it and `git add` it.")
            edits[path] = None if int(mode, 8) in (0, FileMode.COMMIT) else File(blob, int(mode, 8))
        return cls(repo, head, edits)

    @property
    def commit_id(self) -> str:
        """Empty before the first commit."""
        return str(self.commit.id) if self.commit else ""

    @property
    def message(self) -> str:
        return decode(self.commit.raw_message) if self.commit else ""

    @property
    def parents(self) -> list[GitSnapshot]:
        """The commits that it was made on. The first commit of all was made on an empty one."""
        commits = self.commit.parents if self.commit else []
        return [GitSnapshot(self.repo, commit) for commit in commits] or [GitSnapshot(self.repo, None)]

    @remembered
    def file(self, path: str) -> File | None:
        if path in self.edits:
            return self.edits[path]
        item = self._item(path)
        return File.of(item) if isinstance(item, pygit2.Blob) else None

    @remembered
    def children(self, folder: str) -> dict[str, bool]:
        items = (item for item in self._tree(folder) if item.filemode != FileMode.COMMIT)
        names = {name_of(item): isinstance(item, pygit2.Tree) for item in items}
        for path in self._edited_in[folder]:
            name = relative_to(folder, path)
            if self.file(path) or self.children(path):
                names[name] = not self.file(path)
            else:
                names.pop(name, None)
        return names

    def names_backwards(self, folder: str) -> Iterator[str]:
        """Read only the names that are asked for, since the commit hook needs a few of thousands."""
        if self._edited_in[folder]:
            return super().names_backwards(folder)
        tree = self._tree(folder)
        return (name_of(tree[index]) for index in reversed(range(len(tree))))

    def link_target(self, path: str) -> str | None:
        file = self.file(path)
        return os.fsdecode(self.stored_bytes(path)) if file and file.is_link else None

    def landmarks(self) -> Iterable[str]:
        edited = (path for path in self.edits if not is_installed(path))
        committed = _landmarks(self.repo, self.commit.tree_id) if self.commit else []
        return {*committed, *edited}

    def read(self, path: str) -> bytes | None:
        file = self.file(path)
        if file is None or file.is_link:
            real = self.resolve(path)
            return None if real is None or real == path else self.read(real)
        data = _blob(self.repo, file.id, path)
        if driver := self._filter_driver(path):
            data = self._smudged(path, file, driver)
        if data.startswith(b"\0GITCRYPT\0"):
            raise NightkeepError(f"{path} is encrypted", "Run `git-crypt unlock` first.")
        return data

    def stored_bytes(self, path: str) -> bytes:
        """Return a file's blob as a push would send it: of any size, unfiltered, and no link followed."""
        file = self.file(path)
        return _load(self.repo, file.id, pygit2.Blob, path).data if file else b""

    @lru_cache(maxsize=4)  # noqa: B019  several parts of a check ask this
    def paths_changed_from(self, old: GitSnapshot) -> list[str]:
        candidates = {*self.edits, *old.edits, *self._committed_changes(old, ".")}
        return sorted(path for path in candidates if self.file(path) != old.file(path))

    def _committed_changes(self, old: GitSnapshot, folder: str) -> Iterator[str]:
        """Yield the paths below a folder that differ. libgit2's diff would walk the equal folders too."""
        ours, theirs = self._tree(folder), old._tree(folder)
        if ours.id != theirs.id:
            rows = set(_TREE_ROW.findall(_raw(ours))).symmetric_difference(_TREE_ROW.findall(_raw(theirs)))
            for mode, _, name in {row[:-21].partition(b" ") for row in rows}:
                yield (path := join(folder, os.fsdecode(name)))
                if mode.lstrip(b"0").startswith(b"4"):  # a folder
                    yield from self._committed_changes(old, path)

    def _item(self, path: str) -> pygit2.Object | None:
        tree, name = self._tree(parent_of(path)), path.rpartition("/")[2]
        return tree[name] if name and name in tree else None

    @remembered
    def _tree(self, folder: str) -> pygit2.Tree:
        """Return a folder as it is committed. One that is not there is the empty tree."""
        if folder == "." and self.commit:
            return _load(self.repo, self.commit.tree_id, pygit2.Tree, folder)
        item = self.commit and self._item(folder)
        return _load(self.repo, item.id if isinstance(item, pygit2.Tree) else EMPTY_TREE, pygit2.Tree, folder)

    def _filter_driver(self, path: str) -> str | None:
        """Return the clean filter (git-crypt, LFS) that stands between this file's text and its blob."""
        # libgit2 reads the index to find an attribute, which fails if the index is split or sparse.
        # So it is asked only if some attributes file mentions a filter.
        attributes = (self.stored_bytes(join(folder, ".gitattributes")) for folder in folders_above(path))
        if b"filter" not in self.repo.local_attributes + b"".join(attributes):
            return None
        if self.edits or self.commit is None:
            driver = self.repo.objects.get_attr(path, "filter", AttrCheck.INDEX_ONLY)
        else:
            flags = AttrCheck.INDEX_ONLY | AttrCheck.INCLUDE_COMMIT
            driver = self.repo.objects.get_attr(path, "filter", flags, self.commit.id)
        return driver if isinstance(driver, str) else None

    def _smudged(self, path: str, file: File, driver: str) -> bytes:
        if not self.repo.has_filter(driver, "smudge") or self.repo.objects.is_bare:
            raise NightkeepError(
                f"{path} is stored through the git filter '{driver}', which cannot be undone here",
                "Check it in a clone where that filter is set up (for git-crypt: `git-crypt unlock`).",
            )
        data = self.repo.smudged(path, driver, file.id)
        refuse_if_large(path, len(data))
        return data


class Draft(GitSnapshot):
    """A commit with some files' contents replaced, in memory.

    Nothing is stored, so checking a draft that holds a secret leaves no blob behind.
    """

    def __init__(self, head: GitSnapshot, contents: Mapping[str, bytes | None]) -> None:
        edits = {
            path: None if data is None else File(str(pygit2.hash(data)), FileMode.BLOB)
            for path, data in contents.items()
        }
        super().__init__(head.repo, head.commit, edits)
        self.contents = contents

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else super().read(path)


class WorkingSnapshot(Snapshot):
    """The files on disk, tracked or not. Nested repositories and linked folders are not entered."""

    def __init__(self, repo: Repo, *, enters_repositories: bool = False) -> None:
        self.repo = repo
        self._enters_repositories = enters_repositories
        # Strings, since pathlib would be most of the time of a warm search or lint.
        self._top = os.path.join(repo.root.resolve(), "")

    def children(self, folder: str) -> dict[str, bool]:
        return {item.name: item.is_dir(follow_symlinks=False) for item in self._items(folder)}

    def _items(self, folder: str) -> list[os.DirEntry[str]]:
        location = self._top + folder
        if os.path.islink(location) or not os.path.isdir(location):
            return []
        if folder != "." and not self._enters_repositories and self.is_repository(folder):
            return []
        with os.scandir(location) as items:
            return [item for item in items if item.name != ".git"]

    def is_repository(self, folder: str) -> bool:
        return os.path.lexists(f"{self._top}{folder}/.git") and not self._is_a_baseline(folder)

    def _is_a_baseline(self, folder: str) -> bool:
        """Return whether a folder's .git is Codex's, which it makes anew at each run and keeps nothing in."""
        return any(os.path.lexists(f"{self._top}{folder}/{sign}") for sign in _BASELINE_SIGNS)

    def files_behind(self, listed: str) -> list[str]:
        """Return the files that a path from git's list of untracked ones stands for.

        git names only the folder of a baseline, until one file in it is tracked.
        """
        if not listed.endswith("/") or self.is_repository(listed[:-1]):
            return [listed]
        return [path for path in self.walk(listed[:-1]) if not self.repo.is_ignored(path)]

    def link_target(self, path: str) -> str | None:
        return os.readlink(self._top + path) if os.path.islink(self._top + path) else None

    def landmarks(self, folder: str = ".") -> Iterable[str]:
        for item in self._items(folder) if os.access(self._top + folder, os.R_OK) else ():
            if item.is_dir(follow_symlinks=False):
                path = join(folder, item.name)
                if item.name not in INSTALLED_FOLDERS and not self.is_left_out(path):
                    yield from self.landmarks(path)
            elif item.is_symlink() or is_memory_md(item.name):
                yield join(folder, item.name)

    def is_left_out(self, folder: str) -> bool:
        """Return whether git has none of a folder: another repository, or ignored and untracked."""
        return self.is_repository(folder) or (
            self.repo.is_ignored(f"{folder}/") and folder not in self._tracked_folders
        )

    @cached_property
    def _tracked_folders(self) -> set[str]:
        return {folder for path in self.repo.git_fields("ls-files", "-z") for folder in folders_above(path)}

    def read(self, path: str) -> bytes | None:
        if (real := self.resolve(path)) is None:
            return None
        try:
            status = os.stat(self._top + real)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                return None
            raise
        if not stat.S_ISREG(status.st_mode):
            return None
        refuse_if_large(path, status.st_size)
        with open(self._top + real, "rb", buffering=0) as file:
            return file.read()
