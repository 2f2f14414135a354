"""MEMORY.md names a memory file that is not there.

A dead link sends the agent to look for notes that it cannot find. The rule checks Markdown links, `[[name]]`
links and plain paths into the memory folder. It also checks a bare file name in lower case when words such as
"see" or "notes in" come before it. In a MEMORY.md that is an index, a bare name is checked too if it opens a
line or contains `-` or `_`. A bare name is not reported if some file in the repository has that name.

The rule ignores patterns such as `memory/YYYY-MM-DD.md`, examples, code blocks, the source in a promotion's
marker, paths outside the memory folder, and files that git ignores or that are outside the repository.

Bad:

```yaml .nightkeep.yaml before
agent: claude-code
```

```markdown testing.md before
Run the slow tests before a release.
```

```markdown MEMORY.md
- [Testing](tests.md): when to run the slow tests
```

Good:

```markdown MEMORY.md
- [Testing](testing.md): when to run the slow tests
```
"""

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.workspace.missing_files import missing_memory_files

_REMEDY = "Correct the name, or add the file. `nightkeep restore` brings back one that was deleted."


def check(subject: Subject) -> Iterator[Problem]:
    for link in missing_memory_files(subject.snapshot, subject.file.workspace, subject.document):
        verb = "names" if link.kind == "mention" else "links to"
        yield Problem(link.line, f"{verb} {link.target}, which is not there", _REMEDY, (link.target,))


RULE = Rule("dead-link", "warning", ("memory",), check)
