"""A record in the ledger was removed, edited or damaged.

`.nightkeep/ledger.jsonl` records which removals were meant and which proposals were refused. The other rules
rely on it, so its existing records must not change. You may add records, and a merge may interleave the
records of both sides. You may also delete a line that was cut off.

Bad:

```json .nightkeep/ledger.jsonl before
{"v": 1, "kind": "removal", "path": "MEMORY.md", "entries": {}, "reason": "Sold the boat"}
```

```json .nightkeep/ledger.jsonl
{"v": 1, "kind": "removal", "path": "MEMORY.md", "entries": {}, "reason": "Tidying"}
```

Good:

```json .nightkeep/ledger.jsonl
{"v": 1, "kind": "removal", "path": "MEMORY.md", "entries": {}, "reason": "Sold the boat"}
{"v": 1, "kind": "removal", "path": "MEMORY.md", "entries": {}, "reason": "Tidying"}
```
"""

from collections.abc import Iterator

from nightkeep.lint import Problem, Rule
from nightkeep.lint.losses import Remedy
from nightkeep.loss.change import Change
from nightkeep.text.strings import encode, plural
from nightkeep.workspace.ledger import LEDGER_PATH, Ledger, damaged_lines, dropped_records
from nightkeep.workspace.markers import is_back


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    steps = [step for step in change.steps if LEDGER_PATH in step.paths]
    if not steps:
        return
    new = change.new.read_or_empty(LEDGER_PATH)
    olds = [step.old.read_or_empty(LEDGER_PATH) for step in steps]
    for step, old in zip(steps, olds, strict=True):
        # Reverting a proposal's commit takes its record along.
        dropped = [
            line
            for line in dropped_records(old, new)
            if not any(is_back(change.new, record) for record in Ledger(encode(line)).records)
        ]
        if dropped:
            message = f"{plural(len(dropped), 'record')} removed or edited"
            remedy = Remedy(LEDGER_PATH, change.source_of(step)).for_a_commit()
            yield LEDGER_PATH, Problem(1, message, remedy, tuple(dropped), tuple(dropped))
    for number, line in damaged_lines(new, b"\n".join(olds)).items():
        message = "the line is cut off or damaged"
        yield LEDGER_PATH, Problem(number, message, "Complete or delete it.", (line,), (line,))


RULE = Rule("ledger-rewritten", "error", (), compare=compare, is_pinned=True)
