"""A report as text, JSON, GitHub annotations or SARIF."""

import os
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from nightkeep.lint import LINT_FIX, Finding, Report, rule_module
from nightkeep.loss.change import as_argument
from nightkeep.text.strings import encode, log_safe, plural, printable, shorten

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"

_SCREEN_LINES = 22
_PATHS_NAMED = 3
_COPIES_NAMED = 10
_JSON_KEYS = ("rule", "severity", "path", "line", "message", "remedy", "excerpt", "commit")


def as_text(report: Report) -> str:
    return "\n".join([*map(_finding_text, report.findings), summary(report)])


def summary(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    verdict = ", ".join(plural(counts[severity], severity) for severity in sorted(counts)) or "no findings"
    return printable(f"nightkeep checked {report.checked}: {verdict}.")


def _finding_text(finding: Finding) -> str:
    lines = [
        f"{_place(finding)}: {finding.severity}[{finding.rule}] {_headline(finding)}",
        *(f"  | {line}" for line in finding.excerpt),
        *(f"  = {line}" for line in _other_places(finding)),
        f"  = help: {finding.remedy}",
    ]
    return "".join(log_safe(line) + "\n" for line in lines)


def _headline(finding: Finding) -> str:
    return finding.message + (f" (commit {finding.commit[:10]})" if finding.commit else "")


def _other_places(finding: Finding) -> list[str]:
    """Return a line that names the other copies of a credential, if it has any. The JSON has them all."""
    named = ", ".join(f"{path}:{line}" for path, line in finding.also[:_COPIES_NAMED])
    more = f" and {len(finding.also) - _COPIES_NAMED:,} more" if len(finding.also) > _COPIES_NAMED else ""
    return [f"also at {named}{more}"] if named else []


def on_one_screen(report: Report) -> str:
    """Return the staged check's report as text, cut to fit one screen. The JSON has it all."""
    fixes = list(map(log_safe, report.fixes))
    lines = fixes + as_text(report).split("\n")
    for excerpt_lines in (6, 2, 0):
        if len(lines) > _SCREEN_LINES:
            lines = [*fixes[:_PATHS_NAMED], *_condensed(report, excerpt_lines), summary(report)]
    if report.exit_code and _is_unstaged_commit() and any(finding.is_fixable for finding in report.findings):
        lines.append(
            "git has staged nothing, so run `git add -u && nightkeep check --fix`. "
            "Then run a plain `git commit`: naming a file would leave the fix out."
        )
    return "\n".join(lines)


def _condensed(report: Report, excerpt_lines: int) -> list[str]:
    """The first finding of each kind, errors first. Beside an error, a warning gets one line."""
    groups: dict[tuple[str, str, bool], list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.severity):
        groups.setdefault((finding.severity, finding.rule, finding.is_small_edit), []).append(finding)
    lines = []
    for first, *others in groups.values():
        shown = _finding_text(first._replace(excerpt=first.excerpt[:excerpt_lines])).split("\n")[:-1]
        is_brief = first.severity == "warning" and (report.exit_code or not excerpt_lines)
        lines += shown[:1] if is_brief else shown
        if others:
            places = list(map(_place, others))
            named = places if len(places) <= _PATHS_NAMED else [*places[: _PATHS_NAMED - 1], "…", places[-1]]
            lines.append(log_safe(shorten(f"  = and {len(others):,} more like it: {', '.join(named)}", 200)))
    return lines


def by_rule(report: Report, paths: Sequence[str], *, has_fixed: bool) -> str:
    """Return a row for each rule, the most urgent first, and what to run next on the same `paths`."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in report.findings:
        groups.setdefault((finding.rule, finding.severity), []).append(finding)
    rows = sorted(groups.values(), key=lambda group: (group[0].severity, group[0].is_fixable, -len(group)))
    row = "{:<21}  {:<7}  {:>8}  {:>5}  {}".format
    lines = [summary(report), "", row("Rule", "Level", "Findings", "Files", "The first is at")]
    for group in rows:
        first, files = group[0], len({finding.path for finding in group})
        lines.append(row(first.rule, first.severity, f"{len(group):,}", f"{files:,}", _place(first)))
    lines.append("")
    where = "".join(f" {as_argument(path)}" for path in paths)
    commands = Counter(each.command for each in report.findings if each.command)
    if has_fixed:
        del commands[LINT_FIX]  # what is left, it could not fix
    for command, count in commands.most_common(1):
        lines.append(
            f"`{command}{where if command == LINT_FIX else ''}` is the remedy for {count:,} of them."
        )
    lines.append(f"`nightkeep lint --rule {rows[0][0].rule}{where}` shows one rule's findings in full.")
    return "\n".join(map(log_safe, lines))


def _place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}"


def _is_unstaged_commit() -> bool:
    """Whether git is running the hook for `commit -a` or `commit PATH`, whose index goes with the refusal."""
    return os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")


def json_fields(report: Report) -> dict[str, object]:
    fixes = {"fixes": report.fixes} if report.fixes else {}
    return {"findings": list(map(_finding_fields, report.findings)), "checked": report.checked, **fixes}


def _finding_fields(finding: Finding) -> dict[str, object]:
    fields = {key: value for key in _JSON_KEYS if (value := getattr(finding, key)) is not None}
    if finding.also:
        fields["also"] = [{"path": path, "line": line} for path, line in finding.also]
    return fields


def as_github(report: Report) -> str:
    return "\n".join([*map(_annotation, report.findings), log_safe(summary(report))])


def _annotation(finding: Finding) -> str:
    def escaped(text: str) -> str:
        return printable(text).replace("%", "%25")

    path = escaped(finding.path).replace(":", "%3A").replace(",", "%2C")
    # GitHub shows ten annotations a level. The rest are only in the log, which leaves out the properties.
    body = f"{escaped(_place(finding))}: " + "%0A".join(map(escaped, _message_lines(finding)))
    return f"::{finding.severity} file={path},line={finding.line},title={finding.rule}::{body}"


def _message_lines(finding: Finding) -> list[str]:
    excerpt = [f"| {line}" for line in finding.excerpt]
    return [_headline(finding), *excerpt, *_other_places(finding), finding.remedy]


def sarif_fields(report: Report) -> dict[str, object]:
    from importlib.metadata import version  # slow to import, and the commit hook loads this module

    manuals = {name: rule_module(name).__doc__ or "" for name in sorted({f.rule for f in report.findings})}
    rules = [
        {
            "id": name,
            "shortDescription": {"text": manual.partition("\n")[0]},
            "fullDescription": {"text": shorten(" ".join(manual.split("\n\n")[:2]), 1000)},
            "help": {"text": manual},
        }
        for name, manual in manuals.items()
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            # SARIF reads braces as placeholders and brackets as links.
            "message": {
                "text": "\n".join(map(printable, _message_lines(finding))).translate(
                    {ord("{"): "{{", ord("}"): "}}", ord("["): "\\[", ord("]"): "\\]"}
                )
            },
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(encode(finding.path))},
                        "region": {"startLine": finding.line},
                    }
                }
            ],
        }
        for finding in report.findings
    ]
    driver = {"name": "nightkeep", "version": version("nightkeep"), "rules": rules}
    runs = [{"tool": {"driver": driver}, "results": results}]
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": runs}
