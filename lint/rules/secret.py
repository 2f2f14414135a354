"""A memory file holds a credential.

Memory is loaded into conversations, sent to model providers and pushed to remotes, and git keeps every
version of it. The rule recognises private keys, the token formats of common services, passwords in URLs and
commands, logins such as "log in as name / password", wifi keys and recovery phrases. It also reads text in
UTF-16.

Any other key or password is found only if it has a label, such as "password", "密码" or `api_key`. The label
may be in the same sentence, at the head of the table's column or row, on the line above, or in the parent
item or heading. A harmless label such as "id" or "hash" overrules one that is farther from the value. The
rule does not report placeholders, variable names, paths, or values that are cut short with an ellipsis. It
also misses an unquoted password that is a plain word, because that cannot be told from prose.

nightkeep masks more than this rule refuses: in everything that it prints, it hides anything that may be a
credential. A secret is still an error after a later commit removes it, because the earlier commit holds it.
Revoke it, and then remove it with `nightkeep rewrite --redact`.

To waive a false alarm, put `<!-- nightkeep:allow secret -->` on its line. `gitleaks:allow` and
`pragma: allowlist secret` work as well. A waived value is still masked, and `dream` still never proposes it.

Bad:

```markdown MEMORY.md
- The router's admin password is Plum-Kettle-4471.
```

Good:

```markdown MEMORY.md
- The router's admin password is in the vault, under "Router".
```
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.secrets import Secret, find_secrets, mask_secrets, unwaived_secrets
from nightkeep.text.strings import lazy, markdown_text

_MAX_CUTS = 4
_CLOSED_FENCE = lazy(r"(?ms)^```.*?^```")
_REMEDY = (
    "Take the value out and note where it is kept, such as a vault entry or a variable's name. "
    "If it is already committed, the operator should revoke it and run `nightkeep rewrite --redact`. "
    "For a false alarm, see `nightkeep rules secret`."
)


def check(subject: Subject) -> Iterator[Problem]:
    document = subject.document
    if subject.earlier and not any(find_secrets(added_with_context(subject.earlier[0], document))):
        return
    problems = list(problems_about(unwaived_secrets(document.text)))
    masked = mask_secrets(document.text).split("\n") if problems else []
    yield from (problem._replace(excerpt=(masked[problem.line - 1],)) for problem in problems)


def problems_about(secrets: Iterable[Secret]) -> Iterator[Problem]:
    """Yield a problem for each line on which one of a file's secrets starts."""
    for line, group in groupby(secrets, lambda secret: secret.lines.start):
        on_line = list(group)
        yield Problem(line, on_line[0].description, _REMEDY, tuple(secret.value for secret in on_line))


def without_new_secrets(new: Document, old: Document, delimiter: str | None = None) -> bytes | None:
    """Return the bytes of `new` without the entries that this rule would refuse on top of `old`.

    The result has been scanned again. None if the file must be held back whole: it is UTF-16, whose lines
    cannot be cut apart, or each cut turns what follows it into a secret.
    """
    old_lines = set(old.lines)
    for _ in range(_MAX_CUTS):
        allowed = Counter(found.value for found in unwaived_secrets(old.text))
        omitted: set[int] = set()
        # Of several copies of a value, those on old lines are counted first, so that the new ones go.
        secrets = unwaived_secrets(new.text)
        for found in sorted(secrets, key=lambda found: new.lines[found.lines.start - 1] not in old_lines):
            allowed[found.value] -= 1
            if allowed[found.value] < 0:
                omitted.update(found.lines, _rest_of_new_entry(new, found.lines.start, old_lines))
        if not omitted:
            return new.data
        if b"\0" in new.data:
            return None
        new = Document(without_lines(new, omitted, delimiter=delimiter), new.path)
    return None


def _rest_of_new_entry(document: Document, line: int, old_lines: set[str]) -> list[int]:
    """Return the new lines of the list item at a line. Left behind, they would join the entry above it."""
    node = document.node_at(line)
    if node is None or not node.block.opens_item or node.block.kind == "code":
        return []
    numbers = range(node.block.line, node.last_line + 1)
    return [number for number in numbers if document.lines[number - 1] not in old_lines]


def added_with_context(old: Document, new: Document) -> str:
    """Return the text to scan for what a change adds.

    For an append, that is the last section and the headings above it: a new value may have an old label.
    """
    if b"\0" in new.data or not new.data.startswith(old.data):
        return new.text
    before = _CLOSED_FENCE().sub("```\n```", old.text)  # a comment in code is no heading
    section = before.rfind("\n#") + 1
    headings = [line for line in before[:section].split("\n") if line.startswith("#")]
    return "\n".join([*headings, before[section:] + markdown_text(new.data[len(old.data) :])])


RULE = Rule(
    "secret",
    "error",
    markdown_roles(),
    check,
    is_pinned=True,
    can_be_fixed_later=False,
    reads_only_its_file=True,
)
