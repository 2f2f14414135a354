"""A state database of the shape that OpenClaw 2026.9.6 keeps, and the agent's side of its trust record.

openclaw = OpenClaw(repo.path, home / ".openclaw")
openclaw.agent_appends("MEMORY.md", "- A fact.\\n")
assert openclaw.loads("MEMORY.md")
"""

import json
import os
import sqlite3
import time
from contextlib import closing
from hashlib import sha1, sha256
from pathlib import Path

TRUST = ("core:memory-artifact-provenance", "workspace-files")
RECALL = ("memory-core", "short-term-recall")
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS plugin_state_entries (
        plugin_id TEXT NOT NULL, namespace TEXT NOT NULL, entry_key TEXT NOT NULL, value_json TEXT NOT NULL,
        created_at INTEGER NOT NULL, expires_at INTEGER, PRIMARY KEY (plugin_id, namespace, entry_key)
    ) STRICT;
"""


def _hash(text):
    return sha256(text.encode()).hexdigest()


def query_hash(query):
    return sha1(query.lower().encode()).hexdigest()[:12]


def recall_entry(path, line, end, snippet, queries, day="2026-03-01", **changes):
    """What a search leaves behind, in the database and in the older JSON file alike."""
    hashes = list(dict.fromkeys(map(query_hash, queries)))
    return {
        "key": f"memory:{path}:{line}:{end}",
        "path": path,
        "startLine": line,
        "endLine": end,
        "source": "memory",
        "snippet": snippet,
        "recallCount": len(queries),
        "dailyCount": 0,
        "lastRecalledAt": f"{day}T12:00:00.000Z",
        "queryHashes": hashes,
        "userQueryHashes": hashes,
        "recallDays": [str(day)],
        **changes,
    }


class OpenClaw:
    """Paths are relative to the workspace. The state folder defaults to ~/.openclaw."""

    def __init__(self, workspace, state_dir=None):
        self.workspace = Path(workspace)
        self.database = Path(state_dir or Path.home() / ".openclaw") / "state" / "openclaw.sqlite"
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as database:
            database.executescript(_SCHEMA)

    def upgrade_to(self, release):
        """What a release leaves in the database when it first opens it."""
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute("CREATE TABLE schema_meta (meta_key TEXT PRIMARY KEY, app_version TEXT)")
            database.execute("INSERT INTO schema_meta VALUES ('primary', ?)", (release,))

    def agent_writes(self, path, text, origin="agent"):
        """A write by the agent's file tools. `origin` is "untrusted" in a turn that used a web tool."""
        previous = self.record(path)
        is_intact = not previous or (
            previous["originClass"] == "agent" and previous["fileHash"] == _hash(self._text(path))
        )
        (self.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (self.workspace / path).write_bytes(text.encode())
        record = {
            "version": 1,
            "workspaceKey": _hash(os.path.realpath(self.workspace)),
            "relativePath": path,
            "fileHash": _hash(text),
            "originClass": origin if is_intact else "untrusted",
            "observedAt": time.time_ns() // 10**6,
            "reservationId": "00000000-0000-4000-8000-000000000000",
        }
        self.put(TRUST, self.trust_key(path), record)

    def agent_appends(self, path, text, origin="agent"):
        self.agent_writes(path, self._text(path) + text, origin)

    def loads(self, path="MEMORY.md"):
        """Whether OpenClaw still trusts the file."""
        record = self.record(path)
        return not record or record["originClass"] == "agent"

    def searched(self, path, line, end, snippet, queries, day="2026-03-01", **changes):
        entry = recall_entry(path, line, end, snippet, queries, day, **changes)
        folder = os.path.abspath(self.workspace)
        value = {"version": 1, "workspaceKey": _hash(folder), "workspaceDir": folder, "key": entry["key"]}
        self.put(RECALL, f"{_hash(folder)}:{_hash(entry['key'])}", {**value, "value": entry})

    def record(self, path):
        query = (
            "SELECT value_json FROM plugin_state_entries WHERE (plugin_id, namespace, entry_key) = (?,?,?)"
        )
        with closing(sqlite3.connect(self.database)) as database:
            row = database.execute(query, (*TRUST, self.trust_key(path))).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, store, key, value, expires_at=None):
        with closing(sqlite3.connect(self.database)) as database, database:
            row = (*store, key, json.dumps(value), 0, expires_at)
            database.execute("INSERT OR REPLACE INTO plugin_state_entries VALUES (?, ?, ?, ?, ?, ?)", row)

    def trust_key(self, path):
        return f"{_hash(os.path.realpath(self.workspace))}:{_hash(path)}"

    def _text(self, path):
        file = self.workspace / path
        return file.read_bytes().decode(errors="replace") if file.exists() else ""
