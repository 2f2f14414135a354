"""What runs at every commit and write, without click, whose import would be a large part of the wait."""

from __future__ import annotations

import sys

from nightkeep.git.repository import Repo
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.output import as_text, on_one_screen
from nightkeep.lint.rule import Report


def announce(report: Report) -> int:
    """A hook with nothing to say says nothing, since cron mails any output."""
    if report.findings:
        print(on_one_screen(report), file=sys.stderr)
    return report.exit_code


def check_quietly() -> int:
    return announce(check_staged(Repo(as_git_would=True)))


def fix_quietly() -> int:
    from nightkeep.hooks.fixing import fix_staged

    report = fix_staged(Repo(as_git_would=True))
    return announce(
        report._replace(findings=[finding for finding in report.findings if not finding.is_waived])
    )


def check_aloud() -> int:
    report = check_staged(Repo(as_git_would=True))
    print(on_one_screen(report), flush=True)
    return report.exit_code


def check_standard_input(path: str) -> int:
    from nightkeep.hooks.write import check_write

    report = check_write(Repo(as_git_would=True), path, sys.stdin.buffer.read())
    print(as_text(report), flush=True)
    return report.exit_code


def lint_everything() -> int:
    from nightkeep.lint.files import lint_working_files

    report = lint_working_files(Repo(as_git_would=True))
    print(as_text(report), flush=True)
    return report.exit_code
