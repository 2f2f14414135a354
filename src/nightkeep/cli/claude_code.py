"""`nightkeep hook claude-code`, which Claude Code runs before a file write and after each turn.

It follows code.claude.com/docs/en/hooks. Exit 2 blocks a write there, and makes Claude go on in place of
stopping. So only a refusal may end that way, and click, with its exit 2 for a usage error, is kept out.
Exit 1 blocks nothing, and is shown to the user. hooks/install/claude_code.py installs the hook.

The event says which memory is meant. Hooks of earlier releases name a folder, and serve only that.
Most writes are not to memory, so all else is imported only once it is needed.
"""

import json
import os
import re
import sys
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from nightkeep.auto_memory import (
    CONFIG_PATH,
    checkout_of,
    choice_for,
    guard_of,
    memory_of,
    real,
    usual_memory_around,
)
from nightkeep.cli import import_pygit2
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode

_BLOCK = 2
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def run_hook(arguments: list[str]) -> int:
    """Answer the event that is on standard input, and return the exit code."""
    job, may_lose_memory = "run", False
    try:
        named = real(Path(arguments[0])) if arguments else None
        event = json.loads(sys.stdin.buffer.read())
        if event["hook_event_name"] == "Stop":
            import_pygit2()
            folders = [named] if named else _folders_to_back_up(event)
            return _answer_probe(folders) if "nightkeep_probe" in event else _back_up(event, folders, named)
        if event["tool_name"] not in ("Write", "Edit", "MultiEdit"):
            return 0
        path = real(Path(event.get("cwd", ""), event["tool_input"]["file_path"]))
        folder = named or _folder_to_check(event, path)
        if not folder or not path.is_relative_to(folder):
            return 0
        if "nightkeep_probe" in event:
            return _answer_probe([folder])
        old = decode(path.read_bytes() if path.is_file() else b"").replace("\r\n", "\n")
        new = _text_after(event["tool_name"], event["tool_input"], old)
        # Without the check, only an addition to a Markdown file is sure to lose no memory.
        job, may_lose_memory = "check this write", path.suffix.lower() == ".md" and not new.startswith(old)
        import_pygit2()
        checkout = named or _guarded(folder)
        return _check(checkout, path, new) if checkout else 0
    except Exception as error:
        _say_failure(job, error)
        if may_lose_memory:
            print("Until your operator has put that right, only add to the end of the file.", file=sys.stderr)
            return _BLOCK
        return 1


def _say_failure(job: str, error: Exception) -> None:
    from nightkeep.secrets import mask_secrets

    cause = f"{error}. {error.remedy}" if isinstance(error, NightkeepError) else repr(error)
    print(f"nightkeep could not {job}: {mask_secrets(cause)}", file=sys.stderr)


def _answer_probe(folders: list[Path]) -> int:
    """Tell `status` which checkouts the hook would act on."""
    print(json.dumps({"serves": [str(guard_of(folder)) for folder in folders]}))
    return 0


def _auto_memories(event: dict[str, Any]) -> list[Path]:
    """Return the project's auto memory. `cwd` follows each `cd`, so where Claude began counts too."""
    starts = filter(None, [os.environ.get("CLAUDE_PROJECT_DIR"), event.get("cwd")])
    return [memory_of(Path(start)) for start in dict.fromkeys(starts)]


def _folder_to_check(event: dict[str, Any], path: Path) -> Path | None:
    """Return the auto memory or the served checkout in which this file may be memory."""
    for memory in filter(None, [usual_memory_around(path), *_auto_memories(event)]):
        if path.is_relative_to(memory):
            return memory
    checkout = checkout_of(path)
    return checkout if checkout and choice_for(checkout) == "on" and _may_be_memory(path, checkout) else None


def _may_be_memory(path: Path, checkout: Path) -> bool:
    """A served checkout may be a product's, whose code is memory only if `protect` names it."""
    if path.suffix.lower() == ".md" or {"memory", ".nightkeep"} & {*path.relative_to(checkout).parts}:
        return True
    with suppress(OSError):
        return bool(re.search(rb"(?m)^[^#\n]*protect", (checkout / CONFIG_PATH).read_bytes()))
    return True


def _folders_to_back_up(event: dict[str, Any]) -> list[Path]:
    """Return this project's auto memory and checkout, and the checkouts that any project may write to."""
    from nightkeep.hooks.install.claude_code import listed_checkouts
    from nightkeep.hooks.install.history_copy import is_or_was_in_use

    cwd = real(Path(event["cwd"]))
    memories = filter(None, [*_auto_memories(event), usual_memory_around(cwd)])
    folders = list(filter(is_or_was_in_use, memories))
    if (checkout := checkout_of(cwd)) and choice_for(checkout) == "on":
        folders.append(checkout)
    return list(dict.fromkeys(guard_of(folder) or folder for folder in [*folders, *listed_checkouts()]))


def _guarded(folder: Path) -> Path | None:
    """Return the checkout that guards a folder. Auto memory that has none is set up first."""
    if checkout := guard_of(folder):
        return checkout
    from nightkeep.hooks.install.everywhere import adopt

    return adopt(folder)


def _back_up(event: dict[str, Any], folders: list[Path], named: Path | None) -> int:
    """Back up after a turn. One folder's failure does not keep the others from it."""
    from nightkeep.git.repository import Repo
    from nightkeep.hooks.install.claude_code import keep_history, serve
    from nightkeep.repair.concerns import news
    from nightkeep.status.watch import back_up_after_turn
    from nightkeep.workspace.discovery import NoWorkspace

    code, messages = 0, []
    for folder in folders:
        try:
            if not (checkout := named or _guarded(folder)):
                continue
            if not named:
                serve(checkout)  # it may have moved
            repo = Repo(checkout)
            concerns = back_up_after_turn(repo).concerns
            messages += news(concerns, checkout)
            keep_history(repo, _auto_memories(event))
        except NoWorkspace:  # no memory yet
            continue
        except Exception as error:
            _say_failure(f"run in {folder}", error)
            code = 1
    if messages:
        # Claude Code reads the JSON only after exit 0, and a concern is told only once.
        print(json.dumps({"systemMessage": "\n".join(messages)}))
        return 0
    return code


def _check(checkout: Path, path: Path, text: str) -> int:
    """The JSON that it prints only passes on a message. To answer "allow" would skip the user's prompt."""
    from nightkeep.git.repository import Repo
    from nightkeep.hooks.write import rule_on_write

    refusal, advice = rule_on_write(Repo(checkout), {str(path): text})
    if refusal:
        print(refusal, file=sys.stderr)
        return _BLOCK
    if advice:
        output = {"hookEventName": "PreToolUse", "additionalContext": advice}
        print(json.dumps({"hookSpecificOutput": output}))
    return 0


def _text_after(tool: str, given: dict[str, Any], text: str) -> str:
    """Return what a call of a file tool would make of the text."""
    if tool == "Write":
        return str(given["content"])
    return reduce(_edited, given["edits"] if tool == "MultiEdit" else [given], text)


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
