"""MEMORY.md or USER.md is, or soon will be, longer than the agent's cap.

OpenClaw drops the middle of a file that is over its cap, and Claude Code drops the end. The entries in that
part are still on disk, but the agent never sees them, so the finding shows which they are. Hermes loads the
whole file, but cannot save anything more to it. nightkeep measures a file in the agent's own unit, such as
characters or bytes. The [table of agents](agents.md) gives each cap.

The rule gives an early warning when MEMORY.md reaches 80% of its cap. `check` reports a file only when the
change makes it longer.

Settings: `load_cap`, `load_head`, `load_tail`, `load_total`, `load_lines`, `user_cap`.

Bad:

```yaml .nightkeep.yaml before
load_lines: 3
```

```markdown MEMORY.md
- Invoices go out on the first of the month.
- The printer is on the second floor.
- Its tray 1 takes A4, and tray 2 takes A3.
- Its tray 3 takes labels.
```

Good:

```markdown MEMORY.md
- Invoices go out on the first of the month.
- The printer is described in memory/printer.md.
```

```markdown memory/printer.md
The printer takes A4 only.
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.workspace.budget import cap_of, measure

_TRIM = "nightkeep trim"
_SHORTEN = "Shorten it, and move the details to another memory file."


def check(subject: Subject) -> Iterator[Problem]:
    document, is_memory = subject.document, subject.file.role == "memory"
    if subject.earlier and len(document.data) <= len(subject.earlier[0].data):
        return
    load = measure(document.text, cap_of(subject.snapshot, subject.file.workspace, subject.file.cap_name))
    remedy, command = (_remedy(subject), _TRIM) if is_memory else (_SHORTEN, "")
    if load.unseen or load.is_over:
        lines = document.lines[load.unseen.start - 1 : load.unseen.stop - 1]
        lost = tuple(line for line in lines if line and not line.startswith(("#", "<!--", "---")))
        # What this change pushed out of the tail comes last in the file, and matters most.
        excerpt = lost[::-1] if subject.earlier else lost
        message = f"{load.harm}: {load.summary}"
        yield Problem(load.unseen.start or 1, message, remedy, (load.length,), excerpt, command=command)
    elif is_memory and load.is_nearly_full:
        yield Problem(
            1, f"nearly over budget: {load.summary}", remedy, ("nearly",), excerpt=(), command=command
        )


def _remedy(subject: Subject) -> str:
    profile = subject.settings.profile
    remedy = f"`{_TRIM}` moves the entries least worth loading to an archive that search still finds."
    if profile.cap_setting:
        also = "" if subject.settings.follows_agents_cap else " and `load_cap` together"
        remedy += f" Or raise {profile.title}'s {profile.cap_setting}{also}."
    return remedy


RULE = Rule("memory-over-budget", "warning", ("memory", "loaded"), check)
