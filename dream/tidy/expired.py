"""Entries that held only until a time that has passed."""

import re
from collections.abc import Iterator

from nightkeep.dream.expiry import End, end_of
from nightkeep.dream.statements import Statement
from nightkeep.dream.tidy.keeping import is_rule, is_under_lasting_title, must_stay
from nightkeep.dream.tidy.page import Page
from nightkeep.dream.tidy.records import days_in
from nightkeep.markdown.document import Entry
from nightkeep.review.proposal import Proposal
from nightkeep.text.dates import has_year
from nightkeep.text.prose import sentences
from nightkeep.text.words import wording

_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_CLAUSE_END = re.compile(r"[;；，→—]|,(?! ?\d)| - |\. [A-ZÀ-ÞА-Я]")
# The days after which an end without a whole date has surely come: "until Friday", and "until Easter".
_WEEKDAY_DAYS, _YEAR_DAYS = 14, 366


def expired(page: Page) -> Iterator[Proposal]:
    for said, entry in page.simple.items():
        if entry.line not in page.claimed and (why := _why_over(page, said, entry)):
            yield from page.propose([entry], "expired", why)


def _why_over(page: Page, said: Statement, entry: Entry) -> str:
    days, parts = days_in(said.body), sentences(said.body)
    # A second sentence, or a later date, may still hold.
    if len(parts) != 1 or any(day >= page.today for day in days):
        return ""
    text = _ASIDE.sub("", parts[0])
    end = end_of(text, None, page.cues)
    if end and end.is_bound:
        return _why_ended(page, text, end, entry)
    is_ahead = page.cues.read(text).has("passing", "unsettled") or said.mood == "passing"
    if not (days and is_ahead) or must_stay(page, entry):
        return ""
    written = page.ages.there_by(page.first_line(entry))
    end = end_of(text, written, page.cues)
    return f"it looked ahead to {end.day}, on {written}" if end and end.day else ""


def _why_ended(page: Page, text: str, end: End, entry: Entry) -> str:
    # "Lived in Leeds until 2019" tells the past, and "until May, then the front door" what holds now.
    reading, after_subject = page.cues.read(text), page.cues.read(text.partition(" ")[2])
    is_past_tense = reading.has("event", "work") or after_subject.opens_with("event")
    if is_past_tense or reading.has("personal", "life") or _CLAUSE_END.search(text.rstrip(";； ")):
        return ""
    if end.day:
        return f"it held only until {end.day}" if end.day < page.today else ""
    # In a rule, "not before Monday" may mean every week.
    if has_year(end.words) or is_rule(page, entry) or is_under_lasting_title(page, entry):
        return ""
    if not (written := page.ages.there_by(page.first_line(entry))):
        return ""
    kinds = page.cues.kinds_in(end.words)
    is_weekday = wording(end.words).values and "moment" in kinds and not re.search(r"\d", end.words)
    is_over = (page.today - written).days > (_WEEKDAY_DAYS if is_weekday else _YEAR_DAYS)
    return f'it held only for a while ("{end.words}"), and was there by {written}' if is_over else ""
