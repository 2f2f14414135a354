"""The information in a file, as facts, and how much of a fact some other text still states.

A fact is a sentence, an item of a long enumeration, a link or a line of code. Its size is the number of its
telling words, among which are its numbers, names, code and links.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from hashlib import blake2b
from itertools import chain, pairwise
from math import fsum
from pathlib import Path
from typing import NamedTuple

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import Statement, all_statements, bare_words, owners_of
from nightkeep.markdown.document import Document
from nightkeep.text.similarity import coverage, size_in_words
from nightkeep.text.strings import encode, lazy
from nightkeep.text.words import FUNCTION_WORDS, is_unspaced, names_in, tokens

Terms = frozenset[str]

_SENTENCE_END = lazy(
    r"(?<=[.!?;])\s+|(?<=[。！？；])|(?=\[[^\[\]\n]{1,250}\]\([^()\s]{1,250}\.md)|(?<=\.md\))"
)
_ASIDE = lazy(
    r"(?:\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|<[^<>]*>|\{[^{}]*\})[.。]?|(?:\.\.\.|…).*|.*(?:\.\.\.|…)"
)
_DATE = lazy(r"(\d{4})-(\d\d)-(\d\d)")  # one word, not three
_COMMA = lazy(r"(?<=,) |(?<=[，、])")
_LONG_SENTENCE = 16  # telling words. A longer one, or one with many commas, is a list of facts
_MANY_COMMAS = 3
_SHORTEST_FACT = 3  # telling words. Fewer would be found in any entry
_STEM_LETTERS = 5  # stands in for a stemmer, which would double the time of a check

# Shares of a fact's weight that one entry must hold.
_RELATED = 0.35  # a new entry then keeps the words that it has
_REPHRASED = 0.6  # a new entry then keeps all but the names and values that it lacks
_REPEATED = 0.8  # an older entry then keeps the fact, if it has every name and value

_RAREST_TERMS = 4
_ENTRIES_FOR_A_TERM = 25  # these two keep the search for a fact constant in time


_size_of = lru_cache(maxsize=1 << 14)(size_in_words)
_union = lru_cache(maxsize=1 << 14)(Terms().union)  # equal entries, as in two versions, share one set


class Fact(NamedTuple):
    statement: Statement
    line: str  # the words of the line that it is on, or of all the lines that it is wrapped over
    text: str
    terms: Terms

    @property
    def size(self) -> float:
        return _size_of(self.terms)

    @property
    def numbers(self) -> Terms:
        return Terms(term for term in self.terms if term[0].isdigit())

    @property
    def details(self) -> Terms:
        """Its names, numbers, code and links, which no other word can stand in for."""
        return self.numbers | (self.terms & terms_in(" ".join(names_in(self.text))))


class LostFact(NamedTuple):
    fact: Fact
    words: float  # how many of its words no entry states

    @property
    def share(self) -> float:
        return self.words / self.fact.size


class Entries:
    """Texts that may state a fact, each with the headings and list items above it."""

    def __init__(self, entries: Iterable[Terms]) -> None:
        self._by_term: dict[str, list[Terms]] = defaultdict(list)
        for entry in entries:
            for term in entry:
                self._by_term[term].append(entry)

    def closest(self, fact: Fact, weights: Mapping[str, float]) -> tuple[float, Terms]:
        """Return the largest share of the fact's weight that one entry holds, and that entry."""

        def weight(terms: Terms) -> float:
            return fsum(map(weights.__getitem__, fact.terms & terms))

        best = max(self._candidates(fact.terms), key=weight, default=Terms())
        return weight(best) / weight(fact.terms), best

    def hold(self, terms: Terms) -> bool:
        """Return whether one entry has nearly all of these terms."""
        return any(coverage(terms, entry) >= _REPEATED for entry in self._candidates(terms))

    def _candidates(self, terms: Terms) -> Iterable[Terms]:
        rarest = sorted((len(self._by_term[term]), term) for term in terms if term in self._by_term)
        holders = (self._by_term[term][:_ENTRIES_FOR_A_TERM] for _, term in rarest[:_RAREST_TERMS])
        return dict.fromkeys(chain.from_iterable(holders))


class Information:
    """The facts of one version of a file. Copies of a statement count once."""

    def __init__(self, items: Iterable[Statement]) -> None:
        distinct = {item.key: item for item in items}
        self._facts = {key: _facts_of(item) for key, item in distinct.items()}
        facts = [fact for some in self._facts.values() for fact in some]
        self.size = sum(fact.size for fact in facts)
        # What tells a fact from the others weighs most: in a list of customers, that is each one's name.
        uses = Counter(chain.from_iterable(fact.terms for fact in facts))
        self._weights = {term: 1 / count for term, count in uses.items()}

    def facts_in(self, items: Iterable[Statement]) -> list[LostFact]:
        """Return the facts of these statements, as wholly lost."""
        distinct = {item.key: item for item in items}
        return [
            LostFact(fact._replace(statement=item), fact.size)
            for key, item in distinct.items()
            for fact in self._facts.get(key, ())
        ]

    def not_rephrased(
        self, lost: list[LostFact], new: Entries, rewordings: Mapping[Statement, Statement]
    ) -> list[LostFact]:
        """Return what is still lost, given entries that were written in the same change."""
        left = []
        for fact, words in lost:
            share, entry = new.closest(fact, self._weights)
            if share >= _REPHRASED:
                words = min(words, size_in_words(fact.details - entry))
            elif share >= _RELATED / 2 and fact.numbers and fact.numbers < fact.terms & entry:
                words = min(words, size_in_words(fact.terms - entry) / 2)  # its gist, in a terse form
            elif share >= _RELATED:
                words = min(words, size_in_words(fact.terms - entry))
            if rewording := rewordings.get(fact.statement):
                words = min(words, size_in_words(fact.terms - terms_in(rewording.words)))
            if words:
                left.append(LostFact(fact, words))
        return left

    def not_repeated(self, lost: list[LostFact], older: Entries) -> list[LostFact]:
        """Return what is still lost, given entries that were there before. Those must hold nearly all."""

        def is_repeated(fact: Fact) -> bool:
            share, entry = older.closest(fact, self._weights)
            return share >= _REPEATED and fact.details <= entry

        return [each for each in lost if not is_repeated(each.fact)]


@lru_cache(maxsize=1 << 14)
def terms_in(text: str) -> Terms:
    """Return its telling words, cut to their stems. In an unspaced script, each pair of characters is one."""
    words = [word for word in tokens(_DATE().sub(r"\1\2\3", text)) if word not in FUNCTION_WORDS]
    terms = set(map(_stem, words))
    if not text.isascii():
        pairs = [pair for pair in pairwise(words) if is_unspaced(pair[0]) and is_unspaced(pair[1])]
        terms = terms.difference(*pairs) | set(map("".join, pairs))
    return Terms(terms)


def new_entries(delta: Delta) -> list[Terms]:
    """Return the terms of what a change wrote. Entries that it put in a fence are only switched off."""
    missing = delta.missing if any(item.form == "code" for item in delta.arrived) else []  # it is slow
    was_live = {words for item in missing for form, words in item.lines if form == "live"}
    in_force = (
        item
        for item in delta.arrived
        if item.form != "code" or was_live.isdisjoint(bare_words(words) for _, words in item.lines)
    )
    return _entries_of(delta.new, delta.after, in_force)


@lru_cache(maxsize=32)  # a linked file is searched for the losses of one commit after another
def all_entries(document: Document) -> list[Terms]:
    items = all_statements(document, ())
    return _entries_of(document, items, (item for item in items if item.form != "code"))


def _entries_of(document: Document, items: list[Statement], wanted: Iterable[Statement]) -> list[Terms]:
    """Return the terms of each entry that has `wanted` statements: of those, and of what they stand under.

    A comment states nothing, and neither does front matter.
    """
    owners, entries = owners_of(document, items), defaultdict[Statement, list[Terms]](list)
    for item in wanted:
        if item.form != "hidden" and item.block.kind != "front-matter":
            above = owners.get(item, [])
            top = next((owner for owner in above if owner.is_entry), item)
            entries[top] += [terms_in(each.words) for each in (*above, item)]
    return [_union(*entry) for entry in entries.values()]


def _stem(word: str) -> str:
    if word.isalpha() or "'" in word:
        return (word.removesuffix("'s").removesuffix("s") or word)[:_STEM_LETTERS]
    return word


def _facts_of(item: Statement) -> list[Fact]:
    is_lines = item.form == "code" or all(line[:1].isupper() or line[:1].isdigit() for _, line in item.lines)
    texts = [line for _, line in item.lines] if is_lines else [item.words]
    return [Fact(item, text, part, terms_in(part)) for text in dict.fromkeys(texts) for part in _parts(text)]


@lru_cache(maxsize=1 << 14)
def _parts(text: str) -> list[str]:
    """Return a text cut into facts. A part that is too short to be one goes with its neighbour."""
    clauses = []
    for sentence in _SENTENCE_END().split(text):
        pieces = _COMMA().split(sentence)
        is_list = len(pieces) > _MANY_COMMAS or size_in_words(terms_in(sentence)) > _LONG_SENTENCE
        clauses += pieces if is_list else [sentence]
    parts: list[list[str]] = []
    size: float = _SHORTEST_FACT
    for clause in clauses:
        if size >= _SHORTEST_FACT:
            parts.append([])
            size = 0
        parts[-1].append(clause)
        size += size_in_words(terms_in(clause))
    if size < _SHORTEST_FACT and len(parts) > 1:
        parts[-2:] = [parts[-2] + parts[-1]]
    joined = (re.sub(" +", " ", " ".join(part)).strip() for part in parts)
    return [part for part in joined if terms_in(part)]


def is_blank(item: Statement) -> bool:
    """Return whether it is a template's place for a fact, as "(your notes)" and "Name: [name]" are."""
    value = item.words.removeprefix(item.label).lstrip(":： |")
    is_hint = is_aside(value) and not any(map(str.isdigit, value)) and len(terms_in(value)) <= 8
    return item.form == "live" and (is_hint or (not value and item.block.opens_item))


def is_aside(words: str) -> bool:
    """Return whether a line is about the text and no part of it: in brackets, a comment, or trailing off."""
    return bool(_ASIDE().fullmatch(words.removeprefix("# "))) and "](" not in words


# The text that an agent's installer puts into a new workspace is no information: nobody chose to remember it.
# Only hashes are shipped. After a change to `Statement.words`, rebuild them with benchmarks/stock_text.py.

STOCK_HASHES = Path(__file__).parent / "data" / "stock_text.txt"


def is_stock_text(words: str) -> bool:
    """Return whether a `Statement.words` is unchanged from a template of OpenClaw, nanobot or Hermes."""
    return stock_hash(words) in _stock_hashes()


def stock_hash(words: str) -> str:
    return blake2b(encode(words), digest_size=6).hexdigest()


@cache
def _stock_hashes() -> frozenset[str]:
    return frozenset(STOCK_HASHES.read_text(encoding="ascii").split())
