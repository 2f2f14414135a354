"""The rules: how they are found, what each is given, and what it gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, get_args

from nightkeep.git.snapshot import Snapshot
from nightkeep.loss.change import Change
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode, shared_ends, split_lines
from nightkeep.workspace.config import rule_names
from nightkeep.workspace.discovery import MemoryFile, Role
from nightkeep.workspace.settings import Level, Settings, Severity

MARKDOWN: tuple[Role, ...] = tuple(role for role in get_args(Role) if role != "state")


class Subject(NamedTuple):
    """One version of one file."""

    file: MemoryFile
    document: Document
    snapshot: Snapshot
    # When a change is checked: the file in each parent that has it. Under `lint`: None.
    earlier: tuple[Document, ...] | None = None

    @property
    def settings(self) -> Settings:
        return self.file.workspace.settings


class Problem(NamedTuple):
    line: int
    message: str
    remedy: str
    # What makes it the same problem in another version of the file; by default, the text of its line.
    keys: tuple[Hashable, ...] = ()
    # Whole lines or entries to show in place of that line. They are masked first and shortened after.
    excerpt: tuple[str, ...] | None = None
    is_mild: bool = False  # a warning, even where the rule is an error
    is_small_edit: bool = False  # `check --fix` can record it


class Rule(NamedTuple):
    name: str
    level: Level
    roles: tuple[Role, ...]
    # Every problem in one file. In a change, those that the old file had too are left out.
    check: Callable[[Subject], Iterable[Problem]] = lambda subject: ()
    # Takes the place of `check` in a change, for a rule that checks the difference. Yields (path, problem).
    compare: Callable[[Change], Iterable[tuple[str, Problem]]] | None = None
    is_pinned: bool = False  # a change cannot relax it for itself
    can_be_fixed_later: bool = True  # a later commit of the range can turn it into a warning
    reads_only_its_file: bool = False  # its bytes, role and settings, so `lint` may cache a pass


class Finding(NamedTuple):
    rule: str
    severity: Severity
    path: str
    line: int
    message: str
    remedy: str
    excerpt: tuple[str, ...] = ()
    commit: str | None = None
    keys: tuple[Hashable, ...] = ()  # never shown: they may hold unmasked text
    is_small_edit: bool = False
    is_waived: bool = False
    also: tuple[tuple[str, int], ...] = ()  # the path and line of each other copy of the same credential


class Report(NamedTuple):
    findings: list[Finding]
    checked: str  # what was checked, in words, so that a pass is never mistaken for a skip
    fixes: tuple[str, ...] = ()  # what `check --fix` did first

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.severity == "error" for finding in self.findings) else 0


def rule_module(name: str) -> ModuleType:
    return import_module(f"nightkeep.lint.rules.{name.replace('-', '_')}")


@cache
def load_rules(names: tuple[str, ...] = ()) -> tuple[Rule, ...]:
    """Return the named rules, or all of them. They are found by file name, so adding one changes no list."""
    return tuple(rule_module(name).RULE for name in names or rule_names())


def added_lines(subject: Subject) -> list[str]:
    """The lines that the first parent lacks, or holds fewer times. Under `lint`, all of them.

    A rule that finds something here must go on to check the whole file: problems are compared by count.
    """
    return _added(subject.earlier[0], subject.document) if subject.earlier else subject.document.lines


def added_text(subject: Subject) -> str:
    return "\n".join(added_lines(subject)) if subject.earlier else subject.document.text


@lru_cache(maxsize=8)
def _added(old: Document, new: Document) -> list[str]:
    if new.data.startswith(old.data):
        return split_lines(decode(new.data[old.data.rfind(b"\n") + 1 :]))
    start, stop = shared_ends(old.lines, new.lines)
    before, after = (lines[start : len(lines) - stop] for lines in (old.lines, new.lines))
    return list((Counter(after) - Counter(before)).elements())
