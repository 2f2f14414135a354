"""`nightkeep hook hermes`, which the plugin in agents/hermes/data runs before a write and after each turn.

What it prints refuses the write, or is for the owner after a turn. If it fails, the plugin lets only an
addition through. The tools are those of Hermes 0.19.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.write import rule_on_write
from nightkeep.markdown.document import DELIMITER
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import NoWorkspace

_BETWEEN = f"\n{DELIMITER}\n"
_UNCLEAR = (
    "nightkeep cannot tell what this patch would make of {}, so nothing was written. "
    "Use the memory tool, or patch in replace mode with an exact old_string."
)


def run_hook() -> int:
    """Answer the request that is on standard input."""
    request = json.load(sys.stdin.buffer)
    memories = Path(request["home"], "memories")
    repo = Repo(memories.resolve() if memories.exists() else memories.parent)
    if not (repo.root / CONFIG_PATH).exists():  # it may be some other repository, further up
        raise NightkeepError(f"{memories} is not set up", "Run `nightkeep init --agent hermes` there.")
    if "tool" in request:
        lines = [_refusal(repo, request["tool"], request["args"], Path(path)) for path in request["paths"]]
    else:
        lines = _back_up(repo)
    print("\n".join(filter(None, lines)))
    return 0


def _back_up(repo: Repo) -> list[str]:
    from nightkeep.repair.concerns import news
    from nightkeep.status.watch import back_up_after_turn

    with suppress(NoWorkspace):  # no memory yet
        return news(back_up_after_turn(repo).concerns, repo.root)
    return []


def _refusal(repo: Repo, tool: str, args: dict[str, Any], path: Path) -> str:
    """Return why the call must not write this file, or nothing."""
    if not path.is_relative_to(repo.root.resolve()) and tool != "memory":
        return ""
    old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    taken = None
    if tool == "memory":
        before = list(dict.fromkeys(filter(None, map(str.strip, old.split(_BETWEEN)))))
        if (after := _entries_after(before, args)) is None:
            return ""  # the tool refuses it, and says why
        taken, new = len({*before} - {*after}), _BETWEEN.join(after)
    elif tool == "write_file":
        new = args["content"]
    elif args.get("mode", "replace") == "replace" and args["old_string"] in old:
        new = old.replace(args["old_string"], args["new_string"])  # without replace_all, it allows one match
    else:  # Hermes would match it loosely
        return _UNCLEAR.format(path.name)
    return rule_on_write(repo, {str(path): new}, entries_taken=taken).refusal


def _entries_after(before: list[str], args: dict[str, Any]) -> list[str] | None:
    """Return what the memory tool makes of the entries. If any operation fails, it writes nothing."""
    entries, operations = before.copy(), args.get("operations") or [args]
    if args.get("target") not in (None, "memory", "user") or not isinstance(operations, list):
        return None
    for operation in operations:
        content, old_text = ((operation.get(key) or "").strip() for key in ("content", "old_text"))
        action, found = operation.get("action"), {each for each in entries if old_text and old_text in each}
        if action == "add" and content:
            entries += [] if content in entries else [content]
        elif len(found) == 1 and (action == "remove" or (action == "replace" and content)):
            index = entries.index(found.pop())
            entries[index : index + 1] = [content] if action == "replace" else []
        else:
            return None
    return entries
