"""The size of what one step of a change did to one memory file: a small edit, damage or a wipe.

Damage and wipes are accidents, which only the operator may let through. Two kinds show only beside the last
week's versions: erosion, and an old copy written back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import chain
from posixpath import basename

from nightkeep.damage import Damage, find_damage, mends_for
from nightkeep.delta.diff import Loss, diff_of
from nightkeep.delta.information import Entries, terms_in
from nightkeep.delta.statements import FEW, Statement, entry_count
from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot
from nightkeep.loss.change import FREE_TO_GO, NOTES, Change
from nightkeep.loss.file_losses import FileLosses, allowed_by
from nightkeep.loss.weighing import Weighing, states_facts
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import links_in
from nightkeep.text.prose import template_of
from nightkeep.text.similarity import coverage
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import Hold, Removal, copies_in, entry_hash, read_ledger

EROSION_DAYS = 7
_LATEST_VERSIONS = 10
_UNRELATED = 0.2  # the share of a lost entry's words that a new one may have by chance
_FRESH_LINES = 4

_Version = tuple[GitSnapshot, datetime]  # with the time at which a commit replaced it


class FileDelta(FileLosses):
    @classmethod
    def of_draft(cls, old: GitSnapshot, file: MemoryFile, data: bytes | None) -> FileDelta:
        """Return what a commit's file loses if it gets these bytes, and nothing else changes."""
        change = Change.between([old], Draft(old, {file.path: data}))
        return cls(change, change.steps[0], file)

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing(self)

    @cached_property
    def is_accident(self) -> bool:
        return self.is_wipe or self.damage is not None or self._unlinks_a_wiped_file()

    @property
    def is_small_edit(self) -> bool:
        """Whether its losses may be recorded without the operator."""
        return self._may_record and not self.is_accident

    @cached_property
    def faults(self) -> list[Loss]:
        """The losses that are refused. Pending automatic records count only while the edit is small."""
        if any(map(self._is_pending, self.records)) and self.is_small_edit:
            return self._without_excuse(self.records)
        return self.unexplained

    @property
    def drops_only_a_little_status(self) -> bool:
        lost = [loss.statement for loss in self.unexplained]
        return all(loss.cause == "dropped" for loss in self.unexplained) and entry_count(lost) <= FEW

    def automatic_record(self) -> Removal:
        """Return the ledger record that lets a small edit pass."""
        faults = {loss.statement for loss in self.unexplained}
        reworded = faults & self.diff.successors.keys()
        removed = set(self.gone) - reworded
        counts = {"reworded": reworded, "removed": removed, "moved": faults - reworded - removed}
        reason = "Small edit: " + ", ".join(f"{len(items)} {what}" for what, items in counts.items() if items)
        excused = {loss.statement for loss in self.diff.losses} - faults
        staying, entries = copies_in(self.new), dict[str, int]()
        record = Removal(self.file.path, entries, reason, automatic=True, base=self.old_side.commit_id)
        # With some entries let go, the comparison can blame others for the new order.
        while hashes := {entry_hash(item.block) for item in faults} - entries.keys():
            entries |= {key: staying[key] for key in sorted(hashes)}
            left = self.diff.losses_besides(allowed_by([record], self.new))
            faults = {loss.statement for loss in left} - excused
        return record

    @property
    def _may_record(self) -> bool:
        return not self.file.is_append_only or self.file.workspace.settings.edits == "record"

    # Wipes

    @cached_property
    def is_wipe(self) -> bool:
        """Whether too much is gone, in this step or with those of the last week."""
        if not self.unexplained:
            return False
        is_deleted = self.file.is_append_only and self.new_side.file(self.path) is None
        return is_deleted or self.weighing.is_wipe or self._is_held() or self.erosion is not None

    @cached_property
    def _hold(self) -> Hold | None:
        """The accident in this file that `backup` is holding."""
        return self.step.ledger.holds.get(self.file.path) if self.change.is_uncommitted else None

    def _is_held(self) -> bool:
        return self._hold is not None and self.lacks_most_of(self._hold)

    @property
    def lost_hashes(self) -> set[str]:
        """The ledger's names for the entries that have lost a fact."""
        return {entry_hash(each.fact.statement.block) for each in self.weighing.lost_facts}

    def lacks_most_of(self, hold: Hold) -> bool:
        """Return whether over half of the entries that a hold names are still gone."""
        return len(self.lost_hashes.intersection(hold.hashes)) * 2 > len(hold.hashes)

    def _unlinks_a_wiped_file(self) -> bool:
        """Return whether a link went along with the file that it led to. The two are then held together."""
        if not self.is_guarded or not self.change.is_uncommitted:
            return False
        names = {basename(link.target) for item in self.gone for link in links_in(item.block.text)}
        paths = (path for path in self.step.paths if basename(path) in names and path != self.path)
        return any(
            file
            and file.role == "linked"
            and self.between(self.old_side, self.new_side, file).weighing.is_wipe
            for file in map(Layout(self.old_side, self.change.old_config).locate, paths)
        )

    @cached_property
    def is_regenerated(self) -> bool:
        """Whether it is a job's file, or a job seems to have written it afresh. Its losses then only warn."""
        if self.is_guarded:
            return False
        return self.file.role in FREE_TO_GO or (self._is_written_afresh() and self.damage is None)

    def _is_written_afresh(self) -> bool:
        """Return whether a note or a topic file is now mostly new text.

        That is at least half as much as went or, in a topic file, any amount under its old title. The files
        of an index are its memories, and never count.
        """
        file, entries = self.file, self.diff
        if file.role in NOTES and file.profile.is_transcript(self.old):
            return True
        # `check --fix` moves the start of a long note out.
        moved = (
            diff_of(file.overflow_path, self.old_side, self.new_side).arrived if file.role == "note" else []
        )
        arrived, after = entries.arrived + moved, entries.after + moved
        went, came, has = (
            sum(len(item.words) for item in items) for items in (entries.missing, arrived, after)
        )
        if file.profile.is_index or came * 2 < has or sum(len(item.lines) for item in arrived) < _FRESH_LINES:
            return False
        return came * 2 >= went or (
            file.role == "topic" and not set(_headings(entries.before)[:3]).isdisjoint(_headings(after))
        )

    # Erosion

    @cached_property
    def erosion(self) -> FileDelta | None:
        """The change since some day of the last week, if this step makes a wipe of that."""
        if not (self.change.is_uncommitted and self._may_record and self.weighing.loses_something):
            return None
        starts = () if self.is_regenerated else _starting_points(self.old_side, self.file.path)
        own = (self.between(start, self.new_side) for start in starts)
        return self._first_wipe(chain(own, self._moved_from_memory()), [self.old_side])

    def joint_erosion(self, theirs: GitSnapshot) -> FileDelta | None:
        """Return the losses of the week that are a wipe once two clones are merged, and on neither alone."""
        sides = [self.old_side, theirs]
        starts = {each.commit_id: each for side in sides for each in _starting_points(side, self.file.path)}
        return self._first_wipe((self.between(start, self.new_side) for start in starts.values()), sides)

    def _first_wipe(self, spans: Iterable[FileDelta], parents: list[GitSnapshot]) -> FileDelta | None:
        """An edit does not answer for a wipe that was there before it."""

        def is_wipe(span: FileDelta) -> bool:
            if not span.weighing.is_wipe:
                return False
            # A file that has grown meanwhile can spare more.
            growth = len(self.old_side.read_or_empty(span.file.path)) / len(span.old.data)
            extent = span.weighing.extent
            return extent._replace(all_words=extent.all_words * max(1, growth)).is_wipe

        for span in filter(is_wipe, spans):
            if not any(is_wipe(span.between(span.old_side, parent)) for parent in parents):
                return span
        return None

    def _moved_from_memory(self) -> Iterator[FileDelta]:
        """Yield MEMORY.md's losses since each version with a fact that has moved here, and that now goes."""
        old = self.old_side
        memory = Layout(old, self.change.old_config).locate(self.file.workspace.memory_path(old))
        if memory is None or memory.path == self.file.path or self.file.role in FREE_TO_GO:
            return
        for start in _starting_points(old, memory.path):
            left = diff_of(memory.path, start, old).missing
            entries = Entries(terms_in(item.words) for item in left)
            if left and any(entries.hold(each.fact.terms) for each in self.weighing.lost_facts):
                yield self.between(start, self.new_side, memory)

    # Damage

    @cached_property
    def damage(self) -> Damage | None:
        if not self._missing or not self.diff.after:
            return None
        if found := find_damage(self.diff, self._missing, self.weighing):
            return found
        # While a stale copy is held, HEAD has the writer's new lines too, so the version before is compared.
        if self._hold and self._hold.base:
            with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
                base = GitSnapshot.at(self.new_side.repo, self._hold.base)
                return self.between(base, self.new_side)._stale_copy()
        return self._stale_copy()

    @cached_property
    def _missing(self) -> list[Statement]:
        return self.not_moved([loss.statement for loss in self.unexplained if loss.is_missing])

    def _stale_copy(self) -> Damage | None:
        """Return the damage if the file lacks just what its latest versions added, as an older copy does.

        Taking back the last entry is an edit, and so is putting another on its subject in its place.
        """
        entries, lost = self.diff, list(filter(states_facts, self._missing))
        is_one = entry_count(lost) == 1
        if (
            not lost
            or not self.change.is_uncommitted
            or self.change.is_merge
            or (is_one and not entries.arrived)
        ):
            return None
        copy = self._version_without(lost, timedelta(1 if is_one else EROSION_DAYS))
        if copy is None:
            return None
        added_since = {item.key for item in entries.between(copy, entries.old).arrived if states_facts(item)}
        on_the_copy = entries.between(copy, entries.new)
        if added_since != {item.key for item in lost} or on_the_copy.missing:
            return None
        written = [terms_in(item.words) for item in on_the_copy.arrived if item.is_body]
        is_replaced = any(
            coverage(terms_in(item.words), new) > _UNRELATED for item in lost[:50] for new in written
        )
        if (is_one and not written) or is_replaced or not self.weighing.lost_facts:
            return None
        rewordings = {old: entries.rewordings[old] for old in lost if old in entries.rewordings}
        return Damage("stale-copy", lost, mends_for(entries, rewordings))

    def _version_without(self, lost: list[Statement], age: timedelta) -> Document | None:
        """Return the latest version of the file that has none of these statements, if it is recent."""
        old, path, now = self.old_side, self.file.path, datetime.now(UTC)
        committed = [(GitSnapshot(old.repo, old.commit), now)] if old.edits else []
        lines = {self.diff.old.lines[item.block.line - 1] for item in lost}
        for earlier, until in [*committed, *_versions(old, path)][:_LATEST_VERSIONS]:
            copy = earlier.document_or_empty(path)
            if lines.isdisjoint(copy.lines):
                return copy if copy.text.strip() and now - until <= age else None
        return None


def file_deltas(change: Change, *, only_signed: bool = False) -> list[FileDelta]:
    """Return one for each memory file that the change did more than append to, against each parent."""
    return [FileDelta(change, step, file, only_signed=only_signed) for step, file in change.edited_files()]


def _headings(items: list[Statement]) -> list[str]:
    return [template_of(item.words) for item in items if item.form == "heading"]


def _starting_points(old: GitSnapshot, path: str) -> Iterator[GitSnapshot]:
    """Yield each day's first and longest version, oldest first, and the committed one if `old` is a draft."""
    days = defaultdict(list)
    for snapshot, until in reversed(_versions(old, path)):
        days[until.date()].append(snapshot)
    for versions in days.values():
        longest = max(versions, key=lambda version: len(version.read_or_empty(path)))
        yield from dict.fromkeys((versions[0], longest))
    if old.edits and old.commit:
        yield GitSnapshot(old.repo, old.commit)


def _versions(old: GitSnapshot, path: str) -> list[_Version]:
    """Return the versions of a file that were replaced in the last week, on any clone, newest first.

    Those from before the guard was set up do not count, nor those from before the operator let the file go.
    """
    if old.commit is None:
        return []
    signed = read_ledger(old, skip_damaged=True).file_removals(path)
    start = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(EROSION_DAYS)
    return [
        (version, until)
        for version, until in _replaced_since(old.repo, old.commit_id, path, start)
        if version.file(path)
        and (version.file(CONFIG_PATH) or not old.file(CONFIG_PATH))
        and (not signed or signed[-1] in read_ledger(version, skip_damaged=True).records)
    ]


@lru_cache(maxsize=16)
def _replaced_since(repo: Repo, tip: str, path: str, start: datetime) -> list[_Version]:
    names = commit_ids(repo, "--no-merges", tip, paths=[path], since=start, every_side=True)
    commits = (GitSnapshot.at(repo, name) for name in names)
    return [(before(commit), time_of(commit)) for commit in commits]
