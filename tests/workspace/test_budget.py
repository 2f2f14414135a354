import pytest

from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.config import Settings
from nightkeep.workspace.discovery import Workspace


def facts(count):
    """Lines of 100 characters."""
    return "".join(f"- Fact {number:04} ".ljust(99, "z") + "\n" for number in range(1, count + 1))


@pytest.mark.parametrize(
    ("text", "settings", "lost"),
    [
        ("a" * 20_000 + "\n\n", Settings(), range(0)),
        ("😀" * 10_001, Settings(), range(1, 2)),
        # OpenClaw 2026.9.6 keeps 14,917 and 4,972 characters of this file.
        (facts(300), Settings(), range(150, 252)),
        (facts(143), Settings(load_cap=12_000, load_head=0.7, load_tail=0.2), range(84, 121)),
        (facts(300), Settings(load_head=1, load_tail=0), range(199, 301)),
        ("- a\n" * 221, Settings(load_lines=200), range(201, 222)),
    ],
    ids=["fits", "emoji count twice", "middle", "older release", "head only", "line budget"],
)
def test_the_lines_that_are_cut(repo, text, settings, lost):
    assert measure(text, cap_of(WorkingSnapshot(repo.open()), Workspace(".", settings))).unseen == lost


def messages(repo, command):
    return [finding["message"] for finding in repo.nightkeep(command, "--format", "json").json["findings"]]


def test_check_warns_once_early_and_then_at_each_growth(repo):
    repo.commit({"MEMORY.md": facts(150), "SOUL.md": "- Be brief.\n"})
    for count, expected in [
        (170, ["nearly over"]),
        (180, []),
        (201, ["the agent n"]),
        (202, ["the agent n"]),
    ]:
        repo.stage({"MEMORY.md": facts(count)})
        assert [message[:11] for message in messages(repo, "check")] == expected
        repo.commit()
    repo.stage({"MEMORY.md": facts(202).removesuffix("\n")})
    assert messages(repo, "check") == []


def test_lint_names_the_entries_that_are_never_seen(repo):
    repo.write({"MEMORY.md": facts(300), "SOUL.md": "- Be brief.\n"})
    outcome = repo.nightkeep("lint")
    assert outcome.code == 0
    assert "never sees lines 150-251" in outcome.out
    assert "Fact 0150" in outcome.out


def test_files_loaded_first_use_up_the_total(repo):
    repo.write({"MEMORY.md": facts(150)})
    assert messages(repo, "lint") == []
    repo.write(
        {
            "AGENTS.md": "a" * 30_000,
            "SOUL.md": "a" * 20_000,
            "USER.md": "a" * 5_700,
            "IDENTITY.md": "a" * 6_000,
        }
    )
    assert "against a cap of 10,000" in messages(repo, "lint")[0]


@pytest.mark.parametrize(
    ("agent", "path", "text", "message"),
    [
        ("claude-code", "MEMORY.md", "- a\n" * 159, None),
        (
            "claude-code",
            "MEMORY.md",
            "- a\n" * 221,
            "never sees lines 201-221: 221 lines against a cap of 200",
        ),
        (
            "claude-code",
            "MEMORY.md",
            f"- {'窑' * 99}\n" * 90,
            "lines 84-90: 26,999 bytes against a cap of 25,000",
        ),
        ("hermes", "memories/MEMORY.md", "🌙" * 2_201, "can save nothing more in it: 2,201 characters"),
        ("hermes", "memories/USER.md", "a" * 1_375, None),
        ("hermes", "memories/USER.md", "a" * 1_376, "1,376 characters against a cap of 1,375"),
        ("openclaw", "USER.md", facts(41), "4,099 characters against a cap of 4,000"),
        ("nanobot", "memory/MEMORY.md", facts(300), None),
    ],
    ids=range(8),
)
def test_each_agents_caps(repo, agent, path, text, message):
    repo.write({".nightkeep.yaml": f"agent: {agent}\n", path: text})
    findings = repo.nightkeep("lint", "--format", "json").json["findings"]
    found = [message in f["message"] for f in findings if f["rule"] == "memory-over-budget"]
    assert found == ([True] if message else [])
