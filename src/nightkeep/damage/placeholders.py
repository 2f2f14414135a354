"""A placeholder: a run of entries gave way to one line that has none of their words."""

import re
from collections.abc import Callable, Iterator

from nightkeep.damage.changed_lines import ChangedLines, Gap, Line
from nightkeep.delta.information import is_aside, terms_in
from nightkeep.delta.statements import FEW, Statement, bare_words, entry_count
from nightkeep.text.similarity import size_in_words
from nightkeep.text.words import names_in

_MARKER = re.compile(r"<!-- ?[\w-]+:\S+( \S+)? ?-->")  # a tool's note of where the entry below came from
_MOST_WORDS = 14
# Among more new lines than these, in its place and in the whole file, a line is part of a new text.
_MOST_NEIGHBOURS = 6
_MOST_NEW_LINES = 40


def placeholders(
    lines: ChangedLines, is_gone: Callable[[Statement], bool]
) -> Iterator[tuple[Line, list[Statement]]]:
    """Yield each placeholder, with the statements that it stands for."""
    if len(lines.came) > _MOST_NEW_LINES:
        return
    for went, came in lines.gaps:
        gap = Gap(went, [line for line in came if bare_words(line.text)])
        for line in gap.came if len(gap.came) <= _MOST_NEIGHBOURS + 1 else ():
            least = _least_run(line, gap)
            if least is None or least > len(went):
                continue
            gone = [old.statement for old in went if old.statement and is_gone(old.statement)]
            run = list(dict.fromkeys(gone))
            # A long code block, or an item with many children, is a run too.
            if max(entry_count(run), sum(item.is_entry for item in gone) // 2) >= least:
                yield line, run


def _least_run(line: Line, gap: Gap) -> int | None:
    """Return how many lost entries make it a placeholder: the less it looks like an entry, the fewer."""
    text, is_alone = bare_words(line.text), len(gap.came) == 1
    terms = terms_in(text)
    if size_in_words(terms) > _MOST_WORDS or _MARKER.fullmatch(text):
        return None
    if is_aside(text):
        trails_off = "..." in text or "…" in text
        return 1 if trails_off and (is_alone or not text[0].isalnum()) else 2 if is_alone else FEW + 1
    if not is_alone or "|" in text or any(name.isalpha() for name in names_in(text) if not text.istitle()):
        return None
    their_terms = frozenset().union(*(terms_in(old.text) for old in gap.went))
    if terms and terms <= their_terms and len(gap.went) <= 2 * FEW:  # a long run has most common words
        return None
    block = line.statement and line.statement.block
    is_item = block and block.opens_item and block.line == line.number
    were_items = all(
        old.statement.block.depth for old in gap.went if old.statement and old.statement.is_entry
    )
    return 2 if were_items and not is_item and not line.text.startswith("#") else FEW + 1
