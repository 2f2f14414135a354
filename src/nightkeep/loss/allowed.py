"""Sorting a file's losses into those that are allowed, those of the agent's housekeeping, and faults."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from nightkeep.git.history import before, commit_ids
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step
from nightkeep.loss.compare import Loss, find_losses
from nightkeep.loss.removals import allowed_by, copies_in, rewrite_subject, unspent
from nightkeep.loss.statements import Statement, statements
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal, entry_hash
from nightkeep.workspace.markers import PROMOTION_MARKER, PROMOTION_TRAILER, REVERT_SIGNS


class SortedLosses(NamedTuple):
    faults: list[Loss]
    pruned: list[Loss]  # by the agent's own housekeeping
    reverted: list[Loss]  # promotions, by `git revert`


def sort_losses(
    change: Change, step: Step, file: MemoryFile, old: Document, new: Document, records: list[Removal]
) -> SortedLosses:
    """Return what one file lost in one step, leaving out what `records` allow."""
    losses = _unrecorded(change, step, file, old, new, records)
    if change.base is not None:
        losses = _own_losses(change, change.base, step, file, losses)
    reverted = _reverted(change, step, file, losses, new)
    pruned = _pruned(change, step, file, losses, old, new)
    groups = SortedLosses([], [], [])
    for loss in losses:
        line = loss.statement.block.line
        group = groups.reverted if line in reverted else groups.pruned if line in pruned else groups.faults
        group.append(loss)
    return groups


def records_for(change: Change, step: Step, path: str) -> list[Removal]:
    """Return the operator's removals for a file, and the automatic ones that this step adds."""
    added = change.added_records(step)
    automatic = [r for r in added if isinstance(r, Removal) and r.automatic and r.path == path]
    return [*(record for record in change.ledger.removals_of(path) if not record.automatic), *automatic]


def _unrecorded(
    change: Change, step: Step, file: MemoryFile, old: Document, new: Document, records: list[Removal]
) -> list[Loss]:
    settings = file.workspace.settings
    losses = find_losses(old, new, settings)
    if not losses or not records:
        return losses
    wanted = {entry_hash(loss.statement.block) for loss in losses}
    losses = find_losses(old, new, settings, allowed_by(unspent(records, step.old, file.path, wanted), new))
    return [] if len(losses) <= _purge_placeholders(change, step, file.path, old) else losses


def _purge_placeholders(change: Change, step: Step, path: str, old: Document) -> int:
    """How many entries a purge of history has reworded, in the `rewrite --redact` that removes them.

    The purge puts a placeholder where the secret was, so the record's hashes no longer match those entries.
    """
    if change.new.commit is None or change.is_uncommitted or change.base or change.only:
        return 0
    subject, added = change.new.message.strip(), change.added_records(step)
    redactions = [r for r in added if isinstance(r, Removal) and r.redacted and r.path == path]
    hashes = {key for r in redactions if subject == rewrite_subject(r.reason) for key in r.entries}
    return len(hashes - copies_in(old).keys()) if hashes else 0


def _own_losses(
    change: Change, base: GitSnapshot, step: Step, file: MemoryFile, losses: list[Loss]
) -> list[Loss]:
    """Of a merge or a force push. What the other line of history lost is checked in its own commits."""
    settings = file.workspace.settings
    shared = base.document_or_empty(file.path)
    in_base = {item.key for item in statements(shared, settings)}
    losses = [loss for loss in losses if loss.cause != "inserted"]
    if change.is_rewind:
        return [loss for loss in losses if loss.statement.key not in in_base]
    lost_by_others = {
        loss.statement.key
        for other in change.steps
        if other is not step
        for view in (settings, settings._replace(mutable_sections=()))  # their status edits too
        for loss in find_losses(shared, other.old.document_or_empty(file.path), view)
    }
    # Both sides may have added the same entries in different orders, and only one order can stand.
    losses = [loss for loss in losses if loss.cause != "moved" or loss.statement.key in in_base]
    return [loss for loss in losses if loss.statement.key not in lost_by_others]


def _pruned(
    change: Change, step: Step, file: MemoryFile, losses: list[Loss], old: Document, new: Document
) -> set[int]:
    removed = {loss.statement.block.line for loss in losses if loss.cause == "removed"}
    if file.role != "memory" or not removed:
        return set()
    earlier, later = (
        side.document_or_empty(file.workspace.diary_path(side)) for side in (step.old, change.new)
    )
    settings = file.workspace.settings
    return settings.profile.pruned_lines(old, new, removed, (earlier, later), settings.load_cap)


def _reverted(change: Change, step: Step, file: MemoryFile, losses: list[Loss], new: Document) -> set[int]:
    """The lines of the promotions that `git revert` took out.

    Writing back an old copy of the file gives the same bytes, so the content alone proves nothing.
    """
    removed = [loss.statement for loss in losses if loss.cause == "removed"]
    markers = (PROMOTION_MARKER.search(item.block.text) for item in removed)
    ids = {marker["id"] for marker in markers if marker and marker["id"] not in new.text}
    if not ids or step.old.commit is None:
        return set()
    repo, said = change.new.repo, _revert_messages(change, step)
    lines: set[int] = set()
    for name in ids if said else ():
        for commit in commit_ids(repo, step.old.commit.id, mentioning=f"{PROMOTION_TRAILER}: {name}"):
            promotion = GitSnapshot.at(repo, commit)
            subject = promotion.message.partition("\n")[0]
            if commit[:7] in said or f'Revert "{subject}"' in said:
                lines.update(_added_by(promotion, file, removed))
    return lines


def _revert_messages(change: Change, step: Step) -> str:
    """The messages of the reverts between the two sides, and of one that is under way."""
    repo, messages = change.new.repo, []
    if change.is_uncommitted and (repo.git_dir / "REVERT_HEAD").exists():
        states = (repo.git_dir / name for name in ("REVERT_HEAD", "MERGE_MSG"))
        messages += [decode(path.read_bytes()) for path in states if path.exists()]
    if change.new.commit and step.old.commit:
        span = (change.new.commit.id, f"^{step.old.commit.id}")
        names = {name for sign in REVERT_SIGNS for name in commit_ids(repo, *span, mentioning=sign)}
        messages += [decode(repo.commit(name).raw_message) for name in names]
    return "\n".join(messages)


def _added_by(commit: GitSnapshot, file: MemoryFile, items: list[Statement]) -> Iterable[int]:
    later, earlier = (
        {item.key for item in statements(side.document_or_empty(file.path), file.workspace.settings)}
        for side in (commit, before(commit))
    )
    return (item.block.line for item in items if item.key in later - earlier)
