"""Judging files as they stand, old messes included."""

from __future__ import annotations

from collections.abc import Sequence

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, is_within
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.cache import CleanCache
from nightkeep.lint.catalog import load_rules
from nightkeep.lint.rule import Finding, Report, Subject
from nightkeep.lint.runner import LOSS_RULES, as_finding, check_change, level_of, problems_in
from nightkeep.loss.change import working_change
from nightkeep.markdown.document import Document
from nightkeep.text.strings import plural
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout, MemoryFile, NoWorkspace


class NothingToLint(NightkeepError):
    pass


def select_files(snapshot: Snapshot, paths: Sequence[str] = ()) -> list[MemoryFile]:
    """The memory files at or below `paths`, or all of them. Finding none is an error, not a pass."""
    files = Layout(snapshot, read_config(snapshot)).all_files()
    if not files:
        raise NoWorkspace
    selected: dict[str, MemoryFile] = {}
    for path in paths or ["."]:
        below = {file.path: file for file in files if is_within(file.path, [path])}
        if not below:
            raise NothingToLint(f"{path} is not a memory file, and holds none")
        selected |= below
    return list(selected.values())


def lint_file(
    snapshot: Snapshot, file: MemoryFile, rule_names: tuple[str, ...] = (), cache: CleanCache | None = None
) -> list[Finding]:
    # OpenClaw's state is judged by its path alone, and can be large.
    document = None if file.role == "state" else snapshot.document(file.path)
    subject = Subject(file, document or Document(b""), snapshot)
    key = cache.key(subject) if cache else ""
    clean = cache.clean_rules(key) if cache else set()
    findings = []
    for rule in load_rules(rule_names):
        if (
            rule.name not in clean
            and file.role in rule.roles
            and (level := level_of(rule, subject.settings)) != "off"
        ):
            problems = problems_in(rule, subject)
            findings += [as_finding(rule, level, file.path, problem) for problem in problems]
            if not problems and rule.reads_only_its_file:
                clean.add(rule.name)
    if cache:
        cache.record(key, clean)
    return findings


def lint_files(snapshot: Snapshot, paths: Sequence[str] = (), rule_names: tuple[str, ...] = ()) -> Report:
    files = select_files(snapshot, paths)
    # Some rules say more of the files on disk than of a commit's, so the two cannot share verdicts.
    cache = CleanCache(snapshot.repo) if isinstance(snapshot, WorkingSnapshot) else None
    findings = [finding for file in files for finding in lint_file(snapshot, file, rule_names, cache)]
    if cache:
        cache.save(is_whole=not paths)
    findings.sort(key=lambda finding: (finding.path, finding.line))
    workspaces = {file.workspace.root for file in files}
    return Report(findings, f"{plural(len(files), 'file')} in {plural(len(workspaces), 'workspace')}")


def lint_working_files(repo: Repo, paths: Sequence[str] = ()) -> Report:
    """What is wrong in them, and what they have lost since HEAD, which may be the whole workspace."""

    snapshot, losses = WorkingSnapshot(repo), uncommitted_losses(repo, paths)
    try:
        report = lint_files(snapshot, paths)
    except (NoWorkspace, NothingToLint):
        if not losses:
            raise
        report = Report([], "the working files against HEAD")
    findings = sorted([*losses, *report.findings], key=lambda finding: (finding.path, finding.line))
    return report._replace(findings=[finding._replace(keys=()) for finding in findings])


def uncommitted_losses(repo: Repo, paths: Sequence[str] = ()) -> list[Finding]:
    """What the working files at or below `paths` have lost since HEAD."""
    change = working_change(repo)
    findings = check_change(change, LOSS_RULES) if change.steps[0].paths else []
    return [finding for finding in findings if is_within(finding.path, paths)]
