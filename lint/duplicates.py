"""Entries of MEMORY.md that repeat an earlier one, word for word or reworded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.loss.statements import is_mutable_heading
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.similarity import restates
from nightkeep.text.strings import lazy, squash, strip_comments
from nightkeep.text.words import exact_terms, tokens
from nightkeep.workspace.settings import Settings

_SHORTEST_FACT = 4  # words; anything shorter takes its meaning from its heading
_SHORTEST_UNSPACED_FACT = 7
_MOST_COMPARISONS = 40  # for one entry, which keeps a file of near-copies linear

_FIELD = lazy(r"[^:：\n]{1,24}(?:：|:\s)")
_NO_SUBJECT = lazy(
    r"(?i)(?:he|she|they|it|his|her|their|its|is|has|was|does|doesn't|likes|loves|prefers|dislikes|hates"
    r"|wants|needs|lives|works|uses|speaks|runs)\b|[他她它]|不?喜欢"
)


class Duplicate(NamedTuple):
    entry: Entry
    original: Entry
    words: str


class _Claim(NamedTuple):
    entry: Entry
    words: str  # without bold, wrapping and a promotion's scores
    place: tuple[str, ...]  # its headings, and the line that leads into its list
    stands_alone: bool  # it probably means the same in any place

    @property
    def key(self) -> tuple[tuple[str, ...], str]:
        return () if self.stands_alone else self.place, self.words.casefold()


def exact_duplicates(document: Document, settings: Settings) -> Iterator[Duplicate]:
    """Yield each entry that has the words of an earlier one."""
    first: dict[tuple[tuple[str, ...], str], Entry] = {}
    for claim in _claims(document, settings):
        original = first.setdefault(claim.key, claim.entry)
        if original is not claim.entry:
            yield Duplicate(claim.entry, original, claim.words.casefold())


def needless_copies(document: Document, settings: Settings) -> Iterator[Entry]:
    """Yield the copies that surely add nothing. Under another heading, the same words may be another fact."""
    places: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    above = None
    for claim in _claims(document, settings):
        entry, known = claim.entry, places[claim.words]
        is_promoted = settings.profile.without_provenance(entry.text) != strip_comments(entry.text)
        is_copy = claim.stands_alone and (claim.place in known or (is_promoted and known))
        if (is_copy or (claim.words, claim.place) == above) and not document.is_step(entry):
            yield entry
        known.add(claim.place)
        above = (claim.words, claim.place)


def reworded_duplicates(document: Document, settings: Settings) -> Iterator[Duplicate]:
    """Yield each entry that has an earlier one's telling words and few others, or the other way round."""
    distinct: dict[tuple[tuple[str, ...], str], Entry] = {}
    for claim in _claims(document, settings):
        distinct.setdefault(claim.key, claim.entry)
    facts = list(distinct.items())
    terms = [exact_terms(words) for (_, words), _ in facts]
    holders = defaultdict(list)
    for index, own in enumerate(terms):
        for term in own:
            holders[term].append(index)
    reported = set()
    for index, own in enumerate(terms):
        rarest = min((holders[term] for term in sorted(own)), key=len) if len(own) >= _SHORTEST_FACT else []
        for other in rarest[:_MOST_COMPARISONS]:
            earlier, later = sorted((index, other))
            is_comparable = later != earlier and facts[index][0][0] == facts[other][0][0]
            if is_comparable and later not in reported and restates(own, terms[other]):
                reported.add(later)
                yield Duplicate(facts[later][1], facts[earlier][1], facts[later][0][1])


def _claims(document: Document, settings: Settings) -> Iterator[_Claim]:
    lead_in = ""
    for entry in document.entries:
        if entry.kind != "text" or (entry.headings and is_mutable_heading(entry.headings[-1], settings)):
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
