"""The entries that a `replace`, `merge` or `retire` takes out: finding them, and moving them out and back.

A target is known by its mark, which hashes its words. So it is found on any line, until it changes.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from nightkeep.delta.diff import diff
from nightkeep.delta.put_back import edited, put_back
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot, Snapshot, is_memory_md
from nightkeep.loss.file_losses import removal_record
from nightkeep.markdown.document import Document, Entry, Node, shared_document
from nightkeep.markdown.inline import PROMOTION_MARKER, promotion_marker
from nightkeep.markdown.splice import Splice, line_numbers, spliced, without_lines
from nightkeep.review.placement import without_promotion
from nightkeep.review.proposal import Kind, Proposal, Source, proposal_id
from nightkeep.secrets import find_secrets
from nightkeep.text.strings import digest, one_line, squash
from nightkeep.workspace.archive import Leaving, archived, lines_with_markers
from nightkeep.workspace.discovery import MemoryFile, Workspace
from nightkeep.workspace.ledger import Removal, entry_hash
from nightkeep.workspace.markers import has_left

MARK_DIGITS = 16
_ITEM_START = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")


def targetable(document: Document) -> list[Entry]:
    """Return each entry, followed by each list item inside it. Either can be a target, with its children."""
    return list(_marks(document).values())


def entries_within(document: Document, first: int, last: int) -> list[Entry]:
    """Return the largest entries that lie wholly on some lines, or else the smallest that holds the first."""
    found: list[Entry] = []
    for entry in targetable(document):
        if first <= entry.line <= last and (entry.end <= last or entry.line == first == last):
            found += [] if found and entry.line <= found[-1].end else [entry]
    return found or [entry for entry in targetable(document) if entry.line <= first <= entry.end][-1:]


def tidy_proposal(
    kind: Kind,
    workspace: str,
    document: Document,
    entries: Sequence[Entry],
    reason: str,
    why: str,
    text: str = "",
) -> Proposal | None:
    """Return the proposal to take entries out and, unless it retires them, to put `text` in their place.

    It is None if `text` cannot stand there, or if an entry holds a secret, which archiving would copy.
    The caller adds any evidence, as `sources` with their `basis`.
    """
    entries = sorted(entries, key=lambda entry: entry.line)
    sources = [document.source(entry.line, entry.end) for entry in entries]
    is_placeable = kind == "retire" or (text and entries and entries[0].blocks[0].kind == "text")
    if not entries or not is_placeable or any(find_secrets("\n".join(sources))):
        return None
    marks = tuple(_marks_by_place(document)[entry.line, entry.end] for entry in entries)
    name = proposal_id(workspace, " ".join([document.path, *marks, text]))
    proposal = Proposal(name, workspace, text, why=why, kind=kind, reason=reason, marks=marks)
    return as_found_in(document, proposal)


def found_in(document: Document, proposal: Proposal) -> list[Entry]:
    """Return its targets as they stand in a version of their file, or none if any has changed or gone."""
    marks = _marks(document)
    return [marks[mark] for mark in proposal.marks] if all(mark in marks for mark in proposal.marks) else []


def is_any_in(document: Document, proposal: Proposal) -> bool:
    """Return whether a version of their file has as many copies of any one target as there were."""
    copies = Counter(mark.partition(":")[0] for mark in _marks(document))
    return any(str(copies[mark.partition(":")[0]]) == mark.rpartition("/")[2] for mark in proposal.marks)


def as_found_in(document: Document, proposal: Proposal) -> Proposal:
    """Return it with its targets' lines and texts as they are in a version of their file, if it has them."""
    if not (entries := found_in(document, proposal)):
        return proposal
    targets = tuple(Source(document.path, entry.line, entry.end) for entry in entries)
    old = tuple(map(wording_of, entries))
    return proposal._replace(
        targets=targets,
        old=old,
        corrects=proposal.corrects and old[0],
        text=old[0] if proposal.kind == "retire" else proposal.text,
        sources=proposal.sources if proposal.has_evidence else targets[:1],
    )


def words_of(marks: Iterable[str]) -> set[str]:
    """Return the part of each mark that all copies of an entry share."""
    return {mark.partition(":")[0] for mark in marks}


def wording_of(entry: Entry) -> str:
    return one_line(PROMOTION_MARKER.sub("", entry.text))


@lru_cache(maxsize=16)
def _marks(document: Document) -> dict[str, Entry]:
    """A mark ends in the copy's number and the count of copies, so that taking one out changes the others."""
    entries = [each for entry in document.entries for each in _with_its_items(document, entry)]
    hashes = [digest(squash(entry.text), MARK_DIGITS) for entry in entries]
    counts, seen, marks = Counter(hashes), Counter[str](), {}
    for words, entry in zip(hashes, entries, strict=True):
        seen[words] += 1
        marks[f"{words}:{seen[words]}/{counts[words]}"] = entry
    return marks


@lru_cache(maxsize=16)
def _marks_by_place(document: Document) -> dict[tuple[int, int], str]:
    return {(entry.line, entry.end): mark for mark, entry in _marks(document).items()}


def _with_its_items(document: Document, entry: Entry) -> Iterator[Entry]:
    if entry.kind in ("comment", "front-matter", "header-row"):
        return
    yield entry
    if not document.delimiter_lines:  # there, an entry is one record
        yield from (Entry(tuple(_family(node))) for node in entry.nodes[1:] if node.block.opens_item)


def _family(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from _family(child)


# What such a proposal does to its file, the archive and the ledger


class Tidying(NamedTuple):
    """One such proposal in its workspace. Its edits fit any version of the file that has its targets."""

    proposal: Proposal
    workspace: Workspace

    @property
    def path(self) -> str:
        return self.proposal.target_path

    def is_open_in(self, snapshot: Snapshot) -> bool:
        return bool(found_in(snapshot.document_or_empty(self.path), self.proposal))

    def applied(self, data: bytes) -> bytes:
        document = shared_document(data, self.path)
        if not (entries := found_in(document, self.proposal)):
            return data
        delimiter = _delimiter(self.path, self.workspace)
        if self.proposal.kind == "retire":
            return retired(document, [self.proposal], delimiter)
        first = entries[0]
        start = _ITEM_START.match(document.lines[first.line - 1])
        line = f"{start[0] if start else ''}{self.proposal.text} {promotion_marker(self.proposal.id)}"
        in_place: dict[int, list[str]] = {number: [] for number in lines_with_markers(document, first)}
        splice = Splice({}, _lines_that_go(document, entries[1:]), in_place | {first.line: [line]})
        return spliced(document, splice, delimiter=delimiter)

    def archived(self, source: Document, data: bytes) -> bytes:
        """Return the archive with the targets, as they stand in `source`."""
        name = "" if is_memory_md(self.path) else posixpath.relpath(self.path, self.workspace.root)
        return archived(Document(data), leaving(source, [self.proposal], name), self.proposal.night)

    def record(self, old: Document) -> Removal | None:
        """Return the record that lets it be applied to this version."""
        proposal, new = self.proposal, shared_document(self.applied(old.data), self.path)
        # Its targets may be in a mutable section, and the record must name them all the same.
        settings = self.workspace.settings._replace(mutable_sections=())
        record = removal_record(
            self.path, old, new, settings, f"{proposal.kind.capitalize()}: {proposal.reason}"
        )
        return record and record._replace(proposal=proposal.id)


def retired(document: Document, proposals: Iterable[Proposal], delimiter: str | None) -> bytes:
    """Return the file without the proposals' targets."""
    # All are found before any goes, since taking out one copy changes the marks of the others.
    entries = [entry for proposal in proposals for entry in found_in(document, proposal)]
    numbers = _lines_that_go(document, entries)
    return without_lines(document, numbers, delimiter=delimiter) if numbers else document.data


def leaving(source: Document, proposals: Iterable[Proposal], file_name: str = "") -> list[Leaving]:
    """Return the proposals' targets for the archive, in the order that they have in `source`."""
    found = (
        Leaving(source, [entry], proposal.reason, file_name)
        for proposal in proposals
        for entry in found_in(source, proposal)
    )
    return sorted(found, key=lambda each: each.entries[0].line)


def _lines_that_go(document: Document, entries: Iterable[Entry]) -> set[int]:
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
