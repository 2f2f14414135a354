"""What Claude Code tells its hooks, and how they answer. It follows code.claude.com/docs/en/hooks.

This runs before every file write in every project, so it imports next to nothing.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from nightkeep.text.strings import decode

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class PendingWrite(NamedTuple):
    path: Path  # with links followed
    old: str
    new: str

    @property
    def data(self) -> bytes:
        """Return the new bytes. Like the tool, it replaces what UTF-8 cannot hold, such as half an emoji."""
        return self.new.encode(errors="replace")

    @property
    def may_lose_memory(self) -> bool:
        """Return whether it is Markdown, and more than an addition. For when the real check cannot run."""
        return self.path.suffix.lower() == ".md" and not self.new.startswith(self.old)


def pending_write(payload: dict[str, Any], folder: str) -> PendingWrite | None:
    """Return what a PreToolUse call would make of a file. None if it writes no file under `folder`."""
    tool, given = payload["tool_name"], payload["tool_input"]
    if tool not in ("Write", "Edit", "MultiEdit"):
        return None
    path = Path(os.path.realpath(os.path.join(payload.get("cwd", ""), given["file_path"])))
    if not path.is_relative_to(os.path.realpath(folder)):
        return None
    old = text = decode(path.read_bytes() if path.is_file() else b"").replace("\r\n", "\n")
    if tool == "Write":
        return PendingWrite(path, old, given["content"])
    for edit in given["edits"] if tool == "MultiEdit" else [given]:
        text = _edited(text, edit)
    return PendingWrite(path, old, text)


def answer(*, to_user: str = "", to_claude: str = "") -> str:
    """Return JSON that passes on a message. It decides nothing: "allow" would skip the user's prompt."""
    fields: dict[str, object] = {"systemMessage": to_user} if to_user else {}
    if to_claude:
        fields["hookSpecificOutput"] = {"hookEventName": "PreToolUse", "additionalContext": to_claude}
    return json.dumps(fields)


def _edited(text: str, edit: dict[str, Any]) -> str:
    """An edit that does not match changes nothing, since the tool refuses it."""
    old, new = (edit[key].replace("\r\n", "\n") for key in ("old_string", "new_string"))
    if not old:  # makes a new file
        return text if text.strip() else new
    # The tool also takes straight quotes for curly ones.
    start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
    if old not in text and start >= 0:
        old = text[start : start + len(old)]
    return text.replace(old, new, -1 if edit.get("replace_all") else 1)
