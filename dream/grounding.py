"""Whether a rewording says only what its source says. A filter: the operator still reads both."""

from __future__ import annotations

import re
import unicodedata
from calendar import month_name
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from nightkeep.text.months import month_number
from nightkeep.text.prose import sentences
from nightkeep.text.similarity import is_reversed
from nightkeep.text.words import (
    FUNCTION_WORDS,
    NEGATIONS,
    UNSPACED,
    is_unspaced,
    language_of,
    split_words,
    stem,
    tokens,
    word_set,
    wording,
)

LEAST_SHARED = 0.5  # of a rewording's words, those that must come from its source

# Each line is one value, in English, German, Spanish, Portuguese, Russian and Chinese. "One" is left out,
# since it is also the article. A word with * stands for all its endings.
_VALUES = """
    2 two twice zwei zweimal dos dois duas два две двух дважды 二 两
    3 three drei dreimal tres três три трёх трех трижды 三
    4 four vier viermal cuatro quatro четыр* 四
    5 five fünf fünfmal cinco пять пяти 五
    6 six sechs seis шесть шести 六
    7 seven sieben siete sete семь семи 七
    8 eight acht ocho oito восемь восьми 八
    9 nine neun nueve nove девять девяти 九
    10 ten zehn diez dez десять десяти 十
    11 eleven elf onze одиннадцат* 十一
    12 twelve dozen zwölf doce doze двенадцат* 十二
    15 fifteen fünfzehn quince quinze пятнадцат* 十五
    20 twenty zwanzig veinte vinte двадцат* 二十
    30 thirty dreißig treinta trinta тридцат* 三十
    40 forty vierzig cuarenta quarenta сорок 四十
    50 fifty fünfzig cincuenta cinquenta пятьдесят 五十
    100 hundred hundert cien cem сто 百 一百
    1000 thousand tausend mil тысяч* 千 一千
    1000000 million* millón millones milhão milhões миллион* 百万
    half half halb* mitad metade половин* 半
    monday monday* mon montag* lunes segunda segundas понедельник* 周一
    tuesday tuesday* tue dienstag* martes terça* вторник* 周二
    wednesday wednesday* wed mittwoch* miércoles quarta quartas среда среду средам 周三
    thursday thursday* thu donnerstag* jueves quinta quintas четверг* 周四
    friday friday* fri freitag* viernes sexta sextas пятниц* 周五
    saturday saturday* samstag* sábado* суббот* 周六
    sunday sunday* sonntag* domingo* воскресень* 周日 周天
"""
_NOT_ONLY_MONTHS = word_set("may march mar set out ago")
_NUMBER = rf"\d+(?:[.:,]\d+)*|周[一二三四五六日天]|[一二两三四五六七八九十百千万半]+|[^\W\d_{UNSPACED}]+"
_IDENTIFIER = r"`([^`]+)`|(?a:([\w$~-]*\w(?:[./@_\\]|://)[\w./@\\:-]*[A-Za-z][\w/-]*))"
_CLAUSE_END = r"[.!?;:,](?: |$)|[。！？；：，、\n()（）|]| [-–—] | (?:but|aber|sondern|pero|sino|mas|но) "
_AS_GOOD_AS_NOT = (
    r"(?i)(?:\b(?:instead of|rather than|dislike|forbidden|don'ts|(?:an)?statt|vermeiden?|verboten|evitar?|"
    r"e[nm] (?:vez|lugar) de|proh?ibido|вместо|избега\w+|запрещ\w+)\b|避免|[❌🚫⛔])[:：*]*"
)
_ONLY_LOOKS_LIKE_NOT = r"(?i)\b(?:not only|not just|nicht nur|no (?:es )?solo|não só|не только)\b|不[仅但]"
# What a sentence needs to stand alone as a rule or a preference, though a note may not spell it out.
_FRAMING = word_set("""
    user owner operator agent assistant prefer prefers preferred want wants like likes expects ask asks use
    uses keep check send run write make set put treat add include call say give get tell wait reply answer
    confirm verify remember ensure rule lesson decision preference before after until because while during
    whenever instead default new don't needs requires both most some my
    nutzer nutzerin benutzer besitzer bevorzugt möchte will mag soll sollen muss müssen darf dürfen regel
    stets vor nach wenn beim jede jeder jedes alle verwende nutze frage prüfe sende
    usuario usuaria dueño prefiere quiere debe deben hay usar usa antes después cuando cada regla todos todas
    usuário usuária dono prefere quer deve devem use depois quando regra
    пользователь владелец предпочитает хочет любит нужно надо следует должен должна перед после когда если
    правило используй использовать все каждый
    用 户 主 人 喜 欢 偏 好 希 望 想 求 总 始 终 以 后 前 之 使 一 律 定 每 所 有 规 则 我 他 她 你 们
    为 对 给 让 向 从 到 于 而 但 或 如 果 当 因 先 再 才 只 能 可 绝 永 远 止 进 行 等
""")
_UNTELLING = FUNCTION_WORDS | NEGATIONS | _FRAMING
_GERMAN_DETERMINERS = word_set("""
    der die das den dem des ein eine einen einem einer eines kein keine keinen im zum zur vom beim ins
    jede jeder jedes jeden jedem alle seine ihre diese dieser dieses
""")
_GERMAN_ENDINGS = ("ung", "ungen", "heit", "keit", "schaft")
_SURNAMES = (
    "王李张刘陈杨赵黄吴徐孙胡朱郭罗郑梁谢宋唐韩冯邓曹彭曾肖董袁潘"
    "蒋蔡杜叶苏魏吕沈姚卢姜崔钟谭陆汪范廖贾韦邹孟熊秦邱"
)


class _Negation(NamedTuple):
    word: str
    denied: tuple[str, ...]  # the stems after it, or all of its clause if it comes last
    clause: frozenset[str]


def ungrounded(text: str, source: str, titles: tuple[str, ...] = (), nearby: str = "") -> str | None:
    """Return what `text` says that `source` does not, or None if it is a fair rewording.

    `titles` are what the source stands under, outermost first. `nearby` is more of the workspace's text:
    a word that it has in lower case is no name.
    """
    text, known = (re.sub("星期|礼拜", "周", side) for side in (text, "\n".join((*titles, source))))
    language = language_of(tokens(f"{known} {text}"))
    if number := next((word for value, word in _values(text) if value not in _known_values(known)), None):
        return f'the number or date "{number}" is not in those lines'
    if name := next(_new_names(text, known, nearby, language), None):
        return f'the name "{name}" is not in those lines'
    if fault := _negation_fault(text, source, titles, language):
        return fault
    terms, known_terms = (_terms(side, language) for side in (text, known))
    new = [word for term, word in terms.items() if term not in known_terms]
    if len(new) >= len(terms) or len(new) > len(terms) * (1 - LEAST_SHARED):
        return f"too little of it is in those lines (new: {', '.join(new)})"
    if any(is_reversed(wording(text), wording(sentence)) for sentence in sentences(source)):
        return "it turns round what those lines say"
    return None


@cache
def _value_words() -> dict[str, str]:
    rows = (row.split() for row in _VALUES.strip().splitlines())
    return {word: value for value, *words in rows for word in words}


def _value_of(word: str) -> str | None:
    if word not in _value_words() and word not in _NOT_ONLY_MONTHS and (month := month_number(word)):
        return month_name[month]
    spellings = (word, *(f"{word[:length]}*" for length in range(4, min(len(word), 12) + 1)))
    return next(filter(None, map(_value_words().get, spellings)), None)


def _values(text: str) -> Iterator[tuple[str, str]]:
    """Yield each number, weekday and month, with the word that spells it."""
    text = unicodedata.normalize("NFKC", text).replace("千万", "")  # "by all means"
    if language_of(tokens(text)) == "portuguese":
        text = re.sub(r"\bdos\b", "", text)  # "of the"
    for word in re.findall(_NUMBER, text):
        if word[0].isdigit():
            is_grouped = re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", word)
            digits = re.sub("[.,]", "", word) if is_grouped else word.replace(",", ".")
            yield re.sub(r"^0+(?=\d)|[:.]00$", "", digits), word
        elif value := _value_of(word.lower()):
            yield value, word
        elif len(word) > 1 and is_unspaced(word):
            yield word, word


def _known_values(text: str) -> set[str]:
    """With the parts of each, since "10:30" or "1,2" also gives its numbers one by one."""
    found = dict(_values(text))
    return {*found, *(str(int(part)) for word in found.values() for part in re.findall(r"\d{1,20}", word))}


def _new_names(text: str, known: str, nearby: str, language: str) -> Iterator[str]:
    for code, identifier in re.findall(_IDENTIFIER, text):
        if (code or identifier).lower() not in known.lower() and identifier.lower() not in ("e.g", "i.e"):
            yield code or identifier
    words, known_terms = split_words(text), _terms(known, language)
    new = {word for word in words if _terms(word, language).keys() - known_terms.keys()}
    common = {stem(word, language) for word in split_words(nearby) if word.islower()}
    openers = {word for sentence in re.split(r"[.!?:;—] ", text) for word in split_words(sentence)[:1]}
    has_unspaced = any(map(is_unspaced, words))
    for before, word in pairwise(["", *words]):
        if word not in new:
            continue
        if is_unspaced(word):  # there are no capitals, so any new word may be a name
            if word in _SURNAMES or (before in new and is_unspaced(before)):
                yield text[text.index(word) :][:2] if word in _SURNAMES else before + word
        elif has_unspaced or not word.replace("'", "").isalpha():
            yield word
        elif not word.islower():
            is_noun = before.lower() in _GERMAN_DETERMINERS or word[3:].endswith(_GERMAN_ENDINGS)
            is_common_opener = word in openers and stem(word.lower(), language) in common
            if not is_noun and not is_common_opener:
                yield word


def _negation_fault(text: str, source: str, titles: tuple[str, ...], language: str) -> str | None:
    ours, theirs = _negations(text, language), _negations(source, language)
    # Under "Never:" or "Don'ts", every item is denied.
    short = [title for title in titles[-1:] if len(tokens(title)) <= 4 or title.endswith((":", "："))]
    if above := _negations("".join(short), language):
        return None if ours or theirs else f'it leaves out the "{above[0].word}" that those lines stand under'

    terms, source_terms = _terms(text, language).keys(), _terms(source, language).keys()
    for negation in ours:
        denied = source_terms & set(negation.denied[:3])
        if not any(
            denied & set(other.denied) if denied else negation.clause & other.clause for other in theirs
        ):
            return f'those lines have no such negation as "{negation.word}"'
    for negation in theirs:
        used, head = terms & set(negation.denied), negation.denied[: 2 if is_unspaced(negation.word) else 1]
        is_used = used.issuperset(head) or len(used) * 2 > len(set(negation.denied))
        # The "without" of "never push without asking" does not stand for its "never".
        copied = {(other.word, other.denied[0]) for other in theirs if other.denied[0] != negation.denied[0]}
        if is_used and not any(used & own.clause and (own.word, own.denied[0]) not in copied for own in ours):
            return f'it leaves out the negation "{negation.word}"'
    return None


def _negations(text: str, language: str) -> list[_Negation]:
    found = []
    for clause in re.split(
        _CLAUSE_END, re.sub(_AS_GOOD_AS_NOT, " not ", re.sub(_ONLY_LOOKS_LIKE_NOT, "", text))
    ):
        words, terms = tokens(clause), tuple(_terms(clause, language)) or ("",)
        for index, word in enumerate(words):
            # "No" is Portuguese for "in the", and `wording` knows the like in Chinese.
            is_false = (
                not wording(clause).negations
                if is_unspaced(word)
                else (word, language) == ("no", "portuguese")
            )
            if word in NEGATIONS and not is_false:
                after = tuple(_terms(" ".join(words[index + 1 :]), language))
                found.append(_Negation(word, after or terms, frozenset(terms)))
    return found


def _terms(text: str, language: str) -> dict[str, str]:
    """The stem of each word that says something, with the word. Numbers are compared apart."""
    words = (word.removesuffix("'s") for word in tokens(text) if not word[0].isdigit())
    return {stem(word, language): word for word in words if word not in _UNTELLING and not _value_of(word)}
