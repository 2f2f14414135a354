"""An entry of MEMORY.md repeats an earlier one.

Each copy uses up room, and a later correction tends to reach only one. Letter case, wrapping, bold and a
promotion's scores are ignored. Entries that take their meaning from their heading, such as `Status: active`
or `Is allergic to walnuts`, count only within one section. Within a section, `lint` also finds the same words
in another order or form. It knows no synonyms.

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

from collections import defaultdict
from collections.abc import Iterator

from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.rule import Problem, Rule, Subject, added_lines

_MOST_SEARCHES = 50
_TIDY = "The operator can drop the copies with `nightkeep rewrite --tidy`."
_BY_HAND = "If both say the same, delete one. If they are about different things, name the subject in each."


def check(subject: Subject) -> Iterator[Problem]:
    if subject.earlier and not _may_add_copy(subject):
        return
    from nightkeep.lint.duplicates import duplicates

    copies = defaultdict(list)
    is_lint = isinstance(subject.snapshot, WorkingSnapshot)
    for copy in duplicates(subject.document, subject.settings, reworded=is_lint):
        entry, original = copy.entry, copy.original
        if copy.is_reworded:
            excerpt = (entry.text, original.text)
            yield Problem(entry.line, f"rewords line {original.line}", _BY_HAND, (copy.words,), excerpt)
        else:
            copies[original.line, copy.words].append(copy)
    for (first, words), group in copies.items():
        count = f", which now has {len(group):,} copies" if len(group) > 1 else ""
        can_be_tidied = subject.earlier is None and all(copy.is_needless for copy in group)
        remedy = _TIDY if can_be_tidied else _BY_HAND
        yield Problem(group[-1].entry.line, f"repeats line {first}{count}", remedy, (words,) * len(group))


def _may_add_copy(subject: Subject) -> bool:
    """Search the text for each new line. This spares an ordinary append the parsing of the whole file."""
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
