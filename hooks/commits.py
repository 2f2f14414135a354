"""Checking many commits: those of a typed range, a push, a rebase or a CI job.

A `Span` says which they are. Each is checked by itself, and a fault that the tip has fixed only warns.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import FETCH_REMEDY, Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint import Finding, Report, by_credential, load_rules
from nightkeep.lint.runner import LOSS_RULES, among, check_change
from nightkeep.loss.change import Change, Step, merge_base
from nightkeep.loss.history import history
from nightkeep.text.strings import plural
from nightkeep.workspace.config import CONFIG_PATH, Config, usable_config
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.markers import DREAMS_BRANCH
from nightkeep.workspace.scope import require_listed_workspace

_BY_HAND = "Give the range yourself: `nightkeep check --range A..B`."

# Text that a later commit put into another file fixes their faults.
_RULES_THAT_FOLLOW_TEXT = ("file-wiped", "note-overwritten", "topic-overwritten")

Progress = Callable[[list[pygit2.Commit]], Iterable[pygit2.Commit]]


class Span(NamedTuple):
    """The commits to check, and what they are checked against."""

    tip: pygit2.Commit
    commits: list[pygit2.Commit]  # oldest first
    base: pygit2.Commit | None  # its config holds for the whole span
    replaced: pygit2.Commit | None = None  # the old tip, where it is no ancestor of the new one
    adoption: pygit2.Commit | None = None  # the commit that added the config, where the span starts at it


class KnownBranches(NamedTuple):
    """The branches that were checked when they were pushed."""

    prefix: str  # of their refs
    trunk: str  # the default branch's name, if known
    has_this_push: bool = False  # as in CI, which clones after the push

    @classmethod
    def under(cls, repo: Repo, prefix: str) -> KnownBranches:
        """Return the branches whose refs start with `prefix`. The default is HEAD's, or main, or master."""
        head = "HEAD" if prefix == "refs/heads/" else f"{prefix}HEAD"
        named = repo.run("symbolic-ref", "--quiet", head).stdout.decode(errors="replace").strip()
        for name in (named.removeprefix(prefix), "main", "master"):
            if pygit2.reference_is_valid_name(prefix + name) and prefix + name in repo.objects.references:
                return cls(prefix, name)
        return cls(prefix, "")

    @classmethod
    def in_ci(cls, trunk: str) -> KnownBranches:
        """CI has the pushed branch among them, so a new one is checked from where it leaves the trunk."""
        return cls("refs/remotes/origin/", trunk, has_this_push=True)


def is_null(name: str) -> bool:
    """Return whether this is git's and the CI services' name for "no commit"."""
    return not name.strip("0")


def typed_span(repo: Repo, text: str) -> Span:
    """Return `A..B` as git reads it, or one revision with all of its history."""
    start, dots, end = text.replace("...", "..").partition("..")
    if not dots:
        return span_between(repo, None, text)
    is_rooted = len(start) >= 7 and is_null(start)
    return span_between(repo, None if is_rooted else start or "HEAD", end or "HEAD")


def span_between(repo: Repo, base: str | None, tip: str) -> Span:
    """Return the commits of `base..tip`. With no base, they are all of the tip's history."""
    return span_of(repo, repo.commit(tip), [] if base is None else [repo.commit(base)])


def span_of(repo: Repo, tip: pygit2.Commit, known: list[pygit2.Commit]) -> Span:
    """Return the commits that lead to `tip` and not to any known one.

    A single known commit is the base. With several, the base is where the tip's first parents reach them.
    """
    wanted = "".join(f"{name}\n" for name in [tip.id, *(f"^{commit.id}" for commit in known)])
    listing = repo.git_text("rev-list", "--reverse", "--topo-order", "--stdin", stdin=wanted.encode())
    commits = [repo.commit(name) for name in listing.split()]
    if repo.objects.is_shallow and any(not commit.parent_ids for commit in commits):
        raise NightkeepError(
            "this clone is shallow, and the range reaches past its oldest commit", FETCH_REMEDY
        )
    if len(known) == 1:
        return Span(tip, commits, known[0])
    inside = {commit.id for commit in commits}
    base: pygit2.Commit | None = tip
    while base is not None and base.id in inside:
        base = next(iter(base.parents), None)
    return Span(tip, commits, base)


def pushed_span(repo: Repo, ref: str, old: str, new: str, branches: KnownBranches) -> Span:
    """Return what a push brings when it moves `ref` from `old` to `new`."""
    tip, branch = repo.commit(new), ref.removeprefix("refs/heads/")
    trunk = [branches.prefix + branches.trunk] if branches.trunk not in ("", branch) else []
    # Moving a tag takes nothing away from a branch, and the queue is rebuilt every night.
    if is_null(old) or not ref.startswith("refs/heads/") or branch == DREAMS_BRANCH:
        known = trunk if branches.has_this_push else [branches.prefix]
        return since_adoption(span_of(repo, tip, _tips(repo, known)))
    try:
        old_tip = repo.commit(old)
    except NightkeepError:
        remedy = FETCH_REMEDY if repo.objects.is_shallow else f"Run `git fetch origin {old}` first."
        raise NightkeepError(f"{old[:10]}, the old tip of {ref}, is not in this clone", remedy) from None
    # What a side branch merges from the trunk was checked there.
    span = span_of(repo, tip, [old_tip, *_tips(repo, trunk)])._replace(base=old_tip)
    if old_tip.id != tip.id and not repo.objects.descendant_of(tip.id, old_tip.id):
        span = span._replace(replaced=old_tip)
    return since_adoption(span)


def since_adoption(span: Span) -> Span:
    """Return the span without the commits from before the config, so that they do not block a push."""
    if span.base is not None and CONFIG_PATH in span.base.tree:
        return span
    adoption = next((commit for commit in span.commits if CONFIG_PATH in commit.tree), None)
    if adoption is None:
        return span
    later = {adoption.id}
    for commit in span.commits:
        if CONFIG_PATH in commit.tree or later.intersection(commit.parent_ids):
            later.add(commit.id)
    return span._replace(commits=[commit for commit in span.commits if commit.id in later], adoption=adoption)


def ci_span(repo: Repo) -> Span:
    """Return the commits of the push or the pull request, from GitHub's or GitLab's variables."""
    repo.require_history()
    try:
        if os.environ.get("GITHUB_EVENT_NAME"):
            return _github_span(repo)
        if os.environ.get("CI_COMMIT_SHA"):
            return _gitlab_span(repo)
    except (KeyError, TypeError, ValueError) as error:
        raise NightkeepError(f"the CI event is incomplete: {error}", _BY_HAND) from None
    raise NightkeepError("found neither GitHub's nor GitLab's variables", _BY_HAND)


def _github_span(repo: Repo) -> Span:
    name = os.environ["GITHUB_EVENT_NAME"]
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if name.startswith("pull_request"):
        base, tip = event["pull_request"]["base"]["sha"], event["pull_request"]["head"]["sha"]
    elif name == "merge_group":
        base, tip = event["merge_group"]["base_sha"], event["merge_group"]["head_sha"]
    elif name != "push":  # a run by hand or on a schedule checks all history
        return since_adoption(span_between(repo, None, "HEAD"))
    elif event.get("deleted"):
        base = tip = "HEAD"
    else:
        branches = KnownBranches.in_ci(event.get("repository", {}).get("default_branch", ""))
        ref = event.get("ref") or os.environ["GITHUB_REF"]
        return pushed_span(repo, ref, event["before"], event["after"], branches)
    return since_adoption(span_between(repo, base, tip))


def _gitlab_span(repo: Repo) -> Span:
    variable, tip = os.environ.get, os.environ["CI_COMMIT_SHA"]
    # A merged-results pipeline runs on a merge with the target, whose own commits are not the request's.
    if base := variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return since_adoption(span_between(repo, base, tip))
    kind = "tags" if variable("CI_COMMIT_TAG") else "heads"
    ref = f"refs/{kind}/{variable('CI_COMMIT_REF_NAME', 'HEAD')}"
    branches = KnownBranches.in_ci(variable("CI_DEFAULT_BRANCH", ""))
    return pushed_span(repo, ref, variable("CI_COMMIT_BEFORE_SHA", ""), tip, branches)


def _tips(repo: Repo, patterns: list[str]) -> list[pygit2.Commit]:
    """Return the commits at the refs that match any pattern, except the queue of proposals."""
    if not patterns:
        return []
    listing = repo.git_text("for-each-ref", "--format=%(objecttype) %(objectname) %(refname)", *patterns)
    refs = (line.split(" ", 2) for line in listing.splitlines())
    return [
        repo.commit(name) for kind, name, ref in refs if kind == "commit" and not ref.endswith(DREAMS_BRANCH)
    ]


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
