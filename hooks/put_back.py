"""Putting an old version's lost entries into a new one, each where it stood."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from nightkeep.hooks.splice import Splice, cuttings, last_line, line_numbers, spliced
from nightkeep.lint.loss import Comparison, compare, find_losses
from nightkeep.lint.statements import Statement, Words, is_mutable_heading, statements
from nightkeep.workspace.document import Document
from nightkeep.workspace.settings import Settings
from nightkeep.workspace.text import line_end_of


class PutBack(NamedTuple):
    data: bytes
    entries: list[str]  # the text of what came back


def put_back(
    old: Document,
    new: Document,
    settings: Settings,
    may_go: Callable[[Statement], bool] = lambda statement: False,
    *,
    may_reorder: bool,
) -> PutBack:
    """Without `may_reorder`, nothing in `new` moves: use that when `new` is itself committed."""
    everything = statements(old, settings)
    before, after = [item for item in everything if not may_go(item)], statements(new, settings)
    comparison = compare(before, after, settings if may_reorder else settings._replace(position="anywhere"))
    losses = [loss for loss in comparison.losses if may_reorder or loss.cause != "moved"]
    if not losses:
        return PutBack(new.data, [])
    wanted = {loss.statement for loss in losses if loss.cause != "inserted"}
    if any(loss.cause == "dropped" for loss in losses):
        wanted.update(comparison.replaced)
    entries = [item.block.text for item in before if item in wanted and item.block.kind != "heading"]
    if not new.text.strip() and before == everything:
        return PutBack(old.data, entries)

    chunks = cuttings(old, everything, new)
    line_end = line_end_of(new.data if b"\n" in new.data else old.data)
    woven = spliced(new, _woven(before, after, comparison, wanted, chunks, may_reorder), line_end)
    result = Document(woven, new.path)
    of_old, of_new = (
        {loss.cause for loss in find_losses(side, result, settings._replace(position="anywhere"), allowed)}
        for side, allowed in ((old, may_go), (new, None))
    )
    strict, yielding = (of_old, of_new) if may_reorder else (of_new, of_old)
    if not strict and yielding <= {"moved"} and not (may_reorder and settings.position == "end"):
        return PutBack(woven, entries)

    # The two cannot be woven: leave one as it is, and add the rest of the other below it.
    if may_reorder:
        spare, added = Counter(item.key for item in before), cuttings(new, after, old)
        base, gone = old, line_numbers(item.block for item in everything if may_go(item))
        lines = [line for item in after if not _take(spare, item) for line in added[item]]
    else:
        base, gone = new, set()
        lines = [line for item in before if item in wanted for line in chunks[item]]
    insertions = {len(base.lines): _below(base, lines, settings)} if lines else {}
    return PutBack(spliced(base, Splice(insertions, gone), line_end), entries)


def _woven(
    before: list[Statement],
    after: list[Statement],
    comparison: Comparison,
    wanted: set[Statement],
    chunks: dict[Statement, list[str]],
    may_reorder: bool,
) -> Splice:
    holders = dict(comparison.kept)
    anchored = {item for group in holders.values() for item in group}
    loose = _LooseStatements([item for item in after if item not in anchored])
    deletions: set[int] = set()
    for loss in comparison.losses:
        if loss.cause == "moved" and not may_reorder:
            if copy := loose.take_copy(loss.statement):
                holders[loss.statement.block.line] = [copy]
        elif loss.cause == "removed" or (may_reorder and loss.cause in ("moved", "unprotected")):
            deletions |= line_numbers(item.block for item in loose.take_parts(loss.statement))

    edit = Splice(defaultdict(list), deletions)
    places = {item: index for index, item in enumerate(after)}
    run: list[Statement] = []
    previous = -1
    for item in [*before, None]:
        if item in wanted:
            run.append(item)
        elif item is None or item.block.line in holders:
            group = [places[holder] for holder in holders[item.block.line]] if item else []
            if run:
                _place(edit, run, chunks, after, previous, group[0] if group else None)
            run, previous = [], group[-1] if group else previous
    return edit


def _place(
    edit: Splice,
    run: list[Statement],
    chunks: dict[Statement, list[str]],
    after: list[Statement],
    previous: int,
    following: int | None,
) -> None:
    """Lost entries follow the last one that survives. Lost sections go below what was added since."""

    def insert(items: list[Statement], index: int) -> None:
        line = last_line(after[index - 1].block) if index else 0
        edit.insertions[line] += [text for item in items for text in chunks[item]]

    entries = list(takewhile(lambda item: item.block.kind != "heading", run))
    if (
        previous < 0 and following is None
    ):  # nothing survives, so what is new goes last, but not into a status
        entries = list(run)
        while entries and entries[-1].is_mutable:
            entries.pop()
        if len(entries) < len(run):
            del entries[-1:]  # the status section's heading
    index = previous + 1
    stop = following if following is not None and following > previous else None
    while (
        entries
        and index < (len(after) if stop is None else stop)
        and index
        and not after[index].block.opens_entry
    ):
        if after[index].block.depth <= entries[0].block.depth:
            break
        index += 1  # new children stay with their parent
    insert(entries, index)
    if stop is None:
        headings = (place for place in range(index, len(after)) if after[place].block.kind == "heading")
        stop = next(headings, len(after))
    insert(run[len(entries) :], stop)


class _LooseStatements:
    """The new statements that hold no old one in its place. Each can be taken once."""

    def __init__(self, items: list[Statement]) -> None:
        self._by_first_line: dict[object, list[Statement]] = defaultdict(list)
        for item in reversed(items):
            self._by_first_line[item.lines[0]].append(item)

    def take_copy(self, original: Statement) -> Statement | None:
        return next(iter(self.take_parts(original)), None)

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


def _take(counts: Counter[Words], item: Statement) -> bool:
    counts[item.key] -= 1
    return counts[item.key] >= 0


def _below(document: Document, lines: list[str], settings: Settings) -> list[str]:
    """`lines`, kept out of the mutable section that the document may end with."""
    items = statements(document, settings)
    first = next((line for line in lines if line.strip()), "#")
    last = items[-1] if items else None
    ends_mutable = last and (
        last.is_mutable or (last.key[0] == "heading" and is_mutable_heading(last.block.text, settings))
    )
    needs_heading = ends_mutable and not first.startswith("#")
    return ["", *(["## More", ""] if needs_heading else []), *lines]
