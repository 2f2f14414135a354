"""Faults that come with time: entries that have expired, logs of past work, and words such as "yesterday"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from statistics import fmean

from nightkeep.dream.endings import End, end_of
from nightkeep.dream.ranker import STATED
from nightkeep.dream.statements import Statement
from nightkeep.dream.tidy.page import Page, Record, days_in, opening_day, row_day
from nightkeep.markdown.document import Entry
from nightkeep.markdown.inline import PROMOTION_MARKER
from nightkeep.review.proposal import Proposal
from nightkeep.review.targets import wording_of
from nightkeep.text.dates import has_year, is_stamp
from nightkeep.text.prose import is_balanced, sentences
from nightkeep.text.strings import lazy
from nightkeep.text.words import wording

_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_CLAUSE_END = re.compile(r"[;；，→—]|,(?! ?\d)| - |\. [A-ZÀ-ÞА-Я]")
# The days after which an end without a whole date has surely come: "until Friday", and "until Easter".
_WEEKDAY_DAYS, _YEAR_DAYS = 14, 366

# For logs.
_FRESH_DAYS = 2  # the agent may still be at work on these
_OPEN_DAYS = 14  # and at what stands under "Next steps"
_LEAST_SERIES = 3
_PASSING = 0.25  # the most durability that a line of a log has
_SOME, _MOST = 0.25, 0.5  # of a section's entries, which report work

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


def expired(page: Page) -> Iterator[Proposal]:
    """Yield a proposal for each entry that held only until a time that has passed."""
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
    if not (days and is_ahead) or page.must_stay(entry):
        return ""
    written = page.ages.there_by(entry)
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
    if has_year(end.words) or page.is_lasting(entry):
        return ""
    if not (written := page.ages.there_by(entry)):
        return ""
    kinds = page.cues.kinds_in(end.words)
    is_weekday = wording(end.words).values and "moment" in kinds and not re.search(r"\d", end.words)
    is_over = (page.today - written).days > (_WEEKDAY_DAYS if is_weekday else _YEAR_DAYS)
    return f'it held only for a while ("{end.words}"), and was there by {written}' if is_over else ""


def logs(page: Page) -> Iterator[Proposal]:
    """Yield a proposal for each section that tells what was done on some day, without its rules."""
    for _, group in groupby(page.records, lambda record: record[0].nodes[0].parent):
        section = list(group)
        for find in (_promoted, _under_a_date, _with_own_dates, _dated_by_git):
            why, records = find(page, section)
            going = [record for record in records if all(_may_go(page, entry) for entry in record)]
            yield from page.retire_in_parts(going, "log", why)


def _promoted(page: Page, section: list[Record]) -> tuple[str, list[Record]]:
    why = "the agent's dreaming copied it from one day's note, and it states nothing lasting"
    return why, [record for record in section if page.is_promoted_by_agent(record[0])]


def _under_a_date(page: Page, section: list[Record]) -> tuple[str, list[Record]]:
    """A heading that opens with a date is a diary's. "Backups (3 May)" only says when it changed."""
    titles = page.titles_of(section[0][0])
    dated = next((one for one in reversed(titles) if days_in(one.words)), None)
    if dated is None or not _is_past(page, day := max(days_in(dated.words))):
        return "", []
    why, entries = f"its section is a log of {day}", [entry for record in section for entry in record]
    if opening_day(dated.words):
        is_log_title = dated.mood == "log" or (dated.is_bare and dated.mood == "plain")
        return why, section if is_log_title or _share_of_reports(page, entries) >= _SOME else []
    if dated.is_bare and dated.mood == "log":
        return why, section
    # Parts such as "Goal", "Problem" and "Result" tell the story of that day's job. A table is its outcome.
    is_stale = titles[-1].mood == "passing" and (page.today - day).days > _OPEN_DAYS
    if titles[-1] != dated and titles[-1].is_bare and (titles[-1].mood == "log" or is_stale):
        return why, [record for record in section if record[-1].kind != "row"]
    deeds = [record for record in section if _tells_a_deed(page, record[0])]
    return why, deeds if len(deeds) >= max(2, _MOST * len(section)) else []


def _with_own_dates(page: Page, section: list[Record]) -> tuple[str, list[Record]]:
    """Birthdays, measurements and holidays are listed by date too, so a series must tell of work."""
    dated = {record: day for record in section if (day := _own_day(record[0]))}
    entries = [record[0] for record in dated]
    is_series = len(dated) >= _LEAST_SERIES and (
        _is_titled_as_log(page, entries[0]) or _share_of_reports(page, entries) >= _SOME
    )
    if not is_series:
        dated = {record: day for record in section if (day := _day_of_work(page, record))}
    past = {record: day for record, day in dated.items() if _is_past(page, day)}
    return f"it is a log of work up to {max(past.values(), default=None)}", list(past)


def _dated_by_git(page: Page, section: list[Record]) -> tuple[str, list[Record]]:
    """A list of deeds under a heading such as "Recent changes" is a log, though it names no day."""
    if not any(title.mood == "log" for title in page.titles_of(section[0][0])[-1:]):
        return "", []
    deeds = [record for record in section if _tells_a_deed(page, record[0])]
    if len(deeds) < max(_LEAST_SERIES, _MOST * len(section)):
        return "", []
    days = {record: page.ages.there_by(record[0]) for record in deeds}
    past = {record: day for record, day in days.items() if day and _is_past(page, day)}
    return f"it is a log of work that was done by {max(past.values(), default=None)}", list(past)


def _own_day(entry: Entry) -> date | None:
    return (
        row_day(entry) if entry.kind == "row" else opening_day(entry.text) if entry.kind == "text" else None
    )


def _day_of_work(page: Page, record: Record) -> date | None:
    """Return the date in an entry that says only what was done then."""
    entry, text = record[0], page.text_of(record[0])
    if len(record) > 1 or not (days := days_in(text)) or len(sentences(text)) > 2:
        return None
    is_report = _tells_a_deed(page, entry) and (_own_day(entry) or page.cues.read(text).has("work"))
    # "Moved to the new host on 3 May" also says how things are now.
    return max(days) if is_report and not page.cues.read(text).has("fact", "default", "switching") else None


def _is_titled_as_log(page: Page, entry: Entry) -> bool:
    """Return whether its heading, or its table's header, has a word such as "Events" or "Changes"."""
    siblings = entry.nodes[0].parent.children if entry.nodes[0].parent else []
    headers = [node.block.text for node in siblings if node.block.kind == "header-row"]
    is_in_header = any("log_title" in page.cues.kinds_in(text) for text in headers)
    return is_in_header or any(title.mood == "log" for title in page.titles_of(entry)[-1:])


def _is_past(page: Page, day: date) -> bool:
    return (page.today - day).days > _FRESH_DAYS


def _tells_a_deed(page: Page, entry: Entry) -> bool:
    return any(one.reading.opens_with("event") for one in page.statements_of(entry)[:1])


def _share_of_reports(page: Page, entries: list[Entry]) -> float:
    return fmean(page.says(entry, "event", "work") for entry in entries)


def _may_go(page: Page, entry: Entry) -> bool:
    if page.is_promoted_by_agent(entry):  # a machine chose it, where somebody chose the others
        return page.worth(entry) < (_PASSING if page.is_rule(entry) else STATED)
    is_open_task, is_signed_stamp = "[ ]" in entry.text, is_stamp(page.text_of(entry).partition(" by ")[0])
    is_lasting = any(one.reading.has("life", "decision") for one in page.statements_of(entry))
    if is_open_task or is_signed_stamp or is_lasting or page.must_stay(entry):
        return False
    return page.worth(entry) <= _PASSING


def relative_dates(page: Page) -> Iterator[Proposal]:
    """Yield a `replace` for "yesterday" or "next Friday", which is another day each time that it is read."""
    for entry in page.document.entries if _RELATIVE().search(page.document.text) else ():
        text = wording_of(entry)
        found = list(_RELATIVE().finditer(text))
        is_plain = entry.kind == "text" and entry.line == entry.end and not entry.blocks[0].quoted
        if len(found) != 1 or not is_plain or not is_balanced(text[: found[0].start()]):
            continue
        # A promotion was written before its commit, and a date nearby may be the day that is meant.
        is_copied = page.is_promoted_by_agent(entry) or PROMOTION_MARKER.search(entry.text)
        if is_copied or any(map(days_in, [text, *entry.headings[-1:]])):
            continue
        is_habit = page.cues.read(text).has("recurring", "instruction", "supposing")
        if is_habit or page.is_lasting(entry):
            continue
        [phrase] = found
        written = page.ages.written_on(entry, phrase[0])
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
