"""An entry of MEMORY.md repeats an earlier one.

Each copy uses up the budget, and a later correction tends to reach only one of them. Letter case, wrapping,
bold and a promotion's scores are ignored. Short entries and fields such as `Status: active` take their
meaning from their heading, so they count only within one section. Mutable sections are left out.

`check` finds copies. `lint` also finds rewordings: the same telling words in another order or form, with
the same numbers and the same negation. It does not know synonyms.

`nightkeep rewrite --tidy` drops the exact copies.

Bad:

```markdown MEMORY.md before
- Invoices go out on the first of the month.
```

```markdown MEMORY.md
- Invoices go out on the first of the month.
- Invoices go out on the first of the month.
```

Good:

```markdown MEMORY.md
- Invoices go out on the first of the month.
- Reminders go out on the tenth of the month.
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.rule import Problem, Rule, Subject, added_lines

_MOST_SEARCHES = 50
_REMEDY = "Leave the copy out. If it is already committed, the operator can drop it with `nightkeep rewrite"


def check(subject: Subject) -> Iterator[Problem]:
    if subject.earlier and not _may_add_copy(subject):
        return
    from nightkeep.lint.duplicates import exact_duplicates, reworded_duplicates

    document, settings = subject.document, subject.settings
    copies: dict[tuple[int, str], list[int]] = {}
    for entry, original, words in exact_duplicates(document, settings):
        copies.setdefault((original.line, words), []).append(entry.line)
    for (first, words), lines in copies.items():
        count = f", which now has {len(lines):,} copies" if len(lines) > 1 else ""
        yield Problem(lines[-1], f"repeats line {first}{count}", f"{_REMEDY} --tidy`.", (words,) * len(lines))
    if isinstance(subject.snapshot, WorkingSnapshot):
        for entry, original, words in reworded_duplicates(document, settings):
            excerpt = (entry.text, original.text)
            yield Problem(entry.line, f"rewords line {original.line}", f"{_REMEDY}`.", (words,), excerpt)


def _may_add_copy(subject: Subject) -> bool:
    """A search for each new line, which spares an ordinary append the parsing of the whole file."""
    added = [line for line in added_lines(subject) if not line.startswith("#")]
    if len(added) > _MOST_SEARCHES:
        return True
    text = _folded(subject.document.text)
    for line in added:
        said = line.partition("<!--")[0].partition("[score=")[0]
        words = _folded(said).lstrip(b"-+0123456789.)").rstrip(b".!;").removesuffix("。".encode())
        if words and text.count(words) > 1:
            return True
    return False


def _folded(text: str) -> bytes:
    return text.lower().encode(errors="replace").translate(None, b" \t\r\n*")


RULE = Rule("duplicate-entry", "warning", ("memory",), check, reads_only_its_file=True)
