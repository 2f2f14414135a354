"""Checking every commit of a span, and telling which faults its tip has fixed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.select_commits import Span, since_adoption, span_of
from nightkeep.lint.rule import Finding, Report, by_credential, load_rules
from nightkeep.lint.runner import LOSS_RULES, among, check_change
from nightkeep.loss.change import Change, Step, merge_base
from nightkeep.loss.history import history
from nightkeep.text.strings import plural
from nightkeep.workspace.config import Config, usable_config
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.scope import require_listed_workspace

# Text that a later commit put into another file fixes their faults.
_RULES_THAT_FOLLOW_TEXT = ("file-wiped", "note-overwritten", "topic-overwritten")

Progress = Callable[[list[pygit2.Commit]], Iterable[pygit2.Commit]]


def check_span(repo: Repo, span: Span, rule_names: tuple[str, ...] = (), progress: Progress = iter) -> Report:
    """Return the findings of each commit, and what a force push loses from the tip that it replaces."""
    tip = GitSnapshot(repo, span.tip)
    require_listed_workspace(tip)
    findings = _last_of_each_waiver(list(_check_commits(span, tip, rule_names, progress)))
    checked = f"{plural(len(span.commits), 'commit')} up to {str(span.tip.id)[:10]}"
    if span.replaced is not None:
        old_tip = GitSnapshot(repo, span.replaced)
        rewind = Change.between([old_tip], tip, merge_base([old_tip, tip]))
        findings += [
            finding._replace(
                message=f"against the old tip, {finding.message}", commit=str(span.tip.id), delta=None
            )
            for finding in _check_only(rewind, LOSS_RULES, rule_names)
        ]
        checked += f" and the old tip {str(span.replaced.id)[:10]}"
    return Report(by_credential(findings), checked)


def incoming_losses(merge: Change, rule_names: tuple[str, ...]) -> list[Finding]:
    """Return what the commits that a staged merge brings in have lost, and the merge has not put back."""
    names = among(LOSS_RULES, rule_names)
    ours, *theirs = (step.old.commit for step in merge.steps)
    spans = [since_adoption(span_of(merge.new.repo, tip, [ours])) for tip in theirs if ours and tip and names]
    # With no base, each is checked under its own parent's config: it may have been pushed in several steps.
    findings = (f for span in spans for f in _check_commits(span._replace(base=None), merge.new, names, iter))
    return [finding for finding in findings if finding.severity == "error"]


def _check_commits(
    span: Span, tip: GitSnapshot, rule_names: tuple[str, ...], progress: Progress
) -> Iterator[Finding]:
    pinned_config = _pinned_config(tip.repo, span)
    pinned = tuple(rule.name for rule in load_rules() if rule.is_pinned)
    changes = history(tip.repo, (str(commit.id) for commit in span.commits))
    arriving = frozenset(str(commit.id) for commit in span.commits)
    for commit in progress(span.commits):
        try:
            change = next(changes)._replace(arriving=arriving)
            findings = list(_softened_if_fixed(change, check_change(change, rule_names), tip))
            if pinned_config is not None and pinned_config != change.old_config:
                strict = change._replace(old_config=pinned_config)
                stricter = _softened_if_fixed(strict, _check_only(strict, pinned, rule_names), tip)
                findings = _with_stricter(findings, stricter)
        except NightkeepError as error:
            raise NightkeepError(f"in commit {str(commit.id)[:10]}, {error.cause}", error.remedy) from None
        yield from (finding._replace(commit=str(commit.id), delta=None) for finding in findings)


def _last_of_each_waiver(findings: list[Finding]) -> list[Finding]:
    """Hourly backups of one long note would otherwise give a warning each."""
    last = {(finding.rule, finding.path): finding.commit for finding in findings if finding.is_waived}
    return [f for f in findings if not f.is_waived or f.commit == last[f.rule, f.path]]


def _check_only(change: Change, names: tuple[str, ...], asked_for: tuple[str, ...]) -> list[Finding]:
    wanted = among(names, asked_for)
    return check_change(change, wanted) if wanted else []


def _pinned_config(repo: Repo, span: Span) -> Config | None:
    """The config that holds for the whole span, so that one commit cannot unlock the next."""
    if span.base is None:
        return None
    if span.adoption is None:
        return usable_config(GitSnapshot(repo, span.base))
    # A first config says what is mutable, but does not switch the guard off for the push that brings it.
    return usable_config(GitSnapshot(repo, span.adoption)).without_rule_levels()


def _with_stricter(findings: list[Finding], stricter: Iterable[Finding]) -> list[Finding]:
    refused = {(finding.rule, finding.path) for finding in findings if finding.severity == "error"}
    hint = "The config at the start of the range holds for all of it, so push a change of config by itself."
    extra = [
        finding._replace(remedy=f"{finding.remedy} {hint}")
        for finding in stricter
        if finding.severity == "error" and (finding.rule, finding.path) not in refused
    ]
    raised = {(finding.rule, finding.path) for finding in extra}
    return [finding for finding in findings if (finding.rule, finding.path) not in raised] + extra


def _softened_if_fixed(change: Change, findings: list[Finding], tip: GitSnapshot) -> Iterator[Finding]:
    """An error becomes a warning if the tip, checked as though it came right after the parents, lacks it."""
    errors = sorted((finding for finding in findings if finding.severity == "error"), key=lambda f: f.rule)
    fixed: set[Finding] = set()
    if errors and (tip.edits or tip.commit != change.new.commit):
        for name, group in groupby(errors, key=lambda finding: finding.rule):
            faults = list(group)
            if load_rules((name,))[0].can_be_fixed_later:
                only = frozenset(fault.path for fault in faults)
                direct = _straight_to(tip, change, only, looks_elsewhere=name in _RULES_THAT_FOLLOW_TEXT)
                left = [finding for finding in check_change(direct, (name,)) if finding.severity == "error"]
                fixed.update(
                    fault for fault in faults if not any(_is_same(fault, other, only) for other in left)
                )
    for finding in findings:
        if finding in fixed:
            message = f"{finding.message}; fixed later"
            finding = finding._replace(severity="warning", message=message, remedy="Nothing more is needed.")
        yield finding


def _straight_to(tip: GitSnapshot, change: Change, only: frozenset[str], *, looks_elsewhere: bool) -> Change:
    """The change from a commit's parents to the tip, for some paths.

    Listing all that differs, for each commit, is quadratic. It is done only where text may have moved.
    """
    is_moved = looks_elsewhere or not all(map(tip.file, only))
    steps = (
        Step(old, tip.paths_changed_from(old))
        if is_moved
        else Step(old, sorted(p for p in {*paths, *only, LEDGER_PATH} if tip.file(p) != old.file(p)))
        for old, paths in change.steps
    )
    return change._replace(steps=tuple(steps), new=tip, config=usable_config(tip), only=only)


def _is_same(fault: Finding, other: Finding, paths: frozenset[str]) -> bool:
    """A path that the commit did not have is where its workspace has since moved."""
    return (other.path == fault.path or other.path not in paths) and not set(fault.keys).isdisjoint(
        other.keys
    )
