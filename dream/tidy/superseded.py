"""Entries that a later one surely corrects: the same sentence, beside it, with a word such as "now"."""

from collections.abc import Iterator

from nightkeep.dream.tidy.page import Page
from nightkeep.dream.withdrawal import LaterStatements, corrects
from nightkeep.lint.notes import MIN_REPEATS
from nightkeep.review.proposal import Proposal
from nightkeep.text.templates import find_templates


def superseded(page: Page) -> Iterator[Proposal]:
    changes = [said for said in page.simple if said.reports_change]
    if not changes:
        return
    later, places = LaterStatements(changes), {said.titles for said in changes}
    # Many lines that differ only in their numbers are readings, of which none corrects another.
    series = find_templates([said.raw for said in page.simple], MIN_REPEATS)
    logged = {index for indexes in series.values() for index in indexes}
    for index, (old, entry) in enumerate(page.simple.items()):
        if index in logged or old.titles not in places:
            continue
        for new in later.superseding(old, old):
            if new.titles == old.titles and new.place > old.place and corrects(new, old.claim):
                why = f"line {new.place.line} corrects it"
                yield from page.propose([entry], "superseded", why, evidence=[page.simple[new]])
                break
