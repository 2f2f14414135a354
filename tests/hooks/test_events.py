"""Pushes, patches and rebases that git or the pre-commit framework report in unusual ways."""

import sys

import pytest

from support import NIGHTKEEP, Sandbox

MEMORY = "- Rye sells best.\n- The van is blue.\n"
SPELT = "- Spelt is dear.\n"
ENTRY = (
    f"{{id: a, name: a, entry: {NIGHTKEEP} check, language: system, always_run: true, pass_filenames: false}}"
)


def set_up(repo, how):
    repo.commit({"MEMORY.md": MEMORY})
    if how == "published hook":
        repo.write({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{ENTRY}]}}]\n"})
        repo.run(sys.executable, "-m", "pre_commit", "install", "--hook-type=pre-push")
    else:
        assert repo.nightkeep(*how.split()).code == 0
    repo.commit()
    server = Sandbox.create(repo.path.parent / "server", "--bare")
    repo.git("remote", "add", "origin", str(server.path))
    repo.git("push", "-q", "--no-verify", "origin", "main")
    return server


@pytest.mark.parametrize(
    ("how", "has_own_commit"),
    [("init --pre-commit", True), ("init --pre-commit", False), ("published hook", True)],
)
def test_a_force_push_over_a_tip_that_was_never_fetched(repo, tmp_path, how, has_own_commit):
    server = set_up(repo, how)
    other = server.clone(tmp_path / "other")
    theirs = other.commit({"MEMORY.md": MEMORY + SPELT})
    other.git("push")
    if has_own_commit:
        repo.commit({"other.txt": "x"})
    assert "git fetch origin" in repo.run("git", "push", "--force", "origin", "main").text
    repo.git("fetch")
    assert "Spelt is dear." in repo.run("git", "push", "--force", "origin", "main").text
    assert server.git("rev-parse", "main") == theirs


@pytest.mark.parametrize("how", ["init", "init --pre-commit", "published hook"])
def test_a_tag_may_move_back_but_not_onto_a_wipe(repo, how):
    server = set_up(repo, how)
    start = repo.git("rev-parse", "HEAD")
    repo.commit({"MEMORY.md": MEMORY + SPELT})
    repo.git("push", "--no-verify", "origin", "main", "main:refs/tags/v1")
    repo.git("push", "--force", "origin", f"{start}:refs/tags/v1")
    repo.commit({"MEMORY.md": "- Gone.\n"})
    assert "error[memory-append-only]" in repo.run("git", "push", "-f", "origin", "main:refs/tags/v1").text
    assert server.git("rev-parse", "v1") == start


@pytest.mark.parametrize("how", ["init", "init --pre-commit"])
@pytest.mark.parametrize(("text", "is_applied"), [("- Gone.\n", False), (MEMORY + SPELT, True)])
def test_a_mailed_patch_is_checked(repo, how, text, is_applied):
    set_up(repo, how)
    repo.commit({"MEMORY.md": text})
    patch = repo.run("git", "format-patch", "--stdout", "-1").out
    repo.git("reset", "-q", "--hard", "HEAD~1")
    outcome = repo.run("git", "am", stdin=patch)
    assert ("error[memory-append-only]" in outcome.text) != is_applied
    assert repo.run("git", "show", "HEAD:MEMORY.md").out == (text if is_applied else MEMORY)


@pytest.mark.parametrize(
    ("arguments", "todo", "warnings"),
    [
        ("-i HEAD~2", "2s/pick/drop/", 1),
        ("-i HEAD~2", "2d", 1),
        ("-i HEAD~1", "1s/pick/d/", 1),
        ("-i HEAD~2", "2s/.*/exec true/", 1),
        ("-i HEAD~2", "1s/pick/reword/;2d", 1),
        ("--onto HEAD~1 HEAD", "", 1),
        ("-i HEAD~2", "1d", 0),
        ("-i HEAD~2", "s/x/x/", 0),
        ("--apply --onto HEAD~2 HEAD~1", "", 0),
    ],
)
def test_a_rebase_that_drops_the_last_commit_warns_once(repo, arguments, todo, warnings):
    set_up(repo, "init")
    repo.commit({"other.txt": "x"})
    repo.commit({"MEMORY.md": MEMORY + SPELT})
    editors = {"GIT_SEQUENCE_EDITOR": f"sed -i.bak '{todo}'", "GIT_EDITOR": "true"}
    outcome = repo.run("git", "rebase", *arguments.split(), env=editors)
    assert (outcome.code, outcome.err.count("error[memory-append-only]")) == (0, warnings), outcome.text


def test_switching_to_an_older_branch_says_nothing(repo):
    set_up(repo, "init")
    repo.commit({"MEMORY.md": MEMORY + SPELT})
    assert repo.run("git", "switch", "-qc", "older", "HEAD~1") == (0, "", "")
