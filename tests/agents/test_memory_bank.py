import pytest

import nightkeep
from support import FACTS, bullets

BANK = {
    "memory-bank/decisionLog.md": f"# Decisions\n\n{bullets(FACTS[:6])}",
    "memory-bank/activeContext.md": f"# Active context\n\n{bullets(FACTS[6:11])}",
    ".serena/memories/style.md": f"# Style\n\n{bullets(FACTS[11:15])}",
}
PROJECT = {"README.md": "# Till\n", "CLAUDE.md": "- Run the tests.\n", "docs/usage.md": "Press Go.\n"}


@pytest.fixture
def project(repo):
    repo.commit(BANK | PROJECT)
    assert repo.nightkeep("init").gave(0, "a memory bank")
    repo.commit()
    return repo


@pytest.mark.parametrize("path", BANK)
def test_a_wipe_is_refused_and_restored(project, path):
    project.stage({path: ""})
    assert project.nightkeep("check").gave(1, path)
    assert project.nightkeep("restore").code == 0
    assert project.read(path) == BANK[path]


def test_the_active_context_may_be_written_afresh(project):
    project.stage({"memory-bank/activeContext.md": f"# Active context\n\n{bullets(FACTS[15:])}"})
    assert project.nightkeep("check").code == 0


def test_the_projects_own_files_are_left_alone(project):
    assert {file.path for file in nightkeep.open(project.path).files()} == {*BANK, "CLAUDE.md"}
    project.write({"README.md": "Half a thought", "memory-bank/progress.md": "- The till opens.\n"})
    assert project.nightkeep("backup").code == 0
    assert project.git("diff", "--name-only", "HEAD") == "README.md"
    assert "decisionLog.md" in project.nightkeep("search", "Millbrook").out
    assert project.nightkeep("status", "--strict").code == 0


def test_a_bank_beside_another_agents_memory_is_guarded_too(repo):
    repo.commit({**BANK, ".claude/memory/MEMORY.md": "- A.\n"})
    memory = nightkeep.open(repo.path)
    assert [workspace.agent for workspace in memory.status().workspaces] == ["claude-code"]
    assert {file.path for file in memory.files()} > set(BANK)


def test_a_package_of_that_name_is_no_bank(repo):
    repo.commit({"memory-bank/README.md": "# A server\n"})
    assert repo.nightkeep("status").gave(2, "found no workspace")
