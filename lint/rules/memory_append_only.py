"""An entry of MEMORY.md was removed, edited, moved or switched off, and the ledger does not record it.

Agents often mean to append to the file, and replace it instead. To catch that, the rule requires every entry
and heading to stay, with the same words and in the same order, unless the ledger records its removal.

| Change | Result |
|---|---|
| new entries, children, lines or sections (only at the end under `position: end`) | pass |
| markup: wrapping, bullets, list numbers, emphasis, escapes, table padding, line ends | pass |
| a new value in a mutable section; the date of a "Last updated" line | pass |
| a recorded removal; `git revert` of a promotion; a whole workspace moved | pass |
| a template's blanks filled in; the agent's own undo | pass |
| up to three entries dropped from mutable sections; OpenClaw's own pruning | warning |
| **small edit**: entries reworded, merged, shortened, reordered or moved, or a few removed | error |
| **damage**: text cut off, garbled, stripped, or replaced by a placeholder or an old copy | error |
| **wipe**: over a quarter of the information gone, at once or in seven days; or the file emptied | error |

`nightkeep check --fix` and `nightkeep backup` record a small edit by themselves. After a
[wipe or damage](recovery.md#small-edits-damage-and-wipes), you have to decide: `nightkeep restore` undoes
the change, and `nightkeep rewrite` records that you meant it. An entry that has been wrapped in a comment or
a code fence counts as removed.

The rule uses the settings from before the change, so a commit cannot relax the rule for itself. A merge may
not drop an entry that either side added.

Settings: `edits`, `mutable_sections`, `position`, `protect`.

Bad:

```markdown MEMORY.md before
- The greenhouse pump is on circuit 4.
```

```markdown MEMORY.md
- The greenhouse pump is on circuit 6.
```

Good:

```markdown MEMORY.md
- The greenhouse pump is on circuit 4.
- Correction: the greenhouse pump moved to circuit 6.
```
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from nightkeep.lint import Problem, Rule, Subject
from nightkeep.lint.losses import counted, describe, lost_facts, remedy_for
from nightkeep.loss.change import Change
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import one_line, shared_length

if TYPE_CHECKING:
    from nightkeep.delta.diff import Loss
    from nightkeep.loss.file_delta import FileDelta

_MOST_COMPARED = 200
_LEAD_CHARS = 30
_IN_GIT = "git still has them."
_IF_LASTING = "If any of it is a lasting fact, add it under another heading."
_LINKED = Problem(
    1,
    "is a link that leaves the repository, so its text is not guarded",
    "Put the file itself in the repository.",
    excerpt=(),
    is_mild=True,
)


def check(subject: Subject) -> Iterator[Problem]:
    if subject.file.is_append_only and subject.snapshot.resolve(subject.file.path) is None:
        yield _LINKED


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    for file in change.written_files():
        is_new = not any(step.old.file(file.path) for step in change.steps)
        if is_new and file.is_append_only and change.new.resolve(file.path) is None:
            yield file.path, _LINKED


def weigh(deltas: Sequence[FileDelta]) -> Iterator[tuple[str, Problem]]:
    for delta in (delta for delta in deltas if delta.file.is_append_only):
        if pruned := delta.pruned:
            message = f"{delta.file.profile.title} pruned {counted([loss.statement for loss in pruned])}"
            texts = tuple(loss.statement.block.text for loss in _shown(pruned))
            yield delta.path, Problem(pruned[0].near, message, _IN_GIT, _keys(pruned), texts, is_mild=True)
        if faults := delta.faults:
            is_mild = not delta.is_accident and delta.drops_only_a_little_status
            remedy = _IF_LASTING if is_mild else remedy_for(delta).for_a_commit()
            texts = lost_facts(delta) if delta.is_accident else _old_and_new(delta)
            yield (
                delta.path,
                Problem(faults[0].near, describe(delta), remedy, _keys(faults), texts, is_mild, delta),
            )


def _keys(losses: list[Loss]) -> tuple[object, ...]:
    """Where words were lost, bringing those back repairs the fault, in whatever order the rest now stand."""
    worst = [loss for loss in losses if loss.cause != "moved"] or losses
    return tuple((loss.statement.key, loss.cause == "moved") for loss in worst)


def _shown(losses: list[Loss]) -> list[Loss]:
    """Return the entries among them, since those say more than headings do."""
    return [loss for loss in losses if loss.statement.is_entry] or losses


def _old_and_new(delta: FileDelta) -> tuple[str, ...]:
    """Return the lines of a small diff: - and + for a rewording, - for a removal, and ~ for a move."""
    lines: list[str] = []
    for loss in _shown(delta.faults)[:_MOST_COMPARED]:
        old = loss.statement.block.text
        if successor := delta.diff.successors.get(loss.statement):
            before, after = _from_difference(old, successor.statement.block.text)
            lines += [f"- {before}", f"+ {after}"]
        else:
            lines.append(f"{'-' if loss.is_missing else '~'} {old}")
    return tuple(lines)


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """Return both from just before the first difference, so that it shows once they are shortened."""
    old, new = (one_line(mask_secrets(text)) for text in (old, new))
    start = shared_length(old, new) - _LEAD_CHARS
    return (f"…{old[start:]}", f"…{new[start:]}") if start > _LEAD_CHARS else (old, new)


RULE = Rule(
    "memory-append-only",
    "error",
    ("memory", "archive", "protected", "topic"),
    check,
    compare,
    weigh,
    is_pinned=True,
)
