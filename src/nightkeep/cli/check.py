from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, rule_option
from nightkeep.lint.output import FORMATS, on_one_screen

if TYPE_CHECKING:
    import pygit2


@click.command()
@click.option("--fix", is_flag=True, help="First record small edits, strip residue and shorten long notes.")
@click.option(
    "--range", "commits", metavar="A..B", help="Check every commit of a range; `B` alone is all its history."
)
@click.option("--ci", is_flag=True, help="Take the range from GitHub's or GitLab's variables.")
@click.option(
    "--stdin-filename", "path", metavar="PATH", help="Check standard input as the next version of this file."
)
@rule_option
@format_option("github", "sarif")
def check(
    fix: bool, commits: str | None, ci: bool, path: str | None, rules: tuple[str, ...], output_format: str
) -> int:
    """Check the staged change, or a range of commits.

    Only what a change introduces is reported, so an old mess never blocks a new commit. --fix stages what it
    fixes, and never clears a wipe, a secret or a conflict marker.

    \b
    Examples:
      nightkeep check --fix
      nightkeep check --range origin/main..HEAD
    """
    if len([given for given in (fix, ci, commits is not None, path is not None) if given]) > 1:
        raise click.UsageError("give only one of --fix, --range, --ci and --stdin-filename")
    if commits is not None and not commits.strip(". "):
        raise click.UsageError("--range names no commit; is a variable unset?")
    if path is not None and rules:
        raise click.UsageError("--stdin-filename runs every rule, and takes no --rule")
    memory, is_staged = open_memory(), False
    if ci or commits:
        report = memory.check_range(commits, rules=rules, progress=_with_progress)
    elif path is not None:
        report = memory.check_write(path, sys.stdin.buffer.read())
    elif os.environ.get("PRE_COMMIT"):
        report = memory.check_under_pre_commit(rules=rules, fix=fix)
        is_staged = "GIT_INDEX_FILE" in os.environ
    else:
        report, is_staged = memory.check(rules=rules, fix=fix), True
    click.echo(
        on_one_screen(report) if is_staged and output_format == "text" else FORMATS[output_format](report)
    )
    return report.exit_code


def _with_progress(commits: list[pygit2.Commit]) -> Iterator[pygit2.Commit]:
    is_hidden = len(commits) < 50 or not sys.stderr.isatty()
    with click.progressbar(
        commits, label="Checking", show_pos=True, file=sys.stderr, hidden=is_hidden
    ) as bar:
        yield from bar
