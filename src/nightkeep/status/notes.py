"""What the recent daily notes look like: their length by day, and the lines that keep coming back."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from nightkeep.agents.profile import Profile
from nightkeep.git.snapshot import Snapshot
from nightkeep.lint.notes import line_count, repeated_templates
from nightkeep.markdown.document import Document
from nightkeep.search.censor import censored
from nightkeep.status.results import Template
from nightkeep.text.strings import encode, shorten
from nightkeep.text.templates import without_list_marker

WEEKS = 6
_TEMPLATES_SHOWN = 3


class RecentNotes(NamedTuple):
    lines_by_day: dict[date, int]  # of the day's longest note, oldest first
    templates: list[Template]


def recent_notes(snapshot: Snapshot, days: Mapping[str, date], today: date, profile: Profile) -> RecentNotes:
    """Return the weeks up to the latest note, without transcripts: nobody chose their length or words."""
    last = max((day for day in days.values() if day <= today + timedelta(1)), default=date.min)
    recent = sorted((day, path) for path, day in days.items() if 0 <= (last - day).days < 7 * WEEKS)
    lengths: dict[date, int] = {}
    prose: list[tuple[date, str]] = []
    for day, path in recent:
        if (document := snapshot.document(path)) and not profile.is_transcript(document):
            lengths[day] = max(lengths.get(day, 0), line_count(document))
            prose += [(day, line) for line in _prose_lines(censored(document, profile))]
    return RecentNotes(lengths, _noisiest(prose, profile))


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
