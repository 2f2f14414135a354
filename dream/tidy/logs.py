"""Dated logs: what was done on some day, which belongs in that day's note."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby

from nightkeep.dream.ranker import STATED
from nightkeep.dream.tidy.keeping import is_rule, must_stay
from nightkeep.dream.tidy.page import Page
from nightkeep.dream.tidy.records import Record, days_in, opening_day, row_day
from nightkeep.markdown.document import Entry
from nightkeep.review.proposal import Proposal
from nightkeep.text.dates import is_stamp
from nightkeep.text.prose import sentences

_FRESH_DAYS = 2  # the agent may still be at work on these
_OPEN_DAYS = 14  # and at what stands under "Next steps"
_LEAST_SERIES = 3
_PASSING = 0.25  # the most durability that a line of a log has
_SOME, _MOST = 0.25, 0.5  # of a section's entries, which report work


def logs(page: Page) -> Iterator[Proposal]:
    """Yield a proposal for each section, without the rules and lessons in it."""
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
    is_log_title = dated.mood == "log" or (dated.is_bare and dated.mood == "plain")
    if opening_day(dated.words):
        return why, section if is_log_title or _share_of_reports(page, entries) >= _SOME else []
    if dated.is_bare and is_log_title and (dated.mood == "log" or _share_of_reports(page, entries) >= _SOME):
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
    days = {record: page.ages.there_by(page.first_line(record[0])) for record in deeds}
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
    reports = (
        any(page.cues.read(one.own_text).has("event", "work") for one in page.statements_of(entry))
        for entry in entries
    )
    return sum(reports) / len(entries)


def _may_go(page: Page, entry: Entry) -> bool:
    if page.is_promoted_by_agent(entry):  # a machine chose it, where somebody chose the others
        return page.worth(entry) < (_PASSING if is_rule(page, entry) else STATED)
    is_open_task, is_signed_stamp = "[ ]" in entry.text, is_stamp(page.text_of(entry).partition(" by ")[0])
    is_lasting = any(one.reading.has("life", "decision") for one in page.statements_of(entry))
    if is_open_task or is_signed_stamp or is_lasting or must_stay(page, entry):
        return False
    return page.worth(entry) <= _PASSING
