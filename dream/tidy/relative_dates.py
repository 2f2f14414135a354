"""Entries that say "yesterday" or "next Friday", which means another day each time that it is read."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from nightkeep.dream.tidy.keeping import is_rule, is_under_lasting_title
from nightkeep.dream.tidy.page import Page
from nightkeep.dream.tidy.records import days_in
from nightkeep.markdown.promotions import PROMOTION_MARKER
from nightkeep.review.proposal import Proposal
from nightkeep.review.targets import one_line
from nightkeep.text.prose import is_balanced
from nightkeep.text.strings import lazy

# "Today" is mostly "these days". German "morgen" and Spanish "mañana" are also the morning.
_OFFSETS = dict.fromkeys(["yesterday", "gestern", "ayer", "ontem", "вчера", "昨天", "昨日"], -1)
_OFFSETS |= dict.fromkeys(["tomorrow", "amanhã", "завтра", "明天"], 1)
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_RELATIVE = lazy(
    r"(?i)(?<![a-zа-я/_-])(?<!day before )(?<!day after )(?<!\bthe )(?<!antes de )(?<!depois de )"
    rf"(?:(?P<word>{'|'.join(_OFFSETS)})|(?a:(?P<way>next|last) (?P<weekday>{'|'.join(_WEEKDAYS)})))"
    r"(?![a-zа-я'’/_-]| of | (?:morning|afternoon|evening|night))"
)
_PREPOSITION = lazy(r"(?i)(?:\b(?:of|by|for|from|on|since|than|till|to|until|before|after|due)|[:(]) ?$")


def relative_dates(page: Page) -> Iterator[Proposal]:
    for entry in page.document.entries if _RELATIVE().search(page.document.text) else ():
        text = one_line(entry)
        found = list(_RELATIVE().finditer(text))
        is_plain = entry.kind == "text" and entry.line == entry.end and not entry.blocks[0].quoted
        if len(found) != 1 or not is_plain or not is_balanced(text[: found[0].start()]):
            continue
        # A promotion was written before its commit, and a date nearby may be the day that is meant.
        is_copied = page.is_promoted_by_agent(entry) or PROMOTION_MARKER.search(entry.text)
        if is_copied or any(map(days_in, [text, *entry.headings[-1:]])):
            continue
        is_habit = page.cues.read(text).has("recurring", "instruction", "supposing")
        if is_habit or is_rule(page, entry) or is_under_lasting_title(page, entry):
            continue
        [phrase] = found
        written = page.ages.written_on(page.first_line(entry), phrase[0])
        if written and written < page.today and (day := _day_meant(phrase, written)):
            why = f'it says "{phrase[0]}", and git shows that it was written on {written}'
            yield from page.propose([entry], "relative date", why, kind="replace", text=_dated(phrase, day))


def _day_meant(phrase: re.Match[str], written: date) -> date | None:
    if phrase["word"]:
        offset = _OFFSETS.get(phrase["word"].lower())
        return written + timedelta(offset) if offset else None
    way = 1 if phrase["way"].lower() == "next" else -1
    days = way * (_WEEKDAYS.index(phrase["weekday"].lower()) - written.weekday()) % 7 or 7
    return written + timedelta(way * days) if days > 1 else None  # nobody calls tomorrow "next Friday"


def _dated(phrase: re.Match[str], day: date) -> str:
    before, after = phrase.string[: phrase.start()], phrase.string[phrase.end() :]
    is_english = phrase["way"] or phrase[0].lower() in ("yesterday", "tomorrow")
    on = "" if not is_english or _PREPOSITION().search(before) else "On " if phrase[0][0].isupper() else "on "
    return f"{before}{on}{day}{after}"
