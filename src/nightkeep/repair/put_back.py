"""Putting an old version's lost entries into a new one, each where it stood."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from nightkeep.loss.compare import compare, find_losses, without
from nightkeep.loss.stamps import is_stamp
from nightkeep.loss.statements import Statement, is_mutable_heading, owners_of, statements
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, closing_lines, last_line, line_numbers, spliced
from nightkeep.repair.counterparts import Counterparts, counterparts
from nightkeep.text.strings import line_end_of
from nightkeep.workspace.settings import Settings

_RULE_OR_BLANK = re.compile(r"[-*_>\s]*")


class PutBack(NamedTuple):
    data: bytes
    entries: list[str]  # the text of what came back


def put_back(
    old: Document, new: Document, settings: Settings, *, may_reorder: bool, delimiter: str | None = None
) -> PutBack:
    """Return `new` with all that it lacks of `old`. Without `may_reorder`, nothing in `new` moves."""
    before, after = statements(old, settings), statements(new, settings)
    anywhere = settings._replace(position="anywhere")
    comparison = compare(before, after, settings if may_reorder else anywhere)
    if not any(may_reorder or loss.cause != "moved" for loss in comparison.losses):
        return PutBack(new.data, [])
    matched = counterparts(owners_of(old, before), owners_of(new, after), comparison, may_reorder=may_reorder)
    wanted = matched.wanted
    entries = [item.block.text for item in before if item in wanted and item.block.kind != "heading"]
    if not new.text.replace("\0", "").strip():  # a crash can leave a file full of zeros
        return PutBack(old.data, entries)

    delimiter = delimiter or (DELIMITER if old.delimiter_lines else None)
    chunks = _cuttings(old, before, new, delimiter)
    edit = partial(
        spliced, line_end=line_end_of(new.data if b"\n" in new.data else old.data), delimiter=delimiter
    )
    result = Document(edit(new, _in_place(before, after, matched, chunks)), new.path)
    of_old, of_new = ({loss.cause for loss in find_losses(side, result, anywhere)} for side in (old, new))
    strict, yielding = (of_old, of_new) if may_reorder else (of_new, of_old)
    if not strict and yielding <= {"moved"} and not (may_reorder and settings.position == "end"):
        return PutBack(result.data, entries)

    # No order suits both: leave one as it is, and add the rest of the other below it.
    if may_reorder:
        base, added = old, _cuttings(new, after, old, delimiter)
        lines = [line for item in without(after, before) for line in added[item]]
    else:
        base, lines = new, [line for item in before if item in wanted for line in chunks[item]]
    insertions = {len(base.lines): _below(base, lines, settings)} if lines else {}
    return PutBack(edit(base, Splice(insertions)), entries)


def edited(
    document: Document, dropped: Iterable[Statement], wordings: Mapping[Statement, list[str]]
) -> Document:
    """Return the document without some statements, and with other lines in the place of some."""
    gone = line_numbers(item.block for item in dropped if item not in wordings)
    replacements: dict[int, list[str]] = {}
    for item, lines in wordings.items():
        replacements |= {number: [] for number in line_numbers([item.block])} | {item.block.line: lines}
    if not gone and not replacements:
        return document
    delimiter = DELIMITER if document.delimiter_lines else None
    return Document(spliced(document, Splice({}, gone, replacements), delimiter=delimiter), document.path)


def lines_of(document: Document, item: Statement) -> list[str]:
    return document.lines[item.block.line - 1 : last_line(item.block)]


def _in_place(
    before: list[Statement], after: list[Statement], matched: Counterparts, chunks: dict[Statement, list[str]]
) -> Splice:
    edit = Splice(defaultdict(list), line_numbers(item.block for item in matched.superseded))
    places = {item: index for index, item in enumerate(after)}
    run: list[Statement] = []
    previous = -1
    for item in before:
        if item in matched.wanted:
            run.append(item)
        elif holders := matched.holders.get(item):
            if run:
                _place(edit, run, chunks, after, previous, places[holders[0]])
            run, previous = [], places[holders[-1]]
    if run:
        _place(edit, run, chunks, after, previous, None)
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
    # Where nothing survives, what is new goes last, but not into a status section.
    if previous < 0 and following is None:
        entries = list(run)
        while entries and entries[-1].is_mutable:
            entries.pop()
        if len(entries) < len(run):
            del entries[-1:]  # the status section's heading
    index = previous + 1
    stop = following if following is not None and following > previous else None
    while entries and 0 < index < (len(after) if stop is None else stop):
        if after[index].block.opens_entry or after[index].block.depth <= entries[0].block.depth:
            break
        index += 1  # new children stay with their parent
    insert(entries, index)
    if stop is None:
        headings = (place for place in range(index, len(after)) if after[place].block.kind == "heading")
        stop = next(headings, len(after))
    insert(run[len(entries) :], stop)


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


def _cuttings(
    source: Document, items: list[Statement], target: Document, delimiter: str | None
) -> dict[Statement, list[str]]:
    """Each statement's lines, with the blank lines and rules above it, and a stamp if `target` has none."""

    has_stamp = any(map(is_stamp, target.lines))

    def filler(lines: list[str]) -> list[str]:
        return [
            line for line in lines if _RULE_OR_BLANK.fullmatch(line) or (is_stamp(line) and not has_stamp)
        ]

    found, start = {}, 0
    for item in items:
        first, stop = item.block.line - 1, last_line(item.block)
        is_divided = not start or source.is_divided(start, item.block.line)
        found[item] = [
            *([delimiter] if delimiter and is_divided else []),
            *filler(source.lines[start:first]),
            *source.lines[first:stop],
            *([] if delimiter else closing_lines(source, item.block)),
        ]
        start = stop
    if items and any(map(is_stamp, footer := filler(source.lines[start:]))):
        found[items[-1]] += footer
    return found
