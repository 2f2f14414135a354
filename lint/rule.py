"""The rules: how they are found, what each is given, and what it gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, get_args

from nightkeep.git.snapshot import Snapshot
from nightkeep.lint.losses import Remedy, describe, lost_facts, remedy_for
from nightkeep.loss.change import Change
from nightkeep.markdown.document import Document
from nightkeep.text.strings import markdown_text, shared_ends, split_lines
from nightkeep.workspace.config import Level, Settings, Severity, rule_names
from nightkeep.workspace.discovery import MemoryFile, Role

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

WAIVABLE_RULES = ("note-too-long", "dream-residue")


def markdown_roles(*left_out: Role) -> tuple[Role, ...]:
    """Return the role of every Markdown file, but for those that are left out."""
    return tuple(role for role in get_args(Role) if role not in ("state", *left_out))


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
    remedy: str | Remedy
    # What makes it the same problem in another version of the file; by default, the text of its line.
    keys: tuple[Hashable, ...] = ()
    # Whole lines or entries to show in place of that line. They are masked first and shortened after.
    excerpt: tuple[str, ...] | None = None
    is_mild: bool = False  # a warning, even where the rule is an error
    delta: FileDelta | None = None  # of a loss


class Rule(NamedTuple):
    name: str
    level: Level
    roles: tuple[Role, ...]
    # Every problem in one file. In a change, those that the old file had too are left out.
    check: Callable[[Subject], Iterable[Problem]] = lambda subject: ()
    # Takes the place of `check` in a change, for a rule that checks the difference. Yields (path, problem).
    compare: Callable[[Change], Iterable[tuple[str, Problem]]] | None = None
    # The same, for a rule about losses. It is given each file that was edited, and is not run for an append.
    weigh: Callable[[Sequence[FileDelta]], Iterable[tuple[str, Problem]]] | None = None
    is_pinned: bool = False  # a change cannot relax it for itself
    can_be_fixed_later: bool = True  # a later commit of the range can turn it into a warning
    reads_only_its_file: bool = False  # its bytes, role and settings, so `lint` may cache a pass
    skips_generated_text: bool = False  # the transcripts and the dream residue that the agent writes itself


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
    delta: FileDelta | None = None  # what the file lost, while its change is being checked; never shown
    is_waived: bool = False
    also: tuple[tuple[str, int], ...] = ()  # the path and line of each other copy of the same credential

    @property
    def is_small_edit(self) -> bool:
        """Whether `check --fix` can record it."""
        return self.delta is not None and bool(self.delta.faults) and self.delta.is_small_edit

    @property
    def is_fixable(self) -> bool:
        """Whether it can be recorded or fixed with no person."""
        return self.is_small_edit or (self.severity == "error" and self.rule in WAIVABLE_RULES)


class Report(NamedTuple):
    findings: list[Finding]
    checked: str  # what was checked, in words, so that a pass is never mistaken for a skip
    fixes: tuple[str, ...] = ()  # what `check --fix` did first

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.severity == "error" for finding in self.findings) else 0


def by_credential(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings, with each repeat of a credential moved into the `also` of its first finding.

    Each credential is revoked once, so it is reported once.
    """
    kept: list[Finding] = []
    first_with: dict[Hashable, int] = {}  # for each credential, the index in `kept` of its first finding
    for finding in findings:
        keys = [(finding.severity, key) for key in finding.keys] if finding.rule == "secret" else []
        place = (finding.path, finding.line)
        for index in {first_with[key] for key in keys if key in first_with}:
            first = kept[index]
            if place not in ((first.path, first.line), *first.also):
                kept[index] = first._replace(also=(*first.also, place))
        new_keys = [key for key in keys if key not in first_with]
        first_with |= dict.fromkeys(new_keys, len(kept))
        if new_keys or not keys:
            kept.append(finding)
    return kept


def wiped_files_rule(name: str, roles: tuple[Role, ...]) -> Rule:
    """Return the rule against wiping or damaging the freely edited files of these roles."""

    def weigh(deltas: Sequence[FileDelta]) -> Iterator[tuple[str, Problem]]:
        wanted = (delta for delta in deltas if delta.file.role in roles and not delta.file.is_append_only)
        for delta in {delta.path: delta for delta in wanted if delta.is_accident}.values():  # once in a merge
            keys = (
                tuple(loss.statement.key for loss in delta.unexplained) if delta.is_guarded else (delta.path,)
            )
            is_mild = delta.is_regenerated and not delta.erosion
            facts = tuple(lost_facts(delta))
            yield delta.path, Problem(1, describe(delta), remedy_for(delta), keys, facts, is_mild, delta)

    return Rule(name, "error", roles, weigh=weigh, is_pinned=True)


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
        return split_lines(markdown_text(new.data[old.data.rfind(b"\n") + 1 :]))
    start, stop = shared_ends(old.lines, new.lines)
    before, after = (lines[start : len(lines) - stop] for lines in (old.lines, new.lines))
    return list((Counter(after) - Counter(before)).elements())
