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

from nightkeep.lint.rule import wiped_files_rule
from nightkeep.loss.change import TOPICS

RULE = wiped_files_rule("topic-overwritten", TOPICS)
