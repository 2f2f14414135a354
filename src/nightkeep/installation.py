"""This installed copy of nightkeep: how to start it, where it came from, and when it changed."""

from __future__ import annotations

import os
import sys
from functools import cache

PACKAGE_FOLDER = os.path.dirname(__file__)


@cache
def code_stamp() -> str:
    """Changes with any upgrade or edit, so that no cache outlives the rules that filled it."""
    stamps = []
    for folder, subfolders, names in os.walk(PACKAGE_FOLDER, followlinks=True):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", "data")]
        for name in names:
            status = os.stat(os.path.join(folder, name))
            stamps.append((name, status.st_mtime_ns, status.st_size))
    return ascii(sorted(stamps))


def own_command() -> str:
    """By full path, for cron's bare PATH. -P keeps a workspace's own .py files from being imported."""
    import shlex

    return f"{shlex.quote(sys.executable)} -P -m nightkeep.cli"


def own_source() -> str | None:
    """The URL and commit that the installer recorded (PEP 610), without any password in it."""
    import json  # the commit hook imports this module, and needs none of these
    from importlib.metadata import distribution
    from urllib.parse import urlsplit

    origin = json.loads(distribution("nightkeep").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https":
        return None
    return f"git+https://{url.netloc.rpartition('@')[2]}{url.path}@{origin['vcs_info']['commit_id']}"
