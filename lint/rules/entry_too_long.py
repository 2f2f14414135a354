"""A timed run logged a report where two or three lines would do.

A job that runs every hour and writes twenty lines leaves no room in the note for anything else. A timed run
is a heading or a list item that names a time of day and a routine, such as a heartbeat, a cron job, a check
or a briefing. Its lines are counted up to the next entry, without blank lines. Notes on a conversation or a
piece of work are not judged here.

Settings: `max_entry_lines`.

Bad:

```yaml .nightkeep.yaml before
max_entry_lines: 3
```

```markdown memory/2026-03-02.md
## 06:00 Backup check
- photos: copied
- mail: copied
- documents: copied
- music: failed, disk full
```

Good:

```markdown memory/2026-03-02.md
## 06:00 Backup check
- Music failed, disk full. The rest was copied; see logs/backup.txt.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.markdown.document import heading_lines, is_example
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
    document, limit = subject.document, subject.settings.max_entry_lines
    lines = document.lines
    if len(lines) <= limit:
        return
    for start, stop in _long_spans(lines, heading_lines(document), limit):
        title = lines[start - 1][:_TITLE_CHARS].lower()
        if not _is_timed(title) or not _ROUTINE().search(title) or _WORK().search(title):
            continue
        body = {number for number in range(start + 1, stop) if lines[number - 1].strip("-*_ \t")}
        length = len(body - subject.settings.profile.residue_lines(document))
        if (
            length > limit
            and not subject.settings.profile.is_transcript(document)
            and not (title[0] != "#" and is_example(document, start))
        ):
            yield Problem(
                start,
                f"this timed run logs {length:,} lines, over the limit of {limit}",
                "Log the outcome in two or three lines, and keep the full report in a file of its own.",
            )


def _is_timed(title: str) -> bool:
    return (":" in title or "：" in title) and bool(_TIME().search(title[:_TITLE_CHARS]))


def _long_spans(lines: list[str], headings: list[int], limit: int) -> Iterator[tuple[int, int]]:
    """Sections with their untimed subsections, and unindented lines with what is indented below them."""
    end = len(lines) + 1
    open_sections: list[tuple[int, int]] = []
    for number in [*headings, end]:
        title = lines[number - 1] if number < end else ""
        level = len(title) - len(title.lstrip("#"))
        while open_sections and (open_sections[-1][1] >= level or _is_timed(title)):
            start = open_sections.pop()[0]
            if number - start > limit and not _is_log(lines[start : number - 1]):
                yield start, number
        open_sections.append((number, level))
    start = 0
    for number, line in enumerate([*lines, "end"], 1):
        if line and not line[0].isspace():
            if start and number - start > limit:
                yield start, number
            start = 0 if line[0] == "#" else number


def _is_log(body: list[str]) -> bool:
    """A section of many short timed entries, rather than one run."""
    return sum(bool(_TIME().match(line.lstrip("-*[ "))) for line in body) * 3 > len(body)


RULE = Rule("entry-too-long", "warning", ("note",), check, reads_only_its_file=True)
