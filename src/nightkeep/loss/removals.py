"""Removals that the ledger records: making such a record, and honouring one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.compare import find_losses
from nightkeep.loss.statements import Statement
from nightkeep.markdown.document import Document
from nightkeep.workspace.ledger import Removal, entry_hash, read_ledger
from nightkeep.workspace.settings import Settings


def copies_in(document: Document | None) -> Counter[str]:
    return Counter(map(entry_hash, document.blocks if document else ()))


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


def unspent(records: list[Removal], old: GitSnapshot, path: str, wanted: set[str]) -> list[Removal]:
    """The records without the entries that went and were then written again: those are protected anew."""
    earlier = read_ledger(old, skip_damaged=True).removals_of(path)
    doubtful = [record for record in records if record in earlier and wanted & record.entries.keys()]
    if not doubtful or old.commit is None:
        return records
    now = copies_in(old.document(path))
    spent: dict[int, set[str]] = {id(record): set() for record in doubtful}
    for version in versions_of(old.repo, path, old.commit.id):
        ledger = read_ledger(version, skip_damaged=True).records
        doubtful = [record for record in doubtful if record in ledger]
        if not doubtful:
            break
        written_since = now - copies_in(version.document(path))
        for record in doubtful:
            spent[id(record)].update(written_since)
    return [
        record._replace(
            entries={k: n for k, n in record.entries.items() if k not in spent.get(id(record), ())}
        )
        for record in records
    ]
