"""`nightkeep openclaw`, which answers one request of the plugin. Most ask whether a write may go ahead."""

import json
import posixpath
import sys
from fnmatch import fnmatch
from itertools import count
from typing import Any, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.agents.openclaw.state import knows_trust_rule
from nightkeep.cli.openclaw import Home, is_loaded_if_trusted
from nightkeep.cli.openclaw.file_tools import texts_after
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import keep_copy
from nightkeep.hooks.write import Verdict, rule_on_write
from nightkeep.text.strings import printable
from nightkeep.workspace.discovery import OUTSIDE_NOTE, MemoryFile

_REFUSED = "nightkeep refused this write, and nothing was changed."

PROTOCOL = 1  # as in the plugin's nightkeep.js


class Origin(NamedTuple):
    """What OpenClaw goes by when it decides whether to trust a write."""

    trigger: str | None = None  # "memory" in the flush before a compaction
    is_owner: bool | None = None  # None in a cron job, which is trusted
    outside_tool: str | None = None
    release: str | None = None  # OpenClaw's own

    @property
    def doubt(self) -> str | None:
        """Why OpenClaw would not trust this turn's writes, if it would not."""
        if self.outside_tool:
            return f"This turn has read outside content ({printable(self.outside_tool)})"
        if self.is_owner is False:
            return (
                "This turn is a heartbeat" if self.trigger == "heartbeat" else "This turn is not your owner's"
            )
        return None


def run_hook() -> int:
    """Read the request as JSON from standard input, and print the answer as JSON."""
    try:
        request = dict(json.load(sys.stdin.buffer))
    except (TypeError, ValueError):
        raise NightkeepError("standard input is not a JSON object") from None
    print(json.dumps(_answer(request)), flush=True)
    return 0


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    if request.get("protocol") != PROTOCOL:
        raise NightkeepError(
            "the installed plugin is from another release",
            "Run `nightkeep init --agent openclaw`, and install the plugin again as it says.",
        )
    home, event = Home(request["folder"]), request["event"]
    if event == "write":
        origin = Origin(**request["origin"])
        refusal, advice = _rule_on(home, request["tool"], request["params"], request["paths"], origin)
        return {"refusal": refusal or None, "advice": advice or None}
    if event == "files":
        return {"files": _files(home)}
    from nightkeep.cli.openclaw import chat  # it loads most of nightkeep, and a write must not wait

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


def _rule_on(home: Home, tool: str, params: dict[str, Any], paths: dict[str, str], origin: Origin) -> Verdict:
    """Return the verdict on one call of the agent's file tools.

    `paths` has each typed path that is memory, with that file's path in the workspace.
    """
    is_flush = origin.trigger == "memory"
    try:
        # A flush can write to no other file, and what it saves would otherwise be lost.
        if not is_flush and knows_trust_rule(origin.release):
            for inner_path in paths.values():
                _require_trust_kept(home, inner_path, origin)
        texts = texts_after(tool, params, paths, lambda name: home.disk.text(home.path_of(name)), is_flush)
    except Refusal as error:
        return Verdict(f"{_REFUSED} {error.cause}.\n{error.remedy}")
    refusal, advice = rule_on_write(home.repo, texts)
    if refusal:
        return Verdict(f"{_REFUSED}\n{refusal}")
    for inner_path, text in texts.items():
        if _relies_on_trust(home.file(inner_path)):  # a wipe in this very turn would leave no other copy
            keep_copy(home.repo, home.path_of(inner_path), text.encode(errors="replace"))
    return Verdict(advice=advice and f"About your last write to memory:\n{advice}")


def _relies_on_trust(file: MemoryFile) -> bool:
    """Return whether OpenClaw loads the file, or promotes from it, only while it trusts it."""
    return is_loaded_if_trusted(file) or (file.role == "note" and not file.path.endswith(OUTSIDE_NOTE))


def _require_trust_kept(home: Home, inner_path: str, origin: Origin) -> None:
    """Raise Refusal, naming a safe place for the text, if the write would make the file untrusted."""
    file = home.file(inner_path)
    if not _relies_on_trust(file):
        return
    trust, is_loaded = trust_of(home.repo, home.root, file.path), is_loaded_if_trusted(file)
    harm = (
        f"make OpenClaw stop {'loading' if is_loaded else 'promoting from'} {printable(inner_path)} for good"
    )
    today = f"memory/{file.workspace.today}"
    if origin.doubt and trust != "untrusted":
        raise Refusal(
            f"{origin.doubt}, so the write would {harm}",
            f"Add the text to {today}{OUTSIDE_NOTE} instead, which is saved and searched like any note. "
            "If it must last, say so in your reply: your owner can ask for it in a turn of its own.",
        )
    if trust == "stale":
        names = (f"{today}-{number}.md" if number > 1 else f"{today}.md" for number in count(1))
        note = next(name for name in names if trust_of(home.repo, home.root, home.path_of(name)) != "stale")
        cure = " Then tell your owner to send `/nightkeep restore`." if is_loaded else ""
        raise Refusal(
            f"The file was changed by something other than your file tools, so the write would {harm}",
            f"Add the text to {note} instead.{cure}",
        )
