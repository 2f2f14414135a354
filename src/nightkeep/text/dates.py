"""Reading dates: in prose, in the names of daily notes, and in lines such as "Last updated: ...".

Months are known in English, German, Spanish, Portuguese and Russian. Importing this compiles no pattern.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nightkeep.text.strings import is_markdown, lazy, mentions

# Patterns without a group, to be used alone or as part of another.
ISO_DATE = r"\d{4}-\d\d-\d\d"
YEAR = r"20\d\d"
CLOCK_TIME = r"\d\d?:\d\d"

_MONTH_NAMES = (
    "jan(?:uary?|eiro)?|ene(?:ro)?|янв(?:ар[ьяе])?",
    "fe[bv](?:ruary?|rero|ereiro)?|фев(?:рал[ьяе])?",
    "m[aä]r(?:ch|zo?|ço)?|мар(?:т[ае]?)?",
    "a[pb]r(?:il)?|апр(?:ел[ьяе])?",
    "ma[iy]o?|ма[йяе]",
    "jun(?:[ei]|[ih]o)?|июн[ьяе]?",
    "jul(?:[iy]|[ih]o)?|июл[ьяе]?",
    "aug(?:ust)?|ago(?:sto)?|авг(?:уст[ае]?)?",
    "(?:sept?|set)(?:i?emb(?:er|r[eo]))?|сен(?:т(?:ябр[ьяе])?)?",
    "o[cku]t(?:ober|ubr[eo])?|окт(?:ябр[ьяе])?",
    "nov(?:i?emb(?:er|r[eo]))?|ноя(?:бр[ьяе])?",
    "(?:de[cz]|dic)(?:i?emb(?:er|r[eo]))?|дек(?:абр[ьяе])?",
)
_MONTH = "|".join(_MONTH_NAMES)
_NUMBERED_MONTH = lazy("|".join(f"({names})" for names in _MONTH_NAMES))

# In prose. Pass a match to `date_of`.
NUMERIC_DATE = lazy(
    r"(?a)(?<![\w/.-])(?P<year>\d{4})(?:[-/.]| ?年 ?)(?P<month>\d\d?)(?:[-/.]| ?月 ?)(?P<day>\d\d?)"
    r"(?: ?[日号]|(?![\w/-]|\.\w))"
    r"|(?<![\d/.])(?P<first>\d\d?)[./](?P<second>\d\d?)[./](?P<last>\d{4})(?!\d)"
    # Without a year: 3月20日, "the 20th", "día 20", "20.03." and 3/20
    r"|\d\d? ?月 ?(?:\d\d? ?[日号]|底)|\bthe \d\d?(?:st|nd|rd|th)\b(?! [a-z])|(?<![\d.])\d\d?\.\d\d?\.(?!\d)"
    r"|\bd[ií]a \d\d?\b(?! de )|(?<![\d/])\d\d?/\d\d?(?![\d/])"
)
_SPELT_DATE = lazy(
    r"\b(?:(?P<day>\d\d?)(?:st|nd|rd|th|\.)? (?:de |of )?)?(?P<month>[^\W\d]{3,9})\.?"
    r"(?: (?P<late_day>\d\d?)(?:st|nd|rd|th)?)?,? (?:de )?(?P<year>\d{4})\b"
)
_DAY_AND_MONTH = lazy(
    rf"(?i)\b(?:(\d\d?)(?:st|nd|rd|th|\.)? (?:de |of )?)?({_MONTH})\b\.?(?: (\d\d?)(?:st|nd|rd|th)?\b)?"
    r"|(?<!\d)(\d\d?) ?月(?: ?(\d\d?))?"
)

# In a file's name.
_NAMED_MONTH = r"(?P<month>[^\W\d_]{3,})"  # any word, since the months' names are slow to compile
_NAMED_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAMED_YEAR = rf"(?P<year>{YEAR})"
# report-2026-03-02.md is a job's output, so only these words may come before the date.
_NOTE_WORD = "daily|day|diary|journal|log|memory|notes?"
_NAME_START = rf"(?i)(?:^|/)(?:(?:{_NOTE_WORD})[-_ ]){{0,2}}"
_NAME_END = rf"(?!\d)(?:[^/]*|/(?:(?:{_NOTE_WORD}|index|session)[-_ ]?){{1,2}}\.md)$"  # also DATE/log.md
# A folder of daily notes is named for that, for their age or for a period, and never for a subject.
_NOTES_FOLDER = lazy(
    rf"(?i)(?:dailies|days|diaries|journals|logs|memories|{_NOTE_WORD}|sessions?|episodes|episodic|raw"
    r"|archiv(?:e[ds]?|o)?|arquivo|old|past|history|weeks?|months?|tagebuch|notizen|di[aá]rio|notas"
    rf"|дневник|заметки|архив|日[记記志誌常]|每日|[归歸存][档檔]|记忆|{_MONTH}|[qw](?=\d)|[-_. \d年月日])+"
)
_NAME_SPELLINGS = [
    lazy(_NAME_START + spelling + _NAME_END)
    for spelling in (
        rf"{_NAMED_YEAR}[-_./ –‑年](?P<month>\d\d?)[-_./ –‑月](?P<day>\d\d?)",
        rf"{_NAMED_YEAR}[-_]?(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"{_NAMED_YEAR}/(?P<month>\d\d)-(?P<day>\d\d)",
        rf"(?P<day>\d\d?)[-_.](?P<month>\d\d?)[-_.]{_NAMED_YEAR}",
        rf"(?P<month>\d\d?)[-_.](?P<day>\d\d?)[-_.]{_NAMED_YEAR}",  # only where the day cannot be first
        rf"{_NAMED_DAY}[-_. ]{{0,2}}{_NAMED_MONTH}[-_., ]{{0,2}}{_NAMED_YEAR}",
        rf"{_NAMED_MONTH}[-_. ]{_NAMED_DAY}[-_., ]{{1,2}}{_NAMED_YEAR}",
        rf"{_NAMED_YEAR}[-_. ]{_NAMED_MONTH}[-_. ]{_NAMED_DAY}",
    )
]

# In a stamp: a line that only says when its file was last changed.
_MAX_STAMP_CHARS = 120
_STAMP_HINTS = ("updat", "modif", "更新", "ktualisier", "обновл", "tualiza", "stand")
_STAMP_LABEL = lazy(
    r"[\W_]*(?:(?:last[ _-]?)?(?:updated?|modified)(?:[ _-]?at)?"
    r"|(?:最后|最後|最近|上次)?更新(?:时间|時間|日期|于)?"
    r"|stand|(?:zuletzt )?aktualisiert|letzte aktualisierung|обновлено|последнее обновление"
    r"|a[c]?tualizado|[uú]ltima a[c]?tualiza\w+)"
)
_FRONT_MATTER_KEY = lazy(r"\s*(?:date|timestamp|lastmod|(?:last[ _-]?)?(?:creat|edit|sync|access|chang)\w*):")
_MONTH_OR_DAY = rf"{_MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_STAMP_DATE = lazy(
    rf"\d{{4}}[-/.年] ?\d|(?<![\d.])\d\d?[-/.]\d\d?[-/.]\d\d(?!\.\d)|\d月\d|\d\W* (?:de )?(?:{_MONTH_OR_DAY})"
    rf"|(?:{_MONTH_OR_DAY})\.? \d|\d,? \d{{4}}"
)
_PART_OF_A_DATE = lazy(
    rf"{_MONTH_OR_DAY}|on|at|[ap]m|em|um|de|uhr|г|года|st|nd|rd|th|[tz]|utc|gmt|msk|wib|[a-z][a-z]?[sd]t|[cepm]e?t"
    r"|sgt|hkt|ict|[年月日时分周星期一二三四五六上下午北京间]+"
)
_WORD = lazy(r"[^\W\d_]+")
_TIME_ZONE = lazy(r"\b(?:africa|america|asia|australia|europe)/\w+")


class Period(NamedTuple):
    """A day or a month. A part that was not given is 0."""

    year: int
    month: int
    day: int

    def holds(self, day: date) -> bool:
        return self.month == day.month and self.year in (0, day.year) and self.day in (0, day.day)


def period_in(query: str) -> Period | None:
    """Return the first day or month that a query names: 2026-03-02, "2 March", "in March 2026", 3月2日."""
    if day := has_year(query) and next(filter(None, map(date_of, NUMERIC_DATE().finditer(query))), None):
        return Period(day.year, day.month, day.day)
    year = int(named[0]) if (named := re.search(YEAR, query)) else 0
    for found in _DAY_AND_MONTH().finditer(query):
        number, name = int(found[1] or found[3] or found[5] or 0), found[2]
        # "May I set it?" names no month.
        if not name or number or year or len(name) > len("march") or (name.istitle() and found.start()):
            return Period(year, month_number(name) or 0 if name else int(found[4]), number)
    return None


def month_number(word: str) -> int | None:
    """Return 1 to 12 if the word can name a month. Some, such as "may" and "set", are other words too."""
    match = _NUMBERED_MONTH().fullmatch(word.lower())
    return match.lastindex if match else None


def has_year(text: str) -> bool:
    return bool(re.search(YEAR, text))


def with_iso_dates(text: str, is_month: Callable[[str], bool]) -> str:
    """Rewrite each date such as "3 May 2026" as 2026-05-03. `is_month` confirms a lower-case month's name."""

    def iso(found: re.Match[str]) -> str:
        name, day = found["month"].lower(), found["day"] or found["late_day"]
        month = month_number(name)
        return f"{found['year']}-{month:02}-{day:0>2}" if day and month and is_month(name) else found[0]

    return _SPELT_DATE().sub(iso, text) if has_year(text) else text


def date_of(found: re.Match[str]) -> date | None:
    """Return the day that a match of `NUMERIC_DATE` names, or None if it has no year or is no real date."""
    with suppress(ValueError):
        if found["year"]:
            return date(int(found["year"]), int(found["month"]), int(found["day"]))
        if found["last"]:
            day, month = int(found["first"]), int(found["second"])
            return date(int(found["last"]), *((month, day) if month <= 12 else (day, month)))
    return None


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
        for spelling in _NAME_SPELLINGS:
            if match := spelling().search(path):
                with suppress(ValueError):
                    month = month_number(match["month"]) or int(match["month"])
                    return date(int(match["year"]), month, int(match["day"]))
    return None


def is_note_name(path: str) -> bool:
    name = path.rpartition("/")[2]
    return is_markdown(name) and (is_iso_name(name) or day_of(path) is not None)


def is_notes_folder(name: str) -> bool:
    """Return whether a folder's name, such as `daily`, `archive` or `2026-03`, suggests daily notes."""
    return bool(_NOTES_FOLDER().fullmatch(name))


def is_stamp(line: str, *, in_front_matter: bool = False) -> bool:
    """Return whether a line is only a label such as "Last updated" and a date."""
    if len(line) > _MAX_STAMP_CHARS:
        return False
    text = line.lower()
    label = _STAMP_LABEL().match(text) if mentions(text, _STAMP_HINTS) else None
    if not label and in_front_matter:
        label = _FRONT_MATTER_KEY().match(text)
    if not label:
        return False
    value = _TIME_ZONE().sub("", text[label.end() :])
    return bool(_STAMP_DATE().search(value)) and all(map(_PART_OF_A_DATE().fullmatch, _WORD().findall(value)))
