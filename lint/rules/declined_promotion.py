"""A promotion that was rejected, undone or reverted has come back.

No stays no. An older copy of `nightkeep/dreams`, such as an open pull request, still holds the proposal, and
merging it would bring the fact in unseen. Run `nightkeep dream`, which rebuilds the branch without it, and
merge that. If the fact is wanted after all, `nightkeep reject --lift ID` takes the no back.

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

from nightkeep.git.history import commit_ids
from nightkeep.git.snapshot import is_memory_md
from nightkeep.lint.rule import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.markdown.promotions import ids_in
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.markers import PROMOTION_TRAILER, PromotionHistory


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    step, layout = change.steps[0], Layout(change.new, change.old_config)
    for path in filter(is_memory_md, step.paths):
        if not (file := layout.locate(path)) or file.role != "memory":
            continue
        new = change.new.document_or_empty(path)
        if b"<!-- nightkeep:" not in new.data:  # the old version may be past a limit, and is then not read
            continue
        arrived = set(ids_in(new.text)) - set(ids_in(step.old.text(path)))
        for name in sorted(_declined(change, path, arrived) if arrived else ()):
            line = new.text.count("\n", 0, new.text.index(f"<!-- nightkeep:{name}")) + 1
            remedy = (
                "Abort the merge or take the line out. `nightkeep dream` rebuilds the branch without it. "
                f"If it is already committed, run `nightkeep undo {name}`."
            )
            yield (
                path,
                Problem(line, f"promotion {name} was declined", remedy, (name,), (new.lines[line - 1],)),
            )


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
