"""The form in which text is indexed, and the terms that a query asks for."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.text.strings import encode

MAX_QUERY_CHARS = 2000

# Questions are full of these and notes are not, so by rarity alone they would count for much.
_STOP_WORDS = frozenset(
    "a about an and are as at be by can did do does for from had has have how i in is it its me my of on or "  # noqa: SIM905
    "our s should that the their there this to was we were what when where which who why will with you your "
    "在 的 了 是 吗 呢 和 что как где когда кто какой какая в на и с".split()
)
_CHINESE_QUESTION = re.compile("什 么 时 候|为 什 么|什 么|怎 么|如 何|哪 里|哪 个|多 少|是 否")
_WORD = re.compile(r"[^\W_]+")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{6,}")
_PART_OF_A_WORD = 0.3
# Both keep a repetitive query on a repetitive line from costing the product of their lengths.
_LONGEST_PHRASE_WORDS = 8
_MOST_TRIES = 100


class Term(NamedTuple):
    words: str  # one word, or several that must stand together
    weight: float = 1
    is_prefix: bool = False

    @property
    def expression(self) -> str:
        """For FTS5. Inside quotes nothing is an operator."""
        return '"' + self.words.replace('"', " ") + '"' + "*" * self.is_prefix


@cache
def _is_unspaced(char: str) -> bool:
    """Of a script that does not mark where words end (or, in Korean, where their endings start)."""
    return "\u0e00" <= char < "\u0f00" or unicodedata.east_asian_width(char) == "W"


def searchable(text: str) -> str:
    """Lower case, without emphasis marks, and with each character of an unspaced script as a word."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", encode(text).decode(errors="replace")).casefold()
        spaced = {ord(char): f" {char} " for char in set(text) if _is_unspaced(char)}
        text = text.translate(spaced).replace("ё", "е")
    return " ".join(text.lower().replace("**", "").replace("`", "").replace("\0", " ").split())


def words_of(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(searchable(text))) - _STOP_WORDS


def query_terms(query: str) -> list[Term]:
    if len(query) > MAX_QUERY_CHARS:
        raise LimitError(f"the query is over the limit of {MAX_QUERY_CHARS:,} characters", "Shorten it.")
    chunks = searchable(query).split()
    telling = _terms(_CHINESE_QUESTION.sub("?", " ".join(chunks)).split())
    telling = [term for term in telling if term.words not in _STOP_WORDS]
    return list(dict.fromkeys(telling or _terms(chunks)))


def _terms(chunks: list[str]) -> list[Term]:
    terms = []
    for is_run, group in groupby(chunks, lambda chunk: _is_unspaced(chunk[0]) and chunk.isalnum()):
        run = list(group)
        if is_run:  # most Chinese words are two characters long
            terms += [
                Term(" ".join(pair), 1 if _STOP_WORDS.isdisjoint(pair) else _PART_OF_A_WORD)
                for pair in pairwise(run)
            ]
            terms += [Term(char, _PART_OF_A_WORD if len(run) > 1 else 1) for char in run]
        else:
            terms += [term for chunk in run for term in _chunk_terms(chunk)]
    return terms


def _chunk_terms(chunk: str) -> list[Term]:
    """An id such as `ERR_CONN_RESET` or `10.0.4.12` counts whole, and its words for a little."""
    words = _WORD.findall(chunk.replace("'s", "").replace("’s", ""))
    if len(words) <= 1:
        return [_word_term(word) for word in words]
    whole = Term(chunk if len(words) <= _LONGEST_PHRASE_WORDS else " ".join(words[-_LONGEST_PHRASE_WORDS:]))
    return [whole, *(Term(word, 1 / len(words)) for word in words if not word.isdigit())]


def _word_term(word: str) -> Term:
    if _HASH.fullmatch(word):
        return Term(word, is_prefix=True)
    if len(word) > 4 and "а" <= word[-1] <= "я":  # FTS5 stems only English; Russian endings are this short
        return Term(word[: max(4, len(word) - 2)], is_prefix=True)
    return Term(word)


def holds_exactly(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text`, other than inside a longer word. Both are `searchable` already."""
    start = -1
    for _ in range(_MOST_TRIES):
        if (start := text.find(phrase, start + 1)) < 0:
            break
        stop = start + len(phrase)
        edges = (text[start - 1 : start] + phrase[0], phrase[-1] + text[stop : stop + 1])
        if not any(len(edge) == 2 and edge.isalnum() for edge in edges):
            return True
    return False
