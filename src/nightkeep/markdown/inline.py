"""A line's words without the inline markup that a formatter may spell another way."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from nightkeep.text.strings import mentions

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SIGNS = ("*", "_", "\\", "<", "&", "``")
_MAX_CHARS = 5000  # longer text is a paste, and is compared as it is


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # slow to import, and most commits parse nothing

    class Verbatim(MarkdownIt):
        def normalizeLinkText(self, link: str) -> str:
            return link

    return Verbatim("zero").enable(["escape", "backticks", "emphasis", "autolink", "entity"])


def without_markup(text: str) -> str:
    """Return the text without escapes, emphasis and autolink brackets. Code and strike-through stay."""
    if len(text) > _MAX_CHARS or not mentions(text, _SIGNS):
        return text
    tokens = _parser().parseInline(text)[0].children or []
    return "".join(f"`{token.content}`" if token.type == "code_inline" else token.content for token in tokens)
