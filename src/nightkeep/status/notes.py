"""What the recent daily notes look like: their length by day, and the lines that keep coming back."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.git.snapshot import Snapshot
from nightkeep.lint.notes import line_count, repeated_templates
from nightkeep.markdown.document import Document
from nightkeep.search.censor import for_search
from nightkeep.text.strings import encode, shorten
from nightkeep.text.templates import without_list_marker
from nightkeep.workspace.discovery import MemoryFile

WEEKS = 6
_TEMPLATES_SHOWN = 3


class Template(NamedTuple):
    example: str  # the latest line of this shape
    times: int
    days: int


class RecentNotes(NamedTuple):
    lines_by_day: dict[date, int | None]  # of the day's longest note, oldest first
    templates: list[Template]


def recent_notes(snapshot: Snapshot, notes: Sequence[MemoryFile], today: date) -> RecentNotes:
    """The weeks up to the latest note. Transcripts are left out: nobody chose their length or words."""
    last = max((note.day for note in notes if note.day and note.day <= today + timedelta(1)), default=None)
    if last is None:
        return RecentNotes({}, [])
    days = map(date.fromordinal, range(max(last.toordinal() - 7 * WEEKS, 0) + 1, last.toordinal() + 1))
    lengths: dict[date, int | None] = dict.fromkeys(days)
    prose: list[tuple[date, str]] = []
    for note in notes:
        day = note.day
        if (
            day
            and day in lengths
            and (document := snapshot.document(note.path))
            and not note.workspace.settings.profile.is_transcript(document)
        ):
            lengths[day] = max(lengths[day] or 0, line_count(document))
            prose += [(day, line) for line in _prose_lines(for_search(document))]
    return RecentNotes(lengths, _noisiest(prose, notes[0].workspace.settings.profile))


def _prose_lines(document: Document) -> list[str]:
    return [
        line.strip()
        for block in document.blocks
        if block.kind == "text"
        for line in document.lines[block.line - 1 : block.end]
    ]


def _noisiest(prose: list[tuple[date, str]], profile: Profile) -> list[Template]:
    """Taken as one text, so that a line which a timer writes once a day counts too."""
    together = Document(encode("".join(f"{line}\n" for _, line in prose)))
    groups = sorted(repeated_templates(together, profile).values(), key=len, reverse=True)[:_TEMPLATES_SHOWN]
    return [
        Template(
            shorten(without_list_marker(prose[lines[-1] - 1][1]), 200),
            len(lines),
            len({prose[line - 1][0] for line in lines}),
        )
        for lines in groups
    ]
