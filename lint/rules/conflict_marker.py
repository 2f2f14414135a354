"""A file holds the markers of an unfinished merge.

A sync job that runs `git add -A` in the middle of a merge commits the markers, and the agent on every machine
then loads both sides. Markers inside a code block may be an example, so there the rule gives only a warning.

Bad:

 ```markdown memory/2026-03-02.md
 <<<<<<< HEAD
 - Booked the dentist.
 =======
 - Renewed the domain.
 >>>>>>> origin/main
 ```

Good:

```markdown memory/2026-03-02.md
- Booked the dentist.
- Renewed the domain.
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
from nightkeep.markdown.document import Document, is_example


def marker_lines(document: Document) -> list[int]:
    return [
        number
        for number, line in enumerate(document.lines, 1)
        if line.startswith(("<<<<<<< ", ">>>>>>> ")) or line.rstrip() == "<<<<<<<"
    ]


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    is_open = False
    for number in marker_lines(document):
        opens = document.lines[number - 1].startswith("<")
        if opens or not is_open:
            yield Problem(
                number,
                "marker of an unfinished merge",
                "Keep what both sides wrote, and delete the <<<<<<<, ======= and >>>>>>> lines.",
                is_mild=is_example(document, number),
            )
        is_open = opens


RULE = Rule("conflict-marker", "error", markdown_roles(), check, reads_only_its_file=True)
