"""A file is not UTF-8 text.

Text in any other encoding reaches the model as nonsense, and a NUL byte makes git hide the file's diffs.
There are three usual causes: Windows PowerShell, whose `>` and `>>` write UTF-16; an old code page such as
GBK; and a write that was cut off. A UTF-8 byte-order mark is fine.

Bad:

```latin-1 memory/2026-03-02.md
- Lunch at the café, saved as Latin-1.
```

Good:

```markdown memory/2026-03-02.md
- Lunch at the café, saved as UTF-8.
```
"""

import re
from codecs import BOM_UTF16_LE
from collections.abc import Iterator
from shlex import quote

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
from nightkeep.text.strings import is_utf16, plural


def check(subject: Subject) -> Iterator[Problem]:
    data = subject.document.data
    if _is_text(data):
        return
    bad = {number: line for number, line in enumerate(data.split(b"\n"), 1) if not _is_text(line)}
    if span := _utf16_span(data):
        message = "is UTF-16, not UTF-8" if len(span) == len(data) else "has lines in UTF-16, not UTF-8"
        remedy = _utf16_remedy(subject.file.path, data, span)
    elif b"\0" in data:
        message, remedy = "holds a NUL byte, so git treats it as binary", "Delete the NUL bytes."
    else:
        message = f"has bytes that are not UTF-8 on {plural(len(bad), 'line')}"
        remedy = (
            "Retype the damaged characters. Converting the whole file would garble any part that is UTF-8."
        )
    # No excerpt: a secret in another encoding could not be masked.
    # What follows UTF-16 starts with the NUL that is the second half of its line end.
    keys = tuple(line.strip(b"\0 \r") for line in bad.values() if not _is_text(line.removeprefix(b"\0")))
    yield Problem(min(bad), message, remedy, keys, excerpt=())


def _utf16_span(data: bytes) -> range | None:
    """Return the offsets of the first stretch of UTF-16, so that the remedy spares the UTF-8 around it."""
    sign = re.search(rb"\xff\xfe|^\xfe\xff|(?:[ -~]\0){4}|\r\0\n\0", data)  # half of ASCII's bytes are NUL
    if not sign:
        return None
    lines = list(re.finditer(rb"[^\n]*(?:\n\0?|$)", data))
    start = next(line.start() for line in lines if not _is_text(line[0]))
    above = data[start : sign.start()]
    if sign[0] == BOM_UTF16_LE or (b" " in above and _is_text(above)):  # it was appended in mid-line
        start = sign.start()
    start = max(start - (sign.start() - start) % 2, 0)  # one byte of a character can look like a line end
    later = (line for line in lines if line.start() > start and (line.start() - start) % 2 == 0)
    in_utf8 = (line.start() for line in later if len(line[0]) > 4 and _is_text(line[0]))
    return range(start, next(in_utf8, len(data)))


def _utf16_remedy(path: str, data: bytes, span: range) -> str:
    """The command only prints. One that converted in place would garble the file if it were run twice."""
    encoding = "UTF-16" if is_utf16(data[span.start :]) else "UTF-16LE"
    command, target = f"iconv -f {encoding} -t UTF-8 < {quote(path)}", "the file"
    if len(span) < len(data):
        cut = f"tail -c +{span.start + 1} < {quote(path)} | head -c {len(span)}"
        command, target = f"{cut} | iconv -f {encoding} -t UTF-8", "those lines only"
    return (
        f"`{command}` prints the text. Put it in place of {target}. In PowerShell, write with -Encoding utf8."
    )


def _is_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data


_ROLES = markdown_roles("protected")  # `protect:` may name a binary file
RULE = Rule("not-utf8", "warning", _ROLES, check, reads_only_its_file=True)
