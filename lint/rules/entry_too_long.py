"""A timed run logged a report where two or three lines would do.

An hourly job that writes twenty lines leaves no room in the note for anything else. A timed run is a heading
or list item that names a time of day and a routine, such as a heartbeat, cron job, check or briefing.

Settings: `max_entry_lines`.

Bad:

```yaml .nightkeep.yaml before
max_entry_lines: 2
```

```markdown memory/2026-03-02.md
## 06:00 Backup check
- photos: copied
- mail: copied
- music: failed, disk full
```

Good:

```markdown memory/2026-03-02.md
## 06:00 Backup check
- Music failed, disk full. The rest was copied.
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import Node
from nightkeep.text.strings import lazy

_TITLE_CHARS = 120
_TIME = lazy(r"(?<![\d:.])(?:[01]?\d|2[0-3])[:：][0-5]\d(?!\d)")
_ROUTINE = lazy(
    r"(?<![a-z])(?:heartbeat|cron|scheduled|hourly|nightly|check(?:-?in)?|run|scan|sweep|poll|sync|brief(?:ing)?"
    r"|digest|report|monitor(?:ing)?|triage|job)(?![a-z]|-\w+\.\w)"
    r"|心跳|定时|巡检|自检|例行|[日早晚周简]报|检查"
)
# Work on a routine is not a run of it.
_WORK = lazy(
    r"\b(?:fix\w*|set ?up|debug\w*|config\w*|creat\w+|add(?:ed)?|issues?|bugs?|investigat\w+"
    r"|implement\w+|updated|session|script)\b"
    r"|修复|配置|创建|排查|问题|优化|设置|调整|新增|添加"
)


def check(subject: Subject) -> Iterator[Problem]:
    document, limit, profile = subject.document, subject.settings.max_entry_lines, subject.settings.profile
    lines = document.lines
    # Most notes have no run that could be too long, and need not be parsed.
    starts = {n for n, line in enumerate(lines[:-limit], 1) if _may_be_long(line, lines[n : n + limit])}
    if not starts:
        return
    for node in document.nodes:
        start = node.block.line
        if start in starts:
            stop = next(_timed_sections(node), node.last_line + 1)
            body = {number for number in range(start + 1, stop) if lines[number - 1].strip("-*_ \t")}
            length = len(body - profile.residue_lines(document))
            if length > limit and not _is_log(lines[start : stop - 1]):
                yield Problem(
                    start,
                    f"this timed run logs {length:,} lines, over the limit of {limit}",
                    "Log the outcome in two or three lines, and keep the full report in a file of its own.",
                )


def _may_be_long(title: str, below: list[str]) -> bool:
    """Whether a line names a timed run, and nothing in the lines below it plainly ends that."""
    if title[:1].isspace() or not _is_timed(title):
        return False
    if title.startswith("#"):
        is_ended = any(line.startswith("#") and _is_timed(line) for line in below)
    else:
        is_ended = any(line[:1].strip() for line in below)
    words = title[:_TITLE_CHARS].lower()
    return not is_ended and bool(_ROUTINE().search(words)) and not _WORK().search(words)


def _is_timed(title: str) -> bool:
    return (":" in title or "：" in title) and bool(_TIME().search(title[:_TITLE_CHARS]))


def _timed_sections(node: Node) -> Iterator[int]:
    """The lines of the timed headings under a node. Each starts a run of its own."""
    for child in node.children:
        if child.block.kind == "heading":
            yield from [child.block.line] if _is_timed(child.block.text) else _timed_sections(child)


def _is_log(body: list[str]) -> bool:
    """A section of many short timed entries, rather than one run."""
    return sum(1 for line in body if _TIME().match(line.lstrip("-*[ "))) * 3 > len(body)


RULE = Rule(
    "entry-too-long", "warning", ("note",), check, reads_only_its_file=True, skips_generated_text=True
)
