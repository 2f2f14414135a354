import fcntl
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from openclaw_fixture import OpenClaw
from profiles import LAYOUTS, TOPIC

from nightkeep.agents import agent_names
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.config import Settings, read_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.writer import write_file
from support import Sandbox

FACTS = ["The kiln is on circuit 4.", "Clay comes from Redbank.", "The studio shuts at six."]


def found(repo, kind=GitSnapshot.staged):
    snapshot = kind(repo.open())
    workspaces = Layout(snapshot, read_config(snapshot)).workspaces()
    return [(w.root, w.settings.profile.name, w.memory_path(snapshot)) for w in workspaces]


def test_every_agent_has_a_fixture():
    assert {layout.agent for layout in LAYOUTS} == set(agent_names()) - {"memory-bank"}  # it has no MEMORY.md


@pytest.mark.parametrize("kind", [GitSnapshot.staged, WorkingSnapshot])
@pytest.mark.parametrize("entries", [FACTS, FACTS[:1], []], ids=["full", "one entry", "wiped"])
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_each_agent_is_detected_whatever_its_memory_holds(repo, layout, entries, kind):
    repo.stage(layout.files(entries))
    assert found(repo, kind) == [(".", layout.agent, layout.memory)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"MEMORY.md": "- A.\n"}, [(".", "openclaw", "MEMORY.md")]),
        ({"MEMORY.md": "A.\n§\nB."}, [(".", "hermes", "MEMORY.md")]),
        ({"MEMORY.md": "A.\n§\nB.", "IDENTITY.md": ""}, [(".", "openclaw", "MEMORY.md")]),
        ({"memories/MEMORY.md": "# Memory\n\n- A.\n"}, [(".", "openclaw", "memories/MEMORY.md")]),
        ({"memories/USER.md": "A."}, [(".", "hermes", "memories/MEMORY.md")]),
        ({"SOUL.md": "", "USER.md": ""}, [(".", "openclaw", "MEMORY.md")]),
        ({"MEMORY.md": "", "CLAUDE.md": "", "memory/2026-03-02.md": ""}, [(".", "openclaw", "MEMORY.md")]),
        ({"MEMORY.md": "- [G](glazes.md)\n", "glazes.md": TOPIC}, [(".", "claude-code", "MEMORY.md")]),
        ({".claude/memory/MEMORY.md": ""}, [(".", "claude-code", ".claude/memory/MEMORY.md")]),
        (
            {"projects/-srv-shop/memory/MEMORY.md": ""},
            [("projects/-srv-shop", "claude-code", "projects/-srv-shop/memory/MEMORY.md")],
        ),
        ({"memory/MEMORY.md": "", "memory/2026-03-02.md": ""}, [(".", "nanobot", "memory/MEMORY.md")]),
        ({"MEMORY.md": "", "memory/MEMORY.md": ""}, [(".", "openclaw", "MEMORY.md")]),
        (
            {"MEMORY.md": "", "memory/MEMORY.md": "", ".nightkeep.yaml": "agent: nanobot\n"},
            [(".", "nanobot", "memory/MEMORY.md")],
        ),
        (
            {"memory/MEMORY.md": "", ".nightkeep.yaml": "overrides: {memory: {agent: claude-code}}\n"},
            [(".", "claude-code", "memory/MEMORY.md")],
        ),
        (
            {"memory/MEMORY.md": "", "memory/memory/2026-03-02.md": ""},
            [("memory", "openclaw", "memory/MEMORY.md")],
        ),
        ({"CLAUDE.md": ""}, []),
    ],
)
def test_other_layouts(repo, files, expected):
    repo.stage(files)
    assert found(repo) == expected


@pytest.mark.parametrize(
    ("folder", "agent"),
    [(".claude/projects/-srv-shop/memory", "claude-code"), (".hermes/memories", "hermes")],
)
def test_a_repository_that_is_the_memory_folder_itself(home, folder, agent):
    repo = Sandbox.create(home / folder)
    repo.stage({"MEMORY.md": "The kiln is on circuit 4."})
    assert found(repo) == [(".", agent, "MEMORY.md")]


@pytest.mark.parametrize(
    ("config", "root", "path"),
    [("agent: hermes\n", ".", "MEMORY.md"), ("", ".", "memory/MEMORY.md"), ("", "ops", "ops/MEMORY.md")],
    ids=["wrong agent", "looks like nanobot", "wrong root"],
)
def test_a_wrong_guess_never_costs_openclaws_trust(repo, config, root, path):
    repo.write({".nightkeep.yaml": config, path: ""})
    OpenClaw(repo.path).agent_appends(path, "- A.\n")
    with pytest.raises(HandOver):
        write_file(repo.open(), root, path, lambda data: data + b"- B.\n")
    assert repo.read(path) == "- A.\n"


def test_a_file_behind_a_link_keeps_its_trust_and_its_name(repo):
    repo.write({"vault/long.md": ""})
    (repo.path / "MEMORY.md").symlink_to("vault/long.md")
    OpenClaw(repo.path).agent_appends("MEMORY.md", "- A.\n")
    with pytest.raises(HandOver) as raised:
        write_file(repo.open(), ".", "vault/long.md", lambda data: data + b"- B.\n")
    assert "edit MEMORY.md" in raised.value.message


def test_a_write_waits_for_hermes_and_keeps_what_it_saved(repo):
    path = "memories/MEMORY.md"
    repo.write({path: "A."})
    with ThreadPoolExecutor() as pool:
        with (repo.path / f"{path}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            writing = pool.submit(write_file, repo.open(), ".", path, lambda data: data + "\n§\nC.".encode())
            assert not wait([writing], timeout=0.2).done
            repo.write({path: "A.\n§\nB."})
        assert writing.result()
    assert repo.read(path) == "A.\n§\nB.\n§\nC."


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_the_rules_for_the_agent_follow_the_settings(layout):
    usual, strict = (Settings(layout.agent, edits=edits, max_note_lines=80) for edits in ("record", "refuse"))
    assert "You may correct" in usual.agent_rules and "Only add" in strict.agent_rules
    assert ("under 80 lines" in usual.agent_rules) == usual.profile.has_daily_notes


@pytest.mark.parametrize(
    ("memory", "private"),
    [
        ("memories/MEMORY.md", [".env", "auth.json", "state.db-wal", "sessions/a.json", "profiles/b/.env"]),
        ("memory/MEMORY.md", ["sessions/cli_direct.jsonl"]),
    ],
)
def test_an_agents_keys_and_chats_stay_out_of_git(repo, memory, private):
    topic = memory.replace("MEMORY", "sessions/plans")
    repo.write({memory: "Rye sells best.", topic: "- Expand.\n", **dict.fromkeys(private, "private")})
    repo.nightkeep("init")
    repo.stage()
    assert set(repo.git("ls-files").split()) == {".gitignore", ".nightkeep.yaml", memory, topic}


@pytest.mark.parametrize(
    ("config", "caps"),
    [
        ("memory:\n  memory_char_limit: 8000\n  user_char_limit: 900\n", [8_000, 900]),
        ("memory:\n  memory_char_limit: 22000\n  user_char_limit: 1375\n", [22_000, 1_375]),
        ("a: &a {memory_char_limit: 8000}\nmemory: *a\n", [8_000, 1_375]),
        ("other:\n  memory_char_limit: 8000\n", [2_200, 1_375]),
        ("memory: {memory_char_limit: true, user_char_limit: -1}\n", [2_200, 1_375]),
        ("memory: [memory_char_limit\n", [2_200, 1_375]),
        ("memory_char_limit", [2_200, 1_375]),
    ],
)
@pytest.mark.parametrize("inside", ["", "memories"])
def test_hermes_has_the_limits_of_its_config(home, inside, config, caps):
    repo = Sandbox.create(home / ".hermes" / inside)
    Sandbox(home / ".hermes").write({"config.yaml": config, "memories/MEMORY.md": "A."})
    snapshot = WorkingSnapshot(repo.open())
    workspace = Layout(snapshot, read_config(snapshot)).workspace(".")
    assert [cap_of(snapshot, workspace, name).size for name in ("MEMORY.md", "USER.md")] == caps


def test_what_hermes_imported_is_no_workspace(repo):
    old = "migration/openclaw/20260302T101500"
    copies = [f"{old}/archive/workspace/memory/2026-03-01.md", f"{old}/backups/.hermes/memories/MEMORY.md"]
    repo.stage(dict.fromkeys(["memories/MEMORY.md", "migration/openclaw/MEMORY.md", *copies], "A."))
    assert [root for root, _, _ in found(repo)] == [".", "migration/openclaw"]


@pytest.mark.parametrize(
    ("start", "unseen"),
    [
        ("", range(0)),
        ("---\nname: index\n---\n\n", range(0)),
        ("<!--\nold\n\nlayout\n-->\n", range(0)),
        (f"<!-- {'a' * 30_000} -->\n", range(0)),
        ("# Index\n<!--\nold\n-->\n", range(204, 205)),
        ("- A. <!-- inline -->\n", range(201, 202)),
        ("```\n<!-- code -->\n```\n", range(201, 204)),
        ("<!-- never closed\n", range(201, 202)),
    ],
    ids=range(8),
)
def test_claude_code_does_not_count_front_matter_or_block_comments(start, unseen):
    cap = Settings("claude-code").profile.caps["MEMORY.md"]
    assert measure(start + "- A shelf.\n" * 200, cap).unseen == unseen


@pytest.mark.parametrize(
    ("files", "size"),
    [
        ({}, None),
        ({".nightkeep.yaml": "load_cap: 900\n"}, 900),
        ({".nightkeep.yaml": "agent: openclaw\n"}, 20_000),
        ({"SOUL.md": ""}, 20_000),
    ],
)
def test_an_unknown_layout_has_no_other_agents_cap(repo, files, size):
    repo.stage({"MEMORY.md": "- A.\n", **files})
    snapshot = WorkingSnapshot(repo.open())
    assert cap_of(snapshot, Layout(snapshot, read_config(snapshot)).workspace(".")).size == size
    assert ("has no cap until" in repo.nightkeep("init").out) == (size is None)
    (health,) = repo.nightkeep("status", "--format=json").json["workspaces"]
    name, title = ("openclaw", "OpenClaw") if size == 20_000 else ("unknown", "unknown")
    assert health["agent"] == name
    assert f"Agent   {title}" in repo.nightkeep("status").out


@pytest.mark.parametrize("options", [(), ("--agent", "hermes"), ("--git-init",)])
def test_init_fails_where_it_guards_nothing(repo, options):
    repo.commit({"notes/facts.md": "- A.\n"})
    (repo.path / ".serena/memories").mkdir(parents=True)
    assert repo.nightkeep("init", *options).gave(1, "nothing is guarded yet")
    repo.write({".nightkeep.yaml": "protect: [notes/facts.md]\n"})
    assert repo.nightkeep("init").code == 0
