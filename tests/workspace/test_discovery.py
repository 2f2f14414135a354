import pytest

from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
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


def roles(repo, kind=GitSnapshot.staged):
    found = layout(repo, kind)
    files = found.all_files()
    assert [found.locate(file.path) for file in files] == files
    return {file.path: file.role for file in files}


@pytest.mark.parametrize(
    "name",
    [
        "daily/2026/2026-03-14-trip.md",
        "2026_03_14.md",
        "2026.3.14.md",
        "20260314.md",
        "2026年3月14日.md",
        "14-03-2026.md",
        "03-14-2026.md",
        "14 March 2026.md",
        "14. März 2026.md",
        "14 марта 2026.md",
        "March 14th, 2026.md",
        "2026-Mar-14.md",
        "2026/03/14.md",
        "2026-03/14.md",
        "2026/03-14.md",
        "daily-2026-03-14.MD",
    ],
)
def test_notes_in_any_spelling(repo, name):
    repo.write({f"memory/{name}": "- A.\n"})
    [file] = layout(repo, WorkingSnapshot).all_files()
    assert (file.role, str(file.day)) == ("note", "2026-03-14")


@pytest.mark.parametrize("name", ["report-2026-03-14.md", "2026-03.md", "2026-03-14/plan.md", "202603141.md"])
def test_a_date_somewhere_in_a_path_makes_no_note(repo, name):
    repo.stage({"MEMORY.md": "", f"memory/{name}": "- A.\n"})
    assert roles(repo)[f"memory/{name}"] == "topic"


@pytest.mark.parametrize("kind", [GitSnapshot.staged, WorkingSnapshot])
def test_what_memory_md_points_to(repo, kind):
    expected = {
        "SOUL.md": "loaded",
        "users/ines/USER.md": "loaded",
        "HEARTBEAT.md": "scratch",
        "README.md": "scratch",
        "projects/the kiln.md": "linked",
        "projects/van.md": "topic",
        "memory/people/Ines.md": "linked",
        "memory/MEMORY-archive.md": "archive",
        "memory/2026-03-02.md": "note",
    }
    memory = """
- [Kiln](projects/the%20kiln.md#wiring), see `projects/van.md` and [[Ines|her page]].
- [Day](memory/2026-03-02.md) [Beat](HEARTBEAT.md) [Code](src/app.py) [Skill](skills/a/SKILL.md)
- [Theirs](agents/ops/plans/a.md) [Web](https://example.com/other/a.md) [Out](../a.md)
"""
    others = ["src/app.py", "skills/a/SKILL.md", "agents/ops/plans/a.md", "other/a.md", "shared/team.md"]
    theirs = {"agents/ops/MEMORY.md": "- [Team](../../shared/team.md)\n"}
    repo.stage({"MEMORY.md": memory, **theirs, **dict.fromkeys([*expected, *others], "- A.\n")})
    expected |= {"MEMORY.md": "memory", "agents/ops/MEMORY.md": "memory", "shared/team.md": "linked"}
    assert roles(repo, kind) == expected


@pytest.mark.parametrize("kind", [GitSnapshot.staged, GitSnapshot.head, WorkingSnapshot])
@pytest.mark.parametrize(
    ("links", "expected"),
    [
        (
            {"MEMORY.md": "vault/long.md", "memory": "vault"},
            {"vault/long.md": "memory", "vault/2026-03-02.md": "note"},
        ),
        ({"MEMORY.md": "memory/MEMORY.md"}, {"memory/MEMORY.md": "memory"}),
        ({"MEMORY.md": "a.md", "a.md": "docs/b.md"}, {"docs/b.md": "memory"}),
        (
            {"ops/memory/daily": "../../days", "ops/USER.md": "../docs/me.md"},
            {"ops/MEMORY.md": "memory", "days/2026-03-02.md": "note", "docs/me.md": "loaded"},
        ),
        ({"memory/loop": "..", "memory/ring": "ring"}, {"MEMORY.md": "memory"}),
    ],
    ids=["file and folder", "into memory/", "a chain", "out of the workspace", "rings"],
)
def test_the_real_path_has_the_role_of_a_link(repo, kind, links, expected):
    repo.write(dict.fromkeys(expected, "- A.\n"))
    for link, target in links.items():
        (repo.path / link).parent.mkdir(exist_ok=True)
        (repo.path / link).symlink_to(target)
    repo.commit() if kind == GitSnapshot.head else repo.stage()
    assert roles(repo, kind) == expected
    found = layout(repo, kind)
    [workspace] = found.workspaces()
    assert expected[workspace.memory_path(found.snapshot)] == "memory"
    assert found.snapshot.read(f"{workspace.root}/MEMORY.md".removeprefix("./")) == b"- A.\n"


def test_protect_needs_no_memory_md(repo):
    files = dict.fromkeys(["README.md", "bank/progress.md", "ops/MEMORY.md", "ops/USER.md"], "- A.\n")
    repo.stage({**files, ".nightkeep.yaml": "protect: ['*USER.md']"})
    assert [workspace.root for workspace in layout(repo, GitSnapshot.staged).workspaces()] == ["ops"]
    repo.stage({".nightkeep.yaml": "protect: [bank/*.md]\nexclude: [ops]"})
    assert roles(repo) == {"bank/progress.md": "protected"}


def test_a_link_deep_into_another_repository_makes_nothing_there_memory(repo):
    Sandbox.create(repo.path / "project").write({"docs/plan.md": "- Glaze first.\n"})
    repo.write({"MEMORY.md": "- See [the plan](project/docs/plan.md).\n"})
    assert [file.path for file in layout(repo, WorkingSnapshot).all_files()] == ["MEMORY.md"]
