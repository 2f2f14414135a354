"""Writing out the plugin, which does nothing until the owner enables it. Hermes's config is not touched."""

import json
import os
import shlex
import shutil
from pathlib import Path

from nightkeep.agents.hermes.config import section_of
from nightkeep.auto_memory import checkout_of, real
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command

_SOURCE = Path(__file__).parent / "data" / "plugin.py"
_FOLDER = "plugins/nightkeep"
_MANIFEST = """\
name: nightkeep
description: Checks each write to memory, and backs memory up after each turn.
provides_hooks: [pre_tool_call, on_session_end]
"""


def write_plugin(repo: Repo) -> list[str]:
    """Write the plugin into each home, and return the lines that say how to consent to it."""
    if not (homes := _homes(repo)):
        return [
            "No Hermes home keeps its memory here, so no plugin was written. If one does, set HERMES_HOME."
        ]
    for home in homes:
        (home / _FOLDER).mkdir(parents=True, exist_ok=True)
        for name, text in _files().items():
            (home / _FOLDER / name).write_text(text, encoding="utf-8")
    lines = ["Wrote the Hermes plugin, which blocks a wipe or a secret, and backs up after each turn."]
    if commands := [f"  {_enable_command(home)}" for home in homes if not _is_enabled(home)]:
        lines += ["Hermes runs it only with your consent. Run this, and restart Hermes:", *commands]
    return lines


def remove_plugin(repo: Repo) -> list[str]:
    """Remove what `write_plugin` wrote, and return the lines to print."""
    folders = [home / _FOLDER for home in _homes(repo) if (home / _FOLDER / "command.json").exists()]
    for folder in folders:
        shutil.rmtree(folder)
    return [f"Removed the Hermes plugin, {folder}." for folder in folders]


def plugin_faults(repo: Repo) -> list[tuple[str, str]]:
    """Return why the plugin would not run in each home, with the command that puts it right."""
    faults = []
    for home in _homes(repo):
        try:
            python = json.loads((home / _FOLDER / "command.json").read_bytes())[0]
            is_whole = os.path.exists(python) and all((home / _FOLDER / name).exists() for name in _files())
        except (OSError, ValueError, LookupError, TypeError):
            is_whole = False
        if not is_whole:
            faults.append(
                (f"the Hermes plugin is missing or broken in {home}", "nightkeep init --agent hermes")
            )
        elif not _is_enabled(home):
            faults.append((f"the Hermes plugin is not enabled in {home}", _enable_command(home)))
    return faults


def _files() -> dict[str, str]:
    return {
        "command.json": json.dumps(shlex.split(own_command())),  # a gateway has its own PATH
        "__init__.py": _SOURCE.read_text(encoding="utf-8"),
        "plugin.yaml": _MANIFEST,
    }


def _homes(repo: Repo) -> list[Path]:
    """Return the homes whose memory is in this repository. Each profile is a home of its own."""
    root = real(repo.root)
    named = [Path(name).expanduser() for name in (os.environ.get("HERMES_HOME"), "~/.hermes") if name]
    here = [
        each
        for each in (root, root.parent)
        if (each / "config.yaml").exists() and (each / "memories").is_dir()
    ]
    tops = [real(top) for top in named + here]
    homes = dict.fromkeys(home for top in tops for home in (top, *sorted(top.glob("profiles/*"))))
    return [home for home in homes if os.path.isdir(home) and checkout_of(home / "memories") == root]


def _is_enabled(home: Path) -> bool:
    plugins = section_of(home, "plugins")
    enabled, disabled = (
        isinstance(names := plugins.get(key), list) and "nightkeep" in names
        for key in ("enabled", "disabled")
    )
    return enabled and not disabled


def _enable_command(home: Path) -> str:
    """Without -p, Hermes would act on whichever profile is active."""
    top, name = (home.parent.parent, home.name) if home.parent.name == "profiles" else (home, "default")
    hermes = f"HERMES_HOME={shlex.quote(str(top))} hermes -p {shlex.quote(name)}"
    return f"{hermes} plugins enable nightkeep --no-allow-tool-override"
