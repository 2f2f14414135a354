"""Whether two texts say the same thing, or nearly the same words say another.

From the cheapest to the most careful: `likeness` compares letters, `overlap` and `coverage` compare sets of
terms, `restates` is sure enough to call one text a copy, and `clash` names what sets two look-alikes apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import permutations, product
from typing import Literal

from nightkeep.text.strings import lazy
from nightkeep.text.words import Wording, is_unspaced, terms_of

Difference = Literal["subject", "number", "name", "negation", "reversal", "word"]

_PAIRS = """
    before/after morning/evening enable/disable allow/block include/exclude first/last minimum/maximum
    above/below lock/unlock public/private dark/light 前/后 早/晚 开/关
"""
_NOT_LETTERS = lazy(r"[\W_]+|(?<=\[)[xX](?=\])")  # the tick in a box is no letter
_RESTATED_SHARE = 0.8


@lru_cache(maxsize=1 << 12)
def letter_runs(text: str) -> frozenset[str]:
    """Return each run of four letters, or of two in an unspaced script. Only letters and digits count."""
    letters = _NOT_LETTERS().sub("", text).casefold()
    runs = {
        letters[start : start + (2 if letter > "\u0e00" and is_unspaced(letter) else 4)]
        for start, letter in enumerate(letters)
    }
    # The last few are cut short, and would be missing from any text that goes on.
    whole = frozenset(run for run in runs if len(run) == 4 or (len(run) == 2 and is_unspaced(run)))
    return whole or frozenset(letters.split())


def likeness(ours: str, theirs: str) -> float:
    """Return 0 to 1: how much of their spelling two texts share. It needs no language and no stemmer.

    A rewording mostly gets over 0.4, and an unrelated line under 0.2. Numbers and negations get no weight.
    """
    return overlap(letter_runs(ours), letter_runs(theirs))


def restates(shorter: frozenset[str], longer: frozenset[str]) -> bool:
    """Return whether `longer` has all of `shorter`, and little else. Both come from `exact_terms`.

    If each has a word that the other lacks, or one has another number or negation, they may be two facts.
    """
    if not shorter <= longer or len(shorter) < _RESTATED_SHARE * len(longer):
        return False
    return not any(term.startswith("not>") or any(map(str.isdigit, term)) for term in longer - shorter)


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def coverage(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """The share of `ours` that `theirs` holds."""
    return len(ours & theirs) / (len(ours) or 1)


def clash(ours: Wording, theirs: Wording) -> Difference | None:
    """What makes two look-alikes different facts: each has its own word where the other differs."""
    our_gaps, their_gaps = _gaps(ours, theirs), _gaps(theirs, ours)
    swaps = [
        place
        for place, words in our_gaps.items()
        if place in their_gaps
        and max(len(words), len(their_gaps[place])) <= (3 if is_unspaced(words[0]) else 1)
    ]
    for before, after in swaps:
        # "Room 2 is..." is another subject than "Room 1 is...".
        opens = not before and not (ours.is_command or theirs.is_command)
        if opens or (before == ours.words[0] and after and our_gaps[before, after][0].isdigit()):
            return "subject"
    if ours.numbers - theirs.terms and theirs.numbers - ours.terms:
        return "number"
    if ours.names - theirs.terms and theirs.names - ours.terms:
        return "name"
    if (_denials(ours, theirs) + _denials(theirs, ours)) % 2:
        return "negation"
    if is_reversed(ours, theirs):
        return "reversal"
    return "word" if swaps and len(our_gaps) == len(their_gaps) == 1 else None


def _denials(ours: Wording, theirs: Wording) -> int:
    """Only of words that both have: "..., or the glaze won't set" denies nothing that the other says."""
    return sum(not denied or not denied.isdisjoint(theirs.terms) for denied in ours.negations)


def _gaps(ours: Wording, theirs: Wording) -> dict[tuple[str, str], list[str]]:
    """Each run of words that `theirs` lacks, by the shared words on either side of it."""
    gaps, before, run = {}, "", []
    for word in (*ours.words, ""):
        if word and word not in theirs.terms:
            run.append(word)
            continue
        if run and (before or word):
            gaps[before, word] = run
        before, run = word, []
    return gaps


def refills(ours: Wording, theirs: Wording) -> bool:
    """Whether they are one frame, such as "always ... before a deploy", with different things in it."""
    places = _gaps(ours, theirs).keys()
    return bool(places) and places == _gaps(theirs, ours).keys()


def is_other_fact(ours: Wording, theirs: Wording) -> bool:
    """Loose paraphrases differ here and there. A difference within a like sentence makes another fact."""
    difference = clash(ours, theirs)
    if difference == "subject":
        return overlap(ours.terms, theirs.terms) >= 0.3
    if refills(ours, theirs):
        # One plain word in a long sentence is more often a synonym than another fact.
        size = size_in_words(ours.words)
        return (
            difference not in (None, "word")
            or size <= 6
            or size_in_words(set(ours.words) - theirs.terms) >= size / 4
        )
    if difference == "number" and size_in_words(ours.words) <= 9:
        return overlap(ours.terms, theirs.terms) >= 0.45
    return difference is not None and _differ_little(ours, theirs)


def shared_words(ours: Wording, theirs: Wording) -> float:
    return size_in_words(theirs.terms.intersection(ours.words))


def size_in_words(words: Iterable[str]) -> float:
    """A Chinese character is half a word."""
    return sum(0.5 if is_unspaced(word) else 1 for word in words)


def _differ_little(ours: Wording, theirs: Wording) -> bool:
    """A negation or a name in a clause that only one of them has is detail, not disagreement."""
    size = size_in_words(set(ours.words) ^ set(theirs.words))
    return size <= (2 if ours.negated != theirs.negated else 4) and overlap(ours.terms, theirs.terms) >= 0.5


def may_merge(ours: Wording, theirs: Wording) -> bool:
    """Not if either has a number, a name or a negation that the other lacks."""
    return (
        ours.numbers == theirs.numbers
        and len(ours.negations) == len(theirs.negations)
        and ours.names <= theirs.terms
        and theirs.names <= ours.terms
        and clash(ours, theirs) is None
    )


def contradicts(new: Wording, old: Wording, *, replaces: bool) -> bool:
    """Whether it is the same sentence with another value. `replaces`: it has a word such as "now"."""
    difference = clash(new, old) if coverage(new.terms, old.terms) >= 0.45 else None
    if difference in (None, "subject"):
        return False
    if difference == "reversal":
        return _differ_little(new, old) and old.names <= new.terms and new.names <= old.terms
    if difference == "negation":
        is_same_sentence = (
            _differ_little(new, old) and SequenceMatcher(None, new.words, old.words).ratio() >= 0.7
        )
        return is_same_sentence and old.names <= new.terms and new.names <= old.terms
    if difference != "number" and (new.negated or not replaces or not _differ_little(new, old)):
        return False  # one can avoid two hosts, and like two drinks
    if difference == "word":
        return True
    if difference == "number" and (old.names - new.terms or len(new.names - old.terms) > 1):
        return False  # the number of something else
    frame = frozenset(old.words) - (old.numbers if difference == "number" else old.names - new.terms)
    return len(frame) >= 2 and coverage(frame, new.terms) >= 0.8


def is_reversed(ours: Wording, theirs: Wording) -> bool:
    return _has_opposite(ours, theirs) or _has_swap(ours, theirs)


@cache
def _opposites() -> list[tuple[frozenset[str], ...]]:
    return [pair for text in _PAIRS.split() for pair in permutations(map(terms_of, text.split("/")))]


def _has_opposite(ours: Wording, theirs: Wording) -> bool:
    only_ours, only_theirs = ours.terms - theirs.terms, theirs.terms - ours.terms
    if not any(one & only_ours and other & only_theirs for one, other in _opposites()):
        return False
    # The rest must be in the same order: "A before B" and "B after A" agree.
    opposable = terms_of(_PAIRS)
    rests = [[word for word in side.words if word not in opposable] for side in (ours, theirs)]
    return SequenceMatcher(None, rests[0], rests[1]).ratio() >= 0.85


def _has_swap(ours: Wording, theirs: Wording) -> bool:
    for (pivot, mine), (other_pivot, yours) in product(ours.objects[:5], theirs.objects[:5]):
        left, right = set(mine) - set(yours), set(yours) - set(mine)
        if pivot == other_pivot and left and right and left <= theirs.terms and right <= ours.terms:
            # Two clauses with the same pivot, listed in another order, are no reversal.
            return (pivot, mine) not in theirs.objects
    return False
