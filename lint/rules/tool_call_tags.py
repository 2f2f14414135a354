"""The closing tags of a tool call were saved as the file's text.

When a model garbles a tool call, it can write the end of the call, such as `</content>` or `</invoke>`, into
the file. Every later session reads the tags, and may copy them. A tag is not reported if it is in code, is
part of a sentence, or closes an ordinary XML element.

Bad:

```markdown memory/2026-03-02.md
- Swept the studio.</content>
</invoke>
```

Good:

```markdown memory/2026-03-02.md
- The feed needs `</content>` after each post.
```
"""

from collections.abc import Iterator

from nightkeep.lint.rule import Problem, Rule, Subject, added_text, markdown_roles
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.strings import lazy, mentions

_SIGNS = ("</", "end|>", "end｜>", "<|call|>", "_call|>", "[/TOOL_")
_TAG = (
    r"</(?:\w{1,20}:|｜DSML｜)?(?:invoke|function_(?:calls?|results)|tool_(?:calls?|use)|arg_value"
    r"|write_to_file|replace_in_file)>|<[|｜]tool[\w▁]{1,30}end[|｜]>|<\|call\|>|<tool_call\|>|\[/TOOL_CALLS?\]"
    # Other XML has these names too.
    r"|</(?P<common>content|(?:antml:|｜DSML｜)?parameter|function|file_text|(?:new|old)_str(?:ing)?)>"
)
_LAST_TAG = lazy(f"(?:{_TAG})$")
_LONGEST_TAG = 50


def check(subject: Subject) -> Iterator[Problem]:
    if not mentions(added_text(subject), _SIGNS):
        return
    previous = -1
    for number in _lines_with_tags(subject.document):
        if number > previous + 1:
            yield Problem(
                number,
                "has the closing tags of a tool call",
                "Delete the tags, and see that the text before them is complete.",
            )
        previous = number


def _lines_with_tags(document: Document) -> Iterator[int]:
    opened: dict[str, int] = {}  # where each common name is first opened, so that the file is searched once
    for number, line in enumerate(map(str.rstrip, document.lines), 1):
        tag = _LAST_TAG().search(line[-_LONGEST_TAG:]) if mentions(line, _SIGNS) else None
        if not tag or _is_a_word(line.removesuffix(tag[0])) or is_example(document, number):
            continue
        if (name := tag["common"]) and name not in opened:
            opened[name] = _first_opening(document, name)
        if not name or not 0 < opened[name] <= number:
            yield number


def _is_a_word(before: str) -> bool:
    """Whether a tag that follows this text ends a sentence about it, as in "it stops at </invoke>"."""
    return before.endswith(" ") and before.rstrip()[-1:] not in ("", *".!?。>")


def _first_opening(document: Document, name: str) -> int:
    """Return the first line that opens the element outside a code span, or 0."""
    openings = (f"<{name}>", f"<{name} ")
    lines = enumerate(document.lines, 1)
    return next((number for number, line in lines if mentions(line.replace("`<", ""), openings)), 0)


_ROLES = markdown_roles("report")
RULE = Rule("tool-call-tags", "warning", _ROLES, check, reads_only_its_file=True, skips_generated_text=True)
