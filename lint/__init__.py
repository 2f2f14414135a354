"""The rules: how they are found, what each is given, and what it gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, get_args

from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.loss.change import Change
from nightkeep.markdown.document import Document
from nightkeep.text.strings import markdown_text, shared_ends, split_lines
from nightkeep.workspace.config import Level, Settings, Severity, rule_names
from nightkeep.workspace.discovery import MemoryFile, Role

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

WAIVABLE_RULES = ("note-too-long", "dream-residue")
LINT_FIX, TIDY = "nightkeep lint --fix", "nightkeep rewrite --tidy"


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

    @property
    def is_staged(self) -> bool:
        """Whether it is about to be committed, rather than on disk or in a commit."""
        return isinstance(self.snapshot, GitSnapshot) and bool(self.snapshot.edits)

    @property
    def fix_command(self) -> str:
        """The command that strips and shortens this version of a note."""
        return "nightkeep check --fix" if self.is_staged else LINT_FIX

    @property
    def added_lines(self) -> list[str]:
        """The lines that the first parent lacks, or holds fewer times. Under `lint`, all of them.

        A rule that finds something here must go on to check the whole file: problems are compared by count.
        """
        return _added(self.earlier[0], self.document) if self.earlier else self.document.lines

    @property
    def added_text(self) -> str:
        return "\n".join(self.added_lines) if self.earlier else self.document.text


class Problem(NamedTuple):
    line: int
    message: str
    remedy: str
    # What makes it the same problem in another version of the file; by default, the text of its line.
    keys: tuple[Hashable, ...] = ()
    # Whole lines or entries to show in place of that line. They are masked first and shortened after.
    excerpt: tuple[str, ...] | None = None
    is_mild: bool = False  # a warning, even where the rule is an error
    delta: FileDelta | None = None  # of a loss
    command: str = ""  # the one in the remedy, if it clears many such problems in one run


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

    def level_under(self, settings: Settings) -> Level:
        return settings.rules.get(self.name, self.level)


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
    command: str = ""  # the one in the remedy, if it clears many such findings in one run

    @property
    def place(self) -> tuple[str, int]:
        return self.path, self.line

    @property
    def is_small_edit(self) -> bool:
        """Whether `check --fix` can record it."""
        return self.delta is not None and bool(self.delta.faults) and self.delta.is_small_edit

    @property
    def is_waivable(self) -> bool:
        """Whether a ledger record can make this error a warning."""
        return self.severity == "error" and self.rule in WAIVABLE_RULES

    @property
    def is_fixable(self) -> bool:
        """Whether it can be recorded or fixed with no person."""
        return self.is_small_edit or self.is_waivable


class Report(NamedTuple):
    findings: list[Finding]
    checked: str  # what was checked, in words, so that a pass is never mistaken for a skip
    fixes: tuple[str, ...] = ()  # what `check --fix` did first

    @property
    def exit_code(self) -> int:
        return 1 if any(finding.severity == "error" for finding in self.findings) else 0


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.place)


def by_credential(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings, with each repeat of a credential moved into the `also` of its first finding.

    Each credential is revoked once, so it is reported once.
    """
    kept: list[Finding] = []
    first_with: dict[Hashable, int] = {}  # for each credential, the index in `kept` of its first finding
    for finding in findings:
        keys = [(finding.severity, key) for key in finding.keys] if finding.rule == "secret" else []
        for index in {first_with[key] for key in keys if key in first_with}:
            first = kept[index]
            if finding.place not in (first.place, *first.also):
                kept[index] = first._replace(also=(*first.also, finding.place))
        new_keys = [key for key in keys if key not in first_with]
        first_with |= dict.fromkeys(new_keys, len(kept))
        if new_keys or not keys:
            kept.append(finding)
    return kept


def rule_module(name: str) -> ModuleType:
    return import_module(f"nightkeep.lint.rules.{name.replace('-', '_')}")


@cache
def load_rules(names: tuple[str, ...] = ()) -> tuple[Rule, ...]:
    """Return the named rules, or all of them. They are found by file name, so adding one changes no list."""
    return tuple(rule_module(name).RULE for name in names or rule_names())


@lru_cache(maxsize=8)
def _added(old: Document, new: Document) -> list[str]:
    if new.data.startswith(old.data):
        return split_lines(markdown_text(new.data[old.data.rfind(b"\n") + 1 :]))
    start, stop = shared_ends(old.lines, new.lines)
    before, after = (lines[start : len(lines) - stop] for lines in (old.lines, new.lines))
    return list((Counter(after) - Counter(before)).elements())
