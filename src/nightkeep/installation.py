"""This installed copy of nightkeep: how to start it, and whether it has changed."""

import os
import shlex
import sys
from functools import cache

PACKAGE_FOLDER = os.path.dirname(__file__)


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


def own_command() -> str:
    """Return the shell command that starts this copy.

    It uses a full path, since cron has a bare PATH. -P keeps Python from importing a workspace's files.
    """
    return f"{shlex.quote(sys.executable)} -P -m nightkeep.cli"
