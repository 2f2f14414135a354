"""Nearly the same words, saying the opposite: "tea over coffee", or "before" for "after"."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import permutations, product

from nightkeep.dream.wording import Wording, terms_of

_PAIRS = """
    before/after morning/evening enable/disable allow/block include/exclude first/last minimum/maximum
    above/below lock/unlock public/private dark/light 前/后 早/晚 开/关
"""
_OPPOSITES = [pair for text in _PAIRS.split() for pair in permutations(map(terms_of, text.split("/")))]
_OPPOSABLE = frozenset().union(*(one for one, _ in _OPPOSITES))


def is_reversed(ours: Wording, theirs: Wording) -> bool:
    return _has_opposite(ours, theirs) or _has_swap(ours, theirs)


def _has_opposite(ours: Wording, theirs: Wording) -> bool:
    only_ours, only_theirs = ours.terms - theirs.terms, theirs.terms - ours.terms
    if not any(one & only_ours and other & only_theirs for one, other in _OPPOSITES):
        return False
    # The rest must be in the same order: "A before B" and "B after A" agree.
    rests = [[word for word in side.words if word not in _OPPOSABLE] for side in (ours, theirs)]
    return SequenceMatcher(None, rests[0], rests[1]).ratio() >= 0.85


def _has_swap(ours: Wording, theirs: Wording) -> bool:
    for (pivot, mine), (other_pivot, yours) in product(ours.objects[:5], theirs.objects[:5]):
        left, right = set(mine) - set(yours), set(yours) - set(mine)
        if pivot == other_pivot and left and right and left <= theirs.terms and right <= ours.terms:
            # Two clauses with the same pivot, listed in another order, are no reversal.
            return (pivot, mine) not in theirs.objects
    return False
