"""The records of MEMORY.md that could go to make room, the least worth first."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from nightkeep.dream.tidy.keeping import MUST_KEEP, is_rule, is_under_lasting_title, is_vital, names_somebody
from nightkeep.dream.tidy.page import Page
from nightkeep.markdown.document import Entry
from nightkeep.markdown.inline import links_in
from nightkeep.markdown.promotions import PROMOTION_MARKER
from nightkeep.review.proposal import Proposal

NO_ROOM = "no room"
_PASSING = 0.15


def by_worth(page: Page) -> Iterator[Proposal]:
    sections: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for record in page.records:
        sections[record[0].headings] += record
    section_worth = {headings: fmean(map(page.worth, entries)) for headings, entries in sections.items()}
    profiles = {
        headings
        for headings, entries in sections.items()
        if page.titles_of(entries[0]) and any(names_somebody(page, entry) for entry in entries)
    }
    ranked = []
    for record in page.records:
        headings = record[0].headings
        if headings in profiles or any(_stays(page, entry) for entry in record):
            continue
        # Half of its rank is its section's: a terse line among rules is a rule too.
        worth = (max(map(page.worth, record)) + section_worth[headings]) / 2
        if any(link.kind != "mention" for entry in record for link in links_in(entry.text)):
            ranked.append((1.0, "the rest matters more, though it leads to another file", record))
        elif worth < _PASSING:
            ranked.append((worth, "it reads as news, not as a lasting fact", record))
        else:
            ranked.append((worth, "it may last, but the rest matters more", record))
    for _, why, record in sorted(ranked, key=lambda each: each[0]):
        yield from page.propose(record, NO_ROOM, why)


def _stays(page: Page, entry: Entry) -> bool:
    """Each promotion was rated as one to keep, so that rating alone does not spare it."""
    is_must_keep = page.worth(entry) >= MUST_KEEP and not PROMOTION_MARKER.search(entry.text)
    return (
        is_must_keep or is_rule(page, entry) or is_under_lasting_title(page, entry) or is_vital(page, entry)
    )
