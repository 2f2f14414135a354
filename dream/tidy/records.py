"""Records: the runs of entries that make no sense apart, and so leave a file together or not at all."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from nightkeep.dream.cues import Cues
from nightkeep.dream.statements import read_title
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.dates import NUMERIC_DATE, date_of, with_iso_dates
from nightkeep.text.prose import plain, word_count

Record = tuple[Entry, ...]

LEAD_IN = (":", "：", "**")
_FIELD = re.compile(r"[^\W\d][^:：\n]{0,30}(?:: |：)(.+)")
_DIGITS_OF_A_YEAR = re.compile(r"\d{4}")
_MOST_FIELD_WORDS = 12
_MOST_ITEM_WORDS = 4
_LEAST_FIELDS = 2 / 3
_START = 300  # characters, in which a date is looked for


def records_in(document: Document, cues: Cues) -> Iterator[Record]:
    """Yield each entry alone, but together: a lead-in and what follows, steps, a table, a list of fields."""
    entries = (entry for entry in document.entries if entry.kind not in ("comment", "front-matter"))
    if document.delimiter_lines:  # there, the agent has drawn the bounds
        yield from ((entry,) for entry in entries)
        return
    for heading, group in groupby(entries, lambda entry: entry.nodes[0].parent):
        section = list(group)
        has_subject = heading and heading.block.level > 1 and not read_title(heading.block.text, cues).is_bare
        if has_subject and sum(map(_is_field, section)) >= _LEAST_FIELDS * len(section):
            yield tuple(section)
            continue
        record: list[Entry] = []
        for entry in section:
            if record and not _continues(document, record, entry):
                yield tuple(record)
                record = []
            record.append(entry)
        yield tuple(record)


def days_in(text: str) -> list[date]:
    """Return the whole dates near the start of a text. One in code or in a path is a name, and no date."""
    if not _DIGITS_OF_A_YEAR.search(text):
        return []
    words = re.sub(r"`[^`]*`", "", with_iso_dates(plain(text[:_START]), lambda _: True))
    return [day for found in NUMERIC_DATE().finditer(words) if (day := date_of(found))]


def opening_day(text: str) -> date | None:
    """Return the date that a text starts with, as the entries and headings of a log do."""
    words = with_iso_dates(plain(text[:_START]), lambda _: True).lstrip("[(（【 ")
    found = NUMERIC_DATE().match(words)
    return date_of(found) if found else None


def row_day(row: Entry) -> date | None:
    """Return the date that fills one of a table row's first two cells."""
    cells = [plain(cell) for cell in row.text.strip("| ").split("|")[:2]]
    return next(filter(None, (opening_day(cell) for cell in cells if len(cell.split()) <= 3)), None)


def _is_field(entry: Entry) -> bool:
    """Return whether it is a label with a short value, or only a few words that complete its heading."""
    text = plain(entry.text[:_START])
    if field := _FIELD.fullmatch(text):
        return word_count(field[1]) <= _MOST_FIELD_WORDS
    return entry.kind == "text" and word_count(text) <= _MOST_ITEM_WORDS and not text.endswith((".", "。"))


def _continues(document: Document, record: list[Entry], entry: Entry) -> bool:
    first, last = record[0], record[-1]
    if entry.kind == "row":
        return not row_day(entry)
    if entry.kind != "text":  # code or a table, which the text above it explains
        return True
    is_lead_in = not first.blocks[0].depth and first.text.endswith(LEAD_IN)
    is_listed = entry.blocks[0].opens_item or entry.blocks[0].quoted
    return is_listed and (is_lead_in or (document.is_step(last) and document.is_step(entry)))
