import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date

import pytest
from openclaw_fixture import TRUST, OpenClaw, query_hash, recall_entry

from nightkeep.agents import trust_of, untrusted_paths
from nightkeep.agents.openclaw.state import recalls
from nightkeep.agents.profile import Recall
from nightkeep.errors import NightkeepError

NOTE = "memory/2026-03-01.md"
JSON_STORE = "memory/.dreams/short-term-recall.json"
GATEWAY = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("UPDATE plugin_state_entries SET value_json = replace(value_json, 'agent', 'untrusted')")
database.execute("BEGIN IMMEDIATE")
print(flush=True)
sys.stdin.read()
"""


def state(repo, root=".", path="MEMORY.md"):
    return trust_of(repo.open(), root, path)


def test_without_openclaw_nothing_is_recorded(repo):
    assert state(repo) == "unrecorded"
    assert recalls(repo.open(), ".") == []


def test_an_outside_edit_goes_from_stale_to_untrusted(repo):
    openclaw = OpenClaw(repo.path)
    assert state(repo) == "unrecorded"
    openclaw.agent_writes("MEMORY.md", "\ufeff- The kiln is electric.\r\n")
    assert state(repo) == "current"
    repo.append("MEMORY.md", "- Added by hand.\n")
    assert state(repo) == "stale"
    openclaw.agent_appends("MEMORY.md", "- More.\n")
    assert state(repo) == "untrusted"


def test_a_deleted_file_is_stale(repo):
    OpenClaw(repo.path).agent_writes("MEMORY.md", "- A fact.\n")
    repo.write({"MEMORY.md": None})
    assert state(repo) == "stale"


@pytest.mark.parametrize(
    ("folder", "variables"),
    [
        (".openclaw", {}),
        (".clawdbot", {}),
        (".openclaw-work", {"OPENCLAW_PROFILE": "work"}),
        (".openclaw-work", {}),
        ("a b?#%/state", {"OPENCLAW_STATE_DIR": " ~/a b?#%/state "}),
        ("other/.openclaw", {"OPENCLAW_HOME": "~/other"}),
        ("other/s", {"OPENCLAW_HOME": "~/other", "OPENCLAW_STATE_DIR": "~/s"}),
        (".openclaw", {"OPENCLAW_HOME": "undefined", "OPENCLAW_STATE_DIR": " "}),
    ],
)
def test_finds_the_state_folder(repo, home, monkeypatch, folder, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    OpenClaw(repo.path, home / folder).agent_writes("MEMORY.md", "- A fact.\n")
    assert state(repo) == "current"


@pytest.mark.parametrize("folder", [".", ".openclaw"])
def test_finds_the_state_above_the_workspace_without_the_gateways_environment(repo, folder):
    OpenClaw(repo.path, repo.path.parent / folder).agent_writes("MEMORY.md", "- A fact.\n")
    assert state(repo) == "current"


def test_a_chosen_state_folder_replaces_the_one_at_home(repo, home, monkeypatch):
    OpenClaw(repo.path).agent_writes("MEMORY.md", "- A fact.\n")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(home / "elsewhere"))
    assert state(repo) == "unrecorded"


def test_an_old_copy_of_the_state_does_not_outvote_the_live_one(repo, home):
    copy = OpenClaw(repo.path, home / ".openclaw-backup")
    copy.agent_writes("MEMORY.md", "- Old.\n")
    copy.put(TRUST, copy.trust_key("MEMORY.md"), {**copy.record("MEMORY.md"), "observedAt": 1})
    OpenClaw(repo.path).agent_writes("MEMORY.md", "- New.\n")
    assert state(repo) == "current"


def test_workspaces_do_not_share_records(repo):
    OpenClaw(repo.path / "agents/a").agent_writes(NOTE, "- From the web.\n", "untrusted")
    OpenClaw(repo.path / "agents/b").agent_writes(NOTE, "- From the owner.\n")
    for root, expected in [("agents/a", 2), ("agents/b", 0)]:
        paths = [f"{root}/{NOTE}", f"{root}/memory/overflow/2026-03-01.md", f"{root}/MEMORY.md"]
        assert untrusted_paths(repo.open(), root, paths) == set(paths[:expected])


def test_a_linked_workspace_is_known_by_both_records(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    openclaw = OpenClaw(tmp_path / "link")
    openclaw.agent_writes("MEMORY.md", "- A fact.\n")
    openclaw.searched(NOTE, 1, 2, "text", ["kiln"])
    assert state(repo) == "current"
    assert len(recalls(repo.open(), ".")) == 1


def test_reading_leaves_the_state_folder_as_it_was(repo):
    openclaw = OpenClaw(repo.path)
    openclaw.agent_writes("MEMORY.md", "- A fact.\n")
    before = {path: path.read_bytes() for path in openclaw.database.parent.iterdir()}
    assert state(repo) == "current"
    assert {path: path.read_bytes() for path in openclaw.database.parent.iterdir()} == before


@pytest.mark.parametrize("has_crashed", [False, True])
def test_sees_what_a_gateway_has_not_checkpointed_and_touches_nothing(repo, has_crashed):
    openclaw = OpenClaw(repo.path)
    openclaw.agent_writes("MEMORY.md", "- A fact.\n")
    command = [sys.executable, "-c", GATEWAY, openclaw.database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gateway:
        gateway.stdout.readline()
        if has_crashed:
            gateway.kill()
            gateway.wait()
        before = {path: path.read_bytes() for path in openclaw.database.parent.iterdir()}
        assert state(repo) == "untrusted"
        assert {path: path.read_bytes() for path in openclaw.database.parent.iterdir()} == before


def test_an_expired_record_and_a_database_without_the_table_say_nothing(repo):
    openclaw = OpenClaw(repo.path)
    openclaw.agent_writes("MEMORY.md", "- A fact.\n")
    openclaw.put(TRUST, openclaw.trust_key("MEMORY.md"), openclaw.record("MEMORY.md"), expires_at=1)
    assert state(repo) == "unrecorded"
    with closing(sqlite3.connect(openclaw.database)) as database:
        database.execute("DROP TABLE plugin_state_entries")
    assert state(repo) == "unrecorded"


@pytest.mark.parametrize(
    ("release", "trust"),
    [
        (None, "stale"),
        ("2026.8.1-beta.2", "stale"),
        ("2026.9.6", "stale"),
        ("2026.9.7", "unknown"),
        ("2026.10.1", "unknown"),
        ("next", "unknown"),
    ],
)
def test_an_outside_edit_is_judged_only_on_a_known_release(repo, release, trust):
    openclaw = OpenClaw(repo.path)
    openclaw.upgrade_to(release)
    openclaw.agent_writes("MEMORY.md", "- A fact.\n")
    assert state(repo) == "current"
    repo.append("MEMORY.md", "- Typed in an editor.\n")
    assert state(repo) == trust
    assert ("not known if" in repo.nightkeep("status").out) == (trust == "unknown")


def test_what_cannot_be_read_is_never_unrecorded(repo):
    openclaw = OpenClaw(repo.path)
    openclaw.put(TRUST, openclaw.trust_key("MEMORY.md"), {"version": 2})
    with pytest.raises(NightkeepError, match="does not know"):
        state(repo)
    openclaw.database.write_bytes(b"not a database" * 100)
    with pytest.raises(NightkeepError, match="cannot read OpenClaw's state"):
        state(repo)
    openclaw.database.unlink()
    openclaw.database.symlink_to(openclaw.database)
    with pytest.raises(NightkeepError, match="cannot read OpenClaw's state"):
        state(repo)


def test_recalls_are_real_searches_in_this_workspace(repo):
    openclaw = OpenClaw(repo.path / "agents/a")
    openclaw.searched(NOTE, 3, 5, "The kiln is electric.", ["kiln", "Kiln", "oven"], day="2026-03-04")
    openclaw.searched(NOTE, 7, 7, "Heartbeat fine.", [], dailyCount=1316)
    openclaw.searched("../b/MEMORY.md", 1, 1, "Elsewhere.", ["kiln"])
    OpenClaw(repo.path / "agents/b").searched(NOTE, 1, 1, "Another agent's.", ["kiln"])
    queries = frozenset(map(query_hash, ["kiln", "oven"]))
    assert recalls(repo.open(), "agents/a") == [
        Recall(f"agents/a/{NOTE}", 3, 5, "The kiln is electric.", 3, queries, date(2026, 3, 4))
    ]


def test_reads_the_older_json_store_and_prefers_the_database(repo):
    entries = [
        recall_entry(NOTE, 1, 1, "searched", ["a", "b"], userQueryHashes=None, lastRecalledAt="never"),
        recall_entry(NOTE, 2, 2, "swept too", ["a"], userQueryHashes=None, dailyCount=9),
        recall_entry(NOTE, 3, 3, "migrated", ["a"]),
        {"key": "broken", "path": 7},
    ]
    repo.write({JSON_STORE: json.dumps({"version": 1, "entries": {e["key"]: e for e in entries}})})
    OpenClaw(repo.path).searched(NOTE, 3, 3, "migrated", ["a", "b", "c"])
    found = recalls(repo.open(), ".")
    assert [(recall.count, len(recall.queries)) for recall in found] == [(2, 2), (1, 0), (3, 3)]
    assert found[0].last_day is None


@pytest.mark.parametrize(("content", "cause"), [('{"entr', "damaged"), ("[]", "damaged"), (" " * 99, "over")])
def test_a_bad_json_store_is_named_and_passed_over(repo, capsys, monkeypatch, content, cause):
    monkeypatch.setattr("nightkeep.agents.openclaw.state.MAX_JSON_STORE_BYTES", 50)
    repo.write({JSON_STORE: content})
    assert recalls(repo.open(), ".") == []
    assert cause in capsys.readouterr().err
