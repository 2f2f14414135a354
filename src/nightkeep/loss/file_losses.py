"""Which of a file's losses in one step of a change count, and the records that let them pass.

Those do that nothing allows: no ledger record, no undo, and none of the agent's own housekeeping.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Self

from nightkeep.agents.profile import Undo
from nightkeep.delta.diff import Delta, EntryChange, Loss, diff, diff_of
from nightkeep.delta.information import is_blank
from nightkeep.delta.statements import Statement, Words, all_statements, bare_words
from nightkeep.git.history import before, commits_saying, versions_of
from nightkeep.git.snapshot import Draft, GitSnapshot, is_within, join
from nightkeep.loss.change import LOADED, Change, Step
from nightkeep.loss.elsewhere import Written, written_by
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import PROMOTION_MARKER, ids_in
from nightkeep.markdown.splice import without_lines
from nightkeep.text.strings import decode
from nightkeep.workspace.config import Settings
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal, copies_in, entry_hash, read_ledger
from nightkeep.workspace.markers import (
    PROMOTION_TRAILER,
    REVERT_SIGNS,
    TRAILER_LINE,
    has_left,
    is_back,
    under_review,
)

_MOST_UNDOABLE = 100  # how many of the agent's commits the commit hook looks back over


class FileLosses:
    """Each part is worked out on first use. With `only_signed`, automatic records excuse nothing."""

    def __init__(self, change: Change, step: Step, file: MemoryFile, *, only_signed: bool = False) -> None:
        self.change, self.step, self.file = change, step, file
        self.old_side, self.new_side = step.old, change.new
        self._only_signed = only_signed

    @cached_property
    def path(self) -> str:
        """Where the file is after the change."""
        return self.change.new_path(self.step, self.file) if self.file.is_append_only else self.file.path

    @cached_property
    def old(self) -> Document:
        return self.old_side.document_or_empty(self.file.path)

    @cached_property
    def new(self) -> Document:
        return self.new_side.document_or_empty(self.path)

    @property
    def is_guarded(self) -> bool:
        """Whether the agent loads the file or follows a link to it, or `protect` names it."""
        return self.file.is_append_only or self.file.role in LOADED

    @cached_property
    def diff(self) -> Delta:
        """The entry diff. A file that may be edited freely has no mutable sections, and loses no residue."""
        settings = self.file.workspace.settings
        if self.file.is_append_only:
            return diff(self.old, self.new, settings.mutable_sections, settings.position == "end")
        residue = settings.profile.residue_lines(self.old)
        return diff(Document(without_lines(self.old, residue), self.path) if residue else self.old, self.new)

    @property
    def changes(self) -> list[EntryChange]:
        """What this step did itself, and did not merely bring in from the other side of a merge."""
        if not self.change.is_merge:
            return self.diff.changes
        theirs = set().union(*map(self._keys_in, self._other_parents))
        return [
            each
            for each in self.diff.changes
            if (self._is_own(each.old, each.kind) if each.old else each.new and each.new.key not in theirs)
        ]

    @property
    def departed(self) -> list[Statement]:
        """The statements of `changes` that were removed or reworded. It is quicker, as it pairs none."""
        lost = [*self.diff.missing, *self.diff.comparison.revalued]
        return [item for item in lost if self._is_own(item, "removed")]

    @property
    def is_emptied_memory(self) -> bool:
        """An empty MEMORY.md is a wipe wherever its entries went, as the agent then starts with nothing."""
        return self.file.role == "memory" and self.is_emptied

    @property
    def is_emptied(self) -> bool:
        """Whether no entry is left to read. A crash can leave a file full of zeros."""
        return not any(
            item.is_body and item.form != "hidden" and item.words.strip("\0") for item in self.diff.after
        )

    def between(self, earlier: GitSnapshot, later: GitSnapshot, file: MemoryFile | None = None) -> Self:
        """Return what this file, or another, lost between two snapshots without the operator's word."""
        step = Step(earlier, later.paths_changed_from(earlier))
        change = self.change._replace(steps=(step,), new=later, base=None)
        return type(self)(change, step, file or self.file, only_signed=True)

    def with_content(self, data: bytes) -> Self:
        """Return what the file would have lost, had the change left it with these bytes."""
        others = {path: self.new_side.read(path) for path in self.new_side.edits}
        change = self.change._replace(new=Draft(self.new_side, {**others, self.path: data}))
        return type(self)(change, self.step, self.file, only_signed=self._only_signed)

    # Which losses count

    @cached_property
    def unexplained(self) -> list[Loss]:
        """The losses that nothing allows, leaving aside what `check --fix` recorded for the next commit."""
        return self._without_excuse([record for record in self.records if not self._is_pending(record)])

    @cached_property
    def vanished(self) -> list[Statement]:
        """The unexplained losses whose words the file has no copy of."""
        return [item for item, _, _ in self.unexplained if item in self.diff.vanished]

    @cached_property
    def gone(self) -> list[Statement]:
        """The unexplained losses that were neither reworded nor moved to another file."""
        return self.not_moved([item for item in self.vanished if item not in self.diff.alike])

    @cached_property
    def pruned(self) -> list[Loss]:
        """The losses that the agent's own housekeeping accounts for."""
        return self._pruned_by_agent(self._unrecorded(self.records))

    @property
    def written(self) -> Written:
        return written_by(self.old_side, self.new_side, self.is_guarded)

    def destinations(self, lost: list[Statement]) -> dict[Statement, str]:
        """Return the other file that this step wrote each statement to, word for word, if there is one.

        Text of a guarded file must go to other memory. That of a note may go to any Markdown file.
        """
        return {item: min(paths) for item in lost if (paths := self.written.holding(item) - {self.path})}

    def not_moved(self, lost: list[Statement]) -> list[Statement]:
        moved = self.destinations(lost)
        return [item for item in lost if item not in moved]

    def _without_excuse(self, records: list[Removal]) -> list[Loss]:
        if self.file.is_append_only:
            losses = self._unrecorded(records)
        elif self.change.ledger.lets_file_go(self.file.path, self.old.data):  # one record can cover it all
            return []
        else:  # its entries may be reordered
            losses = [loss for loss in self._unrecorded(records) if loss.is_missing]
        excused = {*self.undone(losses), *self._pruned_by_agent(losses), *self._filled_in(losses)}
        return [loss for loss in losses if loss not in excused]

    # Records

    @cached_property
    def records(self) -> list[Removal]:
        """The operator's removals for this file, and the automatic ones that this step adds."""
        removals = self.change.ledger.removals_of(self.file.path)
        added = [] if self._only_signed else self.change.added_records(self.step)
        return [record for record in removals if not record.automatic or record in added]

    def _is_pending(self, record: Removal) -> bool:
        return record.automatic and record.base == self.old_side.commit_id and self.change.is_uncommitted

    def _unrecorded(self, records: list[Removal]) -> list[Loss]:
        losses = self.diff.losses
        if records and losses:
            losses = self.diff.losses_besides(allowed_by(self._still_valid(records), self.new))
            if len(losses) <= self._purge_placeholders():
                return []
        return [loss for loss in losses if self._is_own(loss.statement, loss.cause)]

    def _still_valid(self, records: list[Removal]) -> list[Removal]:
        """Return the records without the entries that went and were written again, and so are protected."""
        old, path, known = self.old_side, self.file.path, self.step.ledger
        lost = {entry_hash(loss.statement.block) for loss in self.diff.losses}
        earlier = known.removals_of(path)
        # A record from the queue's branch came with its removal. If the entry is here, a reviewer kept it.
        accepted = {name for name, record in known.decisions.items() if record.decision == "accepted"}
        records = [r for r in records if not r.proposal or r.proposal in accepted or r not in earlier]
        doubtful = [record for record in records if record in earlier and lost & record.entries.keys()]
        if not doubtful or old.commit is None:
            return records
        written_again: dict[int, set[str]] = defaultdict(set)  # by the record's `id`
        for version in versions_of(old.repo, path, old.commit_id):
            ledger = read_ledger(version, skip_damaged=True).records
            doubtful = [record for record in doubtful if record in ledger]
            if not doubtful:
                break
            for record in doubtful:
                written_again[id(record)].update(copies_in(self.old) - copies_in(version.document(path)))
        return [
            record._replace(
                entries={k: n for k, n in record.entries.items() if k not in written_again[id(record)]}
            )
            for record in records
        ]

    def _purge_placeholders(self) -> int:
        """Return how many entries a purge of history reworded, in the `rewrite --redact` that removes them.

        The purge puts a placeholder where the secret was, so the record's hashes no longer match.
        """
        change, path = self.change, self.file.path
        if change.is_uncommitted or change.base or change.only:
            return 0
        subject, added = change.new.message.strip(), change.added_records(self.step)
        redactions = [r for r in added if isinstance(r, Removal) and r.redacted and r.path == path]
        hashes = {key for r in redactions if subject == rewrite_subject(r.reason) for key in r.entries}
        return len(hashes - copies_in(self.old).keys()) if hashes else 0

    # Housekeeping

    def _pruned_by_agent(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses of MEMORY.md that the agent's profile knows as its own housekeeping."""
        removed = {loss.statement.block.line for loss in losses if loss.cause == "removed"}
        if self.file.role != "memory" or not removed:
            return []
        workspace = self.file.workspace
        earlier, later = (
            side.document_or_empty(workspace.diary_path(side)) for side in (self.old_side, self.new_side)
        )
        lines = self.file.profile.pruned_lines(
            self.old, self.new, removed, (earlier, later), workspace.settings.load_cap
        )
        return [loss for loss in losses if loss.statement.block.line in lines]

    def _filled_in(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses that are a template's blanks, if something was written in their place."""
        blanks = [loss for loss in losses if loss.cause == "removed" and is_blank(loss.statement)]
        if not blanks:
            return []
        labels = {item.label for item in self.diff.arrived}
        before, after = self.diff.owners
        siblings = Counter(tuple(up) for item, up in before.items() if item.is_body)
        filled = {tuple(up.key for up in after[item]) for item in self.diff.arrived if item.is_body}

        def is_filled(item: Statement) -> bool:
            if item.label:
                return item.label in labels
            return siblings[tuple(before[item])] == 1 and tuple(up.key for up in before[item]) in filled

        return [loss for loss in blanks if is_filled(loss.statement)]

    # Undos

    def undone(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses, in a file of any role, that a revert, a reviewer or the agent's undo made.

        Writing back an old copy of the file gives the same bytes, so the content alone proves nothing.
        """
        excuses = (self._reverted_promotions, self._struck, self._undone_by_agent, self._unarchived)
        return [loss for excuse in excuses for loss in excuse(losses)] if losses else []

    def _reverted_promotions(self, losses: list[Loss]) -> list[Loss]:
        removed = [loss for loss in losses if loss.cause == "removed"]
        markers = (PROMOTION_MARKER.search(loss.statement.block.text) for loss in removed)
        ids = {marker["id"] for marker in markers if marker and marker["id"] not in self.new.text}
        old, reverted = self.old_side, set()
        said = _revert_messages(old, self.new_side) if ids and old.commit else ""
        for name in ids if said else ():
            for promotion in commits_saying(old.repo, f"{PROMOTION_TRAILER}: {name}", old.commit_id):
                subject = promotion.message.partition("\n")[0]
                if promotion.commit_id[:7] in said or f'Revert "{subject}"' in said:
                    reverted |= self._added_by(promotion)
        return [loss for loss in removed if loss.statement.key in reverted]

    def _struck(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses of what was only proposed. A line that replaces entries must bring them back."""
        names, proposed = set[str](), set[Words]()
        for commit in under_review(self.old_side, self.change.arriving):
            own, records = set(TRAILER_LINE().findall(commit.message)), self.step.ledger.proposed_removals
            is_gone = self.file.role == "archive" or not own.issubset(ids_in(self.new.text))
            if not is_gone or all(is_back(self.new_side, records[name]) for name in own & records.keys()):
                names |= own
                proposed |= self._added_by(commit)
        return [
            loss
            for loss in losses
            if loss.statement.key in proposed or names.intersection(ids_in(loss.statement.block.text))
        ]

    def _added_by(self, commit: GitSnapshot) -> set[Words]:
        path, parent = self.file.path, before(commit)
        if parent.file(path) == commit.file(path):
            return set()
        return {item.key for item in diff_of(path, parent, commit).arrived}

    def _undone_by_agent(self, losses: list[Loss]) -> list[Loss]:
        path, undo = self.file.path, self.file.profile.undo
        if not (undo and is_within(self.file.inner_path, undo.files + undo.folders)):
            return []
        paths, taken = [join(self.file.workspace.root, name) for name in undo.files], set()
        for parent, result, targets in _possible_undos(undo, self.old_side, self.new_side):
            if any(
                result.file(path) == target.file(path)
                and all(target.file(each) in (None, result.file(each)) for each in paths)
                for target in targets
            ):
                delta = self.diff.between(parent.document_or_empty(path), result.document_or_empty(path))
                taken |= {loss.statement.key for loss in delta.losses}
        return [loss for loss in losses if loss.statement.key in taken]

    def _unarchived(self, losses: list[Loss]) -> list[Loss]:
        """Return what a revert of a proposal took from the archive: entries that are back, and headings."""
        paths = self.file.role == "archive" and {
            record.path
            for record in self.step.ledger.proposed_removals.values()
            if has_left(self.old_side.document_or_empty(record.path), record)
            and is_back(self.new_side, record)
        }
        if not paths:
            return []
        back = {bare_words(line) for path in paths for line in self.new_side.document_or_empty(path).lines}
        return [
            loss
            for loss in losses
            if loss.statement.form == "heading" or back.issuperset(words for _, words in loss.statement.lines)
        ]

    # Merges and force pushes

    def _is_own(self, item: Statement, what_happened: str) -> bool:
        """What the other line of history did is checked in its own commits."""
        if self.change.base is None:
            return True
        was_shared = item.key in self._keys_in(self.change.base)
        if what_happened == "inserted" or self.change.is_rewind:
            return what_happened != "inserted" and not was_shared
        # Both sides may have added the same entries in different orders, and only one order can stand.
        return item.key not in self._lost_by_other_parents and (was_shared or what_happened != "moved")

    @property
    def _other_parents(self) -> list[GitSnapshot]:
        return [step.old for step in self.change.steps if step is not self.step]

    @cached_property
    def _lost_by_other_parents(self) -> set[Words]:
        """What the other sides of a merge took from its base, the old values of mutable sections included."""
        return {
            loss.statement.key
            for other in self._other_parents
            for sections in {self.diff.mutable_sections, ()}
            for loss in diff_of(self.file.path, self.change.base or self.old_side, other, sections).losses
        }

    def _keys_in(self, snapshot: GitSnapshot) -> set[Words]:
        return _keys(snapshot.document_or_empty(self.file.path), self.diff.mutable_sections)


def find_losses(old: Document, new: Document, settings: Settings) -> list[Loss]:
    """Return what the guard would hold against this edit of an append-only file, if no record allowed it."""
    return diff(old, new, settings.mutable_sections, settings.position == "end").losses


def removal_record(
    path: str, old: Document, new: Document, settings: Settings, reason: str, *, redacted: bool = False
) -> Removal | None:
    """Return the ledger record that permits this edit, or None if nothing was removed.

    It stores how many copies of each entry remain, so permitting a move does not permit a deletion.
    """
    staying = copies_in(new)
    hashes = [entry_hash(loss.statement.block) for loss in find_losses(old, new, settings)]
    if redacted:
        hashes += copies_in(old) - staying
    if not hashes:
        return None
    return Removal(path, {key: staying[key] for key in hashes}, reason, redacted)


def rewrite_subject(reason: str) -> str:
    return f"Rewrite memory: {reason}"


def allowed_by(records: Iterable[Removal], new: Document) -> Callable[[Statement], bool]:
    """Return a test of whether the records let a statement leave, given the copies that `new` keeps."""
    staying = {key: count for record in records for key, count in record.entries.items()}
    copies = copies_in(new if staying else None)

    def may_go(statement: Statement) -> bool:
        key = entry_hash(statement.block)
        return key in staying and copies[key] >= staying[key]

    return may_go


@lru_cache(maxsize=8)
def _keys(document: Document, mutable_sections: tuple[str, ...]) -> set[Words]:
    return {item.key for item in all_statements(document, mutable_sections)}


def _possible_undos(
    undo: Undo, old: GitSnapshot, new: GitSnapshot
) -> Iterator[tuple[GitSnapshot, GitSnapshot, Iterator[GitSnapshot]]]:
    """Yield both sides of each step that may be the agent's undo, and the versions that it may go back to."""
    repo = new.repo

    def targets(tip: GitSnapshot, named: str = "") -> Iterator[GitSnapshot]:
        for commit in commits_saying(
            repo, undo.undoes, tip.commit_id, limit=None if named else _MOST_UNDOABLE
        ):
            if commit.commit_id.startswith(named) and commit.message.startswith(undo.undoes):
                yield before(commit)

    if not (old.commit and new.commit):
        return
    if new.commit_id != old.commit_id:
        for result in commits_saying(repo, undo.subject, new.commit_id, f"^{old.commit_id}"):
            start, _, named = result.message.strip().partition(undo.subject)
            if named and not start and result.commit and result.commit.author.email == undo.author:
                yield before(result), result, targets(result, named)
    # A commit hook is told no message. git tells it the author; the agent's own git library, nothing at all.
    is_run_by_git = "GIT_INDEX_FILE" in os.environ
    may_be_agent = os.environ.get("GIT_AUTHOR_EMAIL") == undo.author if is_run_by_git else repo.is_committing
    if may_be_agent and new.edits and not isinstance(new, Draft):
        yield GitSnapshot(repo, new.commit), new, targets(new)


def _revert_messages(old: GitSnapshot, new: GitSnapshot) -> str:
    """Return the messages of the reverts between two snapshots, and of one that is under way."""
    repo, messages = new.repo, []
    if new.edits and (repo.git_dir / "REVERT_HEAD").exists():
        states = (repo.git_dir / name for name in ("REVERT_HEAD", "MERGE_MSG"))
        messages += [decode(path.read_bytes()) for path in states if path.exists()]
    for sign in REVERT_SIGNS if new.commit else ():
        messages += [each.message for each in commits_saying(repo, sign, new.commit_id, f"^{old.commit_id}")]
    return "\n".join(messages)
