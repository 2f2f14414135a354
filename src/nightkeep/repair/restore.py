"""Bringing back what the working files and the index have lost."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nightkeep.agents.openclaw.residue import residue_lines
from nightkeep.errors import Refusal
from nightkeep.git.commits import stage_files
from nightkeep.git.objects import store_blob
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.loss.allowed import sort_losses
from nightkeep.loss.change import Change, working_change
from nightkeep.loss.compare import find_losses
from nightkeep.loss.history import losses_in_history
from nightkeep.loss.notes import lost_notes
from nightkeep.loss.removals import allowed_by, unspent
from nightkeep.loss.statements import Statement
from nightkeep.markdown.document import Document
from nightkeep.repair.put_back import PutBack, put_back
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import LEDGER_PATH, dropped_records, entry_hash, read_ledger, with_lines
from nightkeep.workspace.writer import write_file


class Repair(NamedTuple):
    """It is a function of the file's bytes, since the agent may write again before it is applied."""

    path: str
    workspace: str
    mend: Callable[[bytes], PutBack]


def repairs_for(change: Change, *, may_reorder: bool) -> Iterator[Repair]:
    """For each file of the change's new side that lacks something which its first parent had."""
    step = change.steps[0]
    if LEDGER_PATH in step.paths:
        old_ledger = step.old.read(LEDGER_PATH) or b""
        if dropped_records(old_ledger, change.new.read(LEDGER_PATH) or b""):
            yield Repair(LEDGER_PATH, ".", lambda data: _whole_ledger(old_ledger, data))
    for file in change.altered_files(step):
        if file.is_append_only and (repair := _entries_repair(change, file, may_reorder)):
            yield repair
    for note in lost_notes(change, step):
        if not note.file.is_append_only:
            yield _note_repair(change, note.file, note.old)


def uncommitted_repairs(change: Change) -> list[Repair]:
    """For a draft on HEAD, in the order in which to apply them."""
    repo = change.new.repo
    repairs = list(repairs_for(change, may_reorder=True))
    # An entry that was staged and then wiped is in no commit yet. A staged edit, though, is no source.
    if repairs and not repo.git("ls-files", "--unmerged") and (staged := GitSnapshot.staged(repo)).edits:
        sound = {repair.path for repair in repairs} - {repair.path for repair in staged_repairs(staged)}
        from_index = repairs_for(Change.between([staged], change.new), may_reorder=True)
        repairs = [*(repair for repair in from_index if repair.path in sound), *repairs]
    return repairs


def working_repairs(repo: Repo, since: GitSnapshot | None) -> list[Repair]:
    change = working_change(repo)
    repairs = uncommitted_repairs(change)
    if since is not None:
        earlier = Change.between([since], change.new)._replace(old_config=change.old_config)
        repairs += repairs_for(earlier, may_reorder=False)
    return repairs


def staged_repairs(staged: GitSnapshot) -> list[Repair]:
    return list(
        repairs_for(Change.between([GitSnapshot(staged.repo, staged.commit)], staged), may_reorder=True)
    )


def mended(repairs: list[Repair], data: bytes) -> PutBack:
    entries: list[str] = []
    for repair in repairs:
        data, more = repair.mend(data)
        entries += more
    return PutBack(data, entries)


def mend_working_file(repo: Repo, repairs: list[Repair], *, force: bool) -> None:
    """All of one file's repairs."""
    path, workspace, _ = repairs[0]
    if WorkingSnapshot(repo).is_link(path):
        raise Refusal(
            f"{path} is now a symbolic link", "Delete the link, then run `nightkeep restore` again."
        )
    write_file(repo, workspace, path, lambda data: mended(repairs, data).data, force=force)


def mend_staged_file(repo: Repo, repair: Repair) -> None:
    data = repair.mend(GitSnapshot.staged(repo).read(repair.path) or b"").data
    stage_files(repo, {repair.path: store_blob(repo, repair.path, data)})


def _whole_ledger(old: bytes, new: bytes) -> PutBack:
    dropped = dropped_records(old, new)
    return PutBack(with_lines(new, dropped), dropped)


def _entries_repair(change: Change, file: MemoryFile, may_reorder: bool) -> Repair | None:
    step, settings = change.steps[0], file.workspace.settings
    path = change.successor(step, file)
    old, new = step.old.document(file.path), change.new.document(path) or Document(b"")
    if old is None:
        return None
    faults = {loss.statement for loss in sort_losses(change, step, file, old, new).faults}
    if not faults:
        return None
    # What the guard lets go stays gone: removals on the record, reverted promotions, OpenClaw's pruning.
    excused = {loss.statement for loss in find_losses(old, new, settings) if loss.cause != "moved"} - faults
    if not may_reorder:
        excused |= _let_go_since(change, file, faults)
    records = read_ledger(change.new, skip_damaged=True).removals_of(file.path)
    wanted = {entry_hash(item.block) for item in faults}
    is_recorded = allowed_by(unspent(records, step.old, file.path, wanted), new)

    def may_go(statement: Statement) -> bool:
        return statement in excused or is_recorded(statement)

    return Repair(
        path,
        file.workspace.root,
        lambda data: put_back(old, Document(data, path), settings, may_go, may_reorder=may_reorder),
    )


def _let_go_since(change: Change, file: MemoryFile, lost: set[Statement]) -> set[Statement]:
    """Those that a commit in between removed with the guard's leave, which the two ends do not show."""
    repo = change.new.repo
    since = change.steps[0].old.commit
    verdicts = [verdict for _, verdict in losses_in_history(repo, file.path, since)]
    allowed = {loss.statement.key for verdict in verdicts for loss in (*verdict.pruned, *verdict.reverted)}
    faulted = {loss.statement.key for verdict in verdicts for loss in verdict.faults}
    return {item for item in lost if item.key in allowed - faulted and item.block.kind != "heading"}


def _note_repair(change: Change, file: MemoryFile, old: Document) -> Repair:
    settings = file.workspace.settings._replace(mutable_sections=(), position="anywhere")
    residue = residue_lines(old)
    records = read_ledger(change.new, skip_damaged=True).removals_of(file.path)
    is_recorded = allowed_by(records, change.new.document(file.path) or Document(b""))

    def may_go(statement: Statement) -> bool:
        return residue.issuperset(range(statement.block.line, statement.block.end + 1)) or is_recorded(
            statement
        )

    return Repair(
        file.path,
        file.workspace.root,
        lambda data: put_back(old, Document(data, file.path), settings, may_go, may_reorder=False),
    )
