"""The form in which text is indexed, and the terms that a query asks for."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

from nightkeep.errors import LimitError, NightkeepError
from nightkeep.text.dates import period_in
from nightkeep.text.strings import digest, lazy, one_line, valid_unicode
from nightkeep.text.words import FUNCTION_WORDS, is_unspaced, language_of, stem, tokens, word_set

MAX_QUERY_CHARS = 2000

_LANGUAGES = ("english", "german", "spanish", "portuguese")
_PARTICLES = word_set("在 的 了 是 吗 呢 和")
# Questions are full of these and notes are not, so by rarity alone they would count for much.
_STOP_WORDS = (
    _PARTICLES
    | {word for word in FUNCTION_WORDS if not is_unspaced(word)}
    | word_set("""
    about how me when where why wann wo wie warum cuándo dónde cómo qué quando onde como
    как где когда кто какой какая
""")
)
_CHINESE_QUESTION = re.compile("什么时候|为什么|什么|怎么|如何|哪里|哪个|多少|是否")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{6,}")
_RUN = re.compile(r"[^\W_]+")
# Chinese, Thai, emoji and the like. The class is negated, since one of those scripts is slow to compile.
_WIDE = lazy(r"[^\x00-\u0dff\u0f00-\u22ff]+")
# Too random for anyone to guess: a long run of letters and digits, or one with three numbers in it.
_RANDOM = lazy(r"[a-z\d]{20}|(?=.{16})(?:\D*+\d++){3}")
_PART_OF_A_WORD = 0.3
# Both keep a repetitive query on a repetitive line from costing the product of their lengths.
_LONGEST_PHRASE_WORDS = 8
_MOST_TRIES = 100


class Term(NamedTuple):
    words: tuple[str, ...]  # one, or several that must stand together
    weight: float = 1
    is_prefix: bool = False
    tags: tuple[str, ...] = ()  # any of these stands in for the words

    @property
    def lookups(self) -> list[str]:
        """Its stems in each language, since a query is too short to tell which one it is in.

        Each is in quotes, inside which FTS5 takes nothing for an operator.
        """
        stems = {" ".join(map(_stemmer(language), self.words)) for language in _LANGUAGES}
        return [f'"{words}"{"*" * self.is_prefix}' for words in (*sorted(stems), *self.tags)]


class Query:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_QUERY_CHARS:
            raise LimitError(f"the query is over the limit of {MAX_QUERY_CHARS:,} characters", "Shorten it.")
        typed = searchable(text)
        if not typed:
            raise NightkeepError("the query is empty", 'Give the words to find, such as "flour supplier".')
        self.text, self.period = text, period_in(text)
        self.phrase = typed.strip("\"'“” ") or typed
        asked = _terms(searchable(_CHINESE_QUESTION.sub("?", text)).split())
        telling = [term for term in asked if " ".join(term.words) not in _STOP_WORDS]
        self.terms = list(dict.fromkeys(telling or _terms(typed.split())))


def searchable(text: str) -> str:
    """Return it in lower case, without emphasis marks, and with each character of Chinese as a word."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", valid_unicode(text)).casefold().replace("ё", "е")
        text = _WIDE().sub(lambda run: f" {' '.join(run[0])} ", text)
    return one_line(text.lower().replace("**", "").replace("`", "").replace("\0", " "))


def stemmed(searchable_text: str) -> str:
    """Return the stems that it is indexed under, in order."""
    words = tokens(searchable_text)
    return " ".join(map(_stemmer(language_of(words)), words))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    return lru_cache(maxsize=1 << 16)(partial(_stem, language))


def _stem(language: str, word: str) -> str:
    """Accents are removed before stemming, since people leave them out of queries."""
    if not word.isascii() and word < "\u0370":
        word = "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))
    return stem(word, language)


def tag_of(text: str) -> str:
    """Return a word that stands for a text in the index, and from which the text cannot be read back."""
    return f"x{digest(text, 20)}"  # the x keeps the start of a hash from matching it


def id_tags(text: str) -> set[str]:
    """Return a tag for each id in a text, and for each part of one, that nobody could guess."""
    ids = re.findall(r"(?a)[\w-]{16,}", text.lower())
    words = {word for whole in ids for word in (whole.strip("_-"), *_RUN.findall(whole))}
    return {tag_of(word) for word in words if _RANDOM().match(word)}


def words_of(text: str) -> frozenset[str]:
    """Return the words that tell it from another text, unstemmed, which is quicker."""
    return frozenset(tokens(searchable(text))) - _STOP_WORDS


def _terms(chunks: list[str]) -> list[Term]:
    terms = []
    for is_run, group in groupby(chunks, lambda chunk: is_unspaced(chunk) and chunk.isalnum()):
        run = list(group)
        if is_run:  # most Chinese words are two characters long
            terms += [
                Term(pair, 1 if _PARTICLES.isdisjoint(pair) else _PART_OF_A_WORD) for pair in pairwise(run)
            ]
            terms += [Term((char,), _PART_OF_A_WORD if len(run) > 1 else 1) for char in run]
        else:
            terms += [term for chunk in run for term in _chunk_terms(chunk)]
    return terms


def _chunk_terms(chunk: str) -> list[Term]:
    """An id such as `ERR_CONN_RESET` or `10.0.4.12` counts whole, and its words for a little."""
    chunk = chunk.replace("'s", "").replace("’s", "")
    words = tokens(chunk) if chunk.count(".") < _LONGEST_PHRASE_WORDS else _RUN.findall(chunk)
    tags = tuple(sorted(id_tags(chunk)))
    if _HASH.fullmatch("".join(_RUN.findall(chunk))):
        return [Term(tuple(words[:_LONGEST_PHRASE_WORDS]), is_prefix=True, tags=tags)]
    parts = [Term((word,), 1 / len(words)) for word in words if len(words) > 1 and not word[0].isdigit()]
    return [Term(tuple(words[-_LONGEST_PHRASE_WORDS:]), tags=tags), *parts] if words else []


def holds_exactly(text: str, phrase: str) -> bool:
    """Return whether `phrase` is in `text`, other than inside a longer word. Both are `searchable`."""
    start = -1
    for _ in range(_MOST_TRIES):
        if (start := text.find(phrase, start + 1)) < 0:
            break
        stop = start + len(phrase)
        edges = (text[start - 1 : start] + phrase[0], phrase[-1] + text[stop : stop + 1])
        if not any(len(edge) == 2 and edge.isalnum() for edge in edges):
            return True
    return False
