"""Which files a search reads, each under a key that changes with its content."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from hashlib import sha256

from nightkeep.errors import LimitError
from nightkeep.markdown.document import Document
from nightkeep.search.index import Source
from nightkeep.search.passages import Passage, passages_of
from nightkeep.text.strings import encode
from nightkeep.workspace.discovery import Layout, Workspace

SEARCHED_ROLES = ("memory", "note", "overflow", "topic", "protected")

# Gives a document with the same line numbers, less what no search may show or store.
Censor = Callable[[Document], Document]


def file_sources(layout: Layout, workspace: Workspace, censor: Censor) -> dict[str, Source]:
    sources = {}
    for file in layout.files(workspace):
        if file.role not in SEARCHED_ROLES:
            continue
        try:
            data = layout.snapshot.read(file.path) or b""
        except LimitError as error:
            sources[source_key(file.path, b"\0unread")] = Source(file.path, None, partial(_fail, error))
        else:
            load = partial(_passages, data, file.path, censor)
            sources[source_key(file.path, data)] = Source(file.path, file.day, load)
    return sources


def source_key(path: str, content: bytes) -> str:
    return sha256(encode(path) + b"\0" + content).hexdigest()[:32]


def _passages(data: bytes, path: str, censor: Censor) -> list[Passage]:
    return passages_of(censor(Document(data, path)))


def _fail(error: LimitError) -> list[Passage]:
    raise error
