"""Checking the right thing under the pre-commit framework, which starts one command for every occasion."""

from __future__ import annotations

import os
from pathlib import Path

from nightkeep.git.remotes import remote_refs
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks.events import Move, check_push
from nightkeep.hooks.ranges import check_span
from nightkeep.hooks.span import since_adoption, span_of
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.files import lint_files
from nightkeep.lint.rule import Report
from nightkeep.lint.runner import LOSS_RULES, among, check_change
from nightkeep.loss.change import working_change


def check_for_framework(repo: Repo, rule_names: tuple[str, ...]) -> Report:
    """Return the findings for a push, a range, the staged change or all files, whichever it was run for."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF", ""), os.environ.get("PRE_COMMIT_TO_REF", "")
    if ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH"):  # pre-push; the first push of all has no range
        remote = os.environ.get("PRE_COMMIT_REMOTE_NAME", "origin")
        # The remote is asked, since the framework names an ancestor in place of a tip that was never fetched.
        url = os.environ.get("PRE_COMMIT_REMOTE_URL", remote)
        move = Move(ref, remote_refs(repo, url).get(ref, ""), end or os.environ["PRE_COMMIT_LOCAL_BRANCH"])
        return check_push(repo, [move], remote, url, rule_names)
    if start and end:
        return check_span(repo, span_of(repo, repo.commit(end), [repo.commit(start)]), rule_names)
    # git sets GIT_INDEX_FILE for a commit's hooks, even when only the message is amended.
    if "GIT_INDEX_FILE" in os.environ or GitSnapshot.staged(repo).edits:
        return check_staged(repo, rule_names)
    return _check_everything(repo, rule_names)


def is_committing(repo: Repo) -> bool:
    """Return whether a fix can still get into the commit. `git merge` makes its tree before its hook runs."""
    is_merging = any(name.startswith("GITHEAD_") for name in os.environ)
    is_range = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_REMOTE_BRANCH")
    return not is_merging and not is_range and bool(GitSnapshot.staged(repo).edits)


def stashed_paths(repo: Repo) -> set[str]:
    """Return the files whose unstaged lines the framework has set aside, as a patch that must still apply."""
    if not os.environ.get("PRE_COMMIT"):
        return set()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "pre-commit").expanduser()
    # It names the patch after the time and its own process.
    patches = Path(os.environ.get("PRE_COMMIT_HOME") or cache).glob(f"patch*-{os.getppid()}")
    listings = (
        os.fsdecode(repo.git("apply", "--numstat", "-z", stdin=patch.read_bytes())) for patch in patches
    )
    return {record.split("\t", 2)[2] for listing in listings for record in listing.split("\0") if record}


def _check_everything(repo: Repo, rule_names: tuple[str, ...]) -> Report:
    """`--all-files` with nothing staged. A loss shows only against an earlier version, so take the last."""
    report = lint_files(WorkingSnapshot(repo), (), rule_names)
    loss_rules = among(LOSS_RULES, rule_names)
    if not loss_rules or repo.head is None:
        return report
    last = check_span(repo, since_adoption(span_of(repo, repo.head, repo.head.parents[:1])), loss_rules)
    findings = [*report.findings, *check_change(working_change(repo), loss_rules), *last.findings]
    return Report(findings, f"{report.checked}, and losses since the commit before HEAD")
