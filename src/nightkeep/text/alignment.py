"""Matching the items of an old sequence to a new one, in order."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import pairwise

import pygit2
from pygit2.enums import DiffOption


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
