"""How two texts compare: by a measure of what they share, or by what one says of the other.

`overlap` and `coverage` measure shared `letter_runs`, and give no weight to a number or a negation.
`relate` is the one test of whether two statements are the same fact, or one corrects the other.
`align` matches the lines or words of one text to those of another, in order.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal

import pygit2
from pygit2.enums import DiffOption

from nightkeep.text.strings import lazy
from nightkeep.text.words import Wording, exact_stems, is_unspaced, terms_of, word_set, wording

Relation = Literal["same", "narrower", "corrects", "different"]
Likeness = Literal["words", "meaning"] | None
REPEATS = ("same", "narrower")  # the relations in which the new statement adds nothing

_NOT_LETTERS = lazy(r"[\W_]+|(?<=\[)[xX](?=\])")  # the tick in a box is no letter
_SENTENCE_END = r"[.!?;:](?: |$)|[。！？；：|]| [-–—] "
_CLAUSE_END = rf"{_SENTENCE_END}|, |[，()（）]"
# After a number, these show that it is a time of day, or a label as in "flat 2 is empty".
_NO_UNIT = word_set("am pm uhr h o 点 is has ist hat es está é 是 号")
_RANKING = word_set("over before after than instead not 不 而 比")
_SHORT = 9  # telling words
_WORDS_AFTER_A_VALUE = 2  # its unit, say. With more, it is likely a part of the subject

_Place = tuple[str, str]  # the shared words on either side of a run of words; empty at an end of the text
_Swaps = dict[_Place, tuple[list[str], list[str]]]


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
    then "same" unless they conflict, or "narrower" if `old` has further names or values.
    """
    ours, theirs = wording(new, negations), wording(old, negations)
    if not ours.words or _differ_in_heading(ours, theirs, headings):
        return "different"
    if _corrects(ours, theirs, announced):
        return "corrects"
    if exchanged_words(ours, theirs) or _is_denied(ours, theirs):
        return "different"

    our_own, their_own = _own_details(ours, theirs), _own_details(theirs, ours)
    if set(exact_stems(new)) == set(exact_stems(old)) and ours.values == theirs.values:
        return "different" if our_own and their_own else "same"  # Andrea and Andreas have one stem
    if not our_own and _is_excerpt(new, old):
        return "narrower"
    if not alike_in or _fill_one_frame(ours, theirs, synonyms=alike_in == "meaning"):
        return "different"
    if not their_own:
        return "different" if our_own else "same"
    # Two long paraphrases each have details of their own. They conflict where one takes the other's place.
    is_replaced = any(
        terms_of(" ".join(our_own)).intersection(mine) and terms_of(" ".join(their_own)).intersection(yours)
        for mine, yours in swapped_words(ours, theirs).values()
        if size_in_words(mine + yours) <= 4
    )
    return "different" if our_own and (is_replaced or size_in_words(ours.words) <= _SHORT) else "narrower"


def has_other_subject(new: str, old: str) -> bool:
    """Return whether they open with two names, as "Ravi is allergic" and "Ines is allergic" do."""
    ours, theirs = wording(new), wording(old)
    is_opening_swapped = any(not before for before, _ in swapped_words(ours, theirs))
    return is_opening_swapped and bool(_own_details(ours, theirs) and _own_details(theirs, ours))


def _differ_in_heading(ours: Wording, theirs: Wording, headings: tuple[str, str]) -> bool:
    """Return whether there are two headings, and each names something that the other side does not."""
    our_heading, their_heading = (wording(heading).terms for heading in headings)
    only_ours = our_heading - their_heading - theirs.terms
    only_theirs = their_heading - our_heading - ours.terms
    # "Shop" and "Shop garage" are two subjects, though the one holds the other.
    is_narrowed = our_heading & their_heading and (only_ours or only_theirs)
    return bool((only_ours and only_theirs) or is_narrowed)


def _corrects(ours: Wording, theirs: Wording, announced: str) -> bool:
    exchanged, is_denied = exchanged_words(ours, theirs), ours.negated != theirs.negated
    if set(ours.words) == set(theirs.words):
        is_reversed = bool(exchanged & _RANKING) or (is_denied and ours.words == theirs.words)
        return is_reversed and ours.values == theirs.values
    swaps = _only_swaps(ours, theirs)
    if len(swaps) != 1 or is_denied or exchanged:
        return False
    [((before, _), (value, former))] = swaps.items()
    if not before or max(size_in_words(value), size_in_words(former)) >= 2:
        return False
    is_number = value[0][0].isdigit() and former[0][0].isdigit()
    if terms_of(announced).issuperset(value):
        return is_number or not ours.negated  # one can avoid two things
    following = ours.words[ours.words.index(value[0]) + 1 :]
    # "Room 2 is locked" is about another room than "Room 1 is locked".
    is_subject = (before == ours.words[0] and following) or size_in_words(following) > _WORDS_AFTER_A_VALUE
    is_time_or_label = ":" in value[0] + former[0] or any((value[0], word) in ours.links for word in _NO_UNIT)
    return is_number and not is_subject and not is_time_or_label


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
    """Return the values and the possible names that only `ours` has."""
    return set(ours.values).difference(theirs.values) | ours.possible_names.difference(*theirs.links)


def _is_denied(ours: Wording, theirs: Wording) -> bool:
    """Return whether one negates words that both have. In "..., or the glaze won't set", neither does."""
    denials = sum(
        not denied or not denied.isdisjoint(other.terms)
        for one, other in ((ours, theirs), (theirs, ours))
        for denied in one.negations
    )
    return denials % 2 == 1


def _fill_one_frame(ours: Wording, theirs: Wording, *, synonyms: bool) -> bool:
    """Return whether they are one sentence with different words in it, or give one number different units."""
    swaps = _only_swaps(ours, theirs)
    is_other_unit = any(before[:1].isdigit() for before, _ in swapped_words(ours, theirs))
    return is_other_unit or len(swaps) == 1 or (len(swaps) > 1 and not synonyms)


def exchanged_words(ours: Wording, theirs: Wording) -> set[str]:
    """Return words that changed places, as in "Ravi owes Ines" and "Ines owes Ravi", and those before."""
    their_next = dict(sorted(theirs.links - ours.links))
    replaced = {(mine, their_next.get(word)): word for word, mine in ours.links - theirs.links}
    return {
        part for (mine, yours), word in replaced.items() if (yours, mine) in replaced for part in (word, mine)
    }


def _only_swaps(ours: Wording, theirs: Wording) -> _Swaps:
    """Return the `swapped_words` if the two differ nowhere else, and otherwise none."""
    return swapped_words(ours, theirs) if _gaps(ours, theirs).keys() == _gaps(theirs, ours).keys() else {}


def swapped_words(ours: Wording, theirs: Wording) -> _Swaps:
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


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """Old index to new index. Every old item is matched whenever that is possible."""
    remaining = iter(enumerate(new))
    matches = {}
    for old_index, item in enumerate(old):
        new_index = next((index for index, other in remaining if other == item), None)
        if new_index is None:
            return _longest_match(old, new)
        matches[old_index] = new_index
    return matches


def unmatched_runs(matches: Mapping[int, int], old: Sized, new: Sized) -> Iterator[tuple[range, range]]:
    """Yield the indexes of both sides that lie before, between and after the matched items."""
    bounds = [(-1, -1), *sorted(matches.items()), (len(old), len(new))]
    for (old_above, new_above), (old_below, new_below) in pairwise(bounds):
        yield range(old_above + 1, old_below), range(new_above + 1, new_below)


def is_subsequence(part: Iterable[str], whole: Iterable[str]) -> bool:
    remaining = iter(whole)
    return all(item in remaining for item in part)


def _longest_match(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """git's own diff, on a number for each item, so that no byte of the file can sway it."""
    numbers: dict[Hashable, int] = {}
    old_text, new_text = (
        "".join(f"{numbers.setdefault(item, len(numbers))}\n" for item in side).encode()
        for side in (old, new)
    )
    # An exact diff is quadratic at worst.
    effort = DiffOption.MINIMAL if len(old) + len(new) < 10_000 else DiffOption.NORMAL
    removed: set[int] = set()
    added: set[int] = set()
    for hunk in pygit2.Patch.create_from(old_text, new_text, flag=effort, context_lines=0).hunks:
        removed.update(range(hunk.old_start - 1, hunk.old_start - 1 + hunk.old_lines))
        added.update(range(hunk.new_start - 1, hunk.new_start - 1 + hunk.new_lines))
    kept_old = (index for index in range(len(old)) if index not in removed)
    kept_new = (index for index in range(len(new)) if index not in added)
    return dict(zip(kept_old, kept_new, strict=True))
