"""Entries of MEMORY.md that repeat an earlier one, word for word or reworded."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.delta.statements import is_mutable_heading
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.similarity import relate
from nightkeep.text.strings import lazy, squash, strip_comments
from nightkeep.text.words import exact_stems, tokens
from nightkeep.workspace.settings import Settings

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
