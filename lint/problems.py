"""Running one rule on one file, and turning its problems into findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from nightkeep.lint.finding import Finding
from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.lint.secrets import mask_secrets
from nightkeep.workspace.settings import Level, Settings
from nightkeep.workspace.text import shorten

_EXCERPT_LINES = 5


def level_of(rule: Rule, settings: Settings) -> Level:
    return settings.rules.get(rule.name, rule.level)


def problems_in(rule: Rule, subject: Subject) -> list[Problem]:
    """With the default keys and excerpt filled in."""
    problems = []
    for problem in rule.check(subject):
        line = subject.document.source(problem.line, problem.line)
        excerpt = (line,) if problem.excerpt is None else problem.excerpt
        problems.append(problem._replace(keys=problem.keys or (line.strip(),), excerpt=excerpt))
    return problems


def introduced_problems(rule: Rule, subject: Subject) -> list[Problem]:
    """Those that no earlier version had, so that an old mess never blocks a new commit."""
    problems = problems_in(rule, subject)
    if not problems:
        return []
    known: Counter[Hashable] = Counter()
    for document in subject.earlier or ():
        old_problems = problems_in(rule, subject._replace(document=document, earlier=None))
        known.update(key for problem in old_problems for key in problem.keys)
    introduced = []
    for problem in problems:
        known.subtract(problem.keys)
        if any(known[key] < 0 for key in problem.keys):
            introduced.append(problem)
    return introduced


def as_finding(rule: Rule, level: Level, path: str, problem: Problem) -> Finding:
    lines = [line for line in problem.excerpt or () if line.strip()]
    excerpt = [shorten(mask_secrets(line)) for line in lines[:_EXCERPT_LINES]]
    if len(lines) > _EXCERPT_LINES:
        excerpt.append(f"… and {len(lines) - _EXCERPT_LINES:,} more")
    return Finding(
        rule=rule.name,
        severity="error" if level == "error" and not problem.is_mild else "warning",
        path=path,
        line=problem.line,
        message=mask_secrets(problem.message),
        remedy=problem.remedy,
        excerpt=tuple(excerpt),
        keys=problem.keys,
    )
