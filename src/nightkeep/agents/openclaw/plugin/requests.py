"""The plugin's requests and their answers."""

import posixpath
from fnmatch import fnmatch
from typing import Any

from nightkeep.agents.openclaw.plugin import Home
from nightkeep.agents.openclaw.plugin.writes import Origin, rule_on
from nightkeep.errors import NightkeepError

PROTOCOL = 1  # as in the plugin's nightkeep.js


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Return the answer to one request."""
    if request.get("protocol") != PROTOCOL:
        raise NightkeepError(
            "the installed plugin is from another release",
            "Run `nightkeep init --agent openclaw`, and install the plugin again as it says.",
        )
    home, event = Home(request["folder"]), request["event"]
    if event == "write":
        return rule_on(
            home, request["tool"], request["params"], request["paths"], Origin(**request["origin"])
        )
    if event == "files":
        return {"files": _files(home)}
    from nightkeep.agents.openclaw.plugin import chat  # it loads most of nightkeep, and a write must not wait

    if event == "command":
        return chat.run_command(home, request["words"])._asdict()
    return {"notice": chat.end_turn(home, request["owner"], request["had_hand_over"]), "files": _files(home)}


def _files(home: Home) -> dict[str, bool]:
    """Return the memory files that the plugin cannot know by name, and whether each is guarded."""
    files = {posixpath.relpath(file.path, home.root): file for file in home.layout.files(home.workspace)}
    return {
        inner_path: file.role != "scratch"
        for inner_path, file in files.items()
        if file.role != "state" and not fnmatch(inner_path, "memory/*.md")
    }
