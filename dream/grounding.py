"""Whether a rewording says only what its source says. A filter: the operator still reads both."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from nightkeep.text.prose import sentences
from nightkeep.text.similarity import exchanged_words, swapped_words
from nightkeep.text.words import (
    FRAMING,
    FUNCTION_WORDS,
    NEGATIONS,
    SURNAMES,
    is_unspaced,
    language_of,
    split_words,
    stem,
    tokens,
    value_of,
    values_in,
    word_set,
    wording,
)

LEAST_SHARED = 0.5  # of a rewording's words, those that must come from its source

_IDENTIFIER = r"`([^`]+)`|(?a:([\w$~-]*\w(?:[./@_\\]|://)[\w./@\\:-]*[A-Za-z][\w/-]*))"
_CLAUSE_END = r"[.!?;:,](?: |$)|[。！？；：，、\n()（）|]| [-–—] | (?:but|aber|sondern|pero|sino|mas|но) "
_AS_GOOD_AS_NOT = (
    r"(?i)(?:\b(?:instead of|rather than|dislike|forbidden|don'ts|(?:an)?statt|vermeiden?|verboten|evitar?|"
    r"e[nm] (?:vez|lugar) de|proh?ibido|вместо|избега\w+|запрещ\w+)\b|避免|[❌🚫⛔])[:：*]*"
)
_ONLY_LOOKS_LIKE_NOT = r"(?i)\b(?:not only|not just|nicht nur|no (?:es )?solo|não só|не только)\b|不[仅但]"
_UNTELLING = FUNCTION_WORDS | NEGATIONS | FRAMING
# Pairs of stems, each in both orders.
_OPPOSITES = word_set("""
    befor/after after/befor enabl/disabl disabl/enabl allow/block block/allow includ/exclud exclud/includ
    first/last last/first minimum/maximum maximum/minimum abov/below below/abov lock/unlock unlock/lock
    public/privat privat/public dark/light light/dark 前/后 后/前 早/晚 晚/早 开/关 关/开
""")
_GERMAN_DETERMINERS = word_set("""
    der die das den dem des ein eine einen einem einer eines kein keine keinen im zum zur vom beim ins
    jede jeder jedes jeden jedem alle seine ihre diese dieser dieses
""")
_GERMAN_ENDINGS = ("ung", "ungen", "heit", "keit", "schaft")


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
    if number := next((word for value, word in values_in(text) if value not in _known_values(known)), None):
        return f'the number or date "{number}" is not in those lines'
    if name := next(_new_names(text, known, nearby, language), None):
        return f'the name "{name}" is not in those lines'
    if fault := _negation_fault(text, source, titles, language):
        return fault
    terms, known_terms = (_terms(side, language) for side in (text, known))
    new = [word for term, word in terms.items() if term not in known_terms]
    if len(new) >= len(terms) or len(new) > len(terms) * (1 - LEAST_SHARED):
        return f"too little of it is in those lines (new: {', '.join(new)})"
    if any(_turns_round(text, sentence) for sentence in sentences(source)):
        return "it turns round what those lines say"
    return None


def _turns_round(text: str, sentence: str) -> bool:
    """Return whether `text` makes two words of `sentence` change places, or puts in an opposite."""
    ours, theirs = wording(text), wording(sentence)
    swaps = (f"{mine[0]}/{yours[0]}" for mine, yours in swapped_words(ours, theirs).values())
    return bool(exchanged_words(ours, theirs)) or not _OPPOSITES.isdisjoint(swaps)


def _known_values(text: str) -> set[str]:
    """Return its values and their parts, since "10:30" or "1,2" also gives its numbers one by one."""
    found = dict(values_in(text))
    return {*found, *(str(int(part)) for word in found.values() for part in re.findall(r"\d{1,20}", word))}


def _new_names(text: str, known: str, nearby: str, language: str) -> Iterator[str]:
    """Yield each name, identifier and piece of code in `text` that `known` lacks."""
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
            if word in SURNAMES or (before in new and is_unspaced(before)):
                yield text[text.index(word) :][:2] if word in SURNAMES else before + word
        elif has_unspaced or not word.replace("'", "").isalpha():
            yield word
        elif not word.islower():
            is_noun = before.lower() in _GERMAN_DETERMINERS or word[3:].endswith(_GERMAN_ENDINGS)
            is_common_opener = word in openers and stem(word.lower(), language) in common
            if not is_noun and not is_common_opener:
                yield word


def _negation_fault(text: str, source: str, titles: tuple[str, ...], language: str) -> str | None:
    """Return which negation `text` adds or leaves out, or None."""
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
    return {stem(word, language): word for word in words if word not in _UNTELLING and not value_of(word)}
