"""A topic file or DREAMS.md was deleted, or much of it replaced.

Jobs rewrite these files often, so this is a warning. It is an error when one change deletes or empties more
than three, lost daily notes included. `nightkeep restore` brings the text back. If it should go,
`nightkeep rewrite` records that.

Bad:

```markdown MEMORY.md before
- Orders close at noon.
```

```markdown memory/suppliers.md before
- Flour comes from Millbrook.
```

```markdown memory/suppliers.md
- Ask about eggs.
```

Good:

```markdown memory/suppliers.md
- Flour comes from Millbrook.
- Ask about eggs.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.loss.files import MAX_LOST_FILES, TOPICS, count_of_lost, lost_files
from nightkeep.text.strings import plural


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    topics = lost_files(change, TOPICS)
    count = count_of_lost(change) if topics else 0
    for lost in topics:
        path, is_error = lost.file.path, count > MAX_LOST_FILES and lost.fate != "overwritten"
        message = f"the file was {lost.fate}, which loses {plural(len(lost.lines), 'line')}"
        message += f" (one of {count} such files)" if is_error else ""
        remedy = f"Run `{change.restore_command(lost.step, path)}`, which brings the text back."
        yield path, Problem(1, message, remedy, (path,), tuple(lost.lines), is_mild=not is_error)


RULE = Rule("topic-overwritten", "error", TOPICS, compare=compare, is_pinned=True)
