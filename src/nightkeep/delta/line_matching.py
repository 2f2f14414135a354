"""Lining up two versions of a file line by line, and naming what happened to each old statement."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nightkeep.delta.statements import Statement, Words, bare_words
from nightkeep.delta.successors import find_successors
from nightkeep.text.alignment import align

_NEARBY_ITEMS = 12

Cause = Literal[
    "removed",  # or reworded
    "moved",
    "switched-off",  # now inside a comment or a fence
    "unprotected",  # now under a mutable heading
    "dropped",  # from a mutable section
    "inserted",  # a new statement above the end, under `position: end`
]


class Loss(NamedTuple):
    statement: Statement
    cause: Cause
    near: int  # a line of the new file

    @property
    def is_missing(self) -> bool:
        """Whether its words are gone, and not merely somewhere else in the file."""
        return self.cause in ("removed", "switched-off", "dropped")


class Comparison(NamedTuple):
    losses: list[Loss]
    # For each protected statement that survives, by its old line: the new statements that hold it.
    kept: dict[int, list[Statement]]
    revalued: dict[Statement, Statement]  # mutable statements, each with the one that has its new value


def compare(old: list[Statement], new: list[Statement], only_at_end: bool = False) -> Comparison:
    """Return what `new` lacks of `old`.

    Lines are the unit, so that a new line may join an old paragraph, but no line may gain a word.
    """
    wrapping = {item.key: item.lines for item in old}  # a re-wrapped block is read as it was wrapped before
    new_lines = [
        (item, line) for item in new if not item.is_mutable for line in wrapping.get(item.key, item.lines)
    ]
    present = {line for _, line in new_lines}
    old_lines = [
        (item, line if line in present else _switched_on(line))
        for item in old
        if not item.is_mutable
        for line in wrapping[item.key]
    ]
    old_lines = [(item, line) for item, line in old_lines if line[1]]
    matches = align([line for _, line in old_lines], [line for _, line in new_lines])

    kept: dict[int, list[Statement]] = {}
    missing: dict[Statement, list[Words]] = {}
    near: dict[Statement, int] = {}
    position = -1
    for index, (item, line) in enumerate(old_lines):
        if index in matches:
            position = matches[index]
            kept.setdefault(item.block.line, []).append(new_lines[position][0])
        else:
            missing.setdefault(item, []).append(line)
            following = new_lines[min(position + 1, len(new_lines) - 1)][0].block.line if new_lines else 1
            near.setdefault(item, following)
    for item in missing:
        kept.pop(item.block.line, None)

    taken = set(matches.values())
    unmatched = [(index, *pair) for index, pair in enumerate(new_lines) if index not in taken]
    losses = list(_explained(missing, near, Counter(line for _, _, line in unmatched), new))
    for item in _renumbered(old, new):
        if holders := kept.pop(item.block.line, None):
            losses.append(Loss(item, "removed", holders[0].block.line))
    if only_at_end and not losses:
        early = dict.fromkeys(item for index, item, _ in unmatched if index < position)
        losses += [Loss(item, "inserted", item.block.line) for item in early]
    dropped, revalued = _mutable_changes(old, new)
    status_line = next((item.block.line for item in new if item.is_mutable), 1)
    return Comparison(losses + [Loss(item, "dropped", status_line) for item in dropped], kept, revalued)


def _switched_on(line: Words) -> Words:
    """Return a line of code or of a comment as ordinary text, so that closing an open fence is no loss."""
    if line[0] == "live":
        return line
    return "live", "" if line[1] in ("<!--", "-->") else bare_words(line[1]) or line[1]


def _explained(
    missing: dict[Statement, list[Words]],
    near: dict[Statement, int],
    spare: Counter[Words],
    new: list[Statement],
) -> Iterator[Loss]:
    """Yield a loss for each statement with missing lines. `spare` has the new lines that match no old one."""
    if not missing:
        return
    mutable = {line for item in new if item.is_mutable for line in item.lines}
    dead = {
        bare_words(words.removeprefix("<!--").removesuffix("-->"))
        for item in new
        for form, words in item.lines
        if form != "live"
    }
    for item, lines in missing.items():
        cause: Cause = "removed"
        if all(spare[line] > 0 for line in lines):
            spare.subtract(lines)
            cause = "moved"
        elif mutable.issuperset(lines):
            cause = "unprotected"
        elif all(form == "live" and words in dead for form, words in lines):
            cause = "switched-off"
        yield Loss(item, cause, near[item])


def _renumbered(old: list[Statement], new: list[Statement]) -> list[Statement]:
    """Return those with another list number, where it does more than count: "14. März" is a date."""
    now = {(line, number): counts for _, line, number, counts in _list_numbers(new)}
    uncounted = {line for (line, _), counts in now.items() if not counts}
    return [
        item
        for item, line, number, counts in _list_numbers(old)
        if (line, number) not in now and (not counts or line in uncounted)
    ]


def _list_numbers(items: list[Statement]) -> Iterator[tuple[Statement, Words, int, bool]]:
    """Each numbered line, and whether its number starts a list or follows on from one near it."""
    numbered = [(item, line, number) for item in items for line, number in item.numbers]
    for index, (item, line, number) in enumerate(numbered):
        before = {other for _, _, other in numbered[max(0, index - _NEARBY_ITEMS) : index]}
        after = {other for _, _, other in numbered[index + 1 : index + 1 + _NEARBY_ITEMS]}
        follows_on = not before.isdisjoint((number - 2, number - 1, number)) or number + 1 in after
        yield item, line, number, number <= 1 or follows_on


def _mutable_changes(
    old: list[Statement], new: list[Statement]
) -> tuple[list[Statement], dict[Statement, Statement]]:
    """Return the mutable statements that were dropped, and those with a new value.

    A new value has the same label ("Gateway: ..."), or much the same words.
    """
    protected = [item for item in old if not item.is_mutable]
    gone = without([item for item in old if item.is_mutable], without(new, protected))
    arrived = without([item for item in new if item.is_mutable and item.key[0] != "hidden"], old)
    labelled: dict[str, list[Statement]] = {}
    for item in reversed(arrived):
        labelled.setdefault(item.label, []).append(item)
    revalued = {item: labelled[item.label].pop() for item in gone if item.label and labelled.get(item.label)}
    gone = [item for item in gone if item not in revalued]
    alike = find_successors(gone, without(arrived, list(revalued.values())), {})
    revalued |= {item: found.statement for item, found in alike.items()}
    return [item for item in gone if item not in revalued], revalued


def without(items: list[Statement], others: list[Statement]) -> list[Statement]:
    """Return the items, less one for each of `others` that has the same words."""
    counts = Counter(other.key for other in others)
    left = []
    for item in items:
        counts[item.key] -= 1
        if counts[item.key] < 0:
            left.append(item)
    return left
