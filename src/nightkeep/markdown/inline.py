"""Inline Markdown: the files that a text links to, its words without markup, and a promotion's marker."""

import re
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from nightkeep.text.strings import is_markdown, lazy, mentions

LinkKind = Literal[
    "link",  # [text](file.md), [label]: file.md or @file.md
    "wiki",  # [[file]], which names a file in any folder
    "mention",  # file.md, bare or in backticks
]

_LINK_SIGNS = (".md", ".MD", "[[")
_POINTER = lazy(
    r"(?i)(?:\]\(|\]:)[ \t]{0,9}(?:<(?P<spaced>[^<>\n]{1,250}?\.md)(?:#[^<>\n]{0,250})?>"
    r"|(?P<link>(?:[^\s()<>:\]]|\([^\s()]{0,99}\)){1,250}?\.md)(?![^\s)#?]))"
    r"|\[\[(?P<wiki>[^\[\]|#\n]{1,250})[^\[\]\n]{0,250}\]\]"
    r"|(?<![\w./:~%@-])(?:@(?P<imported>[\w./-]{1,250}\.md)|(?P<mention>[\w./-]{1,250}\.md))(?![a-z0-9])"
)

_MARKUP_SIGNS = ("*", "_", "\\", "<", "&", "``")
_MAX_CHARS = 5000  # longer text is a paste, and is compared as it is

# Not OpenClaw's heading: it deletes the sections that bear its own.
PROMOTIONS_HEADING = "Kept from daily notes"
# A version 1 marker also names the source, which the promotion's commit has anyway.
PROMOTION_MARKER = re.compile(r"<!-- nightkeep:(?P<id>[0-9a-f]{12})(?: (?P<source>[^\s<>]+))? -->")


class Link(NamedTuple):
    line: int
    target: str  # as a path, without its #anchor
    kind: LinkKind


@lru_cache(maxsize=8)
def links_in(text: str) -> list[Link]:
    """Return the relative links to Markdown files, in order. Those in code are mere mentions."""
    links: list[Link] = []
    if not mentions(text, _LINK_SIGNS):  # the commit hook asks this of MEMORY.md, which seldom has a link
        return links
    is_fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not mentions(line, _LINK_SIGNS):
            continue
        is_code, position = is_fenced, 0
        for match in _POINTER().finditer(line):
            is_code ^= not is_fenced and line.count("`", position, match.start()) % 2 == 1
            position = match.start()
            target = match[match.lastgroup or 0].strip()
            kind: LinkKind = "wiki" if match["wiki"] else "mention" if match["mention"] else "link"
            if kind == "wiki" and not is_markdown(target):
                target += ".md"
            if kind == "link":
                target = unquote(target)
            if ":" not in target and target.isprintable() and not target.startswith(("/", "~")):
                links.append(Link(number, target, "mention" if is_code else kind))
    return links


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt  # slow to import, and most commits parse nothing

    parser: Any = MarkdownIt("zero").enable(["escape", "backticks", "emphasis", "autolink", "entity"])
    parser.normalizeLinkText = str  # an autolink keeps its own spelling
    return parser


def without_markup(text: str) -> str:
    """Return the text without escapes, emphasis and autolink brackets. Code and strike-through stay."""
    if len(text) > _MAX_CHARS or not mentions(text, _MARKUP_SIGNS):
        return text
    tokens = _parser().parseInline(text)[0].children
    return "".join(f"`{token.content}`" if token.type == "code_inline" else token.content for token in tokens)


def promotion_marker(promotion_id: str) -> str:
    return f"<!-- nightkeep:{promotion_id} -->"


def ids_in(text: str) -> list[str]:
    return [marker["id"] for marker in PROMOTION_MARKER.finditer(text)]
