"""Words: the one tokeniser, stemmer and list of negations. Importing it compiles and loads nothing."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nightkeep.text.strings import lazy

# Read a character at a time: Thai, Lao, kana, Han, and Hangul, whose endings are not set apart.
UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7a3"
_WORD = lazy(rf"\d+(?:[.:]\d+)*|[^\W_{UNSPACED}]+(?:'[a-z]{{1,2}}\b)?|[^\W_]")
_CODE = lazy(r"`([^`]+)`")
_SENTENCE_START = lazy(r"(?:^|[.!?:;—] )\W*(\w+)")
_DATE = lazy(r"[(（]\d{4}-\d\d-\d\d[^()（）]{0,12}[)）]|^\d{4}-\d\d-\d\d")
_PIVOT = lazy(r"(\b(?:over|before|after|than|instead of|not)\b|不|而非)([^,.;:，。；：]{1,60})")
_LIKING = lazy("偏好|偏爱|喜爱|更喜欢")
# These only look like negations, or like the function words that they are spelt with.
_STOCK_PHRASE = lazy("现在|特别|分别|区别|级别|识别|类别|别名|非常|未来|无论|不过|不同")
_LONGEST_WORD = 40
_ENDS_NO_SUFFIX = "abfhjkopquvwxz"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words that add nothing to a statement. They also tell which language a text in Latin letters is in.
_FILLERS = {
    "english": word_set("""
        a an the and of to in on at by for with as is are was were be been being it its this that these those
        we they his her their do does has have had will should must also just very please which who
    """),
    "german": word_set("""
        der die das den dem des ein eine einen einem einer und ist sind für mit von zu im auf bei hat wird
        werden auch sich bitte
    """),
    "spanish": word_set("el la los las un una y de del en es son para por con que se al lo su"),
    "portuguese": word_set("o os as um uma e é são de do da dos das na em para por com que se ao"),
    "russian": word_set("и в на с по для что это к у о а"),
    "chinese": word_set(
        "的 了 是 在 和 与 及 也 都 就 要 把 被 将 会 应 该 需 必 须 个 这 那 请 得 地 着 很 还"
    ),
}
_ANY_FILLER = frozenset().union(*_FILLERS.values())
# Too common to say what a text is about, though "only on Mondays" is not "on Mondays".
FUNCTION_WORDS = _ANY_FILLER | word_set("""
    or but from i you he she our my your did so than then if when would can into via per only always all any
    each every there what now user user's oder als nur immer siempre sempre из всегда 时
""")
NEGATIONS = word_set("""
    not no never nor neither none nothing nobody without avoid avoids dislikes hates cannot dont
    don't doesn't didn't isn't aren't wasn't weren't hasn't haven't hadn't can't couldn't won't wouldn't
    shouldn't mustn't needn't
    nicht nichts nie niemals kein keine keinen keinem keiner keines ohne
    nunca jamás sin ni ningún ninguna nada nadie não nem sem jamais nenhum nenhuma ninguém
    не нет ни никогда нельзя без 不 没 别 勿 禁 无 未 非
""")
_UNTELLING = FUNCTION_WORDS | NEGATIONS
_LIKES = word_set("likes loves enjoys wants dislikes hates")
_DIRECTIONS = word_set("over than before after instead from 比 先 而")
_COMMAND_OPENERS = word_set(
    "always never do don't avoid immer nie niemals siempre sempre nunca всегда никогда"
)
_NUMBER_WORDS = word_set("""
    two three four five six seven eight nine ten eleven twelve twenty thirty hundred once twice
    monday tuesday wednesday thursday friday saturday sunday
    mondays tuesdays wednesdays thursdays fridays saturdays sundays 二 两 三 四 五 六 七 八 九 十 百 千
""")


class Wording(NamedTuple):
    """A statement taken apart, for `text.similarity` to compare."""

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
    """Return the words as they are spelt. 10.0.4.12 is one word, and so is each Chinese character."""
    return _WORD().findall(text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'"))


def tokens(text: str) -> list[str]:
    """Return the words in lower case."""
    return split_words(text.lower())


def is_unspaced(word: str) -> bool:
    """Return whether it starts with a character of `UNSPACED`."""
    return "\u3040" <= word < "\ua000" or "\u0e00" <= word < "\u0f00" or "\uac00" <= word < "\ud7a4"


def language_of(words: Sequence[str]) -> str:
    """Return the language in which to stem the Latin ones of these tokens: English, unless another shows."""
    fillers = _ANY_FILLER.intersection(words)
    if fillers <= _FILLERS["english"]:
        return "english"
    return max(("english", "german", "spanish", "portuguese"), key=lambda name: len(fillers & _FILLERS[name]))


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = "english") -> str:
    """Return the stem of a token. Cyrillic is stemmed as Russian; numbers and identifiers stay whole."""
    if not 2 < len(word) <= _LONGEST_WORD or not word.replace("'", "").isalpha():
        return word
    if language == "english" and word[-1] in _ENDS_NO_SUFFIX and word.isascii():
        return word  # the stemmer is slow
    import snowballstemmer  # type: ignore[import-untyped]  # slow: it loads every language

    # A stemmer keeps the word in its fields, so threads cannot share one.
    return str(snowballstemmer.stemmer("russian" if "а" <= word[0] <= "ё" else language).stemWord(word))


def terms_of(text: str) -> frozenset[str]:
    """Return what a text is about: its stems, without function words and negations."""
    words = tokens(_bare(text))
    return _with_pairs(telling_stems(words, language_of(words)), text)


def exact_terms(text: str) -> frozenset[str]:
    """Return terms that are equal only for texts that say the same, for `similarity.restates`.

    They keep words such as "only", what each negation denies, and the order of numbers and of alternatives.
    """
    words = tokens(text.replace("❌", " not "))
    language = language_of(words)
    telling = ["not" if word in NEGATIONS else word for word in words if word not in _ANY_FILLER]
    numbers = [word for word in telling if word[0].isdigit()]
    pairs = [pair for pair in pairwise([*telling, ""]) if pair[0] == "not" or pair[0] in _DIRECTIONS]
    ordered = [f"{first}>{stem(second, language)}" for first, second in (*pairs, *pairwise(numbers))]
    return frozenset([*(stem(word, language) for word in telling), *ordered])


@lru_cache(maxsize=1 << 12)
def wording(text: str, more_negations: frozenset[str] = frozenset()) -> Wording:
    """Return a statement taken apart. `more_negations` come from cue files."""
    text = _bare(text)
    spelt = split_words(text)
    folded = [word.lower() for word in spelt]
    language = language_of(folded)
    denying = NEGATIONS | more_negations if more_negations else NEGATIONS
    if language == "portuguese":
        denying -= {"no"}  # "in the"
    words = telling_stems([word for word in folded if word not in more_negations], language)
    terms = _with_pairs(words, text)
    numbers = frozenset(stem(word, language) for word in folded if word[0].isdigit() or word in _NUMBER_WORDS)
    negations = tuple(
        frozenset(telling_stems(folded[index + 1 : index + 8], language)[:2])
        for index, word in enumerate(folded)
        if word in denying
    )
    objects = tuple(
        (pivot, tuple(telling_stems(split_words(rest), language)))
        for pivot, rest in _PIVOT().findall(text.lower())
    )
    names = (terms & {stem(name.lower(), language) for name in names_in(text)}) - numbers
    is_command = bool(folded) and folded[0] in _COMMAND_OPENERS
    return Wording(tuple(words), terms, numbers, names, negations, is_command, objects)


def _bare(text: str) -> str:
    text = _DATE().sub(" ", text) if "-" in text else text  # when it was noted is not part of what it says
    if text.isascii():
        return text
    return _LIKING().sub("喜欢", _STOCK_PHRASE().sub(" ", text.replace("用户", " ")))  # "the user" is anyone


def telling_stems(words: Sequence[str], language: str) -> list[str]:
    """Return the stems of those tokens that are neither function words nor negations."""
    return [
        "prefer" if word in _LIKES else stem(word, language)
        for word in words
        if word in _LIKES or word not in _UNTELLING
    ]


def _with_pairs(words: Sequence[str], text: str) -> frozenset[str]:
    if text.isascii():
        return frozenset(words)
    return frozenset((*words, *(a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b))))


def names_in(text: str) -> list[str]:
    """Return the words with a capital inside a sentence, numbers, code, and Latin words in Chinese."""
    spelt = split_words(text)
    openers = set(_SENTENCE_START().findall(text))
    is_mostly_unspaced = not text.isascii() and len([*filter(is_unspaced, spelt)]) * 2 > len(spelt)
    return split_words(" ".join(_CODE().findall(text))) + [
        word
        for word in spelt
        if (is_mostly_unspaced and word.isascii())
        or (word[0].isupper() and word.partition("'")[0] not in openers)
        or not (word.isalpha() or "'" in word)
    ]
