"""What a read tool displayed was saved as the file's text.

An agent that reads a file and writes it back can copy the read tool's line numbers or its paging notice into
the file. A paging notice also means that the agent saw only part of the file, so the rest may have been lost.
An example in a fenced code block is not reported.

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

import re
from collections.abc import Iterator
from itertools import groupby

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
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


def _numbered_runs(lines: list[str]) -> Iterator[list[int]]:
    """Yield each run of lines whose leading numbers count up by one, as a read tool's do."""
    matches = enumerate(map(_NUMBERED().match, lines), 1)
    # In such a run, each line's own number and the number that it shows are the same distance apart.
    for distance, rows in groupby(matches, lambda row: row[1] and row[0] - int(row[1][2])):
        run = dict(rows)
        is_long_enough = len(run) > 1 or len(lines) == 1
        if distance is not None and is_long_enough and any(map(_is_from_a_tool, filter(None, run.values()))):
            yield list(run)


def _is_from_a_tool(numbered: re.Match[str]) -> bool:
    """Rows of data count up too, so a line needs an arrow, padding, or Markdown after its number."""
    padding, _, separator, text = numbered.groups()
    return bool(separator == "→" or (padding and separator in ("\t", "|")) or _MARKDOWN_START().match(text))


def _is_fenced(document: Document, number: int) -> bool:
    """Only a fenced block is an example here, since padded line numbers parse as indented code."""
    block = document.block_at(number)
    return bool(block and block.fenced and is_example(document, number))


_ROLES = markdown_roles("report")
RULE = Rule("read-tool-output", "warning", _ROLES, check, reads_only_its_file=True, skips_generated_text=True)
