"""A daily note states the same thing again and again, with only times and counts changed.

A heartbeat that logs its whole status each time fills the note, buries the one line that mattered, and wins
any ranking by frequency. The same goes for a block that a memory flush appends several times. The rule fires
on the fourth line of one template. Log only what changed; short "no changes" lines are fine, however many.

Headings, tables, code, transcripts and short fields such as `Status: done` are not counted.

Bad:

```markdown memory/2026-03-02.md
- 08:00 Heartbeat: inbox has 3 unread, disk at 41%
- 08:30 Heartbeat: inbox has 3 unread, disk at 41%
- 09:00 Heartbeat: inbox has 4 unread, disk at 41%
- 09:30 Heartbeat: inbox has 4 unread, disk at 42%
```

Good:

```markdown memory/2026-03-02.md
- 08:00 Heartbeat: inbox has 3 unread, disk at 41%
- 08:30 Heartbeat: no changes
- 09:00 The landlord wrote about the boiler.
- 09:30 Heartbeat: no changes
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.notes import repeated_templates
from nightkeep.lint.rule import Problem, Rule, Subject

_REMEDY = "Log only what changed since the last entry. When nothing did, write `no changes`, or nothing."


def check(subject: Subject) -> Iterator[Problem]:
    templates = repeated_templates(subject.document, subject.settings.profile)
    if not templates:
        return
    groups = sorted(templates.values(), key=len, reverse=True)
    others = f", and {len(groups) - 1:,} more like it" if len(groups) > 1 else ""
    yield Problem(
        groups[0][1],
        f"one line is restated {len(groups[0]):,} times in this note{others}",
        _REMEDY,
        keys=tuple(template for template, lines in templates.items() for _ in lines),
        excerpt=tuple(subject.document.lines[lines[1] - 1] for lines in groups),
    )


RULE = Rule("repeated-status", "warning", ("note",), check, reads_only_its_file=True)
