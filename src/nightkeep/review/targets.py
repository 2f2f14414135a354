"""The entries that a `replace`, `merge` or `retire` takes out: naming them, and finding them again.

A target is known by its mark, which hashes its words. So it is found on any line, until it changes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256

from nightkeep.markdown.document import Document, Entry, Node
from nightkeep.markdown.promotions import PROMOTION_MARKER
from nightkeep.review.proposal import Kind, Proposal, Source, proposal_id
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.strings import encode, squash

MARK_DIGITS = 16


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
    targets = tuple(Source(document.path, entry.line, entry.end) for entry in entries)
    old = tuple(map(one_line, entries))
    return Proposal(
        proposal_id(workspace, " ".join([document.path, *marks, text])),
        workspace,
        text or old[0],
        sources=targets[:1],
        why=why,
        kind=kind,
        reason=reason,
        targets=targets,
        marks=marks,
        old=old,
    )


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
    old = tuple(map(one_line, entries))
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


def one_line(entry: Entry) -> str:
    return " ".join(PROMOTION_MARKER.sub("", entry.text).split())


@lru_cache(maxsize=16)
def _marks(document: Document) -> dict[str, Entry]:
    """A mark ends in the copy's number and the count of copies, so that taking one out changes the others."""
    entries = [each for entry in document.entries for each in _with_its_items(document, entry)]
    hashes = [sha256(encode(squash(entry.text))).hexdigest()[:MARK_DIGITS] for entry in entries]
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
