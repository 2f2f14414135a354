from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_repo
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.output import FORMATS
from nightkeep.lint.rule import Report
from nightkeep.workspace.config import read_config, rule_names
from nightkeep.workspace.discovery import Layout

if TYPE_CHECKING:
    import pygit2


@click.command()
@click.option(
    "--range",
    "range_text",
    metavar="A..B",
    help="Judge every commit of a range; `B` alone is all its history.",
)
@click.option("--ci", is_flag=True, help="Take the range from GitHub's or GitLab's variables.")
@click.option(
    "--rule",
    "rules",
    multiple=True,
    type=click.Choice(rule_names()),
    metavar="NAME",
    help="Run only this rule.",
)
@format_option("github", "sarif")
def check(range_text: str | None, ci: bool, rules: tuple[str, ...], output_format: str) -> int:
    """Judge the staged change, or every commit of a range.

    Only what a change introduces is reported, so an old mess never blocks a new commit.

    \b
    Example:
      nightkeep check --range origin/main..HEAD
    """
    if ci and range_text is not None:
        raise click.UsageError("give --range or --ci, not both")
    if range_text is not None and not range_text.strip(". "):
        raise click.UsageError("--range names no commit; is a variable unset?")
    repo = open_repo()
    if ci or range_text:
        report = _check_history(repo, range_text, rules)
    elif os.environ.get("PRE_COMMIT"):
        from nightkeep.hooks.framework import check_for_framework

        report = check_for_framework(repo, rules)
    else:
        report = check_staged(repo, rules)
    click.echo(FORMATS[output_format](report))
    return report.exit_code


def _check_history(repo: Repo, range_text: str | None, rules: tuple[str, ...]) -> Report:
    from nightkeep.hooks.ci import ci_span
    from nightkeep.hooks.ranges import check_span
    from nightkeep.hooks.span import typed_span

    span = typed_span(repo, range_text) if range_text else ci_span(repo)
    report = check_span(repo, span, rules, _with_progress)
    tip = GitSnapshot(repo, span.tip)
    if not report.findings and not Layout(tip, read_config(tip)).has_workspace():
        raise NightkeepError(
            f"{str(span.tip.id)[:10]} holds no workspace, so there was nothing to check",
            "Commit the agent's MEMORY.md, or list its folder under `workspaces:` in the config.",
        )
    return report


def _with_progress(commits: list[pygit2.Commit]) -> Iterator[pygit2.Commit]:
    is_hidden = len(commits) < 50 or not sys.stderr.isatty()
    with click.progressbar(
        commits, label="Checking", show_pos=True, file=sys.stderr, hidden=is_hidden
    ) as bar:
        yield from bar
