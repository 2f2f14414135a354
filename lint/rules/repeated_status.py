"""Notes repeat one line again and again, with only times and counts changed.

A job that logs its whole status every time buries the one line that mattered. The rule warns when such a line
appears four times in one note, or on four different days among the ten latest notes. Short lines such as "no
changes" are fine. Headings, tables, code and transcripts are not counted.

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
```
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot, join, parent_of
from nightkeep.lint.notes import MIN_REPEATS, repeated_templates, status_templates
from nightkeep.lint.rule import Problem, Rule, Subject, added_text
from nightkeep.markdown.document import Document
from nightkeep.text.prose import rough_lines
from nightkeep.text.strings import encode

_LATEST_NOTES = 10
_REMEDY = "Log only what changed since the last entry. When nothing did, write `no changes`, or nothing."


def check(subject: Subject) -> Iterator[Problem]:
    within = repeated_templates(subject.document, subject.settings.profile)
    if within:
        lines = {template: numbers[1:] for template, numbers in within.items()}
        yield _problem(subject, lines, f"{max(map(len, within.values())):,} times in this note")
    daily = {
        template: found for template, found in _restated_daily(subject).items() if template not in within
    }
    if daily:
        lines = {template: [number] for template, (number, _) in daily.items()}
        yield _problem(subject, lines, f"on {max(days for _, days in daily.values())} recent days")


def _problem(subject: Subject, lines: dict[str, list[int]], how_often: str) -> Problem:
    groups = sorted(lines.values(), key=len, reverse=True)
    others = f", and {len(groups) - 1:,} more like it" if len(groups) > 1 else ""
    return Problem(
        groups[0][0],
        f"one line is restated {how_often}{others}",
        _REMEDY,
        keys=tuple(template for template, numbers in lines.items() for _ in numbers),
        excerpt=tuple(subject.document.lines[numbers[0] - 1] for numbers in groups),
    )


def _restated_daily(subject: Subject) -> dict[str, tuple[int, int]]:
    """Return each template that this note is the latest to restate, with its line and its number of days."""
    file, snapshot = subject.file, subject.snapshot
    paths = _latest_paths(snapshot, parent_of(file.path))
    if file.path not in paths or len(paths) < MIN_REPEATS:
        return {}
    notes = [subject.document if path == file.path else _note(snapshot, path) for path in paths]
    # Working out templates is too slow for the commit hook, unless an added line is roughly in several notes.
    added = {line for line in rough_lines(encode(added_text(subject))) if not line.startswith(b"#")}
    holders = Counter(line for note in notes for line in added.intersection(rough_lines(note.data)))
    if max(holders.values(), default=0) < MIN_REPEATS:
        return {}
    found = {}
    for template, places in status_templates(notes, subject.settings.profile).items():
        last_holder, number = places[-1]
        if last_holder is subject.document:
            days = {file._replace(path=holder.path).day for holder, _ in places} - {None}
            if len(days) >= MIN_REPEATS:
                found[template] = (number, len(days))
    return found


@lru_cache(maxsize=4)
def _latest_paths(snapshot: Snapshot, folder: str) -> list[str]:
    names = (name for name in snapshot.names_backwards(folder) if name[:4].isdigit() and name.endswith(".md"))
    return [join(folder, name) for name in islice(names, _LATEST_NOTES)][::-1]


def _note(snapshot: Snapshot, path: str) -> Document:
    with suppress(NightkeepError, OSError):  # a note that cannot be read must not block a commit of another
        return snapshot.document_or_empty(path)
    return Document(b"")


RULE = Rule("repeated-status", "warning", ("note",), check)
