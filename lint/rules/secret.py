"""A memory file holds a credential.

Memory is loaded into conversations, sent to model providers and pushed to remotes, and git keeps it for
good. The rule knows private keys, the token formats of common services, passwords in URLs and commands, and
keys and passwords that a label announces in prose ("the password is", "密码是", `api_key =`). Placeholders,
variable names, paths and values cut short with an ellipsis pass. An unquoted password that is a plain word
cannot be told from prose, and passes too.

nightkeep masks what this rule finds in all that it prints. A secret stays an error even when a later commit
removes it: revoke it, and purge it with `nightkeep rewrite --redact`.

To waive a false alarm, put `<!-- nightkeep:allow secret -->` on its line. `gitleaks:allow` and
`pragma: allowlist secret` work as well. The value is still masked, and `dream` still passes over it.

Bad:

```markdown MEMORY.md
- The router's admin password is Plum-Kettle-4471.
```

Good:

```markdown MEMORY.md
- The router's admin password is in the vault, under "Router".
```
"""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.rule import MARKDOWN, Problem, Rule, Subject, added_text
from nightkeep.text.secrets import find_secrets, mask_secrets, passwords_by_layout
from nightkeep.text.strings import mentions

_WAIVERS = ("nightkeep:allow secret", "gitleaks:allow", "pragma: allowlist secret")
_REMEDY = (
    "Take the value out and note where it is kept, such as a vault entry or a variable's name. "
    "If it is already committed, the operator should revoke it and run `nightkeep rewrite --redact`. "
    "For a false alarm, see `nightkeep rules secret`."
)


def is_waived(line: str) -> bool:
    return mentions(line, _WAIVERS)


def check(subject: Subject) -> Iterator[Problem]:
    # UTF-16, as PowerShell's >> writes it, has a NUL after each letter.
    text = subject.document.text.replace("\0", "")
    # A key's body or a password may be new under an old header.
    if (
        subject.earlier
        and "PRIVATE KEY" not in text
        and not any(passwords_by_layout(text))
        and not any(find_secrets(added_text(subject).replace("\0", "")))
    ):
        return
    by_line: dict[int, list[tuple[str, str]]] = {}
    line = position = 0
    for kind, start, end in find_secrets(text):
        line, position = line + text.count("\n", position, start), start
        by_line.setdefault(line, []).append((kind, "".join(text[start:end].split())))
    masked = mask_secrets(text).split("\n") if by_line else []
    for line, secrets in by_line.items():
        kinds, values = zip(*secrets, strict=True)
        header = masked[line - 1] if line and kinds[0] == "private key" else ""
        if not is_waived(header + masked[line]):
            yield Problem(line + 1, f"holds a credential: {kinds[0]}", _REMEDY, values, (masked[line],))


RULE = Rule("secret", "error", MARKDOWN, check, is_pinned=True, is_mendable=False)
