"""The staged check's report as text, cut to fit one screen. The JSON has it all."""

from __future__ import annotations

import os

from nightkeep.lint.output import as_text, summary
from nightkeep.lint.rule import Finding, Report
from nightkeep.text.strings import log_safe, shorten

_SCREEN_LINES = 22
_PATHS_NAMED = 3
_FIX = "nightkeep check --fix"


def on_one_screen(report: Report) -> str:
    must_stage = report.exit_code and _is_unstaged_commit() and any(_FIX in f.remedy for f in report.findings)
    if must_stage:
        staging_first = f"git add -u && {_FIX}"
        findings = [f._replace(remedy=f.remedy.replace(_FIX, staging_first)) for f in report.findings]
        report = report._replace(findings=findings)
    lines = [*map(log_safe, report.fixes), *as_text(report).split("\n")]
    for excerpt_lines in (6, 2, 0):
        if len(lines) > _SCREEN_LINES:
            lines = [
                *map(log_safe, report.fixes[:_PATHS_NAMED]),
                *_condensed(report, excerpt_lines),
                summary(report),
            ]
    if must_stage:
        lines.append("Then run a plain `git commit`: naming a file would leave the fix out.")
    return "\n".join(lines)


def _condensed(report: Report, excerpt_lines: int) -> list[str]:
    """The first finding of each kind, errors first. Beside an error, a warning gets one line."""
    groups: dict[tuple[str, str, bool], list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.severity):
        groups.setdefault((finding.severity, finding.rule, finding.is_small_edit), []).append(finding)
    lines = []
    for first, *others in groups.values():
        excerpt = first.excerpt if len(first.excerpt) <= excerpt_lines else first.excerpt[:excerpt_lines]
        shown = as_text(Report([first._replace(excerpt=excerpt)], "")).split("\n")[:-2]
        is_brief = first.severity == "warning" and (report.exit_code or not excerpt_lines)
        lines += shown[:1] if is_brief else shown
        if others:
            places = [f"{other.path}:{other.line}" for other in others]
            named = places if len(places) <= _PATHS_NAMED else [*places[: _PATHS_NAMED - 1], "…", places[-1]]
            lines.append(log_safe(shorten(f"  = and {len(others):,} more like it: {', '.join(named)}", 200)))
    return lines


def _is_unstaged_commit() -> bool:
    """Whether git is running the hook for `commit -a` or `commit PATH`, whose index goes with the refusal."""
    return os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
