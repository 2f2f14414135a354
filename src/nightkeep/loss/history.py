"""What history lost with no record, and what is still missing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, commit_change, merge_base, working_change
from nightkeep.loss.compare import only_appended
from nightkeep.loss.edits import Versions
from nightkeep.loss.files import (
    LOADED,
    MAX_LOST_FILES,
    NOTES,
    TOPICS,
    count_of_lost,
    lost_files,
    readable,
    settings_for_comparing,
    without_residue,
)
from nightkeep.loss.removals import allowed_by
from nightkeep.loss.sizes import EROSION_DAYS, FileChange, file_changes, not_moved
from nightkeep.loss.statements import Words, statements
from nightkeep.markdown.document import Document
from nightkeep.workspace.discovery import Role, Workspace
from nightkeep.workspace.ledger import read_ledger

RESET_DAYS = 30  # git's own reflog keeps a dropped commit about this long
_MOST_RESETS = 10
_LOOKED_FOR: tuple[Role, ...] = (*NOTES, "topic", *LOADED)
_KEEPS_HISTORY = ("commit", "nightkeep:", "merge ", "cherry-pick", "revert", "clone", "am:")


class LostEntry(NamedTuple):
    path: str
    text: str
    commit: str  # the one that lost it


class LastHolder(NamedTuple):
    """A commit with memory that is now nowhere else, such as a tip that a reset left."""

    commit: str
    entries: dict[str, int]  # how many, by path


def unrecorded_losses(
    repo: Repo, workspace: Workspace, commits: Iterable[str] | None = None
) -> list[LostEntry]:
    """Return the entries of MEMORY.md that went with no record and no new wording, newest first.

    With `commits`, only those are looked at.
    """
    head = GitSnapshot.head(repo)
    path = workspace.memory_path(head)
    current = head.document_or_empty(path)
    present = {line for item in statements(current, workspace.settings) for line in item.lines}
    records = read_ledger(head, skip_damaged=True).removals_of(path)
    is_recorded = allowed_by([record for record in records if not record.automatic], current)
    lost: dict[Words, LostEntry] = {}
    if commits is None:
        commits = commit_ids(repo, "HEAD", paths=[path], every_side=True) if head.commit else ()
    for commit in commits:
        change = commit_change(repo, repo.commit(commit))._replace(only=frozenset([path]))
        for found in (found for step in change.steps for found in file_changes(change, step)):
            for item in found.gone if found.file.path == path and found.faults else ():
                is_fact = item.is_entry and not item.is_mutable
                if is_fact and not present.issuperset(item.lines) and not is_recorded(item):
                    lost.setdefault(item.key, LostEntry(path, item.block.text, commit))
    return list(lost.values())


def files_lost_lately(repo: Repo, *, wipes_only: bool = False) -> Iterator[LastHolder]:
    """Yield the commit before each loss of the last week that is not made good, newest first.

    MEMORY.md is left to `unrecorded_losses`. With `wipes_only`, notes and topic files count only where one
    commit deleted many, since comparing each file that a job rewrites is slow.
    """
    if repo.head is None:
        return
    start, seen = datetime.now(UTC) - timedelta(EROSION_DAYS), set[str]()
    now = cache(lambda: working_change(repo))
    for commit in commit_ids(repo, "HEAD", "--no-merges", since=start):
        change = commit_change(repo, repo.commit(commit))
        old, paths = change.steps[0]
        deleted = frozenset(path for path in paths if not change.new.file(path))
        is_mild = wipes_only and count_of_lost(change._replace(only=deleted)) <= MAX_LOST_FILES
        roles = LOADED if is_mild else _LOOKED_FOR
        if lost := _lost_entries(change._replace(only=frozenset(paths) - seen), roles).keys():
            seen |= lost
            since = Change.between([old], now().new)._replace(only=frozenset(lost))
            if entries := _lost_entries(since, roles):
                yield LastHolder(old.commit_id, entries)


def _lost_entries(change: Change, roles: Collection[Role]) -> dict[str, int]:
    gone = {lost.file.path: lost.gone for lost in lost_files(change, roles)}
    for file in change.altered_files(change.steps[0]):
        if file.is_append_only and file.role != "memory":
            found = FileChange(change, change.steps[0], file)
            gone |= {file.path: found.gone} if found.faults and found.extent.is_wipe else {}
    return {path: sum(1 for item in items if item.is_entry) for path, items in gone.items()}


def dropped_by_resets(repo: Repo) -> list[LastHolder]:
    """Return what resets and rebases of the last RESET_DAYS took off the branch, newest first."""
    tips = list(_abandoned_tips(repo))[:_MOST_RESETS]
    if not tips:
        return []
    now, resets = working_change(repo), []
    for tip in tips:
        base = merge_base([tip, GitSnapshot.head(repo)])
        change = Change.between([tip], now.new, base)._replace(old_config=now.old_config)
        if tip.commit and (entries := {path: count for path, count in _dropped(change) if count}):
            resets.append(LastHolder(tip.commit_id, entries))
    return resets


def _abandoned_tips(repo: Repo) -> Iterator[GitSnapshot]:
    head = repo.head
    if head is None:
        return
    start = (datetime.now(UTC) - timedelta(RESET_DAYS)).timestamp()
    seen = [head.id]
    for move in repo.objects.references[repo.objects.head.name].log():
        if move.committer.time < start:
            break
        if not (move.message or "").startswith(_KEEPS_HISTORY) and move.oid_old in repo.objects:
            old = move.oid_old
            if not any(old == tip or repo.objects.descendant_of(tip, old) for tip in seen):
                seen.append(old)
                yield GitSnapshot.at(repo, str(old))


def _dropped(change: Change) -> Iterator[tuple[str, int]]:
    """Of each file: how many entries the old tip had added, which the new side lacks."""
    step, ledger = change.steps[0], change.ledger
    for found in file_changes(change, step):
        yield found.path, sum(1 for item in found.gone if item.is_entry)
    for file in change.altered_files(step):
        old = readable(step.old, file.path) if file.role in (*NOTES, *TOPICS, *LOADED) else None
        new = readable(change.new, file.path) or Document(b"")
        if (
            not old
            or file.is_append_only
            or only_appended(old.data, new.data)
            or ledger.lets_file_go(file.path, old.data)
        ):
            continue
        shared = change.base and readable(change.base, file.path)
        known = {item.key for item in statements(shared or Document(b""), settings_for_comparing(file))}
        versions = Versions(without_residue(old, file.workspace.settings), new, settings_for_comparing(file))
        added = [item for item in versions.missing if item.is_entry and item.key not in known]
        yield file.path, len(not_moved(versions.gone(added), change, step, file.path, anywhere=True))
