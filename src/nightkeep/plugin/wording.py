"""Pieces of the messages that the owner reads in chat."""

from __future__ import annotations

import re

from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import printable, shorten


def quoted(text: str, width: int = 200) -> str:
    """Return a user's text on one line, unable to become a link, an image or a directive to the channel."""
    return re.sub(r"[\[<]", r"\\\g<0>", printable(shorten(mask_secrets(text), width)))


def briefly(lines: list[str], most: int = 5) -> list[str]:
    """Return the first few lines: a deleted folder must not fill the chat."""
    more = len(lines) - most
    return [*lines[:most], f"And {more} more."] if more > 1 else lines
