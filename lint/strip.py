"""Deleting whole lines from a file, and leaving every other byte as it was."""

from __future__ import annotations

from collections.abc import Set
from io import BytesIO

from nightkeep.lint.residue import residue_lines
from nightkeep.workspace.document import Document
from nightkeep.workspace.text import BOM


def split_bytes(data: bytes) -> tuple[bytes, list[bytes]]:
    """The byte-order mark if there is one, and the lines with their ends."""
    return BOM * data.startswith(BOM), BytesIO(data.removeprefix(BOM)).readlines()


def without_lines(document: Document, numbers: Set[int]) -> bytes:
    """Of the blank lines around what is deleted, one stays, and none at either end of the file."""
    bom, lines = split_bytes(document.data)
    kept: list[bytes] = []
    blanks: list[bytes] = []
    has_deleted = False
    for number, line in enumerate(lines, 1):
        if number in numbers:
            has_deleted = True
        elif not line.strip():
            blanks.append(line)
        else:
            kept += [*(blanks[: bool(kept)] if has_deleted else blanks), line]
            blanks, has_deleted = [], False
    return bom + b"".join(kept if has_deleted else kept + blanks)


def strippable_lines(document: Document) -> set[int]:
    """With bare CRs for line ends, a whole note is one line to git, and must not go with its residue."""
    return {number for number in residue_lines(document) if "\r" not in document.lines[number - 1].strip()}


def without_residue(document: Document) -> Document:
    # Stripping a block can bring the two halves of another together.
    while residue := strippable_lines(document):
        document = Document(without_lines(document, residue), document.path)
    return document
