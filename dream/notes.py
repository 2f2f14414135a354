"""Which notes are read, and how much of one that the agent no longer trusts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from nightkeep.agents import untrusted_paths
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.text.strings import shared_length
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.trusted import last_trusted


class Note(NamedTuple):
    document: Document
    day: date
    untrusted: frozenset[int] = frozenset()  # lines that cannot be shown to predate a loss of trust


def days_of_notes(layout: Layout, workspace: Workspace, first: date, last: date) -> dict[str, date]:
    """Return the day of each daily note and overflow file between two days, by path."""
    return {
        file.path: day
        for file in layout.files(workspace)
        if file.role in ("note", "overflow") and (day := file.day) and first <= day <= last
        if not layout.snapshot.is_link(file.path)
    }


def read_notes(snapshot: Snapshot, workspace: Workspace, days: dict[str, date]) -> Iterator[Note]:
    """Yield the notes one at a time, so that years of them are never in memory at once."""
    untrusted = untrusted_paths(snapshot.repo, workspace.root, days)
    for document in filter(None, map(snapshot.document, days)):
        if document.path in untrusted:
            earlier = last_trusted(snapshot.repo, document.path)
            yield Note(document, days[document.path], _new_lines(document, earlier.lines if earlier else []))
        else:
            yield Note(document, days[document.path])


def _new_lines(document: Document, trusted: Iterable[str]) -> frozenset[int]:
    """All from the first line that differs: a change there could give the rest another meaning."""
    return frozenset(range(shared_length(document.lines, trusted) + 1, len(document.lines) + 1))
