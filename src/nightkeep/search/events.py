"""What one commit did to memory, entry by entry, in words that may be shown."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.delta.diff import EntryChange, is_over_a_quarter
from nightkeep.delta.statements import Statement, only_appended, statements
from nightkeep.errors import LimitError
from nightkeep.git.history import time_of
from nightkeep.loss.change import Change, as_argument
from nightkeep.loss.file_delta import FileDelta
from nightkeep.markdown.document import Block, Document
from nightkeep.search.censor import REDACTED, MaskedIds, Redactions, masked_lines
from nightkeep.secrets import mask_secrets
from nightkeep.text.prose import without_list_marker
from nightkeep.text.strings import valid_unicode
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


class _Version:
    """One version of a file, with all that takes a reading of the whole."""

    def __init__(self, document: Document, profile: Profile) -> None:
        self.document, self._profile = document, profile

    @cached_property
    def masked(self) -> list[str]:
        return masked_lines(self.document)

    @cached_property
    def ids(self) -> MaskedIds:
        return MaskedIds(self.document, self.masked)

    @cached_property
    def residue(self) -> frozenset[int]:
        return self._profile.residue_lines(self.document)

    def blocks_between(self, above: int, last: int) -> list[Block]:
        """Return the blocks that have a line after `above`, cut off at `last`."""
        blocks = self.document.blocks
        start = bisect_right(blocks, above, key=lambda block: block.end)
        stop = bisect_right(blocks, last, key=lambda block: block.line)
        return [block if block.end <= last else block._replace(end=last) for block in blocks[start:stop]]

    def starts_with(self, earlier: Document) -> bool:
        """Return whether it is an earlier version with further blocks below."""
        if not (earlier.data.endswith(b"\n") and self.document.data.startswith(earlier.data)):
            return False
        end = len(earlier.lines)  # a --- that is added under a paragraph only underlines it
        return all(block == earlier.block_at(end) for block in self.blocks_between(end, end))


class EventReader:
    """Turns the changes of a history, newest first, into events.

    What is added to notes and topic files is most of any history, and is left out unless `tells_all`.
    """

    def __init__(self, redactions: Redactions, tells_all: bool) -> None:
        self._redactions, self.tells_all = redactions, tells_all
        self._version = lru_cache(maxsize=16)(_Version)  # one commit's old version is the next one's new
        self._longest: dict[str, _Version] = {}  # of each file that is being appended to
        self.id_tags: dict[str | None, set[str]] = defaultdict(set)  # for each text, those of its masked ids
        self.skipped: list[str] = []  # why each version of the last change that is past a limit was not read

    def events_of(self, change: Change) -> list[Event]:
        """Return the events of guarded files first, and those of one file in its order."""
        self.id_tags.clear()
        self.skipped = []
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
        old = delta.old.data
        is_appended = is_new or (not is_deleted and delta.new.data.startswith(old))
        if is_appended and not (event.guarded or self.tells_all):
            return created
        if (
            is_appended
            and not is_merge
            and (is_new or (old.endswith(b"\n") and only_appended(old, delta.new.data)))
        ):
            return [*created, *self._of_appended(delta, event)]
        if not is_appended:
            event = self._with_record(event, delta, content_hash(old))
        new = self._version(delta.diff.new, file.profile)
        events = list(self._of_entries(delta.changes, delta, new, event))
        if is_deleted and (events or not is_merge):
            return [event._replace(kind="deleted"), *events]
        # A wipe that the operator has signed off is no fault, but the log still tells of it.
        if not file.is_append_only and any(told.old and not told.to for told in events):
            removed, diff = sum(told.kind == "removed" for told in events), delta.diff
            is_much = is_over_a_quarter(removed, len(diff.old.blocks)) or removed == len(diff.before)
            if is_much or delta.weighing.is_wipe:
                return [event._replace(kind="overwritten"), *events]
        return [*created, *events]

    def _of_appended(self, delta: FileDelta, event: Event) -> Iterator[Event]:
        """A file that only grows is parsed and masked in its longest version, and not at each commit."""
        longest = self._longest.pop(delta.path, None)
        if not (longest and longest.starts_with(delta.new)):
            longest = self._version(delta.new, delta.file.profile)
        blocks = longest.blocks_between(len(delta.old.lines), len(delta.new.lines))
        if delta.old.data:
            self._longest[delta.path] = longest
        added = [EntryChange("added", None, item) for item in statements(longest.document, blocks=blocks)]
        return self._of_entries(added, delta, longest, event)

    def _of_entries(
        self, changes: list[EntryChange], delta: FileDelta, new: _Version, event: Event
    ) -> Iterator[Event]:
        places = delta.destinations([each.old for each in changes if each.old and each.kind == "removed"])
        for kind, before, after in changes:
            if before:
                old = self._version(delta.diff.old, delta.file.profile)
                told = self._with_record(event, delta, entry_hash(before.block))._replace(
                    kind=kind,
                    heading=self._heading(after, new) if after else self._heading(before, old),
                    old=self._shown(before.block, old),
                    new=self._shown(after.block, new) if after else None,
                )
                if REDACTED in (told.old, told.new):  # an earlier wording tells as much
                    yield told._replace(old=REDACTED, undo=None)
                elif before in places:
                    yield told._replace(kind="moved", new=told.old, to=places[before])
                else:
                    yield told
            elif (
                after
                and after.is_entry
                and (event.guarded or (self.tells_all and after.block.line not in new.residue))
            ):
                heading, text = self._heading(after, new), self._shown(after.block, new)
                yield event._replace(kind=kind, heading=heading, new=text, reason=None, undo=None)

    def _heading(self, item: Statement, version: _Version) -> str:
        node = version.document.node_at(item.block.line)
        above = [other.block for other in (node.ancestors if node else ()) if other.block.kind == "heading"]
        return self._shown(above[-1], version).lstrip("# ") if above else ""

    def _shown(self, block: Block, version: _Version) -> str:
        if self._redactions.hides(block):
            return REDACTED
        lines = version.masked[block.line - 1 : block.end]
        if lines == version.document.lines[block.line - 1 : block.end]:
            return valid_unicode(
                f"{'#' * block.level} {block.text}" if block.kind == "heading" else block.text
            )
        text = valid_unicode(without_list_marker("\n".join(line.strip() for line in lines)))
        if self.tells_all:
            self.id_tags[text.lstrip("# ") if block.kind == "heading" else text] |= version.ids.tags(
                block.span
            )
        return text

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
