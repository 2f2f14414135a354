r"""A file is not UTF-8 text.

OpenClaw reads memory as UTF-8, so other bytes reach the model as nonsense. The usual causes are Windows
PowerShell, whose `>` and `>>` write UTF-16, a legacy code page such as GBK or Windows-1252, and a write that
was cut off in the middle of a character. A NUL byte also makes git treat the file as binary and hide its
diffs. A UTF-8 byte-order mark is fine.

Bad:

```latin-1 memory/2026-03-02.md
- Lunch at the café, saved as Latin-1.
```

Good:

```markdown memory/2026-03-02.md
- Lunch at the café, saved as UTF-8.
```
"""

from __future__ import annotations

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.text.strings import plural


def check(subject: Subject) -> Iterator[Problem]:
    data = subject.document.data
    if _is_text(data):
        return
    bad = {number: line for number, line in enumerate(data.split(b"\n"), 1) if not _is_text(line)}
    # In UTF-16, every other byte of ASCII text is NUL.
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or re.search(rb"(?:[ -~]\0){4}", data):
        message = "has lines in UTF-16, not UTF-8" if min(bad) > 1 else "is UTF-16, not UTF-8"
        remedy = "Convert it (`iconv -f UTF-16 -t UTF-8`), and write with `-Encoding utf8` in PowerShell."
    elif b"\0" in data:
        message, remedy = "holds a NUL byte, so git treats it as binary", "Delete the NUL bytes."
    else:
        message = f"has bytes that are not UTF-8 on {plural(len(bad), 'line')}"
        remedy = "Retype the damaged characters, or convert the file (`iconv -f ITS-ENCODING -t UTF-8`)."
    # No excerpt: a secret in another encoding could not be masked.
    yield Problem(min(bad), message, remedy, keys=tuple(line.strip() for line in bad.values()), excerpt=())


def _is_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data


RULE = Rule(
    "not-utf8",
    "warning",
    ("memory", "note", "overflow", "topic", "diary", "report"),
    check,
    reads_only_its_file=True,
)
