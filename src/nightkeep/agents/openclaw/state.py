"""Reading OpenClaw's own records, without changing a byte of them.

The trust record has the hash of each memory file as the agent last wrote it. If a file differs from that hash
at the agent's next write, OpenClaw marks it untrusted for good. It then stops loading it, if it is MEMORY.md,
or promoting from it, if it is a note. Upstream is changing that rule but not the record, so the rule is
known by release.

The recall record has the passages that OpenClaw's searches have returned.
"""

import json
import os
import posixpath
import re
import sqlite3
import sys
import time
from collections.abc import Collection
from contextlib import closing, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from nightkeep.agents.profile import Recall, TrustRecord
from nightkeep.auto_memory import real
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot, folders_above, join, parent_of
from nightkeep.text.strings import decode, digest, is_markdown, printable

MAX_JSON_STORE_BYTES = 32 * 1024 * 1024
# Raise it only after reading src/memory/memory-artifact-provenance.ts in the new release.
LAST_KNOWN_RELEASE = (2026, 9, 6)
_RETRIES = 4
_WORKSPACE_KEY = re.compile(r"""(?m)(?:^|[{,])\s*["']?workspace["']?\s*:\s*["']([^"'\n]+)""")
_RELEASE = "SELECT app_version FROM schema_meta WHERE meta_key = 'primary'"  # the last to open the database
_ROWS = """
    SELECT value_json FROM plugin_state_entries
    WHERE plugin_id = :plugin AND namespace = :namespace
      AND entry_key >= :prefix AND entry_key < :prefix || '~' AND (expires_at IS NULL OR expires_at > :now)
"""


def knows_trust_rule(release: str | None) -> bool:
    """Return whether this release of OpenClaw has the rule above. Only an old one gives no number."""
    number = re.match(r"(\d+)\.(\d+)\.(\d+)", release or "0.0.0")
    return number is not None and tuple(map(int, number.groups())) <= LAST_KNOWN_RELEASE


def trust_records(repo: Repo, workspace_root: str, paths: Collection[str]) -> dict[str, TrustRecord]:
    """Return the trust records by their files' real paths.

    OpenClaw's workspace need not be the folder that nightkeep takes for one, so each one above is tried.
    """
    roots = set()
    for folder in {parent_of(path) for path in paths if is_markdown(path)}:
        roots |= {workspace_root, folder, *folders_above(folder)}
    working, found = WorkingSnapshot(repo), []
    for root in roots:
        location = (repo.root / root).resolve()
        prefix = digest(os.fsencode(location)) + ":"
        for row, release in _records(location, "core:memory-artifact-provenance", "workspace-files", prefix):
            match row:
                case {
                    "version": 1,
                    "relativePath": str(name),
                    "fileHash": str(file_hash),
                    "originClass": str(origin),
                    "observedAt": int(written_at),
                }:
                    path = join(root, name)
                    overflow = join(root, name.replace("memory/", "memory/overflow/", 1))
                    vouches_for = partial(_vouches_for, origin, file_hash)
                    record = TrustRecord(origin == "agent", vouches_for, overflow, knows_trust_rule(release))
                    found.append((written_at, working.resolve(path) or path, record))
                case _:
                    raise NightkeepError(
                        "OpenClaw's trust record is in a form that this release does not know",
                        "Upgrade nightkeep.",
                    )
    # Of two databases that know a file, such as a profile and an old copy of it, the later write counts.
    return {path: record for _, path, record in sorted(found, key=lambda row: row[0])}


def _vouches_for(origin: str, file_hash: str, data: bytes | None) -> bool:
    """OpenClaw hashes the text as Node decodes it, and a missing file as an empty one."""
    text = (data or b"").decode(errors="replace")
    return origin == "agent" and digest(text.encode()) == file_hash


def recalls(repo: Repo, workspace_root: str) -> list[Recall]:
    """Return what real searches found. What the nightly sweep counts by merely reading a note is left out."""
    folder = (repo.root / workspace_root).resolve()
    entries = _json_entries(folder)
    for record, _ in _records(folder, "memory-core", "short-term-recall"):
        # OpenClaw keys these by the path as configured, links and all.
        if real(Path(str(record.get("workspaceDir")))) == folder:
            entries[str(record.get("key"))] = record.get("value")
    found = (_recall(entry, workspace_root) for entry in entries.values())
    return sorted(filter(None, found), key=lambda recall: recall[:4])


def _json_entries(folder: Path) -> dict[str, Any]:
    """Read the store of releases before SQLite. It is only a hint, so a bad one is named and passed over."""
    path = folder / "memory/.dreams/short-term-recall.json"
    if not path.is_file() or not path.resolve().is_relative_to(folder):
        return {}
    cause = f"it is over {MAX_JSON_STORE_BYTES // 2**20} MiB"
    if path.stat().st_size <= MAX_JSON_STORE_BYTES:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            return dict(json.loads(decode(path.read_bytes()))["entries"])
        cause = "it is damaged"
    print(printable(f"nightkeep: leaving out {path}: {cause}"), file=sys.stderr)
    return {}


def _recall(entry: Any, workspace_root: str) -> Recall | None:
    match entry:
        case {"path": str(path), "startLine": int(line), "endLine": int(end), "recallCount": int(count)} if (
            count > 0
        ):
            inner_path = posixpath.normpath(path.replace("\\", "/"))
        case _:
            return None
    if inner_path.startswith(("/", "../")):
        return None
    queries = entry.get("userQueryHashes")
    # The older list also holds the sweep's made-up queries, unless the sweep never touched the entry.
    if queries is None and not entry.get("dailyCount") and not entry.get("groundedCount"):
        queries = entry.get("queryHashes")
    hashes = frozenset(map(str, queries)) if isinstance(queries, list) else frozenset()
    last_day = None
    with suppress(ValueError):
        last_day = date.fromisoformat(str(entry.get("lastRecalledAt"))[:10])
    snippet = str(entry.get("snippet", ""))
    return Recall(join(workspace_root, inner_path), line, end, snippet, count, hashes, last_day)


def _records(
    workspace: Path, plugin: str, namespace: str, prefix: str = ""
) -> list[tuple[dict[str, Any], str | None]]:
    """Return a plugin's live records whose key starts with `prefix`, each with its database's release.

    An unreadable database is an error.
    """
    wanted = {"plugin": plugin, "namespace": namespace, "prefix": prefix, "now": time.time() * 1000}
    records = []
    for path in dict.fromkeys(folder / "state/openclaw.sqlite" for folder in _state_folders(workspace)):
        try:
            path.stat()  # unlike `exists`, this fails on a folder that this user may not enter
            records += [(json.loads(value), release) for value, release in _rows(path.resolve(), wanted)]
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, sqlite3.Error, ValueError) as error:
            raise NightkeepError(
                f"cannot read OpenClaw's state in {path}: {getattr(error, 'strerror', error)}",
                "Run nightkeep as the user that runs OpenClaw, or set "
                "OPENCLAW_STATE_DIR to the folder it uses.",
            ) from None
    return [(record, release) for record, release in records if isinstance(record, dict)]


def _state_folders(workspace: Path) -> list[Path]:
    """Return every folder whose database may know this workspace.

    A shell or a cron job seldom has the gateway's environment, so besides the folder that OpenClaw would
    pick here, this names every profile, and the folders above the workspace. Records name their workspace,
    so another agent's database adds nothing.
    """
    above = [workspace, *workspace.parents]
    beside = () if _folder_named_by("OPENCLAW_STATE_DIR") else (folder / ".openclaw" for folder in above)
    return [*_own_state_folders(), *above, *beside]


def workspace_folders() -> list[Path]:
    """Return the workspaces in this user's state folders, and those that a config or a variable names."""
    found = [_folder_named_by("OPENCLAW_WORKSPACE_DIR")]
    for state in _own_state_folders():
        found += sorted(state.glob("workspace*"))
        with suppress(OSError):
            # The config is JSON5, which may have comments and bare keys.
            named = _WORKSPACE_KEY.findall(decode((state / "openclaw.json").read_bytes()))
            found += (folder for folder in map(_expanded, named) if folder.is_absolute())
    return list(filter(None, found))


def _own_state_folders() -> list[Path]:
    if chosen := _folder_named_by("OPENCLAW_STATE_DIR"):
        return [chosen]
    home = _expanded("~")
    default = home / ".openclaw" if (home / ".openclaw").exists() else home / ".clawdbot"
    return [default, *sorted(home.glob(".openclaw-*"))]


def _folder_named_by(variable: str) -> Path | None:
    typed = _variable(variable)
    return _expanded(typed) if typed else None


def _expanded(typed: str) -> Path:
    home = os.path.expanduser(_variable("OPENCLAW_HOME") or "~")
    return Path(re.sub(r"^~(?=/|$)", lambda _: home, typed))


def _variable(name: str) -> str:
    """Read an environment variable that a JavaScript program may have set to its word for nothing."""
    typed = os.environ.get(name, "").strip()
    return "" if typed in ("undefined", "null") else typed


def _rows(path: Path, wanted: dict[str, object], retries: int = _RETRIES) -> list[tuple[str, str | None]]:
    # With mode=ro alone, SQLite still writes to a -shm file, and leaves new ones beside a closed database.
    beside = {suffix for suffix in ("-wal", "-shm", "-journal") if Path(f"{path}{suffix}").exists()}
    option = "&readonly_shm=1" if "-shm" in beside else "" if beside else "&immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro{option}", uri=True)) as database:
            if not _columns(database, "plugin_state_entries"):
                return []
            is_named = "app_version" in _columns(database, "schema_meta")
            (release,) = (is_named and database.execute(_RELEASE).fetchone()) or (None,)
            return [(value, release) for (value,) in database.execute(_ROWS, wanted)]
    except sqlite3.Error:  # a read fails if OpenClaw opens or closes the database at that moment
        if not retries:
            raise
    time.sleep(0.05)
    return _rows(path, wanted, retries - 1)


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
