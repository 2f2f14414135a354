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

from nightkeep.lint import Problem, Rule, Subject, markdown_roles
from nightkeep.markdown.document import is_example
from nightkeep.text.strings import lazy, mentions

_SIGNS = ("</", "end|>", "end｜>", "<|call|>", "_call|>", "[/TOOL_")
_TAG = (
    r"</(?:\w{1,20}:|｜DSML｜)?(?:invoke|function_(?:calls?|results)|tool_(?:calls?|use)|arg_value"
    r"|write_to_file|replace_in_file)>|<[|｜]tool[\w▁]{1,30}end[|｜]>|<\|call\|>|<tool_call\|>|\[/TOOL_CALLS?\]"
    # Other XML has these names too.
    r"|</(?P<common>content|(?:antml:|｜DSML｜)?parameter|function|file_text|(?:new|old)_str(?:ing)?)>"
)
_LAST_TAG = lazy(f"(?:{_TAG})$")
_OPENING = lazy(r"(?<!`)<([\w:｜]+)[> ]")  # of an element, outside a code span
_LONGEST_TAG = 50


def check(subject: Subject) -> Iterator[Problem]:
    if not mentions(subject.added_text, _SIGNS):
        return
    document, opened, previous = subject.document, set[str](), -1
    for number, line in enumerate(document.lines, 1):
        opened.update(_OPENING().findall(line))
        text = line.rstrip()
        tag = _LAST_TAG().search(text[-_LONGEST_TAG:])
        if not tag or tag["common"] in opened or _is_a_word(text.removesuffix(tag[0])):
            continue
        if not is_example(document, number):
            if number > previous + 1:
                remedy = "Delete the tags, and see that the text before them is complete."
                yield Problem(number, "has the closing tags of a tool call", remedy)
            previous = number


def _is_a_word(before: str) -> bool:
    """Whether a tag that follows this text ends a sentence about it, as in "it stops at </invoke>"."""
    return before.endswith(" ") and before.rstrip()[-1:] not in ("", *".!?。>")


_ROLES = markdown_roles("report")
RULE = Rule("tool-call-tags", "warning", _ROLES, check, reads_only_its_file=True, skips_generated_text=True)
