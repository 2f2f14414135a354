"""A line holds invisible characters.

The model reads these characters, but you cannot see them. They can spell out a hidden instruction, make a
line appear in a different order, or keep a word out of every search. The rule allows the ones that emoji,
flags, Persian, Hebrew and other scripts need. In the examples, `<U+200B>` stands for the character itself.

Bad:

```markdown memory/2026-03-02.md
- The supplier's site is north<U+200B>wind.example.
```

Good:

```markdown memory/2026-03-02.md
- The supplier's site is northwind.example.
```
"""

import unicodedata
from collections.abc import Iterator

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
from nightkeep.text.strings import lazy, plural, shared_length, with_line_feeds

_FLAG = lazy("\U0001f3f4[\U000e0030-\U000e007a]{4,6}\U000e007f")
_HIDDEN = lazy(
    "[\x01-\x08\r\x0e-\x1f\x7f\u200b\u202d\u202e\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
    "|(?<![^\x00-\x7f])[\u200c\u200d]|(?<=[\u200c\u200d])[\u200c\u200d]"
    "|(?<=[\U000e0100-\U000e01ef])[\U000e0100-\U000e01ef]"
)
_DIRECTION = lazy("[\u200e\u200f\u061c\u202a-\u202c\u2066-\u2069]")
_NAMES = {"\r": "CARRIAGE RETURN (not a line end without LF)", "\x1b": "ESCAPE"}
_SELECTOR_PLANE = b"\xf3\xa0"  # variation selectors count as printable


def check(subject: Subject) -> Iterator[Problem]:
    data = subject.document.data
    if (fed := with_line_feeds(data)) != data:
        number = fed.count(b"\n", 0, shared_length(data, fed)) + 1
        message = "has a bare CR for a line end, so `git diff` prints one line over another"
        yield Problem(number, message, "Save the file with LF or CRLF line ends.", ("CR",), ())
    if "".join(subject.added_lines).replace("\t", "").isprintable() and _SELECTOR_PLANE not in data:
        return  # the commit hook need not compile the patterns
    for number, line in enumerate(subject.document.lines, 1):
        if "\0" not in line and (hidden := _hidden_in(line.rstrip("\r"))):  # UTF-16 is for `not-utf8`
            first = (
                f"U+{ord(hidden[0]):04X} {_NAMES.get(hidden[0]) or unicodedata.name(hidden[0], 'CONTROL')}"
            )
            yield Problem(
                number,
                f"has {plural(len(hidden), 'invisible character')}, starting with {first} "
                f"in column {line.index(hidden[0]) + 1}",
                "Retype the line without them. If it came from outside, see what they spell first.",
            )


def _hidden_in(line: str) -> list[str]:
    hidden = _HIDDEN().findall(_FLAG().sub("", line))
    marks = _DIRECTION().findall(line)
    if marks and not any(char.isalpha() and unicodedata.bidirectional(char) in ("R", "AL") for char in line):
        return hidden + marks
    return hidden


_ROLES = markdown_roles("diary", "report")  # these only quote the notes
RULE = Rule("hidden-text", "warning", _ROLES, check, reads_only_its_file=True)
