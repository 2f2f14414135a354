"""A mutable section of MEMORY.md has grown past a short status.

Values under a mutable heading may be edited, and a few may be dropped with only a warning. When such a
section is the last in the file, every appended fact lands in it and loses that much protection. The section
ends at the next heading of any level, and blank lines are not counted.

Settings: `max_status_lines`, `mutable_sections`.

Bad:

```yaml .nightkeep.yaml before
max_status_lines: 2
```

```markdown MEMORY.md
## Current status
- Sprint: 14
- On call: Noor
- Noor is allergic to walnuts.
```

Good:

```markdown MEMORY.md
## Current status
- Sprint: 14
- On call: Noor

## People
- Noor is allergic to walnuts.
```
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.markdown.document import heading_lines


def check(subject: Subject) -> Iterator[Problem]:
    from nightkeep.loss.statements import is_mutable_heading, section_name

    lines, limit = subject.document.lines, subject.settings.max_status_lines
    for start, stop in pairwise([*heading_lines(subject.document), len(lines) + 1]):
        title = lines[start - 1].strip("# ")
        if stop - start - 1 > limit and is_mutable_heading(title, subject.settings):
            length = sum(1 for line in lines[start : stop - 1] if line.strip("-*_ \t"))
            if length > limit:
                yield Problem(
                    start,
                    f"this mutable section has {length:,} lines, over the limit of {limit}",
                    "Keep it to values that change, and add lasting facts under a heading of their own.",
                    keys=tuple((section_name(title), count) for count in range(limit, length)),
                )


RULE = Rule("status-block-too-long", "warning", ("memory",), check, reads_only_its_file=True)
