"""How two texts compare: by a measure of what they share, or by what one says of the other.

`overlap` and `coverage` measure shared `letter_runs`, and give no weight to a number or a negation.
`relate` is the one test of whether two statements are the same fact, or one corrects the other.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Literal

from nightkeep.text.strings import lazy
from nightkeep.text.words import Wording, exact_stems, is_unspaced, possible_names, terms_of, wording

Relation = Literal["same", "narrower", "corrects", "different"]
Likeness = Literal["words", "meaning"] | None
REPEATS = ("same", "narrower")  # the relations in which the new statement adds nothing

_NOT_LETTERS = lazy(r"[\W_]+|(?<=\[)[xX](?=\])")  # the tick in a box is no letter
_SENTENCE_END = r"[.!?;:](?: |$)|[。！？；：|]| [-–—] "
_CLAUSE_END = rf"{_SENTENCE_END}|, |[，()（）]"
_TIME_OF_DAY = r"(?i)\d:\d\d|\d ?(?:[ap]m\b|uhr|h\b|点)"
_WORDS_AFTER_A_VALUE = 2  # its unit, say. With more, it is likely a part of the subject

_Place = tuple[str, str]  # the shared words on either side of a run of words; empty at an end of the text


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


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return Dice's coefficient. A rewording mostly gets over 0.4, and an unrelated line under 0.2."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def coverage(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return the share of `ours` that `theirs` holds."""
    return len(ours & theirs) / (len(ours) or 1)


def size_in_words(words: Iterable[str]) -> float:
    """Return how many words there are, with a Chinese character as half of one."""
    return sum(0.5 if is_unspaced(word) else 1 for word in words)


def relate(
    new: str,
    old: str,
    headings: tuple[str, str] = ("", ""),
    alike_in: Likeness = None,
    negations: frozenset[str] = frozenset(),
    announced: str = "",
) -> Relation:
    """Return what the statement `new` is to the statement `old`. When unsure, it returns "different".

    - "same": both have the same words, in any form and in any order that keeps their roles.
    - "narrower": `new` is one or more whole clauses of `old`.
    - "corrects": `new` is `old` with one other value, or negated, or with a ranking reversed.
    - "different": anything else. Another name, number, unit, sign, time of day or heading is never "same".

    `headings` are those above `new` and `old`; an empty one fits any. `negations` are further words that
    negate. `announced` is the part of `new` after a word such as "now": only there can a name, a time or a
    plain word be a correction.

    `alike_in` is for a caller that has measured the two as paraphrases, and that removes nothing. They are
    then "same" unless they conflict, or "narrower" if only `old` has further names or values.
    """
    ours, theirs = wording(new, negations), wording(old, negations)
    if _differ_in_heading(ours, theirs, headings):
        return "different"
    if _corrects(new, old, announced, negations):
        return "corrects"
    if _is_other_order(ours, theirs) or (ours.terms == theirs.terms and ours.negated != theirs.negated):
        return "different"
    if set(exact_stems(new)) == set(exact_stems(old)) and ours.values == theirs.values:
        return "same" if ours.terms or new == old else "different"
    if set(ours.values) <= set(theirs.values) and _is_excerpt(new, old):
        return "narrower"
    if not alike_in or _name_others(new, old) or _conflict(ours, theirs, synonyms=alike_in == "meaning"):
        return "different"
    if _own_details(ours, theirs):
        return "different"
    return "narrower" if _own_details(theirs, ours) else "same"


def has_other_subject(new: str, old: str) -> bool:
    """Return whether they open with two names, as "Ravi is allergic" and "Ines is allergic" do."""
    is_opening_swapped = any(not before for before, _ in swapped_words(wording(new), wording(old)))
    return is_opening_swapped and _name_others(new, old)


def _differ_in_heading(ours: Wording, theirs: Wording, headings: tuple[str, str]) -> bool:
    """Return whether there are two headings, and each names something that the other side does not."""
    our_heading, their_heading = (wording(heading).terms for heading in headings)
    only_ours = our_heading - their_heading - theirs.terms
    only_theirs = their_heading - our_heading - ours.terms
    # "Shop" and "Shop garage" are two subjects, though the one holds the other.
    is_narrowed = our_heading & their_heading and (only_ours or only_theirs)
    return bool((only_ours and only_theirs) or is_narrowed)


def _corrects(new: str, old: str, announced: str, negations: frozenset[str]) -> bool:
    ours, theirs = wording(new, negations), wording(old, negations)
    if len(ours.words) < 2:
        return False
    if set(ours.words) == set(theirs.words):
        is_denied = ours.words == theirs.words and ours.negated != theirs.negated
        return ours.values == theirs.values and (is_denied or is_reversed(ours, theirs))

    swaps = swapped_words(ours, theirs)
    is_one_swap = len(swaps) == len(_gaps(ours, theirs)) == len(_gaps(theirs, ours)) == 1
    if not is_one_swap or ours.negated != theirs.negated or _is_other_order(ours, theirs):
        return False
    [((before, _), (value, former))] = swaps.items()
    if not before or max(size_in_words(value), size_in_words(former)) > 1.5:
        return False
    is_number = value[0][0].isdigit() and former[0][0].isdigit()
    if terms_of(announced).issuperset(value):
        return is_number or not ours.negated  # one can avoid two things
    following = ours.words[ours.words.index(value[0]) + 1 :]
    # "Room 2 is locked" is about another room than "Room 1 is locked".
    is_subject = (before == ours.words[0] and following) or size_in_words(following) > _WORDS_AFTER_A_VALUE
    return is_number and not is_subject and not re.search(_TIME_OF_DAY, f"{new} {old}")


def _is_excerpt(new: str, old: str) -> bool:
    """Return whether `new` is the first clauses of a sentence of `old`, or its subject with later clauses."""
    ours, theirs = exact_stems(new), exact_stems(old)
    clause_bounds = _bounds(old, _CLAUSE_END)

    def is_found(words: tuple[str, ...], starts: set[int]) -> bool:
        stops = (start + len(words) for start in starts if theirs[start : start + len(words)] == words)
        return len(words) > 1 and not clause_bounds.isdisjoint(stops)

    has_subject = ours[:1] == theirs[:1]
    return is_found(ours, _bounds(old, _SENTENCE_END)) or (has_subject and is_found(ours[1:], clause_bounds))


def _bounds(text: str, separator: str) -> set[int]:
    """Return where the parts of a text start and end, as indexes of its `exact_stems`."""
    return set(accumulate((len(exact_stems(part)) for part in re.split(separator, text)), initial=0))


def _own_details(ours: Wording, theirs: Wording) -> set[str]:
    """Return the values and names that only `ours` has."""
    return set(ours.values).difference(theirs.values) | (ours.names - theirs.terms)


def _name_others(new: str, old: str) -> bool:
    """Return whether each has a name that the other lacks, counting a word that opens a sentence."""

    def has_own_name(text: str, other: str) -> bool:
        openers = terms_of(" ".join(possible_names(text))).intersection(wording(text).words)
        return bool((wording(text).names | openers) - wording(other).terms)

    return has_own_name(new, old) and has_own_name(old, new)


def _conflict(ours: Wording, theirs: Wording, *, synonyms: bool) -> bool:
    """Return whether two paraphrases differ in a negation, in a unit, or in what fills one frame."""
    # Only a negation of words that both have counts: "..., or the glaze won't set" denies nothing.
    denials = sum(
        not denied or not denied.isdisjoint(other.terms)
        for one, other in ((ours, theirs), (theirs, ours))
        for denied in one.negations
    )
    swaps = swapped_words(ours, theirs)
    is_other_unit = any(before[:1].isdigit() for before, _ in swaps)
    is_one_frame = len(swaps) == len(_gaps(ours, theirs)) == len(_gaps(theirs, ours)) > 0
    return denials % 2 == 1 or is_other_unit or (is_one_frame and (len(swaps) == 1 or not synonyms))


def _is_other_order(ours: Wording, theirs: Wording) -> bool:
    """Return whether two words have changed places, as in "Ravi owes Ines" and "Ines owes Ravi"."""
    their_next = dict(sorted(theirs.links - ours.links))
    replacements = {(mine, their_next.get(word)) for word, mine in ours.links - theirs.links}
    return is_reversed(ours, theirs) or any((yours, mine) in replacements for mine, yours in replacements)


def is_reversed(ours: Wording, theirs: Wording) -> bool:
    """Return whether they rank two things oppositely, as "tea over coffee" and "coffee over tea" do."""

    def pivots(one: Wording, other: Wording) -> set[str]:
        return {pivot for pivot, word in one.outranked - other.outranked if word in other.terms}

    return not pivots(ours, theirs).isdisjoint(pivots(theirs, ours))


def swapped_words(ours: Wording, theirs: Wording) -> dict[_Place, tuple[list[str], list[str]]]:
    """Return the places where each has words that the other lacks, with those words."""
    our_gaps, their_gaps = _gaps(ours, theirs), _gaps(theirs, ours)
    return {place: (words, their_gaps[place]) for place, words in our_gaps.items() if place in their_gaps}


def _gaps(ours: Wording, theirs: Wording) -> dict[_Place, list[str]]:
    """Return each run of words that `theirs` lacks, by its place."""
    gaps, before, run = {}, "", []
    for word in (*ours.words, ""):
        if word and word not in theirs.terms:
            run.append(word)
            continue
        if run and (before or word):
            gaps[before, word] = run
        before, run = word, []
    return gaps
