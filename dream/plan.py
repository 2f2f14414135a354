"""Planning one workspace's night. Nothing is written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date
from hashlib import sha256

from nightkeep.dream.likeness import is_in_memory, resembles
from nightkeep.dream.night import Night, Proposal, Source
from nightkeep.dream.prose import plain
from nightkeep.lint.secrets import find_secrets
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.repository import Repo
from nightkeep.workspace.settings import Config
from nightkeep.workspace.snapshot import Snapshot
from nightkeep.workspace.text import encode

_CUE = re.compile(r"\b(?:always|never|prefers)\b|必须|以后", re.IGNORECASE)


def plan_night(
    repo: Repo,
    snapshot: Snapshot,
    workspace: Workspace,
    config: Config,
    *,
    as_of: date,
    backfill: bool,
    limit: int,
    embeddings: bool,
    pending: Sequence[Proposal] = (),
    declined: Sequence[str] = (),
) -> Night:
    memory = snapshot.document(workspace.memory_path(snapshot))
    found: dict[str, Proposal] = {}
    notes_read = 0
    for file in Layout(snapshot, config).files(workspace):
        if file.role not in ("note", "overflow") or not file.day or file.day > as_of:
            continue
        document = snapshot.document(file.path)
        if not document or (not backfill and (as_of - file.day).days > workspace.settings.dream.days):
            continue
        notes_read += 1
        for entry in document.entries:
            text = plain(entry.text)
            if not _CUE.search(text) or any(find_secrets(text)) or any(p.text == text for p in pending):
                continue
            if (memory and is_in_memory(text, memory)) or any(resembles(text, mark) for mark in declined):
                continue
            name = sha256(encode(f"{workspace.root}\n{text}")).hexdigest()[:12]
            sources = (Source(file.path, entry.line, entry.end),)
            found[name] = Proposal(name, workspace.root, text, 0.8, sources, "stated", {"durability": 0.8})
    return Night(workspace.root, as_of, notes_read, tuple(found.values())[:limit], (), (), {})
