"""The day that a daily note is named for, in the spellings that agents and people use."""

from __future__ import annotations

from contextlib import suppress
from datetime import date

from nightkeep.text.months import MONTH, month_number
from nightkeep.text.strings import lazy

OUTSIDE_NOTE = "-outside.md"  # ends the name of a note that is meant for text from untrusted turns

_MONTH = rf"(?P<month>{MONTH})"
_NAMED_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>20\d\d)"
# report-2026-03-02.md is a job's output, so only these words may come before the date.
_START = r"(?i)(?:^|/)(?:(?:daily|day|diary|journal|log|memory|notes?)[-_ ]){0,2}"
_END = r"(?!\d)[^/]*$"
_SPELLINGS = [
    lazy(_START + spelling + _END)
    for spelling in (
        rf"{_YEAR}[-_./ –‑年](?P<month>\d\d?)[-_./ –‑月](?P<day>\d\d?)",
        rf"{_YEAR}[-_]?(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"{_YEAR}/(?P<month>\d\d)-(?P<day>\d\d)",
        rf"(?P<day>\d\d?)[-_.](?P<month>\d\d?)[-_.]{_YEAR}",
        rf"(?P<month>\d\d?)[-_.](?P<day>\d\d?)[-_.]{_YEAR}",  # only where the day cannot be first
        rf"{_NAMED_DAY}[-_. ]{{0,2}}{_MONTH}[-_., ]{{0,2}}{_YEAR}",
        rf"{_MONTH}[-_. ]{_NAMED_DAY}[-_., ]{{1,2}}{_YEAR}",
        rf"{_YEAR}[-_. ]{_MONTH}[-_. ]{_NAMED_DAY}",
    )
]


def is_iso_name(name: str) -> bool:
    """Return whether a name starts with YYYY-MM-DD, be that a real date or not."""
    digits = name[:4] + name[5:7] + name[8:10]
    return name[4:8:3] == "--" and len(digits) == 8 and digits.isdigit() and not name[10:11].isdigit()


def day_of(path: str) -> date | None:
    """Return the real date that a file is named for. Its folders may give the year and the month."""
    name = path.rpartition("/")[2]
    if is_iso_name(name):
        with suppress(ValueError):
            return date.fromisoformat(name[:10])
    elif "20" in path:
        for spelling in _SPELLINGS:
            if match := spelling().search(path):
                with suppress(ValueError):
                    month = month_number(match["month"]) or int(match["month"])
                    return date(int(match["year"]), month, int(match["day"]))
    return None


def is_note_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.lower().endswith(".md") and (is_iso_name(name) or day_of(path) is not None)
