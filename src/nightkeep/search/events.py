"""What one commit did to memory, entry by entry, in words that may be shown."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from nightkeep.delta.diff import is_over_a_quarter
from nightkeep.delta.statements import Statement
from nightkeep.errors import LimitError
from nightkeep.git.history import time_of
from nightkeep.loss.change import Change, as_argument
from nightkeep.loss.file_delta import FileDelta
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.search.censor import REDACTED, Redactions, masked_lines
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import valid_unicode
from nightkeep.text.templates import without_list_marker
from nightkeep.workspace.ledger import NoteRemoval, Removal, content_hash, entry_hash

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


class EventReader:
    """Turns the changes of a history into events. `skipped` names each version that is past a limit."""

    def __init__(self, redactions: Redactions, may_match: Callable[[str], bool] | None) -> None:
        """`may_match` is given in a search: of notes and topic files, it picks the changes worth reading.

        Without it, what is added to those files is left out, since that is most of any history.
        """
        self._redactions, self._may_match = redactions, may_match
        self._masked_lines = lru_cache(maxsize=16)(masked_lines)
        self.skipped: list[str] = []

    def events_of(self, change: Change) -> list[Event]:
        """Return the events of guarded files first, and those of one file in its order."""
        events: list[Event] = []
        for parent in range(len(change.steps)):
            known = {event._replace(undo=None) for event in events}  # a merge may differ from each parent
            events += [
                each for each in self._against(change, parent) if each._replace(undo=None) not in known
            ]
        subject = mask_secrets(change.new.message).partition("\n")[0].strip() if events else ""
        # A promotion's subject is the start of its entry.
        if any(event.new == REDACTED for event in events) or self._redactions.gives_away(subject):
            subject = REDACTED
        return sorted((event._replace(subject=subject) for event in events), key=lambda e: not e.guarded)

    def _against(self, change: Change, parent: int) -> list[Event]:
        step, commit = change.steps[parent], change.new.commit_id
        altered = [*change.altered_files(step)]
        added = [file for file in change.written_files() if not step.old.file(file.path)]
        # A file that went while one with the same content came was renamed.
        new_paths = {change.new.file(file.path): file.path for file in added}
        deleted = (file.path for file in altered if not change.new.file(file.path))
        renamed = {path: new_paths[blob] for path in deleted if (blob := step.old.file(path)) in new_paths}
        new_names, events = set(renamed.values()), []
        for file in sorted([*altered, *added], key=lambda file: file.path):
            if file.role in ("state", "scratch") or file.path in new_names:
                continue
            delta = FileDelta(change, step, file)
            event = Event(
                "created", commit, time_of(change.new), "", file.workspace.root, file.path, delta.is_guarded
            )
            try:
                if file.path in renamed:
                    events.append(event._replace(kind="renamed", to=renamed[file.path]))
                else:
                    events += self._of_file(
                        delta, event._replace(undo=undo_command(commit, [file.path], parent))
                    )
            except LimitError as error:
                self.skipped.append(mask_secrets(f"{error.cause}, in {commit[:10]}"))
        # An entry that moved to another file has not also entered memory.
        moved = {(event.to, event.new) for event in events if event.to}
        return [event for event in events if event.kind != "added" or (event.path, event.new) not in moved]

    def _of_file(self, delta: FileDelta, event: Event) -> list[Event]:
        """Return the whole file's event, if any, and its entries' events, as variations of `event`."""
        file, is_merge = delta.file, delta.change.is_merge
        is_new, is_deleted = not delta.step.old.file(file.path), not delta.change.new.file(delta.path)
        created = [event._replace(undo=None)] if is_new and file.is_searched and not is_merge else []
        if not (event.guarded or file.is_searched):  # the diary and reports, which a job rewrites each night
            return [event._replace(kind="deleted")] if is_deleted and not is_merge else []
        if not (event.guarded or is_deleted or self._is_worth_reading(delta)):
            return created
        if is_deleted or not delta.new.data.startswith(delta.old.data):
            event = self._with_record(event, delta, content_hash(delta.old.data))
        events = list(self._of_entries(delta, event))
        if is_deleted and (events or not is_merge):
            return [event._replace(kind="deleted"), *events]
        # A wipe that the operator has signed off is no fault, but the log still tells of it.
        removed = sum(1 for told in events if told.kind == "removed")
        has_lost = not file.is_append_only and any(told.old and not told.to for told in events)
        is_much = is_over_a_quarter(removed, len(delta.diff.old.blocks)) or removed == len(delta.diff.before)
        if has_lost and (is_much or delta.weighing.is_wipe):
            return [event._replace(kind="overwritten"), *events]
        return [*created, *events]

    def _is_worth_reading(self, delta: FileDelta) -> bool:
        if self._may_match is None:
            return bool(delta.old.data) and not delta.new.data.startswith(delta.old.data)
        ours, theirs = Counter(delta.old.lines), Counter(delta.new.lines)
        return self._may_match("\n".join([delta.path, *(ours - theirs), *(theirs - ours)]))

    def _of_entries(self, delta: FileDelta, event: Event) -> Iterator[Event]:
        changes, old, new = delta.changes, delta.diff.old, delta.diff.new
        places = delta.destinations([each.old for each in changes if each.old and each.kind == "removed"])
        residue = frozenset() if event.guarded else delta.file.workspace.settings.profile.residue_lines(new)
        for kind, before, after in changes:
            is_told = event.guarded or self._may_match
            if not before and not (is_told and after and after.is_entry and after.block.line not in residue):
                continue
            told = event._replace(
                kind=kind,
                heading=self._heading(after, new) if after else self._heading(before, old),
                old=self._shown(before.block, old) if before else None,
                new=self._shown(after.block, new) if after else None,
            )
            if before is None:
                yield told._replace(reason=None, undo=None)
                continue
            told = self._with_record(told, delta, entry_hash(before.block))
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
        if self._redactions.hides(block):
            return REDACTED
        lines = self._masked_lines(document)[block.line - 1 : block.end]
        if lines != document.lines[block.line - 1 : block.end]:
            text = without_list_marker("\n".join(line.strip() for line in lines))
        else:
            text = f"{'#' * block.level} {block.text}" if block.kind == "heading" else block.text
        return valid_unicode(text)

    def _with_record(self, event: Event, delta: FileDelta, wanted_hash: str) -> Event:
        """A person's record may be older than the edit. An automatic one counts only in its own commit."""
        for record in reversed(list(delta.change.ledger.mentioning(wanted_hash))):
            is_for_the_file = isinstance(record, NoteRemoval) and record.path == event.path
            if isinstance(record, Removal | NoteRemoval) and (is_for_the_file or record in delta.records):
                is_private = self._redactions.gives_away(record.reason)
                reason = REDACTED if is_private else mask_secrets(record.reason)
                return event._replace(
                    reason=reason, automatic=isinstance(record, Removal) and record.automatic
                )
        return event
