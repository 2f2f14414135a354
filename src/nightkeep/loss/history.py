"""What history lost with no record, and what is still missing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, commit_change, merge_base, working_change
from nightkeep.loss.compare import only_appended
from nightkeep.loss.edits import Versions
from nightkeep.loss.files import LOADED, NOTES, TOPICS, freely_edited, readable, without_residue
from nightkeep.loss.removals import allowed_by
from nightkeep.loss.sizes import file_changes, not_moved
from nightkeep.loss.statements import Words, statements
from nightkeep.markdown.document import Document
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.ledger import read_ledger

RESET_DAYS = 30  # git's own reflog keeps a dropped commit about this long
_MOST_RESETS = 10
_KEEPS_HISTORY = ("commit", "nightkeep:", "merge ", "cherry-pick", "revert", "clone", "am:")


class LostEntry(NamedTuple):
    path: str
    text: str
    commit: str  # the one that lost it


class Reset(NamedTuple):
    """A tip that the branch was moved away from, with memory that is now nowhere else."""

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


def dropped_by_resets(repo: Repo) -> list[Reset]:
    """Return what resets and rebases of the last RESET_DAYS took off the branch, newest first."""
    tips = list(_abandoned_tips(repo))[:_MOST_RESETS]
    if not tips:
        return []
    now, resets = working_change(repo), []
    for tip in tips:
        base = merge_base([tip, GitSnapshot.head(repo)])
        change = Change.between([tip], now.new, base)._replace(old_config=now.old_config)
        if tip.commit and (entries := {path: count for path, count in _dropped(change) if count}):
            resets.append(Reset(str(tip.commit.id), entries))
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
        known = {item.key for item in statements(shared or Document(b""), freely_edited(file))}
        versions = Versions(without_residue(old, file.workspace.settings), new, freely_edited(file))
        added = [item for item in versions.missing if item.is_entry and item.key not in known]
        yield file.path, len(not_moved(versions.gone(added), change, step, file.path, anywhere=True))
