"""Committing files together with the ledger records that account for them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import RefMoved, commit_files, staged_file
from nightkeep.git.objects import store_blob
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.workspace.ledger import LEDGER_PATH, Record, parse_ledger, read_ledger, stamped, with_records
from nightkeep.workspace.writer import write_file

_ATTEMPTS = 10


def commit_on_record(
    head: GitSnapshot,
    files: Mapping[str, bytes | None],
    records: Sequence[Record],
    message: str,
    *,
    amend: bool = False,
) -> str:
    records = stamped(records)
    if records:
        files = {**files, LEDGER_PATH: with_records(Draft(head, files).read(LEDGER_PATH), records)}
    parent = str(head.commit.id) if head.commit else None
    commit = commit_files(head.repo, files, message, amend=amend, parent=parent)
    if records:
        # Only now: a record left behind by a commit that failed would let the next one through.
        write_file(head.repo, ".", LEDGER_PATH, lambda ledger: with_records(ledger, records))
    return commit


def commit_edit(repo: Repo, path: str, edit: Callable[[bytes], bytes], message: str) -> str | None:
    """Apply `edit` to HEAD's version and to the staged one. None if HEAD has the change already."""
    for _ in range(_ATTEMPTS):
        with suppress(RefMoved):
            return _commit_once(repo, path, edit, message)
    raise RefMoved("HEAD")


def _commit_once(repo: Repo, path: str, edit: Callable[[bytes], bytes], message: str) -> str | None:
    head = GitSnapshot.head(repo)
    old = head.read(path) or b""
    if (new := edit(old)) == old:
        return None
    staged = {}
    if (file := staged_file(repo, path)) and file != head.file(path):
        version = GitSnapshot(repo, head.commit, {path: file}).read(path) or b""
        staged[path] = store_blob(repo, path, edit(version))
    parent = str(head.commit.id) if head.commit else None
    return commit_files(repo, {path: new}, message, parent=parent, staged=staged)


def commit_records(repo: Repo, records: Sequence[Record], message: str) -> None:
    """Add to the ledger, in a commit of its own."""
    if WorkingSnapshot(repo).is_link(LEDGER_PATH):
        raise Refusal(f"{LEDGER_PATH} is a symbolic link", "Make it a plain file.")
    read_ledger(WorkingSnapshot(repo))  # a damaged line is named before anything is written
    records = stamped(records)
    committed = GitSnapshot.head(repo).read(LEDGER_PATH) or b""
    before = WorkingSnapshot(repo).read(LEDGER_PATH)
    known, ours = set(committed.splitlines()), with_records(b"", records).splitlines()
    repeats = [_timeless(record) for record in records]

    def edit(ledger: bytes) -> bytes:
        # Uncommitted lines move behind ours, unless they are ours from a run that was cut short.
        others = [
            line + b"\n"
            for line in ledger.splitlines()
            if line not in known
            and line not in ours
            and _timeless(*parse_ledger(line).records) not in repeats
        ]
        return with_records(committed, records) + b"".join(others)

    write_file(repo, ".", LEDGER_PATH, edit)
    try:
        commit_edit(repo, LEDGER_PATH, edit, message)
    except NightkeepError:
        if before is None:
            (repo.root / LEDGER_PATH).unlink()
        else:
            write_file(repo, ".", LEDGER_PATH, lambda _: before)
        raise


def _timeless(record: Record | None = None) -> Record | None:
    return record and record._replace(at="")
