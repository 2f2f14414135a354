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
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from nightkeep.agents.profile import Profile
from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot, join, parent_of
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.prose import find_templates, rough_lines, without_list_marker
from nightkeep.text.strings import encode, lazy

MIN_REPEATS = 4
_SHORTEST = 16  # letters, of which a Chinese character is worth three
_SHORTEST_TIMED = 8
_LONGEST_QUIET_LINE = 40
_NOT_PROSE = ("#", "|", "<", '"')
_NAMES = lazy(r"https?://\S+|\(?\b(?:africa|america|asia|australia|europe)/\w+|session (?:key|id)\W.*")
_TIMED = lazy(r"(?i)\d:\d\d|heartbeat|status|check|心跳|状态|检查")
_NOTHING_NEW = lazy(
    r"\b(?:no (?:changes?|updates?|news)|nothing (?:new|changed|to report)|unchanged|heartbeat.ok\W*$"
    r"|keine änderung|sin cambios)"
    r"|[无没沒][有]?(?:新)?(?:变化|變化|变更|更新|变动)|без изменений"
)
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
    added = {line for line in rough_lines(encode(subject.added_text)) if not line.startswith(b"#")}
    holders = Counter(line for note in notes for line in added.intersection(rough_lines(note.data)))
    if max(holders.values(), default=0) < MIN_REPEATS:
        return {}
    found = {}
    for template, places in _status_templates(notes, subject.settings.profile).items():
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


def repeated_templates(document: Document, profile: Profile) -> dict[str, list[int]]:
    """Return each template that the note restates, with its lines."""
    found = _status_templates([document], profile)
    numbers = {template: [number for _, number in places] for template, places in found.items()}
    return {template: lines for template, lines in numbers.items() if _is_log(document, lines)}


def _status_templates(notes: Sequence[Document], profile: Profile) -> dict[str, list[tuple[Document, int]]]:
    """Return each template that fills four lines of these notes' prose, with the note and number of each."""
    places = [(note, number) for note in notes for number in range(1, len(note.lines) + 1)]
    lines = [note.lines[number - 1] for note, number in places]
    found = {
        template: [places[index] for index in indexes if _is_prose(*places[index], profile)]
        for template, indexes in find_templates(lines, MIN_REPEATS).items()
        if _is_status(template)
    }
    return {template: prose for template, prose in found.items() if len(prose) >= MIN_REPEATS}


def _is_prose(note: Document, number: int, profile: Profile) -> bool:
    if note.lines[number - 1].lstrip().startswith(_NOT_PROSE) or profile.is_transcript(note):
        return False
    return number not in profile.residue_lines(note) and not (note.has_fences and is_example(note, number))


def _is_status(template: str) -> bool:
    """Return whether a template says enough to be worth a warning. "No changes" and bare labels do not."""
    letters = sum(3 if char >= "\u2e80" else 1 for char in _NAMES().sub("", template[:300]) if char.isalpha())
    is_quiet = letters <= _LONGEST_QUIET_LINE and _NOTHING_NEW().search(template)
    is_label = template.rstrip("*").endswith((":", "：")) or (
        template.startswith("**") and template.endswith("**")
    )
    shortest = _SHORTEST_TIMED if template.lstrip("[*").startswith("#") else _SHORTEST
    return letters >= shortest and not is_quiet and not is_label


def _is_log(document: Document, lines: list[int]) -> bool:
    """Return whether these lines, which share a template, are a log.

    The turns of a pasted chat are not, nor is a list of facts that differ in a number.
    """
    texts = [document.lines[number - 1].strip() for number in lines]
    if _TIMED().search(texts[0]):
        return True
    is_series = lines[-1] - lines[0] < 2 * len(lines) and len(set(texts)) == len(texts)
    return not is_series and without_list_marker(texts[0]) != texts[0]


RULE = Rule("repeated-status", "warning", ("note",), check)
