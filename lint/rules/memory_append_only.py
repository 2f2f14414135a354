"""An entry of MEMORY.md was removed, edited, moved or switched off.

Every entry and heading of the old file must survive with the same words, in the same order, still live.
Agents often mean to append and replace the file instead. A wrong fact gets a correction below it.

| Change | Verdict |
|---|---|
| new entries, children, lines or sections, anywhere (only at the end under `position: end`) | pass |
| line ends, BOM, blank lines, re-wrapping, bullet character, list numbers, table padding | pass |
| a value edited in a mutable section, which ends at the next heading; a "Last updated" line | pass |
| a removal that the ledger records; the exact revert of one promotion | pass |
| a whole workspace moved intact | pass |
| up to three entries dropped from mutable sections | warning |
| OpenClaw's pruning of its oldest promotions, or a consolidation that it logs in DREAMS.md | warning |
| an edit, a removal, a reordering; more words on an existing line | error |
| entries wrapped in a comment or a fence, or put under a new mutable heading | error |
| the file deleted, renamed away, emptied or made a symbolic link | error |

The rule takes its settings from the old side of a change, so a change cannot unlock itself. A merge may not
drop what either side added. `nightkeep restore` brings entries back; `nightkeep rewrite` is the operator's
way to remove them.

Settings: `mutable_sections`, `position`, `protect`.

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

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.loss.compare import Loss, find_losses
from nightkeep.markdown.document import Document
from nightkeep.text.secrets import find_secrets
from nightkeep.text.strings import plural

if TYPE_CHECKING:
    from nightkeep.loss.change import Change, Step
    from nightkeep.workspace.discovery import MemoryFile

MAX_MUTABLE_DROPS = 3

_WHAT_HAPPENED = {
    "removed": "removed or edited",
    "moved": "moved out of order",
    "switched-off": "switched off by a comment or a fence",
    "unprotected": "put under a mutable heading",
    "dropped": "dropped from a mutable section",
    "inserted": "added above the end of the file",
}


def check(subject: Subject) -> Iterator[Problem]:
    if subject.file.is_append_only and subject.snapshot.is_link(subject.file.path):
        yield _linked()


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    for step in change.steps:
        for file in change.altered_files(step):
            if file.is_append_only:
                path = change.successor(step, file)
                yield from ((path, problem) for problem in _judge_file(change, step, file, path))
    for file in change.written_files():
        is_new = not any(step.old.file(file.path) for step in change.steps)
        if is_new and file.is_append_only and change.new.is_link(file.path):
            yield file.path, _linked()


def _linked() -> Problem:
    message = "is a symbolic link, so the file that it points to is not guarded"
    return Problem(
        1, message, "Make it a plain file, or name the target under `protect:`.", excerpt=(), is_mild=True
    )


def _judge_file(change: Change, step: Step, file: MemoryFile, path: str) -> Iterator[Problem]:
    old, found = step.old.document(file.path), change.new.document(path)
    new = found or Document(b"")
    if old is None or not find_losses(old, new, file.workspace.settings):
        return
    from nightkeep.loss.allowed import sort_losses  # most commits never get this far

    faults, pruned, _ = sort_losses(change, step, file, old, new)
    if pruned:
        yield _problem(pruned, f"OpenClaw pruned {_count(pruned)}", "git still has them.")._replace(
            is_mild=True
        )
    if not faults:
        return
    if all(loss.cause == "dropped" for loss in faults) and _entry_count(faults) <= MAX_MUTABLE_DROPS:
        remedy = "If any of it is a lasting fact, add it under another heading."
        yield _problem(faults, _description(faults), remedy)._replace(is_mild=True)
        return
    message = _description(faults)
    if not new.text.strip():
        fate = (
            "made a symbolic link"
            if change.new.is_link(path)
            else "emptied"
            if found
            else "deleted or renamed"
        )
        message = f"the file was {fate}, which loses {_count(faults)}"
    yield _problem(faults, message, _remedy(change, step, faults))


def _remedy(change: Change, step: Step, faults: list[Loss]) -> str:
    if faults[0].cause == "inserted":
        return "Add new entries at the end of the file."
    source = change.source_option(step)
    if all(any(find_secrets(loss.statement.block.text)) for loss in faults):
        return f"The operator can take a secret out: `nightkeep rewrite{source} --redact -m REASON`."
    if source and all(loss.cause == "moved" for loss in faults):
        return (
            f"If the new order is meant, the operator can record it: `nightkeep rewrite{source} -m REASON`."
        )
    return (
        f"Run `nightkeep restore{source}`, which puts the entries back and keeps what is new, then commit. "
        "To correct a fact, add a new entry below it."
    )


def _problem(losses: list[Loss], message: str, remedy: str) -> Problem:
    # Where words were lost, bringing those back mends the fault, in whatever order the rest now stand.
    worst = [loss for loss in losses if loss.cause != "moved"] or losses
    keys = tuple((loss.statement.key, loss.cause == "moved") for loss in worst)
    shown = _entries(losses) or losses
    return Problem(losses[0].near, message, remedy, keys, tuple(loss.statement.block.text for loss in shown))


def _description(losses: list[Loss]) -> str:
    groups = {
        what: [loss for loss in losses if loss.cause == cause] for cause, what in _WHAT_HAPPENED.items()
    }
    return "; ".join(f"{_count(group)} {what}" for what, group in groups.items() if group)


def _entries(losses: list[Loss]) -> list[Loss]:
    return [loss for loss in losses if loss.statement.block.kind not in ("heading", "comment")]


def _entry_count(losses: list[Loss]) -> int:
    """A child that goes with its parent is part of that entry."""
    count, parent, end = 0, None, 0
    for block in (loss.statement.block for loss in _entries(losses)):
        if parent is None or not 0 < parent.depth < block.depth or block.line > end + 2:
            count, parent = count + 1, block
        end = block.end
    return count


def _count(losses: list[Loss]) -> str:
    kinds = [loss.statement.block.kind for loss in losses]
    counts = [(_entry_count(losses), "entry", "entries"), (kinds.count("heading"), "heading", "")]
    return " and ".join(plural(*count) for count in counts if count[0]) or plural(len(kinds), "comment")


RULE = Rule("memory-append-only", "error", ("memory", "protected", "topic"), check, compare, is_pinned=True)
