import pytest

from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout
from support import Sandbox

WORKSPACES = [
    "MEMORY.md",
    "agents/ops/memory.md",
    "agents/test/MEMORY.md",
    "workspace-b/memory/2026-03-02-x.md",
]
OTHERS = [
    "skills/notes/assets/MEMORY.md",
    "tests/fixtures/a/MEMORY.md",
    "Templates/MEMORY.md",
    "docs/memory.md",
    "backups/monday/MEMORY.md",
    "memory/copies/MEMORY.md",
    "src/memory/alloc.md",
]


def layout(repo, kind):
    snapshot = kind(repo.open())
    return Layout(snapshot, read_config(snapshot))


@pytest.mark.parametrize("kind", [GitSnapshot.staged, WorkingSnapshot])
@pytest.mark.parametrize(
    ("config", "roots"),
    [
        ("", [".", "agents/ops", "agents/test", "workspace-b"]),
        ("workspaces: ['agents/*', docs]", ["agents/ops", "agents/test", "docs"]),
    ],
)
def test_workspaces(repo, kind, config, roots):
    repo.stage({".nightkeep.yaml": config, **dict.fromkeys(WORKSPACES + OTHERS, "- A.\n")})
    assert [workspace.root for workspace in layout(repo, kind).workspaces()] == roots


def test_a_repo_that_is_itself_a_backup_counts(repo):
    repo.commit({"backup/workspace/MEMORY.md": "- A.\n"})
    assert [workspace.root for workspace in layout(repo, GitSnapshot.head).workspaces()] == [
        "backup/workspace"
    ]


def test_roles_and_days(repo):
    expected = {
        "DREAMS.md": ("diary", None),
        "MEMORY.md": ("memory", None),
        "memory/.dreams/state.json": ("state", None),
        "memory/2026-03-02-0930.md": ("note", "2026-03-02"),
        "memory/2026-13-45.md": ("note", None),
        "memory/dreaming/rem/2026-03-02.md": ("report", "2026-03-02"),
        "memory/overflow/2026-03-02.md": ("overflow", "2026-03-02"),
        "memory/people.md": ("topic", None),
    }
    repo.commit(dict.fromkeys([*expected, "memory/state.json", "src/README.md"], "- A.\n"))
    files = layout(repo, GitSnapshot.head).all_files()
    assert {file.path: (file.role, file.day and str(file.day)) for file in files} == expected


def test_the_disk_is_not_read_beyond_the_repo(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/MEMORY.md").write_text("- Private.\n")
    repo.write({".gitignore": "build/\n", "build/MEMORY.md": "- A.\n"})
    Sandbox.create(repo.path / "nested").write({"MEMORY.md": "- A.\n"})
    (repo.path / "linked").symlink_to(tmp_path / "outside")
    (repo.path / "MEMORY.md").symlink_to(tmp_path / "outside/MEMORY.md")
    found = layout(repo, WorkingSnapshot)
    assert [workspace.root for workspace in found.workspaces()] == ["."]
    assert found.snapshot.read("MEMORY.md") is None
    assert found.snapshot.read("linked/MEMORY.md") is None
