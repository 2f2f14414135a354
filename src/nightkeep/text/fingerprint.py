"""Fingerprints, by which the ledger knows a rejected fact again. docs/ledger.md has the format.

Users' ledgers hold hashes of the terms made here, so the word lists and the crude stems are part of the
format. They are frozen, and must not follow `text.words` or a release of the stemming library.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.text.prose import plain
from nightkeep.text.similarity import coverage, overlap
from nightkeep.text.strings import encode, lazy
from nightkeep.text.words import possible_names, values_in, word_set

FINGERPRINT_VERSION = "v1"

_WORD = lazy(r"\d+(?:[.:]\d+)*|[^\W_\u0e00-\u0eff\u3040-\u9fff]+(?:'[a-z]{1,2}\b)?|[^\W_]")
_ENDING = lazy(r"(?<=\w{3})(?:'s|ing|ed|es|ly|s|e)$")
_DATE = lazy(r"[(（]\d{4}-\d\d-\d\d[^()（）]{0,12}[)）]|^\d{4}-\d\d-\d\d")
_STOCK_PHRASE = lazy("用户|现在|特别|分别|区别|级别|识别|类别|别名|非常|未来|无论|不过|不同")
_LIKES = word_set("likes loves enjoys wants preference dislikes hates")
_FUNCTION_WORDS = word_set("""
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
_NEGATIONS = word_set("""
    not no never don't doesn't didn't isn't aren't can't cannot won't shouldn't mustn't dont without avoid
    avoids nor neither dislikes hates nicht nie niemals kein keine keinen ohne nunca jamás sin
    ni não sem jamais не нет никогда нельзя без 不 没 别 勿 禁 无 未 非
""")
_NUMBER_WORDS = word_set("""
    two three four five six seven eight nine ten eleven twelve twenty thirty hundred once twice
    monday tuesday wednesday thursday friday saturday sunday
    mondays tuesdays wednesdays thursdays fridays saturdays sundays 二 两 三 四 五 六 七 八 九 十 百 千
""")


class _Hashes(NamedTuple):
    terms: frozenset[str]
    numbers: frozenset[str]
    names: frozenset[str]
    sign: str  # "-" if it is negated


def fingerprint(text: str) -> str:
    """Return sorted 16-bit hashes: enough to know a rewording again, too little to read the text back."""
    hashes = _hashed(text)
    groups = ("".join(sorted(group)) for group in (hashes.terms, hashes.numbers, hashes.names))
    return ":".join([FINGERPRINT_VERSION, *groups, hashes.sign])


def resembles(text: str, fingerprint: str) -> bool:
    """Return whether `text` is the fingerprinted fact, or a light rewording of it.

    This is `similarity.relate` for a text of which only hashes are left. Either text may leave out a part of
    the other, but neither may put a name, number, unit or time of day in the place of something else.
    """
    ours, theirs = _hashed(text), _parsed(fingerprint)
    only_ours, only_theirs = ours.terms - theirs.terms, theirs.terms - ours.terms
    details = ours.numbers | ours.names | theirs.numbers | theirs.names | _unmarked_details(text)
    if ours.sign != theirs.sign or (only_ours and only_theirs and details & (only_ours | only_theirs)):
        return False
    shorter, longer = sorted((ours.terms, theirs.terms), key=len)
    if len(shorter) >= 4 and coverage(shorter, longer) >= 0.85:
        return True
    # One other character spoils two pairs as well, so like Chinese sentences share fewer terms.
    return overlap(shorter, longer) >= (0.5 if any(map(_is_unspaced, text)) else 0.65)


@lru_cache(maxsize=1 << 10)
def _unmarked_details(text: str) -> frozenset[str]:
    """Return the hashes of the details that a fingerprint holds only as plain terms.

    These are a name that opens a sentence, a time of day, and the unit after a number.
    """
    text = plain(text)
    units = [word for number, word in pairwise(_split(text)) if number[0].isdigit()]
    words = [*possible_names(text), *(spelt for _, spelt in values_in(text)), *units]
    return _hashes(map(_stem, _split(" ".join(words).lower())))


@lru_cache(maxsize=1 << 12)
def _parsed(fingerprint: str) -> _Hashes:
    version, *fields = fingerprint.split(":")
    if version != FINGERPRINT_VERSION or len(fields) != 4:
        raise NightkeepError(
            "the ledger holds a fingerprint that this release cannot read",
            "Upgrade nightkeep, or undo the edit that damaged that line.",
        )
    terms, numbers, names = (frozenset(re.findall("....", field)) for field in fields[:3])
    return _Hashes(terms, numbers, names, fields[3])


@lru_cache(maxsize=1 << 10)
def _hashed(text: str) -> _Hashes:
    text = re.sub("偏好|偏爱|喜爱|更喜欢", "喜欢", _STOCK_PHRASE().sub(" ", _DATE().sub(" ", plain(text))))
    spelt = _split(text)
    folded = [word.lower() for word in spelt]
    stems = [*filter(None, map(_stem, folded))]
    terms = {*stems, *(a + b for a, b in pairwise(stems) if _is_unspaced(a) and _is_unspaced(b))}
    numbers = {_stem(word) for word in folded if word[0].isdigit() or word in _NUMBER_WORDS}
    names = ({_stem(name.lower()) for name in _names(text, spelt)} & terms) - numbers
    sign = "-" if sum(word in _NEGATIONS for word in folded) % 2 else "+"
    return _Hashes(_hashes(terms), _hashes(numbers), _hashes(names), sign)


def _split(text: str) -> list[str]:
    return _WORD().findall(unicodedata.normalize("NFKC", text).replace("’", "'"))


def _is_unspaced(word: str) -> bool:
    return "\u3040" <= word <= "\u9fff" or "\u0e00" <= word <= "\u0eff"


def _stem(word: str) -> str:
    if word in _LIKES:
        return "prefer"
    if word in _FUNCTION_WORDS or word in _NEGATIONS:
        return ""
    return _ENDING().sub("", word)[:6] if word.replace("'", "").isalpha() else word


def _names(text: str, spelt: list[str]) -> list[str]:
    openers = set(re.findall(r"(?:^|[.!?:;—] )\W*(\w+)", text))
    is_mostly_unspaced = sum(map(_is_unspaced, spelt)) * 2 > len(spelt)
    return _split(" ".join(re.findall("`([^`]+)`", text))) + [
        word
        for word in spelt
        if (is_mostly_unspaced and word.isascii())
        or (word[0].isupper() and word.partition("'")[0] not in openers)
        or not (word.isalpha() or "'" in word)
    ]


def _hashes(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(blake2b(encode(term), digest_size=2).hexdigest() for term in terms)
