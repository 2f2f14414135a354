"""A file that the agent loads, or that MEMORY.md links to, was wiped, damaged or deleted.

USER.md, SOUL.md, AGENTS.md, TOOLS.md, CLAUDE.md and linked files may be edited freely, and `backup` records
what an edit removes from them. Only a [wipe or damage](recovery.md#small-edits-damage-and-wipes) is an error.
HEARTBEAT.md and BOOTSTRAP.md are meant to be emptied, so they are not checked.

To bring the text back, run `nightkeep restore`. If you meant to remove it, run `nightkeep rewrite`, which
records that.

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

from nightkeep.lint.losses import wiped_files_rule
from nightkeep.loss.change import LOADED

RULE = wiped_files_rule("file-wiped", LOADED)
