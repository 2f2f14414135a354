"""A daily note was deleted, or much of it replaced.

Notes may be edited freely, but an agent that means to append sometimes writes the whole file. A note counts
as overwritten when half of its lines are gone, or over a quarter and more than three. One line of two does
not count, nor do corrections, ticked boxes, dream residue, or text that the same change moved to another
Markdown file.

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

from nightkeep.lint.rule import wiped_files_rule
from nightkeep.loss.change import NOTES

RULE = wiped_files_rule("note-overwritten", NOTES)
