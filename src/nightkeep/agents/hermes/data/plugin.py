"""nightkeep's plugin for Hermes. `nightkeep init --agent hermes` writes this file, so do not edit it.

It runs in Hermes's Python, and leaves each decision to `nightkeep hook hermes`. That prints what there is to
say, and exits 0 unless it could not run.
"""

import json
import logging
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

_PATCHED = re.compile(r"(?m)^\*\*\*\s*\w+\s+File:\s*(.+?)(?:\s*->\s*(.+))?$")
_SECONDS = 60


def register(context: Any) -> None:
    context.register_hook("pre_tool_call", _before_tool)
    context.register_hook("on_session_end", _after_turn)  # despite its name, it follows each turn


def _before_tool(tool_name: str, args: dict[str, Any], task_id: str = "", **_: Any) -> dict[str, str] | None:
    if tool_name not in ("memory", "write_file", "patch") or not (paths := _paths(tool_name, args, task_id)):
        return None
    try:
        refusal = _ask({"tool": tool_name, "args": args, "paths": paths})
    except Exception as error:  # Hermes would go ahead with the call
        _tell_owner(failure := f"nightkeep could not check this write: {error}")
        # The memory tool takes a file that it cannot read for an empty one.
        is_readable = all(os.access(path, os.R_OK) or not os.path.exists(path) for path in paths)
        if (
            tool_name == "memory"
            and args.get("action") == "add"
            and not args.get("operations")
            and is_readable
        ):
            return None
        refusal = f"{failure}\nUntil your operator has put that right, use only the memory tool's single add."
    return {"action": "block", "message": refusal} if refusal else None


def _after_turn(**_: Any) -> None:
    try:
        _tell_owner(_ask({}))
    except Exception as error:
        _tell_owner(f"nightkeep could not back up: {error}")


def _home() -> Path:
    """One process may serve several profiles, so this is asked each time."""
    return Path(import_module("hermes_constants").get_hermes_home())


def _paths(tool: str, args: dict[str, Any], task: str) -> list[str]:
    """Return the real paths of the files that the call would write, and that may be memory."""
    home = _home()
    if tool == "memory":
        return [
            os.path.realpath(home / "memories" / ("USER.md" if args.get("target") == "user" else "MEMORY.md"))
        ]
    typed = [args.get("path"), *(name for pair in _PATCHED.findall(str(args.get("patch"))) for name in pair)]
    paths = {_resolved(name.strip(), task) for name in typed if name and isinstance(name, str)}
    folders = (home, home / "memories")
    linked = {os.path.realpath(path) for folder in folders for path in folder.glob("*.md")}
    inside = {os.path.realpath(folder) for folder in folders}
    return [
        path for path in paths if path in linked or (path.endswith(".md") and os.path.dirname(path) in inside)
    ]


def _resolved(name: str, task: str) -> str:
    try:  # only Hermes knows where the agent's last `cd` led
        name = import_module("tools.file_tools")._resolve_path_for_task(name, task or "default")
    except Exception:
        name = os.path.expanduser(name)
    return os.path.realpath(name)


def _ask(request: dict[str, Any]) -> str:
    folder = _home() / "plugins" / "nightkeep"
    if not folder.exists():  # uninstalled since Hermes started, or a profile that is not set up
        return ""
    done = subprocess.run(
        [*json.loads((folder / "command.json").read_bytes()), "hook", "hermes"],
        input=json.dumps({"home": str(_home()), **request}),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_SECONDS,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip() or f"exit code {done.returncode}")
    return done.stdout.strip()


def _tell_owner(text: str) -> None:
    if text:
        logging.getLogger(__name__).warning(text)
        print(text, file=sys.stderr)
