"""What an agent's own dreaming left in memory: its workings, and promotions that are no fact."""

from collections.abc import Iterator
from itertools import groupby

from nightkeep.dream.tidy.keeping import MUST_KEEP, is_rule
from nightkeep.dream.tidy.page import Page
from nightkeep.lint.rule import Subject
from nightkeep.lint.rules import promoted_junk
from nightkeep.markdown.document import Entry
from nightkeep.review.proposal import Proposal


def residue(page: Page) -> Iterator[Proposal]:
    document = page.document
    problems = promoted_junk.RULE.check(Subject(page.file, document, page.layout.snapshot))
    junk = {problem.line: problem.message for problem in problems}
    workings = page.settings.profile.residue_lines(document)
    if not junk and not workings:
        return
    whys = {}
    for entry in document.entries:
        if entry.line in junk and (entry.line in workings or not _holds_a_rule(page, entry)):
            whys[entry] = junk[entry.line]
        elif entry.kind != "comment" and all(block.line in workings for block in entry.blocks):
            whys[entry] = "the agent's dreaming left its workings here"
    for (_, why), entries in groupby(whys, lambda one: (one.headings, whys[one])):
        yield from page.retire_in_parts(((entry,) for entry in entries), "residue", why)


def _holds_a_rule(page: Page, entry: Entry) -> bool:
    """A turn of a chat may be the only place that has it."""
    return is_rule(page, entry) and page.worth(entry) >= MUST_KEEP
