"""Checking files as they stand, old problems included."""

from collections.abc import Sequence
from hashlib import blake2b

from nightkeep.errors import NightkeepError
from nightkeep.git.local import read_cache, write_cache
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, WorkingSnapshot, is_within
from nightkeep.lint.credentials import by_credential
from nightkeep.lint.rule import Finding, Report, Subject, load_rules
from nightkeep.lint.runner import LOSS_RULES, among, as_finding, check_change, level_of, problems_in
from nightkeep.loss.change import working_change
from nightkeep.markdown.document import Document
from nightkeep.text.strings import plural
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout, MemoryFile, NoWorkspace

_CACHE = "lint"


class NothingToLint(NightkeepError):
    pass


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
    # The cache says which rules found nothing in which content. It holds hashes and rule names, and no text.
    # Some rules say more of the files on disk than of a commit's, so only the files on disk use it.
    is_cached = isinstance(snapshot, WorkingSnapshot)
    cached = read_cache(snapshot.repo, _CACHE) if is_cached else {}
    passed = dict(cached) if paths else {}  # a run over all files drops the content that it did not see
    findings: list[Finding] = []
    for file in files:
        # An agent's working state is checked by its path alone, and can be large.
        document = (None if file.role == "state" else snapshot.document(file.path)) or Document(b"")
        settings = file.workspace.settings
        key = blake2b(ascii((file.role, settings)).encode() + document.data, digest_size=16).hexdigest()
        clean = set(cached.get(key, "").split())
        for rule in rules:
            if file.role in rule.roles and rule.name not in clean and level_of(rule, settings) != "off":
                problems = problems_in(rule, Subject(file, document, snapshot))
                findings += (as_finding(rule, level_of(rule, settings), file.path, each) for each in problems)
                if not problems and rule.reads_only_its_file:
                    clean.add(rule.name)
        passed[key] = " ".join(sorted(clean))
    if is_cached and passed != cached:
        write_cache(snapshot.repo, _CACHE, passed)
    findings.sort(key=lambda finding: (finding.path, finding.line))
    workspaces = {file.workspace.root for file in files}
    return Report(
        by_credential(findings), f"{plural(len(files), 'file')} in {plural(len(workspaces), 'workspace')}"
    )


def lint_working_files(repo: Repo, paths: Sequence[str] = (), rule_names: tuple[str, ...] = ()) -> Report:
    """Return what is wrong in them, and what they have lost since HEAD, which may be the whole workspace."""
    snapshot, losses = WorkingSnapshot(repo), uncommitted_losses(repo, paths, rule_names)
    try:
        report = lint_files(snapshot, paths, rule_names)
    except (NoWorkspace, NothingToLint):
        if not losses:
            raise
        report = Report([], "the working files against HEAD")
    findings = sorted([*losses, *report.findings], key=lambda finding: (finding.path, finding.line))
    return report._replace(findings=[finding._replace(keys=()) for finding in findings])


def uncommitted_losses(repo: Repo, paths: Sequence[str], rule_names: tuple[str, ...] = ()) -> list[Finding]:
    """Return what the working files at or below `paths` have lost since HEAD."""
    change, loss_rules = working_change(repo), among(LOSS_RULES, rule_names)
    findings = check_change(change, loss_rules) if loss_rules and change.steps[0].paths else []
    return [finding for finding in findings if is_within(finding.path, paths)]
