"""A placeholder: a run of entries gave way to one line that has none of their words."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from nightkeep.damage.changed_lines import ChangedLines, Gap, Line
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

# The less a line looks like an entry, the fewer lost entries make it a placeholder.
_Look = Literal["dots", "aside", "unlike", "aside among others", "entry"]
_LEAST_RUN: dict[_Look, int] = {
    "dots": 1,
    "aside": 2,
    "unlike": 2,
    "aside among others": FEW,
    "entry": FEW,
}


class Placeholder(NamedTuple):
    line: Line
    run: list[Statement]  # what it stands for
    may_be_a_fact: bool  # it looks like the entries around it, so it is never deleted


def placeholders(
    lines: ChangedLines, is_gone: Callable[[Statement], bool], is_stated: Callable[[str], bool]
) -> Iterator[Placeholder]:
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
        gap = Gap(went, [line for line in (*came, *near) if bare_words(line.text)], start)
        for line in gap.came if len(gap.came) <= _MOST_NEIGHBOURS + 1 else ():
            look = _look_of(line, gap)
            # One plain line in place of the whole file is a write that was meant as an append.
            if (
                look is None
                or _LEAST_RUN[look] > len(went)
                or (look in ("unlike", "entry") and not keeps_an_entry)
            ):
                continue
            gone = [old.statement for old in went if old.statement and is_gone(old.statement)]
            code = [
                old.statement for old in went if _is_code(old) and old.statement and not is_stated(old.text)
            ]
            run = list(dict.fromkeys([*gone, *code]))
            # An item with many children is a run too, and so are lines of code.
            if max(entry_count(run), sum(item.is_entry for item in gone) // 2, len(code)) >= _LEAST_RUN[look]:
                yield Placeholder(line, run, look == "entry")


def _is_code(line: Line) -> bool:
    return line.statement is not None and line.statement.block.kind == "code" and "```" not in line.text


def _look_of(line: Line, gap: Gap) -> _Look | None:
    """Return how it looks beside the entries that went, or None if it can be no placeholder."""
    text, is_alone = bare_words(line.text), len(gap.came) == 1
    terms = terms_in(text)
    if size_in_words(terms) > _MOST_WORDS or _MARKER().fullmatch(text):
        return None
    if any(link.kind != "mention" for link in links_in(text)):  # it says where they went
        return None
    if (terms and terms <= NEGATIONS) or all("[ ]" in old.text for old in gap.went):  # a list is done with
        return None
    if any(coverage(terms_in(old.text), terms) > 0.6 for old in gap.went):  # it is one of them, changed
        return None
    if is_aside(text) or (_is_code(line) and line.text.lstrip().startswith(("# ", "// "))):
        trails_off = ("..." in text or "…" in text) and (is_alone or not text[0].isalnum())
        return "dots" if trails_off else "aside" if is_alone else "aside among others"
    # German nouns, and the words of a title, only look like names.
    has_name = (
        not text.istitle() and language_of(tokens(text)) != "german" and any(map(str.isalpha, names_in(text)))
    )
    their_terms = frozenset().union(*(terms_in(old.text) for old in gap.went))
    # Such a line condenses them, though any long run has most common words.
    has_their_words = len(terms & their_terms) * 2 > len(terms) and len(gap.went) <= 2 * FEW
    if (
        not is_alone
        or _is_code(line)
        or "|" in line.text
        or line.text.startswith("#")
        or has_name
        or has_their_words
    ):
        return None
    theirs = [old for old in gap.went if old.statement and old.statement.is_entry]
    is_item = without_list_marker(line.text) != line.text.strip()
    is_unlisted = not is_item and all(old.statement and old.statement.block.depth for old in theirs)
    is_lower_case = text[0].islower() and not any(old.plain[:1].islower() for old in theirs)
    return "unlike" if is_unlisted or (is_lower_case and len(theirs) >= FEW) else "entry"
