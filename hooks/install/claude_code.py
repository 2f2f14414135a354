"""Adding nightkeep's hooks and skill to Claude Code, and trying them.

They go in the user's settings, not the repository's: auto memory lies outside the project where Claude runs.
One pair serves every project. Those of earlier releases end in a folder, and serve only that.
"""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nightkeep.agents import SKILL_NAME, skill_text
from nightkeep.auto_memory import (
    SETTINGS,
    choice_for,
    claude_home,
    claude_setting,
    guard_of,
    has_notes,
    memory_of,
    real,
    served_mark,
    stranded_memories,
    usual_memories,
    usual_memory_around,
)
from nightkeep.errors import NightkeepError
from nightkeep.git.local import replace_file
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import history_copy
from nightkeep.hooks.install.scripts import HookHealth
from nightkeep.installation import own_command
from nightkeep.text.strings import decode, digest, encode
from nightkeep.workspace.coverage import Gap

AGENT = "claude-code"
INIT_COMMAND = f"nightkeep init --agent {AGENT}"

_EVENTS = {"PreToolUse": {"matcher": "Write|Edit|MultiEdit"}, "Stop": {}}
_CALL = f" -m nightkeep.cli hook {AGENT}"
_SKILL = f"skills/{SKILL_NAME}/SKILL.md"
_LISTED = "nightkeep-folders"  # has a file that names each served checkout that is not in the usual place
_PROBE_SECONDS = 30
_NAMED = 3


def install_hooks() -> Iterator[str]:
    """Put the one pair of hooks in the settings, in place of any older ones, and write the skill."""
    path, skill = claude_home() / SETTINGS, claude_home() / _SKILL
    settings = _read(path)
    hooks = settings.setdefault("hooks", {})
    handler = {"type": "command", "command": f"{own_command()} hook {AGENT}"}
    for event, group in _EVENTS.items():
        groups = hooks.get(event, [])
        commands = _commands(groups)
        for folder in filter(None, map(_folder_named, commands)):
            if (folder / ".git").exists():
                serve(folder)
        if commands != [handler["command"]] or not _commands(_reached(groups, event)):
            hooks[event] = [*_without(groups, lambda _: True), {**group, "hooks": [handler]}]
    _write(path, settings)
    yield f"Added Claude Code's hooks to {path}: a check before each write, and a backup after each turn."
    yield "They guard every project's auto memory, and make it a git repository when they first meet it."
    if settings.get("disableAllHooks"):
        yield "They do not run while `disableAllHooks` is set there."
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_text(skill_text(), encoding="utf-8")
    yield f"Wrote the skill, {skill}."


def uninstall(repo: Repo) -> Iterator[str]:
    """Stop serving this repository. The hooks and the skill go with the last one."""
    path, root = claude_home() / SETTINGS, real(repo.root)
    was_served = choice_for(root) == "on"
    if was_served or (choice_for(root) is None and _holds_auto_memory(root)):
        _mark(root, "off")
    _listing(root).unlink(missing_ok=True)
    if not _has_hooks():
        return
    others = served_checkouts()
    is_last = choice_for(root) == "off" and not others
    if removed := list(remove_hooks(lambda folder: folder == root if folder else is_last)):
        yield from removed
    elif was_served:
        yield f"Claude Code's hooks now leave this folder alone. They stay in {path} for the other projects."
    if was_served and history_copy.newest_commit(root):
        yield f"Kept the copy of its history, {history_copy.place_for(root)}."


def remove_hooks(is_unwanted: Callable[[Path | None], bool] = lambda _: True) -> Iterator[str]:
    """Remove hooks, chosen by the folder that each names if any, and the skill if none is left."""
    path, skill = claude_home() / SETTINGS, claude_home() / _SKILL
    settings = _read(path)
    hooks = settings.get("hooks", {})
    left = {event: _without(hooks[event], is_unwanted) for event in _EVENTS if event in hooks}
    if left.items() <= hooks.items():
        return
    settings["hooks"] = {event: groups for event, groups in (hooks | left).items() if left.get(event) != []}
    if not settings["hooks"]:
        del settings["hooks"]
    _write(path, settings)
    yield f"Removed Claude Code's hooks from {path}."
    with suppress(OSError):
        (claude_home() / _LISTED).rmdir()
    if not _has_hooks() and skill.is_file():
        skill.unlink()
        with suppress(OSError):  # the user has put something else in it
            skill.parent.rmdir()
        yield f"Deleted the skill, {skill}."


def serve(checkout: Path) -> None:
    """Have the hooks check writes to this checkout, and back it up."""
    if choice_for(checkout) != "on":
        _mark(checkout, "on")
    if not usual_memory_around(checkout) and checkout not in listed_checkouts():
        listing = _listing(checkout)
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_bytes(os.fsencode(checkout))


def listed_checkouts() -> list[Path]:
    """Return the served checkouts that are not auto memory in the usual place."""
    listed = (
        Path(os.fsdecode(file.read_bytes())) for file in sorted(claude_home().glob(f"{_LISTED}/*.path"))
    )
    return [folder for folder in listed if folder.is_absolute() and choice_for(folder) == "on"]


def served_checkouts() -> list[Path]:
    """Return every checkout that the hooks guard."""
    return list(dict.fromkeys([*filter(None, map(guard_of, usual_memories())), *listed_checkouts()]))


def keep_history(repo: Repo, auto_memories: Sequence[Path] = ()) -> None:
    """Copy the history of a repository that is itself auto memory, and so would be deleted with that."""
    if usual_memory_around(real(repo.root)) or real(repo.root) in auto_memories:
        history_copy.update(repo)


def gaps(repo: Repo) -> list[Gap]:
    """Return this project's auto memory, if it lies outside the repository and nothing guards it there."""
    memory = memory_of(repo.root)
    if guard_of(memory) or not has_notes(memory):
        return []
    remedy = f"Run `nightkeep -C {shlex.quote(str(memory))} init --git-init --agent {AGENT}`."
    return [Gap(str(memory), "is Claude Code's auto memory, and lies outside this repository", remedy)]


def hook_health(repo: Repo, project: Path) -> list[HookHealth]:
    """Run the installed hooks as Claude Code would in `project`, if they should serve this repository."""
    root = real(repo.root)
    choice = choice_for(root)
    if choice == "off" or not (choice or _has_hooks()):
        return []
    hooks = _read(claude_home() / SETTINGS).get("hooks", {})
    named = [_folder_named(command) for event in _EVENTS for command in _commands(hooks.get(event, []))]
    if not (choice or root in named or _holds_auto_memory(root)):
        return []

    def try_hook(event: str) -> tuple[bool, str]:
        commands = _commands(_reached(hooks.get(event, []), event))
        commands = [command for command in commands if _folder_named(command) in (None, root)]
        if not commands:
            return False, "not installed"
        if claude_setting(project, "disableAllHooks"):
            return False, "turned off by `disableAllHooks`"
        if any(str(root) in _probe(command, event, repo.folder) for command in commands):
            return True, "fires"
        return False, "does not reach this folder; was nightkeep moved or reinstalled?"

    return [HookHealth(event, *try_hook(event)) for event in _EVENTS]


def stranded_notice() -> str | None:
    """Return a message that names the auto memory that no project loads any more, if there is any."""
    if not (stranded := stranded_memories()):
        return None
    stranded.sort(key=lambda memory: -memory.stat().st_mtime)
    more = f" and {len(stranded) - _NAMED:,} more" if len(stranded) > _NAMED else ""
    return (
        f"Claude Code no longer loads {', '.join(map(str, stranded[:_NAMED]))}{more}: the project is gone. "
        "If it was renamed, move that folder to the one that `/memory` shows in the project"
    )


def _probe(command: str, event: str, folder: Path) -> list[str]:
    """Return the folders that a hook would act on. cli/claude_code.py answers, and changes nothing."""
    write = {"tool_name": "Write", "tool_input": {"file_path": str(folder / "MEMORY.md"), "content": ""}}
    payload = json.dumps({"hook_event_name": event, "cwd": str(folder), "nightkeep_probe": True, **write})
    with suppress(ValueError, LookupError, TypeError, subprocess.TimeoutExpired):
        result = subprocess.run(
            ["/bin/sh", "-c", command], input=payload.encode(), capture_output=True, timeout=_PROBE_SECONDS
        )
        return list(json.loads(result.stdout)["serves"])
    return []


def _has_hooks() -> bool:
    path = claude_home() / SETTINGS
    return path.is_file() and _CALL.encode() in path.read_bytes()


def _holds_auto_memory(root: Path) -> bool:
    return any(real(memory).is_relative_to(root) for memory in [*usual_memories(), memory_of(root)])


def _mark(checkout: Path, choice: str) -> None:
    mark = served_mark(checkout)
    mark.parent.mkdir(mode=0o700, exist_ok=True)
    mark.write_text(f"{choice}\n")


def _listing(checkout: Path) -> Path:
    return claude_home() / _LISTED / f"{digest(os.fsencode(checkout), 16)}.path"


def _commands(groups: list[dict[str, Any]]) -> list[str]:
    """Return nightkeep's commands in an event's groups, whichever Python those name."""
    commands = (str(each.get("command")) for group in groups for each in group.get("hooks", []))
    return [command for command in commands if _CALL in command]


def _folder_named(command: str) -> Path | None:
    """Return the one folder that a hook of an earlier release serves."""
    with suppress(ValueError, IndexError):
        folder = Path(shlex.split(command.partition(_CALL)[2])[0])
        return folder if folder.is_absolute() else None
    return None


def _reached(groups: list[dict[str, Any]], event: str) -> list[dict[str, Any]]:
    """Return the groups that Claude Code runs for this event. Before a write, the matcher decides."""

    def matches(matcher: object) -> bool:
        with suppress(re.error):
            return matcher in (None, "", "*") or all(re.fullmatch(str(matcher), t) for t in ("Write", "Edit"))
        return False

    return [group for group in groups if event == "Stop" or matches(group.get("matcher"))]


def _without(
    groups: list[dict[str, Any]], is_unwanted: Callable[[Path | None], bool]
) -> list[dict[str, Any]]:
    """Return an event's groups without those of nightkeep's hooks whose folder is unwanted."""
    left = []
    for group in groups:
        handlers = group.get("hooks", [])
        unwanted = [command for command in _commands([group]) if is_unwanted(_folder_named(command))]
        others = [each for each in handlers if each.get("command") not in unwanted]
        if others == handlers:
            left.append(group)
        elif others:
            left.append({**group, "hooks": others})
    return left


def _read(path: Path) -> dict[str, Any]:
    """Return the settings, after checking the form of the part that nightkeep edits."""
    remedy = "Correct it, and run this again. It was not changed."
    try:
        settings = json.loads((decode(path.read_bytes()).strip() if path.exists() else "") or "{}")
    except ValueError as error:
        raise NightkeepError(f"{path} is not JSON: {error}", remedy) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(_is_hook_list(hooks.get(event, [])) for event in _EVENTS):
        raise NightkeepError(f"{path} does not have its `hooks` in the form that Claude Code reads", remedy)
    return dict(settings)


def _is_hook_list(value: object) -> bool:
    """Return whether it is a list of objects, and so is the `hooks` of each, as in a list of groups."""
    return isinstance(value, list) and all(
        isinstance(item, dict) and _is_hook_list(item.get("hooks", [])) for item in value
    )


def _write(path: Path, settings: dict[str, Any]) -> None:
    """Replace the settings in one step, since a running Claude Code reads them at once.

    A link to the file and its mode are kept.
    """
    if settings == _read(path):
        return
    if not settings and not path.is_symlink():
        path.unlink()
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = target.stat().st_mode if target.exists() else 0o600
    replace_file(target, encode(json.dumps(settings, indent=2, ensure_ascii=False) + "\n"))
    target.chmod(mode)
