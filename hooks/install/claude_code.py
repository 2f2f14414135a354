"""Adding nightkeep's hooks and skill to Claude Code.

They go in the user's settings, not the repository's: auto memory lies outside the project where Claude runs.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from nightkeep.agents import SKILL_NAME, skill_text
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command
from nightkeep.text.strings import decode, encode
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.coverage import Gap

AGENT = "claude-code"

_EVENTS = {"PreToolUse": {"matcher": "Write|Edit|MultiEdit"}, "Stop": {}}
_CALL = f" -m nightkeep.cli hook {AGENT} "
_SETTINGS = "settings.json"
_SKILL = f"skills/{SKILL_NAME}/SKILL.md"


def install(repo: Repo) -> Iterator[str]:
    """Add this repository's hooks to the settings, in place of any older ones, and write the skill."""
    path, skill = _home() / _SETTINGS, _home() / _SKILL
    settings = _read(path)
    hooks = settings.setdefault("hooks", {})
    handler = {"type": "command", "command": f"{own_command()} hook {AGENT} {_folder(repo)}"}
    for event, group in _EVENTS.items():
        groups = hooks.get(event, [])
        if not any(handler in each.get("hooks", ()) for each in groups):
            hooks[event] = [*_without_ours(groups, repo), {**group, "hooks": [handler]}]
    _write(path, settings)
    yield f"Added Claude Code's hooks to {path}: a check before each write, and a backup after each turn."
    if settings.get("disableAllHooks"):
        yield "They do not run while `disableAllHooks` is set there."
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_text(skill_text(), encoding="utf-8")
    yield f"Wrote the skill, {skill}."


def uninstall(repo: Repo) -> Iterator[str]:
    """Remove this repository's hooks, and the skill if no other repository has hooks."""
    path, skill = _home() / _SETTINGS, _home() / _SKILL
    if not path.is_file() or _CALL.encode() not in path.read_bytes():
        return
    settings = _read(path)
    hooks = settings.get("hooks", {})
    left = {event: _without_ours(hooks[event], repo) for event in _EVENTS if event in hooks}
    if left.items() <= hooks.items():
        return
    settings["hooks"] = {event: groups for event, groups in (hooks | left).items() if left.get(event) != []}
    if not settings["hooks"]:
        del settings["hooks"]
    _write(path, settings)
    yield f"Removed Claude Code's hooks from {path}."
    if _CALL not in json.dumps(settings) and skill.is_file():
        skill.unlink()
        with suppress(OSError):  # the user has put something else in it
            skill.parent.rmdir()
        yield f"Deleted the skill, {skill}."


def gaps(repo: Repo) -> list[Gap]:
    """Return this project's auto memory, if it lies outside the repository and nothing guards it there."""
    settings = _read(_home() / _SETTINGS)
    project = re.sub(r"[^A-Za-z0-9]", "-", str(repo.root))
    usual = _home() / "projects" / project / "memory"
    memory = Path(str(settings.get("autoMemoryDirectory") or usual)).expanduser().resolve()
    is_guarded = any((folder / CONFIG_PATH).exists() for folder in (memory, *memory.parents))
    if is_guarded or not any(memory.glob("*.md")):
        return []
    remedy = f"Run `nightkeep -C {shlex.quote(str(memory))} init --git-init --agent {AGENT}`."
    return [Gap(str(memory), "is Claude Code's auto memory, and lies outside this repository", remedy)]


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def _folder(repo: Repo) -> str:
    return shlex.quote(str(repo.root.resolve()))


def _without_ours(groups: list[dict[str, Any]], repo: Repo) -> list[dict[str, Any]]:
    """Return an event's groups without this repository's hooks, whichever Python those name."""
    left = []
    for group in groups:
        handlers = group.get("hooks", [])
        others = [each for each in handlers if not str(each.get("command")).endswith(_CALL + _folder(repo))]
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
    with NamedTemporaryFile(dir=target.parent, delete=False) as draft:
        draft.write(encode(json.dumps(settings, indent=2, ensure_ascii=False) + "\n"))
    if target.exists():
        shutil.copymode(target, draft.name)
    os.replace(draft.name, target)
