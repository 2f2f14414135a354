"""Which commits a typed range, a push, a rebase or a CI job asks to have checked."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import FETCH_REMEDY, Repo
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.markers import DREAMS_BRANCH

_BY_HAND = "Give the range yourself: `nightkeep check --range A..B`."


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
