"""An entry of MEMORY.md repeats an earlier one.

Each copy uses up room, and a later correction tends to reach only one of them. When it compares entries, the
rule ignores letter case, line wrapping, bold and a promotion's scores. Some entries take their meaning from
their heading, such as `Status: active` or `Is allergic to walnuts`, so those are compared only within one
section.

Within a section, `lint` also finds entries that have the same words in another order or form. It does not
recognise synonyms.

Bad:

```markdown MEMORY.md
- Invoices go out on the first of the month.
- Invoices go out on the first of the month.
```

Good:

```markdown MEMORY.md
- Invoices go out on the first of the month.
- Reminders go out on the tenth of the month.
```
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.delta.statements import is_mutable_heading
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.lint import TIDY, Problem, Rule, Subject
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.similarity import relate
from nightkeep.text.strings import lazy, squash, strip_comments
from nightkeep.text.words import exact_stems, tokens
from nightkeep.workspace.config import Settings

_MOST_SEARCHES = 50
_BY_COMMAND = f"The operator can drop the copies with `{TIDY}`."
_BY_HAND = "If both say the same, delete one. If they are about different things, name the subject in each."
_SHORTEST_FACT = 4  # words; anything shorter takes its meaning from its heading
_SHORTEST_UNSPACED_FACT = 7

_FIELD = lazy(r"[^:：\n]{1,24}(?:：|:\s)")
_NO_SUBJECT = lazy(
    r"(?i)(?:he|she|they|it|his|her|their|its|is|has|was|does|doesn't|likes|loves|prefers|dislikes|hates"
    r"|wants|needs|lives|works|uses|speaks|runs)\b|[他她它]|不?喜欢"
)


class _Claim(NamedTuple):
    entry: Entry
    words: str  # without bold, wrapping and a promotion's scores
    place: tuple[str, ...]  # the line that leads into its list, and its headings
    stands_alone: bool  # it probably means the same in any place


class Duplicate(NamedTuple):
    entry: Entry
    original: Entry
    words: str
    is_reworded: bool
    is_beside: bool  # in the same place as the original. Elsewhere, the same words may be another fact
    is_needless: bool  # it surely adds nothing, so that it may be dropped unasked


def duplicates(document: Document, settings: Settings, *, reworded: bool = False) -> Iterator[Duplicate]:
    """Yield each entry that has the words of an earlier one.

    With `reworded`, also those that have them in another order or form. Only that loads the stemmer.
    """
    by_words: dict[str, dict[tuple[str, ...], _Claim]] = defaultdict(dict)  # the first in each place
    by_stems: dict[object, _Claim] = {}
    above = None
    for claim in _claims(document, settings):
        entry, words, place, stands_alone = claim
        copies = by_words[words.casefold()]
        beside = copies.get(place)
        if original := (next(iter(copies.values()), None) if stands_alone else beside):
            is_promoted = settings.profile.without_provenance(entry.text) != strip_comments(entry.text)
            is_copy = (stands_alone and (beside or is_promoted)) or (words, place) == above
            is_needless = (
                bool(is_copy) and (beside or original).words == words and not document.is_step(entry)
            )
            yield Duplicate(entry, original.entry, words.casefold(), False, bool(beside), is_needless)
        elif reworded and len(stems := frozenset(exact_stems(words))) >= _SHORTEST_FACT:
            original = by_stems.setdefault((place, stems), claim)
            if original is not claim and relate(words, original.words) == "same":
                yield Duplicate(entry, original.entry, words.casefold(), True, True, False)
        copies.setdefault(place, claim)
        above = (words, place)


def _claims(document: Document, settings: Settings) -> Iterator[_Claim]:
    lead_in = ""
    for entry in document.entries:
        if entry.kind != "text" or (
            entry.headings and is_mutable_heading(entry.headings[-1], settings.mutable_sections)
        ):
            continue
        words = squash(settings.profile.without_provenance(entry.text).replace("**", "")).rstrip(".。!！;； ")
        is_item = entry.blocks[0].depth > 0
        if not is_item:
            lead_in = ""
        is_title = not is_item and entry.text.startswith("**") and entry.text.endswith("**")
        if is_title or words.endswith((":", "：")):
            lead_in = words
        elif any(map(str.isalnum, words)):
            yield _Claim(entry, words, (lead_in, *entry.headings), _stands_alone(words))
        if not is_item and not lead_in and len(tokens(words[:200])) < _SHORTEST_FACT:
            lead_in = words  # a name above its list


def _stands_alone(words: str) -> bool:
    if (_FIELD().match(words) and len(words) < 80) or _NO_SUBJECT().match(words):
        return False
    return len(tokens(words[:200])) >= (_SHORTEST_FACT if words.isascii() else _SHORTEST_UNSPACED_FACT)


def check(subject: Subject) -> Iterator[Problem]:
    if subject.earlier and not _may_add_copy(subject):
        return
    copies = defaultdict(list)
    is_lint = isinstance(subject.snapshot, WorkingSnapshot)
    for copy in duplicates(subject.document, subject.settings, reworded=is_lint):
        entry, original = copy.entry, copy.original
        if copy.is_reworded:
            excerpt = (entry.text, original.text)
            yield Problem(entry.line, f"rewords line {original.line}", _BY_HAND, (copy.words,), excerpt)
        else:
            copies[original.line, copy.words].append(copy)
    for (first, words), group in copies.items():
        count = f", which now has {len(group):,} copies" if len(group) > 1 else ""
        can_be_tidied = subject.earlier is None and all(copy.is_needless for copy in group)
        remedy, command = (_BY_COMMAND, TIDY) if can_be_tidied else (_BY_HAND, "")
        message, keys = f"repeats line {first}{count}", (words,) * len(group)
        yield Problem(group[-1].entry.line, message, remedy, keys, command=command)


def _may_add_copy(subject: Subject) -> bool:
    """Search the text for each new line. This spares an ordinary append the parsing of the whole file."""
    added = [line for line in subject.added_lines if not line.startswith("#")]
    if len(added) > _MOST_SEARCHES:
        return True
    text = _folded(subject.document.text)
    for line in added:
        said = line.partition("<!--")[0].partition("[score=")[0]
        words = _folded(said).lstrip(b"-+0123456789.)").rstrip(b".!;").removesuffix("。".encode())
        if words and text.count(words) > 1:
            return True
    return False


def _folded(text: str) -> bytes:
    return text.lower().encode(errors="replace").translate(None, b" \t\r\n*")


RULE = Rule("duplicate-entry", "warning", ("memory",), check, reads_only_its_file=True)
