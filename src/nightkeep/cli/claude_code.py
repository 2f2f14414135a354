"""`nightkeep hook claude-code FOLDER`, which Claude Code runs before a file write and after each turn.

It follows code.claude.com/docs/en/hooks. Exit 2 blocks a write there, and makes Claude go on in place of
stopping. So only a refusal may end that way, and click, with its exit 2 for a usage error, is kept out.
Exit 1 blocks nothing, and is shown to the user. hooks/install/claude_code.py installs the hook.

Most writes are to files outside FOLDER, so git and the rules are imported only once they are needed.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import decode

_BLOCK = 2
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class _Write(NamedTuple):
    """What a tool call would make of a file."""

    path: str  # with links followed
    old: str
    new: str


def run_hook(arguments: list[str]) -> int:
    """Answer the event that is on standard input, and return the exit code."""
    write = None
    try:
        (folder,) = arguments
        event = json.loads(sys.stdin.buffer.read())
        is_end_of_turn = event["hook_event_name"] == "Stop"
        write = None if is_end_of_turn else _pending_write(event, folder)
        return _answer(folder, write) if write or is_end_of_turn else 0
    except Exception as error:
        cause = f"{error}. {error.remedy}" if isinstance(error, NightkeepError) else repr(error)
        job = "check this write" if write else "run"
        print(f"nightkeep could not {job}: {mask_secrets(cause)}", file=sys.stderr)
        # Without the check, only an addition to a Markdown file is sure to lose no memory.
        if write and write.path.lower().endswith(".md") and not write.new.startswith(write.old):
            print("Until your operator has put that right, only add to the end of the file.", file=sys.stderr)
            return _BLOCK
        return 1


def _answer(folder: str, write: _Write | None) -> int:
    """Check a write or, with none, back up after a turn.

    The JSON that it prints only passes on a message. To answer "allow" would skip the user's own prompt.
    """
    from nightkeep.git.repository import Repo

    if write is None:
        from nightkeep.repair.concerns import concern_lines
        from nightkeep.status.watch import back_up_and_tell

        concerns = back_up_and_tell(Repo(folder)).concerns
        if lines := list(concern_lines([each for each in concerns if each.is_new])):
            message = "\n".join([f"nightkeep needs you. Run its commands in {folder}.", *lines])
            print(json.dumps({"systemMessage": message}))
        return 0

    from nightkeep.cli.dispatch import check_draft

    # Like the tool, this replaces what UTF-8 cannot hold, such as half an emoji.
    report, text = check_draft(Repo(folder), write.path, write.new.encode(errors="replace"))
    if report.exit_code:
        print(text, file=sys.stderr)
        return _BLOCK
    if report.findings:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text}}))
    return 0


def _pending_write(event: dict[str, Any], folder: str) -> _Write | None:
    """Return what a PreToolUse call would make of a file. None if it writes no file under `folder`."""
    tool, given = event["tool_name"], event["tool_input"]
    if tool not in ("Write", "Edit", "MultiEdit"):
        return None
    path = Path(os.path.realpath(Path(event.get("cwd", ""), given["file_path"])))
    if not path.is_relative_to(os.path.realpath(folder)):
        return None
    old = new = decode(path.read_bytes() if path.is_file() else b"").replace("\r\n", "\n")
    if tool == "Write":
        new = given["content"]
    else:
        for edit in given["edits"] if tool == "MultiEdit" else [given]:
            new = _edited(new, edit)
    return _Write(str(path), old, new)


def _edited(text: str, edit: dict[str, Any]) -> str:
    """Return the text after one edit. One that does not match changes nothing, since the tool refuses it."""
    old, new = (edit[key].replace("\r\n", "\n") for key in ("old_string", "new_string"))
    if not old:  # makes a new file
        return text if text.strip() else new
    # The tool also takes straight quotes for curly ones.
    start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
    if old not in text and start >= 0:
        old = text[start : start + len(old)]
    return text.replace(old, new, -1 if edit.get("replace_all") else 1)
