"""A daily note was deleted, or much of it replaced.

Notes may be edited freely, but an agent that means to append sometimes writes the whole file. A note counts
as overwritten when half of its lines are gone, or over a quarter and more than three. Corrections and ticked
boxes do not count, nor does dream residue, nor text that the same change moved to another Markdown file.

Up to three such files in one change are a warning, and more are an error. `nightkeep restore` brings the text
back. If it should go, `nightkeep rewrite` records that.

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

from nightkeep.lint.rule import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.loss.files import MAX_LOST_FILES, NOTES, count_of_lost, lost_files
from nightkeep.text.strings import plural


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    notes = lost_files(change, NOTES)
    count = count_of_lost(change) if notes else 0
    for lost in notes:
        path, is_error = lost.file.path, count > MAX_LOST_FILES
        message = f"the note was {lost.fate}, which loses {plural(len(lost.lines), 'line')}"
        message += f" (one of {count} such files)" if is_error else ""
        command = change.restore_command(lost.step, path)
        remedy = f"Run `{command}`, which brings the text back. Add to the end of a note."
        if b"overflow/" in (change.new.read(path) or b""):
            remedy = f"If `lint --fix` moved the text, `git add` memory/overflow/ too. If not: {remedy}"
        yield path, Problem(1, message, remedy, (path,), tuple(lost.lines), is_mild=not is_error)


RULE = Rule("note-overwritten", "error", NOTES, compare=compare, is_pinned=True)
