"""Entries of MEMORY.md that repeat an earlier one, word for word or reworded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from nightkeep.agents.openclaw.promotions import without_provenance
from nightkeep.loss.statements import is_mutable_heading
from nightkeep.markdown.document import Document, Entry
from nightkeep.text.strings import lazy, squash
from nightkeep.workspace.settings import Settings

_SHORTEST_FACT = 4  # words; anything shorter takes its meaning from its heading
_SHARED_PART = 0.8
_MOST_COMPARISONS = 40  # for one entry, which keeps a file of near-copies linear

_TERM = lazy(r"[^\x00-\u2e7f\W]|[^\W\u2e80-\U0010ffff]+(?:[-.:/'][^\W\u2e80-\U0010ffff]+)*")
_FIELD = lazy(r"[^:：\n]{1,24}(?:：|:\s)")
_ENDING = lazy(r"(?<=[a-z]{3})(?:'s|(?<!s)s|ing|i?e[ds]|e|y)$")
_FILLER_WORDS = """
    a an the is are was were be been being has have had do does it its this that these those of in on at to
    for with by as and also which who will should must please their his her they we very just
    的 了 是 在 和 与 把 被 都 也 就 要 会 将 得 地 着 过 很 还 请 用
"""
_NEGATION_WORDS = (
    "no not never don't doesn't isn't can't won't without nicht kein не нет 不 没 别 勿 无 未 非"
)
_FILLERS = frozenset(_FILLER_WORDS.split())
_NEGATIONS = frozenset(_NEGATION_WORDS.split())
_DIRECTIONS = frozenset(["over", "than", "before", "after", "instead", "not", "from", "比", "先", "而"])


class Duplicate(NamedTuple):
    entry: Entry
    original: Entry
    words: str


def words_of(text: str) -> str:
    return squash(without_provenance(text).replace("**", "")).rstrip(".。!！;； ")


def exact_duplicates(
    document: Document, settings: Settings, *, match_case: bool = False
) -> Iterator[Duplicate]:
    first: dict[tuple[tuple[str, ...], str], Entry] = {}
    for entry, scope, words in _facts(document, settings):
        original = first.setdefault((scope, words if match_case else words.casefold()), entry)
        if original is not entry:
            yield Duplicate(entry, original, words.casefold())


def reworded_duplicates(document: Document, settings: Settings) -> Iterator[Duplicate]:
    """Two entries of which one has all the other's telling words and few more.

    If each has a word that the other lacks, they may be two facts of one form, and are left alone.
    """
    distinct: dict[tuple[tuple[str, ...], str], Entry] = {}
    for entry, scope, words in _facts(document, settings):
        distinct.setdefault((scope, words.casefold()), entry)
    facts = list(distinct.items())
    terms = [_terms(words) for (_, words), _ in facts]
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
            if is_comparable and later not in reported and _restates(own, terms[other]):
                reported.add(later)
                yield Duplicate(facts[later][1], facts[earlier][1], facts[later][0][1])


def _facts(document: Document, settings: Settings) -> list[tuple[Entry, tuple[str, ...], str]]:
    """Each entry with its words, and the place outside which the same words say something else."""
    facts = []
    lead_in = ""
    for entry in document.entries:
        if entry.kind != "text" or (entry.headings and is_mutable_heading(entry.headings[-1], settings)):
            continue
        words = words_of(entry.text)
        is_item = entry.blocks[0].depth > 0
        if not is_item:
            lead_in = ""
        if words.endswith((":", "：")) or (
            not is_item and entry.text.startswith("**") and entry.text.endswith("**")
        ):
            lead_in = words
        elif any(map(str.isalnum, words)):
            is_field = bool(_FIELD().match(words)) and len(words) < 80
            stands_alone = not is_field and len(_TERM().findall(words[:200])) >= (
                _SHORTEST_FACT if words.isascii() else 7
            )
            facts.append((entry, () if stands_alone else (lead_in, *entry.headings), words))
    return facts


def _terms(words: str) -> frozenset[str]:
    found = _TERM().findall(words.replace("’", "'").replace("❌", " not "))
    terms = {
        _ENDING().sub("", term) if term not in _NEGATIONS else "not" for term in found if term not in _FILLERS
    }
    # "Tea over coffee" and "coffee over tea" have the same words.
    telling = [term for term in found if term not in _FILLERS]
    terms.update(f"{term}>{after}" for term, after in pairwise(telling) if term in _DIRECTIONS)
    return frozenset(terms)


def _restates(shorter: frozenset[str], longer: frozenset[str]) -> bool:
    if not shorter <= longer or len(shorter) < _SHARED_PART * len(longer):
        return False
    return not any(term == "not" or any(map(str.isdigit, term)) for term in longer - shorter)
