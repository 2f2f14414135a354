r"""Lines were written with a literal `\n` in place of line breaks.

`echo` without `-e`, or text that was escaped twice, turns a section into one long line. Its headings and
items are then no entries to search or to dream, and the line limit does not see them. A `\n` in code, in a
quoted string, in a Windows path or in a sentence about it passes.

Bad:

```markdown memory/2026-03-02.md
## Errands\n- Posted the parcel.\n- Collected the keys.
```

Good:

```markdown memory/2026-03-02.md
## Errands
- Posted the parcel.
- The label printer wants `\n` after each address line.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject, added_text
from nightkeep.markdown.document import is_example
from nightkeep.text.strings import lazy

_QUOTED = lazy(r"""`[^`]*`|"[^"]*(?:"|$)|(?<!\w)'[^']{0,200}'""")
_BREAK = lazy(r"(?<!\\)\\n(?:\\n(?=\S)|#{1,6} | {0,8}(?:[-*]|\d{1,3}\.) \S|\*\*\w)|^\\n|[^\s\\]\\n$")


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    if "\\n" not in added_text(subject) or subject.settings.profile.is_transcript(document):
        return
    for number, line in enumerate(document.lines, 1):
        is_escaped = "\\n" in line and _BREAK().search(_QUOTED().sub("''", line.rstrip()))
        if (
            is_escaped
            and number not in subject.settings.profile.residue_lines(document)
            and not is_example(document, number)
        ):
            yield Problem(
                number,
                r"has a literal \n where a line break belongs",
                "Write real line breaks: use the file tool, `printf`, or a here-document.",
            )


RULE = Rule("escaped-newlines", "warning", ("memory", "note", "topic"), check, reads_only_its_file=True)
