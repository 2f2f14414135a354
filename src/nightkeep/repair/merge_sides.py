"""What one side of a merge did to the base, and joining what two sides added at one place."""

from __future__ import annotations

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import chain, pairwise, product

from nightkeep.repair.merge_units import Unit
from nightkeep.text.alignment import align
from nightkeep.workspace.markers import PROMOTIONS_HEADING

_MAX_COMPARISONS = 400
_COMPARED_CHARS = 200
_ALIKE = 0.6


class Side:
    def __init__(self, base: list[Unit], units: list[Unit]) -> None:
        self.units = units
        matched = align([unit.key for unit in base], [unit.key for unit in units])
        gone = {unit.key for index, unit in enumerate(base) if index not in matched}
        taken = set(matched.values())
        self.moved = gone & {unit.key for index, unit in enumerate(units) if index not in taken}
        self.successor = dict(matched)  # by index in the base; an edited unit has one too
        for (old, new), (old_stop, new_stop) in pairwise(
            [(-1, -1), *matched.items(), (len(base), len(units))]
        ):
            olds = [index for index in range(old + 1, old_stop) if base[index].key not in self.moved]
            news = [index for index in range(new + 1, new_stop) if units[index].key not in self.moved]
            self.successor |= _edits(base, units, olds, news)
        self.edited = [units[new] for old, new in self.successor.items() if old not in matched]
        self.origin = {new: old for old, new in self.successor.items()}
        self.added: dict[int, list[Unit]] = defaultdict(list)  # by how many units of the base lie above
        place = 0
        for index, unit in enumerate(units):
            if index in self.origin:
                place = self.origin[index] + 1
            else:
                self.added[place].append(unit)

    def version_of(self, index: int) -> Unit | None:
        return self.units[self.successor[index]] if index in self.successor else None

    def needed_parents(self) -> set[int]:
        """The base's units, such as headings, that this side's additions and edits stand under."""
        parents = set()
        for unit in chain(self.edited, *self.added.values()):
            while unit.parent is not None and unit.parent not in parents:
                parents.add(unit.parent)
                unit = self.units[unit.parent]
        return {self.origin[index] for index in parents if index in self.origin}


def _edits(base: list[Unit], units: list[Unit], olds: list[int], news: list[int]) -> dict[int, int]:
    """Pair the units that went with those that came in their place: look-alikes first, the rest in order."""
    pairs: dict[int, int] = {}
    if len(olds) * len(news) <= _MAX_COMPARISONS:
        scored = [(_likeness(base[old], units[new]), old, new) for old, new in product(olds, news)]
        for score, old, new in sorted(scored, key=lambda row: -row[0]):
            if score >= _ALIKE and all((old - left) * (new - right) > 0 for left, right in pairs.items()):
                pairs[old] = new
    bounds = [(-1, -1), *sorted(pairs.items()), (len(base), len(units))]
    for (old, new), (old_stop, new_stop) in pairwise(bounds):
        lefts = [index for index in olds if old < index < old_stop and not _is_ours(base[index])]
        rights = [index for index in news if new < index < new_stop and not _is_ours(units[index])]
        for left, right in zip(lefts, rights, strict=False):
            if base[left].rank != units[right].rank:
                break
            pairs[left] = right
    return pairs


def _likeness(old: Unit, new: Unit) -> float:
    if _is_ours(old) or _is_ours(new) or old.rank != new.rank:
        return float(bool(old.promotion) and old.promotion == new.promotion)
    if new.key.startswith(old.key):
        return 1.0
    return SequenceMatcher(None, old.key[:_COMPARED_CHARS], new.key[:_COMPARED_CHARS]).ratio()


def _is_ours(unit: Unit) -> bool:
    """A promotion or its heading comes and goes whole: what stands in its place is no edit of it."""
    return bool(unit.promotion) or (unit.kind == "heading" and PROMOTIONS_HEADING in unit.key)


def woven(ours: list[Unit], theirs: list[Unit]) -> list[Unit]:
    """Both, each in its order and under its own heading, with what they share once. Ours go first."""
    our_names, their_names = _numbered(ours), _numbered(theirs)
    position = {name: index for index, name in enumerate(our_names)}
    ahead = position.keys() & set(their_names)
    before: dict[int, list[Unit]] = defaultdict(list)
    cursor = 0
    for unit, name in zip(theirs, their_names, strict=True):
        if name in position:
            cursor = position[name] + 1
            ahead.discard(name)
            continue
        rank = 0 if unit.kind == "heading" and unit.parent is None else unit.rank  # it belongs under nothing
        while cursor < len(ours) and ours[cursor].rank >= rank and our_names[cursor] not in ahead:
            cursor += 1
        before[cursor].append(unit)
    return [unit for index in range(len(ours) + 1) for unit in (*before[index], *ours[index : index + 1])]


def _numbered(units: list[Unit]) -> list[tuple[tuple[str, ...], int]]:
    seen: Counter[tuple[str, ...]] = Counter()
    names = []
    for unit in units:
        names.append((unit.identity, seen[unit.identity]))
        seen[unit.identity] += 1
    return names
