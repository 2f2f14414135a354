"""What one commit did to memory, entry by entry, in words that may be shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from nightkeep.errors import LimitError
from nightkeep.git.history import Commit
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step, as_argument, merge_base
from nightkeep.loss.edits import EntryChange, entry_changes, is_over_a_quarter
from nightkeep.loss.files import LOADED, lost_files, settings_for_comparing, without_residue
from nightkeep.loss.sizes import destinations
from nightkeep.loss.statements import Statement, Words, statements
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.search.censor import REDACTED, Redactions, masked_lines
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import valid_unicode
from nightkeep.text.templates import without_list_marker
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import (
    NoteRemoval,
    Removal,
    content_hash,
    entry_hash,
)

EntryKind = Literal["added", "reworded", "moved", "removed"]
FileKind = Literal["created", "renamed", "overwritten", "deleted"]


class Event(NamedTuple):
    """What became of one entry or, with neither `old` nor `new`, of a whole file."""

    kind: EntryKind | FileKind
    commit: str
    time: datetime
    subject: str
    workspace: str
    path: str
    guarded: bool  # MEMORY.md, or another file that the agent loads or that `protect` names
    heading: str = ""
    old: str | None = None
    new: str | None = None
    to: str | None = None  # the file that it moved to
    reason: str | None = None  # from the ledger; None if there is no record
    automatic: bool = False  # recorded with no person's say
    undo: str | None = None  # the command that takes back what this commit did to this file

    @property
    def is_loss(self) -> bool:
        """Whether a whole file went, or an entry of a guarded one."""
        return self.kind in ("deleted", "overwritten") or (self.kind == "removed" and self.guarded)


def undo_command(commit: str, paths: list[str], parent: int = 0) -> str:
    """Return the command that puts back what one commit took out of these files."""
    before = f"^{parent + 1}" if parent else "~1"
    named = " ".join(map(as_argument, paths))
    return f"nightkeep restore --from {commit[:10]}{before} --to {commit[:10]} {named}"


class LogContext:
    """What the commits of one log share, so that a parent is not read again as the next commit."""

    def __init__(self, today: Layout, may_match: Callable[[str], bool] | None) -> None:
        """`may_match` is given in a search: of notes and topic files, it picks the changes worth reading.

        Without it, what is added to those files is left out, since that is most of any history.
        """
        self._today, self.may_match, self.repo = today, may_match, today.snapshot.repo
        self.redactions = Redactions(self.repo)
        self.snapshot = lru_cache(maxsize=4)(partial(GitSnapshot.at, self.repo))
        self.masked_lines = lru_cache(maxsize=16)(masked_lines)

    def locate(self, layout: Layout, path: str) -> MemoryFile | None:
        """Finding a commit's workspaces lists all its notes, so what a name settles is taken from today."""
        file = self._today.locate(path) if layout.config == self._today.config else None
        return file if file and file.role in ("note", "memory") else layout.locate(path)


class CommitReader:
    def __init__(self, commit: Commit, context: LogContext) -> None:
        self.commit, self.context = commit, context
        new = context.snapshot(commit.id)
        parents = [*map(context.snapshot, commit.parents)] or [GitSnapshot(context.repo, None)]
        steps = tuple(Step(old, list(paths)) for old, paths in zip(parents, commit.changes, strict=True))
        self.change = Change(steps, new, usable_config(new), usable_config(parents[0]), merge_base(parents))
        self.skipped: list[str] = []

    def events(self) -> list[Event]:
        """Return the events of guarded files first, and those of one file in its order."""
        events: list[Event] = []
        for parent in range(len(self.change.steps)):
            known = {event._replace(undo=None) for event in events}  # a merge may differ from each parent
            events += [event for event in self._against(parent) if event._replace(undo=None) not in known]
        if not events:
            return []
        subject = mask_secrets(self.change.new.message).partition("\n")[0].strip()
        # A promotion's subject is the start of its entry.
        if any(event.new == REDACTED for event in events) or self.context.redactions.gives_away(subject):
            subject = REDACTED
        return sorted((event._replace(subject=subject) for event in events), key=lambda e: not e.guarded)

    def _against(self, parent: int) -> list[Event]:
        change, step, ways = self.change, self.change.steps[parent], self.commit.changes[parent]
        before, after = Layout(step.old, change.old_config), Layout(change.new, change.config)
        located = (
            self.context.locate(after if ways[path] == "A" else before, path)
            for path in ways
            if self._is_own(step, path)
        )
        files = [file for file in located if file and file.role not in ("state", "scratch")]
        deleted = {step.old.file(file.path): file.path for file in files if ways[file.path] == "D"}
        added = {
            change.new.file(file.path): file.path for file in files if deleted and ways[file.path] == "A"
        }
        renamed = {deleted[blob]: added[blob] for blob in deleted.keys() & added.keys()}
        new_names, events = set(renamed.values()), []
        for file in files:
            reader = _FileReader(self, parent, file)
            try:
                if file.path in renamed:
                    events.append(reader.event._replace(kind="renamed", to=renamed[file.path], undo=None))
                elif file.path not in new_names:
                    events += reader.events(ways[file.path])
            except LimitError as error:
                self.skipped.append(mask_secrets(f"{error.cause}, in {self.commit.id[:10]}"))
        # An entry that moved to another file has not also entered memory.
        moved = {(event.to, event.new) for event in events if event.to}
        return [event for event in events if event.kind != "added" or (event.path, event.new) not in moved]

    def _is_own(self, step: Step, path: str) -> bool:
        """Not if a merge simply took the file from the one side that had changed it."""
        base = self.change.base
        if base is None or base.file(path) != step.old.file(path):
            return True
        return all(path in ways for ways in self.commit.changes)


class _FileReader:
    """One file, against one parent."""

    def __init__(self, reader: CommitReader, parent: int, file: MemoryFile) -> None:
        self._context, self._file = reader.context, file
        self._change, self._step = reader.change, reader.change.steps[parent]
        self._settings = settings_for_comparing(file)
        self._keys = cache(self._keys_in)
        self._added_records = cache(partial(self._change.added_records, self._step))
        commit, guarded = reader.commit, file.is_append_only or file.role in LOADED
        undo = undo_command(commit.id, [file.path], parent)
        self.event = Event(
            "created", commit.id, commit.time, "", file.workspace.root, file.path, guarded, undo=undo
        )

    def events(self, how: str) -> list[Event]:
        """`how` is git's letter for the change."""
        file, event, is_merge = self._file, self.event, self._change.is_merge
        created = [event._replace(undo=None)] if how == "A" and file.is_searched and not is_merge else []
        if not (event.guarded or file.is_searched):  # the diary and reports, which a job rewrites each night
            return [event._replace(kind="deleted")] if how == "D" and not is_merge else []
        if how == "A" and not event.guarded and not self._context.may_match:
            return created
        old, new = (side.document_or_empty(file.path) for side in (self._step.old, self._change.new))
        if how == "D" or not new.data.startswith(old.data):
            event = self._with_record(event, content_hash(old.data))
        if not event.guarded:
            if how != "D" and not self._is_worth_reading(old, new):
                return created
            old, new = (without_residue(side, file.workspace.settings) for side in (old, new))

        changes = list(filter(self._is_told, entry_changes(old, new, self._settings)))
        events = list(self._of_entries(event, changes, old, new))
        if how == "D" and (events or not is_merge):
            return [event._replace(kind="deleted"), *events]
        has_lost = not file.is_append_only and any(told.old and not told.to for told in events)
        removed = [told for told in events if told.kind == "removed"]
        if has_lost and (
            is_over_a_quarter(len(removed), len(old.blocks))  # spares a second comparison of a large file
            or lost_files(self._change._replace(only=frozenset([file.path])))
        ):
            return [event._replace(kind="overwritten"), *events]
        return [*created, *events]

    def _is_worth_reading(self, old: Document, new: Document) -> bool:
        if self._context.may_match is None:
            return not new.data.startswith(old.data)
        ours, theirs = Counter(old.lines), Counter(new.lines)
        return self._context.may_match("\n".join([self._file.path, *(ours - theirs), *(theirs - ours)]))

    def _is_told(self, change: EntryChange) -> bool:
        if self._change.is_merge and self._is_the_other_sides(change):
            return False
        if change.old is None and change.new:
            return change.new.is_entry and (self.event.guarded or self._context.may_match is not None)
        return True

    def _is_the_other_sides(self, change: EntryChange) -> bool:
        """Whether a merge only brought this change in. The commit that made it has the event."""
        others = [self._keys(step.old) for step in self._change.steps if step is not self._step]
        if change.old is None or change.kind == "moved":
            return any(change.new and change.new.key in keys for keys in others)
        was_shared = self._change.base is not None and change.old.key in self._keys(self._change.base)
        return was_shared and any(change.old.key not in keys for keys in others)

    def _keys_in(self, snapshot: GitSnapshot) -> set[Words]:
        document = snapshot.document_or_empty(self._file.path)
        return {item.key for item in statements(document, self._settings)}

    def _of_entries(
        self, event: Event, changes: list[EntryChange], old: Document, new: Document
    ) -> Iterator[Event]:
        removed = [change.old for change in changes if change.old and change.kind == "removed"]
        places = destinations(removed, self._change, self._step, event.path, anywhere=not event.guarded)
        for kind, before, after in changes:
            told = event._replace(
                kind=kind,
                heading=self._heading(after, new) if after else self._heading(before, old),
                old=self._shown(before.block, old) if before else None,
                new=self._shown(after.block, new) if after else None,
            )
            if before is None:
                yield told._replace(reason=None, undo=None)
                continue
            told = self._with_record(told, entry_hash(before.block))
            if REDACTED in (told.old, told.new):  # an earlier wording tells as much
                yield told._replace(old=REDACTED, undo=None)
            elif before in places:
                yield told._replace(kind="moved", new=told.old, to=places[before])
            else:
                yield told

    def _heading(self, item: Statement | None, document: Document) -> str:
        node = item and document.node_at(item.block.line)
        above = [other.block for other in (node.ancestors if node else ()) if other.block.kind == "heading"]
        return self._shown(above[-1], document).lstrip("# ") if above else ""

    def _shown(self, block: Block, document: Document) -> str:
        if self._context.redactions.hides(block):
            return REDACTED
        lines = self._context.masked_lines(document)[block.line - 1 : block.end]
        if lines != document.lines[block.line - 1 : block.end]:
            text = without_list_marker("\n".join(line.strip() for line in lines))
        else:
            text = f"{'#' * block.level} {block.text}" if block.kind == "heading" else block.text
        return valid_unicode(text)

    def _with_record(self, event: Event, wanted_hash: str) -> Event:
        """A person's record may be older than the edit. An automatic one counts only in its own commit."""
        for record in reversed(list(self._change.ledger.mentioning(wanted_hash))):
            if not isinstance(record, Removal | NoteRemoval) or record.path != event.path:
                continue
            is_automatic = isinstance(record, Removal) and record.automatic
            if not is_automatic or record in self._added_records():
                is_private = self._context.redactions.gives_away(record.reason)
                reason = REDACTED if is_private else mask_secrets(record.reason)
                return event._replace(reason=reason, automatic=is_automatic)
        return event
