"""Whether the hooks are in place and really reach nightkeep."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from nightkeep.git.repository import Repo
from nightkeep.hooks.install.scripts import (
    FRAMEWORK_CONFIG,
    MAIN_HOOKS,
    PROBE_ANSWER,
    PROBE_VARIABLE,
    hooks_folder,
    is_frameworks,
    is_ours,
    place_of,
)


class HookHealth(NamedTuple):
    name: str
    firing: bool
    detail: str


def hook_health(repo: Repo) -> list[HookHealth]:
    """Return whether each of the main hooks would run nightkeep, and if not, why."""
    folder = hooks_folder(repo)
    answers: dict[bytes, bool] = {}
    return [HookHealth(name, *_try_hook(repo, folder, name, answers)) for name in MAIN_HOOKS]


def _try_hook(repo: Repo, folder: Path, name: str, answers: dict[bytes, bool]) -> tuple[bool, str]:
    first, script = folder / name, place_of(folder, name)
    if not first.is_file():
        return False, "not installed"
    if not all(os.access(path, os.X_OK) for path in (first, script) if path.exists()):
        return False, "not executable, so git skips it"
    if not is_ours(script):
        config = repo.root / FRAMEWORK_CONFIG
        if is_frameworks(first) and config.is_file() and b"nightkeep" in config.read_bytes():
            # Running it would stash the agent's unstaged lines.
            return True, "set up through pre-commit (not run)"
        return False, "another hook is in its place"
    # Starting Python is slow, and scripts that begin with the same lines give the same answer.
    start = b"".join(line for line in script.read_bytes().splitlines()[:3] if not line.startswith(b"# "))
    if start not in answers:
        environment = {**os.environ, PROBE_VARIABLE: "1"}
        result = subprocess.run(
            [script], cwd=repo.root, env=environment, input=b"", capture_output=True, check=False
        )
        answers[start] = PROBE_ANSWER.encode() in result.stdout
    if answers[start]:
        return True, "fires"
    return False, "cannot start nightkeep; was it moved or reinstalled?"
