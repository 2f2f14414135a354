"""Two versions of a file as the places where their lines differ, and the marks of an accident there."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import NamedTuple, Protocol

from nightkeep.delta.diff import Delta
from nightkeep.delta.information import is_aside, terms_in
from nightkeep.delta.statements import FEW, Statement, bare_words, entry_count
from nightkeep.markdown.document import DELIMITER, Document
from nightkeep.markdown.inline import links_in, without_markup
from nightkeep.markdown.splice import line_numbers
from nightkeep.secrets import find_secrets
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.prose import without_list_marker
from nightkeep.text.similarity import align, coverage, is_subsequence, size_in_words, unmatched_runs
from nightkeep.text.strings import lazy, one_line, squash
from nightkeep.text.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    UNSPACED,
    is_unspaced,
    language_of,
    names_in,
    tokens,
)

MANY = 3  # lines with the same mark, which one line alone may have by chance

# All but ASCII, less "?".
_NOT_KEPT = lazy(r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|[^!->@-~]")
_UNREADABLE = lazy(r"[\ufffd\udc80-\udcff]|\\x[89a-fA-F][0-9a-fA-F]|\\[uU][0-9a-fA-F]{4}")

# A date is matched so as to be kept: agents do take the dates off their entries on purpose.
_VALUE = lazy(rf"({ISO_DATE})|`[^`]*`|\$(?:\{{[^{{}}]*\}}|\([^()]*\)|\w+)?|https?://[^\s)]+|\d+")
_HOLE = lazy(r"[^\s|]  +[^\s|]|\w [,.;](?: |$)|\(\s*\)")
_COUNTED = lazy(rf"\d[{UNSPACED}]")
_LIST_NUMBER = lazy(r"^\s*(?:\d{1,9}[.)]\s)?")

# What a tool puts where it cut: dots, a note in brackets, or the remains of half a character.
_TRAILER = lazy(
    r" ?(?:\.\.\.|…)(?: ?[\[(][^\[\]()]{0,60}[\])])?$| ?\[[^\[\]]{0,60}\]$|[\ufffd\udc80-\udcff]{1,3}$"
)
_ENDS_A_SENTENCE = tuple(".!?。！？")
_ENDS_A_CLAUSE = (*_ENDS_A_SENTENCE, *";；)]）】」”|")
_STARTS_A_CLAUSE = tuple(".!?;:,。！？；：，、([（【—–-|→·#<")
_BRACKETS = (("(", ")"), ("（", "）"), ("[", "]"))
_LINES_WITH_ONE_START = 200  # more than this are not searched, which keeps the time linear

_SOURCE_MARKER = lazy(r"<!-- ?[\w-]+:\S+( \S+)? ?-->")  # a tool's note of where the entry below came from
_MOST_WORDS = 14
# Among more new lines than these, in its place and in the whole file, a line is part of a new text.
_MOST_NEIGHBOURS = 6
_MOST_NEW_LINES = 40


class Line(NamedTuple):
    number: int
    text: str
    statement: Statement | None

    @property
    def is_code(self) -> bool:
        return self.statement is not None and self.statement.block.kind == "code" and "```" not in self.text

    @property
    def plain(self) -> str:
        """Its words without markup, even markup that a cut has left open."""
        return one_line(re.sub(r"[*_`\\]", "", bare_words(self.text)))


class Pair(NamedTuple):
    """An old line, and what became of it."""

    old: Line
    new: Line

    @property
    def start(self) -> str:
        """If the line was cut, the words that are left, without what a tool put at the cut."""
        words = self.new.plain
        return words if self.old.plain.startswith(words) else _TRAILER().sub("", words)

    @property
    def rest(self) -> str:
        return self.old.plain.removeprefix(self.start)


class Gap(NamedTuple):
    """One place: the lines of lost statements that stood there, and the new lines that do now."""

    went: list[Line]
    came: list[Line]
    place: int  # the index of its start among the new lines


class Remaining(Protocol):
    """What memory still states. Text that only moved, or was condensed, leaves no damage behind."""

    @property
    def is_wipe(self) -> bool: ...

    def is_gone(self, item: Statement) -> bool: ...

    def is_stated(self, text: str) -> bool: ...


class ChangedLines:
    """Blank lines, delimiters and lines that only moved are left out. A "Last updated" line is in."""

    def __init__(self, delta: Delta, lost: list[Statement]) -> None:
        self.old, self.new = _lines(delta.old, delta.before), _lines(delta.new, delta.after)
        old_texts, new_texts = ([line.text for line in side] for side in (self.old, self.new))
        is_lost, before, after = {*lost, None}, set(old_texts), set(new_texts)
        self.gaps: list[Gap] = []
        self.inserted: list[tuple[int, Line]] = []  # new lines in the place of none, by their index in `new`
        for went, came in unmatched_runs(align(old_texts, new_texts), self.old, self.new):
            arrivals = [line for i in came if (line := self.new[i]).text not in before]
            if went:
                departures = (self.old[i] for i in went)
                lines = [line for line in departures if line.statement in is_lost and line.text not in after]
                self.gaps.append(Gap(lines, arrivals, came.start))
            else:
                self.inserted += ((came.start, line) for line in arrivals)
        self.has_lost_its_line_end = delta.old.data.endswith(b"\n") and not delta.new.data.endswith(b"\n")
        self.went = [line for gap in self.gaps for line in gap.went]
        self.came = [line for gap in self.gaps for line in gap.came]

    def in_place(self) -> Iterator[Pair]:
        """Yield the lines of each gap that has as many as it had, each with the one in its place."""
        for went, came, _ in self.gaps:
            if len(went) == len(came):
                yield from map(Pair, went, came)

    def paired_by(self, key: Callable[[str], str]) -> list[Pair]:
        """Return old and new lines with the same key, in their order."""
        waiting: dict[str, deque[Line]] = defaultdict(deque)
        for line in self.went:
            waiting[key(line.text)].append(line)
        return [Pair(olds.popleft(), new) for new in self.came if (olds := waiting.get(key(new.text)))]


def _without_redactions(pairs: Iterable[Pair]) -> list[Pair]:
    """Taking a secret out of a line may leave any mark, and must never be undone."""
    return [pair for pair in pairs if not any(find_secrets(pair.old.text))]


def _lines(document: Document, items: list[Statement]) -> list[Line]:
    by_line = {number: item for item in items for number in line_numbers([item.block])}
    return [
        Line(n, text, by_line.get(n))
        for n, text in enumerate(document.lines, 1)
        if text.strip() not in ("", DELIMITER)
    ]


# Garbled: a line keeps its ASCII, and its other characters were replaced, as by a wrong encoding.


def garbled(lines: ChangedLines) -> list[Pair]:
    if (escaped := _escaped_line_ends(lines)) or all(line.text.isascii() for line in lines.went):
        return escaped
    same_ascii = lines.paired_by(lambda text: _NOT_KEPT().sub("", text))
    replaced = [
        pair for pair in same_ascii if _share_kept([pair.old], [pair.new]) < 0.5 or _is_unreadable(pair)
    ]
    if not replaced or not (any(map(_is_proof, replaced)) or _is_wholesale(lines, replaced)):
        return []
    # A double-byte encoding swallows some ASCII too, and then only its place tells which line one was.
    known = _characters(*lines.old)
    foreign = (
        pair for pair in lines.in_place() if not pair.old.text.isascii() and _is_foreign(pair.new, known)
    )
    by_line = {pair.new.number: pair for pair in (*replaced, *foreign)}
    return [by_line[number] for number in sorted(by_line)]


def _escaped_line_ends(lines: ChangedLines) -> list[Pair]:
    """Return each new line that is several old ones, with a literal \\n between them."""
    went = {line.text: line for line in lines.went}
    return [
        Pair(olds[0]._replace(text=new.text.replace("\\n", "\n").rstrip("\n")), new)
        for new in lines.came
        if len(olds := [went[part] for part in new.text.split("\\n") if part in went]) >= MANY
    ]


def is_mended(old: str, new: set[str]) -> bool:
    """Return whether `old` was mojibake, and is one of the `new` texts once that is undone."""
    if old.isascii() or all(map(str.isascii, new)):
        return False
    from ftfy import fix_encoding

    return (fixed := fix_encoding(old)) != old and squash(without_markup(fixed)) in new


def _characters(*lines: Line) -> set[str]:
    """Return those beyond ASCII."""
    text = unicodedata.normalize("NFC", "".join(line.text for line in lines))
    return {each for each in set(text) if not each.isascii()}


def _share_kept(old: Iterable[Line], new: Iterable[Line]) -> float:
    had = _characters(*old)
    return len(had & _characters(*new)) / len(had) if had else 1


def _is_foreign(line: Line, known: set[str]) -> bool:
    characters = _characters(line)
    return len(characters - known) * 2 > len(characters) or "??" in line.text


def _has_letters(line: Line) -> bool:
    return any(map(str.isalpha, _characters(line)))


def _is_unreadable(pair: Pair) -> bool:
    return bool(_UNREADABLE().search(pair.new.text)) and not _UNREADABLE().search(pair.old.text)


def _is_proof(pair: Pair) -> bool:
    """Return whether this line alone shows it."""
    old, new = pair.old.text, pair.new.text
    if _is_unreadable(pair):
        return True
    if new.isascii():
        return new.count("?") > sum(map(old.count, "?？❓")) and not _UNREADABLE().search(old)
    return _is_mojibake(new) and not _is_mojibake(old)


def _is_wholesale(lines: ChangedLines, replaced: list[Pair]) -> bool:
    """Return whether the file's letters are others now. Plainer dashes, or fewer emoji, are only markup."""
    pairs = [pair for pair in replaced if any(map(_has_letters, pair))]
    if len(pairs) < max(MANY, sum(map(_has_letters, lines.old)) / 3):
        return False
    olds, news = zip(*pairs, strict=True)
    is_repair = any(_UNREADABLE().search(old.text) or _is_mojibake(old.text) for old in olds[:20])
    return _share_kept(olds, news) < 0.15 and not is_repair


def _is_mojibake(text: str) -> bool:
    from ftfy.badness import is_bad  # slow to import, and few edits come this far

    return is_bad(text)


# Values stripped: a line keeps every word and sign, and lacks its code, prices, links or numbers.


def stripped_values(lines: ChangedLines) -> list[Pair]:
    same_words = (pair for pair in lines.paired_by(_without_values) if _without_values(pair.old.text))
    pairs = _without_redactions(filter(_has_only_remains, same_words))
    return pairs if len(pairs) >= MANY or any(map(_shows_a_hole, pairs)) else []


def _without_values(line: str) -> str:
    """A value that stood in emphasis leaves the marks behind, so those are left out."""
    return re.sub(r"[\s*_]", "", _VALUE().sub(r"\1", _LIST_NUMBER().sub("", line)))


def _values(line: str) -> list[str]:
    matches = _VALUE().finditer(_LIST_NUMBER().sub("", line))
    return [value for match in matches if not match[1] and (value := match[0].strip("`"))]


def _has_only_remains(pair: Pair) -> bool:
    """Return whether a value went and none came. Of $1450, a shell leaves 450."""
    old, new = _values(pair.old.text), _values(pair.new.text)
    old_text, new_text = "".join(old), "".join(new)
    is_fewer = len(new) < len(old) or new_text.count("$") < old_text.count("$")
    return is_fewer and len(new_text) < len(old_text.replace("$", "")) and is_subsequence(new_text, old_text)


def _shows_a_hole(pair: Pair) -> bool:
    old, new = pair.old.text, pair.new.text
    # Chinese and Japanese have no spaces to show a hole, but a number there always belongs to its unit.
    has_lost_a_value = len(_COUNTED().findall(new)) < len(_COUNTED().findall(old)) or new.count(
        "$"
    ) < old.count("$")
    return has_lost_a_value or len(_HOLE().findall(new)) > len(_HOLE().findall(old))


# Cut off: a line is now only the start of what it was, and stops in mid-sentence.


def cut_off(lines: ChangedLines, remaining: Remaining) -> list[Pair]:
    """Return the lines that were cut. One whose rest is stated elsewhere was split or shortened, not cut."""
    shortened = [pair for pair in _shortened(lines) if not _is_wrapped_anew(pair)]
    at_the_end = [pair for pair in shortened if _ends_the_file(lines, pair)]
    is_rewrite = len(lines.came) > 4 * len(shortened)
    unfinished = [pair for pair in shortened if _is_unfinished(pair, is_rewrite=is_rewrite)]
    inside = [pair for pair in shortened if not _stops_at_a_clause(pair)]
    widths = sorted(len(new.text) for _, new in inside)
    has_one_width = any(last - first <= 1 for first, last in zip(widths, widths[MANY:], strict=False))
    suspects = inside if has_one_width else list(dict.fromkeys(unfinished + at_the_end))
    cut = [
        pair
        for pair in _without_redactions(suspects)
        if pair in at_the_end or not remaining.is_stated(pair.rest)
    ]
    if len(cut) >= MANY:  # then the others were cut by the same hand
        return shortened
    cut_widths = {len(new.text) for _, new in cut}
    cut += (
        pair for pair in _without_redactions(inside) if len(pair.new.text) in cut_widths and pair not in cut
    )
    return cut or _cut_between_lines(lines, remaining)


def _shortened(lines: ChangedLines) -> list[Pair]:
    """Return each new line that is the start of an old one, with the first such old line."""
    by_words = sorted((line.plain, line.number) for line in lines.went)
    unpaired, pairs = {line.number: line for line in lines.went}, []
    for new in lines.came:
        for start in dict.fromkeys(filter(None, (new.plain, _TRAILER().sub("", new.plain)))):
            place = bisect_left(by_words, (start, inf))
            following = by_words[place : place + _LINES_WITH_ONE_START]
            if numbers := [n for words, n in following if n in unpaired and words.startswith(start)]:
                pairs.append(Pair(unpaired.pop(min(numbers)), new))
                break
    return pairs


def _is_wrapped_anew(pair: Pair) -> bool:
    item = pair.new.statement
    if item is None or pair.new.number >= item.block.end:
        return False
    across_the_cut = tokens(pair.start)[-2:] + tokens(pair.rest)[:1]
    return " ".join(across_the_cut) in " ".join(tokens(item.words[:5000]))


def _stops_at_a_clause(pair: Pair) -> bool:
    return pair.start.endswith(_ENDS_A_CLAUSE) or pair.rest.lstrip().startswith(_STARTS_A_CLAUSE)


def _is_unfinished(pair: Pair, *, is_rewrite: bool) -> bool:
    """Dropping a line's last words is an edit, unless it leaves half a word, or a phrase or bracket open.

    Among many other new lines, only half a word or a bracket proves it.
    """
    old, new, start, rest = pair.old.text, pair.new.text, pair.start, pair.rest
    if any(new.count(a) - new.count(b) > max(0, old.count(a) - old.count(b)) for a, b in _BRACKETS):
        return True
    if any(new.count(mark) % 2 > old.count(mark) % 2 for mark in ("`", "**")):
        return True
    if _stops_at_a_clause(pair) or size_in_words(tokens(rest)) < 2:
        return False
    is_half_a_word = all(each.isalnum() and not is_unspaced(each) for each in (start[-1], rest[0]))
    trails_off = start != pair.new.plain and not pair.new.plain.endswith("]")
    is_open = start.endswith((",", "，", "、")) or (
        start[-1].isalpha() and tokens(start)[-1] in FUNCTION_WORDS
    )
    lacks_its_stop = pair.old.plain.endswith(_ENDS_A_SENTENCE)
    return is_half_a_word or (not is_rewrite and (trails_off or is_open or lacks_its_stop))


def _ends_the_file(lines: ChangedLines, pair: Pair) -> bool:
    """Return whether the file now ends with this line, and lacks what came after it, if only the line end."""
    went, came, _ = lines.gaps[-1]
    if pair.new != lines.new[-1] or pair.start.endswith(_ENDS_A_SENTENCE):
        return False
    if pair.old == lines.old[-1]:  # a write that stops short also leaves no line end
        return lines.has_lost_its_line_end and len(pair.rest) > 1
    return pair.old in went[: len(came)] and len(came) <= MANY


def _cut_between_lines(lines: ChangedLines, remaining: Remaining) -> list[Pair]:
    """Return the last line, if the file now ends inside a fence or a wrapped sentence."""
    went, came, _ = lines.gaps[-1] if lines.gaps and lines.new else ([], [], 0)
    item = went[0].statement if went and not came else None
    if item is None or item.block.line == went[0].number:
        return []
    above = next(line for line in reversed(lines.old) if line.number < went[0].number)
    goes_on = went[0].plain[:1].islower() or item.words.endswith(_ENDS_A_SENTENCE)
    is_wrapped = goes_on and not above.plain.endswith(_ENDS_A_CLAUSE)
    is_inside = item.block.fenced or (item.block.kind == "text" and is_wrapped)
    is_last = above.text == lines.new[-1].text and above.statement == item
    return (
        [Pair(above, lines.new[-1])]
        if is_last and is_inside and not remaining.is_stated(went[0].plain)
        else []
    )


# A placeholder: a run of entries gave way to one line that has none of their words.


class _Look(NamedTuple):
    least_run: int  # the less a line looks like an entry, the fewer lost entries make it a placeholder
    is_aside: bool = False
    may_be_a_fact: bool = False  # it looks like the entries around it, so it is never deleted


def placeholders(lines: ChangedLines, remaining: Remaining) -> Iterator[tuple[Line, list[Statement], bool]]:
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
            gone = [old.statement for old in went if old.statement and remaining.is_gone(old.statement)]
            code = [old.statement for old in went if old.is_code and not remaining.is_stated(old.text)]
            run = list(dict.fromkeys(filter(None, [*gone, *code])))
            # An item with many children is a run too, and so are lines of code.
            if max(entry_count(run), sum(item.is_entry for item in gone) // 2, len(code)) >= look.least_run:
                yield line, run, look.may_be_a_fact


def _look_of(line: Line, went: list[Line], *, is_alone: bool) -> _Look | None:
    """Return how it looks beside the entries that went, or None if it can be no placeholder."""
    text = bare_words(line.text)
    terms = terms_in(text)
    if size_in_words(terms) > _MOST_WORDS or _SOURCE_MARKER().fullmatch(text):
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
