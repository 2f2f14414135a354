"""OpenClaw's trust record: the hash of each memory file as the agent last wrote it.

If a file differs from that hash at the agent's next write, OpenClaw marks it untrusted for good. It then
stops loading it, if it is MEMORY.md, or promoting from it, if it is a note.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from nightkeep.agents.openclaw.database import plugin_records
from nightkeep.agents.profile import Trust
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot
from nightkeep.git.working import WorkingSnapshot

_PLUGIN = "core:memory-artifact-provenance"
_NAMESPACE = "workspace-files"


def trust_of(repo: Repo, workspace_root: str, path: str) -> Trust:
    """`path` is relative to the repository."""
    inner_path = posixpath.relpath(path, workspace_root)
    if not inner_path.lower().endswith(".md"):
        return "unrecorded"
    record = _records(repo, workspace_root).get(inner_path)
    if record is None:
        return "unrecorded"
    if record["originClass"] != "agent":
        return "untrusted"
    return "current" if _is_as_written(record, WorkingSnapshot(repo).read(path)) else "stale"


def vouches_for(snapshot: Snapshot, workspace_root: str, paths: Iterable[str]) -> set[str]:
    records = _records(snapshot.repo, workspace_root)
    found = ((path, records.get(posixpath.relpath(path, workspace_root))) for path in paths if records)
    return {
        path
        for path, record in found
        if record and record["originClass"] == "agent" and _is_as_written(record, snapshot.read(path))
    }


def _is_as_written(record: dict[str, Any], data: bytes | None) -> bool:
    # OpenClaw hashes the text as Node decodes it, and a missing file as an empty one.
    text = (data or b"").decode(errors="replace")
    return bool(sha256(text.encode()).hexdigest() == record["fileHash"])


def untrusted_paths(repo: Repo, workspace_root: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are marked untrusted. An overflow file has the trust of its note."""
    records = _records(repo, workspace_root)
    marked = {inner for inner, record in records.items() if record["originClass"] != "agent"}
    marked |= {inner.replace("memory/", "memory/overflow/", 1) for inner in marked}
    return {path for path in paths if marked and posixpath.relpath(path, workspace_root) in marked}


def _records(repo: Repo, workspace_root: str) -> dict[str, dict[str, Any]]:
    folder = (repo.root / workspace_root).resolve()
    prefix = sha256(os.fsencode(folder)).hexdigest() + ":"
    records = plugin_records(folder, _PLUGIN, _NAMESPACE, prefix)
    shape = {"relativePath": str, "fileHash": str, "originClass": str, "observedAt": int}
    for record in records:
        if record.get("version") != 1 or not all(isinstance(record.get(k), t) for k, t in shape.items()):
            raise NightkeepError(
                "OpenClaw's trust record is in a form that this release does not know", "Upgrade nightkeep."
            )
    # Of two databases that know a file, such as a profile and an old copy of it, the later write counts.
    return {record["relativePath"]: record for record in sorted(records, key=lambda r: r["observedAt"])}
