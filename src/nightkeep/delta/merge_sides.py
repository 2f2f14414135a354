"""What one side of a merge did to the base: which entries it kept, edited, moved and added."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, product
from typing import NamedTuple

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import bare_words
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.promotions import PROMOTION_MARKER, PROMOTIONS_HEADING, ids_in
from nightkeep.markdown.splice import last_line
from nightkeep.text.alignment import align, unmatched_runs
from nightkeep.text.strings import squash

_ENTRY_RANK = 7  # headings rank by their level
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_MAX_COMPARISONS = 400
_SHARED_LINES = 0.4


class Chunk(NamedTuple):
    """Lines that a merge keeps together: a heading, an entry or a separator."""

    kind: str  # a block's, or "item", "separator", "delimited", "line", "conflict"
    rank: int  # what ranks higher can stand under what ranks lower
    place: range  # its line numbers
    lines: tuple[str, ...]
    key: str  # equal for the same words
    parent: int | None  # an index into the same list
    identity: tuple[str, ...]  # equal for the same words in the same section
    gap: int  # the blank lines above it

    @property
    def promotions(self) -> list[str]:
        return ids_in(self.key)


def chunks_of(document: Document, delimiter: str | None = None) -> list[Chunk]:
    """Return every line that is not blank or a delimiter, in its heading, entry or separator."""
    lines, chunks = document.lines, list[Chunk]()
    if delimiter:
        for is_delimiter, group in groupby(enumerate(lines, 1), lambda pair: pair[1] == delimiter):
            if not is_delimiter and (filled := [number for number, line in group if line.strip()]):
                _add(chunks, lines, "delimited", _ENTRY_RANK, range(filled[0], filled[-1] + 1), None)
        return chunks
    index_of: dict[Node | None, int] = {}
    section = table = None
    for node, place in _places(document):
        if node is None:
            _add(chunks, lines, "separator", _ENTRY_RANK, place, section)
            continue
        block, parent = node.block, index_of.get(node.parent)
        index_of[node] = len(chunks)
        section = len(chunks) if block.kind == "heading" else parent
        table = len(chunks) if block.kind == "header-row" else table
        if block.kind == "row" and not block.depth:
            _add(chunks, lines, "row", _ENTRY_RANK + 1, place, table)
        else:
            kind = "item" if block.depth else block.kind
            _add(chunks, lines, kind, block.level or _ENTRY_RANK, place, parent)
    # One separator is like another, so it is known by what it sets off.
    for index, (chunk, following) in enumerate(pairwise(chunks)):
        if chunk.kind == "separator":
            chunks[index] = chunk._replace(identity=(*chunk.identity, following.key))
    return chunks


def lines_of(entry: Chunk) -> list[Chunk]:
    """Return each line of an entry that both sides changed, under the line that it is indented below."""
    chunks: list[Chunk] = []
    for number, line in enumerate(entry.lines, 1):
        if line.strip():
            indent, parent = len(line) - len(line.lstrip()), len(chunks) - 1 if chunks else None
            while parent is not None and chunks[parent].rank >= indent:
                parent = chunks[parent].parent
            _add(chunks, entry.lines, "line", indent, range(number, number + 1), parent)
    return chunks


def key_of(kind: str, lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    if kind in ("code", "line"):
        return text.rstrip()
    return squash(_BULLET.sub("- ", text, count=1) if kind == "item" else text)


def _places(document: Document) -> Iterator[tuple[Node | None, range]]:
    """The lines of each heading and entry. Any other line that is not blank has no node."""
    spans = {
        node.block.line: (node, node.block.end) for node in document.nodes if node.block.kind == "heading"
    }
    spans |= {entry.line: (entry.nodes[0], last_line(entry.blocks[-1])) for entry in document.entries}
    number = 1
    while number <= len(document.lines):
        node, end = spans.get(number, (None, number))
        if node or document.lines[number - 1].strip():
            yield node, range(number, end + 1)
        number = end + 1


def _add(
    chunks: list[Chunk], lines: Sequence[str], kind: str, rank: int, place: range, parent: int | None
) -> None:
    own = tuple(lines[place.start - 1 : place.stop - 1])
    key = key_of(kind, own)
    identity = (*(() if parent is None else chunks[parent].identity), key)
    if kind in ("item", "delimited") and ids_in(key):  # the same wherever it is, and from whichever line
        identity = (PROMOTION_MARKER.sub(r"\g<id>", key),)
    gap = place.start - (chunks[-1].place.stop if chunks else 1)
    chunks.append(Chunk(kind, rank, place, own, key, parent, identity, gap))


class Side:
    """One side's chunks, each matched to the chunk of the base that it keeps or edits."""

    def __init__(self, delta: Delta, base: list[Chunk], chunks: list[Chunk]) -> None:
        self.delta, self.chunks = delta, chunks
        matched = align([chunk.key for chunk in base], [chunk.key for chunk in chunks])
        gone = {chunk.key for index, chunk in enumerate(base) if index not in matched}
        taken = set(matched.values())
        self.moved = gone & {chunk.key for index, chunk in enumerate(chunks) if index not in taken}
        self.successor = dict(matched)  # by index in the base; an edited chunk has one too
        for old_run, new_run in unmatched_runs(matched, base, chunks):
            olds = [index for index in old_run if base[index].key not in self.moved]
            news = [index for index in new_run if chunks[index].key not in self.moved]
            self.successor |= _edits(delta, base, chunks, olds, news)
        self.edited = [chunks[new] for old, new in self.successor.items() if old not in matched]
        self.origin = {new: old for old, new in self.successor.items()}
        self.added: dict[int, list[Chunk]] = defaultdict(list)  # by how many chunks of the base lie above
        position = 0
        for index, chunk in enumerate(chunks):
            if index in self.origin:
                position = self.origin[index] + 1
            else:
                self.added[position].append(chunk)

    def version_of(self, index: int) -> Chunk | None:
        return self.chunks[self.successor[index]] if index in self.successor else None

    def needed_parents(self) -> set[int]:
        """The base's chunks, such as headings, that this side's additions and edits stand under."""
        parents = set()
        for chunk in chain(self.edited, *self.added.values()):
            while chunk.parent is not None and chunk.parent not in parents:
                parents.add(chunk.parent)
                chunk = self.chunks[chunk.parent]
        return {self.origin[index] for index in parents if index in self.origin}


def _edits(
    delta: Delta, base: list[Chunk], chunks: list[Chunk], olds: list[int], news: list[int]
) -> dict[int, int]:
    """Pair the chunks that went with those that came in their place: as the diff does, and then in order."""
    pairs: dict[int, int] = {}
    if 0 < len(olds) * len(news) <= _MAX_COMPARISONS:
        reworded = {old.lines[0][1]: new.lines[0][1] for old, new in delta.rewordings.items()}
        scored = [
            (_share_kept(base[old], chunks[new], reworded), old, new) for old, new in product(olds, news)
        ]
        for score, old, new in sorted(scored, key=lambda row: -row[0]):
            if score >= _SHARED_LINES and all(
                (old - left) * (new - right) > 0 for left, right in pairs.items()
            ):
                pairs[old] = new
    for old_run, new_run in unmatched_runs(dict(pairs), base, chunks):
        lefts = [index for index in olds if index in old_run and not _is_promotion(base[index])]
        rights = [index for index in news if index in new_run and not _is_promotion(chunks[index])]
        for left, right in zip(lefts, rights, strict=False):
            if (base[left].kind, base[left].rank) != (chunks[right].kind, chunks[right].rank):
                break
            pairs[left] = right
    return pairs


def _share_kept(old: Chunk, new: Chunk, reworded: dict[str, str]) -> float:
    """Return the share of their lines that are the same or reworded. The same first line settles it."""
    if _is_promotion(old) or _is_promotion(new):
        return old.key.lstrip("#") == new.key.lstrip("#") or [] != old.promotions == new.promotions
    before = [reworded.get(words, words) for words in map(bare_words, old.lines)]
    after = [*map(bare_words, new.lines)]
    if before[0] == after[0] != "" or (new.key.startswith(old.key) and old.rank == new.rank):
        return 1
    return len({*before} & {*after} - {""}) / len({*before, *after})


def _is_promotion(chunk: Chunk) -> bool:
    """A promotion or its heading comes and goes whole: what stands in its place is no edit of it."""
    return bool(chunk.promotions) or (chunk.kind == "heading" and PROMOTIONS_HEADING in chunk.key)
