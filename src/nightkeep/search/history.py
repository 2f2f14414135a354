"""What history has taken out of memory files, as sources for the index."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.search.index import Source
from nightkeep.search.passages import Passage, passages_of
from nightkeep.search.sources import SEARCHED_ROLES, Censor, source_key
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.settings import Config


class Change(NamedTuple):
    path: str
    parent: str
    commit: str
    day: date
    is_merge: bool


def removal_sources(repo: Repo, config: Config, censor: Censor) -> dict[str, dict[str, Source]]:
    """By workspace, deleted ones included. Where a passage went more than once, the first source counts."""
    repo.require_history()
    sources: dict[str, dict[str, Source]] = defaultdict(dict)
    if repo.head is None:
        return sources

    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    head_id = str(repo.head.id)
    at_head = Layout(head, config)
    for path in _uncommitted_paths(repo):
        if (file := at_head.locate(path)) and file.role in SEARCHED_ROLES:
            key = source_key(path, head_id.encode() + (working.read(path) or b""))
            load = partial(_removed, head, working, path, censor)
            sources[file.workspace.root][key] = Source(path, None, load, held_by=head_id)

    located: dict[str, MemoryFile | None] = {}
    # Against one parent, a merge seems to remove all that the other side did. So merges come last.
    for change in sorted(changes_in_history(repo), key=lambda change: change.is_merge):
        path, parent, commit, day, _ = change
        if path not in located:
            located[path] = at_head.locate(path) or Layout(GitSnapshot.at(repo, parent), config).locate(path)
        if (file := located[path]) and file.role in SEARCHED_ROLES:
            source = Source(path, None, partial(_removed_by, repo, change, censor), commit, parent, day)
            sources[file.workspace.root][source_key(path, f"{parent} {commit}".encode())] = source
    return sources


def changes_in_history(repo: Repo) -> Iterator[Change]:
    """Each edit or deletion of a file on the way to HEAD, newest first, against each parent."""
    pairs = [
        (commit, parent, date.fromisoformat(day), len(parents) > 1)
        for line in repo.git_text(
            "rev-list", "--topo-order", "--no-commit-header", "--format=%cs %H %P", "HEAD"
        ).splitlines()
        for day, commit, *parents in [line.split()]
        for parent in parents
    ]
    asked = "".join(f"{commit} {parent}\n" for commit, parent, _, _ in pairs)
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--diff-filter=DMT")
    fields = iter(os.fsdecode(repo.git("diff-tree", *options, stdin=asked.encode())).split("\0")[:-1])
    number = -1
    for field in fields:
        if field.startswith(":"):
            commit, parent, day, is_merge = pairs[number]
            yield Change(next(fields), parent, commit, day, is_merge)
        else:
            number += 1


def _uncommitted_paths(repo: Repo) -> list[str]:
    listing = repo.git("diff-index", "-z", "--name-only", "--no-renames", "--diff-filter=DMT", "HEAD", "--")
    return os.fsdecode(listing).split("\0")[:-1]


def _removed_by(repo: Repo, change: Change, censor: Censor) -> list[Passage]:
    before, after = GitSnapshot.at(repo, change.parent), GitSnapshot.at(repo, change.commit)
    return _removed(before, after, change.path, censor)


def _removed(before: Snapshot, after: Snapshot, path: str, censor: Censor) -> list[Passage]:
    old, new = (side.document(path) or Document(b"") for side in (before, after))
    if set(old.lines) <= set(new.lines):  # most changes only add, and need no parsing
        return []
    return passages_of(censor(old), missing_from=censor(new))
