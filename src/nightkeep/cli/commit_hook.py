"""The staged check without click, whose import would be a large part of every commit's wait."""

from __future__ import annotations

import sys

from nightkeep.git.repository import Repo
from nightkeep.hooks.staged import check_staged
from nightkeep.lint.output import as_text
from nightkeep.lint.rule import Report


def announce(report: Report) -> int:
    """A hook with nothing to say says nothing, since cron mails any output."""
    if report.findings:
        print(as_text(report), file=sys.stderr)
    return report.exit_code


def check_quietly() -> int:
    return announce(check_staged(Repo(as_git_would=True)))


def check_aloud() -> int:
    report = check_staged(Repo(as_git_would=True))
    print(as_text(report), flush=True)
    return report.exit_code
