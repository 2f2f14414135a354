"""Judging files as they stand, old messes included."""

from __future__ import annotations

from collections.abc import Sequence

from nightkeep.lint.catalog import load_rules, read_config
from nightkeep.lint.finding import Finding, Report
from nightkeep.lint.problems import as_finding, level_of, problems_in
from nightkeep.lint.rule import Subject
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.document import Document
from nightkeep.workspace.errors import NightkeepError
from nightkeep.workspace.snapshot import Snapshot
from nightkeep.workspace.text import plural


def select_files(snapshot: Snapshot, paths: Sequence[str] = ()) -> list[MemoryFile]:
    """The memory files at or below `paths`, or all of them. Finding none is an error, not a pass."""
    files = Layout(snapshot, read_config(snapshot)).all_files()
    if not files:
        raise NightkeepError(
            "found no workspace: no MEMORY.md, and no dated notes in a memory/ folder",
            "Run nightkeep in the agent's repository, or list the folders under `workspaces:` in the config.",
        )
    selected: dict[str, MemoryFile] = {}
    for path in paths or ["."]:
        below = {file.path: file for file in files if path == "." or f"{file.path}/".startswith(f"{path}/")}
        if not below:
            raise NightkeepError(f"{path} is not a memory file, and holds none")
        selected |= below
    return list(selected.values())


def lint_file(snapshot: Snapshot, file: MemoryFile, rule_names: tuple[str, ...] = ()) -> list[Finding]:
    # OpenClaw's state is judged by its path alone, and can be large.
    document = None if file.role == "state" else snapshot.document(file.path)
    subject = Subject(file, document or Document(b""), snapshot)
    return [
        as_finding(rule, level, file.path, problem)
        for rule in load_rules(rule_names)
        if file.role in rule.roles and (level := level_of(rule, subject.settings)) != "off"
        for problem in problems_in(rule, subject)
    ]


def lint_files(snapshot: Snapshot, paths: Sequence[str] = (), rule_names: tuple[str, ...] = ()) -> Report:
    files = select_files(snapshot, paths)
    findings = [finding for file in files for finding in lint_file(snapshot, file, rule_names)]
    findings.sort(key=lambda finding: (finding.path, finding.line))
    workspaces = {file.workspace.root for file in files}
    return Report(findings, f"{plural(len(files), 'file')} in {plural(len(workspaces), 'workspace')}")
