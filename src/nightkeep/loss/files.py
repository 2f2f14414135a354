"""Files that may be edited freely, and that a change deleted, emptied or mostly replaced."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.errors import LimitError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step
from nightkeep.markdown.document import Document
from nightkeep.workspace.discovery import MemoryFile, Role
from nightkeep.workspace.settings import Settings

if TYPE_CHECKING:
    from nightkeep.loss.edits import Versions
    from nightkeep.loss.statements import Statement

NOTES: tuple[Role, ...] = ("note", "overflow")
TOPICS: tuple[Role, ...] = ("topic", "diary", "report")
LOADED: tuple[Role, ...] = ("loaded", "linked")
MAX_LOST_FILES = 3


class LostFile(NamedTuple):
    file: MemoryFile
    step: Step
    old: Document
    gone: list[Statement]  # what is nowhere to be found
    fate: Literal["deleted", "emptied", "overwritten"]

    @property
    def lines(self) -> list[str]:
        return [line for item in self.gone for line in item.block.text.split("\n")]


def lost_files(change: Change, roles: Collection[Role] = (*NOTES, *TOPICS, *LOADED)) -> list[LostFile]:
    """Return the files of these roles that lost much of their text, with no record of it."""
    found = (_lost(change, step, *pair) for step in change.steps for pair in _shortened(change, step, roles))
    return list({lost.file.path: lost for lost in found if lost}.values())


def count_of_lost(change: Change) -> int:
    """Return how many files count toward MAX_LOST_FILES. Jobs rewrite topic files, so only their end does."""
    lost = lost_files(change, (*NOTES, *TOPICS))
    return sum(1 for found in lost if found.file.role in NOTES or found.fate != "overwritten")


def settings_for_comparing(file: MemoryFile) -> Settings:
    """Return the workspace's settings, less those that only an append-only file is held to."""
    settings = file.workspace.settings
    return settings if file.is_append_only else settings._replace(mutable_sections=(), position="anywhere")


def without_residue(document: Document, settings: Settings) -> Document:
    """Residue is no loss."""
    from nightkeep.markdown.splice import without_lines

    residue = settings.profile.residue_lines(document)
    return Document(without_lines(document, residue), document.path) if residue else document


def other_numbers(old: Statement, new: Statement) -> bool:
    """Return whether a like line lacks a number of the old one. In a log, it is then another event."""
    return bool(_lost_numbers(old, new))


def _lost_numbers(old: Statement, new: Statement) -> set[str]:
    return set(re.findall(r"\d+", old.words)) - set(re.findall(r"\d+", new.words))


def readable(snapshot: GitSnapshot, path: str) -> Document | None:
    with suppress(LimitError):  # deleting or shortening a file that is too large must be possible
        return snapshot.document(path)
    return None


def _shortened(change: Change, step: Step, roles: Collection[Role]) -> Iterator[tuple[MemoryFile, Document]]:
    for file in change.altered_files(step):
        if file.role not in roles or file.is_append_only or _is_inherited(change, step, file.path):
            continue
        old, new = readable(step.old, file.path), readable(change.new, file.path)
        if old and not (new and new.data.startswith(old.data)):
            yield file, old


def _lost(change: Change, step: Step, file: MemoryFile, old: Document) -> LostFile | None:
    from nightkeep.loss.sizes import is_held, not_moved  # most commits only add, and never get this far

    if change.ledger.lets_file_go(file.path, old.data):
        return None
    new = readable(change.new, file.path)
    if (
        new
        and file.role not in LOADED
        and _keeps_nearly_all(without_residue(old, file.workspace.settings), new)
    ):
        return None
    versions = _versions(old, new, file.workspace.settings.agent)
    if file.role in LOADED:
        gone = not_moved(versions.gone(versions.missing), change, step, file.path)
        is_lost = versions.extent(gone).is_wipe or (change.is_uncommitted and is_held(step, file.path, gone))
    else:
        gone = _unaccounted(versions)
        if _is_much(gone, versions.before):
            gone = not_moved(gone, change, step, file.path, anywhere=True)
        is_lost = _is_much(gone, versions.before)
    if not is_lost:
        return None
    has_entries = any(item.is_body for item in versions.after)
    return LostFile(file, step, old, gone, "overwritten" if has_entries else "emptied" if new else "deleted")


@lru_cache(maxsize=16)  # three rules ask, and `check --fix` asks again
def _versions(old: Document, new: Document | None, agent: str | None) -> Versions:
    from nightkeep.loss.edits import Versions

    settings = Settings(agent=agent, mutable_sections=())
    return Versions(without_residue(old, settings), new or Document(b""), settings)


def _keeps_nearly_all(old: Document, new: Document) -> bool:
    lines = Counter(line for line in old.lines if any(map(str.isalnum, line)))
    body = sum(count for line, count in lines.items() if not line.startswith("#"))
    return (lines - Counter(new.lines)).total() * 10 < body


def _unaccounted(versions: Versions) -> list[Statement]:
    """The missing statements that were not merely corrected. A few, not all, may have new numbers."""
    from nightkeep.loss.edits import FEW

    corrected = {old for old, new in versions.successors.items() if new.is_alike}
    renumbered = {old for old in corrected if other_numbers(old, versions.successors[old].statement)}
    numbers = sum(len(_lost_numbers(old, versions.successors[old].statement)) for old in renumbered)
    is_all = renumbered.issuperset(item for item in versions.before if item.is_body)
    if len(renumbered) > FEW or (is_all and numbers > 1):
        corrected -= renumbered
    return [item for item in versions.missing if item not in corrected]


def _is_much(gone: list[Statement], everything: list[Statement]) -> bool:
    """Half of the lines, or over a quarter and more than a few, counted with headings and without."""
    from nightkeep.loss.edits import is_over_a_quarter

    title = everything[0] if everything and everything[0].block.level == 1 else None
    for counts in (lambda item: item is not title, lambda item: item.is_body):
        lost, total = (sum(len(item.lines) for item in filter(counts, side)) for side in (gone, everything))
        if lost * 2 > total or (lost > 1 and lost * 2 == total) or is_over_a_quarter(lost, total):
            return True
    return False


def _is_inherited(change: Change, step: Step, path: str) -> bool:
    """This parent left the file as the base had it, so the other line of history answers for it."""
    if change.base is None or change.base.file(path) != step.old.file(path):
        return False
    return change.is_rewind or any(other.old.file(path) != step.old.file(path) for other in change.steps)
