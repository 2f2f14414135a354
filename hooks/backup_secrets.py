"""A file without the new entries that hold a secret."""

from __future__ import annotations

from nightkeep.lint.rules.secret import is_waived
from nightkeep.lint.secrets import find_secrets
from nightkeep.workspace.document import Document


def without_new_secrets(new: Document, old: Document) -> bytes:
    known = {old.text[start:end] for _, start, end in find_secrets(old.text)}
    omitted: set[int] = set()
    line, position = 1, 0
    for _, start, end in find_secrets(new.text):
        line, position = line + new.text.count("\n", position, start), start
        if new.text[start:end] in known or is_waived(new.lines[line - 1]):
            continue
        omitted.update(range(line, line + new.text.count("\n", start, end - 1) + 1))
        # The rest of a wrapped item would otherwise join the entry above it.
        if (block := new.block_at(line)) and block.opens_item and block.line == line:
            omitted.update(range(block.line, block.end + 1))
    return b"\n".join(text for number, text in enumerate(new.data.split(b"\n"), 1) if number not in omitted)
