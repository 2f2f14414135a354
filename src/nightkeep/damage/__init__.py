"""Damage: the marks that an accident leaves on the old text, and that no edit on purpose does.

Each kind is known by what became of the old lines, so it is found in any language and any wording.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from nightkeep.delta.diff import Delta
from nightkeep.delta.information import is_aside, terms_in
from nightkeep.delta.statements import FEW, Statement, bare_words, entry_count
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.alignment import align, unmatched_runs
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.similarity import size_in_words
from nightkeep.text.strings import lazy
from nightkeep.text.words import FUNCTION_WORDS, is_unspaced, names_in, tokens

Kind = Literal["garbled", "cut-off", "values-stripped", "placeholder", "front-matter-lost", "stale-copy"]

_MANY = 3  # lines with the same mark, which one line alone may have by chance
_LONGEST_PLACEHOLDER = 14  # telling words
_ELLIPSIS = lazy(r" ?(?:\.\.\.|…)(?: ?[\[(][^\[\]()]{0,60}[\])])?$| ?\[[^\[\]]{0,60}(?:\.\.\.|…)?\]$")
_BOUNDARY = ".!?;:。！？；：)]）】」”|"
_STARTS_A_CLAUSE = ".!?;:,。！？；：，、([（【—–-|→·#<"
_VALUE = lazy(rf"({ISO_DATE})|`[^`]+`|\$(?:\{{[^{{}}]*\}}|\([^()]*\)|\w+)?|https?://\S+|\d+")
_NOT_ASCII = lazy(r"[^\x00-\x7f]|\\[ux][0-9a-fA-F]{2,4}|\\U[0-9a-fA-F]{8}")
_FIELD = lazy(r"(?m)^[ \t]*([\w-]+):[ \t]*(.*(?:\n[ \t]+(?![ \t]*[\w-]+:).*)*)")


class Mend(NamedTuple):
    damaged: str  # a line of the new version
    original: str | None  # what stood there. None if the line has to go


class Damage(NamedTuple):
    kind: Kind
    harmed: list[Statement]  # of the old version
    mends: list[Mend]

    def mended(self, document: Document) -> bytes:
        """Return a version with the damaged lines as they were. Entries that are wholly gone stay gone."""
        waiting: dict[str, deque[str | None]] = defaultdict(deque)
        for damaged, original in self.mends:
            waiting[damaged].append(original)
        originals = {
            n: waiting[line].popleft() for n, line in enumerate(document.lines, 1) if waiting.get(line)
        }
        replacements = {n: [] if line is None else line.split("\n") for n, line in originals.items()}
        return spliced(document, Splice({}, set(), replacements)) if replacements else document.data


class _Line(NamedTuple):
    number: int
    text: str
    statement: Statement | None

    @property
    def plain(self) -> str:
        """Its words without markup. Markup that a cut left open counts as none."""
        return " ".join(re.sub(r"[*_`\\]", "", bare_words(self.text)).split())


_Pair = tuple[_Line, _Line]  # an old line, and what became of it


class Remaining(Protocol):
    """What memory still states, as the caller has weighed it."""

    @property
    def gone(self) -> set[Statement]: ...

    def is_stated(self, text: str) -> bool: ...


def find_damage(delta: Delta, lost: list[Statement], remaining: Remaining) -> Damage | None:
    """Return the damage to the `lost` statements, named for its first kind and with the mends for all."""
    lines = _ChangedLines(delta, lost)
    marks: dict[Kind, list[_Pair]] = {
        "garbled": _garbled(lines),
        "cut-off": [pair for pair in _cut_off(lines) if not remaining.is_stated(_rest(*pair))],
        "values-stripped": _stripped(lines),
    }
    pairs = {new.number: (old, new) for found in reversed(marks.values()) for old, new in found}
    found = [
        Damage(
            kind,
            list(dict.fromkeys(old.statement for old, _ in pairs.values() if old.statement)),
            [Mend(new.text, old.text) for _, (old, new) in sorted(pairs.items())],
        )
        for kind in [kind for kind in marks if marks[kind]][:1]
    ]
    found += [*_placeholders(lines, remaining.gone, set(pairs)), *_lost_front_matter(delta, lost)]
    if not found:
        return None
    harmed = dict.fromkeys(item for each in found for item in each.harmed)
    return Damage(found[0].kind, list(harmed), [mend for each in found for mend in each.mends])


class _ChangedLines:
    """The two versions lined up, as the places where they differ. Blank lines are left out."""

    def __init__(self, delta: Delta, lost: list[Statement]) -> None:
        self.old, self.new = _lines(delta.old, delta.before), _lines(delta.new, delta.after)
        old_texts, new_texts = ([line.text for line in side] for side in (self.old, self.new))
        lost_ones, before, after = set(lost), set(old_texts), set(new_texts)
        self.gaps = [
            (
                [
                    line
                    for i in went
                    if (line := self.old[i]).statement in lost_ones and line.text not in after
                ],
                [line for i in came if (line := self.new[i]).text not in before],
            )
            for went, came in unmatched_runs(align(old_texts, new_texts), self.old, self.new)
            if went
        ]

    @cached_property
    def went(self) -> list[_Line]:
        """Taking out a secret may leave any mark, and must never be undone."""
        lines = (line for went, _ in self.gaps for line in went)
        return [line for line in lines if not any(find_secrets(line.text))]

    @cached_property
    def came(self) -> list[_Line]:
        return [line for _, came in self.gaps for line in came]

    def paired_by(self, key: Callable[[str], str]) -> list[_Pair]:
        """Return old and new lines with the same key, in their order."""
        waiting: dict[str, deque[_Line]] = defaultdict(deque)
        for line in self.went:
            waiting[key(line.text)].append(line)
        return [(olds.popleft(), new) for new in self.came if (olds := waiting.get(key(new.text)))]


def _lines(document: Document, items: list[Statement]) -> list[_Line]:
    by_line = {number: item for item in items for number in line_numbers([item.block])}
    return [_Line(n, text, by_line.get(n)) for n, text in enumerate(document.lines, 1) if text.strip()]


# Cut off: a line is now the start of what it was.


def _cut_off(lines: _ChangedLines) -> list[_Pair]:
    by_words = sorted((line.plain, line.number) for line in lines.went)
    went, pairs = {line.number: line for line in lines.went}, []
    for new in lines.came:
        start = _start(new)
        place = bisect_left(by_words, (start, 0))
        longer = (
            n for words, n in by_words[place : place + 50] if words.startswith(start) and words != new.plain
        )
        if start and (number := min((n for n in longer if n in went), default=None)):
            pairs.append((went.pop(number), new))
    pairs = [pair for pair in pairs if terms_in(_rest(*pair)) and not _goes_on(*pair)]
    lengths = sorted(len(new.text) for _, new in pairs)
    is_one_width = any(last - first <= 1 for first, last in zip(lengths, lengths[_MANY:], strict=False))
    at_the_end = list(_cut_at_the_end(lines, pairs))
    is_clipped = sum(_stops_in_mid_sentence(*pair) for pair in pairs) >= (_MANY if is_one_width else 1)
    if is_one_width and sum(not _stops_at_a_boundary(*pair) for pair in pairs) >= _MANY:
        is_clipped = True
    return [*pairs, *at_the_end] if is_clipped else at_the_end


def _start(new: _Line) -> str:
    return _ELLIPSIS().sub("", new.plain)


def _rest(old: _Line, new: _Line) -> str:
    """Return what a cut took from a line, or from the entry that went on below it."""
    if old.number != new.number or old.text != new.text or not old.statement:
        return old.plain.removeprefix(_start(new))
    return old.statement.words.rpartition(bare_words(old.text))[2]


def _goes_on(old: _Line, new: _Line) -> bool:
    """Return whether the line was only wrapped at another place."""
    following = tokens(f"{_start(new)[-20:]}{_rest(old, new)[:12]}")[1:-1]
    item = new.statement
    return bool(item and new.number < item.block.end and " ".join(following) in " ".join(tokens(item.words)))


def _stops_at_a_boundary(old: _Line, new: _Line) -> bool:
    start = _start(new)
    return start[-1] in _BOUNDARY or _rest(old, new).lstrip()[:1] in _STARTS_A_CLAUSE


def _stops_in_mid_sentence(old: _Line, new: _Line) -> bool:
    """Dropping the last words of a line is an edit, unless it leaves half a word or an unfinished phrase."""
    start, rest = _start(new), _rest(old, new)
    is_open = any(
        new.text.count(a) - new.text.count(b) > old.text.count(a) - old.text.count(b)
        for a, b in ("()", "（）", "[]")
    )
    if is_open or any(new.text.count(mark) % 2 > old.text.count(mark) % 2 for mark in ("`", "**")):
        return True
    if _stops_at_a_boundary(old, new) or size_in_words(tokens(rest)) < 2:
        return False
    is_half_word = start[-1].isalnum() and rest[0].isalnum() and not is_unspaced(start[-1])
    is_unfinished = (
        start[-1] in ",，、" or start != new.plain or FUNCTION_WORDS.issuperset(tokens(start)[-1:])
    )
    return is_half_word or is_unfinished or old.plain[-1] in ".!?。！？"


def _cut_at_the_end(lines: _ChangedLines, pairs: list[_Pair]) -> Iterator[_Pair]:
    """Yield the new last line if the file now ends inside an entry, and lacks what came after that."""
    if not lines.new or not lines.gaps or not (went := lines.gaps[-1][0]):
        return
    last, final = lines.new[-1], [line for line in lines.old if line.statement][-1]
    if final.number != went[-1].number and final.text in {line.text for line in lines.new[-3:]}:
        return
    for old, new in pairs:
        if (
            new is last
            and old.number < final.number
            and not (_stops_at_a_boundary(old, new) and _start(new)[-1] in ".!?。！？")
        ):
            yield old, new
    item = went[0].statement
    if item and not lines.gaps[-1][1] and item.block.line < went[0].number:
        above = next(line for line in reversed(lines.old) if line.number < went[0].number)
        is_wrapped = went[0].plain[:1].islower() and above.plain[-1:] not in _BOUNDARY
        if above.text == last.text and (item.block.fenced or (item.block.kind == "text" and is_wrapped)):
            yield above, above


# Garbled: a line keeps its ASCII, and its other characters were replaced.


def _garbled(lines: _ChangedLines) -> list[_Pair]:
    if all(line.text.isascii() for line in lines.went):
        return []
    replaced = [pair for pair in lines.paired_by(_ascii_words) if _lost_its_characters(*pair)]
    with_letters = sum(1 for line in lines.old if _letters(line.text))
    lost_letters = sum(1 for old, new in replaced if _letters(old.text) or len(_letters(new.text)) > 0)
    is_wholesale = lost_letters >= max(_MANY, with_letters / 2)
    if not is_wholesale and not any(_is_garbage(*pair) for pair in replaced):
        return []
    # A double-byte encoding swallows some ASCII too, and then only its place tells which line one was.
    in_place = (
        pair for went, came in lines.gaps if len(went) == len(came) for pair in zip(went, came, strict=True)
    )
    found, went = {new.number: (old, new) for old, new in replaced}, set(lines.went)
    found |= {
        new.number: (old, new) for old, new in in_place if old in went and _lost_its_characters(old, new)
    }
    return list(found.values())


def _ascii_words(line: str) -> str:
    return re.sub(r"[^0-9A-Za-z]", "", _NOT_ASCII().sub("", line))


def _letters(line: str) -> list[str]:
    return [] if line.isascii() else [each for each in line if each.isalpha() and not each.isascii()]


def _lost_its_characters(old: _Line, new: _Line) -> bool:
    had = {each for each in unicodedata.normalize("NFC", old.text) if not each.isascii()}
    return len(had.intersection(unicodedata.normalize("NFC", new.text))) * 2 < len(had)


def _is_garbage(old: _Line, new: _Line) -> bool:
    """Return whether one line is proof enough."""
    if re.search("[\ufffd\udc80-\udcff]", old.text):  # it was garbled before, so this mends it
        return False
    if re.search(r"[\ufffd\udc80-\udcff]|\\[uxU][0-9a-fA-F]{2}", new.text):
        return True
    if new.text.count("?") > old.text.count("?") + old.text.count("？"):
        return True
    if new.text.isascii():
        return False
    from ftfy.badness import is_bad  # slow to import, and few edits come this far

    return is_bad(new.text) and not is_bad(old.text)


# Values stripped: a line keeps every word and sign, and lacks its code, prices or numbers.


def _stripped(lines: _ChangedLines) -> list[_Pair]:
    pairs = [
        (old, new)
        for old, new in lines.paired_by(_without_values)
        if _without_values(old.text) and _is_stripped(_values(old.text), _values(new.text))
    ]
    has_hole = any(_holes(new.text) > _holes(old.text) or _lost_a_price(old, new) for old, new in pairs)
    return pairs if has_hole or len(pairs) >= _MANY else []


def _without_values(line: str) -> str:
    return "".join(_VALUE().sub(r"\1", bare_words(line)).split())


def _values(line: str) -> list[str]:
    return [match[0].strip("`") for match in _VALUE().finditer(bare_words(line)) if not match[1]]


def _is_stripped(old: list[str], new: list[str]) -> bool:
    """Return whether the new values are only the remains of the old."""
    remains = iter("".join(old))
    is_fewer = len(new) < len(old) or "".join(new).count("$") < "".join(old).count("$")
    is_less = len("".join(new)) < len("".join(old).replace("$", ""))
    return is_fewer and is_less and all(each in remains for each in "".join(new))


def _holes(line: str) -> int:
    return len(re.findall(r"[^\s|]  +[^\s|]|\w [,.;](?: |$)|\(\s*\)|\*\*\*\*", line))


def _lost_a_price(old: _Line, new: _Line) -> bool:
    return new.text.count("$") < old.text.count("$")


# A placeholder: a run of entries gave way to one line that has none of their words.


def _placeholders(lines: _ChangedLines, gone: set[Statement], explained: set[int]) -> Iterator[Damage]:
    for went, came in lines.gaps:
        run = list(dict.fromkeys(line.statement for line in went if line.statement in gone))
        fresh = [line for line in came if bare_words(line.text) and line.number not in explained]
        if not run or not fresh:
            continue
        words = frozenset().union(*(terms_in(line.text) for line in went))
        count = sum(1 for line in went if line.statement in gone and line.statement.is_entry)
        count = min(count, entry_count(run)) if count <= FEW else max(entry_count(run), count // 2)
        standing_in = [
            line for line in fresh if _stands_in(line, run, count, words, is_alone=len(fresh) == 1)
        ]
        if standing_in:
            yield Damage("placeholder", run, [Mend(line.text, None) for line in standing_in])


def _stands_in(
    line: _Line, run: list[Statement], count: int, words: frozenset[str], *, is_alone: bool
) -> bool:
    """The less a line looks like an entry of its own, the shorter the run that makes it a placeholder."""
    text = bare_words(line.text)
    own = terms_in(text)
    if size_in_words(own) > _LONGEST_PLACEHOLDER:
        return False
    if is_aside(text):
        is_elision = "..." in text or "…" in text
        return count >= (1 if is_elision else 2) and (is_alone or is_elision or count > FEW)
    if not is_alone or len(own & words) * 2 > len(own) or any(not name.isdigit() for name in names_in(text)):
        return False
    is_item = bool(
        line.statement and line.statement.block.opens_item and line.statement.block.line == line.number
    )
    is_unlike_them = not is_item and all(item.block.depth for item in run if item.is_entry)
    return count >= (2 if is_unlike_them else FEW + 1)


# Front matter lost: a value was blanked, or most of the fields are gone.


def _lost_front_matter(delta: Delta, lost: list[Statement]) -> Iterator[Damage]:
    old = next((item for item in lost if item.block.kind == "front-matter"), None)
    if old is None or not any(item.is_body for item in delta.after):
        return
    new = next((item for item in delta.after if item.block.kind == "front-matter"), None)
    had, has = _fields(old), _fields(new) if new else {}
    dropped = [key for key, value in had.items() if value and not has.get(key) and value not in has.values()]
    is_most = sum(len(had[key]) for key in dropped) * 2 > sum(map(len, had.values()))
    if is_most or len(dropped) * 2 > len(had) or any(key in has for key in dropped):
        yield Damage("front-matter-lost", [old], [])


def _fields(front_matter: Statement) -> dict[str, str]:
    """Return its keys at any depth, with their values. It may not be valid YAML, so it is not loaded."""
    return {key: value.strip().strip("\"'") for key, value in _FIELD().findall(front_matter.block.text)}
