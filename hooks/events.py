"""Checking a push or a rebase, from what git tells its hooks."""

from __future__ import annotations

from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.hooks.ranges import check_span
from nightkeep.hooks.span import KnownBranches, is_null, pushed_span
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.rule import Report
from nightkeep.lint.runner import LOSS_RULES

_NOTHING = Report([], "nothing")
# The steps of a rebase that make no commit, in their long and short spellings.
_IDLE_STEPS = {"noop", "drop", "d", "exec", "x", "break", "b", "label", "l", "update-ref", "u"}


def check_event(repo: Repo, hook: str, arguments: tuple[str, ...], stdin: str) -> Report:
    """Return the findings for one run of a git hook."""
    lines = stdin.splitlines()
    match hook:
        case "pre-push":  # LOCAL-REF NEW REMOTE-REF OLD
            moves = [(ref, old, new) for _, new, ref, old in (line.rsplit(" ", 3) for line in lines)]
            return _check_moves(repo, moves, f"refs/remotes/{arguments[0]}/")
        case "pre-receive":  # OLD NEW REF
            moves = [(ref, old, new) for old, new, ref in (line.split(" ", 2) for line in lines)]
            return _check_moves(repo, moves, "refs/heads/")
        case "post-rewrite" if arguments[0] == "rebase":
            return _check_rewrite(repo, _tip_before_rebase(repo) or "ORIG_HEAD", "the rebase")
        case "post-rewrite" | "pre-applypatch" if _tip_before_rebase(repo):
            return _NOTHING  # one step of a rebase, which is checked as a whole when it ends
        case "post-rewrite":  # OLD NEW
            return _check_rewrite(repo, stdin.split()[0], f"the {arguments[0]}")
        case "post-checkout":
            # git runs no post-rewrite after a rebase that only drops the last commits.
            old_tip = _tip_before_rebase(repo)
            return _check_rewrite(repo, old_tip, "the rebase") if old_tip and _only_drops(repo) else _NOTHING
    return check_staged(repo)


def _check_moves(repo: Repo, moves: list[tuple[str, str, str]], prefix: str) -> Report:
    branches = KnownBranches.under(repo, prefix)
    reports = {
        ref: check_span(repo, pushed_span(repo, ref, old, new, branches))
        for ref, old, new in moves
        if not is_null(new) and repo.git_text("cat-file", "-t", f"{new}^{{}}") == "commit"
    }
    findings = dict.fromkeys(finding for report in reports.values() for finding in report.findings)
    checked = "; ".join(f"{ref}, {report.checked}" for ref, report in reports.items())
    return Report(list(findings), checked or "a push that brings no commit")


def _check_rewrite(repo: Repo, old_tip: str, checked: str) -> Report:
    old_tip = str(repo.commit(old_tip).id)
    span = pushed_span(repo, "refs/heads/HEAD", old_tip, "HEAD", KnownBranches("", ""))
    # What a rebase takes from upstream is not its doing, and was checked under upstream's config.
    own = set(commit_ids(repo, "HEAD", f"^{old_tip}", "--not", "--remotes"))
    span = span._replace(commits=[commit for commit in span.commits if str(commit.id) in own], base=None)
    findings = check_span(repo, span, LOSS_RULES).findings
    return Report([finding for finding in findings if finding.severity == "error"], checked)


def _tip_before_rebase(repo: Repo) -> str | None:
    saved = (repo.git_dir / state / "orig-head" for state in ("rebase-merge", "rebase-apply"))
    return next((path.read_text().strip() for path in saved if path.exists()), None)


def _only_drops(repo: Repo) -> bool:
    """Whether a rebase has rewritten no commit, and has none left to rewrite."""
    state = repo.git_dir / "rebase-merge"
    todo = state / "git-rebase-todo"
    if not todo.exists() or any(state.glob("rewritten-*")) or (state / "stopped-sha").exists():
        return False
    steps = (line.split()[0] for line in todo.read_text(errors="replace").splitlines() if line[:1].isalpha())
    return _IDLE_STEPS.issuperset(steps)
