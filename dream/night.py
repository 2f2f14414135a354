"""What a night found, and its entry in DREAMS.md."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from nightkeep.review.proposal import Proposal, Source
from nightkeep.text.strings import plural, printable

DIARY_HEADING = "nightkeep"
_NOISY_NOTES_NAMED = 3


class NearMiss(NamedTuple):
    text: str
    source: Source
    reason: str  # the gate that stopped it


class Night(NamedTuple):
    workspace: str
    day: date
    notes_read: int
    proposals: tuple[Proposal, ...]  # best first
    themes: tuple[str, ...]
    near_misses: tuple[NearMiss, ...]
    noise: Mapping[str, Mapping[str, int]]  # why entries were dropped, then how many from each note
    why_nothing: str = ""  # for a night without proposals


def diary_text(night: Night) -> str:
    return "\n".join(_entry(night))


def noise_summary(night: Night) -> list[str]:
    """A line for each kind of noise, with the notes that gave most of it."""
    lines = []
    for reason, counts in sorted(night.noise.items(), key=lambda item: (-sum(item[1].values()), item[0])):
        worst = [path for path, _ in Counter(counts).most_common(_NOISY_NOTES_NAMED)]
        more = f" and {plural(len(counts) - len(worst), 'more note')}" if len(counts) > len(worst) else ""
        names = ", ".join(map(posixpath.basename, worst))
        lines.append(f"{reason}: {sum(counts.values()):,}, from {names}{more}")
    return lines


def _entry(night: Night) -> list[str]:
    lines = [f"## {DIARY_HEADING}, {night.day}", "", f"- Read {plural(night.notes_read, 'note')}."]
    if night.themes:
        lines.append(f"- Themes: {', '.join(night.themes)}")
    lines += [f"- Proposed {proposal.id}: {proposal.text}" for proposal in night.proposals]
    # A file's name is the one text here that no filter has seen.
    return lines + [f"- Noise, {printable(line).replace('<', '&lt;')}" for line in noise_summary(night)]
