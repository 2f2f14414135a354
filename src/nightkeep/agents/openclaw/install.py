"""Writing out the plugin, for the owner to install. OpenClaw's own config is left to OpenClaw."""

import json
import shlex
import shutil
from pathlib import Path

from nightkeep.agents import SKILL_NAME, skill_text
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command

_SOURCE = Path(__file__).parent / "data" / "plugin"
_FOLDER = "openclaw-plugin"


def write_plugin(repo: Repo) -> list[str]:
    """Write the plugin under .git, and return the lines that say how to install it and what that allows."""
    folder = repo.private_dir(_FOLDER)
    skill = folder / "skills" / SKILL_NAME / "SKILL.md"
    skill.parent.mkdir(parents=True, exist_ok=True)
    skill.write_text(skill_text(), encoding="utf-8")
    # Not with their modes: OpenClaw refuses a plugin that others may write, and a package may be read-only.
    for source in _SOURCE.iterdir():
        shutil.copyfile(source, folder / source.name)
    # A gateway that runs as a service has its own PATH.
    (folder / "command.json").write_text(json.dumps(shlex.split(own_command())))
    return [
        "The OpenClaw plugin stops a wipe before it lands, backs up after each turn, and adds /nightkeep.",
        "To install it, run these two commands and restart the gateway. The first lets it run inside the",
        "gateway and block tool calls; the second lets it see each turn and add to the prompt.",
        f"  openclaw plugins install {shlex.quote(str(folder))} --force --accept-capabilities",
        "  openclaw config set plugins.entries.nightkeep.hooks.allowConversationAccess true",
    ]


def remove_plugin(repo: Repo) -> list[str]:
    """Remove what `write_plugin` wrote, and return the lines that say how to remove OpenClaw's own copy."""
    folder = repo.private_path(_FOLDER)
    if not folder.exists():
        return []
    shutil.rmtree(folder)
    return [
        "If you installed the OpenClaw plugin, and no other agent needs it, run:",
        "  openclaw plugins uninstall nightkeep",
    ]
