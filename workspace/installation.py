"""Telling one installed state of nightkeep's own code from another, for the caches."""

import os
from functools import cache
from pathlib import Path


@cache
def code_stamp() -> str:
    """Changes with any upgrade or edit, so that no cache outlives the rules that filled it."""
    top = Path(__file__).parent.parent
    folders = ("cli", "lint", "lint/rules", "recall", "workspace")
    files = [item for name in folders for item in os.scandir(top / name) if item.name.endswith(".py")]
    return ascii(sorted((item.name, item.stat().st_mtime_ns, item.stat().st_size) for item in files))
