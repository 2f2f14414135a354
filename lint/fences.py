"""Telling an example in a code block from the real thing."""

from __future__ import annotations

from nightkeep.workspace.document import Document

_FENCES = ("```", "~~~")


def has_fences(document: Document) -> bool:
    is_possible = b"```" in document.data or b"~~~" in document.data
    return is_possible and any(line.lstrip(" \t>-*").startswith(_FENCES) for line in document.lines)


def is_example(document: Document, line: int) -> bool:
    """Whether a line is in a code block. A fence that is never closed is a slip, and hides nothing."""
    block = document.block_at(line)
    if block is None or block.kind != "code":
        return False
    is_closed = block.end > block.line and document.lines[block.end - 1].lstrip(" \t>").startswith(_FENCES)
    return is_closed or not block.fenced


def heading_lines(document: Document) -> list[int]:
    """The lines that are `#` headings. Only a file with code in it, and so perhaps comments, is parsed."""
    lines = document.lines
    numbers = [
        number for number, line in enumerate(lines, 1) if line[:1] == "#" and line.lstrip("#")[:1].isspace()
    ]
    return (
        [number for number in numbers if not is_example(document, number)]
        if has_fences(document)
        else numbers
    )
