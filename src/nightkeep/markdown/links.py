"""The Markdown files that a text points to."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal, NamedTuple

from nightkeep.text.strings import lazy, mentions

LinkKind = Literal[
    "link",  # [text](file.md), [label]: file.md or @file.md
    "wiki",  # [[file]], which names a file in any folder
    "mention",  # file.md, bare or in backticks
]

_POINTER = lazy(
    r"(?i)(?:\]\(|\]:)[ \t]{0,9}(?:<(?P<spaced>[^<>\n]{1,250}?\.md)(?:#[^<>\n]{0,250})?>"
    r"|(?P<link>(?:[^\s()<>:\]]|\([^\s()]{0,99}\)){1,250}?\.md)(?![^\s)#?]))"
    r"|\[\[(?P<wiki>[^\[\]|#\n]{1,250})[^\[\]\n]{0,250}\]\]"
    r"|(?<![\w./:~%@-])(?:@(?P<imported>[\w./-]{1,250}\.md)|(?P<mention>[\w./-]{1,250}\.md))(?![a-z0-9])"
)


class Link(NamedTuple):
    line: int
    target: str  # as a path, without its #anchor
    kind: LinkKind


@lru_cache(maxsize=8)
def links_in(text: str) -> list[Link]:
    """Return the relative links to Markdown files, in order. Those in code are mere mentions."""
    links: list[Link] = []
    if not _may_point(text):
        return links
    is_fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not _may_point(line):
            continue
        is_code, position = is_fenced, 0
        for match in _POINTER().finditer(line):
            is_code ^= not is_fenced and line.count("`", position, match.start()) % 2 == 1
            position = match.start()
            target = match[match.lastgroup or 0].strip()
            kind: LinkKind = "wiki" if match["wiki"] else "mention" if match["mention"] else "link"
            if kind == "wiki" and not target.lower().endswith(".md"):
                target += ".md"
            if kind == "link" and "%" in target:
                from urllib.parse import unquote

                target = unquote(target)
            if ":" not in target and target.isprintable() and not target.startswith(("/", "~")):
                links.append(Link(number, target, "mention" if is_code else kind))
    return links


def _may_point(text: str) -> bool:
    return mentions(text, (".md", ".MD", "[["))
