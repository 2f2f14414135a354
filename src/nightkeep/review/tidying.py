"""What a `replace`, `merge` or `retire` does to its file, the archive and the ledger, and its undo."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from nightkeep.delta.diff import diff
from nightkeep.delta.put_back import edited, put_back
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.loss.removal_records import removal_record
from nightkeep.markdown.document import Document, Entry
from nightkeep.markdown.promotions import promotion_marker
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.review.placement import without_promotion
from nightkeep.review.proposal import Proposal
from nightkeep.review.targets import found_in
from nightkeep.workspace.archive import Leaving, archived, lines_with_markers
from nightkeep.workspace.discovery import MemoryFile, Workspace
from nightkeep.workspace.ledger import Removal, entry_hash
from nightkeep.workspace.markers import has_left

_ITEM_START = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")


class Tidying(NamedTuple):
    """One such proposal in its workspace. Its edits fit any version of the file that has its targets."""

    proposal: Proposal
    workspace: Workspace

    @property
    def path(self) -> str:
        return self.proposal.targets[0].path

    def is_open_in(self, snapshot: Snapshot) -> bool:
        return bool(found_in(snapshot.document_or_empty(self.path), self.proposal))

    def applied(self, data: bytes) -> bytes:
        document = Document(data, self.path)
        if not (entries := found_in(document, self.proposal)):
            return data
        delimiter = _delimiter(self.path, self.workspace)
        if self.proposal.kind == "retire":
            return spliced(document, Splice({}, lines_that_go(document, entries)), delimiter=delimiter)
        first = entries[0]
        start = _ITEM_START.match(document.lines[first.line - 1])
        line = f"{start[0] if start else ''}{self.proposal.text} {promotion_marker(self.proposal.id)}"
        in_place: dict[int, list[str]] = {number: [] for number in lines_with_markers(document, first)}
        splice = Splice({}, lines_that_go(document, entries[1:]), in_place | {first.line: [line]})
        return spliced(document, splice, delimiter=delimiter)

    def archived(self, source: Document, data: bytes) -> bytes:
        """Return the archive with the targets, as they stand in `source`."""
        is_memory = posixpath.basename(self.path).lower() == "memory.md"
        name = "" if is_memory else posixpath.relpath(self.path, self.workspace.root)
        leaving = [
            Leaving(source, [entry], self.proposal.reason, name) for entry in found_in(source, self.proposal)
        ]
        return archived(Document(data), leaving, self.proposal.night)

    def record(self, old: Document) -> Removal | None:
        """Return the record that lets it be applied to this version."""
        proposal, new = self.proposal, Document(self.applied(old.data), self.path)
        # Its targets may be in a mutable section, and the record must name them all the same.
        settings = self.workspace.settings._replace(mutable_sections=())
        record = removal_record(
            self.path, old, new, settings, f"{proposal.kind.capitalize()}: {proposal.reason}"
        )
        return record and record._replace(proposal=proposal.id)


def lines_that_go(document: Document, entries: Iterable[Entry]) -> set[int]:
    """Return the entries' lines, with the headings and table headers that they leave bare, but no title."""
    numbers = {number for entry in entries for number in lines_with_markers(document, entry)}
    rows_left = False
    for node in reversed(document.nodes):
        block = node.block
        if block.kind == "header-row" and not rows_left and block.end + 2 in numbers:
            numbers |= line_numbers([block])
        rows_left = block.kind == "row" and (rows_left or block.line not in numbers)
        if block.level > 1 and node.children and all(child.block.line in numbers for child in node.children):
            numbers.update(line_numbers([block]), _rule_below(document, node.last_line))
    return numbers


def undone(data: bytes, record: Removal, head: GitSnapshot, workspace: Workspace) -> bytes:
    """Return the file with the entries of a proposal's record back in place, and without its own line."""
    current = Document(without_promotion(data, record.proposal, workspace.settings), record.path)
    versions = (
        version.document_or_empty(record.path)
        for version in versions_of(head.repo, record.path, head.commit_id, every_side=True)
    )
    source = next((version for version in versions if not has_left(version, record)), None)
    if source is None:
        return data
    others = [item for item in diff(source, current).missing if entry_hash(item.block) not in record.entries]
    lacking = diff(edited(source, others, {}), current)
    return put_back(lacking, may_reorder=False, delimiter=_delimiter(record.path, workspace)).data


def _delimiter(path: str, workspace: Workspace) -> str | None:
    return MemoryFile(path, "loaded", workspace).delimiter


def _rule_below(document: Document, line: int) -> list[int]:
    """Return the line of the `---` that ends a section, if there is one."""
    for number, text in enumerate(document.lines[line:], line + 1):
        if text.strip():
            return [number] if text.strip() == "---" and not document.block_at(number) else []
    return []
