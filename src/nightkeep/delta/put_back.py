"""Putting an old version's lost entries into a new one, each where it stood.

The diff asks only whether the words survive. Restoring must also keep each line under its own heading or
parent: "Owner: Ada" under a new project is not the old project's "Owner: Ada".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, takewhile
from typing import NamedTuple

from nightkeep.delta.diff import Delta, diff, without
from nightkeep.delta.statements import Statement, Words, is_mutable_heading, statements
from nightkeep.markdown.document import DELIMITER, Document
from nightkeep.markdown.splice import Splice, closing_lines, last_line, line_numbers, spliced
from nightkeep.text.dates import is_stamp
from nightkeep.text.strings import line_end_of

_RULE_OR_BLANK = re.compile(r"[-*_>\s]*")


class PutBack(NamedTuple):
    data: bytes
    entries: list[str]  # the text of what came back


class _Counterparts:
    """Which new statements stand for which old ones."""

    def __init__(self, delta: Delta, may_reorder: bool) -> None:
        kept = delta.comparison.kept
        # For the old statements that stay where they now are.
        self.holders = {item: kept[item.block.line] for item in delta.before if item.block.line in kept}
        self.wanted: set[Statement] = set()  # old statements to write again
        # The new statements that hold no old one in its place, by their first line. Each can be taken once.
        self._loose: dict[Words, list[Statement]] = defaultdict(list)
        anchored = set(chain(*self.holders.values()))
        for item in reversed(delta.after):
            if item not in anchored:
                self._loose[item.lines[0]].append(item)

        copies = {}
        for item, cause, _ in delta.losses:
            if cause == "moved" and not may_reorder:
                if parts := self._take_parts(item):
                    self.holders[item] = parts[:1]
            elif cause != "inserted":
                self.wanted.add(item)
                if cause == "removed" or (may_reorder and cause in ("moved", "unprotected")):
                    copies[item] = self._take_parts(item)
        for item in _look_alikes(delta, self.holders | copies):
            self.holders.pop(item, None)
            copies.pop(item, None)
            self.wanted.add(item)
        # New statements that are only a moved or cut-down copy of a wanted one.
        self.superseded = list(chain(*copies.values()))

    def _take_parts(self, original: Statement) -> list[Statement]:
        """Return those that say only what `original` says: a moved copy, or what is left of a paragraph."""
        unsaid, parts = Counter(original.lines), []
        for line in original.lines:
            waiting = self._loose[line]
            if waiting and unsaid[line] > 0:
                said = Counter(waiting[-1].lines)
                if any(unsaid[words] < count for words, count in said.items()):
                    break
                parts.append(waiting.pop())
                unsaid.subtract(said)
        return parts


def put_back(delta: Delta, *, may_reorder: bool, delimiter: str | None = None) -> PutBack:
    """Return the new version with all that it lacks of the old. Only `may_reorder` lets a line move."""
    old, new, sections = delta.old, delta.new, delta.mutable_sections
    if not may_reorder:
        delta = diff(old, new, sections)
    if not any(may_reorder or loss.cause != "moved" for loss in delta.losses):
        return PutBack(new.data, [])
    before, after = delta.before, delta.after
    matched = _Counterparts(delta, may_reorder)
    wanted = [item for item in before if item in matched.wanted]
    entries = [item.block.text for item in wanted if item.block.kind != "heading"]
    if not new.text.replace("\0", "").strip():  # a crash can leave a file full of zeros
        return PutBack(old.data, entries)

    delimiter = delimiter or (DELIMITER if old.delimiter_lines else None)
    lines_by_entry = _source_lines_by_entry(old, before, new, delimiter)
    edit = partial(
        spliced, line_end=line_end_of(new.data if b"\n" in new.data else old.data), delimiter=delimiter
    )
    result = Document(edit(new, _in_place(delta, matched, lines_by_entry)), new.path)
    of_old, of_new = ({loss.cause for loss in diff(side, result, sections).losses} for side in (old, new))
    # One version's order must be kept exactly. The other's statements must all be there, in any order.
    strict, yielding = (of_old, of_new) if may_reorder else (of_new, of_old)
    if not strict and yielding <= {"moved"} and not (may_reorder and delta.only_at_end):
        return PutBack(result.data, entries)

    # No order suits both: leave one as it is, and add the rest of the other below it.
    if may_reorder:
        wanted, lines_by_entry = without(after, before), _source_lines_by_entry(new, after, old, delimiter)
    base, lines = old if may_reorder else new, [line for item in wanted for line in lines_by_entry[item]]
    insertions = {len(base.lines): _below(base, lines, sections)} if lines else {}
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


def _in_place(delta: Delta, matched: _Counterparts, lines_by_entry: dict[Statement, list[str]]) -> Splice:
    """Return the edit that puts each run of wanted statements between its old neighbours."""
    after, edit = (
        delta.after,
        Splice(defaultdict(list), line_numbers(item.block for item in matched.superseded)),
    )
    places = {item: index for index, item in enumerate(after)}

    def insert(run: list[Statement], previous: int, following: int | None) -> None:
        for items, index in _placed(run, after, previous, following) if run else ():
            line = last_line(after[index - 1].block) if index else 0
            edit.insertions[line] += [text for item in items for text in lines_by_entry[item]]

    run: list[Statement] = []
    previous = -1
    for item in delta.before:
        if item in matched.wanted:
            run.append(item)
        elif holders := matched.holders.get(item):
            insert(run, previous, places[holders[0]])
            run, previous = [], places[holders[-1]]
    insert(run, previous, None)
    return edit


def _placed(
    run: list[Statement], after: list[Statement], previous: int, following: int | None
) -> Iterator[tuple[list[Statement], int]]:
    """Yield the parts of a run, each with its index among the new statements.

    Lost entries follow the last one that survives. Lost sections go below what was added since.
    """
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
    yield entries, index
    if stop is None:
        headings = (place for place in range(index, len(after)) if after[place].block.kind == "heading")
        stop = next(headings, len(after))
    yield run[len(entries) :], stop


def _below(document: Document, lines: list[str], mutable_sections: tuple[str, ...]) -> list[str]:
    """Return `lines` for the end of the document, kept out of the mutable section that it may end with."""
    first = next(filter(str.strip, lines), "#")
    ends_mutable = any(
        last.is_mutable or (last.form == "heading" and is_mutable_heading(last.block.text, mutable_sections))
        for last in statements(document, mutable_sections)[-1:]
    )
    needs_heading = ends_mutable and not first.startswith("#")
    return ["", *(["## More", ""] if needs_heading else []), *lines]


def _source_lines_by_entry(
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


def _look_alikes(delta: Delta, found: dict[Statement, list[Statement]]) -> set[Statement]:
    """Old statements found under a new heading or parent, in a section that did not simply get a new name."""
    old_owners, new_owners = delta.owners
    old_keys = {item.key for item in delta.before}
    members = defaultdict(list)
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
        is_title = owner is delta.before[0] and owner.block.level == 1
        if is_renamed or is_title or (is_whole and found.get(owner)):
            continue
        # Owners above this one are looked at in their own turn.
        depth = max(
            0, min([len(old_owners[owner]), *(len(new_owners[found[item][0]]) - 1 for item in survivors)])
        )
        alike.update(item for item in survivors if has_new_owner(item, depth))
    return alike
