"""Which of the things that a change lost should come back, as an edit for each file."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from nightkeep.git.snapshot import GitSnapshot, is_within
from nightkeep.loss.allowed import records_for, sort_losses
from nightkeep.loss.change import Change
from nightkeep.loss.edits import Versions
from nightkeep.loss.files import (
    NOTES,
    lost_files,
    other_numbers,
    readable,
    settings_for_comparing,
    without_residue,
)
from nightkeep.loss.removals import allowed_by
from nightkeep.loss.sizes import FileChange, file_changes, not_moved
from nightkeep.loss.statements import Statement
from nightkeep.loss.successors import Successor
from nightkeep.markdown.document import Document
from nightkeep.repair.put_back import PutBack, edited, lines_of, put_back
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import LEDGER_PATH, dropped_records, read_ledger, with_lines

_SHORTEST_NAME = 3


class Repair(NamedTuple):
    """An edit of one file. It takes the file's bytes, since the agent may write before it is applied."""

    path: str
    workspace: str
    apply: Callable[[bytes], PutBack]
    reworded: int = 0  # entries that keep their new wording


class Wanted(NamedTuple):
    """What to bring back besides the entries that the rules say are lost."""

    old_wording: bool = False  # beside the new
    everything: bool = False  # also what was too little for a finding, was pruned, or has an automatic record
    paths: Sequence[str] = ()  # these alone


def repairs_for(change: Change, wanted: Wanted, *, may_reorder: bool = True) -> list[Repair]:
    """Return a repair for each file of the change's new side that lacks something of its first parent's."""
    if wanted.paths:  # a repair is costly to work out, and hundreds of files may have changed
        change = change._replace(
            only=frozenset(p for p in change.steps[0].paths if is_within(p, wanted.paths))
        )
    repairs = [
        *_ledger_repair(change),
        *(_entries_repair(found, wanted, may_reorder) for found in file_changes(change, change.steps[0])),
        *(_file_repair(change, file, wanted) for file in _freely_edited_files(change, wanted)),
    ]
    return [repair for repair in repairs if repair and is_within(repair.path, wanted.paths)]


def uncommitted_repairs(change: Change, wanted: Wanted) -> list[Repair]:
    """Return those for a draft on HEAD, in the order in which to apply them."""
    repo, repairs = change.new.repo, repairs_for(change, wanted)
    # An entry that was staged and then wiped is in no commit yet. A staged edit, though, is no source.
    if repairs and not repo.git("ls-files", "--unmerged") and (staged := GitSnapshot.staged(repo)).edits:
        damaged = {repair.path for repair in staged_repairs(staged, wanted)}
        sound = sorted({repair.path for repair in repairs} - damaged)
        if sound:
            repairs = [
                *repairs_for(Change.between([staged], change.new), wanted._replace(paths=sound)),
                *repairs,
            ]
    return repairs


def staged_repairs(staged: GitSnapshot, wanted: Wanted) -> list[Repair]:
    return repairs_for(Change.between([GitSnapshot(staged.repo, staged.commit)], staged), wanted)


def undoing_repairs(change: Change, paths: Sequence[str]) -> list[Repair]:
    """Return the repairs that take a committed change back, and leave what came after it."""
    step, repairs = change.steps[0], []
    for file in change.altered_files(step):
        old, path = readable(step.old, file.path), change.new_path(step, file)
        if old and file.role != "state" and is_within(path, paths):
            new = change.new.document_or_empty(path)
            then = Versions(without_residue(old, file.workspace.settings), new, settings_for_comparing(file))
            repairs.append(
                Repair(path, file.workspace.root, partial(_undone, file, then, _redacted(change, file)))
            )
    return repairs


def by_path(repairs: Iterable[Repair]) -> dict[str, list[Repair]]:
    """Return each file's repairs, in the order in which to apply them."""
    grouped: dict[str, list[Repair]] = {}
    for repair in repairs:
        grouped.setdefault(repair.path, []).append(repair)
    return grouped


def applied(repairs: Sequence[Repair], data: bytes) -> PutBack:
    entries: list[str] = []
    for repair in repairs:
        data, more = repair.apply(data)
        entries += more
    return PutBack(data, entries)


def _ledger_repair(change: Change) -> Iterator[Repair]:
    step = change.steps[0]
    old = step.old.read(LEDGER_PATH) or b"" if LEDGER_PATH in step.paths else b""

    def whole(new: bytes) -> PutBack:
        dropped = dropped_records(old, new)
        return PutBack(with_lines(new, dropped), dropped)

    if old and dropped_records(old, change.new.read(LEDGER_PATH) or b""):
        yield Repair(LEDGER_PATH, ".", whole)


def _entries_repair(found: FileChange, wanted: Wanted, may_reorder: bool) -> Repair | None:
    change, step, file = found.change, found.step, found.file
    if wanted.everything:
        signed = [record for record in records_for(change, step, file.path) if not record.automatic]
        sorted_losses = sort_losses(change, step, file, found.old, found.new, signed)
        losses = [*sorted_losses.faults, *sorted_losses.pruned]
    else:
        losses = found.losses.faults
    if not losses:
        return None
    versions = found.versions
    lost = set(not_moved([loss.statement for loss in losses], change, step, found.path))
    if file.workspace.settings.edits == "refuse":  # there a move is no less a fault than a removal
        lost = {loss.statement for loss in losses}
    reworded = {
        old: new.statement
        for old, new in _rewordings(versions)
        if new.is_beyond_doubt or not found.is_wipe  # after a wipe, one wording too many beats a lost fact
        if not (wanted.old_wording and old in lost)
    }
    # An entry that a record lets move must not be moved back, and one that it lets go stays gone.
    dropped = {loss.statement for loss in versions.comparison.losses if loss.cause != "inserted"} - lost
    return _repair(file, found.path, versions, dropped, reworded, may_reorder)._replace(
        reworded=len(lost & reworded.keys())
    )


def _freely_edited_files(change: Change, wanted: Wanted) -> list[MemoryFile]:
    if not wanted.everything:
        return [lost.file for lost in lost_files(change)]
    files = (file for file in change.altered_files(change.steps[0]) if not file.is_append_only)
    return [
        file
        for file in files
        if file.role != "state" and (file.role != "scratch" or file.path in wanted.paths)
    ]


def _file_repair(change: Change, file: MemoryFile, wanted: Wanted) -> Repair | None:
    step = change.steps[0]
    old, new = readable(step.old, file.path), readable(change.new, file.path) or Document(b"")
    if not old or change.ledger.lets_file_go(file.path, old.data):
        return None
    # A file that is gone comes back as it was, and else without the residue that it has been rid of.
    source = without_residue(old, file.workspace.settings) if new.text.strip() else old
    versions = Versions(source, new, settings_for_comparing(file))
    is_redacted = _redacted(change, file)
    gone = not_moved(versions.missing, change, step, file.path, anywhere=True)
    lost = {item for item in gone if not is_redacted(item)}
    if not lost:
        return None
    reworded = {
        old: new.statement
        for old, new in _rewordings(versions)
        if new.is_beyond_doubt and not wanted.old_wording
        if not (file.role in NOTES and other_numbers(old, new.statement))
    }
    return _repair(file, file.path, versions, set(versions.missing) - lost, reworded, may_reorder=False)


def _repair(
    file: MemoryFile,
    path: str,
    versions: Versions,
    dropped: set[Statement],
    reworded: dict[Statement, Statement],
    may_reorder: bool,
) -> Repair:
    """The old version is first given the new wordings, so that lost entries find their neighbours again."""
    source = edited(
        versions.old, dropped, {old: lines_of(versions.new, new) for old, new in reworded.items()}
    )

    def apply(data: bytes) -> PutBack:
        new = Document(data, path)
        return put_back(source, new, versions.settings, may_reorder=may_reorder, delimiter=file.delimiter)

    return Repair(path, file.workspace.root, apply)


def _undone(
    file: MemoryFile, then: Versions, is_redacted: Callable[[Statement], bool], data: bytes
) -> PutBack:
    current = Document(data, file.path)
    later = Versions(then.new, current, then.settings)
    pairs = then.comparison.revalued | {old: new.statement for old, new in then.successors.items()}
    unchanged = {item.key: item for item in later.after}
    wordings = {
        unchanged[new.key]: old for old, new in pairs.items() if new.key in unchanged and not is_redacted(old)
    }
    current = edited(current, (), {new: lines_of(then.old, old) for new, old in wordings.items()})
    went = {item for item in then.missing if item not in pairs and not is_redacted(item)}
    since = Versions(then.old, current, then.settings)
    source = edited(then.old, set(since.missing) - went, {})
    may_reorder = data == then.new.data and then.settings.position != "end"
    result = put_back(source, current, then.settings, may_reorder=may_reorder, delimiter=file.delimiter)
    return PutBack(result.data, [*(old.block.text for old in wordings.values()), *result.entries])


def _redacted(change: Change, file: MemoryFile) -> Callable[[Statement], bool]:
    ledger = read_ledger(GitSnapshot.head(change.new.repo), skip_damaged=True)
    return allowed_by([record for record in ledger.removals_of(file.path) if record.redacted], Document(b""))


def _rewordings(versions: Versions) -> Iterator[tuple[Statement, Successor]]:
    """The successors that may take the old wording's place. No `§` entry may end up inside another."""
    old_sizes, new_sizes = (
        _entry_sizes(document, items) if versions.old.delimiter_lines or versions.new.delimiter_lines else {}
        for document, items in ((versions.old, versions.before), (versions.new, versions.after))
    )
    for old, new in versions.successors.items():
        if old_sizes.get(old, 1) <= new_sizes.get(new.statement, 1) and not _names_another(
            old, new.statement
        ):
            yield old, new


def _entry_sizes(document: Document, items: list[Statement]) -> dict[Statement, int]:
    entries = groupby(items, lambda item: bisect_left(document.delimiter_lines, item.block.line))
    return {item: len(entry) for entry in (list(group) for _, group in entries) for item in entry}


def _names_another(old: Statement, new: Statement) -> bool:
    """Whether only the opening name differs, as in "Ravi is allergic" and "Ines is allergic"."""
    ours, theirs = (re.findall(r"[^\W\d_]{2,}", item.words) for item in (old, new))
    if not ours or not theirs or ours[1:] != theirs[1:] or ours[0] == theirs[0]:
        return False
    return all(words[0].istitle() and len(words[0]) >= _SHORTEST_NAME for words in (ours, theirs))
