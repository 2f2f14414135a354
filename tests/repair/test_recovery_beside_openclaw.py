import pytest
from openclaw_fixture import OpenClaw

MEMORY = "".join(f"- The {thing} is kept in the cellar.\n" for thing in ("rye", "salt", "oil", "yeast"))
TWICE = MEMORY + "- The rye is kept in the cellar.\n"


@pytest.fixture
def agent(repo):
    agent = OpenClaw(repo.path)
    agent.agent_writes("MEMORY.md", TWICE)
    repo.commit()
    return agent


def test_restore_is_handed_to_the_agent_unless_forced(repo, agent):
    agent.agent_writes("MEMORY.md", "- New.\n")
    outcome = repo.nightkeep("restore")
    assert (outcome.code, repo.read("MEMORY.md")) == (1, "- New.\n")
    assert "+- The salt is kept in the cellar." in outcome.out
    assert "salt" in repo.nightkeep("restore", "--format", "json").json["restored"][0]["hand_over"]
    assert repo.nightkeep("restore", "--force").code == 0
    assert repo.read("MEMORY.md") == TWICE + "- New.\n"


def test_a_rewrite_is_recorded_first_and_the_agent_makes_the_edit(repo, agent):
    outcome = repo.nightkeep("rewrite", "--tidy", "--yes", "-m", "Said twice")
    assert (outcome.code, repo.read("MEMORY.md")) == (1, TWICE)
    assert "-- The rye is kept in the cellar." in outcome.out
    agent.agent_writes("MEMORY.md", MEMORY)
    repo.stage()
    assert repo.findings("check") == []
    assert agent.loads("MEMORY.md")


def test_an_edit_made_by_hand_gets_a_word_about_trust(repo, agent):
    repo.write({"MEMORY.md": MEMORY})
    assert "stop trusting" in repo.nightkeep("rewrite", "--yes", "-m", "Said twice").out


def test_backup_leaves_the_agents_trust_alone(repo, agent):
    agent.agent_writes("MEMORY.md", "- New.\n")
    assert repo.nightkeep("backup").code == 1
    agent.agent_appends("MEMORY.md", "- Newer.\n")
    assert repo.nightkeep("backup").code == 1
    assert repo.git("show", "HEAD:MEMORY.md") == TWICE + "- New.\n- Newer."
    assert agent.loads("MEMORY.md")
