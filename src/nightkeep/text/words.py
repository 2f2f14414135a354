"""A statement's words, in the forms in which two statements are compared.

Fingerprints in users' ledgers are made from these terms, so a change here needs a new fingerprint version.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

# Scripts without spaces are read a character at a time: Thai, Lao, kana and Han.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(r"\d+(?:[.:]\d+)*|[^\W_\u0e00-\u0eff\u3040-\u9fff]+(?:'[a-z]{1,2}\b)?|[^\W_]")
_CODE = re.compile(r"`([^`]+)`")
_SENTENCE_START = re.compile(r"(?:^|[.!?:;—] )\W*(\w+)")
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ing|ed|es|ly|s|e)$")
_STEM_LENGTH = 6
_DATE = re.compile(r"[(（]\d{4}-\d\d-\d\d[^()（）]{0,12}[)）]|^\d{4}-\d\d-\d\d")
_PIVOT = re.compile(r"(\b(?:over|before|after|than|instead of|not)\b|不|而非)([^,.;:，。；：]{1,60})")
_LIKES = frozenset({"likes", "loves", "enjoys", "wants", "preference", "dislikes", "hates"})
_LIKING = re.compile("偏好|偏爱|喜爱|更喜欢")
# "The user" is whoever a restatement names, and the rest only look like negations.
_STOCK_PHRASE = re.compile("用户|现在|特别|分别|区别|级别|识别|类别|别名|非常|未来|无论|不过|不同")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = _set("""
    a an the and or but of to in on at by for with from as is are was were be been it its this that these
    those i we you he she they his her their our my your do does did has have had so than then if when will
    would should must can into via per also only just always all any each every there which
    who what now user user's
    der die das den dem des ein eine einen und oder ist sind für mit von zu im auf bei als hat nur
    wird werden immer
    el la los las un una y o de del en es son para por con que se al siempre os um uma e é da na em com sempre
    и в на с по для что это из к у о а всегда
    的 了 是 在 和 与 及 也 都 就 要 把 被 将 会 应 该 需 必 须 个 这 那 时 请 得 地
""")

NEGATIONS = _set("""
    not no never don't doesn't didn't isn't aren't can't cannot won't shouldn't mustn't dont without avoid
    avoids nor neither dislikes hates nicht nie niemals kein keine keinen ohne nunca jamás sin
    ni não sem jamais не нет никогда нельзя без 不 没 别 勿 禁 无 未 非
""")

_COMMAND_OPENERS = _set("always never do don't avoid immer nie niemals siempre sempre nunca всегда никогда")

_NUMBER_WORDS = _set("""
    two three four five six seven eight nine ten eleven twelve twenty thirty hundred once twice
    monday tuesday wednesday thursday friday saturday sunday
    mondays tuesdays wednesdays thursdays fridays saturdays sundays 二 两 三 四 五 六 七 八 九 十 百 千
""")


class Wording(NamedTuple):
    words: tuple[str, ...]  # stems in order, without function words and negations
    terms: frozenset[str]  # those, and each pair of neighbouring characters in an unspaced script
    numbers: frozenset[str]
    names: frozenset[str]
    negations: tuple[frozenset[str], ...]  # for each, the words that follow it
    is_command: bool  # so its first word is a verb, not a subject
    objects: tuple[tuple[str, tuple[str, ...]], ...]  # what follows each "over", "before" and the like

    @property
    def negated(self) -> bool:
        """Two cancel out: "never push without asking" says to ask."""
        return len(self.negations) % 2 == 1


def split_words(text: str) -> list[str]:
    return _WORD.findall(text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'"))


def is_unspaced(word: str) -> bool:
    return "\u3040" <= word <= "\u9fff" or "\u0e00" <= word <= "\u0eff"


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """Nothing for a word that does not tell statements apart."""
    if word in _LIKES:
        return "prefer"
    if word in FUNCTION_WORDS or word in NEGATIONS:
        return ""
    return _ENDING.sub("", word)[:_STEM_LENGTH] if word.replace("'", "").isalpha() else word


def _bare(text: str) -> str:
    text = _DATE.sub(" ", text) if "-" in text else text  # when it was noted is not part of what it says
    return text if text.isascii() else _LIKING.sub("喜欢", _STOCK_PHRASE.sub(" ", text))


def _terms(words: Sequence[str], text: str) -> frozenset[str]:
    if text.isascii():
        return frozenset(words)
    return frozenset((*words, *(a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b))))


def terms_of(text: str) -> frozenset[str]:
    """A wording's terms, at a fraction of its cost."""
    return _terms([*filter(None, map(_stem, split_words(_bare(text).lower())))], text)


@lru_cache(maxsize=1 << 12)
def wording(text: str, more_negations: frozenset[str] = frozenset()) -> Wording:
    text = _bare(text)
    spelt = split_words(text)
    folded = [word.lower() for word in spelt]
    words = tuple(filter(None, (_stem(word) for word in folded if word not in more_negations)))
    terms = _terms(words, text)
    numbers = frozenset(_stem(word) for word in folded if word[0].isdigit() or word in _NUMBER_WORDS)
    negations = tuple(
        frozenset(islice(filter(None, map(_stem, folded[index + 1 : index + 8])), 2))
        for index, word in enumerate(folded)
        if word in NEGATIONS or word in more_negations
    )
    is_command = bool(folded) and folded[0] in _COMMAND_OPENERS
    objects = tuple(
        (pivot, tuple(filter(None, map(_stem, split_words(rest)))))
        for pivot, rest in _PIVOT.findall(text.lower())
    )
    names = (_names(text, spelt) & terms) - numbers
    return Wording(words, terms, numbers, names, negations, is_command, objects)


def _names(text: str, spelt: list[str]) -> frozenset[str]:
    """Capitals inside a sentence, identifiers, code, and Latin words in Chinese."""
    openers = set(_SENTENCE_START.findall(text))
    is_mostly_unspaced = not text.isascii() and sum(map(is_unspaced, spelt)) * 2 > len(spelt)
    names = [
        word
        for word in spelt
        if (is_mostly_unspaced and word.isascii())
        or (word[0].isupper() and word.partition("'")[0] not in openers)
        or not (word.isalpha() or "'" in word)
    ]
    names += split_words(" ".join(_CODE.findall(text)))
    return frozenset(_stem(name.lower()) for name in names)
