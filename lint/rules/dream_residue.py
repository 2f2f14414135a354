"""The workings of OpenClaw's dreaming have leaked into a daily note or MEMORY.md.

With `storage.mode: inline`, and by default in some older releases, OpenClaw writes hundreds of lines of Light
and REM output into the day's note. The next night, it reads them back as if they were memories. The rule
recognises these lines by their shape, whether or not OpenClaw's markers surround them. It does not report a
log of someone's sleep, a note about a job candidate, or an example in a code block.

`nightkeep lint --fix` strips the residue from notes and keeps all other text, even text inside one of
OpenClaw's records. To strip it from MEMORY.md, run `nightkeep rewrite --tidy`.

Bad:

```markdown memory/2026-03-02.md
## Light Sleep
- Candidate: Ordered more filament
  - confidence: 0.62
  - status: staged
```

Good:

```markdown memory/2026-03-02.md
## Light sleep
- The sensor board draws 0.8 mA in light sleep.
```
"""

from collections.abc import Iterator

from nightkeep.agents.openclaw.dreaming import may_hold_residue, residue_lines, text_inside
from nightkeep.lint import TIDY, Problem, Rule, Subject
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, spliced
from nightkeep.text.strings import one_line, plural


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    is_append = bool(subject.earlier and document.data.startswith(subject.earlier[0].data))
    if is_append and not may_hold_residue(subject.added_text):
        return  # the commit hook need not compile the patterns for what was there before
    # One problem for each run of residue. Blank lines do not end a run.
    runs: list[list[int]] = []
    for number in sorted(residue_lines(document)):
        if runs and not any(map(str.strip, document.lines[runs[-1][-1] : number - 1])):
            runs[-1].append(number)
        else:
            runs.append([number])
    remedy, command = _remedy(subject)
    for run in runs:
        lines = tuple(document.lines[number - 1] for number in run)
        yield Problem(
            run[0],
            f"{plural(len(run), 'line')} of staged dream output",
            remedy,
            keys=tuple(one_line(line).lstrip("-*+ ") for line in lines),
            excerpt=lines,
            command=command,
        )


def _remedy(subject: Subject) -> tuple[str, str]:
    """Return what to do, and the command that does all of it."""
    if subject.is_staged or not subject.file.is_append_only:
        return f"Run `{subject.fix_command}`.", subject.fix_command
    if subject.file.role == "memory":
        return f"The operator can drop these lines with `{TIDY}`.", TIDY
    return "The operator can delete these lines, and record that with `nightkeep rewrite`.", ""


def strippable_lines(document: Document) -> set[int]:
    """Return the lines of residue that may be deleted.

    In a binary file a bare CR ends no line, so a whole note may be one, and must not go with its residue.
    """
    return {number for number in residue_lines(document) if "\r" not in document.lines[number - 1].strip()}


def without_residue(document: Document) -> Document:
    """Return the file without its residue, or the same object. Other text in a line of residue stays."""
    # Stripping a block can bring the two halves of another together.
    while residue := strippable_lines(document):
        kept = {number: [f"- {text}"] for number in residue if (text := text_inside(document, number))}
        data = spliced(document, Splice({}, residue - kept.keys(), kept))
        if data == document.data:
            break
        document = Document(data, document.path)
    return document


RULE = Rule("dream-residue", "error", ("memory", "note", "overflow"), check, reads_only_its_file=True)
