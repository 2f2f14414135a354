"""`apply`: making a delta's changes in a document that has changed as well, which is a three-way merge.

The delta's old version is the base, its new one is "theirs", and the document is "ours". Additions never
conflict, and two edits of one line do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from nightkeep.delta.diff import Delta
from nightkeep.delta.merge_sides import Chunk, Side, chunks_of, key_of, lines_of
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, spliced
from nightkeep.text.dates import is_stamp
from nightkeep.text.strings import line_end_of

# Not delimited entries: the lines of two edits could join two facts into one.
_MERGED_BY_LINE = ("item", "text", "front-matter")
_TIGHT = {("item", "item"), ("conflict", "item"), ("row", "row"), ("header-row", "row")}
_NOT_IN_OURS = range(0)


def apply(delta: Delta, ours: Document, delimiter: str | None = None) -> tuple[bytes, bool] | None:
    """Return the result, and whether it is free of conflicts. None if entries would run into each other."""
    base, theirs = delta.old, delta.new
    base_chunks, our_chunks, their_chunks = (chunks_of(side, delimiter) for side in (base, ours, theirs))
    our_side = Side(delta.between(base, ours), base_chunks, our_chunks)
    their_side = Side(delta, base_chunks, [chunk._replace(place=_NOT_IN_OURS) for chunk in their_chunks])
    merged = _merge(base_chunks, our_side, their_side)
    splice = _as_splice(merged, our_chunks, their_chunks, delimiter)
    line_end = line_end_of(ours.data if b"\n" in ours.data else theirs.data)
    result = Document(spliced(ours, splice, line_end, delimiter=delimiter), ours.path)
    if any(chunk.kind == "conflict" for chunk in merged):
        return result.data, False
    reads_back = [chunk.key for chunk in chunks_of(result, delimiter)] == [chunk.key for chunk in merged]
    is_sound = reads_back and (delimiter or not _doubles_a_line(result, base, ours, theirs))
    return (result.data, True) if is_sound else None


def _doubles_a_line(*versions: Document) -> bool:
    """An edit that joins two entries into one can hide a line from the other side's."""
    merged, base, ours, theirs = (Counter(filter(None, map(str.strip, side.lines))) for side in versions)
    return bool(merged - (ours | theirs | (ours + theirs - base)))


def _merge(base: list[Chunk], ours: Side, theirs: Side) -> list[Chunk]:
    """Whatever takes the place of one of our chunks has that chunk's `place`."""
    _drop_repeats(base, ours, theirs)
    needed = ours.needed_parents() | theirs.needed_parents()
    merged = _both_added(ours.added[0], theirs.added[0])
    for index, chunk in enumerate(base):
        our_version, their_version = ours.version_of(index), theirs.version_of(index)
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


def _drop_repeats(base: list[Chunk], ours: Side, theirs: Side) -> None:
    """What both added at different places stays where ours has it. Deleting beats moving."""
    for side, other in ((ours, theirs), (theirs, ours)):
        deleted = {chunk.key for index, chunk in enumerate(base) if index not in other.successor}
        unwanted = side.moved & (deleted if side is theirs else deleted - other.moved)
        for chunks in side.added.values():
            chunks[:] = [
                one for one in chunks if one.key not in unwanted or one.kind in ("heading", "separator")
            ]
    elsewhere = _identities([chunk for chunks in ours.added.values() for chunk in chunks])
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


def _identities(chunks: list[Chunk]) -> Counter[tuple[str, ...]]:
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


def _numbered(chunks: list[Chunk]) -> list[tuple[tuple[str, ...], int]]:
    seen: Counter[tuple[str, ...]] = Counter()
    names = []
    for chunk in chunks:
        names.append((chunk.identity, seen[chunk.identity]))
        seen[chunk.identity] += 1
    return names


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
        shared = lines_of(base)
        merged = _merge(
            shared, Side(deltas[0], shared, lines_of(ours)), Side(deltas[1], shared, lines_of(theirs))
        )
        if all(chunk.kind != "conflict" for chunk in merged):
            lines = tuple(line for chunk in merged for line in (*[""] * chunk.gap, *chunk.lines))
            return ours._replace(lines=lines, key=key_of(ours.kind, lines))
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
