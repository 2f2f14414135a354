"""Checking a push or a rebase, from what git tells its hooks."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from nightkeep.git.history import commit_ids
from nightkeep.git.remotes import remote_refs
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.ranges import check_span
from nightkeep.hooks.span import KnownBranches, is_null, pushed_span
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.outgoing import outgoing_secrets, tag_secrets
from nightkeep.lint.rule import Finding, Report
from nightkeep.lint.runner import LOSS_RULES, among
from nightkeep.workspace.config import rule_names

_NOTHING = Report([], "nothing")
# The steps of a rebase that make no commit, in their long and short spellings.
_IDLE_STEPS = {"noop", "drop", "d", "exec", "x", "break", "b", "label", "l", "update-ref", "u"}


class Move(NamedTuple):
    """What a push does to one ref of the remote."""

    ref: str
    old: str
    new: str


def check_event(repo: Repo, hook: str, arguments: tuple[str, ...], stdin: str) -> Report:
    """Return the findings for one run of a git hook."""
    lines = stdin.splitlines()
    match hook:
        case "pre-push":  # LOCAL-REF NEW REMOTE-REF OLD
            moves = [Move(ref, old, new) for _, new, ref, old in (line.rsplit(" ", 3) for line in lines)]
            return check_push(repo, moves, remote=arguments[0], url=arguments[-1])
        case "pre-receive":  # OLD NEW REF
            moves = [Move(ref, old, new) for old, new, ref in (line.split(" ", 2) for line in lines)]
            return _check_moves(repo, moves, KnownBranches.under(repo, "refs/heads/"))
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


def check_push(repo: Repo, moves: list[Move], remote: str, url: str, rules: tuple[str, ...] = ()) -> Report:
    """Return the findings for a push. The `secret` rule gives way to the wider scan of all that goes out."""
    branches = KnownBranches.under(repo, f"refs/remotes/{remote}/")
    others = tuple(name for name in rules or rule_names() if name != "secret")
    report = _check_moves(repo, moves, branches, others) if others else Report([], "the push")
    secrets = []
    for move in _bringing_commits(repo, moves) if among(("secret",), rules) else ():
        secrets += _secrets_in(repo, move, url)
    return report._replace(findings=[*dict.fromkeys(secrets), *report.findings])


def _secrets_in(repo: Repo, move: Move, url: str) -> list[Finding]:
    # A note's text is a file, at a path that is nowhere near memory.
    scan = partial(
        outgoing_secrets, GitSnapshot.at(repo, move.new), whole_tree=move.ref.startswith("refs/notes/")
    )
    # Remote-tracking branches outlive a change of URL, so the remote itself is asked what else it has.
    # That takes a second connection, which most pushes do not need.
    replaced = None if is_null(move.old) else move.old
    may_hold_any = replaced is None or scan(replaced, ())
    return [
        *tag_secrets(repo, move.new),
        *(scan(replaced, remote_refs(repo, url).values()) if may_hold_any else ()),
    ]


def _check_moves(
    repo: Repo, moves: list[Move], branches: KnownBranches, rules: tuple[str, ...] = ()
) -> Report:
    reports = {
        move.ref: check_span(repo, pushed_span(repo, *move, branches), rules)
        for move in _bringing_commits(repo, moves)
    }
    findings = dict.fromkeys(finding for report in reports.values() for finding in report.findings)
    checked = "; ".join(f"{ref}, {report.checked}" for ref, report in reports.items())
    return Report(list(findings), checked or "a push that brings no commit")


def _bringing_commits(repo: Repo, moves: list[Move]) -> list[Move]:
    """Leave out deletions, and tags of anything but a commit."""
    kept = (move for move in moves if not is_null(move.new))
    return [move for move in kept if repo.git_text("cat-file", "-t", f"{move.new}^{{}}") == "commit"]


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
