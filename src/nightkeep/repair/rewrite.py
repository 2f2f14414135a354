"""The operator's deliberate edit: what it removes, and committing it with its record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, is_within
from nightkeep.lint.rule import Finding
from nightkeep.lint.runner import check_change
from nightkeep.loss.allowed import sort_losses
from nightkeep.loss.change import Change, working_contents
from nightkeep.loss.compare import Loss
from nightkeep.loss.notes import lost_notes
from nightkeep.loss.removals import removal_record, rewrite_subject
from nightkeep.loss.statements import statements
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import (
    LEDGER_PATH,
    NoteRemoval,
    Removal,
    content_hash,
    read_ledger,
    with_records,
)
from nightkeep.workspace.transaction import commit_on_record

LARGE_SHARE = 0.25


class Going(NamedTuple):
    path: str
    what: str  # what happens to them
    texts: list[str]
    share: float = 0  # of the file's entries


class Rewrite(NamedTuple):
    head: GitSnapshot
    contents: dict[str, bytes | None]  # the files to commit, without the ledger
    records: list[Removal | NoteRemoval]
    going: list[Going]


def plan_rewrite(
    repo: Repo,
    reason: str,
    *,
    paths: Sequence[str],
    edits: Mapping[str, bytes],
    since: GitSnapshot | None,
    amend: bool,
    redact: bool,
) -> Rewrite:
    """The working files with `edits` on top. What was lost after `since` goes on the record too."""
    head = GitSnapshot.head(repo)
    if head.commit is None:
        raise NightkeepError("there is no commit yet, so there is nothing to rewrite", "Use `git commit`.")
    working = {**working_contents(repo), **edits}
    working = {path: data for path, data in working.items() if path != LEDGER_PATH and is_within(path, paths)}
    draft = Draft(head, working)
    read_ledger(draft)  # refuse to add to a damaged one
    plan = Rewrite(head, {}, [], [])
    for old in [_amended_parent(head) if amend else head, *([since] if since else [])]:
        _add_losses(plan, Change.between([old], draft), paths, reason, redact)
    if amend and redact:  # nightkeep's own copies must forget what the replaced commit held
        _add_losses(plan, Change.between([head], draft), paths, reason, redact)

    change = Change.between([head], draft)
    edited = {file.path for file in change.altered_files(change.steps[0]) if file.is_append_only}
    edited.update(record.path for record in plan.records)
    plan.contents.update({path: data for path, data in working.items() if path in edited})
    return plan


def _add_losses(plan: Rewrite, change: Change, paths: Sequence[str], reason: str, redact: bool) -> None:
    step = change.steps[0]
    for file in change.altered_files(step):
        old = (
            step.old.document(file.path) if file.is_append_only or (redact and file.role != "state") else None
        )
        if old is None or not is_within(file.path, paths):
            continue
        new = change.new.document(change.successor(step, file)) or Document(b"")
        faults = sort_losses(change, step, file, old, new).faults
        record = removal_record(file.path, old, new, file.workspace.settings, reason, redacted=redact)
        if record and (faults or redact) and not _repeats(record, plan.records):
            plan.records.append(record)
            plan.going.extend(_going(file, old, faults))
    for note in lost_notes(change, step):
        if is_within(note.file.path, paths):
            content = content_hash(note.old.data)
            plan.records.append(NoteRemoval(note.file.path, content, reason))
            plan.going.append(
                Going(note.file.path, "deleted" if note.is_deleted else "overwritten", note.lines)
            )


def _repeats(record: Removal, records: list[Removal | NoteRemoval]) -> bool:
    return any(
        isinstance(other, Removal) and (other.path, other.entries) == (record.path, record.entries)
        for other in records
    )


def _going(file: MemoryFile, old: Document, losses: list[Loss]) -> list[Going]:
    def entries_in(group: list[Loss]) -> int:
        return sum(loss.statement.block.kind not in ("heading", "comment") for loss in group)

    total = sum(
        item.block.kind not in ("heading", "comment") for item in statements(old, file.workspace.settings)
    )
    moved = [loss for loss in losses if loss.cause in ("moved", "unprotected", "inserted")]
    gone = [loss for loss in losses if loss.cause not in ("moved", "unprotected", "inserted")]
    share = entries_in(gone) / total if total and file.is_append_only else 0
    groups = [("removed or edited", gone, share), ("moved", moved, 0)]
    return [
        Going(file.path, what, [loss.statement.block.text for loss in group], part)
        for what, group, part in groups
        if group
    ]


def _amended_parent(head: GitSnapshot) -> GitSnapshot:
    repo = head.repo
    if repo.git_text("for-each-ref", "--contains", "HEAD", "--count=1", "refs/remotes/"):
        raise Refusal("HEAD has been pushed, so it cannot be amended", "Run this again without --amend.")
    parents = repo.commit("HEAD").parents
    if len(parents) > 1:
        raise Refusal("HEAD is a merge, which `rewrite` does not amend", "Run this again without --amend.")
    return GitSnapshot(repo, next(iter(parents), None))


def other_faults(plan: Rewrite, *, amend: bool) -> list[Finding]:
    """What the guard would still refuse, such as a secret that the edit brings in."""
    ledger = with_records(plan.head.read(LEDGER_PATH), plan.records)
    draft = Draft(plan.head, {**plan.contents, LEDGER_PATH: ledger})
    change = Change.between([_amended_parent(plan.head) if amend else plan.head], draft)
    findings = check_change(change._replace(only=frozenset(plan.contents)))
    return [finding for finding in findings if finding.severity == "error"]


def commit_rewrite(plan: Rewrite, reason: str, *, amend: bool) -> str:
    message = decode(plan.head.repo.commit("HEAD").raw_message) if amend else f"{rewrite_subject(reason)}\n"
    return commit_on_record(plan.head, plan.contents, plan.records, message, amend=amend)
