"""A placeholder: a run of entries gave way to one line that has none of their words."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nightkeep.damage.changed_lines import ChangedLines, Line
from nightkeep.delta.information import is_aside, terms_in
from nightkeep.delta.statements import FEW, Statement, bare_words, entry_count
from nightkeep.markdown.inline import links_in
from nightkeep.text.similarity import coverage, size_in_words
from nightkeep.text.strings import lazy
from nightkeep.text.templates import without_list_marker
from nightkeep.text.words import NEGATIONS, language_of, names_in, tokens

_MARKER = lazy(r"<!-- ?[\w-]+:\S+( \S+)? ?-->")  # a tool's note of where the entry below came from
_MOST_WORDS = 14
# Among more new lines than these, in its place and in the whole file, a line is part of a new text.
_MOST_NEIGHBOURS = 6
_MOST_NEW_LINES = 40


class _Look(NamedTuple):
    least_run: int  # the less a line looks like an entry, the fewer lost entries make it a placeholder
    is_aside: bool = False
    may_be_a_fact: bool = False  # it looks like the entries around it, so it is never deleted


def placeholders(
    lines: ChangedLines, is_gone: Callable[[Statement], bool], is_stated: Callable[[str], bool]
) -> Iterator[tuple[Line, list[Statement], bool]]:
    """Yield each one, the statements that it stands for, and whether it may be a fact."""
    if len(lines.came) > _MOST_NEW_LINES:
        return
    new = {line.text for line in lines.new}
    keeps_an_entry = any(line.text in new and line.statement and line.statement.is_body for line in lines.old)
    # An aside need not stand exactly where the entries did: a heading or a new entry may be between.
    asides = [
        (place, line) for place, line in lines.inserted[:_MOST_NEW_LINES] if is_aside(bare_words(line.text))
    ]
    for went, came, start in lines.gaps:
        near = [line for place, line in asides if abs(place - start) <= _MOST_NEIGHBOURS and not came]
        worded = [line for line in (*came, *near) if bare_words(line.text)]
        for line in worded if len(worded) <= _MOST_NEIGHBOURS + 1 else ():
            look = _look_of(line, went, is_alone=len(worded) == 1)
            # One plain line in place of the whole file is a write that was meant as an append.
            if look is None or look.least_run > len(went) or not (look.is_aside or keeps_an_entry):
                continue
            gone = [old.statement for old in went if old.statement and is_gone(old.statement)]
            code = [
                old.statement for old in went if old.is_code and old.statement and not is_stated(old.text)
            ]
            run = list(dict.fromkeys([*gone, *code]))
            # An item with many children is a run too, and so are lines of code.
            if max(entry_count(run), sum(item.is_entry for item in gone) // 2, len(code)) >= look.least_run:
                yield line, run, look.may_be_a_fact


def _look_of(line: Line, went: list[Line], *, is_alone: bool) -> _Look | None:
    """Return how it looks beside the entries that went, or None if it can be no placeholder."""
    text = bare_words(line.text)
    terms = terms_in(text)
    if size_in_words(terms) > _MOST_WORDS or _MARKER().fullmatch(text):
        return None
    if any(link.kind != "mention" for link in links_in(text)):  # it says where they went
        return None
    if (terms and terms <= NEGATIONS) or all("[ ]" in old.text for old in went):  # a list is done with
        return None
    their_terms = [terms_in(old.text) for old in went]
    if any(coverage(old, terms) > 0.6 for old in their_terms):  # it is one of them, changed
        return None
    if is_aside(text) or (line.is_code and line.text.lstrip().startswith(("# ", "// "))):
        trails_off = ("..." in text or "…" in text) and (is_alone or not text[0].isalnum())
        return _Look(1 if trails_off else 2 if is_alone else FEW, is_aside=True)
    # German nouns, and the words of a title, only look like names.
    has_name = (
        not text.istitle() and language_of(tokens(text)) != "german" and any(map(str.isalpha, names_in(text)))
    )
    # Such a line condenses them, though any long run has most common words.
    has_their_words = len(terms.difference(*their_terms)) * 2 < len(terms) and len(went) <= 2 * FEW
    if not is_alone or line.is_code or "|" in line.text or line.text[0] == "#" or has_name or has_their_words:
        return None
    theirs = [old for old in went if old.statement and old.statement.is_entry]
    is_item = without_list_marker(line.text) != line.text.strip()
    is_unlisted = not is_item and all(old.statement and old.statement.block.depth for old in theirs)
    is_lower_case = text[0].islower() and not any(old.plain[:1].islower() for old in theirs)
    is_unlike = is_unlisted or (is_lower_case and len(theirs) >= FEW)
    return _Look(2) if is_unlike else _Look(FEW, may_be_a_fact=True)
