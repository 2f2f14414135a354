"""Checking a proposal against the files: whether MEMORY.md says it, and whether its note still does."""

import re
from collections.abc import Iterable

from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Block, Document, Entry
from nightkeep.review.proposal import Proposal, Source
from nightkeep.text.dates import CLOCK_TIME, ISO_DATE
from nightkeep.text.prose import plain
from nightkeep.text.similarity import REPEATS, coverage, overlap, relate
from nightkeep.text.strings import digest, lazy
from nightkeep.text.words import split_words, terms_of

MAX_BLOCK_CHARS = 4000  # longer text is a paste, not a statement
_STAMP = lazy(
    rf"[\[(]?(?:{ISO_DATE}|{CLOCK_TIME})[\d: T~–-]*(?:[AP]M|UTC|Z|[A-Z]\w+/\w+|[早上下晚夜凌][上午间晨])?"
    r"(?: ?[(（][\w/+ ]{1,24}[)）])?(?:[\])]:? ?|: |：| [-—–] )"
)
_CLAUSE_END = r"[.!?;:](?: |$)|[。！？；：]| \| "


def is_in_memory(text: str, document: Document) -> bool:
    """Return whether a version of MEMORY.md says this in nearly the same words."""
    return is_among(text, document.entries)


def is_among(text: str, entries: Iterable[Entry]) -> bool:
    """Return whether an entry, with its heading, says this. It is strict, since a yes settles a proposal."""
    for entry in entries:
        if entry.kind not in ("comment", "code") and len(entry.text) <= MAX_BLOCK_CHARS:
            said, kept = plain(text), plain(": ".join((*entry.headings[-1:], entry.text)))
            if coverage(terms_of(said), terms_of(kept)) > 0.5 and relate(said, kept) in REPEATS:
                return True
    return False


def source_stands(proposal: Proposal, snapshot: Snapshot, edited: Document | None = None) -> bool:
    """Return whether one of its notes, or that note's overflow, still holds what it rests on, on any line.

    `edited` stands in for the snapshot's version of one file: a repeat may go only while its twin stays.
    """
    if not proposal.has_evidence or (proposal.is_reworded and not proposal.basis):
        return True
    first = proposal.sources[0].path
    above, folder, below = first.rpartition("memory/")
    below = below.removeprefix("overflow/")
    paths = [f"{above}{folder}{below}", f"{above}{folder}overflow/{below}"]
    paths += [source.path for source in proposal.sources]
    versions = (
        edited if edited and path == edited.path else snapshot.document(path) for path in dict.fromkeys(paths)
    )
    notes = filter(None, versions)
    if proposal.basis:  # a fix may have moved only some of the lines
        return set(proposal.basis) <= {mark for note in notes for mark in basis_of(note.lines)}
    clauses, (_, line, end) = _clauses(proposal.text), proposal.sources[0]
    # It is nearly always where it was, and a whole note is slow to cut into clauses.
    return any(
        _holds(
            (one for one in note.blocks if one.kind == "heading" or (one.line <= end and line <= one.end)),
            clauses,
        )
        or _holds(note.blocks, clauses)
        for note in notes
    )


def with_evidence(proposal: Proposal, lines: Iterable[tuple[Document, int, int]]) -> Proposal:
    """Return a proposal that takes entries out, with the lines that show why. It lapses when they go."""
    cited = [
        (Source(file.path, first, last), basis_of(file.lines[first - 1 : last]))
        for file, first, last in lines
    ]
    basis = tuple(mark for _, marks in cited for mark in marks)
    return proposal._replace(sources=tuple(source for source, _ in cited), basis=basis) if basis else proposal


def basis_of(lines: Iterable[str]) -> tuple[str, ...]:
    """Return a hash of each line's words. Unlike the words, it may go into the message of a commit."""
    texts = (" ".join(split_words(line)) for line in lines if "~~" not in line)
    return tuple(digest(text, 8) for text in texts if text)


def located(proposal: Proposal, source: Source, note: Document) -> Source:
    """Return where a source is now: a note can gain or lose lines while its proposal waits."""
    if proposal.basis:
        numbers = {mark: number for number, line in enumerate(note.lines, 1) for mark in basis_of([line])}
        found = [numbers[mark] for mark in proposal.basis if mark in numbers]
        here = basis_of(note.lines[source.line - 1 : source.end])
        has_moved = (
            here != proposal.basis
            if len(proposal.sources) == 1
            else not here or not set(here) <= set(proposal.basis)
        )
        return source._replace(line=min(found), end=max(found)) if found and has_moved else source
    words = frozenset(split_words(proposal.text))

    def likeness(place: Source) -> float:
        return overlap(words, frozenset(split_words(note.source(place.line, place.end)[:MAX_BLOCK_CHARS])))

    places = [source, *(source._replace(line=block.line, end=block.end) for block in note.blocks)]
    return max(places, key=likeness)


def without_stamp(text: str) -> str:
    """Return a line without the date or time in front of it, which a proposal leaves out."""
    return plain(text[stamp.end() :]) if (stamp := _STAMP().match(text)) else text


def _holds(blocks: Iterable[Block], clauses: list[str]) -> bool:
    """Return whether each clause is a whole clause of the note that is not struck out, or is in a heading."""
    standing: set[str] = set()
    titles = []
    for block in blocks:
        if block.kind == "heading":
            titles.append(" ".join(_clauses(block.text[:MAX_BLOCK_CHARS])))
        elif block.kind in ("text", "row") and len(block.text) <= MAX_BLOCK_CHARS:
            for text in (block.text, *block.text.split("\n")):
                if "~~" not in text:
                    standing.update(_clauses(text), _clauses(without_stamp(plain(text).lstrip("→•· "))))
    return all(clause in standing or any(clause in title for title in titles) for clause in clauses)


def _clauses(text: str) -> list[str]:
    clauses = (" ".join(split_words(clause)) for clause in re.split(_CLAUSE_END, plain(text)))
    return [clause for clause in clauses if clause]
