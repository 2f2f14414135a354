"""A proposal that was rejected, undone or reverted has come back, or is half declined.

Once you have declined a proposal, it should not reach memory by another way. An older copy of the branch
`nightkeep/dreams`, such as an open pull request, still holds the proposal, and merging that copy would make
the change without anyone noticing. Run `nightkeep dream`, which rebuilds the branch without the proposal, and
merge the new branch. If you want the change after all, run `nightkeep reject --lift ID` first.

A `replace` or `merge` proposal both adds a line and takes old entries out. If you delete only its new line in
a pull request, memory is left with neither, and the rule reports that too. To decline such a proposal, put
the old entries back as well.

Bad:

```json .nightkeep/ledger.jsonl before
{"v": 1, "kind": "decision", "id": "1b21a36a1119", "workspace": ".", "decision": "rejected"}
```

```markdown MEMORY.md
- Never order rye on Fridays. <!-- nightkeep:1b21a36a1119 memory/2026-03-02.md:4 -->
```

Good:

```markdown MEMORY.md
- Rye is ordered on Tuesdays. <!-- nightkeep:0ede57c49c79 memory/2026-03-02.md:5 -->
```
"""

from collections.abc import Iterator
from contextlib import suppress

from nightkeep.errors import LimitError
from nightkeep.git.history import commit_ids
from nightkeep.git.snapshot import GitSnapshot, is_memory_md
from nightkeep.lint import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.markdown.inline import ids_in
from nightkeep.text.strings import is_markdown
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH, Removal
from nightkeep.workspace.markers import PROMOTION_TRAILER, PromotionHistory, has_left, under_review

_WRITING_KINDS = ("Replace:", "Merge:")  # how the reason of such a record starts
_REMEDY = (
    "Abort the merge or {}. `nightkeep dream` rebuilds the branch without it. "
    "If it is already committed, run `nightkeep undo {}`."
)


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    records = _carried_out(change)
    yield from _lines_that_came(change)
    # The proposal's entries have left, and no line names it, as for a `retire`.
    for record in records:
        name, path = record.proposal, record.path
        is_named_already = is_memory_md(path) and name in _ids(change.new, path)
        if not is_named_already and _declined(change, path, {name}):
            remedy = _REMEDY.format("put the entries back", name)
            yield path, Problem(1, f"proposal {name} was declined", remedy, (name,), (name,))
    if not change.is_merge:  # the commits that it brings are checked themselves
        yield from _half_declined(change, [*records, *_struck_in_review(change)])


def _lines_that_came(change: Change) -> Iterator[tuple[str, Problem]]:
    (old, paths), layout = change.steps[0], Layout(change.new, change.old_config)
    for path in filter(is_memory_md, paths):
        file, arrived = layout.locate(path), _ids(change.new, path) - _ids(old, path)
        if arrived and file and file.role == "memory":
            new = change.new.document_or_empty(path)
            for name in sorted(_declined(change, path, arrived)):
                line = new.text.count("\n", 0, new.text.index(f"<!-- nightkeep:{name}")) + 1
                message, remedy = f"promotion {name} was declined", _REMEDY.format("take the line out", name)
                yield path, Problem(line, message, remedy, (name,), (new.lines[line - 1],))


def _half_declined(change: Change, records: list[Removal]) -> Iterator[tuple[str, Problem]]:
    """Yield each `replace` or `merge` that lost its line in review, or that a squash brings without it."""
    for record in records:
        name, new = record.proposal, change.new.document_or_empty(record.path)
        is_accepted = name in change.ledger.decisions
        if (
            record.reason.startswith(_WRITING_KINDS)
            and not is_accepted
            and name not in ids_in(new.text)
            and has_left(new, record)
        ):
            message = f"the line of proposal {name} is gone, and so is what it replaced"
            remedy = "To say no, put the old entries back from the archive, or revert the proposal's commit."
            yield record.path, Problem(1, message, remedy, (name,), (name,))


def _struck_in_review(change: Change) -> Iterator[Removal]:
    """Yield the record of each proposal under review whose line the change deletes."""
    old, paths = change.steps[0]
    for path in (path for path in paths if is_markdown(path)):
        marked = _ids(old, path)  # few files have any, and the others need not be read again
        for name in sorted(marked and marked - _ids(change.new, path)):
            record = change.ledger.proposed_removals.get(name)
            if (
                record
                and record.path == path
                and any(name in commit.message for commit in under_review(old, change.arriving))
            ):
                yield record


def _ids(version: GitSnapshot, path: str) -> set[str]:
    """Return the ids of the promotions that a file's markers name."""
    with suppress(LimitError):  # other rules name an outsize file
        return set(ids_in(version.text(path)))
    return set()


def _carried_out(change: Change) -> list[Removal]:
    """Return the records of proposals that arrive together with their removal, as from the queue's branch."""
    step = change.steps[0]
    added = change.added_records(step) if LEDGER_PATH in step.paths else []
    return [
        record
        for record in added
        if isinstance(record, Removal)
        and record.proposal
        and has_left(change.new.document_or_empty(record.path), record)
        and not has_left(step.old.document_or_empty(record.path), record)
    ]


def _declined(change: Change, path: str, arrived: set[str]) -> set[str]:
    """Return those of the promotions that have just arrived which were declined before."""
    ours, *theirs = (step.old for step in change.steps)
    history = PromotionHistory(ours, [path], skip_damaged=True)
    history.decisions |= change.ledger.decisions
    states = {name: history.state(name) for name in arrived}
    incoming = [side.commit.id for side in theirs if side.commit]

    def is_brought_again(name: str) -> bool:
        """Return whether a merge brings its commit again, rather than a person undoing the revert."""
        span = (*incoming, f"^{ours.commit.id}") if incoming and ours.commit else ()
        return bool(span and commit_ids(ours.repo, *span, mentioning=f"{PROMOTION_TRAILER}: {name}"))

    return {
        name
        for name, state in states.items()
        if state in ("rejected", "undone") or (state == "removed" and is_brought_again(name))
    }


RULE = Rule("declined-promotion", "error", ("memory",), compare=compare)
