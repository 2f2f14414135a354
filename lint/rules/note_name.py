"""A daily note's name has an impossible, misspelt or far-off date.

OpenClaw finds a note by the `YYYY-MM-DD` at the start of its name. If the date is spelt another way or has
the wrong year, the agent does not load the note the next day. A suffix, as in `2026-03-02-trip.md`, is fine.

A date is far off if it is more than a day in the future, or if a commit adds the note more than 90 days after
that date. Importing old notes is allowed, so the rule does not report late notes in a first commit, or in a
commit that adds three or more of them.

Bad:

```markdown MEMORY.md before
- Notes are written in English.
```

```markdown memory/2026-3-2.md
- Renewed the domain.
```

Good:

```markdown memory/reading-list.md
- A topic file needs no date.
```
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import islice

from nightkeep.git.history import before
from nightkeep.git.snapshot import GitSnapshot, parent_of
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.text.dates import is_iso_name
from nightkeep.text.strings import lazy

_DAYS_AHEAD = 1  # covers every time zone
_DAYS_LATE = 90
_IMPORT_SIZE = 3
_DATE_LIKE = lazy(
    r"(?:20\d\d([-_./ –‑])\d\d?\1\d{1,3}|20\d\d[-_]?[01]\d[0-3]\d|20\d\d年\d\d?月\d\d?"
    r"|\d\d?[-_.]\d\d?[-_.]20\d\d|(?:\d\d|\d{3}|\d{5})-[01]\d-[0-3]\d)(?!\d)|(?i:yyyy-mm-dd)\.|\$\(date"
)


def check(subject: Subject) -> Iterator[Problem]:
    if fault := _fault(subject):
        remedy = "Rename it to memory/YYYY-MM-DD.md, by the day it is about; `date +%F` gives today's."
        yield Problem(1, fault, remedy, keys=(fault,), excerpt=())


def _fault(subject: Subject) -> str | None:
    file = subject.file
    folder, _, name = file.inner_path.rpartition("/")
    if folder == "memory" and subject.settings.profile.has_daily_notes and not is_iso_name(name):
        is_misspelt = file.role == "note" or _DATE_LIKE().match(name)
        return "the date in this name is not written as YYYY-MM-DD" if is_misspelt else None
    if file.role == "topic":
        return None
    if file.day is None:
        return f"{name[:10]} is not a date"
    today = _day_of_change(subject)
    if (file.day - today).days > _DAYS_AHEAD:
        return f"{file.day} is in the future"
    if subject.earlier == () and (today - file.day).days > _DAYS_LATE and not _is_import(subject, today):
        return f"a note for {file.day} is added on {today}"
    return None


def _day_of_change(subject: Subject) -> date:
    snapshot = subject.snapshot
    if isinstance(snapshot, GitSnapshot) and snapshot.commit and not snapshot.edits:
        return datetime.fromtimestamp(snapshot.commit.author.time, UTC).date()
    return datetime.now(UTC).date()


def _is_import(subject: Subject, today: date) -> bool:
    paths = _added_to(subject.snapshot, parent_of(subject.file.path))
    if paths is None:
        return True
    days = (subject.file._replace(path=path).day for path in paths)
    late = (day for day in days if day and (today - day).days > _DAYS_LATE)
    return len(list(islice(late, _IMPORT_SIZE))) == _IMPORT_SIZE


@lru_cache(maxsize=4)
def _added_to(new: GitSnapshot, folder: str) -> list[str] | None:
    """The files that a change adds to a folder. None if it makes the folder."""
    old = GitSnapshot(new.repo, new.commit) if new.edits else before(new)
    if not any(old.names_backwards(folder)):
        return None
    return [path for path in new.paths_changed_from(old) if parent_of(path) == folder and not old.file(path)]


RULE = Rule("note-name", "warning", ("note", "topic"), check)
