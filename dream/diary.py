"""The night's entry in DREAMS.md."""

from __future__ import annotations

import posixpath
from collections import Counter

from nightkeep.dream.night import Night
from nightkeep.workspace.text import BOM, encode, line_end_of, plural, printable

DIARY_HEADING = "nightkeep"
_NOISY_NOTES_NAMED = 3


def with_diary_entry(diary: bytes, night: Night) -> bytes:
    """The entry goes at the end, outside OpenClaw's blocks, which it rewrites. No old byte changes."""
    entry = encode("\n".join(_entry(night)) + "\n").replace(b"\n", line_end_of(diary))
    if entry in diary:
        return diary
    if not diary.removeprefix(BOM).strip():
        return diary + b"# Dream Diary" + line_end_of(diary) * 2 + entry
    return diary + line_end_of(diary) * (1 if diary.endswith(b"\n") else 2) + entry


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
