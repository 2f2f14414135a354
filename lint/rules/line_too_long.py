"""One line holds what should be a list or a file of its own.

A pasted log or a blob of JSON gets round the limit on lines, and uses up the little that the agent loads of a
note. Transcripts that the agent saves itself are not checked.

Settings: `max_line_chars`.

Bad:

```yaml .nightkeep.yaml before
max_line_chars: 60
```

```markdown memory/2026-03-02.md
- Errands: posted the parcel; bought stamps; collected the keys; booked the van.
```

Good:

```markdown memory/2026-03-02.md
- Collected the keys and booked the van.
```
"""

from collections.abc import Iterator
from unicodedata import normalize

from nightkeep.lint import Problem, Rule, Subject


def check(subject: Subject) -> Iterator[Problem]:
    limit = subject.settings.max_line_chars
    for number, line in enumerate(subject.document.lines, 1):
        length = len(normalize("NFC", line.rstrip()))
        if length > limit:
            yield Problem(
                number,
                f"this line has {length:,} characters, over the limit of {limit:,}",
                "Say it in a sentence or two, and keep the bulk in a file of its own.",
            )


RULE = Rule(
    "line-too-long", "warning", ("memory", "note"), check, reads_only_its_file=True, skips_generated_text=True
)
