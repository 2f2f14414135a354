"""OpenClaw's dreaming promoted something into MEMORY.md that is not a fact.

OpenClaw ranks text by how often it turns up, so it promotes its own records, turns of a chat, heartbeat
replies, bare headings and commands. Those are then loaded into every conversation. The rule checks only
entries that have OpenClaw's promotion marker or its `[score=...]`.

Bad:

```markdown MEMORY.md
- Assistant: HEARTBEAT_OK [score=0.812 recalls=0 source=memory/2026-03-01.md:7-7]
```

Good:

```markdown MEMORY.md
- Invoices go out on the first. [score=0.812 recalls=4 source=memory/2026-03-01.md:9-9]
```
"""

import re
from collections.abc import Iterator

from nightkeep.agents.openclaw.dreaming import (
    HEADINGS,
    MARKER_START,
    promoted_lines,
    promoted_text,
    residue_lines,
)
from nightkeep.lint import TIDY, Problem, Rule, Subject
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.strings import mentions

_BY_COMMAND = f"The operator can drop it with `{TIDY}`."
_BY_HAND = "Delete it, or restate the fact in it as one sentence. Then the operator runs `nightkeep rewrite`."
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
    if not mentions(subject.added_text, ("[score=", "openclaw-memory-promotion")):
        return  # the commit hook need not compile the patterns for promotions that were there before
    document = subject.document
    residue = residue_lines(document)
    for number in promoted_lines(document):
        text = promoted_text(document.lines[number - 1])[:2000]
        kinds = [kind for kind, pattern in _KINDS.items() if re.search(pattern, text)]
        if not (kinds or number in residue) or is_example(document, number):
            continue
        if number in residue:
            yield Problem(number, "OpenClaw promoted a staging record", _BY_COMMAND, command=TIDY)
        else:
            yield Problem(number, f"OpenClaw promoted {kinds[0]}", _BY_HAND)


def promotion_leftovers(document: Document, dropped: set[int]) -> set[int]:
    """Return the markers and promotion headings that mean nothing once the `dropped` lines are gone."""
    gone = set(dropped)
    for node in reversed(document.nodes):
        block = node.block
        if block.kind == "comment" and block.text.startswith(MARKER_START):
            is_left_over = block.line == block.end and block.end + 1 in gone
        else:
            is_promotion_heading = block.kind == "heading" and block.text.lower().startswith(HEADINGS)
            below = range(block.end + 1, node.last_line + 1) if is_promotion_heading else ()
            is_left_over = bool(below) and all(n in gone or not document.lines[n - 1].strip() for n in below)
        if is_left_over:
            gone.update(block.span)
    return gone - dropped


RULE = Rule("promoted-junk", "warning", ("memory",), check, reads_only_its_file=True)
