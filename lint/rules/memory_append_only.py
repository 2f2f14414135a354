"""An entry of MEMORY.md was removed, edited, moved or switched off, and the ledger does not record it.

Agents often mean to append, and replace the file instead. So every entry and heading must survive with the
same words, in the same order, unless a record lets it go.

| Change | Result |
|---|---|
| new entries, children, lines or sections (only at the end under `position: end`) | pass |
| markup: wrapping, bullets, list numbers, emphasis, escapes, table padding, line ends | pass |
| a new value in a mutable section; the date of a "Last updated" line | pass |
| a recorded removal; `git revert` of a promotion; a whole workspace moved | pass |
| up to three entries dropped from mutable sections; OpenClaw's own pruning | warning |
| **small edit**: entries reworded, reordered or moved, or a few removed | error |
| **wipe**: over a quarter gone, and more than three, at once or in seven days; or all of them | error |

`nightkeep check --fix` and `nightkeep backup` record a small edit. A wipe needs you: `nightkeep restore`
undoes it, and `nightkeep rewrite` lets them go. The quarter is counted in entries and in lines.
An entry that moves to another memory file is not gone; one inside a new comment or fence is.

The rule takes its settings from before the change, so a change cannot unlock itself. A merge may not drop
what either side added.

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

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.loss.change import Change, Step, as_argument
from nightkeep.loss.compare import Loss, entry_count, only_appended
from nightkeep.secrets.scan import find_secrets, mask_secrets
from nightkeep.text.strings import plural, shared_length

if TYPE_CHECKING:
    from nightkeep.loss.sizes import FileChange
    from nightkeep.workspace.discovery import MemoryFile

_MOST_COMPARED = 200
_LEAD_CHARS = 30

_WHAT_HAPPENED = {
    "removed": "removed or edited",
    "moved": "moved out of order",
    "switched-off": "switched off by a comment or a fence",
    "unprotected": "put under a mutable heading",
    "dropped": "dropped from a status section (see `mutable_sections`)",
    "inserted": "added above the end of the file",
}


def check(subject: Subject) -> Iterator[Problem]:
    if subject.file.is_append_only and subject.snapshot.resolve(subject.file.path) is None:
        yield _linked()


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    for step in change.steps:
        for file in change.altered_files(step):
            if file.is_append_only and not _is_append(change, step, file):
                from nightkeep.loss.sizes import FileChange  # most commits never get this far

                found = FileChange(change, step, file)
                yield from ((found.path, problem) for problem in _problems(found))
    for file in change.written_files():
        is_new = not any(step.old.file(file.path) for step in change.steps)
        if is_new and file.is_append_only and change.new.resolve(file.path) is None:
            yield file.path, _linked()


def _is_append(change: Change, step: Step, file: MemoryFile) -> bool:
    return only_appended(step.old.read(file.path) or b"", change.new.read(file.path) or b"")


def _linked() -> Problem:
    message = "is a link that leaves the repository, so its text is not guarded"
    return Problem(1, message, "Put the file itself in the repository.", excerpt=(), is_mild=True)


def _problems(found: FileChange) -> Iterator[Problem]:
    if pruned := found.losses.pruned:
        agent = found.file.workspace.settings.profile.title
        yield _problem(pruned, f"{agent} pruned {_count(pruned)}", "git still has them.")._replace(
            is_mild=True
        )
    if not (faults := found.faults):
        return
    problem = _problem(faults, _description(faults), _remedy(found))
    if found.is_wipe:
        yield problem._replace(message=_wipe_message(found))
        return
    problem = problem._replace(excerpt=_old_and_new(found), is_small_edit=found.is_small_edit)
    if found.drops_only_a_little_status:
        problem = problem._replace(
            remedy="If any of it is a lasting fact, add it under another heading.", is_mild=True
        )
    yield problem


def _wipe_message(found: FileChange) -> str:
    new = found.change.new
    if not found.new.text.strip():
        is_link, exists = new.is_link(found.path), new.file(found.path)
        fate = "made a symbolic link" if is_link else "emptied" if exists else "deleted or renamed"
        return f"the file was {fate}, which loses {_count(found.faults)}"
    if not found.extent.is_wipe and (erosion := found.erosion):
        share = f"{erosion.extent.entries:,} of {plural(erosion.extent.all_entries, 'entry', 'entries')}"
        return f"{_description(found.faults)}: a wipe, since {share} are now gone within a week"
    return f"{_description(found.faults)}: a wipe"


def _remedy(found: FileChange) -> str:
    change, faults = found.change, found.faults
    source, restore = change.source_option(found.step), change.restore_command(found.step, found.path)
    are_secrets = all(any(find_secrets(loss.statement.block.text)) for loss in faults)
    if found.is_small_edit and change.is_uncommitted and not source:
        remedy = "Run `nightkeep check --fix`, which records this edit, then commit again."
        return (
            f"{remedy} The operator can purge a secret: `nightkeep rewrite --redact -m REASON`."
            if are_secrets
            else remedy
        )
    if faults[0].cause == "inserted":
        return "Add new entries at the end of the file."
    if are_secrets:
        return f"The operator can take a secret out: `nightkeep rewrite{source} --redact -m REASON`."
    if source and not found.gone:
        return f"If the edit is meant, the operator can record it: `nightkeep rewrite{source} -m REASON`."
    if found.is_wipe and not found.extent.is_wipe and found.erosion:
        restore = f"nightkeep restore --from {found.erosion.since[:10]} {as_argument(found.path)}"
    elif found.versions.successors and (source or found.file.workspace.settings.edits == "refuse"):
        restore = restore.replace("restore", "restore --old-wording", 1)
    return f"Run `{restore}`, which puts the entries back and keeps what is new, then commit."


def _old_and_new(found: FileChange) -> tuple[str, ...]:
    lines: list[str] = []
    for loss in (_entries(found.faults) or found.faults)[:_MOST_COMPARED]:
        old = loss.statement.block.text
        if successor := found.versions.successors.get(loss.statement):
            before, after = _from_difference(old, successor.statement.block.text)
            lines += [f"- {before}", f"+ {after}"]
        else:
            lines.append(f"{'-' if loss.statement in found.versions.missing else '~'} {old}")
    return tuple(lines)


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """Both from just before the first difference, so that it shows once they are shortened."""
    old, new = (" ".join(mask_secrets(text).split()) for text in (old, new))
    start = shared_length(old, new) - _LEAD_CHARS
    return (f"…{old[start:]}", f"…{new[start:]}") if start > _LEAD_CHARS else (old, new)


def _problem(losses: list[Loss], message: str, remedy: str) -> Problem:
    # Where words were lost, bringing those back repairs the fault, in whatever order the rest now stand.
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
    return [loss for loss in losses if loss.statement.is_entry]


def _count(losses: list[Loss]) -> str:
    kinds = [loss.statement.block.kind for loss in losses]
    counts = [(entry_count(losses), "entry", "entries"), (kinds.count("heading"), "heading", "")]
    return " and ".join(plural(*count) for count in counts if count[0]) or plural(len(kinds), "comment")


RULE = Rule(
    "memory-append-only", "error", ("memory", "archive", "protected", "topic"), check, compare, is_pinned=True
)
