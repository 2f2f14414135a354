"""What a night found, and its entry in DREAMS.md."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from nightkeep.dream.light import count_noise
from nightkeep.dream.model import RECURRING
from nightkeep.dream.sleep import Reviewed, Sleep
from nightkeep.review.diary_entry import proposal_line
from nightkeep.review.proposal import Proposal, Source
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import plural, printable

DIARY_HEADING = "nightkeep"
NEAR_MISSES = 5
_NOISY_NOTES_NAMED = 3
_SETTLED = {"memory": "already in MEMORY.md", "pending": "awaiting review", "declined": "rejected before"}


class NearMiss(NamedTuple):
    text: str
    source: Source
    reason: str


class Night(NamedTuple):
    workspace: str
    day: date
    notes_read: int
    proposals: tuple[Proposal, ...]  # best first
    themes: tuple[str, ...]
    near_misses: tuple[NearMiss, ...]
    noise: Mapping[str, Mapping[str, int]]  # why statements were dropped, then how many from each note
    why_nothing: str = ""  # for a night without proposals


def plan_night(sleep: Sleep, limit: int, reviewed: Reviewed) -> Night:
    """Return up to `limit` new proposals, with the nearest misses and the noise. Nothing is written."""
    proposals: list[Proposal] = []
    misses: list[NearMiss] = []
    settled: Counter[str] = Counter()
    for assessment in sleep.assessments(limit, reviewed):
        proposal, closed = assessment.proposal, [gate for gate in assessment.gates if not gate.is_open]
        if not closed:
            proposals.append(proposal)
        elif seen := [gate.name for gate in closed if gate.name in _SETTLED]:  # somebody has seen it: no miss
            settled[seen[0]] += 1
        elif len(misses) < NEAR_MISSES and all(gate.name != "secret" for gate in closed):
            misses.append(NearMiss(mask_secrets(proposal.text), proposal.sources[0], closed[0].detail))
        if len(misses) == NEAR_MISSES and (len(proposals) >= limit or proposal.score < RECURRING):
            break
    return Night(
        workspace=sleep.workspace.root,
        day=sleep.day,
        notes_read=sleep.note_count,
        proposals=tuple(proposals),
        themes=sleep.themes,
        near_misses=tuple(misses),
        noise=count_noise(sleep.sightings),
        why_nothing="" if proposals else _why_nothing(sleep, settled, limit),
    )


def _why_nothing(sleep: Sleep, settled: Counter[str], limit: int) -> str:
    settings = sleep.workspace.settings
    if not sleep.notes and not settings.profile.has_daily_notes:
        return f"`dream` reads daily notes, and {settings.profile.title} keeps none"
    if limit < 1:
        return "there is no room for another proposal"
    if not sleep.notes:
        since = f" from the last {plural(settings.dream.days, 'day')} (--backfill reads older ones)"
        return f"there is no committed daily note{'' if sleep.options.backfill else since}"
    counts = {"noise": len([sighting for sighting in sleep.sightings if sighting.noise])}
    counts |= {words: settled[gate] for gate, words in _SETTLED.items()}
    known = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    total = plural(len(sleep.sightings), "statement")
    return f"of {total}, none is both lasting and new" + (f" ({known})" if known else "")


def diary_text(night: Night) -> str:
    """Return the night's entry for DREAMS.md."""
    lines = [f"## {DIARY_HEADING}, {night.day}", "", f"- Read {plural(night.notes_read, 'note')}."]
    if night.themes:
        lines.append(f"- Themes: {', '.join(night.themes)}")
    lines += map(proposal_line, night.proposals)
    # A file's name is the one text here that no filter has seen.
    lines += [f"- Noise, {printable(line).replace('<', '&lt;')}" for line in noise_summary(night)]
    return "\n".join(lines)


def noise_summary(night: Night) -> list[str]:
    """Return a line for each kind of noise, with the notes that gave most of it."""
    lines = []
    for reason, counts in sorted(night.noise.items(), key=lambda item: (-sum(item[1].values()), item[0])):
        worst = [path for path, _ in Counter(counts).most_common(_NOISY_NOTES_NAMED)]
        more = f" and {plural(len(counts) - len(worst), 'more note')}" if len(counts) > len(worst) else ""
        names = ", ".join(map(posixpath.basename, worst))
        lines.append(f"{reason}: {sum(counts.values()):,}, from {names}{more}")
    return lines
