"""Daily notes that a change deleted or mostly replaced."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from nightkeep.agents.openclaw.residue import residue_lines
from nightkeep.errors import LimitError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step
from nightkeep.loss.statements import bare_words
from nightkeep.markdown.document import Document
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import read_ledger


class LostNote(NamedTuple):
    file: MemoryFile
    old: Document
    lines: list[str]  # those that are nowhere to be found
    is_deleted: bool
    points_to_overflow: bool


def lost_notes(change: Change, step: Step) -> Iterator[LostNote]:
    @cache
    def moved_lines() -> set[str]:
        """All that the change wrote to Markdown files, an archive outside memory/ included."""
        paths = [path for path in step.paths if path.lower().endswith(".md")]
        return {line for path in paths for line in _words(change.new, path) - _words(step.old, path)}

    for file in change.altered_files(step):
        old = _readable(step.old, file.path) if file.role in ("note", "overflow") else None
        if old is None or _is_inherited(change, step, file.path):
            continue
        new = _readable(change.new, file.path)
        if new and new.data.startswith(old.data):
            continue
        residue = residue_lines(old)
        real = [
            line
            for number, line in enumerate(old.lines, 1)
            if number not in residue and bare_words(line) and not line.startswith("#")
        ]
        still_here = _words(change.new, file.path)
        missing = [line for line in real if bare_words(line) not in still_here]
        if len(missing) * 2 > len(real):
            missing = [line for line in missing if bare_words(line) not in moved_lines()]
            missing = _not_merely_edited(missing, new.text if new else "")
        if len(missing) * 2 > len(real) and not _is_recorded(change.new, file.path, old):
            yield LostNote(
                file, old, missing, change.new.file(file.path) is None, bool(new and "overflow/" in new.text)
            )


def _readable(snapshot: GitSnapshot, path: str) -> Document | None:
    with suppress(LimitError):  # deleting or shortening a file that is too large must be possible
        return snapshot.document(path)
    return None


def _words(snapshot: GitSnapshot, path: str) -> set[str]:
    document = _readable(snapshot, path)
    return set(map(bare_words, document.lines)) if document else set()


def _not_merely_edited(lines: list[str], new_text: str) -> list[str]:
    """A ticked box, a mended typo or re-wrapping leaves most of a line's character runs in the note."""

    def runs(text: str) -> set[str]:
        letters = re.sub(r"[\W_]+|(?<=\[)[xX](?=\])", "", text).casefold()
        return {letters[start : start + 4] for start in range(max(1, len(letters) - 3))}

    kept = runs(new_text)
    return [line for line in lines if len(runs(line) & kept) < 0.6 * len(runs(line)) or not new_text.strip()]


def _is_inherited(change: Change, step: Step, path: str) -> bool:
    """This parent left the note as the base had it, so the other line of history answers for it."""
    if change.base is None or change.base.file(path) != step.old.file(path):
        return False
    return change.is_rewind or any(other.old.file(path) != step.old.file(path) for other in change.steps)


def _is_recorded(new: GitSnapshot, path: str, old: Document) -> bool:
    return read_ledger(new, skip_damaged=True).lets_file_go(path, old.data)
