"""Setting nightkeep up as a hook of the pre-commit framework."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from textwrap import indent

import yaml

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.health import FRAMEWORK_CONFIG
from nightkeep.hooks.scripts import hooks_folder, uninstall_hook
from nightkeep.text.strings import decode, encode
from nightkeep.workspace.writer import write_file

STAGES = ("pre-commit", "pre-merge-commit", "pre-push")

# The tracked file names no path of this machine. git's config does, for cron's bare PATH.
_ENTRY = f"""\
- repo: local
  hooks:
    - id: nightkeep
      name: nightkeep
      entry: sh -c 'exec "$(git config nightkeep.python || echo python3)" -P -m nightkeep.cli check'
      language: system
      always_run: true
      pass_filenames: false
      verbose: true
      stages: [{", ".join(STAGES)}, manual]
"""


def install_framework(repo: Repo) -> Iterator[str]:
    if "core.hooksPath" in repo.objects.config:
        raise NightkeepError(
            "pre-commit does not install while core.hooksPath is set",
            "Run `nightkeep init` without --pre-commit.",
        )
    if write_file(repo, ".", FRAMEWORK_CONFIG, _with_entry):
        yield f"Added nightkeep to {FRAMEWORK_CONFIG}."
    repo.git("config", "nightkeep.python", sys.executable)
    for name in STAGES:
        uninstall_hook(hooks_folder(repo), name)
    command = [
        sys.executable,
        "-P",
        "-m",
        "pre_commit",
        "install",
        *(f"--hook-type={name}" for name in STAGES),
    ]
    result = subprocess.run(command, cwd=repo.root, capture_output=True, check=False)
    if result.returncode:
        raise NightkeepError(f"pre-commit could not install: {decode(result.stdout + result.stderr).strip()}")
    yield f"Installed pre-commit's {', '.join(STAGES)} hooks."
    yield "pre-commit stashes unstaged lines as it runs, and can lose one that the agent adds meanwhile."


def _with_entry(data: bytes) -> bytes:
    """Edited as text, to keep the user's comments."""
    text = decode(data)
    if _has_entry(text):
        return data
    repos = re.search(r"^repos:[ \t]*(\[\s*\])?[ \t]*(#.*)?\r?(\n|\Z)", text, re.MULTILINE)
    if repos is None:
        edited = f"{text.rstrip()}\nrepos:\n{indent(_ENTRY, '  ')}".lstrip()
    else:
        rest = text[repos.end() :]
        first_item = re.search(r"^( *)-\s", rest, re.MULTILINE)
        edited = (
            f"{text[: repos.start()]}repos:\n{indent(_ENTRY, first_item[1] if first_item else '  ')}{rest}"
        )
    if not _has_entry(edited) or len(re.findall(r"^repos:", edited, re.MULTILINE)) > 1:
        raise NightkeepError(
            f"cannot add to {FRAMEWORK_CONFIG}", "Add the hook by hand, as docs/ci.md shows."
        )
    return encode(edited)


def _has_entry(text: str) -> bool:
    try:
        return any(
            hook["id"] == "nightkeep" for repo in yaml.safe_load(text)["repos"] for hook in repo["hooks"]
        )
    except (yaml.YAMLError, KeyError, TypeError):
        return False
