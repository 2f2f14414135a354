"""A status section of MEMORY.md has grown too long.

Values under a heading that `mutable_sections` names may change freely, so they are less well guarded than the
rest of the file. When such a section is the last in the file, every fact that the agent appends lands in it.
A section ends at the next heading of any level.

Settings: `max_status_lines`, `mutable_sections`.

Bad:

```yaml .nightkeep.yaml before
max_status_lines: 1
```

```markdown MEMORY.md
## Current status
- On call: Noor
- Noor is allergic to walnuts.
```

Good:

```markdown MEMORY.md
## Current status
- On call: Noor
## People
- Noor is allergic to walnuts.
```
"""

from collections.abc import Iterator
from itertools import pairwise

from nightkeep.delta.statements import is_mutable_heading, section_name
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import heading_lines


def check(subject: Subject) -> Iterator[Problem]:
    lines, limit = subject.document.lines, subject.settings.max_status_lines
    starts = sorted([*heading_lines(subject.document), *subject.document.delimiter_lines])
    for start, stop in pairwise([*starts, len(lines) + 1]):
        title = lines[start - 1].strip("# ")
        if stop - start - 1 > limit and is_mutable_heading(title, subject.settings.mutable_sections):
            length = sum(1 for line in lines[start : stop - 1] if line.strip("-*_ \t"))
            if length > limit:
                yield Problem(
                    start,
                    f"this status section has {length:,} lines, over the limit of {limit}",
                    "Keep it to values that change, and add lasting facts under a heading of their own.",
                    keys=tuple((section_name(title), count) for count in range(limit, length)),
                )


RULE = Rule("status-block-too-long", "warning", ("memory",), check, reads_only_its_file=True)
