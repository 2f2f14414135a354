"""What OpenClaw's own dreaming does to memory: the residue that it leaves, and the entries that it promotes.

Residue is the staging output of its Light, REM and Deep phases. Each line is known by its own shape. Markers
and headings only lower the proof that a line needs, because agents write real notes between them.

Promotions leave MEMORY.md again in two ways. Compaction drops the oldest to make room. Consolidation merges
entries, and logs that in DREAMS.md.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from nightkeep.markdown.document import Block, Document, is_example
from nightkeep.text.prose import without_list_marker
from nightkeep.text.strings import lazy, mentions, one_line, squash, strip_comments, utf16_length

# What came just before a line: real text, a phase's heading, or a start marker.
Context = Literal["text", "heading", "marker"]

_CUES = ("openclaw:dreaming", "confidence", "staged", "surfac", "candidate", "notable", "durable", "recalls")
_ODD_VALUE_WORDS = 3  # a model sometimes garbles a field; anything longer is the agent's own remark
_SOURCE = r"\S{1,300}\.(?:md|txt|jsonl)(?::|#l)\d+"
_VALUES = {
    "confidence": r"[01]\.\d+",
    "evidence": rf"`?(?:{_SOURCE}|memory/)",
    "recalls": r"\d+\b",
    "status": r"staged\b",
    "note": r"reflection$",
}
_FIELD_NAMES = tuple(f"{name}:" for name in _VALUES)
_SIGN = "|".join(rf"{name}: ?{value}" for name, value in _VALUES.items())
_NOTHING_FOUND = r"no (?:notable updates|durable changes|strong (?:patterns|candidate truths) surfaced)"
_RECURRING_THEME = r"theme: .{1,200} kept surfacing across \d+ memor"

_MARKER = lazy(r"<!-- ?openclaw:dreaming:(?!diary)[\w-]+:(start|end) ?-->")
_HEADING = lazy(r"#{1,6} (?:(?:light|rem|deep) sleep|reflections|possible lasting truths)")
_FIELD = lazy(rf"({'|'.join(_VALUES)}):")
_MACHINE_FIELD = lazy(rf"evidence: ?{_VALUES['evidence']}|(?:{_SIGN})\W*$")
_INLINE_FIELD = lazy(rf"(?:^|[-;,|(\[] ?|(?<!`) )(?={_SIGN}|note: reflection\b)(\w+)")
_THEME = lazy(rf"(?:reflections: )?{_RECURRING_THEME}")
_TRUTH = lazy(rf"\[confidence=[01]\.\d+ evidence={_SOURCE}(?:-\d+)?\]")
_SUMMARY = lazy(
    rf"{_NOTHING_FOUND}\.?$"
    r"|(?:ranked|promoted|not promoted:) \d+ candidate\(s\)|repaired recall artifacts:"
)
_PROMOTED = lazy(r"\[score=\d\.\d+ (?:signals=\d+ )?recalls=\d+ ")
_FULL_RECORD = lazy(r"confidence: [01]\.\d+\W+evidence: \S{1,300}\W+(?:recalls: \d+\W+)?status: staged")
_QUOTED_CANDIDATE = lazy(r"candidate: (?:[-#]|(?:candidate|reflections|user|assistant):)")
# Each part of a record, wherever it stands in a line.
_RECORD_PART = lazy(
    r"(?i)<!-- ?openclaw[^>]{0,400}>"
    r"|(?:#{1,6} )?(?:(?:light|rem|deep) sleep|reflections|possible lasting truths)"
    r"(?::|\s*$|(?= ?(?:<!--|[-#])))"
    rf"|candidate:.*?(?:(?={_SIGN})|$)|{_RECURRING_THEME}\w*"
    rf"|evidence: ?(?:`?(?:{_SOURCE}|memory/)\S*[, ]*)+|{_SIGN}|note: reflection"
    rf"|{_NOTHING_FOUND}"
)
_TRAILER = lazy(r"(?i)\[(?:score|confidence)=\d[^\[\]]{0,2000}\]")
_DREAM_PHRASES = ("lasting truths:", "kept surfacing", "no strong patterns", "<!-- openclaw:dreaming:")
_OPENERS = (
    "candidate:",
    "reflections:",
    "possible lasting truths:",
    "<!-- openclaw:dreaming:",
    "light sleep: candidate:",
    "## light sleep",
    "## rem sleep",
    "### reflections",
    *_FIELD_NAMES,
)

MARKER_START = "<!-- openclaw-memory-"
HEADINGS = ("promoted from short-term memory", "consolidated memory")

_BUDGET = 10_000  # the size of MEMORY.md above which OpenClaw compacts it
_RESERVE = 42  # what it keeps free of that, and as much again for the blank lines that it trims
_LOGGED_LENGTH = 178  # of an entry in its log, in UTF-16 units
_PROMOTION = "<!-- openclaw-memory-promotion:"
_ENTRY_MARKERS = (_PROMOTION, "<!-- openclaw-memory-lineage:")
_OWN_HEADING = r"(Promoted From Short-Term Memory|Consolidated Memory) \(\d{4}-\d\d-\d\d\)"
_PROVENANCE = lazy(r"\[score=\d[^\[\]]{0,400}\]$|Source: \S{1,300}#L\d+(?:-L\d+)?$")


def may_hold_residue(text: str) -> bool:
    return mentions(text.lower(), _CUES)


@lru_cache(maxsize=8)
def residue_lines(document: Document) -> frozenset[int]:
    """Return the numbers of the lines that are dream residue. Blank lines and examples in code never are."""
    if not may_hold_residue(document.text):
        return frozenset()
    found = _Scan(document.lines).residue()
    is_fenced = bool(found) and document.has_fences
    return frozenset(
        number
        for number in found
        if not (is_fenced or document.lines[number - 1].startswith(("    ", "\t")))
        or not is_example(document, number)
    )


def text_inside(document: Document, number: int) -> str:
    """Return what a line of residue holds besides the record, since the agent may have written that."""
    line = one_line(document.lines[number - 1].replace("**", ""))
    text = _plain(line)
    is_odd_field = (
        _FIELD().match(text) and not _MACHINE_FIELD().match(text) and text.count(" ") <= _ODD_VALUE_WORDS
    )
    # A candidate above its fields is a quotation from another note, and so is all that precedes a score.
    is_quotation = text.startswith("candidate:") and number + 1 in residue_lines(document)
    if (
        is_odd_field
        or _SUMMARY().match(text)
        or (is_quotation and _FIELD().match(_plain(document.lines[number])))
    ):
        return ""
    parts = (
        part.lstrip(" -*+•.,;|)]").rstrip(" -,;|([")
        for part in _RECORD_PART().split(_TRAILER().split(line)[-1])
    )
    return " ".join(part for part in parts if any(map(str.isalnum, part)))


def _plain(line: str) -> str:
    """Return a line without bullets, bold, capitals or extra spaces."""
    return one_line(line.lower().replace("**", "")).lstrip("-*+• ")


class _Scan:
    """One pass over the lines that are not blank."""

    def __init__(self, lines: list[str]) -> None:
        self.numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        self.lines = [lines[number - 1] for number in self.numbers]
        self.plain = [_plain(line) for line in self.lines]
        self.indents = [len(line) - len(line.lstrip()) for line in self.lines]

    def residue(self) -> list[int]:
        found: list[int] = []
        headings: list[int] = []  # they are residue only if their body is
        context: Context = "text"
        index = 0
        while index < len(self.lines):
            text, stop = self.plain[index], index + 1
            if _HEADING().fullmatch(text):
                is_phase = text.endswith("sleep")
                if context == "marker":
                    found.append(index)
                else:
                    headings = [index] if is_phase else [*self._phases(headings[-1:]), index]
                    context = "heading" if is_phase or "truths" in text else context
            elif marker := _MARKER().fullmatch(text):
                found += [*self._phases(headings), index]
                headings, context = [], "marker" if marker[1] == "start" else "text"
            elif length := self._record_length(index, context):
                stop = index + length
                found += [*headings, *range(index, stop)]
                headings = []
            else:
                headings, context = [], "text"
            index = stop
        return [self.numbers[index] for index in found]

    def _phases(self, headings: list[int]) -> list[int]:
        return [index for index in headings if self.plain[index].endswith("sleep")]

    def _record_length(self, index: int, context: Context) -> int:
        """Return how many lines from here make one staged record, or 0 if none starts here."""
        text = self.plain[index]
        if context != "text" and _SUMMARY().match(text):
            return 1
        if ":" not in text or text.startswith(">"):
            return 0
        if _is_one_line_record(text, context):
            length, signs = self._fields(index + 1, owner=index)
            return 1 + (length if len(signs) == length else 0)
        if text.startswith("candidate:"):
            return self._candidate_length(index, context)
        length, signs = self._fields(index, owner=index)
        is_staged = len(signs) >= 3 and bool(signs & {"status", "note"})
        return length if is_staged or context == "marker" else 0

    def _candidate_length(self, index: int, context: Context) -> int:
        start = index + 1
        while start < len(self.lines) and self._continues(start, index):
            start += 1
        length, signs = self._fields(start, owner=index)
        is_whole = start == index + 1 or "confidence" in signs
        if is_whole and len(signs) >= (2 if context == "text" else 1):
            return start - index + length
        has_own_fields = start < len(self.lines) and self.indents[start] > self.indents[index]
        return 1 if context == "marker" and not has_own_fields else 0

    def _continues(self, index: int, owner: int) -> bool:
        """Whether this is more of a candidate's text, wrapped by a formatter."""
        return (
            self.indents[index] > self.indents[owner]
            and self.numbers[index] == self.numbers[index - 1] + 1  # no blank line comes between
            and not self.lines[index].lstrip().startswith(("- ", "* ", "+ ", "```", "~~~"))
            and not self.plain[index].startswith(("candidate:", *_FIELD_NAMES))
        )

    def _fields(self, start: int, owner: int) -> tuple[int, set[str]]:
        """Return how many `name: value` lines from `start` belong to the record that opens at `owner`.

        Also return its signs: the names of the fields whose values have the form that OpenClaw writes.
        """
        length, names, signs = 0, set(), set()
        for index in range(start, min(start + len(_VALUES), len(self.lines))):
            text = self.plain[index]
            field = _FIELD().match(text)
            if not field or field[1] in names or self.indents[index] != self.indents[start]:
                break
            names.add(field[1])
            if _MACHINE_FIELD().match(text):
                signs.add(field[1])
            elif field[1] == "note" or index == owner or text.count(" ") > _ODD_VALUE_WORDS:
                break
            elif self.indents[index] <= self.indents[owner]:
                continue  # the agent's own "Status: done", unless a machine's field follows
            length = index + 1 - start
        return length, signs


def _is_one_line_record(text: str, context: Context) -> bool:
    """Return whether a line is a whole record: a theme, a lasting truth, or a candidate and its fields."""
    if not mentions(text, _CUES):
        return False
    if _THEME().match(text):
        return True
    is_promoted = _PROMOTED().search(text)
    if any(
        truth.end() == len(text) or (is_promoted and text.startswith(" [score=", truth.end()))
        for truth in _TRUTH().finditer(text)
    ):
        return True
    if not text.startswith(_OPENERS):
        is_whole = is_promoted or text.endswith("status: staged")
        return bool(is_whole and _FULL_RECORD().search(text))
    signs = set(_INLINE_FIELD().findall(text))
    if is_promoted:
        # The agent's own "Reflections" or a job candidate can be promoted too.
        return bool(signs or _QUOTED_CANDIDATE().match(text)) or mentions(text, _DREAM_PHRASES)
    if _FIELD().match(text):
        return len(signs) >= 3
    return len(signs) >= (2 if context == "text" else 1)


def promoted_lines(document: Document) -> Iterator[int]:
    """Yield the number of each list item that has a promotion's marker above it, or its scores."""
    follows_marker = False
    for number, line in enumerate(document.lines, 1):
        is_promoted = follows_marker or ("[score=" in line and _PROVENANCE().search(strip_comments(line)))
        if is_promoted and line.lstrip().startswith(("- ", "* ")):
            yield number
        if line.strip():
            follows_marker = line.lstrip().startswith(f"{MARKER_START}promotion")


def without_provenance(text: str) -> str:
    """Return what an entry says, without the comments, scores and source that a promotion adds."""
    words = strip_comments(text)
    return _PROVENANCE().sub("", words).rstrip() if "[score=" in words or "#L" in words else words


def promoted_text(line: str) -> str:
    return without_provenance(without_list_marker(line))


def pruned_lines(
    old: Document, new: Document, lost: set[int], diaries: tuple[Document, Document], load_cap: int | None
) -> set[int]:
    """Return the lost blocks that OpenClaw's rules account for, each as its first line in `old`."""
    promoted = {
        entry.line
        for marker, entry in pairwise(old.blocks)
        if marker.text.startswith(_PROMOTION) and entry.opens_item and entry.line == entry.end
    }
    pruned = _consolidated(old, new, lost, promoted, diaries)
    pruned |= _compacted(old, new, lost, promoted, min(_BUDGET, load_cap or _BUDGET))
    # The markers above a pruned entry go with it, and so may the headings of its section.
    for block, below in reversed(list(pairwise(old.blocks))):
        if block.text.startswith(_ENTRY_MARKERS) and below.line in pruned:
            pruned.add(block.line)
    for section in _own_sections(old):
        if any(block.line in pruned for block in section if block.kind != "heading"):
            pruned.update(block.line for block in section if block.kind == "heading")
    return pruned & lost


def _own_sections(document: Document) -> list[list[Block]]:
    """Return the blocks of each section that OpenClaw made, its heading and subheadings included."""
    sections: list[list[Block]] = []
    for block in document.blocks:
        if block.kind == "heading" and not re.fullmatch("Global|Project: .*", block.text):
            sections.append([])
        if sections:
            sections[-1].append(block)
    return [section for section in sections if re.fullmatch(_OWN_HEADING, section[0].text)]


def _compacted(old: Document, new: Document, lost: set[int], promoted: set[int], budget: int) -> set[int]:
    """Return the promotions that went to make room for a new one: the oldest, and no more than it takes."""
    if _promotion_markers(new) <= _promotion_markers(old):
        return set()
    emptied = []  # for each section: its lost promotions, and the length that they freed
    for heading, *body in sorted(_own_sections(old), key=lambda section: section[0].text):
        if not heading.text.startswith("Promoted"):
            continue
        promotions = {block.line for block in body} & promoted
        if gone := promotions & lost:
            emptied.append((gone, utf16_length(old.source(heading.line, max(gone))) + 2))
        # OpenClaw passes over a section in which somebody else has written, and stops at any other.
        is_untouched = all(
            block.line in promoted or block.kind == "heading" or block.text.startswith(_ENTRY_MARKERS)
            for block in body
        )
        if promotions - lost and is_untouched:
            break
    size = utf16_length(new.text) + sum(length for _, length in emptied)
    pruned: set[int] = set()
    for gone, length in emptied:
        if size > budget - _RESERVE:
            pruned |= gone
            size -= length
    return pruned


def _promotion_markers(document: Document) -> set[str]:
    return {block.text for block in document.blocks if block.text.startswith(_PROMOTION)}


def _consolidated(
    old: Document, new: Document, lost: set[int], promoted: set[int], diaries: tuple[Document, Document]
) -> set[int]:
    """Return the entries that the new lines of OpenClaw's log name as replaced, or at least count."""
    before, after = (
        diary.text.partition("## Memory Consolidation History")[2].split("\n") for diary in diaries
    )
    log = [line.strip() for line in (Counter(after) - Counter(before)).elements()]
    named = {line[5:-1].strip() for line in log if line.startswith("- `- ")}
    counted = sum(map(int, re.findall(r"(?m)^- (?:Merged|Superseded): (\d{1,4})$", "\n".join(log))))

    def as_logged(line: int) -> set[str]:
        text = old.lines[line - 1].strip().replace("`", "'")
        forms = (form.encode("utf-16-le", "surrogatepass") for form in (text, text.removeprefix("- ")))
        return {form[: 2 * _LOGGED_LENGTH].decode("utf-16-le", "ignore").strip() for form in forms}

    pruned = {line for line in lost if as_logged(line) & named}
    # The log counts every change but names only the first few. It replaces only its own promotions,
    # and lines that say the same as the entry that it writes.
    written = {_claim(block) for block in new.blocks if " Source: " in block.text}
    unnamed = [
        block.line
        for block in old.blocks
        if block.line in lost
        and block.line not in pruned
        and (block.line in promoted or _claim(block) in written)
    ]
    return pruned | set(unnamed[: max(0, counted - len(named))])


def _claim(block: Block) -> str:
    return squash(strip_comments(block.text).partition(" Source: ")[0]).casefold()
