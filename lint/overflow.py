"""Splitting a long note into its older entries and the rest."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple
from urllib.parse import quote

from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.secrets import find_secrets
from nightkeep.text.strings import decode, encode, line_end_of, split_bytes


class Split(NamedTuple):
    note: bytes
    moved: bytes


class _Part(NamedTuple):
    """A heading, an entry or a whole table, with the blank line after it."""

    data: bytes
    headings: tuple[int, ...]  # indexes of the parts that it stands under
    is_heading: bool
    stays: bool


def overflow_path(note_path: str) -> str:
    folder, _, name = note_path.rpartition("/")
    return f"{folder}/overflow/{name}"


def split_note(note: Document, limit: int) -> Split:
    """Move as little as brings the note to `limit` lines. Each side keeps the headings of its entries."""
    newline = line_end_of(note.data)
    link = "overflow/" + quote(encode(note.path.rpartition("/")[2]))
    pointer = f"Earlier entries of this note: [memory/{link}]({link})".encode()
    parts = _parts(note, pointer)
    top = _top_length(parts)
    staying = {*range(top), *_with_headings(parts, [index for index, part in enumerate(parts) if part.stays])}

    def note_from(cut: int) -> bytes:
        kept = _with_headings(parts, [*staying, *range(cut, len(parts))])
        head, rest = _joined(parts, kept[:top]), _joined(parts, kept[top:])
        if not moved_before(cut) or pointer in note.data:
            return head + rest
        gap = newline if head and head.splitlines()[-1].strip() else b""
        return head + gap + pointer + newline + (newline + rest if rest else b"")

    def moved_before(cut: int) -> list[int]:
        return [index for index in range(top, cut) if index not in staying]

    cuts = [top, *(cut for cut in range(top + 1, len(parts)) if not _leads_in(parts[cut - 1])), len(parts)]
    fits = bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda cut: note_from(cut).count(b"\n") <= limit)
    cut = cuts[fits]
    section = next((later for later in cuts[fits:-1] if parts[later].is_heading), cut)
    if cut > top and note_from(section).count(b"\n") * 2 >= limit:
        cut = section
    moved = _joined(parts, _with_headings(parts, moved_before(cut)))
    return Split(
        split_bytes(note.data)[0] + note_from(cut), moved.rstrip(b"\r\n") + newline if moved else b""
    )


def with_moved(companion: bytes, moved: bytes) -> bytes:
    if companion.endswith(moved):  # an earlier run was stopped before it shortened the note
        return companion
    if not companion.strip():
        return moved
    newline = line_end_of(companion)
    kept = companion if companion.endswith(b"\n") else companion + newline
    document = Document(kept)
    last = document.block_at(len(document.lines))
    if (
        last
        and last.fenced
        and last.kind == "code"
        and not last.depth
        and not is_example(document, last.line)
    ):
        opener = document.lines[last.line - 1].strip()
        kept += (
            encode(opener.removesuffix(opener.lstrip(opener[0]))) + newline
        )  # or it would swallow the rest
    return kept + newline + moved


def _parts(note: Document, pointer: bytes) -> list[_Part]:
    lines = split_bytes(note.data)[1]
    firsts = [block for block in note.blocks if block.opens_entry and block.kind != "row"]
    if not firsts or firsts[0].line > 1:
        firsts.insert(0, Block("text", 1, 1, ""))
    parts: list[_Part] = []
    open_headings: list[tuple[int, int]] = []  # level and index
    for block, stop in zip(firsts, [*(block.line for block in firsts[1:]), len(lines) + 1], strict=True):
        own = lines[block.line - 1 : stop - 1]
        while own and not own[-1].strip() and (len(own) == 1 or not own[-2].strip()):
            own.pop()
        data, is_heading = b"".join(own), block.kind == "heading"
        if is_heading:
            open_headings = [heading for heading in open_headings if heading[0] < block.level]
        # In a new file, an old secret would be a new one, and block the commit.
        stays = block.kind == "front-matter" or pointer in data or any(find_secrets(decode(data)))
        if data:
            parts.append(_Part(data, tuple(index for _, index in open_headings), is_heading, stays))
        if is_heading:
            open_headings.append((block.level, len(parts) - 1))
    return parts


def _top_length(parts: list[_Part]) -> int:
    """How many parts stay above the pointer: the front matter and the title."""
    length = sum(part.stays and part.data.startswith(b"---") for part in parts[:1])
    return length + sum(
        part.is_heading and part.data.startswith(b"# ") for part in parts[length : length + 1]
    )


def _leads_in(part: _Part) -> bool:
    return part.is_heading or decode(part.data).rstrip().rstrip("*").endswith((":", "："))


def _with_headings(parts: list[_Part], chosen: list[int]) -> list[int]:
    return sorted({index for own in chosen for index in (*parts[own].headings, own)})


def _joined(parts: list[_Part], chosen: list[int]) -> bytes:
    return b"".join(parts[index].data for index in chosen)
