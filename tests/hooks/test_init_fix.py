"""Hooks that fix by themselves, and the trial that suggests them."""

from datetime import date

import pytest

from nightkeep.hooks.install import steps
from support import RESIDUE, TOKEN

MEMORY = "- Rye sells best.\n- The van is blue.\n"
NOTE = f"memory/{date.today()}.md"
LONG = "".join(f"- Delivered order {number}.\n" for number in range(60))


def set_up(repo, options):
    repo.commit({"MEMORY.md": MEMORY, NOTE: "- Opened.\n"})
    assert repo.nightkeep("init", *options.split()).code == 0
    repo.commit()


@pytest.mark.parametrize("options", ["--fix", "--fix --pre-commit"])
@pytest.mark.parametrize("way", ["", "-a", "MEMORY.md memory"])
def test_a_blind_commit_goes_through_and_a_wipe_does_not(repo, options, way):
    set_up(repo, options)
    repo.nightkeep("init")  # which keeps the choice
    (repo.write if way else repo.stage)(
        {"MEMORY.md": MEMORY.replace("blue", "red"), NOTE: "- Opened.\n" + RESIDUE}
    )
    repo.git("commit", "-m", "x", *way.split())
    assert (repo.git("status", "--porcelain"), "red" in repo.git("show", "HEAD:MEMORY.md")) == ("", True)
    assert "Candidate" not in repo.git("show", f"HEAD:{NOTE}")
    assert repo.findings("check", "--range", "HEAD~1..HEAD") == []
    (repo.write if way else repo.stage)({"MEMORY.md": ""})
    assert "error[memory-append-only]" in repo.run("git", "commit", "-m", "x", *way.split()).text


@pytest.mark.parametrize("options", ["--fix", "--fix --pre-commit"])
def test_no_fix_goes_back(repo, options):
    set_up(repo, options)
    repo.nightkeep("init", "--no-fix")
    repo.commit()
    repo.write({"MEMORY.md": MEMORY.replace("blue", "red")})
    assert "nightkeep check --fix" in repo.run("git", "commit", "-am", "x").text


@pytest.mark.parametrize("options", ["--fix", "--fix --pre-commit"])
def test_unstaged_lines_survive_a_fix(repo, options):
    set_up(repo, options)
    repo.stage({NOTE: "- Opened.\n" + LONG + RESIDUE})
    repo.append(NOTE, "\n## Later\n- Not staged yet.\n")
    repo.git("commit", "-m", "x")
    assert "- Not staged yet.\n" in repo.read(NOTE)
    assert "Not staged" not in repo.git("show", "HEAD")


def test_under_the_framework_a_merge_is_checked_and_not_fixed(repo):
    set_up(repo, "--fix --pre-commit")
    repo.git("switch", "-qc", "side")
    repo.commit({"MEMORY.md": MEMORY.replace("blue", "red")})
    repo.git("switch", "-q", "main")
    repo.commit({"other.txt": "x"})
    assert "error[memory-append-only]" in repo.run("git", "merge", "--no-edit", "side").text
    assert not (repo.path / ".nightkeep").exists()


@pytest.mark.parametrize("options", ["--fix", "--fix --pre-commit"])
def test_a_fix_that_a_merge_commit_would_leave_out_is_not_made(repo, options):
    set_up(repo, options)
    lines = LONG.splitlines(keepends=True)
    repo.git("switch", "-qc", "side")
    repo.commit({NOTE: "- Opened.\n" + "".join(lines[:30])})
    repo.git("switch", "-q", "main")
    repo.commit({NOTE: "- Opened.\n" + "".join(lines[30:])})
    if repo.run("git", "merge", "--no-edit", "side").code:
        repo.git("commit", "--no-edit")
    assert repo.git("status", "--porcelain") == ""
    assert repo.nightkeep("check", "--range", "HEAD~1..HEAD").code == 0


def tried(repo, *options):
    return repo.nightkeep("init", *options, "--format", "json").json["last_30_days"]


def test_the_last_30_days_are_tried(repo, monkeypatch):
    with monkeypatch.context() as long_ago:
        long_ago.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
        repo.commit({"MEMORY.md": "- Ancient.\n"})
        repo.commit({"MEMORY.md": MEMORY})
    repo.commit({"other.txt": "not memory"})
    repo.commit({NOTE: "- Opened.\n", "memory/.dreams/state.json": "{}"})
    repo.commit({NOTE: "- Opened.\n" + LONG})
    repo.commit({"MEMORY.md": MEMORY.replace("blue", "red")})
    secret = repo.commit({"memory/keys.md": f"- Token {TOKEN}\n"})
    wipe = repo.commit({"MEMORY.md": ""})
    expected = {
        "passed": 1,
        "fixable": 2,
        "need_a_person": [wipe, secret],
        "not_checked": 0,
        "suggested": "fix",
    }
    assert tried(repo) == tried(repo, "--strict") == expected
    text = repo.nightkeep("init").out
    assert all(words in text for words in ("Of 5 commits", wipe[:10], "`init --fix` fits"))
    monkeypatch.setattr(steps, "TRIAL_SECONDS", 0)
    assert (tried(repo)["not_checked"], tried(repo)["passed"]) == (6, 0)


def test_strict_fits_only_an_agent_that_has_long_made_no_edit(repo):
    assert tried(repo)["suggested"] == "plain"
    for count in range(11):
        repo.commit({"MEMORY.md": MEMORY + "".join(f"- Fact {'x' * size}.\n" for size in range(count))})
    assert tried(repo)["suggested"] == "strict"
    repo.write({"MEMORY.md": repo.read("MEMORY.md").replace("blue", "red")})
    assert repo.nightkeep("backup").code == 0
    assert tried(repo)["suggested"] == "fix"


def test_a_shallow_clone_is_tried_as_far_as_it_goes(repo, tmp_path):
    for text in ("", "- One.\n", "- One.\n- Two.\n"):
        repo.commit({"MEMORY.md": MEMORY + text})
    assert tried(repo.clone(tmp_path / "shallow", "--depth=2"))["passed"] == 1
