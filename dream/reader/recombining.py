"""Whether a correction or a merge says only what its lines do.

A new fact must follow one source. These two put words of several lines together, so each word is traced to
some line, and each number, negation and condition to the words beside it there.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from nightkeep.dream.cues import Cues
from nightkeep.text.similarity import exchanged_words
from nightkeep.text.words import NEGATIONS, terms_of, tokens, values_in, wording

_LIMITS = ("condition", "consent", "scope", "until", "before", "since", "ceasing")


def recombines(
    text: str, kept: Sequence[str], evidence: Sequence[str], titles: Sequence[str], cues: Cues
) -> bool:
    """Return whether `text` is made of these lines. No negation or condition of the `kept` may go."""
    lines = [*kept, *evidence]
    known = frozenset().union(*map(_words, [*lines, *titles]))
    values = {value for line in lines for value, _ in values_in(line)}
    bonds = set().union(*(_bonds(line, cues) for line in lines))
    limits = {bond for line in kept for bond in _bonds(line, cues) if not bond[0][0].isdigit()}
    return (
        _words(text) <= known
        and values.issuperset(value for value, _ in values_in(text))
        and limits <= _bonds(text, cues) <= bonds
        and not any(exchanged_words(wording(text), wording(line)) for line in lines)
    )


def _words(text: str) -> frozenset[str]:
    """Return its stems, without the pairs of Chinese characters that a new order makes."""
    return terms_of(text).intersection(wording(text).words)


def _bonds(text: str, cues: Cues) -> set[tuple[str, str]]:
    """Return each number with its unit, and each negation or condition with the word that it bears on."""
    found = set()
    for clause in re.split(r"[,;:.!?](?:\s|$)|[，；：。！？、()（）|]", text):
        words = tokens(clause)
        for index, (word, following) in enumerate(pairwise([*words, ""])):
            if word[0].isdigit() and terms_of(following):
                found.add((word, min(terms_of(following))))
            elif word in NEGATIONS or cues.read(word).has(*_LIMITS):
                borne = wording(" ".join(words[index + 1 :])).words[:1]
                found.add(("not" if word in NEGATIONS else word, "".join(borne)))
    return found
