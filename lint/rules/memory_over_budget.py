"""MEMORY.md is, or soon will be, longer than what the agent loads.

OpenClaw gives the model the head and the tail of a long MEMORY.md and drops the middle, so the entries there
are on disk and never seen. The finding names them. Length is counted as OpenClaw counts it, in UTF-16 units,
and the cap is lower when AGENTS.md, SOUL.md and the other start-up files leave less of the total.

There is an early warning at 80% of the cap. In `check`, the rule speaks only when the file grows.

Set `load_cap` and `load_total` to OpenClaw's `bootstrapMaxChars` and `bootstrapTotalMaxChars`. For an agent
that loads only the start of the file, set `load_lines`, or `load_head: 1` and `load_tail: 0`.

Settings: `load_cap`, `load_head`, `load_tail`, `load_total`, `load_lines`.

Bad:

```yaml .nightkeep.yaml before
load_lines: 2
```

```markdown MEMORY.md
- Invoices go out on the first of the month.
- The printer is on the second floor.
- Its tray 1 takes A4, tray 2 takes A3, and tray 3 takes labels.
```

Good:

```markdown MEMORY.md
- Invoices go out on the first of the month.
- The printer is described in memory/printer.md.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.workspace.budget import loading_settings, memory_cut

_REMEDY = (
    "Put details in topic files under memory/, which search still finds. The operator can prune MEMORY.md "
    "with `nightkeep rewrite`, or raise OpenClaw's bootstrapMaxChars and `load_cap` together."
)


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    if subject.earlier and len(document.data) <= len(subject.earlier[0].data):
        return
    cut = memory_cut(document, loading_settings(subject.snapshot, subject.file.workspace))
    size = f"{cut.length:,} characters against a cap of {cut.cap:,}"
    if not cut.lines:
        if cut.is_nearly_full:
            yield Problem(1, f"nearly over budget: {size}", _REMEDY, keys=("nearly",), excerpt=())
        return
    first, last = cut.lines[0], cut.lines[-1]
    if cut.length <= cut.cap:
        size = f"it loads the first {subject.settings.load_lines:,}"
    lost = [
        line
        for line in document.lines[first - 1 : last]
        if line and not line.startswith(("#", "<!--", "---"))
    ]
    span = f"lines {first}-{last}" if first < last else f"line {first}"
    # What this change pushed out of the tail comes last in the file, and matters most.
    excerpt = tuple(reversed(lost) if subject.earlier else lost)
    yield Problem(first, f"the agent never sees {span}: {size}", _REMEDY, (cut.length,), excerpt)


RULE = Rule("memory-over-budget", "warning", ("memory",), check)
