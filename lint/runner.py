"""Running the rules on a change, and turning their problems into findings.

A long note or residue may be committed as it is, with a waiver: a ledger record that makes the error a
warning. A note gets one however often it grows, and it covers every later version in a range of commits. A
staged version needs `check --fix` as well, so that the hook goes on refusing what nobody has looked at.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from nightkeep.errors import LimitError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import File, GitSnapshot, Snapshot
from nightkeep.lint import WAIVABLE_RULES, Finding, Problem, Rule, Subject, in_order, load_rules
from nightkeep.loss.change import Change, Step
from nightkeep.markdown.document import Document
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import shorten
from nightkeep.workspace.config import Level, Settings
from nightkeep.workspace.discovery import Layout, MemoryFile, Role, locate_in
from nightkeep.workspace.ledger import Removal, Waiver, content_hash

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

LOSS_RULES = ("memory-append-only", "file-wiped", "note-overwritten", "topic-overwritten", "ledger-rewritten")

_Departed = dict[tuple[File | None, Role], str]  # the old path of each file that is gone, by content and role

_EXCERPT_LINES = 6
_REMEMBERED = 200  # staged versions that `check --fix` has let pass


def among(names: tuple[str, ...], asked_for: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names that were asked for. An empty filter selects every rule."""
    return tuple(name for name in names if not asked_for or name in asked_for)


def check_change(change: Change, rule_names: tuple[str, ...] = ()) -> list[Finding]:
    """Return what the named rules, or all of them, find that a change introduces."""
    rules, subjects = load_rules(rule_names), list(subjects_of(change))
    deltas = _deltas_of(change, rules)
    findings = [
        as_finding(rule, level, path, problem)
        for rule in rules
        for path, settings, problem in _problems(rule, change, subjects, deltas)
        if (level := rule.level_under(settings)) != "off"
    ]
    return [_waived(finding, change) for finding in in_order(findings)]


def needs_a_person(finding: Finding) -> bool:
    """Return whether it is an error that no fix or record clears."""
    return finding.severity == "error" and not finding.is_fixable


def records_that_fix(change: Change, findings: list[Finding]) -> list[Removal | Waiver]:
    """Return the ledger records that let the fixable findings of a change pass as they are."""
    edits = [
        finding.delta.automatic_record() for finding in findings if finding.delta and finding.is_small_edit
    ]
    return [*edits, *_waivers_for(findings, change)]


def _deltas_of(change: Change, rules: Sequence[Rule]) -> Sequence[FileDelta]:
    if not any(rule.weigh for rule in rules) or not any(change.edited_files()):
        return []
    from nightkeep.loss.file_delta import file_deltas  # most commits only append, and the hook starts sooner

    return file_deltas(change)


def subjects_of(change: Change) -> Iterator[Subject]:
    """Each file that the change wrote, under the new side's settings."""
    departed = [_departed(change, step) for step in change.steps]
    for file in change.written_files():
        # The agent is the one that the files showed before, so that a change cannot pick its own.
        settings = change.config.settings_for(file.workspace.root)._replace(
            agent=file.workspace.settings.agent
        )
        file = file._replace(workspace=file.workspace._replace(settings=settings))
        yield subject_for(file, change.new)._replace(earlier=tuple(_earlier_versions(change, file, departed)))


def subject_for(file: MemoryFile, snapshot: Snapshot) -> Subject:
    # An agent's working state is checked by its path alone, and can be large.
    document = None if file.role == "state" else snapshot.document(file.path)
    return Subject(file, document or Document(b""), snapshot)


def _departed(change: Change, step: Step) -> _Departed:
    deletions = Step(step.old, [path for path in step.paths if not change.new.file(path)])
    gone = change._replace(only=None).altered_files(deletions)
    return {(step.old.file(file.path), file.role): file.path for file in gone}


def _earlier_versions(change: Change, file: MemoryFile, departed: list[_Departed]) -> Iterator[Document]:
    for step, old_paths in zip(change.steps, departed, strict=True):
        path = file.path
        if not step.old.file(path):  # a renamed file brings its old problems along
            path = old_paths.get((change.new.file(path), file.role), path)
        if file.role == "state" or step.old.is_link(path):
            if step.old.file(path):
                yield Document(b"")
            continue
        with suppress(LimitError):  # the change that brings a file back under a limit must be able to pass
            if document := step.old.document(path):
                yield document


def _problems(
    rule: Rule, change: Change, subjects: list[Subject], deltas: Sequence[FileDelta]
) -> Iterator[tuple[str, Settings, Problem]]:
    """Yield each problem that a rule finds, with its path and the settings that decide its severity."""
    config = change.old_config if rule.is_pinned else change.config
    if rule.compare or rule.weigh:
        found = [*(rule.weigh(deltas) if rule.weigh else ()), *(rule.compare(change) if rule.compare else ())]
        layouts = [Layout(side, change.old_config) for side in (change.steps[0].old, change.new)]
        for path, problem in found:
            file = locate_in(layouts, path)
            yield path, config.settings_for(file.workspace.root) if file else config.defaults, problem
        return
    for subject in subjects:
        settings = config.settings_for(subject.file.workspace.root)
        if subject.file.role in rule.roles and rule.level_under(settings) != "off":
            for problem in introduced_problems(rule, subject):
                yield subject.file.path, settings, problem


def _waived(finding: Finding, change: Change) -> Finding:
    """Return it as a warning if a ledger record says so, and else as it is."""
    if not finding.is_waivable:
        return finding
    ledger, data = change.ledger, change.new.read_or_empty(finding.path)
    if ledger.waives(finding.rule, finding.path, data) or (
        ledger.waives_onward(finding.rule, finding.path)
        and (
            not change.is_uncommitted
            or change.is_merge
            or content_hash(data) in _fixed_versions(change.new.repo)
        )
    ):
        message = f"{finding.message}; the ledger waives it"
        return finding._replace(severity="warning", message=message, is_waived=True)
    return finding


def _waivers_for(findings: Iterable[Finding], change: Change) -> list[Waiver]:
    """Return the records that these findings need, and that the ledger lacks."""
    ledger, layout = change.ledger, Layout(change.new, change.old_config)
    waivers = {}
    for finding in findings:
        rule, path = finding.rule, finding.path
        if finding.is_waivable and not ledger.waives_onward(rule, path):
            file, content = layout.locate(path), content_hash(change.new.read_or_empty(path))
            is_note = file is not None and not file.is_append_only
            waivers[path] = Waiver(path, content, WAIVABLE_RULES if is_note else (rule,), onward=is_note)
    return list(waivers.values())


def let_staged_versions_pass(staged: GitSnapshot, paths: Iterable[str]) -> None:
    hashes = [*_fixed_versions(staged.repo), *(content_hash(staged.read_or_empty(path)) for path in paths)]
    (staged.repo.private_dir("fix") / "waived").write_text("\n".join(hashes[-_REMEMBERED:]))


def _fixed_versions(repo: Repo) -> list[str]:
    with suppress(OSError, ValueError):
        return repo.private_path("fix", "waived").read_text().split()
    return []


def problems_in(rule: Rule, subject: Subject) -> list[Problem]:
    """Return the rule's problems. The keys and the excerpt default to the text of the problem's line."""
    document, profile = subject.document, subject.settings.profile
    if rule.skips_generated_text and profile.is_transcript(document):
        return []
    problems = []
    for problem in rule.check(subject):
        if rule.skips_generated_text and problem.line in profile.residue_lines(document):
            continue
        line = document.source(problem.line, problem.line)
        excerpt = (line,) if problem.excerpt is None else problem.excerpt
        problems.append(problem._replace(keys=problem.keys or (line.strip(),), excerpt=excerpt))
    return problems


def introduced_problems(rule: Rule, subject: Subject) -> list[Problem]:
    """Those that no earlier version had, so that existing problems never block a commit."""
    problems = problems_in(rule, subject)
    if not problems:
        return []
    known: Counter[Hashable] = Counter()
    for document in subject.earlier or ():
        old_problems = problems_in(rule, subject._replace(document=document, earlier=None))
        known.update(key for problem in old_problems for key in problem.keys)
    introduced = []
    for problem in problems:
        known.subtract(problem.keys)
        if any(known[key] < 0 for key in problem.keys):
            introduced.append(problem)
    return introduced


def as_finding(rule: Rule, level: Level, path: str, problem: Problem) -> Finding:
    """Return a problem as it is reported: with its severity, masked and shortened."""
    return Finding(
        rule=rule.name,
        severity="error" if level == "error" and not problem.is_mild else "warning",
        path=path,
        line=problem.line,
        message=mask_secrets(problem.message),
        remedy=problem.remedy,
        excerpt=excerpt_of(problem.excerpt or ()),
        keys=problem.keys,
        delta=problem.delta,
        command=problem.command,
    )


def excerpt_of(texts: Sequence[str]) -> tuple[str, ...]:
    """Return the first few texts, masked and shortened, and a count of the rest."""
    lines = [line for line in texts if line.strip()]
    shown = _EXCERPT_LINES if len(lines) <= _EXCERPT_LINES else _EXCERPT_LINES - 1
    rest = [f"… and {len(lines) - shown:,} more"] if len(lines) > shown else []
    return (*(shorten(mask_secrets(line)) for line in lines[:shown]), *rest)
