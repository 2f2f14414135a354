"""Which new statement is the rewording of which old one."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from heapq import nlargest
from typing import NamedTuple

from nightkeep.delta.statements import Statement
from nightkeep.text.similarity import coverage, letter_runs, overlap

_ALIKE = 0.6
_BEYOND_DOUBT = 0.75
_WORTH_A_CLOSER_LOOK = 0.15
_HELD_WHOLE = 0.9
_NEARLY_EQUAL = 0.95
_AS_ALIKE = 0.05
_SAME_LABEL = 0.5  # below `_ALIKE`, so that any closer pair comes first
_ONE_WORD_CHARS = 16  # "Morning" and "Evening" share most of their letters
_SHORT_CHARS = 30  # such a line takes its meaning from its heading
_CLOSELY_COMPARED_CHARS = 400
_MAX_COMPARISONS = 200_000
_MAX_CLOSE_LOOKS = 500


class Successor(NamedTuple):
    statement: Statement
    likeness: float

    @property
    def is_alike(self) -> bool:
        """If not, it has only the label of the old one, as "Editor: nano" for "Editor: vim"."""
        return self.likeness >= _ALIKE

    @property
    def is_beyond_doubt(self) -> bool:
        return self.likeness >= _BEYOND_DOUBT


def find_successors(
    gone: Sequence[Statement], arrived: Sequence[Statement], sections: Mapping[int, str]
) -> dict[Statement, Successor]:
    """Pair them one to one, best pair first. `sections` has what each statement stands under, by its `id`."""
    if not gone or not arrived:
        return {}
    scored = sorted(_scored(gone, arrived, sections), key=lambda row: -row[0])
    pairs: dict[int, tuple[float, int]] = {}
    taken: set[int] = set()
    for score, old, new in scored:
        if old not in pairs and new not in taken:
            pairs[old] = score, new
            taken.add(new)
    # Skip a match if several old statements fit equally well, as when twelve invoice lines give way to one.
    rivals: dict[int, float] = {}
    for score, old, new in scored:
        if old not in pairs:
            rivals.setdefault(new, score)
    return {
        gone[old]: Successor(arrived[new], score)
        for old, (score, new) in sorted(pairs.items())
        if score >= _NEARLY_EQUAL or rivals.get(new, 0) < score - _AS_ALIKE
    }


def _scored(
    gone: Sequence[Statement], arrived: Sequence[Statement], sections: Mapping[int, str]
) -> Iterator[tuple[float, int, int]]:
    new_runs = [letter_runs(item.words) for item in arrived]
    reach = max(10, _MAX_COMPARISONS // (2 * len(gone) + 1))  # keeps a huge rewrite linear
    for index, old in enumerate(gone):
        runs, middle = letter_runs(old.words), index * len(arrived) // len(gone)
        nearby = range(max(0, middle - reach), min(len(arrived), middle + reach))
        shares = {
            place: overlap(runs, new_runs[place]) for place in nearby if old.key[0] == arrived[place].key[0]
        }
        best = max(shares.values(), default=0)
        for place in nlargest(4, shares, key=shares.__getitem__):
            new, score = arrived[place], shares[place]
            is_beside = sections.get(id(old)) == sections.get(id(new))
            if not _may_succeed(old, new, is_beside):
                continue
            if runs and coverage(runs, new_runs[place]) >= _HELD_WHOLE and (is_beside or score >= 0.3):
                score = max(score, _ALIKE)
            least = _WORTH_A_CLOSER_LOOK if len(old.words) > _ONE_WORD_CHARS else 2 * _WORTH_A_CLOSER_LOOK
            if max(least, best / 2) <= score < _NEARLY_EQUAL and len(gone) <= _MAX_CLOSE_LOOKS:
                score = max(score, _shared_letters(old.words, new.words))
            if score >= _ALIKE:
                yield score, index, place
            elif is_beside and old.label and old.label == new.label:
                yield _SAME_LABEL, index, place


def _may_succeed(old: Statement, new: Statement, is_beside: bool) -> bool:
    is_cut_down = set(new.lines) <= set(old.lines)
    is_blanked = new.words.endswith((":", "：")) and not old.words.endswith((":", "："))
    stands_alone = len(old.words.encode(errors="replace")) > _SHORT_CHARS or old.key[0] == "heading"
    return not is_cut_down and not is_blanked and (is_beside or stands_alone)


def _shared_letters(old: str, new: str) -> float:
    if max(len(old), len(new)) > _CLOSELY_COMPARED_CHARS:
        return 0
    return SequenceMatcher(None, old.casefold(), new.casefold(), autojunk=False).ratio()
