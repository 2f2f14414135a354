"""The span that a CI job was started for, from GitHub's or GitLab's variables."""

from __future__ import annotations

import json
import os
from pathlib import Path

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.ranges import Progress, check_span
from nightkeep.hooks.span import KnownBranches, Span, pushed_span, since_adoption, span_of, typed_span
from nightkeep.lint.rule import Report
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout

_BY_HAND = "Give the range yourself: `nightkeep check --range A..B`."


def check_range(repo: Repo, typed: str | None, rule_names: tuple[str, ...], progress: Progress) -> Report:
    """Return the findings of a typed range, or else of the CI job's. One with no workspace is an error."""
    span = ci_span(repo) if typed is None else typed_span(repo, typed)
    report, tip = check_span(repo, span, rule_names, progress), GitSnapshot(repo, span.tip)
    if not report.findings and not Layout(tip, read_config(tip)).has_workspace():
        raise NightkeepError(
            f"{str(span.tip.id)[:10]} holds no workspace, so there was nothing to check",
            "Commit the agent's MEMORY.md, or list its folder under `workspaces:` in the config.",
        )
    return report


def ci_span(repo: Repo) -> Span:
    """Return the commits of the push or the pull request."""
    repo.require_history()
    try:
        if os.environ.get("GITHUB_EVENT_NAME"):
            return _github(repo)
        if os.environ.get("CI_COMMIT_SHA"):
            return _gitlab(repo)
    except (KeyError, TypeError, ValueError) as error:
        raise NightkeepError(f"the CI event is incomplete: {error}", _BY_HAND) from None
    raise NightkeepError("found neither GitHub's nor GitLab's variables", _BY_HAND)


def _github(repo: Repo) -> Span:
    name = os.environ["GITHUB_EVENT_NAME"]
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if name.startswith("pull_request"):
        return _proposed(repo, event["pull_request"]["base"]["sha"], event["pull_request"]["head"]["sha"])
    if name == "merge_group":
        return _proposed(repo, event["merge_group"]["base_sha"], event["merge_group"]["head_sha"])
    if name == "push":
        default = event.get("repository", {}).get("default_branch", "")
        if event.get("deleted"):
            return span_of(repo, repo.commit("HEAD"), [repo.commit("HEAD")])
        return _pushed(
            repo, event.get("ref") or os.environ["GITHUB_REF"], event["before"], event["after"], default
        )
    return since_adoption(span_of(repo, repo.commit("HEAD"), []))


def _gitlab(repo: Repo) -> Span:
    tip = os.environ["CI_COMMIT_SHA"]
    # A merged-results pipeline runs on a merge with the target, whose own commits are not the request's.
    target = os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    if base := target or os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
        return _proposed(repo, base, tip)
    kind = "tags" if os.environ.get("CI_COMMIT_TAG") else "heads"
    ref = f"refs/{kind}/{os.environ.get('CI_COMMIT_REF_NAME', 'HEAD')}"
    default = os.environ.get("CI_DEFAULT_BRANCH", "")
    return _pushed(repo, ref, os.environ.get("CI_COMMIT_BEFORE_SHA", ""), tip, default)


def _proposed(repo: Repo, base: str, head: str) -> Span:
    return since_adoption(span_of(repo, repo.commit(head), [repo.commit(base)]))


def _pushed(repo: Repo, ref: str, before: str, after: str, default_branch: str) -> Span:
    """A new branch is checked from where it leaves the default one; a new default branch, from its root."""
    return pushed_span(
        repo, ref, before, after, KnownBranches("refs/remotes/origin/", default_branch, has_this_push=True)
    )
