from datetime import date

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


@pytest.mark.parametrize("command", [("propose", "memory-bank/activeContext.md:3"), ("trim", "--yes")])
def test_what_needs_a_memory_md_is_refused(project, command):
    assert project.nightkeep(*command).gave(1, "a memory bank has no MEMORY.md")
    assert project.git("branch", "--list", "nightkeep/*") == ""


def test_a_fact_that_was_queued_under_another_agent_is_not_accepted(repo):
    repo.commit({**BANK, ".nightkeep.yaml": "agent: openclaw\n"})
    assert repo.nightkeep("propose", "memory-bank/activeContext.md:3").code == 0
    repo.commit({".nightkeep.yaml": "agent: memory-bank\n"})
    assert repo.nightkeep("accept", "--all").gave(1, "a memory bank has no MEMORY.md")
    assert not (repo.path / "MEMORY.md").exists()


@pytest.mark.parametrize(("own", "kinds"), [({}, ["retire"]), ({"MEMORY.md": "- A.\n"}, ["add", "retire"])])
def test_dream_tidies_a_bank_and_adds_only_to_a_memory_md_that_is_there(project, own, kinds):
    note = {f"memory/{date.today()}.md": "- Never use the blue crates for bread, because they held onions.\n"}
    project.commit({"memory-bank/systemPatterns.md": bullets([*FACTS[15:], FACTS[15]]), **note, **own})
    memory = nightkeep.open(project.path)
    assert sorted(proposal.kind for proposal in memory.dream().proposals) == kinds
    memory.accept(everything=True)
    assert project.read("memory-bank/systemPatterns.md") == bullets(FACTS[15:])
    assert (project.path / "MEMORY.md").exists() == bool(own)


def test_deleting_the_bank_is_not_blamed_on_the_projects_own_files(repo):
    repo.commit({"memory-bank/progress.md": "- The till opens.\n", **PROJECT})
    repo.stage({"memory-bank/progress.md": None, "docs/usage.md": None, "till.js": "go();\n"})
    findings = nightkeep.open(repo.path).check(rules=["guard-weakened"]).findings
    assert [finding.path for finding in findings] == ["memory-bank/progress.md"]
