"""Why a loss may be allowed: a ledger record, a reverted promotion, or the agent's own housekeeping."""

from collections import Counter
from typing import NamedTuple

from nightkeep.delta.diff import Delta, diff
from nightkeep.delta.line_matching import Loss
from nightkeep.delta.statements import Statement, owners_of
from nightkeep.git.history import before, commit_ids, versions_of
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, Step
from nightkeep.loss.removal_records import allowed_by, copies_in, rewrite_subject
from nightkeep.loss.weighing import is_blank
from nightkeep.markdown.promotions import PROMOTION_MARKER
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.ledger import Removal, entry_hash, read_ledger
from nightkeep.workspace.markers import PROMOTION_TRAILER, REVERT_SIGNS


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
        """Return the losses that are a template's blanks, in a change that writes something in their place."""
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

    def reverted_promotions(self, losses: list[Loss]) -> list[Loss]:
        """Return the losses that are promotions which `git revert` took out.

        Writing back an old copy of the file gives the same bytes, so the content alone proves nothing.
        """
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
        earlier = read_ledger(old, skip_damaged=True).removals_of(path)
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
