"""Moving the older entries of a long note to its companion in overflow/."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import quote

from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.splice import Splice, spliced, without_lines
from nightkeep.secrets.scan import unwaived_secrets
from nightkeep.text.strings import encode, line_end_of
from nightkeep.workspace.discovery import MemoryFile

_POINTER = "Earlier entries of this note: "


class Split(NamedTuple):
    note: bytes
    moved: bytes


def split_note(note: Document, limit: int, pointer: str) -> Split:
    """Return the note at `limit` lines or as near as it can come, and what moved out of it.

    Entries and tables move whole, oldest first. Each side keeps the headings of its entries.
    """
    nodes = [node for node in note.nodes if node.block.opens_entry and node.block.kind != "row"]
    starts = [1, *(node.block.line for node in nodes[1:]), len(note.lines) + 1]
    spans = {node: range(start, stop) for node, (start, stop) in zip(nodes, pairwise(starts), strict=False)}
    top = [] if note.delimiter_lines else list(takewhile(_is_top, nodes[:2]))
    pinned = _pinned_lines(note)
    staying = _with_headings([*top, *(node for node in nodes if not pinned.isdisjoint(spans[node]))])
    spare_blanks = _spare_blanks(note)

    def lines_besides(kept: Iterable[Node]) -> set[int]:
        return {number for node in spans.keys() - _with_headings(kept) for number in spans[node]}

    def moved_before(cut: int) -> list[Node]:
        return [node for node in nodes[:cut] if node not in staying]

    def note_from(cut: int) -> bytes:
        kept = [*staying, *nodes[cut:]]
        insertions = {}
        if moved_before(cut) and _POINTER not in note.text:
            above, below = [""] if top else [], [""] if len(kept) > len(top) else []
            insertions[top[-1].block.end if top else 0] = [*above, pointer, *below]
        data = spliced(note, Splice(insertions, lines_besides(kept) | spare_blanks))
        # The agent may be about to finish the last line.
        return data.rstrip(b"\r\n") if not note.data.endswith(b"\n") and cut < len(nodes) else data

    later_cuts = (cut for cut in range(len(top) + 1, len(nodes)) if not _leads_in(nodes[cut - 1]))
    cuts = [0, *later_cuts, len(nodes)]
    fits = bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda cut: note_from(cut).count(b"\n") <= limit)
    cut = cuts[fits]
    section = next((later for later in cuts[fits:-1] if nodes[later].block.kind == "heading"), cut)
    if cut and note_from(section).count(b"\n") * 2 >= limit:
        cut = section
    moved = moved_before(cut)
    return Split(note_from(cut), without_lines(note, lines_besides(moved) | spare_blanks) if moved else b"")


def with_moved(companion: Document, moved: Document, note: Document) -> bytes:
    """Return the companion with the moved entries at its end.

    A run that is killed between its two writes leaves them in both files. That shows only while the note has
    no pointer yet. Later, the same lines may have been written again, so they are all kept.
    """
    is_unfinished = _POINTER not in note.text and moved.lines[: len(companion.lines)] == companion.lines
    if is_unfinished or not companion.text.strip():
        return spliced(Document(b""), Splice({0: moved.lines}), line_end_of(moved.data))
    return spliced(companion, Splice({len(companion.lines): ["", *moved.lines]}))


def pointer_line(file: MemoryFile) -> str:
    """Return the line that links a note to its companion."""
    root, folder = file.workspace.root, posixpath.dirname(file.path)
    name, link = (quote(encode(posixpath.relpath(file.overflow_path, start))) for start in (root, folder))
    return f"{_POINTER}[{name}]({link})"


def _is_top(node: Node) -> bool:
    """The front matter and the title stay above the pointer."""
    return node.block.kind == "front-matter" or node.block.level == 1


def _pinned_lines(note: Document) -> set[int]:
    """The pointer, and secrets: in a new file an old secret would be a new one, and block the commit."""
    pointers = {number for number, line in enumerate(note.lines, 1) if _POINTER in line}
    return pointers.union(*(lines for _, lines in unwaived_secrets(note.text)))


def _spare_blanks(note: Document) -> set[int]:
    """Blank lines below a blank line, except in code."""
    pairs = enumerate(pairwise(["", *note.lines]), 1)
    return {number for number, pair in pairs if not "".join(pair).strip() and not note.block_at(number)}


def _leads_in(node: Node) -> bool:
    is_label = not node.children and node.block.text.rstrip("* ").endswith((":", "："))
    return node.block.kind == "heading" or is_label


def _with_headings(nodes: Iterable[Node]) -> set[Node]:
    return {node for own in nodes for node in (*own.ancestors, own)}
