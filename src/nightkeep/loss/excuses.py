"""Why a loss may be allowed: a ledger record, an undo, or the agent's own housekeeping."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.agents.profile import Undo
from nightkeep.delta.diff import Delta, diff
from nightkeep.delta.information import is_blank
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import Statement, Words, bare_words, owners_of
from nightkeep.git.history import before, commit_ids, versions_of
from nightkeep.git.snapshot import Draft, GitSnapshot, is_within, join
from nightkeep.loss.change import Change, Step
from nightkeep.loss.removal_records import allowed_by, rewrite_subject
from nightkeep.markdown.promotions import PROMOTION_MARKER, ids_in
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal, copies_in, entry_hash, read_ledger
from nightkeep.workspace.markers import PROMOTION_TRAILER, TRAILER_LINE, has_left, is_back
from nightkeep.workspace.under_review import REVERT_SIGNS, under_review

_MOST_UNDOABLE = 100  # how many of the agent's commits the commit hook looks back over


class Excuses(NamedTuple):
    change: Change
    step: Step
    file: MemoryFile
    diff: Delta

    def unrecorded(self, records: list[Removal]) -> list[Loss]:
        """Return the file's losses that these records do not allow."""
        if not records or not self.diff.losses:
            return self.diff.losses
        losses = self.diff.losses_besides(allowed_by(self._still_valid(records), self.diff.new))
        return [] if len(losses) <= self._purge_placeholders() else losses

    def pruned_by_agent(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses of MEMORY.md that the agent's profile knows as its own housekeeping."""
        removed = {loss.statement.block.line for loss in losses if loss.cause == "removed"}
        if self.file.role != "memory" or not removed:
            return []
        workspace, settings = self.file.workspace, self.file.workspace.settings
        earlier, later = (
            side.document_or_empty(workspace.diary_path(side)) for side in (self.step.old, self.change.new)
        )
        lines = settings.profile.pruned_lines(
            self.diff.old, self.diff.new, removed, (earlier, later), settings.load_cap
        )
        return [loss for loss in losses if loss.statement.block.line in lines]

    def filled_in(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses that are a template's blanks, if something was written in their place."""
        blanks = [loss for loss in losses if loss.cause == "removed" and is_blank(loss.statement)]
        if not blanks:
            return []
        labels = {item.label for item in self.diff.arrived}
        before = owners_of(self.diff.old, self.diff.before)
        after = owners_of(self.diff.new, self.diff.after)
        siblings = Counter(tuple(up) for item, up in before.items() if item.is_body)
        filled = {tuple(up.key for up in after[item]) for item in self.diff.arrived if item.is_body}

        def is_filled(item: Statement) -> bool:
            if item.label:
                return item.label in labels
            return siblings[tuple(before[item])] == 1 and tuple(up.key for up in before[item]) in filled

        return [loss for loss in blanks if is_filled(loss.statement)]

    def undone(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses, in a file of any role, that a revert, a reviewer or the agent's undo made.

        Writing back an old copy of the file gives the same bytes, so the content alone proves nothing.
        """
        excuses = (self._reverted_promotions, self._struck, self._undone_by_agent, self._unarchived)
        return [loss for excuse in excuses for loss in excuse(losses)]

    def _struck(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses of what was only proposed. A line that replaces entries must bring them back."""
        old, new, path = self.step.old, self.change.new, self.file.path
        if not (queue := under_review(old, self.change.arriving) if losses else []):
            return []
        records = read_ledger(old, skip_damaged=True).proposed_removals
        names, proposed = set[str](), set[Words]()
        for commit in queue:
            own = TRAILER_LINE().findall(commit.message)
            is_gone = self.file.role == "archive" or not set(own) <= set(ids_in(self.diff.new.text))
            if is_gone and any(name in records and not is_back(new, records[name]) for name in own):
                continue
            names.update(own)
            if before(commit).file(path) != commit.file(path):
                added = diff(before(commit).document_or_empty(path), commit.document_or_empty(path)).arrived
                proposed.update(item.key for item in added)
        return [
            loss
            for loss in losses
            if loss.statement.key in proposed or names.intersection(ids_in(loss.statement.block.text))
        ]

    def _unarchived(self, losses: list[Loss]) -> list[Loss]:
        """Return what a revert of a proposal took from the archive: entries that are back, and headings."""
        old, new = self.step.old, self.change.new
        records = (
            read_ledger(old, skip_damaged=True).proposed_removals.values()
            if self.file.role == "archive"
            else ()
        )
        paths = {
            record.path
            for record in records
            if has_left(old.document_or_empty(record.path), record) and is_back(new, record)
        }
        back = {bare_words(line) for path in paths for line in new.document_or_empty(path).lines}
        return [
            loss
            for loss in (losses if paths else ())
            if loss.statement.key[0] == "heading"
            or back.issuperset(words for _, words in loss.statement.lines)
        ]

    def _undone_by_agent(self, losses: list[Loss]) -> list[Loss]:
        path, root, undo = self.file.path, self.file.workspace.root, self.file.workspace.settings.profile.undo
        if not (losses and undo and is_within(self.file.inner_path, undo.files + undo.folders)):
            return []
        paths, taken = [join(root, name) for name in undo.files], set()
        for parent, result, targets in _possible_undos(undo, self.step.old, self.change.new):
            if any(
                result.file(path) == target.file(path)
                and all(target.file(each) in (None, result.file(each)) for each in paths)
                for target in targets
            ):
                delta = self.diff.between(parent.document_or_empty(path), result.document_or_empty(path))
                taken |= {loss.statement.key for loss in delta.losses}
        return [loss for loss in losses if loss.statement.key in taken]

    def _reverted_promotions(self, losses: list[Loss]) -> list[Loss]:
        removed = [loss for loss in losses if loss.cause == "removed"]
        markers = (PROMOTION_MARKER.search(loss.statement.block.text) for loss in removed)
        ids = {marker["id"] for marker in markers if marker and marker["id"] not in self.diff.new.text}
        old, reverted = self.step.old, set()
        said = _revert_messages(old, self.change.new) if ids and old.commit else ""
        for name in ids if said else ():
            for commit in commit_ids(old.repo, old.commit_id, mentioning=f"{PROMOTION_TRAILER}: {name}"):
                promotion = GitSnapshot.at(old.repo, commit)
                subject = promotion.message.partition("\n")[0]
                if commit[:7] in said or f'Revert "{subject}"' in said:
                    without = before(promotion).document_or_empty(self.file.path)
                    added = diff(without, promotion.document_or_empty(self.file.path)).arrived
                    reverted |= {item.key for item in added}
        return [loss for loss in removed if loss.statement.key in reverted]

    def _still_valid(self, records: list[Removal]) -> list[Removal]:
        """Return the records without the entries that went and were written again, and so are protected."""
        old, path = self.step.old, self.file.path
        lost = {entry_hash(loss.statement.block) for loss in self.diff.losses}
        known = read_ledger(old, skip_damaged=True)
        earlier = known.removals_of(path)
        # A record from the queue's branch came with its removal. If the entry is here, a reviewer kept it.
        accepted = {name for name, record in known.decisions.items() if record.decision == "accepted"}
        records = [r for r in records if not r.proposal or r.proposal in accepted or r not in earlier]
        doubtful = [record for record in records if record in earlier and lost & record.entries.keys()]
        if not doubtful or old.commit is None:
            return records
        copies, written_again = copies_in(old.document(path)), {id(record): set[str]() for record in records}
        for version in versions_of(old.repo, path, old.commit.id):
            ledger = read_ledger(version, skip_damaged=True).records
            doubtful = [record for record in doubtful if record in ledger]
            if not doubtful:
                break
            written_since = copies - copies_in(version.document(path))
            for record in doubtful:
                written_again[id(record)].update(written_since)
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
        return len(hashes - copies_in(self.step.old.document(path)).keys()) if hashes else 0


def _possible_undos(
    undo: Undo, old: GitSnapshot, new: GitSnapshot
) -> Iterator[tuple[GitSnapshot, GitSnapshot, Iterator[GitSnapshot]]]:
    """Yield both sides of each step that may be the agent's undo, and the versions that it may go back to."""
    repo = new.repo

    def targets(tip: GitSnapshot, named: str = "") -> Iterator[GitSnapshot]:
        limit = None if named else _MOST_UNDOABLE
        for name in commit_ids(repo, tip.commit_id, mentioning=undo.undoes, limit=limit):
            if name.startswith(named) and (commit := GitSnapshot.at(repo, name)).message.startswith(
                undo.undoes
            ):
                yield before(commit)

    if not (old.commit and new.commit):
        return
    if new.commit_id != old.commit_id:
        for name in commit_ids(repo, new.commit_id, f"^{old.commit_id}", mentioning=undo.subject):
            result = GitSnapshot.at(repo, name)
            start, _, named = result.message.strip().partition(undo.subject)
            if named and not start and repo.commit(name).author.email == undo.author:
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
    if new.commit:
        span = (new.commit_id, f"^{old.commit_id}")
        names = {name for sign in REVERT_SIGNS for name in commit_ids(repo, *span, mentioning=sign)}
        messages += [decode(repo.commit(name).raw_message) for name in names]
    return "\n".join(messages)
