"""A topic file's front matter cannot be read.

Claude Code keeps a memory's name, description and type as YAML between two `---` lines at the top of its
file. The rule reports such a block if it is not closed, not valid, or not at the top. A file with none
passes. The rule is for agents whose MEMORY.md is an index.

Bad:

```yaml .nightkeep.yaml before
agent: claude-code
```

```markdown MEMORY.md before
- [Testing](testing.md): when to run the slow tests
```

```markdown testing.md
---
name: Testing
type: feedback
Run the slow tests before a release.
```

Good:

```markdown testing.md
---
name: Testing
type: feedback
---
Run the slow tests before a release.
```
"""

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject

_FENCE = "---"
_KEYS = ("name:", "description:", "type:")
_MAX_LINES = 200
_REMEDY = (
    "Start the file with `---`, then `key: value` lines, then `---`. Quote a value that has a colon in it."
)


def check(subject: Subject) -> Iterator[Problem]:
    if subject.settings.profile.is_index and (fault := _fault(subject.document.lines[:_MAX_LINES])):
        yield Problem(1, f"the front matter {fault}", _REMEDY, keys=("broken",), excerpt=())


def _fault(first_lines: list[str]) -> str | None:
    lines = [line.rstrip() for line in first_lines]
    if lines[:1] != [_FENCE]:
        opening = [line for line in lines if line][:2]
        is_late = opening[:1] == [_FENCE] and opening[-1].startswith(_KEYS)
        return "does not start on the first line" if is_late else None
    if _FENCE not in lines[1:]:
        return "has no closing `---`"
    from nightkeep.workspace.plain_yaml import YamlError, load_plain_yaml

    try:
        fields = load_plain_yaml("\n".join(["", *lines[1 : lines.index(_FENCE, 1)]]))
    except YamlError as error:
        return f"is broken: {error}"
    return None if fields is None or isinstance(fields, dict) else "is not a set of `key: value` lines"


RULE = Rule("broken-front-matter", "warning", ("topic", "linked"), check, reads_only_its_file=True)
