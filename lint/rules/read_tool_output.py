"""What a read tool displayed was saved as the file's text.

An agent that reads a file and writes it back can copy the tool's line numbers or its paging notice. A notice
also means that the agent saw only a part, so the rest may be lost. An example in a fenced block passes.

Bad:

```markdown memory/2026-03-02.md
1| - Swept the studio.
2| - Rang Noor.
[Showing lines 1-2 of 40. Use offset=3 to continue.]
```

Good:

```markdown memory/2026-03-02.md
1. Swept the studio.
2. Rang Noor.
```
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from nightkeep.lint.rule import MARKDOWN, Problem, Rule, Subject, added_lines
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.strings import lazy, plural

_NUMBERED = lazy(r"( *)(\d{1,6})(→|\t|\||:(?!\d\d)| *$)(.*)")
_MARKDOWN_START = lazy(r"\s*(?:#{1,6} |[-*] |§$|\d+(?:→|\t|\|)\s*[-#])")
_NOTICE = lazy(
    r"(?i)[\[(](?:[^\[\]]{0,200}\buse '?offset\b.{0,80}|showing lines \d+-\d+ of \d.{0,120}"
    r"|end of file\W+(?:total )?\d+ .{0,20}|\.\.\.truncated, read .{1,200} for full content\.\.\.)[\])]"
)


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    if not any(map(_is_suspect, added_lines(subject))) or subject.settings.profile.is_transcript(document):
        return
    for run in _numbered_runs(document.lines):
        if not _is_fenced(document, run[0]):
            yield Problem(
                run[0],
                f"has a read tool's line numbers on {plural(len(run), 'line')}",
                "Delete the number at the start of each line.",
                keys=tuple(document.lines[number - 1] for number in run),
            )
    for number, line in enumerate(document.lines, 1):
        notice = line.lstrip(" 0123456789→|:\t").rstrip()
        if notice.startswith(("[", "(")) and _NOTICE().fullmatch(notice) and not _is_fenced(document, number):
            yield Problem(
                number,
                "is a read tool's paging notice, so the file may have been cut short here",
                "Delete this line. If text is missing, `nightkeep restore` brings it back.",
            )


def _is_suspect(line: str) -> bool:
    """Without a pattern, which the commit hook would have to compile."""
    text = line.lstrip(" ")
    rest = text.lstrip("0123456789")
    if rest != text:
        return rest.startswith(("→", "\t", "|", ": "))
    return text.startswith(("[", "(")) and text.rstrip().endswith(("]", ")")) and "](" not in text


def _numbered_runs(lines: list[str]) -> Iterator[list[int]]:
    """Lines that count up by one. Rows of data do too, so padding, an arrow or Markdown must show as well."""
    found = [(number, match) for number, line in enumerate(lines, 1) if (match := _NUMBERED().match(line))]
    steps = groupby(enumerate(found), lambda row: (row[1][0] - row[0], row[1][0] - int(row[1][1][2])))
    for _, rows in steps:
        numbers, matches = zip(*(row for _, row in rows), strict=True)
        has_sign = any(
            match[3] == "→" or (match[1] and match[3] in ("\t", "|")) or _MARKDOWN_START().match(match[4])
            for match in matches
        )
        if has_sign and (len(numbers) > 1 or len(lines) == 1):
            yield list(numbers)


def _is_fenced(document: Document, number: int) -> bool:
    """Padded line numbers read as indented code, and are no example."""
    block = document.block_at(number) if document.has_fences else None
    return bool(block and block.fenced and is_example(document, number))


_ROLES = tuple(role for role in MARKDOWN if role != "report")
RULE = Rule("read-tool-output", "warning", _ROLES, check, reads_only_its_file=True)
