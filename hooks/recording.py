"""Committing files together with the ledger records that account for them."""

from __future__ import annotations

from collections.abc import Mapping

from nightkeep.workspace.commits import commit_files
from nightkeep.workspace.draft import Draft
from nightkeep.workspace.ledger import LEDGER_PATH, Record, with_records
from nightkeep.workspace.snapshot import GitSnapshot
from nightkeep.workspace.writer import write_file


def commit_on_record(
    head: GitSnapshot,
    files: Mapping[str, bytes | None],
    records: list[Record],
    message: str,
    *,
    amend: bool = False,
) -> str:
    if records:
        files = {**files, LEDGER_PATH: with_records(Draft(head, files).read(LEDGER_PATH), records)}
    parent = str(head.commit.id) if head.commit else None
    commit = commit_files(head.repo, files, message, amend=amend, parent=parent)
    if records:
        # Only now: a record left behind by a commit that failed would let the next one through.
        write_file(head.repo, ".", LEDGER_PATH, lambda ledger: with_records(ledger, records))
    return commit
