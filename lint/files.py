"""Checking files as they stand, old problems included."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from nightkeep.errors import NightkeepError
from nightkeep.git.local import Memo
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, WorkingSnapshot, is_within
from nightkeep.lint import Finding, Report, by_credential, in_order, load_rules
from nightkeep.lint.rules import secret
from nightkeep.lint.runner import (
    LOSS_RULES,
    among,
    as_finding,
    check_change,
    problems_in,
    subject_for,
)
from nightkeep.loss.change import working_change
from nightkeep.markdown.document import Document
from nightkeep.progress import with_progress
from nightkeep.secrets import MASK, Place, secrets_at, unwaived_secrets
from nightkeep.text.strings import plural
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout, MemoryFile, NoWorkspace

_Result = TypeVar("_Result")
_SHORTEST_KNOWN = 6  # a shorter one, such as a PIN, is too often also some other number


class NothingToLint(NightkeepError):
    pass


def remembered(memo: Memo, file: MemoryFile, document: Document, work: Callable[[], _Result]) -> _Result:
    """Return the result of work that depends only on a file's bytes, role and settings."""
    return memo.get((file.role, file.workspace.settings), work, document.data)


def select_files(snapshot: Snapshot, paths: Sequence[str] = ()) -> list[MemoryFile]:
    """Return the memory files at or below `paths`, or all of them. Finding none is an error, not a pass."""
    files = Layout(snapshot, read_config(snapshot)).all_files()
    if not files:
        raise NoWorkspace
    for path in paths:
        if not any(is_within(file.path, [path]) for file in files):
            raise NothingToLint(f"{path} is not a memory file, and holds none")
    return [file for file in files if is_within(file.path, paths)]


def lint_files(snapshot: Snapshot, paths: Sequence[str] = (), rule_names: tuple[str, ...] = ()) -> Report:
    """Return every finding of the named rules, or of all, in the files at or below `paths`."""
    files = select_files(snapshot, paths)
    rules = load_rules(rule_names)
    cache = Memo(snapshot.repo, "lint")  # which rules found nothing; it holds no text
    # Some rules say more of the files on disk than of a commit's, so only the files on disk use it.
    is_cached = isinstance(snapshot, WorkingSnapshot)
    findings: list[Finding] = []
    for file in with_progress(files, "Checking"):
        subject = subject_for(file, snapshot)
        passed = remembered(cache, file, subject.document, list[str]) if is_cached else []
        for rule in rules:
            level = rule.level_under(subject.settings)
            if file.role in rule.roles and rule.name not in passed and level != "off":
                problems = problems_in(rule, subject)
                findings += (as_finding(rule, level, file.path, problem) for problem in problems)
                if not problems and rule.reads_only_its_file:
                    passed.append(rule.name)
    cache.save(has_seen_all=is_cached and not paths)
    workspaces = {file.workspace.root for file in files}
    return Report(
        by_credential(in_order(findings)),
        f"{plural(len(files), 'file')} in {plural(len(workspaces), 'workspace')}",
    )


def credentials_on_disk(repo: Repo) -> list[Finding]:
    """Return what `lint --rule secret` finds, less excerpts and remedies. Only changed files are scanned."""
    snapshot, cache = WorkingSnapshot(repo), Memo(repo, "credentials")  # where they are, and no text
    findings = []
    for file in with_progress(select_files(snapshot), "Looking for credentials"):
        level = secret.RULE.level_under(file.workspace.settings)
        if level != "off" and file.role in secret.RULE.roles:
            document = snapshot.document_or_empty(file.path)
            places = remembered(cache, file, document, partial(_places_of_secrets, document))
            findings += [
                Finding("secret", level, file.path, problem.line, problem.message, "", keys=problem.keys)
                for problem in secret.problems_about(secrets_at(document.text, places))
            ]
    cache.save()
    return by_credential(in_order(findings))


def masker_of_known(repo: Repo) -> Callable[[str], str]:
    """Return a function that masks memory's own credentials, even where no label gives them away."""
    values: set[str] = set()
    with suppress(NightkeepError):  # `lint` and `status` name what cannot be read
        values = {str(value) for finding in credentials_on_disk(repo) for value in finding.keys}
    longest_first = sorted(
        (value for value in values if len(value) >= _SHORTEST_KNOWN), key=len, reverse=True
    )
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9])")
    return partial(pattern.sub, MASK) if longest_first else str


def _places_of_secrets(document: Document) -> list[Place]:
    return [(found.kind, found.start, found.end) for found in unwaived_secrets(document.text)]


def lint_working_files(repo: Repo, paths: Sequence[str] = (), rule_names: tuple[str, ...] = ()) -> Report:
    """Return what is wrong in them, and what they have lost since HEAD, which may be the whole workspace."""
    snapshot, losses = WorkingSnapshot(repo), uncommitted_losses(repo, paths, rule_names)
    try:
        report = lint_files(snapshot, paths, rule_names)
    except (NoWorkspace, NothingToLint):
        if not losses:
            raise
        report = Report([], "the working files against HEAD")
    findings = in_order([*losses, *report.findings])
    return report._replace(findings=[finding._replace(keys=()) for finding in findings])


def uncommitted_losses(repo: Repo, paths: Sequence[str], rule_names: tuple[str, ...] = ()) -> list[Finding]:
    """Return what the working files at or below `paths` have lost since HEAD."""
    change, loss_rules = working_change(repo), among(LOSS_RULES, rule_names)
    findings = check_change(change, loss_rules) if loss_rules and change.steps[0].paths else []
    return [finding for finding in findings if is_within(finding.path, paths)]
