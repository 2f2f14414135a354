"""What each git hook is told, turned into spans to judge."""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.git.repository import Repo
from nightkeep.hooks.ranges import check_span
from nightkeep.hooks.span import Published, Span, is_null, pushed_span
from nightkeep.lint.rule import Report
from nightkeep.lint.runner import LOSS_RULES


def check_push(repo: Repo, remote: str, updates: str) -> Report:
    """pre-push gives `LOCAL-REF NEW REMOTE-REF OLD` for each ref."""
    fields = (line.rsplit(" ", 3) for line in updates.splitlines())
    moves = [(ref, old, new) for _, new, ref, old in fields]
    return _check_moves(repo, moves, f"refs/remotes/{remote}/")


def check_receive(repo: Repo, updates: str) -> Report:
    """pre-receive gives `OLD NEW REF` for each ref."""
    fields = (line.split(" ", 2) for line in updates.splitlines())
    return _check_moves(repo, [(ref, old, new) for old, new, ref in fields], "refs/heads/")


def check_rewrite(repo: Repo, command: str, rewrites: str) -> Report:
    """post-rewrite gives `OLD NEW` for each commit that was kept, and nothing for one that was dropped."""
    old_tip = "ORIG_HEAD" if command == "rebase" else rewrites.split()[0]
    for state in ("rebase-merge", "rebase-apply"):
        if (saved := repo.git_dir / state / "orig-head").exists():
            if command != "rebase":  # a step of a rebase, which is judged as a whole when it ends
                return Report([], "nothing")
            old_tip = saved.read_text().strip()
    span = pushed_span(repo, "HEAD", str(repo.commit(old_tip).id), "HEAD", Published("", ""))
    # What a rebase takes from upstream is not its doing, and was judged under upstream's config.
    own = set(
        repo.git_text("rev-list", "HEAD", f"^{repo.commit(old_tip).id}", "--not", "--remotes", "--").split()
    )
    span = span._replace(commits=[commit for commit in span.commits if str(commit.id) in own], base=None)
    report = check_span(repo, span, LOSS_RULES)
    return Report([finding for finding in report.findings if finding.severity == "error"], f"the {command}")


def _check_moves(repo: Repo, moves: list[tuple[str, str, str]], published: str) -> Report:
    reports = {ref: check_span(repo, span) for ref, span in _spans(repo, moves, published)}
    findings = dict.fromkeys(finding for report in reports.values() for finding in report.findings)
    checked = "; ".join(f"{ref}, {report.checked}" for ref, report in reports.items())
    return Report(list(findings), checked or "a push that brings no commit")


def _spans(repo: Repo, moves: list[tuple[str, str, str]], published: str) -> Iterator[tuple[str, Span]]:
    for ref, old, new in moves:
        if not is_null(new) and repo.git_text("cat-file", "-t", f"{new}^{{}}") == "commit":
            # Moving a tag takes nothing away from a branch.
            yield (
                ref,
                pushed_span(
                    repo,
                    ref,
                    old if ref.startswith("refs/heads/") else "",
                    new,
                    Published.under(repo, published),
                ),
            )
