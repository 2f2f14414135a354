"""What a rule is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.workspace.discovery import MemoryFile, Role
from nightkeep.workspace.document import Document
from nightkeep.workspace.settings import Level, Settings
from nightkeep.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from nightkeep.lint.change import Change

MARKDOWN: tuple[Role, ...] = ("memory", "note", "overflow", "topic", "diary", "report", "protected")


class Subject(NamedTuple):
    """One version of one file."""

    file: MemoryFile
    document: Document
    snapshot: Snapshot
    # When a change is judged: the file in each parent that has it. Under `lint`: None.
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


class Rule(NamedTuple):
    name: str
    level: Level
    roles: tuple[Role, ...]
    # Every problem in one file. In a change, those that the old file had too are left out.
    check: Callable[[Subject], Iterable[Problem]] = lambda subject: ()
    # Takes the place of `check` in a change, for a rule that judges the difference. Yields (path, problem).
    compare: Callable[[Change], Iterable[tuple[str, Problem]]] | None = None
    is_pinned: bool = False  # a change cannot relax it for itself
    is_mendable: bool = True  # a later commit of the range can turn it into a warning
