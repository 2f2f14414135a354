"""Lines that only say when a file was last changed. One word more, and such a line is a fact."""

from __future__ import annotations

from nightkeep.text.months import MONTH
from nightkeep.text.strings import lazy, mentions

_MAX_CHARS = 120
_HINTS = ("updat", "modif", "更新", "ktualisier", "обновл", "tualiza", "stand")
_LABEL = lazy(
    r"[\W_]*(?:(?:last[ _-]?)?(?:updated?|modified)(?:[ _-]?at)?"
    r"|(?:最后|最後|最近|上次)?更新(?:时间|時間|日期|于)?"
    r"|stand|(?:zuletzt )?aktualisiert|letzte aktualisierung|обновлено|последнее обновление"
    r"|a[c]?tualizado|[uú]ltima a[c]?tualiza\w+)"
)
_FRONT_MATTER_KEY = lazy(r"\s*(?:date|timestamp|lastmod|(?:last[ _-]?)?(?:creat|edit|sync|access|chang)\w*):")
_MONTH_OR_DAY = rf"{MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_DATE = lazy(
    rf"\d{{4}}[-/.年] ?\d|(?<![\d.])\d\d?[-/.]\d\d?[-/.]\d\d(?!\.\d)|\d月\d|\d\W* (?:de )?(?:{_MONTH_OR_DAY})"
    rf"|(?:{_MONTH_OR_DAY})\.? \d|\d,? \d{{4}}"
)
_PART_OF_A_DATE = lazy(
    rf"{_MONTH_OR_DAY}|on|at|[ap]m|em|um|de|uhr|г|года|st|nd|rd|th|[tz]|utc|gmt|msk|wib|[a-z][a-z]?[sd]t|[cepm]e?t"
    r"|sgt|hkt|ict|[年月日时分周星期一二三四五六上下午北京间]+"
)
_WORD = lazy(r"[^\W\d_]+")
_TIME_ZONE = lazy(r"\b(?:africa|america|asia|australia|europe)/\w+")


def is_stamp(line: str, *, in_front_matter: bool = False) -> bool:
    """Return whether a line is only a label such as "Last updated" and a date."""
    if len(line) > _MAX_CHARS:
        return False
    text = line.lower()
    label = _LABEL().match(text) if mentions(text, _HINTS) else None
    if not label and in_front_matter:
        label = _FRONT_MATTER_KEY().match(text)
    if not label:
        return False
    value = _TIME_ZONE().sub("", text[label.end() :])
    return bool(_DATE().search(value)) and all(map(_PART_OF_A_DATE().fullmatch, _WORD().findall(value)))
