"""What each entry of MEMORY.md is worth, by the model and the tests that judge a note's statements."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nightkeep.dream.cues import Cues, load_cues
from nightkeep.dream.durability import SURE
from nightkeep.dream.expiry import end_of
from nightkeep.dream.light import Note, light_sleep
from nightkeep.dream.withdrawal import withdraws
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document, Entry
from nightkeep.review.evidence import MAX_BLOCK_CHARS
from nightkeep.text.prose import plain, sentences
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Workspace

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LONGEST_PERIOD_DAYS = 31  # after this long, "this month" and "until Friday" are over


class Rating(NamedTuple):
    entry: Entry
    worth: float  # 0 to 1
    is_must_keep: bool
    expired: str | None = None  # why, if its time is over
    superseded_by: Entry | None = None


def rate_entries(memory: Document, workspace: Workspace, snapshot: Snapshot, today: date) -> list[Rating]:
    """Return a rating for each text entry, in the file's order. What is over is no must-keep."""
    cues = load_cues(snapshot, workspace.settings.dream.cues)
    entries = [entry for entry in memory.entries if entry.kind == "text"]
    texts = [plain(workspace.settings.profile.without_provenance(e.text[:MAX_BLOCK_CHARS])) for e in entries]
    by_line: dict[int, float] = {}
    for sighting in light_sleep(iter([Note(memory, today)]), cues):
        for line in range(sighting.source.line, sighting.source.end + 1):
            by_line[line] = max(by_line.get(line, 0), sighting.durability)
    terms = [*map(terms_of, texts)]
    ratings = []
    for index, (entry, text) in enumerate(zip(entries, texts, strict=True)):
        worth = max(by_line.get(line, 0) for line in range(entry.line, entry.end + 1))
        expired = _expiry(entry, text, today, cues)
        later = (n for n in range(index + 1, len(entries)) if len(terms[n] & terms[index]) >= 2)
        successor = next((entries[n] for n in later if withdraws(texts[n], text, cues)), None)
        ratings.append(Rating(entry, worth, worth >= SURE and not (expired or successor), expired, successor))
    return ratings


def _expiry(entry: Entry, text: str, today: date, cues: Cues) -> str | None:
    written = _written(entry, text)
    ends = [end_of(sentence, written, cues) for sentence in sentences(text)]
    if not ends or not (end := ends[0]):
        return None
    if end.day:
        return f"it held only until {end.day}" if end.day < today else None
    is_recent = written is not None and (today - written).days <= _LONGEST_PERIOD_DAYS
    return None if is_recent else f'it held only for a while ("{end.words}")'


def _written(entry: Entry, text: str) -> date | None:
    """By the note that its marker names, or else by the date in its heading."""
    markers = " ".join(entry.text.split()).replace(text, "") if "<!--" in entry.text else ""
    with suppress(ValueError):
        for place in (markers, *reversed(entry.headings)):
            if found := _DATE.findall(place):
                return date.fromisoformat(found[-1])
    return None
