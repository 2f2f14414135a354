"""A topic file or DREAMS.md was wiped, damaged or deleted.

Topic files may be edited freely, and `backup` records what an edit removes from them. Only a
[wipe or damage](recovery.md#small-edits-damage-and-wipes) is an error. Scheduled jobs rewrite some files on
purpose, so the rule gives only a warning for DREAMS.md, for dream reports, and for a topic file that was
rewritten from scratch.

To bring the text back, run `nightkeep restore`. If you meant to remove it, run `nightkeep rewrite`, which
records that.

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

from nightkeep.lint.losses import wiped_files_rule
from nightkeep.loss.change import TOPICS

RULE = wiped_files_rule("topic-overwritten", TOPICS)
