"""Clearing a redacted entry from all that nightkeep keeps in this clone: copies, caches and proposals."""

from nightkeep.git.local import forget_stored_text
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.review.intake import forget_entries
from nightkeep.workspace.ledger import Removal, read_ledger, recorded_blocks


def forget_redacted(repo: Repo, texts: list[str]) -> None:
    forget_entries(repo, texts)
    forget_stored_text(repo)


def follow_redactions(old: GitSnapshot, new: GitSnapshot) -> None:
    """Forget what another machine has redacted between two commits."""
    added = read_ledger(new, skip_damaged=True).added_since(read_ledger(old, skip_damaged=True))
    if records := [record for record in added if isinstance(record, Removal) and record.redacted]:
        blocks = recorded_blocks(new.repo, records, new.commit_id).values()
        forget_redacted(new.repo, [block.text for block in blocks])
