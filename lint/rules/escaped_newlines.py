r"""Lines were written with a literal `\n` in place of line breaks.

`echo` without `-e` turns a section into one long line, whose items `search` and `dream` cannot tell apart.
A `\n` in code, in quotes or in a Windows path is not reported.

Bad:

```markdown memory/2026-03-02.md
## Errands\n- Posted the parcel.
```

Good:

```markdown memory/2026-03-02.md
- The label printer wants `\n` after each address line.
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import is_example
from nightkeep.text.strings import lazy

_QUOTED = lazy(r"""`[^`]*`|"[^"]*(?:"|$)|(?<!\w)'[^']{0,200}'""")
_BREAK = lazy(r"(?<!\\)\\n(?:\\n(?=\S)|#{1,6} | {0,8}(?:[-*]|\d{1,3}\.) \S|\*\*\w)|^\\n|[^\s\\]\\n$")


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    for number, line in enumerate(document.lines, 1):
        is_escaped = "\\n" in line and _BREAK().search(_QUOTED().sub("''", line.rstrip()))
        if is_escaped and not is_example(document, number):
            yield Problem(
                number,
                r"has a literal \n where a line break belongs",
                r"Replace each \n with a line break. Write with the file tool or `printf`, not `echo`.",
            )


RULE = Rule(
    "escaped-newlines",
    "warning",
    ("memory", "note", "topic", "loaded", "linked"),
    check,
    reads_only_its_file=True,
    skips_generated_text=True,
)
