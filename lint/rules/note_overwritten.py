"""A daily note was overwritten, damaged or deleted.

Notes may be edited freely, but an agent that means to append sometimes writes the whole file instead. Only a
[wipe or damage](recovery.md#small-edits-damage-and-wipes) is an error. The rule does not count corrections,
ticked boxes, stripped dream residue, or text that the same change moved to another Markdown file.

Some notes are rewritten from scratch on purpose, and so are saved chats. An agent's hook still refuses such a
write, but once the write has happened, the rule gives only a warning.

To bring the text back, run `nightkeep restore`. If you meant to remove it, run `nightkeep rewrite`, which
records that.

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

from nightkeep.lint.losses import wiped_files_rule
from nightkeep.loss.change import NOTES

RULE = wiped_files_rule("note-overwritten", NOTES)
