"""Sorting a change's losses into those that are allowed, those of OpenClaw's making, and faults."""

from __future__ import annotations

from typing import NamedTuple

from nightkeep.agents.openclaw.pruning import pruned_lines
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step
from nightkeep.loss.compare import Loss, find_losses
from nightkeep.loss.removals import allowed_by, copies_in, rewrite_subject, unspent
from nightkeep.loss.statements import statements
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal, entry_hash, read_ledger
from nightkeep.workspace.markers import PROMOTION_MARKER, PROMOTION_TRAILER

_EMPTY = Document(b"")


class Verdict(NamedTuple):
    faults: list[Loss]
    pruned: list[Loss]  # by OpenClaw
    reverted: list[Loss]  # one promotion


def sort_losses(change: Change, step: Step, file: MemoryFile, old: Document, new: Document) -> Verdict:
    losses = _unrecorded(change, step, file, old, new)
    if change.base is not None:
        losses = _own_losses(change, change.base, step, file, losses)
    if not losses or _reverts_a_promotion(step.old, file, losses, old, new):
        return Verdict([], [], losses)
    pruned: set[int] = set()
    if file.role == "memory":
        before, after = (
            side.document(file.workspace.diary_path(side)) or _EMPTY for side in (step.old, change.new)
        )
        removed = {loss.statement.block.line for loss in losses if loss.cause == "removed"}
        pruned = pruned_lines(old, new, removed, (before, after), file.workspace.settings.load_cap)
    return Verdict(
        [loss for loss in losses if loss.statement.block.line not in pruned],
        [loss for loss in losses if loss.statement.block.line in pruned],
        [],
    )


def _unrecorded(change: Change, step: Step, file: MemoryFile, old: Document, new: Document) -> list[Loss]:
    settings = file.workspace.settings
    losses = find_losses(old, new, settings)
    records = read_ledger(change.new, skip_damaged=True).removals_of(file.path) if losses else []
    if not records:
        return losses
    wanted = {entry_hash(loss.statement.block) for loss in losses}
    losses = find_losses(old, new, settings, allowed_by(unspent(records, step.old, file.path, wanted), new))

    return [] if len(losses) <= _stand_ins(change, step, records, old) else losses


def _stand_ins(change: Change, step: Step, records: list[Removal], old: Document) -> int:
    """A purge of history leaves other words where a secret was, which the redaction's own commit removes."""
    commit, known = change.new.commit, read_ledger(step.old, skip_damaged=True).records
    if commit is None or change.new.edits or change.base or change.only:
        return 0
    subject = decode(commit.raw_message).strip()
    own = [r for r in records if r.redacted and r not in known and subject == rewrite_subject(r.reason)]
    return len({key for record in own for key in record.entries} - copies_in(old).keys())


def _own_losses(
    change: Change, base: GitSnapshot, step: Step, file: MemoryFile, losses: list[Loss]
) -> list[Loss]:
    """Of a merge or a force push. What the other line of history lost is judged in its own commits."""
    settings = file.workspace.settings
    shared = base.document(file.path) or _EMPTY
    in_base = {item.key for item in statements(shared, settings)}
    losses = [loss for loss in losses if loss.cause != "inserted"]
    if change.is_rewind:
        return [loss for loss in losses if loss.statement.key not in in_base]
    lost_by_others = {
        loss.statement.key
        for other in change.steps
        if other is not step
        for view in (settings, settings._replace(mutable_sections=()))  # their status edits too
        for loss in find_losses(shared, other.old.document(file.path) or _EMPTY, view)
    }
    # Both sides may have added the same entries in different orders, and only one order can stand.
    losses = [loss for loss in losses if loss.cause != "moved" or loss.statement.key in in_base]
    return [loss for loss in losses if loss.statement.key not in lost_by_others]


def _reverts_a_promotion(
    snapshot: GitSnapshot, file: MemoryFile, losses: list[Loss], old: Document, new: Document
) -> bool:
    """Is the change just what `git revert` of one promotion's commit would make?"""
    entries = [loss.statement for loss in losses if loss.statement.block.kind != "heading"]
    markers = [PROMOTION_MARKER.search(entry.block.text) for entry in entries]
    if not markers or not markers[0] or not all(markers) or snapshot.commit is None:
        return False
    if any(loss.cause != "removed" for loss in losses) or copies_in(new) - copies_in(old):
        return False
    repo, lost = snapshot.repo, {loss.statement.key for loss in losses}
    trailer = f"--grep={PROMOTION_TRAILER}: {markers[0]['id']}"
    for name in repo.git_text("rev-list", "--fixed-strings", trailer, str(snapshot.commit.id), "--").split():
        commit = repo.commit(name)
        sides = (GitSnapshot(repo, commit), GitSnapshot(repo, next(iter(commit.parents), None)))
        after, before = (
            {item.key for item in statements(side.document(file.path) or _EMPTY, file.workspace.settings)}
            for side in sides
        )
        added = after - before
        if lost <= added and all(form == "heading" for form, _ in added - lost):
            return True
    return False
