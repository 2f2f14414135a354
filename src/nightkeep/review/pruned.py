"""What the operator took out of MEMORY.md with `rewrite`, which a note may still say."""

from __future__ import annotations

from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.ledger import LEDGER_PATH, entry_hash, read_ledger
from nightkeep.workspace.markers import PROMOTION_MARKER


def pruned_entries(head: GitSnapshot, path: str) -> list[str]:
    """The ledger has only hashes, so the text comes from just before each commit that recorded a removal."""
    records = read_ledger(head).removals_of(path)
    gone = {key for record in records for key, staying in record.entries.items() if staying == 0}
    if not gone:
        return []
    repo, texts = head.repo, []
    search = ("log", "--format=%P", "--no-show-signature", "--no-patch", "--text", '-G"removal"')
    for parent in repo.git_text(*search, "HEAD", "--", LEDGER_PATH).split():
        document = GitSnapshot.at(repo, parent).document(path)
        for block in document.blocks if document else ():
            # A promotion has a decision of its own, which can be lifted.
            if block.kind == "text" and entry_hash(block) in gone and not PROMOTION_MARKER.search(block.text):
                texts.append(block.text)
    return list(dict.fromkeys(texts))
