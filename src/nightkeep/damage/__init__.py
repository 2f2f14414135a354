"""Damage: the marks that an accident leaves on the old text, and that an edit on purpose does not.

Each kind is known by what became of the old lines, so it is found in any language and any wording.
"""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Literal, NamedTuple

from nightkeep.damage.marks import (
    MANY,
    ChangedLines,
    Pair,
    Remaining,
    cut_off,
    garbled,
    placeholders,
    stripped_values,
)
from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import Statement
from nightkeep.markdown.document import DELIMITER, Document
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.text.similarity import is_subsequence
from nightkeep.text.strings import is_utf16, lazy

Kind = Literal["garbled", "cut-off", "values-stripped", "placeholder", "front-matter-lost", "stale-copy"]

_FIELD = lazy(r"(?m)^[ \t]*([\w-]+):[ \t]*(.*(?:\n(?![ \t]*[\w-]+:).*)*)")


class Mend(NamedTuple):
    damaged: str  # a line of the new version
    original: str | None  # what stood there. None if the line has to go


class Damage(NamedTuple):
    kind: Kind
    harmed: list[Statement]  # of the old version
    mends: list[Mend]
    front_matter: Statement | None = None  # the old one, if that has to come back

    def mended(self, document: Document) -> bytes:
        """Return a version with the damaged lines as they were. Entries that are wholly gone stay gone."""
        if is_utf16(document.data):
            document = Document(document.data.decode("utf-16", "replace").encode(), document.path)
        if self.front_matter and document.lines:
            document = _with_front_matter(document, self.front_matter)
        waiting: dict[str, deque[str | None]] = defaultdict(deque)
        for damaged, original in self.mends:
            waiting[damaged].append(original)
        originals = {
            n: waiting[line].popleft() for n, line in enumerate(document.lines, 1) if waiting.get(line)
        }
        deletions = {number for number, text in originals.items() if text is None}
        replacements = {number: text.split("\n") for number, text in originals.items() if text is not None}
        delimiter = DELIMITER if document.delimiter_lines else None
        if not originals:
            return document.data
        return spliced(document, Splice({}, deletions, replacements), delimiter=delimiter)


def mends_for(delta: Delta, rewordings: Mapping[Statement, Statement]) -> list[Mend]:
    """Return the mends that put each old wording in the place of its new one."""
    mends = []
    for old, new in rewordings.items():
        first, *rest = delta.new.lines[new.block.line - 1 : new.block.end]
        mends.append(Mend(first, delta.old.source(old.block.line, old.block.end)))
        mends += (Mend(line, None) for line in rest)
    return mends


def find_damage(delta: Delta, lost: list[Statement], remaining: Remaining) -> Damage | None:
    """Return the damage to the `lost` statements, named for its first kind and with the mends for all."""
    if is_utf16(delta.new.data) and not is_utf16(delta.old.data):
        return Damage("garbled", lost, [])
    lines, found = ChangedLines(delta, lost), list[Damage]()
    explained: set[int] = set()
    marks: dict[Kind, list[Pair]] = {
        "garbled": garbled(lines),
        "values-stripped": stripped_values(lines),
        "cut-off": cut_off(lines, remaining),
    }
    for kind, pairs in marks.items():
        if pairs := [pair for pair in pairs if pair.new.number not in explained]:
            explained.update(new.number for _, new in pairs)
            harmed = [old.statement for old, _ in pairs if old.statement]
            found.append(Damage(kind, harmed, [Mend(new.text, old.text) for old, new in pairs]))
    if len(explained) >= MANY:  # then any other line that has only lost characters met the same accident
        rest = (pair for pair in lines.in_place() if pair.new.number not in explained)
        found[0].mends.extend(
            Mend(new.text, old.text) for old, new in rest if is_subsequence(new.text.rstrip(".… "), old.text)
        )
    for line, run, may_be_a_fact in placeholders(lines, remaining):
        if line.number not in explained and not (may_be_a_fact and remaining.is_wipe):
            found.append(Damage("placeholder", run, [] if may_be_a_fact else [Mend(line.text, None)]))
    if front_matter := _lost_front_matter(delta, lost):
        found.append(Damage("front-matter-lost", [front_matter], []))
    if not found:
        return None
    harmed = [item for each in found if each.kind == found[0].kind for item in each.harmed]
    mends = [mend for each in found for mend in each.mends]
    return Damage(found[0].kind, list(dict.fromkeys(harmed)), mends, front_matter)


def _lost_front_matter(delta: Delta, lost: list[Statement]) -> Statement | None:
    """Return the old front matter, if a value was blanked or most fields are gone, and a body is left."""
    old = next((item for item in lost if item.block.kind == "front-matter"), None)
    if old is None or not any(item.is_body for item in delta.after):
        return None
    new = next((item for item in delta.after if item.block.kind == "front-matter"), None)
    had = {key: value for key, value in _fields(old).items() if value}
    has = _fields(new) if new else {}
    dropped = [key for key, value in had.items() if not has.get(key) and value not in has.values()]
    is_most_text = sum(len(had[key]) for key in dropped) * 2 > sum(map(len, had.values()))
    is_blanked = any(key in has for key in dropped)
    return old if is_most_text or is_blanked or len(dropped) * 2 > len(had) else None


def _with_front_matter(document: Document, old: Statement) -> Document:
    """Return a version with the old front matter, and with any top-level field of its own that is new."""
    own = next((block for block in document.blocks[:1] if block.kind == "front-matter"), None)
    known = _fields(old)
    fields = re.findall(r"(?m)^([\w-]+)(:.*(?:\n[ \t-].*)*)", own.text if own else "")
    added = (key + rest for key, rest in fields if key not in known)
    lines = "\n".join(["---", old.block.text, *added, "---"]).split("\n")
    if own:
        replacements: dict[int, list[str]] = {number: [] for number in line_numbers([own])} | {1: lines}
    else:
        replacements = {1: [*lines, "", document.lines[0]]}
    return Document(spliced(document, Splice({}, replacements=replacements)), document.path)


def _fields(front_matter: Statement) -> dict[str, str]:
    """Return its keys at any depth, with their values. It may not be valid YAML, so it is not loaded."""
    return {key: value.strip().strip("\"'") for key, value in _FIELD().findall(front_matter.block.text)}
