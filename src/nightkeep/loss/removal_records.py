"""Removals that the ledger records: making such a record, and honouring one."""

from collections.abc import Callable, Iterable

from nightkeep.delta.diff import Loss, diff
from nightkeep.delta.statements import Statement
from nightkeep.markdown.document import Document
from nightkeep.workspace.config import Settings
from nightkeep.workspace.ledger import Removal, copies_in, entry_hash


def find_losses(old: Document, new: Document, settings: Settings) -> list[Loss]:
    """Return what the guard would hold against this edit of an append-only file, if no record allowed it."""
    return diff(old, new, settings.mutable_sections, settings.position == "end").losses


def removal_record(
    path: str, old: Document, new: Document, settings: Settings, reason: str, *, redacted: bool = False
) -> Removal | None:
    """Return the ledger record that permits this edit, or None if nothing was removed.

    It stores how many copies of each entry remain, so permitting a move does not permit a deletion.
    """
    staying = copies_in(new)
    hashes = [entry_hash(loss.statement.block) for loss in find_losses(old, new, settings)]
    if redacted:
        hashes += copies_in(old) - staying
    if not hashes:
        return None
    return Removal(path, {key: staying[key] for key in hashes}, reason, redacted)


def rewrite_subject(reason: str) -> str:
    return f"Rewrite memory: {reason}"


def allowed_by(records: Iterable[Removal], new: Document) -> Callable[[Statement], bool]:
    """Return a test of whether the records let a statement leave, given the copies that `new` keeps."""
    staying = {key: count for record in records for key, count in record.entries.items()}
    copies = copies_in(new if staying else None)

    def may_go(statement: Statement) -> bool:
        key = entry_hash(statement.block)
        return key in staying and copies[key] >= staying[key]

    return may_go
