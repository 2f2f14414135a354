"""Front matter lost: a value was blanked, or most of the fields are gone."""

import re

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import Statement
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.text.strings import lazy

_FIELD = lazy(r"(?m)^[ \t]*([\w-]+):[ \t]*(.*(?:\n(?![ \t]*[\w-]+:).*)*)")


def lost_front_matter(delta: Delta, lost: list[Statement]) -> Statement | None:
    """Return the old front matter, if the file keeps a body and not that."""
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


def with_front_matter(document: Document, old: Statement) -> Document:
    """Return a version with the old front matter, and with any top-level field of its own that is new."""
    own = next((block for block in document.blocks[:1] if block.kind == "front-matter"), None)
    known = _fields(old)
    fields = re.findall(r"(?m)^([\w-]+)(:.*(?:\n[ \t-].*)*)", own.text if own else "")
    lines = "\n".join(
        ["---", old.block.text, *(key + rest for key, rest in fields if key not in known), "---"]
    ).split("\n")
    if own:
        replacements: dict[int, list[str]] = {number: [] for number in line_numbers([own])} | {1: lines}
    else:
        replacements = {1: [*lines, "", *document.lines[:1]]}
    return (
        Document(spliced(document, Splice({}, replacements=replacements)), document.path)
        if document.lines
        else document
    )


def _fields(front_matter: Statement) -> dict[str, str]:
    """Return its keys at any depth, with their values. It may not be valid YAML, so it is not loaded."""
    return {key: value.strip().strip("\"'") for key, value in _FIELD().findall(front_matter.block.text)}
