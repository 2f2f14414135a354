"""What to check on each occasion: a git hook, a range or a CI job, or a run of the pre-commit framework."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.history import commit_ids
from nightkeep.git.remotes import remote_refs
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.commits import (
    KnownBranches,
    Progress,
    check_span,
    ci_span,
    is_null,
    pushed_span,
    since_adoption,
    span_between,
    span_of,
    typed_span,
)
from nightkeep.hooks.staged import check_staged
from nightkeep.lint import Finding, Report
from nightkeep.lint.files import lint_files
from nightkeep.lint.outgoing import outgoing_secrets, tag_secrets
from nightkeep.lint.runner import LOSS_RULES, among, check_change
from nightkeep.loss.change import working_change
from nightkeep.workspace.config import read_config, rule_names
from nightkeep.workspace.discovery import Layout

_NOTHING = Report([], "nothing")
# The steps of a rebase that make no commit, in their long and short spellings.
_IDLE_STEPS = {"noop", "drop", "d", "exec", "x", "break", "b", "label", "l", "update-ref", "u"}


class Move(NamedTuple):
    """What a push does to one ref of the remote."""

    ref: str
    old: str
    new: str


def check_range(repo: Repo, typed: str | None, rules: tuple[str, ...], progress: Progress) -> Report:
    """Return the findings of a typed range, or else of the CI job's. One with no workspace is an error."""
    span = ci_span(repo) if typed is None else typed_span(repo, typed)
    report, tip = check_span(repo, span, rules, progress), GitSnapshot(repo, span.tip)
    if not report.findings and not Layout(tip, read_config(tip)).has_workspace():
        raise NightkeepError(
            f"{str(span.tip.id)[:10]} holds no workspace, so there was nothing to check",
            "Commit the agent's MEMORY.md, or list its folder under `workspaces:` in the config.",
        )
    return report


def check_event(repo: Repo, hook: str, arguments: tuple[str, ...], stdin: str) -> Report:
    """Return the findings for one run of a git hook, given the arguments and the input that git gives it."""
    lines, before_rebase = stdin.splitlines(), _tip_before_rebase(repo)
    match hook:
        case "pre-push":  # LOCAL-REF NEW REMOTE-REF OLD
            moves = [Move(ref, old, new) for _, new, ref, old in (line.rsplit(" ", 3) for line in lines)]
            return _check_push(repo, moves, remote=arguments[0], url=arguments[-1])
        case "pre-receive":  # OLD NEW REF
            moves = [Move(ref, old, new) for old, new, ref in (line.split(" ", 2) for line in lines)]
            return _check_moves(repo, _bringing_commits(repo, moves), "refs/heads/")
        case "post-rewrite" if arguments[0] == "rebase":
            return _check_rewrite(repo, before_rebase or "ORIG_HEAD", "the rebase")
        case "post-rewrite" | "pre-applypatch" if before_rebase:
            return _NOTHING  # one step of a rebase, which is checked as a whole when it ends
        case "post-rewrite":  # OLD NEW
            return _check_rewrite(repo, stdin.split()[0], f"the {arguments[0]}")
        case "post-checkout" if before_rebase and _only_drops(repo):
            # git runs no post-rewrite after a rebase that only drops the last commits.
            return _check_rewrite(repo, before_rebase, "the rebase")
        case "post-checkout":
            return _NOTHING
    return check_staged(repo)


def check_for_framework(repo: Repo, rules: tuple[str, ...]) -> Report:
    """Return the findings for whatever the pre-commit framework was started for.

    It runs the same command for a push, a range, the staged change and all files.
    """
    start, end = os.environ.get("PRE_COMMIT_FROM_REF", ""), os.environ.get("PRE_COMMIT_TO_REF", "")
    if ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH"):  # pre-push; the first push of all has no range
        remote = os.environ.get("PRE_COMMIT_REMOTE_NAME", "origin")
        # The remote is asked, since the framework names an ancestor in place of a tip that was never fetched.
        url = os.environ.get("PRE_COMMIT_REMOTE_URL", remote)
        move = Move(ref, remote_refs(repo, url).get(ref, ""), end or os.environ["PRE_COMMIT_LOCAL_BRANCH"])
        return _check_push(repo, [move], remote, url, rules)
    if start and end:
        return check_span(repo, span_between(repo, start, end), rules)
    # git sets GIT_INDEX_FILE for a commit's hooks, even when only the message is amended.
    if "GIT_INDEX_FILE" in os.environ or GitSnapshot.staged(repo).edits:
        return check_staged(repo, rules)
    return _check_everything(repo, rules)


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


def _check_everything(repo: Repo, rules: tuple[str, ...]) -> Report:
    """Check for `--all-files` with nothing staged.

    A loss shows only against an earlier version, so the last commit and the working files are checked too.
    """
    report = lint_files(WorkingSnapshot(repo), (), rules)
    loss_rules = among(LOSS_RULES, rules)
    if not loss_rules or repo.head is None:
        return report
    last = check_span(repo, since_adoption(span_of(repo, repo.head, repo.head.parents[:1])), loss_rules)
    findings = [*report.findings, *check_change(working_change(repo), loss_rules), *last.findings]
    return Report(findings, f"{report.checked}, and losses since the commit before HEAD")


def _check_push(repo: Repo, moves: list[Move], remote: str, url: str, rules: tuple[str, ...] = ()) -> Report:
    """Return the findings for a push. The `secret` rule gives way to the wider scan of all that goes out."""
    moves = _bringing_commits(repo, moves)
    others = tuple(name for name in rules or rule_names() if name != "secret")
    report = (
        _check_moves(repo, moves, f"refs/remotes/{remote}/", others) if others else Report([], "the push")
    )
    if not among(("secret",), rules):
        return report
    secrets = dict.fromkeys(finding for move in moves for finding in _secrets_in(repo, move, url))
    return report._replace(findings=[*secrets, *report.findings])


def _secrets_in(repo: Repo, move: Move, url: str) -> list[Finding]:
    """Return the credentials that a move would publish."""
    # The text of a git note is a file, at a path that is nowhere near memory.
    is_note = move.ref.startswith("refs/notes/")
    replaced = None if is_null(move.old) else move.old
    scan = partial(outgoing_secrets, GitSnapshot.at(repo, move.new), replaced, whole_tree=is_note)
    findings = list(tag_secrets(repo, move.new))
    # Remote-tracking branches outlive a change of URL, so the remote itself is asked what else it has.
    # That takes a second connection, which is not needed if nothing new to this ref holds a credential.
    if replaced is None or scan(()):
        findings += scan(remote_refs(repo, url).values())
    return findings


def _check_moves(repo: Repo, moves: list[Move], prefix: str, rules: tuple[str, ...] = ()) -> Report:
    """Return the findings of the moves. The branches whose refs start with `prefix` were checked before."""
    branches = KnownBranches.under(repo, prefix)
    reports = {move.ref: check_span(repo, pushed_span(repo, *move, branches), rules) for move in moves}
    findings = dict.fromkeys(finding for report in reports.values() for finding in report.findings)
    checked = "; ".join(f"{ref}, {report.checked}" for ref, report in reports.items())
    return Report(list(findings), checked or "a push that brings no commit")


def _bringing_commits(repo: Repo, moves: list[Move]) -> list[Move]:
    """Leave out deletions, and tags of anything but a commit."""
    kept = (move for move in moves if not is_null(move.new))
    return [move for move in kept if repo.git_text("cat-file", "-t", f"{move.new}^{{}}") == "commit"]


def _check_rewrite(repo: Repo, old_tip: str, checked: str) -> Report:
    """Return what a rebase or an amended commit has lost of the tip that it replaced."""
    old_tip = str(repo.commit(old_tip).id)
    span = pushed_span(repo, "refs/heads/HEAD", old_tip, "HEAD", KnownBranches("", ""))
    # What a rebase takes from upstream is not its doing, and was checked under upstream's config.
    own = set(commit_ids(repo, "HEAD", f"^{old_tip}", "--not", "--remotes"))
    span = span._replace(commits=[commit for commit in span.commits if str(commit.id) in own], base=None)
    findings = check_span(repo, span, LOSS_RULES).findings
    return Report([finding for finding in findings if finding.severity == "error"], checked)


def _tip_before_rebase(repo: Repo) -> str | None:
    """Return where the branch was before the rebase in progress, or None if there is no rebase."""
    saved = (repo.git_dir / state / "orig-head" for state in ("rebase-merge", "rebase-apply"))
    return next((path.read_text().strip() for path in saved if path.exists()), None)


def _only_drops(repo: Repo) -> bool:
    """Return whether a rebase has rewritten no commit, and has none left to rewrite."""
    state = repo.git_dir / "rebase-merge"
    todo = state / "git-rebase-todo"
    if not todo.exists() or any(state.glob("rewritten-*")) or (state / "stopped-sha").exists():
        return False
    steps = (line.split()[0] for line in todo.read_text(errors="replace").splitlines() if line[:1].isalpha())
    return _IDLE_STEPS.issuperset(steps)
