"""Adding nightkeep's hooks and skill to Claude Code.

They go in the user's settings, not the repository's: auto memory lies outside the project where Claude runs.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from nightkeep.agents.data import SKILL_NAME, skill_text
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command
from nightkeep.text.strings import decode, encode
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.coverage import Gap

AGENT = "claude-code"

_EVENTS = {"PreToolUse": {"matcher": "Write|Edit|MultiEdit"}, "Stop": {}}
_CALL = f" -m nightkeep.cli hook {AGENT} "
_SKILL = f"skills/{SKILL_NAME}/SKILL.md"


def install(repo: Repo) -> Iterator[str]:
    path = _home() / "settings.json"
    settings = _read(path)
    hooks = settings.setdefault("hooks", {})
    handler = {"type": "command", "command": f"{own_command()} hook {AGENT} {_folder(repo)}"}
    for event, group in _EVENTS.items():
        if not any(handler in each.get("hooks", ()) for each in hooks.get(event, ())):
            hooks[event] = [*_without_ours(hooks.get(event, []), repo), {**group, "hooks": [handler]}]
    _write(path, settings)
    yield f"Added Claude Code's hooks to {path}: a check before each write, and a backup after each turn."
    if settings.get("disableAllHooks"):
        yield "They do not run while `disableAllHooks` is set there."
    skill = _home() / _SKILL
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_text(skill_text(), encoding="utf-8")
    yield f"Wrote the skill, {skill}."


def uninstall(repo: Repo) -> Iterator[str]:
    path = _home() / "settings.json"
    if not path.is_file() or _CALL.encode() not in path.read_bytes():
        return
    settings = _read(path)
    hooks = settings.get("hooks", {})
    left = {event: _without_ours(hooks[event], repo) for event in _EVENTS if event in hooks}
    if all(hooks[event] == groups for event, groups in left.items()):
        return
    settings["hooks"] = {event: groups for event, groups in (hooks | left).items() if left.get(event) != []}
    if not settings["hooks"]:
        del settings["hooks"]
    _write(path, settings)
    yield f"Removed Claude Code's hooks from {path}."
    skill = _home() / _SKILL
    if _CALL not in json.dumps(settings) and skill.is_file():  # no other repository has use for it
        skill.unlink()
        if not any(skill.parent.iterdir()):
            skill.parent.rmdir()
        yield f"Deleted the skill, {skill}."


def gaps(repo: Repo) -> list[Gap]:
    """Return this project's auto memory, if it lies outside the repository and nothing guards it there."""
    settings = _read(_home() / "settings.json")
    project = re.sub(r"[^A-Za-z0-9]", "-", os.fspath(repo.root))
    usual = _home() / "projects" / project / "memory"
    memory = Path(str(settings.get("autoMemoryDirectory") or usual)).expanduser().resolve()
    guarded = (folder for folder in (memory, *memory.parents) if (folder / CONFIG_PATH).exists())
    if not any(memory.glob("*.md")) or any(guarded):
        return []
    remedy = f"Run `nightkeep -C {shlex.quote(os.fspath(memory))} init --git-init --agent {AGENT}`."
    return [Gap(os.fspath(memory), "is Claude Code's auto memory, and lies outside this repository", remedy)]


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def _folder(repo: Repo) -> str:
    return shlex.quote(os.fspath(repo.root.resolve()))


def _without_ours(groups: list[dict[str, Any]], repo: Repo) -> list[dict[str, Any]]:
    """Whatever Python they name. Other repositories' hooks stay."""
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
    remedy = "Correct it, and run this again. It was not changed."
    try:
        settings = json.loads((decode(path.read_bytes()).strip() if path.exists() else "") or "{}")
    except ValueError as error:
        raise NightkeepError(f"{path} is not JSON: {error}", remedy) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(
        _are_objects(groups) and all(_are_objects(group.get("hooks", [])) for group in groups)
        for groups in (hooks.get(event, []) for event in _EVENTS)
    ):
        raise NightkeepError(f"{path} does not have its `hooks` in the form that Claude Code reads", remedy)
    return dict(settings)


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _write(path: Path, settings: dict[str, Any]) -> None:
    """In one step, since a running Claude Code reads it again at once. A link and the file's mode stay."""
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
