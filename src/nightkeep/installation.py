"""This installed copy of nightkeep: how to start it, and whether it has changed."""

import json
import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

PACKAGE_FOLDER = os.path.dirname(__file__)
# What `hook probe` prints, to show that a git hook can start this copy.
PROBE_ANSWER = "nightkeep is listening"


@cache
def code_stamp() -> str:
    """Return a text that changes with any upgrade or edit, so that no cache outlives its code."""
    stamps = []
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER, followlinks=True):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", "data")]
        for name in names:
            status = os.stat(os.path.join(folder, name))
            stamps.append((name, status.st_mtime_ns, status.st_size))
    return ascii(sorted(stamps))


def data_folder() -> Path:
    """Return where nightkeep keeps what belongs to this user, and to no one repository."""
    return Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "nightkeep"


def own_command() -> str:
    """Return the shell command that starts this copy.

    It uses a full path, since cron has a bare PATH. -P keeps Python from importing a workspace's files.
    """
    return f"{shlex.quote(sys.executable)} -P -m nightkeep.cli"


def own_command_as_json() -> str:
    """Return that command as a list of arguments, for a plugin. An agent's gateway has its own PATH."""
    return json.dumps(shlex.split(own_command()))


def start_in_background(*arguments: str) -> None:
    """Start a command that outlives this process, and holds none of the pipes that its caller waits on."""
    command = f"{own_command()} {shlex.join(arguments)} </dev/null >/dev/null 2>&1 &"
    subprocess.run(["/bin/sh", "-c", command], start_new_session=True, check=False)
