"""In an agent's home folder, git is given memory and nothing else."""

import re

import pytest

from support import Sandbox

INDEX, FACT = "- [Ovens](ovens.md)\n", "- Rye sells best.\n"
PRIVATE = ["login.json", ".env", "cache/a/b/creds.json", "logs/chat.md", "next-release.db"]
# For each folder: the agent, its memory now, its memory later, and more that is private.
HOMES = {
    ".claude": (
        "claude-code",
        {
            "CLAUDE.md": FACT,
            "projects/-srv-shop/memory/MEMORY.md": INDEX,
            "projects/-srv-shop/memory/ovens.md": FACT,
        },
        ["projects/-srv-new/memory/MEMORY.md", "agent-memory/reviewer/MEMORY.md"],
        [".credentials.json", "projects/-srv-shop/0001.jsonl", "projects/-srv-shop/0001/result.md"],
    ),
    "data/hermes": (
        "hermes",
        {"SOUL.md": FACT, "memories/MEMORY.md": "Rye sells best.\n§\nThe van is blue."},
        ["memories/USER.md", "profiles/work/memories/MEMORY.md"],
        ["whatsapp/session/creds.json", "profiles/work/auth.json", "memories/MEMORY.md.lock"],
    ),
    "data/openclaw": (
        "openclaw",
        {"workspace/MEMORY.md": "- See [the plan](plans/[v2]*.md).\n", "workspace/SOUL.md": FACT},
        ["workspace/memory/2026-03-02.md", "workspace-ops/MEMORY.md"],
        ["openclaw.json", "workspace/.env", "workspace/memory/.dreams/chat.md", "agents/main/auth.json"],
    ),
    ".nanobot": (
        "nanobot",
        {"workspace/memory/MEMORY.md": FACT, "workspace/SOUL.md": FACT},
        ["workspace/USER.md"],
        ["config.json", "workspace/memory/history.jsonl"],
    ),
    ".unknown-agent": (None, {"notes/MEMORY.md": FACT}, ["notes/memory/2026-03-02.md"], ["notes/token"]),
}
OWN = {".gitignore", ".nightkeep.yaml"}


def tracked(repo):
    return set(repo.git("ls-files", "-z").split("\0")) - {""} - OWN


@pytest.mark.parametrize("name", HOMES)
def test_git_add_takes_memory_alone_now_and_later(home, name):
    agent, memory, later, private = HOMES[name]
    folder = Sandbox(home / name)
    folder.write({**memory, **dict.fromkeys([*PRIVATE, *private], "private\n")})
    outcome = folder.nightkeep("init", "--git-init", *(["--agent", agent] if agent else []))
    assert (outcome.gave(0, "ignores everything in it except memory"), tracked(folder)) == (True, {*memory})
    folder.nightkeep("init")
    assert folder.git("status", "--short") == ""
    folder.write(dict.fromkeys(later, FACT))
    assert folder.nightkeep("backup").code == 0
    assert tracked(folder) == {*memory, *later}
    assert "Kept the block" in folder.nightkeep("uninstall").out
    folder.stage()
    assert tracked(folder) == {*memory, *later}


@pytest.mark.parametrize("where", [".claude/projects", ".claude/projects/-srv-shop", "linked", "chosen"])
def test_a_home_is_known_from_inside_through_a_link_and_by_its_variable(home, tmp_path, where):
    claude = home / ".claude" if where.startswith(".") else tmp_path / "data"
    Sandbox(claude).write({"projects/-srv-shop/memory/MEMORY.md": FACT, "projects/-srv-shop/1.jsonl": "chat"})
    if where == "linked":
        (home / ".claude").symlink_to(claude)
    folder = Sandbox(home / where if where.startswith(".") else claude)
    variables = {"CLAUDE_CONFIG_DIR": str(claude)} if where == "chosen" else {}
    assert folder.nightkeep("init", "--git-init", "--agent", "claude-code", env=variables).code == 0
    assert folder.nightkeep("init").code == 0
    folder.stage()
    assert [path.rpartition("/")[2] for path in tracked(folder)] == ["MEMORY.md"]


def test_a_workspace_inside_a_home_is_the_agents_to_fill(home):
    folder = Sandbox(home / ".openclaw/workspace")
    folder.write({"MEMORY.md": FACT, "skills/bake/run.sh": ""})
    folder.nightkeep("init", "--git-init")
    folder.stage()
    assert tracked(folder) == {"MEMORY.md", "skills/bake/run.sh"}


def test_init_mends_an_old_set_up_and_names_what_git_has(home):
    folder = Sandbox.create(home / "hermes")
    memory = HOMES["data/hermes"][1]
    folder.commit(
        {**memory, ".gitignore": "**/auth.json\n!/skills/\n", "slack.json": "{}", "skills/a/run.sh": ""}
    )
    folder.write({"new-login.json": "{}", "skills/b/run.sh": ""})
    said = folder.nightkeep("init").out
    assert "git already tracks files that are not memory: slack.json. " in said
    assert folder.run("sh", "-ec", re.search("To stop that: (.*)", said)[1]).code == 0
    assert "slack.json" not in folder.git("ls-tree", "HEAD")
    folder.stage()
    assert (tracked(folder), folder.read("slack.json")) == (
        {*memory, "skills/a/run.sh", "skills/b/run.sh"},
        "{}",
    )


def test_memory_that_the_block_hides_is_named_and_init_lets_it_in(home):
    folder = Sandbox(home / ".openclaw")
    folder.write({"workspace/MEMORY.md": FACT})
    folder.nightkeep("init", "--git-init")
    folder.write({"workspace/MEMORY.md": FACT + "- [Plan](plans/may.md)\n", "workspace/plans/may.md": FACT})
    folder.write({"team [b]/MEMORY.md": FACT, "workspace/plans/keys.txt": "private"})
    assert folder.nightkeep("backup").gave(1, "is ignored by git")
    assert (folder.nightkeep("init").code, folder.nightkeep("backup").code) == (0, 0)
    folder.stage()
    assert tracked(folder) == {"workspace/MEMORY.md", "workspace/plans/may.md", "team [b]/MEMORY.md"}


def test_a_home_inside_a_repository_hides_nothing_outside_it(repo):
    repo.write(
        {"bots/hermes/memories/MEMORY.md": "A.\n§\nB.", "bots/hermes/auth.json": "", "bots/run.sh": ""}
    )
    repo.nightkeep("init")
    repo.stage()
    assert tracked(repo) == {"bots/hermes/memories/MEMORY.md", "bots/run.sh"}


@pytest.mark.parametrize("memory", ["MEMORY.md", "workspace/MEMORY.md", ".claude/memory/MEMORY.md"])
def test_a_workspace_or_a_product_is_no_home(repo, memory):
    files = {
        memory: FACT,
        "config.json": "",
        "settings.json": "",
        "projects/app.py": "",
        "workspace/a.py": "",
    }
    repo.write(files)
    repo.nightkeep("init", "--git-init")
    repo.stage()
    assert tracked(repo) == {*files}
