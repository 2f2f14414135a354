"""A topic file or DREAMS.md was wiped, damaged or deleted.

Topic files may be edited freely, and `backup` records what leaves them. A
[wipe or damage](recovery.md#small-edits-damage-and-wipes) is an error. It only warns for DREAMS.md, dream
reports, and a topic file that was written afresh, since jobs regenerate those.

`nightkeep restore` brings the text back. If it should go, `nightkeep rewrite` records that.

Bad:

```markdown MEMORY.md before
- Orders close at noon.
```

```markdown memory/suppliers.md before
- Flour comes from Millbrook.
- Butter is delivered on Fridays.
```

```markdown memory/suppliers.md
- Ask about eggs.
```

Good:

```markdown memory/suppliers.md
- Flour comes from Millbrook.
- Butter is delivered on Fridays.
- Ask about eggs.
```
"""

from nightkeep.lint.rule import wiped_files_rule
from nightkeep.loss.change import TOPICS

RULE = wiped_files_rule("topic-overwritten", TOPICS)
