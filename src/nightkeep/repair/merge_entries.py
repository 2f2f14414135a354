"""A three-way merge of Markdown by entries: additions never conflict, and two edits of one line do."""

from __future__ import annotations

from collections import Counter

from nightkeep.repair.merge_sides import Side, woven
from nightkeep.repair.merge_units import Unit, key_of, lines_in, lines_of, units_of
from nightkeep.text.strings import BOM, encode, line_end_of

_MERGED_BY_LINE = ("item", "text", "front-matter")


def merge_markdown(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool] | None:
    """The result, and whether it is free of conflicts. None if entries would run into each other in it."""
    units = _merge(*map(units_of, (base, ours, theirs)))
    text = "".join(_gap(above, unit) + unit.text for above, unit in zip([None, *units], units, strict=False))
    blank_end = "".join(lines_in(ours)[len(lines_in(ours.rstrip())) :])
    data = encode(text + blank_end)
    # Each line keeps its end only in a file that mixes them.
    if ours.count(b"\r\n") in (0, ours.count(b"\n")):
        data = data.replace(b"\r\n", b"\n").replace(b"\n", line_end_of(ours or theirs))
    data = (BOM if ours.startswith(BOM) else b"") + data
    if any(unit.kind == "conflict" for unit in units):
        return data, False
    reads_back = [unit.key for unit in units_of(data)] == [unit.key for unit in units]
    return (data, True) if reads_back and not _doubles_a_line(data, base, ours, theirs) else None


def _doubles_a_line(*versions: bytes) -> bool:
    """An edit that joins two entries into one can hide a line from the other side's."""
    merged, base, ours, theirs = (Counter(filter(None, map(str.strip, lines_in(data)))) for data in versions)
    return bool(merged - (ours | theirs | (ours + theirs - base)))


def _merge(base: list[Unit], our_units: list[Unit], their_units: list[Unit]) -> list[Unit]:
    ours, theirs = Side(base, our_units), Side(base, their_units)
    _drop_repeats(base, ours, theirs)
    needed = ours.needed_parents() | theirs.needed_parents()
    merged = woven(ours.added[0], theirs.added[0])
    for index, unit in enumerate(base):
        our_version, their_version = ours.version_of(index), theirs.version_of(index)
        if our_version and their_version:
            merged.append(_both_kept(unit, our_version, their_version))
        elif survivor := our_version or their_version:
            if survivor.key != unit.key or (index in needed and unit.kind == "line"):
                merged.append(_conflict(unit, our_version, their_version))
            elif index in needed:
                merged.append(survivor)
        merged += woven(ours.added[index + 1], theirs.added[index + 1])
    return merged


def _drop_repeats(base: list[Unit], ours: Side, theirs: Side) -> None:
    """What both added at different places stays where ours has it. Deleting beats moving."""
    for side, other in ((ours, theirs), (theirs, ours)):
        deleted = {unit.key for index, unit in enumerate(base) if index not in other.successor}
        unwanted = side.moved & (deleted if side is theirs else deleted - other.moved)
        for units in side.added.values():
            units[:] = [
                unit for unit in units if unit.key not in unwanted or unit.kind in ("heading", "rule")
            ]
    elsewhere = Counter(unit.identity for units in ours.added.values() for unit in units)
    for place, units in theirs.added.items():
        elsewhere -= Counter(unit.identity for unit in units) & Counter(
            unit.identity for unit in ours.added[place]
        )
    for place, units in theirs.added.items():
        here, kept = {unit.identity for unit in ours.added[place]}, list[Unit]()
        for unit in reversed(units):
            has_children = bool(kept) and kept[-1].rank > unit.rank
            if unit.identity in here or has_children or elsewhere[unit.identity] <= 0:
                kept.append(unit)
            else:
                elsewhere[unit.identity] -= 1
        units[:] = reversed(kept)


def _both_kept(base: Unit, ours: Unit, theirs: Unit) -> Unit:
    if ours.text.splitlines() == base.text.splitlines():
        return ours if theirs.text.splitlines() == base.text.splitlines() else theirs
    if theirs.key in (base.key, ours.key):
        return ours
    if ours.key == base.key:
        return theirs
    if base.kind in _MERGED_BY_LINE and base.kind == ours.kind == theirs.kind:
        lines = _merge(*map(lines_of, (base, ours, theirs)))
        if all(line.kind != "conflict" for line in lines):
            text = "".join(line.gap + line.text for line in lines)
            return ours._replace(text=text, key=key_of(ours.kind, text))
    return _conflict(base, ours, theirs)


def _conflict(base: Unit, ours: Unit | None, theirs: Unit | None) -> Unit:
    our_text, their_text = (unit.text if unit else "" for unit in (ours, theirs))
    return base._replace(
        kind="conflict", text=f"<<<<<<< ours\n{our_text}=======\n{their_text}>>>>>>> theirs\n"
    )


def _gap(above: Unit | None, unit: Unit) -> str:
    """A unit keeps its blank lines under the neighbour that it had. Under another it may need one."""
    if (above.key if above else "") == unit.above or unit.kind == "conflict":
        return unit.gap
    if above is None:
        return ""
    kinds = (above.kind, unit.kind)
    if kinds in (("item", "item"), ("row", "row"), ("header-row", "row"), ("conflict", "item")):
        return "" if unit.promotion or unit.kind == "row" or not above.gap else unit.gap
    return unit.gap or ("" if above.kind in ("heading", "comment") and not unit.promotion else "\n")
