import shutil

import pytest

from support import FACTS, Sandbox, bullets

SUMMARY = f"v1\n\n## User preferences\n\n{bullets(FACTS[:8])}"
LESSONS = bullets(f"Screen {n} showed an old total until cache {n} was cleared." for n in range(500))
ROLLOUT = "rollout_summaries/2026-03-02T10-00-00-till.md"
FILES = {
    "MEMORY.md": bullets(FACTS[8:14]),
    "memory_summary.md": SUMMARY,
    "raw_memories.md": bullets(FACTS[14:17]),
    ROLLOUT: bullets(FACTS[17:]),
}


def reset_baseline(memories):
    """What Codex does after each consolidation."""
    shutil.rmtree(memories.path / ".git", ignore_errors=True)
    memories.git("init", "--quiet")
    memories.commit(message="Initialize Codex git baseline")


@pytest.fixture
def memories(home):
    (home / ".codex/memories").mkdir(parents=True)
    (home / ".codex/auth.json").write_text("{}")
    folder = Sandbox(home / ".codex/memories")
    folder.write(FILES)
    return folder


@pytest.mark.parametrize("folder", ["", "memories/"])
def test_only_the_summary_has_a_cap(repo, folder):
    repo.commit({folder + name: text for name, text in {**FILES, "MEMORY.md": LESSONS}.items()})
    assert "never sees" not in repo.nightkeep("lint").out
    repo.write({f"{folder}memory_summary.md": "v1\n" + "a" * 9_998})
    assert "10,001 bytes against a cap of 10,000" in repo.nightkeep("lint").out


def test_history_outlives_codexs_own_repository(memories):
    reset_baseline(memories)
    codex = Sandbox(memories.path.parent)
    assert codex.nightkeep("init", "--git-init").gave(0, "Codex")
    assert set(codex.git("ls-files").split()) == {
        ".gitignore",
        ".nightkeep.yaml",
        *(f"memories/{name}" for name in FILES),
    }
    assert "memory_summary.md" in codex.nightkeep("search", "Millbrook").out

    (memories.path / ROLLOUT).unlink()
    memories.write({"raw_memories.md": "No raw memories yet.\n", "rollout_summaries/new.md": "- Done.\n"})
    reset_baseline(memories)
    assert codex.nightkeep("backup").code == 0
    assert codex.git("status", "--porcelain") == ""

    memories.write({"memory_summary.md": ""})
    reset_baseline(memories)
    assert codex.nightkeep("backup").gave(1, "memory_summary.md")
    assert codex.nightkeep("restore").code == 0
    assert memories.read("memory_summary.md") == SUMMARY


def test_init_refuses_the_repository_that_codex_deletes(memories):
    reset_baseline(memories)
    assert memories.nightkeep("init").gave(2, ".codex init --git-init")
    assert memories.git("status", "--porcelain") == ""


def test_a_new_repository_goes_above_the_memory_folder(memories):
    assert memories.nightkeep("init", "--git-init").code == 0
    assert (memories.path.parent / ".git").exists() and not (memories.path / ".git").exists()
