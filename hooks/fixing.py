"""`check --fix`: making the staged change fit to commit, as far as that needs no person."""

import os
from collections.abc import Iterator
from contextlib import suppress

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import ObjectStore, stage_files
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, WorkingSnapshot
from nightkeep.hooks.events import stashed_paths
from nightkeep.hooks.staged import check_staged, memory_paths, staged_change
from nightkeep.lint import WAIVABLE_RULES, Finding, Report
from nightkeep.lint.fix import FixPlan, plan_fix
from nightkeep.lint.runner import check_change, let_staged_versions_pass, needs_a_person, records_that_fix
from nightkeep.loss.change import Change, working_contents
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.hand_over import Edit
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, stamped, with_records
from nightkeep.workspace.writer import needs_hand_over, write_file


def fix_staged(repo: Repo, rule_names: tuple[str, ...] = ()) -> Report:
    """Fix and stage, then return what is still wrong, with what was done in `fixes`."""
    with exclusive(repo):
        fixes = list(_stage_a_refused_change(repo, rule_names))
        report = check_staged(repo, rule_names)
        if any(finding.is_fixable for finding in report.findings):
            fixes += _rewrite_files(staged_change(repo), report.findings)
            fixes += _record(staged_change(repo), rule_names)
            report = check_staged(repo, rule_names)
    return report._replace(fixes=tuple(fixes))


def _stage_a_refused_change(repo: Repo, rule_names: tuple[str, ...]) -> Iterator[str]:
    """A refused `git commit -a` leaves nothing staged, and the fix that it advises must still work."""
    if "GIT_INDEX_FILE" in os.environ or "PRE_COMMIT" in os.environ or memory_paths(staged_change(repo)):
        return
    head = GitSnapshot.head(repo)
    changed = {path: data for path, data in working_contents(repo).items() if head.file(path)}
    findings = check_change(Change.between([head], Draft(head, changed)), rule_names) if changed else []
    unfit = {finding.path for finding in findings if needs_a_person(finding)}
    paths = sorted({finding.path for finding in findings if finding.is_fixable} - unfit)
    _stage(repo, {path: changed[path] or b"" for path in paths})
    yield from (f"Staged {path}." for path in paths)


def _rewrite_files(change: Change, findings: list[Finding]) -> Iterator[str]:
    repo, layout = change.new.repo, Layout(change.new, change.config)
    with_secrets = {path for f in findings if f.rule == "secret" for path in (f.path, *dict(f.also))}
    for path in dict.fromkeys(f.path for f in findings if f.is_fixable and f.rule in WAIVABLE_RULES):
        file, document = layout.locate(path), change.new.document(path)
        # A write keeps a copy of the old bytes, which must not outlive a secret in them.
        if not file or not document or path in with_secrets:
            continue
        plan = (
            _residue_fix(change, file, document)
            if file.is_append_only
            else plan_fix(change.new, file, document)
        )
        if plan.edits and all(_may_write(repo, file, edit) for edit in plan.edits):
            with suppress(Refusal):  # the agent has rewritten it meanwhile, so it is waived
                for edit in plan.edits:
                    write_file(repo, file.workspace.root, edit.path, edit.applied_to)
                _stage(repo, {edit.path: edit.new for edit in plan.edits})
                yield f"Fixed {path}: {plan.summary}."


def _residue_fix(change: Change, file: MemoryFile, memory: Document) -> FixPlan:
    """Nothing committed may leave MEMORY.md, and what the agent's dreaming promoted would only come back."""
    profile = file.profile
    old_lines = {line for step in change.steps for line in step.old.document_or_empty(file.path).lines}
    residue = {number: memory.lines[number - 1] for number in profile.residue_lines(memory)}
    new = {number: line for number, line in residue.items() if line not in old_lines}
    entries = (line.strip() for line in new.values() if not line.startswith("<!--"))
    if len(new) < len(residue) or any(profile.without_provenance(line) != line for line in entries):
        return FixPlan()
    stripped = without_lines(memory, new.keys(), delimiter=file.delimiter)
    return FixPlan(
        (Edit(file.path, memory.data, stripped),), f"{plural(len(new), 'line')} of residue stripped"
    )


def _may_write(repo: Repo, file: MemoryFile, edit: Edit) -> bool:
    on_disk = WorkingSnapshot(repo).read_or_empty(edit.path)
    is_as_staged = on_disk.startswith(edit.old) and (edit.old.endswith(b"\n") or on_disk == edit.old)
    try:
        return (
            is_as_staged
            and not needs_hand_over(repo, file.workspace.root, edit.path)
            and edit.path not in stashed_paths(repo)
        )
    except NightkeepError:  # the agent's trust record cannot be read
        return False


def _record(change: Change, rule_names: tuple[str, ...]) -> Iterator[str]:
    repo, findings = change.new.repo, check_change(change, rule_names)
    if records := stamped(records_that_fix(change, findings)):
        ledger = with_records(change.new.read(LEDGER_PATH), records)
        write_file(repo, ".", LEDGER_PATH, lambda working: with_records(working, records))
        _stage(repo, {LEDGER_PATH: ledger})
    for record in records:
        if isinstance(record, Removal):
            yield f"Recorded the edit of {record.path}."
    if waived := dict.fromkeys(f.path for f in findings if f.is_fixable and f.rule in WAIVABLE_RULES):
        let_staged_versions_pass(change.new, waived)
        yield from (f"Waived {path}, which could not be changed from here." for path in waived)


def _stage(repo: Repo, contents: dict[str, bytes]) -> None:
    """`git commit PATH` commits from one index, and leaves another behind. Both must get the fix."""
    store = ObjectStore(repo)
    files = {path: store.blob(path, data) for path, data in contents.items()}
    stage_files(repo, files)
    if os.path.basename(os.environ.get("GIT_INDEX_FILE", "")).startswith("next-index-"):
        stage_files(repo, files, index=repo.git_dir / "index.lock")
