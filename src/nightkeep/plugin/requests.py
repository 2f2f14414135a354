"""The plugin's requests and their answers."""

from __future__ import annotations

import posixpath
from fnmatch import fnmatch
from typing import Any

from nightkeep.errors import NightkeepError
from nightkeep.plugin.home import Home

PROTOCOL = 1  # as in the plugin's nightkeep.js


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Return the answer to one request. Each kind imports only what it needs, since a write waits for it."""
    if request.get("protocol") != PROTOCOL:
        raise NightkeepError(
            "the installed plugin is from another release",
            "Run `nightkeep init --agent openclaw`, and install the plugin again as it says.",
        )
    home = Home(request["folder"])
    if request["event"] == "write":
        from nightkeep.plugin.writes import Origin, Write, rule_on

        write = Write(request["tool"], request["params"], request["paths"], Origin(**request["origin"]))
        return rule_on(home, write)._asdict()
    if request["event"] == "command":
        from nightkeep.plugin.commands import run_command

        return run_command(home, request["words"])._asdict()
    if request["event"] == "turn_end":
        from nightkeep.plugin.turn_end import end_turn

        notice = end_turn(home, request["owner"], had_hand_over=request["had_hand_over"])
        return {"notice": notice, "files": _files(home)}
    return {"files": _files(home)}


def _files(home: Home) -> dict[str, bool]:
    """The memory files that the plugin cannot know by name, and whether each is guarded against loss."""
    files = {posixpath.relpath(file.path, home.root): file for file in home.layout.files(home.workspace)}
    return {
        inner_path: file.role != "scratch"
        for inner_path, file in files.items()
        if file.role != "state" and not fnmatch(inner_path, "memory/*.md")
    }
