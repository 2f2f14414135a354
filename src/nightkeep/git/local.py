"""What belongs to this clone alone: its `nightkeep.*` settings in git config, and small records under .git.

Neither is tracked, so the agent's commits and the remote cannot change them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from nightkeep.git.repository import Repo

Setting = Literal[
    "notify",  # where alerts go
    "approvedUrl",  # the servers that may be sent text to embed
    "cleared",  # commits that may be published, although they seem to hold a secret
    "cron",  # the folder that this clone's lines in the crontab name
]
_RECORDS = "records"


def setting(repo: Repo, name: Setting) -> list[str]:
    """Return each value of a setting, since all may be repeated."""
    return [value for value in repo.objects.config.get_multivar(f"nightkeep.{name}") if value]


def add_setting(repo: Repo, name: Setting, value: str) -> None:
    """Add a value, once. It may be a secret, which `ps` would show if it were passed to `git config`."""
    if value not in setting(repo, name):
        repo.objects.config.set_multivar(f"nightkeep.{name}", "^$", value)


def remove_setting(repo: Repo, name: Setting) -> bool:
    """Return whether this clone had it."""
    return repo.run("config", "--local", "--unset-all", f"nightkeep.{name}").returncode == 0


def read_record(repo: Repo, name: str) -> dict[str, Any]:
    """Return what `write_record` kept. One that is missing or damaged is empty."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((repo.common_dir / "nightkeep" / _RECORDS / f"{name}.json").read_bytes()))
    return {}


def write_record(repo: Repo, name: str, record: Mapping[str, object]) -> None:
    """Keep JSON for a later run. A read-only repository or a full disk keeps nothing, and stops nothing."""
    if record == read_record(repo, name):
        return
    with suppress(OSError):
        draft = repo.private_dir(_RECORDS) / f"{name}.{os.getpid()}"
        draft.write_text(json.dumps(record))
        draft.replace(draft.with_suffix(".json"))
