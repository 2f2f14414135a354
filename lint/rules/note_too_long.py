"""A daily note is over its line limit.

A good note is 10 to 30 lines long. An agent loads only the start of a note, and a long one buries the few
lines that are worth keeping. Lines are counted as `wc -l` counts them.

A commit is refused only if it makes the note longer and leaves it over the limit, so you can still edit or
shorten an old long note. Transcripts that OpenClaw writes itself (`# Session: ...`) have a limit of their
own, which is off by default.

Settings: `max_note_lines`, `max_transcript_lines`.

Bad:

```yaml .nightkeep.yaml before
max_note_lines: 3
```

```markdown memory/2026-03-02.md
- 08:00 checked the mail
- Moved the seed order to Friday.
- 09:00 checked the calendar
- 10:00 checked the weather
```

Good:

```markdown memory/2026-03-02.md
- Moved the seed order to Friday.
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import Document
from nightkeep.text.strings import with_line_feeds
from nightkeep.workspace.config import Settings


def line_count(document: Document) -> int:
    """Return the number of lines as `wc -l` counts them, once each bare CR is a line end."""
    return with_line_feeds(document.data).count(b"\n")


def line_limit(note: Document, settings: Settings) -> int | None:
    return settings.max_transcript_lines if settings.profile.is_transcript(note) else settings.max_note_lines


def check(subject: Subject) -> Iterator[Problem]:
    length, limit = line_count(subject.document), line_limit(subject.document, subject.settings)
    if limit is not None and length > limit:
        yield Problem(
            limit + 1,
            f"the note has {length:,} lines, and the limit is {limit}",
            "Log only what changed, in two or three lines. "
            f"`{subject.fix_command}` moves older entries to memory/overflow/.",
            # One key for each line too many, so that a change introduces the problem only by growth.
            keys=tuple(range(limit, length)),
            command=subject.fix_command,
        )


RULE = Rule("note-too-long", "error", ("note",), check, reads_only_its_file=True)
