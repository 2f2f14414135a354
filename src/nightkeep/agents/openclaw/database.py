"""Finding OpenClaw's state database, and reading its plugin records without changing a byte of it."""

from __future__ import annotations

import json
import os
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from nightkeep.errors import NightkeepError

_DATABASE = "state/openclaw.sqlite"
_RETRIES = 4
_ROWS = """
    SELECT value_json FROM plugin_state_entries
    WHERE plugin_id = :plugin AND namespace = :namespace
      AND entry_key >= :prefix AND entry_key < :prefix || '~' AND (expires_at IS NULL OR expires_at > :now)
"""


def databases(workspace: Path) -> list[Path]:
    """Every state database that may know this workspace.

    A shell or a cron job seldom has the gateway's environment, so besides the folder that OpenClaw would
    pick here, this looks in every profile and above the workspace. Records name their workspace, so
    another agent's database adds nothing.
    """
    home = _home()
    above = [workspace, *workspace.parents]
    if chosen := _variable("OPENCLAW_STATE_DIR"):
        folders = [_expanded(chosen, home), *above]
    else:
        default = home / ".openclaw" if (home / ".openclaw").exists() else home / ".clawdbot"
        homes_above = [folder / ".openclaw" for folder in above]
        folders = [default, *sorted(home.glob(".openclaw-*")), *above, *homes_above]
    found = (folder / _DATABASE for folder in folders)
    return list(dict.fromkeys(path.resolve() for path in found if _exists(path)))


def plugin_records(workspace: Path, plugin: str, namespace: str, prefix: str = "") -> list[dict[str, Any]]:
    """The live records whose key starts with `prefix`. A database that cannot be read is an error."""
    wanted = {"plugin": plugin, "namespace": namespace, "prefix": prefix, "now": time.time() * 1000}
    records = []
    for path in databases(workspace):
        try:
            records += [json.loads(value) for (value,) in _rows(path, wanted)]
        except (sqlite3.Error, ValueError) as error:
            raise _unreadable(path, error) from None
    return [record for record in records if isinstance(record, dict)]


def _rows(path: Path, wanted: dict[str, object]) -> list[tuple[str]]:
    def read() -> list[tuple[str]]:
        with closing(_open_read_only(path)) as database:
            has_table = database.execute("PRAGMA table_info(plugin_state_entries)").fetchone()
            return database.execute(_ROWS, wanted).fetchall() if has_table else []

    for _ in range(_RETRIES):  # a read fails if OpenClaw opens or closes the database at that moment
        with suppress(sqlite3.Error):
            return read()
        time.sleep(0.05)
    return read()


def _open_read_only(path: Path) -> sqlite3.Connection:
    # With mode=ro alone, SQLite still writes to a -shm file, and leaves new ones beside a closed database.
    beside = {suffix for suffix in ("-wal", "-shm", "-journal") if Path(f"{path}{suffix}").exists()}
    option = "&readonly_shm=1" if "-shm" in beside else "" if beside else "&immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?mode=ro{option}", uri=True)


def _exists(path: Path) -> bool:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:  # a folder that this user may not enter can still hold a record
        raise _unreadable(path, error.strerror) from None
    return True


def _unreadable(path: Path, cause: object) -> NightkeepError:
    return NightkeepError(
        f"cannot read OpenClaw's state in {path}: {cause}",
        "Run nightkeep as the user that runs OpenClaw, or set OPENCLAW_STATE_DIR to the folder it uses.",
    )


def _home() -> Path:
    chosen = _variable("OPENCLAW_HOME")
    return _expanded(chosen, Path.home()) if chosen and chosen not in ("undefined", "null") else Path.home()


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _expanded(typed: str, home: Path) -> Path:
    return Path(re.sub(r"^~(?=/|$)", lambda _: str(home), typed))
