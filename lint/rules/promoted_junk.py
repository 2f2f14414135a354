"""OpenClaw's dreaming promoted something into MEMORY.md that is not a fact.

It ranks text by how often it turns up, so it promotes its own staging records, turns of a chat, heartbeat
replies, bare headings and commands, and whole stretches of a note run together on one line. They are then
loaded into every conversation. Only entries with OpenClaw's promotion marker or `[score=...]` are judged.

`nightkeep rewrite --tidy` drops the staging records. The others may hold a fact worth restating, so edit them
and commit with `nightkeep rewrite`.

Bad:

```markdown MEMORY.md
<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:7:7 -->
- Assistant: HEARTBEAT_OK [score=0.812 recalls=0 avg=0.620 source=memory/2026-03-01.md:7-7]
```

Good:

```markdown MEMORY.md
<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:9:9 -->
- Invoices go out on the first. [score=0.812 recalls=4 avg=0.620 source=memory/2026-03-01.md:9-9]
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from nightkeep.agents.openclaw.residue import residue_lines
from nightkeep.lint.rule import Problem, Rule, Subject, added_text
from nightkeep.markdown.document import is_example
from nightkeep.text.strings import mentions

_KINDS = {
    "part of a chat transcript": (
        r"(?i)^[-\s]*(?:user|assistant|system):\s|conversation summary"
        r"|\(untrusted metadata\)|session (?:key|id)\W{0,2}:"
    ),
    "a heartbeat's reply": r"(?:^|: )\W*(?:HEARTBEAT_OK|NO_REPLY)\W*$",
    "a stretch of a note run together": (
        r"(?:^|\s)#{1,4} \S.{0,2000}?\s(?:#{1,4}|-) \S"
        r"|\s- \S.{0,2000}?\s#{2,4} \S"
    ),
    "a heading with no body": r"^[-\s]*#{1,6} [^.。]*$|^[^.。]{0,80}[:：]\W*$|^\W*$",
    "a bare command": (
        r"^(?:[^:`]{1,60}: )?"
        r"(?:```.*|`[^`]+`|(?:\$|sudo|npm|git|docker|cd|make|pip|curl) [^A-Z,]*[^.。])$"
    ),
}


def check(subject: Subject) -> Iterator[Problem]:
    if not mentions(added_text(subject), ("[score=", "openclaw-memory-promotion")):
        return
    from nightkeep.agents.openclaw.promotions import promoted_lines, promoted_text

    document = subject.document
    residue = residue_lines(document)
    for number in promoted_lines(document):
        text = promoted_text(document.lines[number - 1])[:2000]
        kinds = (kind for kind, pattern in _KINDS.items() if re.search(pattern, text))
        kind = "a staging record" if number in residue else next(kinds, None)
        if kind and not is_example(document, number):
            command = "rewrite --tidy" if number in residue else "rewrite"
            remedy = (
                f"The operator can drop it with `nightkeep {command}`. Restate any fact in it as a new entry."
            )
            yield Problem(number, f"OpenClaw promoted {kind}", remedy)


RULE = Rule("promoted-junk", "warning", ("memory",), check, reads_only_its_file=True)
