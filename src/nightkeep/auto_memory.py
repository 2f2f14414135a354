"""Where Claude Code keeps a project's auto memory, and which repositories nightkeep's hooks there serve.

It follows code.claude.com/docs/en/memory. The hook asks at every write in every project, so this module reads
a few small files, and imports neither git nor the profiles.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

SETTINGS = "settings.json"
CONFIG_PATH = ".nightkeep.yaml"

_POLICIES = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_LONGEST_NAME = 200  # a longer one is cut, and ends in a hash


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def memory_of(folder: Path) -> Path:
    """Return where Claude Code, started in `folder`, keeps its auto memory. It may not exist yet."""
    chosen = claude_setting(folder, "autoMemoryDirectory")
    if isinstance(chosen, str) and chosen.startswith(("/", "~/")):  # Claude Code takes no other
        return real(Path(chosen).expanduser())
    named = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    return real(claude_home() / "projects" / (named or project_name(_project_of(folder))) / "memory")


def claude_setting(folder: Path, key: str) -> object:
    """Return a setting as it holds in `folder`. Like Claude Code, this skips a file that it cannot read."""
    places = dict.fromkeys([real(folder), checkout_of(folder) or real(folder), _project_of(folder)])
    for file in (
        *(Path(policy, "managed-settings.json") for policy in _POLICIES),
        *(place / ".claude" / name for name in ("settings.local.json", SETTINGS) for place in places),
        claude_home() / SETTINGS,
    ):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return json.loads(file.read_bytes())[key]
    return None


def project_name(project: Path) -> str:
    """Return the name of a project's folder in ~/.claude/projects."""
    name = _dashed(str(project))
    if len(name) <= _LONGEST_NAME:
        return name
    units, number, digits = str(project).encode("utf-16-le", "surrogatepass"), 0, ""
    for unit in memoryview(units).cast("H"):
        number = (number * 31 + unit + 2**31) % 2**32 - 2**31
    number = abs(number)
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_NAME]}-{digits}"


def usual_memories() -> list[Path]:
    """Return every project's auto memory that is in the usual place."""
    return sorted(claude_home().glob("projects/*/memory"))


def usual_memory_around(path: Path) -> Path | None:
    """Return the auto memory in the usual place that holds a real path, whichever project it is for."""
    projects = real(claude_home() / "projects")
    inner = path.parts[len(projects.parts) :] if path.is_relative_to(projects) else ()
    return projects.joinpath(*inner[:2]) if inner[1:2] == ("memory",) else None


def has_notes(memory: Path) -> bool:
    return any(memory.glob("*.md"))


def stranded_memories() -> list[Path]:
    """Return the auto memory of projects that are no longer there, as after a rename."""
    return [
        memory
        for memory in usual_memories()
        if memory.parent.name.startswith("-")
        and not memory.is_symlink()
        and has_notes(memory)
        and not _leads_to_project(Path("/"), memory.parent.name)
    ]


def checkout_of(path: Path) -> Path | None:
    """Return the root of the git checkout that holds a path."""
    path = real(path)
    return next((folder for folder in (path, *path.parents) if os.path.exists(folder / ".git")), None)


def served_mark(checkout: Path) -> Path:
    """Return the file that says "on" or "off" for the hooks. It moves with the folder; no clone has it."""
    return _git_folder(checkout) / "nightkeep" / "claude-code"


def choice_for(checkout: Path) -> str | None:
    """Return "on" after `init --agent claude-code` there, "off" after `uninstall`, and otherwise None."""
    with suppress(OSError):
        return served_mark(checkout).read_text(errors="replace").strip()
    return None


def guard_of(memory: Path) -> Path | None:
    """Return the checkout in which nightkeep is set up to guard this auto memory."""
    checkout = checkout_of(memory)
    if checkout is None or (choice := choice_for(checkout)) == "off":
        return None
    return checkout if choice == "on" or (checkout / CONFIG_PATH).exists() else None


def real(path: Path) -> Path:
    """Return the path with links followed. Unlike `Path.resolve`, a loop of links is no error."""
    return Path(os.path.realpath(path))


def _project_of(folder: Path) -> Path:
    """Return the main checkout, whose memory all its worktrees share, or outside git the folder itself."""
    checkout = checkout_of(folder)
    if checkout is None:
        return real(folder)
    with suppress(OSError):
        git_folder = _git_folder(checkout)
        common = real(git_folder / os.fsdecode((git_folder / "commondir").read_bytes()).strip())
        return common.parent if common.name == ".git" else common
    return checkout


def _git_folder(checkout: Path) -> Path:
    with suppress(OSError):  # it is a folder, except in a worktree or a submodule
        return checkout / os.fsdecode((checkout / ".git").read_bytes()).removeprefix("gitdir:").strip()
    return checkout / ".git"


def _dashed(text: str) -> str:
    """As in JavaScript, a character such as an emoji counts as two."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", text)


def _leads_to_project(folder: Path, name: str) -> bool:
    """Return whether a folder at or below this one has that name. A name does not give its path."""
    start = _dashed(str(folder))
    if start[:_LONGEST_NAME] == name[:_LONGEST_NAME]:
        return True
    if not name.startswith(start if folder == folder.parent else f"{start}-"):
        return False
    try:
        return any(_leads_to_project(inside, name) for inside in folder.iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)  # it may well be in there
