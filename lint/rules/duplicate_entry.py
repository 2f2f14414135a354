"""An entry of MEMORY.md repeats an earlier one.

Each copy uses up room, and a later correction tends to reach only one. Letter case, wrapping, bold and a
promotion's scores are ignored. Entries that take their meaning from their heading, such as `Status: active`
or `Is allergic to walnuts`, count only within one section. `lint` also finds the same words in another order
or form. It knows no synonyms.

Bad:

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
_TIDY = "The operator can drop the copies with `nightkeep rewrite --tidy`."
_BY_HAND = "If both say the same, delete one. If they are about different things, name the subject in each."


def check(subject: Subject) -> Iterator[Problem]:
    if subject.earlier and not _may_add_copy(subject):
        return
    from nightkeep.lint.duplicates import exact_duplicates, needless_copies, reworded_duplicates

    document, settings = subject.document, subject.settings
    copies: dict[tuple[int, str], list[int]] = {}
    for entry, original, words in exact_duplicates(document, settings):
        copies.setdefault((original.line, words), []).append(entry.line)
    is_old = bool(copies) and subject.earlier is None
    needless = {entry.line for entry in needless_copies(document, settings)} if is_old else set()
    for (first, words), lines in copies.items():
        count = f", which now has {len(lines):,} copies" if len(lines) > 1 else ""
        remedy = _TIDY if needless.issuperset(lines) else _BY_HAND
        yield Problem(lines[-1], f"repeats line {first}{count}", remedy, (words,) * len(lines))
    if isinstance(subject.snapshot, WorkingSnapshot):
        for entry, original, words in reworded_duplicates(document, settings):
            excerpt = (entry.text, original.text)
            yield Problem(entry.line, f"rewords line {original.line}", _BY_HAND, (words,), excerpt)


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
