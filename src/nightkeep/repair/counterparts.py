"""Which new statements stand for which old ones, for the purpose of restoring a file.

The guard asks only whether the words survive. Restoring must also keep each line under its own heading or
parent: "Owner: Ada" under a new project is not the old project's "Owner: Ada".
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from nightkeep.loss.compare import Comparison
from nightkeep.loss.statements import Statement, Words

Owners = dict[Statement, list[Statement]]


class Counterparts(NamedTuple):
    holders: dict[Statement, list[Statement]]  # for the old statements that stay where they now are
    wanted: set[Statement]  # old statements to write again
    superseded: list[Statement]  # new statements that are only a moved or cut-down copy of a wanted one


def counterparts(old: Owners, new: Owners, comparison: Comparison, *, may_reorder: bool) -> Counterparts:
    """`old` and `new` have each side's statements in order, with what they stand under."""
    before, after = list(old), list(new)
    holders = {
        item: comparison.kept[item.block.line] for item in before if item.block.line in comparison.kept
    }
    anchored = {holder for group in holders.values() for holder in group}
    loose = _LooseStatements([item for item in after if item not in anchored])
    wanted: set[Statement] = set()
    copies: dict[Statement, list[Statement]] = {}
    for item, cause, _ in comparison.losses:
        if cause == "moved" and not may_reorder:
            if parts := loose.take_parts(item):
                holders[item] = parts[:1]
        elif cause != "inserted":
            wanted.add(item)
            if cause == "removed" or (may_reorder and cause in ("moved", "unprotected")):
                copies[item] = loose.take_parts(item)

    for item in _look_alikes(old, new, {**holders, **copies}):
        holders.pop(item, None)
        copies.pop(item, None)
        wanted.add(item)
    return Counterparts(holders, wanted, [copy for group in copies.values() for copy in group])


def _look_alikes(
    old_owners: Owners, new_owners: Owners, found: dict[Statement, list[Statement]]
) -> set[Statement]:
    """Old statements found under a new heading or parent, in a section that did not simply get a new name."""
    before = list(old_owners)
    old_keys = {item.key for item in before}
    members: dict[Statement, list[Statement]] = defaultdict(list)
    for item, owners in old_owners.items():
        for owner in owners:
            members[owner].append(item)

    def has_new_owner(item: Statement, depth: int) -> bool:
        owners = new_owners[found[item][0]]
        return not found[item][0].is_mutable and any(owner.key not in old_keys for owner in owners[depth:])

    alike: set[Statement] = set()
    for owner, group in members.items():
        survivors = [item for item in group if found.get(item)]
        is_whole = len(survivors) == len(group)
        is_renamed = (is_whole and len(group) >= 2) or len(survivors) >= max(4, 0.8 * len(group))
        is_title = owner is before[0] and owner.block.level == 1
        if is_renamed or is_title or (is_whole and found.get(owner)):
            continue
        # Owners above this one are looked at in their own turn.
        depth = max(
            0, min([len(old_owners[owner]), *(len(new_owners[found[item][0]]) - 1 for item in survivors)])
        )
        alike.update(item for item in survivors if has_new_owner(item, depth))
    return alike


class _LooseStatements:
    """The new statements that hold no old one in its place. Each can be taken once."""

    def __init__(self, items: list[Statement]) -> None:
        self._by_first_line: dict[Words, list[Statement]] = defaultdict(list)
        for item in reversed(items):
            self._by_first_line[item.lines[0]].append(item)

    def take_parts(self, original: Statement) -> list[Statement]:
        """Those that say nothing but what `original` says: a moved copy, or what is left of a paragraph."""
        unsaid, parts = Counter(original.lines), []
        for line in original.lines:
            waiting = self._by_first_line[line]
            if waiting and unsaid[line] > 0:
                said = Counter(waiting[-1].lines)
                if any(unsaid[words] < count for words, count in said.items()):
                    break
                parts.append(waiting.pop())
                unsaid.subtract(said)
        return parts
