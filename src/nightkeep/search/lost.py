"""What history has taken out of memory files and not given back, for `search --lost`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from nightkeep.git.history import commits_with_changes
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.search.censor import Redactions, censored
from nightkeep.search.passages import Extract, Passage, extract_key, passages_of
from nightkeep.search.ranking import Match
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.settings import Config


def removal_extracts(repo: Repo, config: Config, redactions: Redactions) -> dict[str, dict[str, Extract]]:
    """Return them by workspace, deleted ones included, and by key, the latest removal first."""
    repo.require_history()
    extracts: dict[str, dict[str, Extract]] = defaultdict(dict)
    if repo.head is None:
        return extracts

    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    head_id, at_head = str(repo.head.id), Layout(head, config)
    for path in filter(head.file, uncommitted_paths(repo)):
        if (file := at_head.locate(path)) and file.is_searched:
            key = extract_key(file, head_id.encode() + (working.read(path) or b""))
            load = partial(_removed, head, working, file, redactions)
            extracts[file.workspace.root][key] = Extract(file, load, held_by=head_id)

    located: dict[str, MemoryFile | None] = {}
    # Against one parent, a merge seems to remove all that the other side did. So merges come last.
    for commit in sorted(commits_with_changes(repo, head_id), key=lambda commit: len(commit.parents) > 1):
        for parent, changes in zip(commit.parents, commit.changes, strict=False):
            for path in (path for path, how in changes.items() if how != "A"):
                if path not in located:
                    located[path] = at_head.locate(path) or Layout(
                        GitSnapshot.at(repo, parent), config
                    ).locate(path)
                if (file := located[path]) and file.is_searched:
                    key = extract_key(file, f"{parent} {commit.id}".encode())
                    load = partial(_removed_between, repo, (parent, commit.id), file, redactions)
                    extracts[file.workspace.root][key] = Extract(
                        file, load, commit.id, parent, commit.time.date()
                    )
    return extracts


def still_lost(removed: list[Match], extracts: Mapping[str, Extract], present: set[str]) -> list[Match]:
    """Return them without what was only moved or has come back, and with one removal for each passage."""
    order = {id(extract): rank for rank, extract in enumerate(extracts.values())}
    lost: dict[tuple[str, ...], Match] = {}
    for match in sorted(removed, key=lambda match: order[id(match.extract)]):
        if not present.issuperset(keys := match.passage.keys):
            lost.setdefault(keys, match)
    return list(lost.values())


def _removed_between(
    repo: Repo, commits: tuple[str, str], file: MemoryFile, redactions: Redactions
) -> list[Passage]:
    before, after = (GitSnapshot.at(repo, commit) for commit in commits)
    return _removed(before, after, file, redactions)


def _removed(before: Snapshot, after: Snapshot, file: MemoryFile, redactions: Redactions) -> list[Passage]:
    old, new = (side.document_or_empty(file.path) for side in (before, after))
    if set(old.lines) <= set(new.lines):  # most changes only add, and need no parsing
        return []
    old, new = (censored(side, file.workspace.settings.profile, redactions) for side in (old, new))
    return passages_of(old, missing_from=new)
