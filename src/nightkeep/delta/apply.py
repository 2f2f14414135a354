"""`apply`: making a delta's changes in a document that has changed as well, which is a three-way merge.

The delta's old version is the base, its new one is "theirs", and the document is "ours". Additions never
conflict, and two edits of one line do.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, groupby, pairwise, product
from typing import NamedTuple

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import bare_words
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.inline import PROMOTION_MARKER, PROMOTIONS_HEADING, ids_in
from nightkeep.markdown.splice import Splice, last_line, spliced
from nightkeep.text.dates import is_stamp
from nightkeep.text.similarity import align, unmatched_runs
from nightkeep.text.strings import line_end_of, squash

_ENTRY_RANK = 7  # headings rank by their level
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_MAX_COMPARISONS = 400
_SHARED_LINES = 0.4

# Not delimited entries: the lines of two edits could join two facts into one.
_MERGED_BY_LINE = ("item", "text", "front-matter")
_TIGHT = {("item", "item"), ("conflict", "item"), ("row", "row"), ("header-row", "row")}
_NOT_IN_OURS = range(0)


_Identity = tuple[str, ...]  # equal for the same words in the same section


class Chunk(NamedTuple):
    """Lines that a merge keeps together: a heading, an entry or a separator."""

    kind: str  # a block's, or "item", "separator", "delimited", "line", "conflict"
    rank: int  # what ranks higher can stand under what ranks lower
    place: range  # its line numbers
    lines: tuple[str, ...]
    key: str  # equal for the same words
    parent: int | None  # an index into the same list
    identity: _Identity
    gap: int  # the blank lines above it

    @property
    def promotions(self) -> list[str]:
        return ids_in(self.key)


class Side:
    """One side's chunks, each matched to the chunk of the base that it keeps or edits."""

    def __init__(self, delta: Delta, base: list[Chunk], chunks: list[Chunk]) -> None:
        self.delta, self.base, self.chunks = delta, base, chunks
        matched = align([chunk.key for chunk in base], [chunk.key for chunk in chunks])
        gone = {chunk.key for index, chunk in enumerate(base) if index not in matched}
        taken = set(matched.values())
        self.moved = gone & {chunk.key for index, chunk in enumerate(chunks) if index not in taken}
        successors = dict(matched)  # by index in the base; an edited chunk has one too
        for old_run, new_run in unmatched_runs(matched, base, chunks):
            olds = [index for index in old_run if base[index].key not in self.moved]
            news = [index for index in new_run if chunks[index].key not in self.moved]
            successors |= self._edits(olds, news)
        self.versions = {old: chunks[new] for old, new in successors.items()}
        self.edited = [chunk for old, chunk in self.versions.items() if old not in matched]
        self.origin = {new: old for old, new in successors.items()}
        self.added: dict[int, list[Chunk]] = defaultdict(list)  # by how many chunks of the base lie above
        position = 0
        for index, chunk in enumerate(chunks):
            if index in self.origin:
                position = self.origin[index] + 1
            else:
                self.added[position].append(chunk)

    def needed_parents(self) -> set[int]:
        """The base's chunks, such as headings, that this side's additions and edits stand under."""
        parents = set()
        for chunk in chain(self.edited, *self.added.values()):
            while chunk.parent is not None and chunk.parent not in parents:
                parents.add(chunk.parent)
                chunk = self.chunks[chunk.parent]
        return {self.origin[index] for index in parents if index in self.origin}

    def _edits(self, olds: list[int], news: list[int]) -> dict[int, int]:
        """Pair the chunks that went with those that came in their place: as the diff does, then in order."""
        base, chunks, pairs = self.base, self.chunks, dict[int, int]()
        if 0 < len(olds) * len(news) <= _MAX_COMPARISONS:
            reworded = {old.lines[0][1]: new.lines[0][1] for old, new in self.delta.rewordings.items()}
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


def apply(delta: Delta, ours: Document, delimiter: str | None = None) -> tuple[bytes, bool] | None:
    """Return the result, and whether it is free of conflicts. None if entries would run into each other."""
    base, theirs = delta.old, delta.new
    base_chunks, our_chunks, their_chunks = (_chunks_of(side, delimiter) for side in (base, ours, theirs))
    our_side = Side(delta.between(base, ours), base_chunks, our_chunks)
    their_side = Side(delta, base_chunks, [chunk._replace(place=_NOT_IN_OURS) for chunk in their_chunks])
    merged = _merge(our_side, their_side)
    splice = _as_splice(merged, our_chunks, their_chunks, delimiter)
    line_end = line_end_of(ours.data if b"\n" in ours.data else theirs.data)
    result = Document(spliced(ours, splice, line_end, delimiter=delimiter), ours.path)
    if any(chunk.kind == "conflict" for chunk in merged):
        return result.data, False
    reads_back = [chunk.key for chunk in _chunks_of(result, delimiter)] == [chunk.key for chunk in merged]
    is_sound = reads_back and (delimiter or not _doubles_a_line(result, base, ours, theirs))
    return (result.data, True) if is_sound else None


def _doubles_a_line(*versions: Document) -> bool:
    """An edit that joins two entries into one can hide a line from the other side's."""
    merged, base, ours, theirs = (Counter(filter(None, map(str.strip, side.lines))) for side in versions)
    return bool(merged - (ours | theirs | (ours + theirs - base)))


def _merge(ours: Side, theirs: Side) -> list[Chunk]:
    """Whatever takes the place of one of our chunks has that chunk's `place`."""
    _drop_repeats(ours, theirs)
    needed = ours.needed_parents() | theirs.needed_parents()
    merged = _both_added(ours.added[0], theirs.added[0])
    for index, chunk in enumerate(ours.base):
        our_version, their_version = ours.versions.get(index), theirs.versions.get(index)
        if our_version and their_version:
            kept = _both_kept(chunk, our_version, their_version, (ours.delta, theirs.delta))
            merged.append(kept._replace(place=our_version.place))
        elif survivor := our_version or their_version:
            if survivor.key != chunk.key or (index in needed and chunk.kind == "line"):
                merged.append(_conflict(survivor, our_version, their_version))
            elif index in needed:
                merged.append(survivor)
        merged += _both_added(ours.added[index + 1], theirs.added[index + 1])
    return merged


def _drop_repeats(ours: Side, theirs: Side) -> None:
    """What both added at different places stays where ours has it. Deleting beats moving."""
    for side, other in ((ours, theirs), (theirs, ours)):
        deleted = {chunk.key for index, chunk in enumerate(side.base) if index not in other.versions}
        unwanted = side.moved & (deleted if side is theirs else deleted - other.moved)
        for chunks in side.added.values():
            chunks[:] = [
                one for one in chunks if one.key not in unwanted or one.kind in ("heading", "separator")
            ]
    elsewhere = _identities(chain(*ours.added.values()))
    for position, chunks in theirs.added.items():
        elsewhere.subtract(_identities(chunks) & _identities(ours.added[position]))
    for position, chunks in theirs.added.items():
        here, kept = _identities(ours.added[position]), list[Chunk]()
        for chunk in reversed(chunks):
            has_children = bool(kept) and kept[-1].rank > chunk.rank
            if chunk.identity in here or has_children or elsewhere[chunk.identity] <= 0:
                kept.append(chunk)
            else:
                elsewhere[chunk.identity] -= 1
        chunks[:] = reversed(kept)


def _identities(chunks: Iterable[Chunk]) -> Counter[_Identity]:
    return Counter(chunk.identity for chunk in chunks)


def _both_added(ours: list[Chunk], theirs: list[Chunk]) -> list[Chunk]:
    """Both, each in its order and under its own heading, with what they share once. Ours go first."""
    our_names, their_names = _numbered(ours), _numbered(theirs)
    position = {name: index for index, name in enumerate(our_names)}
    ahead = position.keys() & set(their_names)
    before: dict[int, list[Chunk]] = defaultdict(list)
    cursor = 0
    for chunk, name in zip(theirs, their_names, strict=True):
        if name in position:
            cursor = position[name] + 1
            ahead.discard(name)
            continue
        rank = 0 if chunk.kind == "heading" and chunk.parent is None else chunk.rank  # it is under nothing
        while cursor < len(ours) and ours[cursor].rank >= rank and our_names[cursor] not in ahead:
            cursor += 1
        before[cursor].append(chunk)
    return [chunk for index in range(len(ours) + 1) for chunk in (*before[index], *ours[index : index + 1])]


def _numbered(chunks: list[Chunk]) -> list[tuple[_Identity, int]]:
    """Return each chunk's identity, with how many before it have the same."""
    counters: dict[_Identity, Iterator[int]] = defaultdict(count)
    return [(chunk.identity, next(counters[chunk.identity])) for chunk in chunks]


def _both_kept(base: Chunk, ours: Chunk, theirs: Chunk, deltas: tuple[Delta, Delta]) -> Chunk:
    if ours.lines == base.lines:
        return theirs
    if theirs.key in (base.key, ours.key):
        return ours
    if ours.key == base.key:
        return theirs
    if all(len(side.lines) == 1 and is_stamp(side.lines[0]) for side in (base, ours, theirs)):
        return max(ours, theirs, key=lambda side: side.key)  # either "Last updated" will do
    if base.kind in _MERGED_BY_LINE and base.kind == ours.kind == theirs.kind:
        shared = _lines_of(base)
        merged = _merge(Side(deltas[0], shared, _lines_of(ours)), Side(deltas[1], shared, _lines_of(theirs)))
        if all(chunk.kind != "conflict" for chunk in merged):
            lines = tuple(line for chunk in merged for line in (*[""] * chunk.gap, *chunk.lines))
            return ours._replace(lines=lines, key=_key_of(ours.kind, lines))
    return _conflict(ours, ours, theirs)


def _conflict(survivor: Chunk, ours: Chunk | None, theirs: Chunk | None) -> Chunk:
    our_lines, their_lines = (chunk.lines if chunk else () for chunk in (ours, theirs))
    lines = ("<<<<<<< ours", *our_lines, "=======", *their_lines, ">>>>>>> theirs")
    return survivor._replace(kind="conflict", lines=lines)


def _as_splice(merged: list[Chunk], ours: list[Chunk], theirs: list[Chunk], delimiter: str | None) -> Splice:
    """The edit that turns our file into the merged one. A chunk's blank lines come and go with it."""
    unplaced = {chunk.place: (above, chunk) for above, chunk in _with_above(ours)}
    their_gaps = {(above and above.key, chunk.key): chunk.gap for above, chunk in _with_above(theirs)}
    insertions: dict[int, list[str]] = defaultdict(list)
    replacements: dict[int, Sequence[str]] = {}
    line = 0
    for above, chunk in _with_above(merged):
        gap = their_gaps.get((above and above.key, chunk.key), _gap(above, chunk))
        if not chunk.place:
            insertions[line] += [delimiter, *chunk.lines] if delimiter else [*[""] * gap, *chunk.lines]
            continue
        own_above, own = unplaced.pop(chunk.place)
        line = chunk.place[-1]
        if own.lines != chunk.lines:
            replacements |= {**dict.fromkeys(chunk.place, ()), line: chunk.lines}
        if not delimiter and gap != own.gap and (above and above.place) != (own_above and own_above.place):
            first = chunk.place.start
            own_first = replacements.get(first, own.lines[:1])
            replacements |= {
                **dict.fromkeys(range(first - own.gap, first), ()),
                first: [*[""] * gap, *own_first],
            }
    for _, own in unplaced.values():
        replacements |= dict.fromkeys(range(own.place.start - own.gap, own.place.stop), ())
    return Splice(insertions, replacements=replacements)


def _with_above(chunks: list[Chunk]) -> Iterator[tuple[Chunk | None, Chunk]]:
    return zip([None, *chunks], chunks, strict=False)


def _gap(above: Chunk | None, chunk: Chunk) -> int:
    """The blank lines that a chunk needs below a new neighbour."""
    if above is None:
        return 0
    if (above.kind, chunk.kind) in _TIGHT:
        return chunk.gap if above.gap and chunk.kind == "item" and not chunk.promotions else 0
    needs_none = above.kind in ("heading", "comment") and not chunk.promotions
    return chunk.gap if needs_none else max(chunk.gap, 1)


# Cutting a file into chunks


def _chunks_of(document: Document, delimiter: str | None = None) -> list[Chunk]:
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


def _lines_of(entry: Chunk) -> list[Chunk]:
    """Return each line of an entry that both sides changed, under the line that it is indented below."""
    chunks: list[Chunk] = []
    for number, line in enumerate(entry.lines, 1):
        if line.strip():
            indent, parent = len(line) - len(line.lstrip()), len(chunks) - 1 if chunks else None
            while parent is not None and chunks[parent].rank >= indent:
                parent = chunks[parent].parent
            _add(chunks, entry.lines, "line", indent, range(number, number + 1), parent)
    return chunks


def _key_of(kind: str, lines: Sequence[str]) -> str:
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
    key = _key_of(kind, own)
    identity = (*(() if parent is None else chunks[parent].identity), key)
    if kind in ("item", "delimited") and ids_in(key):  # the same wherever it is, and from whichever line
        identity = (PROMOTION_MARKER.sub(r"\g<id>", key),)
    gap = place.start - (chunks[-1].place.stop if chunks else 1)
    chunks.append(Chunk(kind, rank, place, own, key, parent, identity, gap))
