"""OpenClaw's recall record: which passages its searches have returned."""

from __future__ import annotations

import json
import os
import posixpath
import sys
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from nightkeep.agents.openclaw.database import plugin_records
from nightkeep.agents.profile import Recall
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import join
from nightkeep.text.strings import decode, printable

_JSON_STORE = "memory/.dreams/short-term-recall.json"
MAX_JSON_STORE_BYTES = 32 * 1024 * 1024


def recalls(repo: Repo, workspace_root: str) -> list[Recall]:
    """Real searches only: what OpenClaw's nightly sweep counts by merely reading a note is left out."""
    folder = (repo.root / workspace_root).resolve()
    entries = _json_entries(folder)
    resolved = cache(os.path.realpath)  # OpenClaw keys these by the path as configured, links and all
    for record in plugin_records(folder, "memory-core", "short-term-recall"):
        if resolved(str(record.get("workspaceDir"))) == str(folder):
            entries[str(record.get("key"))] = record.get("value")
    found = (_recall(entry, workspace_root) for entry in entries.values())
    return sorted(filter(None, found), key=lambda recall: recall[:4])


def _json_entries(folder: Path) -> dict[str, Any]:
    """The store of releases before SQLite. It is only a hint, so a bad one is named and passed over."""
    path = folder / _JSON_STORE
    if not path.is_file() or not path.resolve().is_relative_to(folder):
        return {}
    cause = f"it is over {MAX_JSON_STORE_BYTES // 2**20} MiB"
    if path.stat().st_size <= MAX_JSON_STORE_BYTES:
        try:
            return dict(json.loads(decode(path.read_bytes()))["entries"])
        except (ValueError, KeyError, TypeError, RecursionError):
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
    snippet, last_day = str(entry.get("snippet", "")), _day(entry.get("lastRecalledAt"))
    return Recall(join(workspace_root, inner_path), line, end, snippet, count, hashes, last_day)


def _day(moment: object) -> date | None:
    try:
        return date.fromisoformat(str(moment)[:10])
    except ValueError:
        return None
