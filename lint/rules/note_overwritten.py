"""A daily note was overwritten, damaged or deleted.

Notes may be edited freely, but an agent that means to append sometimes writes the whole file. A
[wipe or damage](recovery.md#small-edits-damage-and-wipes) is an error. Corrections, ticked boxes, dream
residue, and text that the same change moved to another Markdown file are no loss. A note that was written
afresh, or a saved chat, is still refused before a write, but afterwards only warns.

`nightkeep restore` brings the text back. If it should go, `nightkeep rewrite` records that.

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

from nightkeep.lint.rule import wiped_files_rule
from nightkeep.loss.change import NOTES

RULE = wiped_files_rule("note-overwritten", NOTES)
