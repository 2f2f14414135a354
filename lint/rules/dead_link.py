"""MEMORY.md names a memory file that is not there.

The agent is sent to notes that it cannot find. Links and `[[name]]` count, and so does a plain path into the
memory folder. A bare name in lower case counts after words such as "see" or "notes in", and in an index also
where it opens a line or has a `-` or `_`, unless some file in the repository has that name.

Patterns such as `memory/YYYY-MM-DD.md`, examples, code blocks, the source in a promotion's marker, other
paths, and files that are ignored by git or outside the repository pass.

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
