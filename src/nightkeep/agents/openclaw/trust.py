"""OpenClaw's trust record: the hash of each memory file as the agent last wrote it.

If a file differs from that hash at the agent's next write, OpenClaw marks it untrusted for good. It then
stops loading it, if it is MEMORY.md, or promoting from it, if it is a note.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from nightkeep.agents.openclaw.database import plugin_records
from nightkeep.agents.profile import Trust
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, folders_above, join, parent_of
from nightkeep.git.working import WorkingSnapshot

_PLUGIN = "core:memory-artifact-provenance"
_NAMESPACE = "workspace-files"


def trust_of(repo: Repo, workspace_root: str, path: str) -> Trust:
    """`path` is relative to the repository."""
    record = _records(repo, workspace_root, [path]).get(WorkingSnapshot(repo).resolve(path) or path)
    if record is None:
        return "unrecorded"
    if record["originClass"] != "agent":
        return "untrusted"
    return "current" if _is_as_written(record, WorkingSnapshot(repo).read(path)) else "stale"


def vouches_for(snapshot: Snapshot, workspace_root: str, paths: Iterable[str]) -> set[str]:
    wanted = set(paths)
    return {
        path
        for path, record in _records(snapshot.repo, workspace_root, wanted).items()
        if path in wanted and record["originClass"] == "agent" and _is_as_written(record, snapshot.read(path))
    }


def _is_as_written(record: dict[str, Any], data: bytes | None) -> bool:
    # OpenClaw hashes the text as Node decodes it, and a missing file as an empty one.
    text = (data or b"").decode(errors="replace")
    return bool(sha256(text.encode()).hexdigest() == record["fileHash"])


def untrusted_paths(repo: Repo, workspace_root: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are marked untrusted. An overflow file has the trust of its note."""
    wanted = set(paths)
    records = _records(repo, workspace_root, wanted)
    marked = {path: record for path, record in records.items() if record["originClass"] != "agent"}
    overflows = (
        join(record["root"], record["relativePath"].replace("memory/", "memory/overflow/", 1))
        for record in marked.values()
    )
    return wanted & {*marked, *map(WorkingSnapshot(repo).resolve, overflows)}


def _records(repo: Repo, workspace_root: str, paths: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return the records by their files' real paths.

    OpenClaw's workspace need not be the folder that nightkeep takes for one, so each one above is tried.
    """
    folders = {parent_of(path) for path in paths if path.lower().endswith(".md")}
    if not folders:
        return {}
    roots = {workspace_root, *folders, *(above for folder in folders for above in folders_above(folder))}
    records = [
        {**record, "root": root}
        for root in roots
        for record in _workspace_records((repo.root / root).resolve())
    ]
    # Of two databases that know a file, such as a profile and an old copy of it, the later write counts.
    records.sort(key=lambda record: record["observedAt"])
    working = WorkingSnapshot(repo)
    named = ((join(record["root"], record["relativePath"]), record) for record in records)
    return {working.resolve(path) or path: record for path, record in named}


def _workspace_records(folder: Path) -> list[dict[str, Any]]:
    prefix = sha256(os.fsencode(folder)).hexdigest() + ":"
    records = plugin_records(folder, _PLUGIN, _NAMESPACE, prefix)
    shape = {"relativePath": str, "fileHash": str, "originClass": str, "observedAt": int}
    for record in records:
        if record.get("version") != 1 or not all(isinstance(record.get(k), t) for k, t in shape.items()):
            raise NightkeepError(
                "OpenClaw's trust record is in a form that this release does not know", "Upgrade nightkeep."
            )
    return records
