"""A change that the agent must make itself, as a message to send it."""

from __future__ import annotations

import re
from difflib import unified_diff

from nightkeep.workspace.errors import Refusal
from nightkeep.workspace.text import decode, split_lines


class HandOver(Refusal):
    """OpenClaw's trust record forbids the write. `message` asks the agent to make it."""

    def __init__(self, path: str, message: str, *, is_stale: bool = False) -> None:
        if is_stale:
            cause = (
                f"{path} was not written: it has been changed outside OpenClaw since the agent last wrote "
                "it, so OpenClaw will stop trusting it at the agent's next edit, this one included"
            )
            remedy = "See docs/openclaw.md before you send the message. --force writes the change now."
        else:
            cause = f"{path} was not written: OpenClaw would stop trusting it after an edit from outside"
            remedy = "Send the message to the agent, as its owner, in a turn of its own."
        super().__init__(cause, remedy)
        self.path = path
        self.message = message
        self.is_stale = is_stale


def request_for(inner_path: str, old: bytes, new: bytes) -> str:
    """`inner_path` is relative to the agent's workspace."""
    before, after = split_lines(decode(old)), split_lines(decode(new))
    if after[: len(before)] == before:
        task = "Add these lines at its end, exactly as they are:"
        body = _fenced(after[len(before) :], "markdown")
    else:
        task = "Add the lines marked + and delete the lines marked -, exactly as they are:"
        body = _fenced(list(unified_diff(before, after, lineterm="", n=2))[2:], "diff")
    return (
        f"Please edit {inner_path} with your own edit or write tool.\n"
        "Use no shell command and no web tool in this turn, and change nothing else.\n"
        f"{task}\n\n{body}"
    )


def _fenced(lines: list[str], language: str) -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
