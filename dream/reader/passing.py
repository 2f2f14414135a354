"""A second opinion on an entry that a reader calls a log or expired, since no other line can prove that."""

from datetime import date

from nightkeep.dream.expiry import end_of
from nightkeep.dream.light import Rater
from nightkeep.dream.statements import LASTING, Statement, read_title
from nightkeep.markdown.document import Entry
from nightkeep.review.proposal import Source
from nightkeep.review.targets import one_line
from nightkeep.text.dates import NUMERIC_DATE, has_year

_PASSING = ("event", "work", "passing", "period", "temporary")
_STANDING = ("standing", "preference", "personal", "obligation")


def may_be_passing(entry: Entry, rater: Rater, day: date) -> bool:
    """Return whether it shows some sign of a time or an event, and does not read as a plain rule."""
    cues, text = rater.cues, one_line(entry)
    above = [node.block.text for node in entry.nodes[0].ancestors]
    titles = tuple(read_title(title, cues) for title in above)
    statement = Statement(text, cues, Source("", entry.line, entry.end), day, titles)
    reading = cues.read(statement.body)
    if end_of(statement.body, None, cues):
        return True
    if reading.has(*_STANDING) and not reading.has("event"):
        return False
    if reading.has("event") or (_is_dated(text) and statement.mood != "personal"):
        return True
    if statement.mood in LASTING and not any(map(_is_dated, above)):
        return False
    return (
        reading.has(*_PASSING)
        or any(map(_is_dated, above))
        or any(title.mood in ("log", "passing") for title in statement.titles_and_label)
    )


def _is_dated(text: str) -> bool:
    return bool(has_year(text) or NUMERIC_DATE().search(text))
