"""Staged output of OpenClaw's dreaming has leaked into a daily note or MEMORY.md.

With `storage.mode: inline`, and by default in some older releases, OpenClaw writes its Light and REM phases
into the day's note. They add hundreds of lines, push the real notes out of what the agent loads, and are read
back the next night as if they were memories. They belong in `DREAMS.md` or `memory/dreaming/`.

Residue is known by its shape: between `openclaw:dreaming` markers, without them, or flattened into one line.
A sleep log, a note on firmware, a job candidate and an example in a code block are not residue.

`nightkeep lint --fix` strips it from notes and keeps every line that it does not recognise, even between
the markers. For MEMORY.md, `nightkeep rewrite --tidy` prepares the edit.

Bad:

```markdown memory/2026-03-02.md
## Light Sleep
<!-- openclaw:dreaming:light:start -->
- Candidate: Ordered more filament
  - confidence: 0.62
  - evidence: memory/2026-03-01.md:4-4
  - recalls: 0
  - status: staged
<!-- openclaw:dreaming:light:end -->
```

Good:

```markdown memory/2026-03-02.md
## Light sleep
- The sensor board draws 0.8 mA in light sleep.
- Candidate: a slower clock, to be measured on Friday.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.agents.openclaw.residue import may_hold_residue, residue_lines
from nightkeep.lint.rule import Problem, Rule, Subject, added_text
from nightkeep.text.strings import plural

_NOTE_REMEDY = "Run `nightkeep lint --fix`, which removes these lines and keeps the rest of the note."
_MEMORY_REMEDY = (
    "Leave these lines out of MEMORY.md. If they are already committed, the operator can drop them with "
    "`nightkeep rewrite --tidy`."
)


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    is_append = bool(subject.earlier and document.data.startswith(subject.earlier[0].data))
    if is_append and not may_hold_residue(added_text(subject)):
        return
    runs: list[list[int]] = []
    for number in sorted(residue_lines(document)):
        if runs and not any(map(str.strip, document.lines[runs[-1][-1] : number - 1])):
            runs[-1].append(number)
        else:
            runs.append([number])
    for run in runs:
        lines = tuple(document.lines[number - 1] for number in run)
        yield Problem(
            run[0],
            f"{plural(len(run), 'line')} of staged dream output",
            _MEMORY_REMEDY if subject.file.role == "memory" else _NOTE_REMEDY,
            keys=tuple(" ".join(line.split()).lstrip("-*+ ") for line in lines),
            excerpt=lines,
        )


RULE = Rule("dream-residue", "error", ("memory", "note", "overflow"), check, reads_only_its_file=True)
