"""A topic file's front matter cannot be read, or is read only in part.

Claude Code keeps a memory's name, description and type as YAML between two `---` lines at the top of its
file. The rule reports such a block if it is not closed, is not valid YAML, or does not start on the first
line. A file with no front matter is fine. The rule applies only to agents whose MEMORY.md is an index of
other files.

It also reports an unquoted value that YAML cuts short. For example, `Fix for ticket #412` is read as
`Fix for ticket`, and a first word that starts with `&` is dropped. A real comment is not reported if a space
follows its `#`. After a name, title, summary or description, a comment also needs two spaces before it.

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

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.text.strings import lazy, mentions

_FENCE = "---"
_KEYS = ("name:", "description:", "type:")
_PROSE_KEYS = ("name", "title", "summary", "description")
_CUT = lazy(r" +(#)[^\s#]")
_CUT_PROSE = lazy(r"(?: | +(?=#\S)|\n +(?=#\d))(#)")
_DROPPED_START = lazy(r"(&|!(?= ))")  # an anchor, or an empty tag; any other tag is an error
_MAX_LINES = 200
_REMEDY = (
    "Start the file with `---`, then `key: value` lines, then `---`. Quote a value that has a colon in it."
)


def check(subject: Subject) -> Iterator[Problem]:
    if not subject.settings.profile.is_index:
        return
    lines = [line.rstrip() for line in subject.document.lines[:_MAX_LINES]]
    if fault := _fault(lines):
        yield Problem(1, f"the front matter {fault}", _REMEDY, keys=("broken",), excerpt=())
    elif lines[:1] == [_FENCE] and mentions(source := _source(lines), "#&!"):
        yield from _cut_values(source)


def _source(lines: list[str]) -> str:
    """Return the YAML between the fences, with the line numbers that it has in the file."""
    return "\n".join(["", *lines[1 : lines.index(_FENCE, 1)]])


def _cut_values(source: str) -> Iterator[Problem]:
    from nightkeep.workspace.plain_yaml import unquoted_values

    for key, start, end in unquoted_values(source):
        comment = (_CUT_PROSE if key in _PROSE_KEYS else _CUT)().match(source, end)
        if lost := comment or _DROPPED_START().match(source, start):
            yield Problem(
                source.count("\n", 0, lost.start(1)) + 1,
                f"YAML drops {'the rest' if comment else 'the start'} of this value, at its `{lost[1]}`",
                "Put the whole value in quotes.",
            )


def _fault(lines: list[str]) -> str | None:
    if lines[:1] != [_FENCE]:
        opening = [line for line in lines if line][:2]
        is_late = opening[:1] == [_FENCE] and opening[-1].startswith(_KEYS)
        return "does not start on the first line" if is_late else None
    if _FENCE not in lines[1:]:
        return "has no closing `---`"
    from nightkeep.workspace.plain_yaml import YamlError, load_plain_yaml

    try:
        fields = load_plain_yaml(_source(lines))
    except YamlError as error:
        return f"is broken: {error}"
    return None if fields is None or isinstance(fields, dict) else "is not a set of `key: value` lines"


RULE = Rule("broken-front-matter", "warning", ("topic", "linked"), check, reads_only_its_file=True)
