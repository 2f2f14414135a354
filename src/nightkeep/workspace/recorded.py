"""The text behind the ledger's hashes, which only history has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from nightkeep.git.history import versions_of
from nightkeep.git.repository import Repo
from nightkeep.markdown.blocks import Block
from nightkeep.workspace.ledger import Removal, entry_hash


def recorded_blocks(repo: Repo, records: Iterable[Removal], *revisions: object) -> dict[str, Block]:
    """Return the block behind each hash of the records, if a commit that `revisions` lead to has it.

    It reads a file's versions back to the oldest block wanted, so pass only the records that matter.
    """
    wanted: dict[str, set[str]] = defaultdict(set)
    for record in records:
        wanted[record.path].update(record.entries)
    found = {}
    for path, missing in wanted.items():
        seen: set[str] = set()  # one version differs little from the next
        for version in versions_of(repo, path, *revisions, every_side=True):
            if not missing:
                break
            document = version.document(path)
            for block in document.blocks if document else ():
                if block.text not in seen and (key := entry_hash(block)) in missing:
                    found[key] = block
                    missing.remove(key)
                seen.add(block.text)
    return found
