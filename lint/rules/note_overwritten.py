"""A daily note was deleted, or most of it replaced.

Notes may be edited freely, but an agent that means to append sometimes writes the whole file. A note counts
as overwritten when over half of its lines are gone. Small edits and ticked boxes do not count, nor does
dream residue, nor text that the same change moved to another Markdown file.

Up to three such notes in one change are a warning. More are an error, which the operator can put on the
record with `nightkeep rewrite`. `nightkeep restore` brings the text back.

Bad:

```markdown memory/2026-03-02.md before
- Moved the seed order to Friday.
- [ ] Ring the glazier about the cracked pane.
```

```markdown memory/2026-03-02.md
- Evening: watered the tomatoes.
```

Good:

```markdown memory/2026-03-02.md
- Moved the seed order to Friday.
- [x] Ring the glazier about the cracked pane.
- Evening: watered the tomatoes.
```
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nightkeep.lint.rule import Problem, Rule
from nightkeep.text.strings import plural

if TYPE_CHECKING:
    from nightkeep.loss.change import Change

MAX_LOST_NOTES = 3


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    from nightkeep.loss.notes import lost_notes

    lost = {note.file.path: (step, note) for step in change.steps for note in lost_notes(change, step)}
    is_many = len(lost) > MAX_LOST_NOTES
    for path, (step, note) in lost.items():
        message = f"the note was {'deleted' if note.is_deleted else 'overwritten'}"
        message += f", which loses {plural(len(note.lines), 'line')}"
        if is_many:
            message += f" (one of {len(lost)} such notes)"
        remedy = (
            f"Run `{change.restore_command(step)}`, which brings the text back. Add to the end of a note."
        )
        if note.points_to_overflow:
            remedy = f"If `lint --fix` moved the text, `git add` memory/overflow/ too. If not: {remedy}"
        yield path, Problem(1, message, remedy, (path,), tuple(note.lines), is_mild=not is_many)


RULE = Rule("note-overwritten", "error", ("note", "overflow"), compare=compare, is_pinned=True)
