"""A file that the agent loads, or that MEMORY.md links to, was wiped or deleted.

USER.md, SOUL.md, AGENTS.md, TOOLS.md, CLAUDE.md and linked files may be edited freely. A wipe is when over a
quarter of the entries, and more than three, are gone with no new wording; or all of them. Text that moves to
another memory file is not gone. HEARTBEAT.md and BOOTSTRAP.md are meant to be emptied, and pass.

`nightkeep restore` brings the text back. If it should go, `nightkeep rewrite` records that.

Bad:

```markdown MEMORY.md before
- Orders close at noon.
```

```markdown USER.md before
- Odile likes short answers.
```

```markdown USER.md
# About the user
```

Good:

```markdown USER.md
- Odile likes very short answers.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.loss.files import LOADED, lost_files
from nightkeep.text.strings import plural


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    for lost in lost_files(change, LOADED):
        path, fate = lost.file.path, "wiped" if lost.fate == "overwritten" else lost.fate
        message = f"the file was {fate}, which loses {plural(len(lost.lines), 'line')}"
        command = change.restore_command(lost.step, path)
        remedy = f"Run `{command}`, which brings the text back and keeps what is new."
        yield path, Problem(1, message, remedy, tuple(item.key for item in lost.gone), tuple(lost.lines))


RULE = Rule("file-wiped", "error", LOADED, compare=compare, is_pinned=True)
