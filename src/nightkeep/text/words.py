"""Words: the one tokeniser, stemmer and set of word lists, and a statement taken apart into its words.

Importing this compiles no pattern and does not load the stemmer.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from nightkeep.text.dates import ISO_DATE, month_number
from nightkeep.text.strings import lazy

# Read a character at a time: Thai, Lao, kana, Han, and Hangul, whose endings are not set apart.
UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7a3"
_WORD = lazy(rf"\d+(?:[.:]\d+)*|[^\W_{UNSPACED}]+(?:'[a-z]{{1,2}}\b)?|[^\W_]")
_CODE = lazy(r"`([^`]+)`")
# The word may be empty, or a long run of marks with no word after it would be read again from each colon.
_SENTENCE_START = lazy(r"(?:^|[.!?:;—] )\W*(\w*)")
_NOTED_ON = lazy(rf"[(（]{ISO_DATE}[^()（）]{{0,12}}[)）]|^{ISO_DATE}")
_VALUE = lazy(
    r"(?:(?<!\w)[-−+]|[$€£¥<>≤≥] ?)?\d+(?:[.:,]\d+)*(?: ?[%$€£₽])?"
    r"|周[一二三四五六日天]|[早晚][上晨]|[上中下]午|傍晚|夜[里间]|[一二两三四五六七八九十百千万半]+"
    rf"|[^\W\d_{UNSPACED}]+"
)
_LIKING = lazy("偏好|偏爱|喜爱|更喜欢")
# These only look like negations, or like the function words that they are spelt with.
_STOCK_PHRASE = lazy("现在|特别|分别|区别|级别|识别|类别|别名|非常|未来|无论|不过|不同")
_LONGEST_WORD = 40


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
    jetzt ahora agora теперь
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
_LIKES = word_set("like likes love loves enjoy enjoys want wants dislikes hates")
_ARTICLES = word_set("a an the and")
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
    morning morning* morgens vormittag* manhã* утро утром утрам 早上 早晨 上午
    noon noon midday mittag* mediodía полдень 中午
    afternoon afternoon* nachmittag* tarde tardes днём 下午
    evening evening* abend* вечер* 晚上 傍晚
    night night nights nacht nachts noche* noite* ночь* ночам 夜里 夜间
"""
_NOT_ONLY_MONTHS = word_set("may march mar set out ago")
# What a sentence needs to stand alone as a rule or a preference, though a note may not spell it out.
FRAMING = word_set("""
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
# Characters that often start a Chinese name.
SURNAMES = (
    "王李张刘陈杨赵黄吴徐孙胡朱郭罗郑梁谢宋唐韩冯邓曹彭曾肖董袁潘"
    "蒋蔡杜叶苏魏吕沈姚卢姜崔钟谭陆汪范廖贾韦邹孟熊秦邱"
)


class Wording(NamedTuple):
    """A statement taken apart, for `text.similarity` to compare."""

    words: tuple[str, ...]  # stems in order, without function words and negations
    terms: frozenset[str]  # those, and each pair of neighbouring characters in an unspaced script
    values: tuple[str, ...]  # numbers with their signs, weekdays, months and times of day, in order
    names: frozenset[str]
    possible_names: frozenset[str]  # with words that open a sentence, in lower case and not stemmed
    negations: tuple[frozenset[str], ...]  # for each, the words that follow it
    links: frozenset[tuple[str, str]]  # each word with the next one, prepositions included

    @property
    def negated(self) -> bool:
        """Two cancel out: "never push without asking" says to ask."""
        return len(self.negations) % 2 == 1


def split_words(text: str) -> list[str]:
    """Return the words as they are spelt. 10.0.4.12 is one word, and so is each Chinese character."""
    return _WORD().findall(unicodedata.normalize("NFKC", text).replace("’", "'"))


def tokens(text: str) -> list[str]:
    """Return the words in lower case."""
    return split_words(text.lower())


def is_unspaced(word: str) -> bool:
    """Return whether it starts with a character of `UNSPACED`."""
    return "\u3040" <= word < "\ua000" or "\u0e00" <= word < "\u0f00" or "\uac00" <= word < "\ud7a4"


def language_of(words: Sequence[str]) -> str:
    """Return the language in which to stem the Latin ones of these tokens: English, unless another shows."""
    fillers = _ANY_FILLER.intersection(words)
    return max(("english", "german", "spanish", "portuguese"), key=lambda name: len(fillers & _FILLERS[name]))


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = "english") -> str:
    """Return the stem of a token. Cyrillic is stemmed as Russian; numbers and identifiers stay whole."""
    if not 2 < len(word) <= _LONGEST_WORD or not word.replace("'", "").isalpha():
        return word
    import snowballstemmer  # type: ignore[import-untyped]  # the commit hook mostly does without

    # A stemmer keeps the word in its fields, so threads cannot share one.
    return str(snowballstemmer.stemmer("russian" if "а" <= word[0] <= "ё" else language).stemWord(word))


@lru_cache(maxsize=1 << 14)
def terms_of(text: str) -> frozenset[str]:
    """Return what a text is about: its stems, without function words and negations."""
    words = tokens(_bare(text))
    return _with_pairs(telling_stems(words, language_of(words)))


@lru_cache(maxsize=1 << 12)
def exact_stems(text: str) -> tuple[str, ...]:
    """Return the stems in order. Words such as "only" and "was" stay, and each negation becomes "not"."""
    words = tokens(_bare(text))
    language = language_of(words)
    telling = (word for word in words if word not in _ANY_FILLER or word in ("was", "were", "will"))
    return tuple("not" if word in NEGATIONS else stem(word, language) for word in telling)


@lru_cache(maxsize=1 << 12)
def wording(text: str, more_negations: frozenset[str] = frozenset()) -> Wording:
    """Return a statement taken apart. `more_negations` come from cue files."""
    text = _bare(text)
    folded = tokens(text)
    language = language_of(folded)
    denying = NEGATIONS | more_negations
    if language == "portuguese":
        denying -= {"no"}  # "in the"
    words = telling_stems([word for word in folded if word not in more_negations], language)
    terms = _with_pairs(words)
    names = [name for name in map(str.lower, names_in(text)) if not name[0].isdigit() and not value_of(name)]
    return Wording(
        words=tuple(words),
        terms=terms,
        values=tuple(value for value, _ in values_in(text)),
        names=terms & {stem(name, language) for name in names},
        possible_names=frozenset(name.removesuffix("'s") for name in names + possible_names(text))
        - _UNTELLING,
        negations=tuple(
            frozenset(telling_stems(folded[index + 1 : index + 8], language)[:2])
            for index, word in enumerate(folded)
            if word in denying
        ),
        links=frozenset(
            pairwise(["", *(word.removesuffix("'s") for word in folded if word not in _ARTICLES), ""])
        ),
    )


def _bare(text: str) -> str:
    """Return it without the date on which it was noted, and with one spelling for what has several."""
    text = _NOTED_ON().sub(" ", text).replace("❌", " not ").replace("用户", " ")  # 用户 is "the user"
    return _LIKING().sub("喜欢", _STOCK_PHRASE().sub(" ", text))


def telling_stems(words: Sequence[str], language: str) -> list[str]:
    """Return the stems of those tokens that are neither function words nor negations."""
    return [
        "prefer" if word in _LIKES else stem(word, language)
        for word in words
        if word in _LIKES or word not in _UNTELLING
    ]


def _with_pairs(words: Sequence[str]) -> frozenset[str]:
    return frozenset((*words, *(a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b))))


@lru_cache(maxsize=1 << 16)
def value_of(word: str) -> str | None:
    """Return the number, weekday, month or time of day that a lower-case word spells, in one spelling."""
    if word not in _NOT_ONLY_MONTHS and (month := month_number(word)):
        return f"month {month}"
    spellings = (word, *(f"{word[:length]}*" for length in range(4, min(len(word), 12) + 1)))
    return next(filter(None, map(_value_words().get, spellings)), None)


@cache
def _value_words() -> dict[str, str]:
    rows = (row.split() for row in _VALUES.strip().splitlines())
    return {word: value for value, *words in rows for word in words}


def values_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield each number, weekday, month and time of day: in one spelling, and as the text spells it."""
    text = unicodedata.normalize("NFKC", text).replace("千万", "")  # "by all means"
    if language_of(tokens(text)) == "portuguese":
        text = re.sub(r"\bdos\b", "", text)  # "of the"
    for word in _VALUE().findall(text):
        if not word.isalpha():
            digits = re.sub(r"(?<=\d)[.,](?=\d{3}(?!\d))| ", "", word).replace(",", ".")  # 1,200 is 1200
            yield re.sub(r"^0+(?=\d)|[:.]00$", "", digits), word
        elif value := value_of(word.lower()):
            yield value, word
        elif len(word) > 1 and is_unspaced(word):
            yield word, word


def possible_names(text: str) -> list[str]:
    """Return the words that may be a name though no capital shows it, in lower case.

    These are the word that opens a sentence and, in Chinese, its first characters and any family name.
    """
    found = [word for word in split_words(text) if word in SURNAMES or word in "小老阿"]
    for sentence in re.split(r"[.!?:;—] |[。！？：；]", text):
        words = tokens(sentence)
        found += words[: 3 if words and is_unspaced(words[0]) else 1]
    return [word for word in found if word not in FRAMING and not word[0].isdigit()]


def names_in(text: str) -> list[str]:
    """Return the words with a capital inside a sentence, numbers, code, and Latin words in Chinese."""
    spelt = split_words(text)
    openers = set(_SENTENCE_START().findall(text))
    is_mostly_unspaced = sum(map(is_unspaced, spelt)) * 2 > len(spelt)
    return split_words(" ".join(_CODE().findall(text))) + [
        word
        for word in spelt
        if (is_mostly_unspaced and word.isascii())
        or (word[0].isupper() and word.partition("'")[0] not in openers)
        or not (word.isalpha() or "'" in word)
    ]
