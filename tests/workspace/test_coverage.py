import os
import re
import shlex

import pytest

from nightkeep.workspace.coverage import gaps
from support import Sandbox

MEMORY, NOTE = "- The kiln is on circuit 4.\n", "memory/2026-03-02.md"


def found(repo):
    return {gap.path: gap.message for gap in gaps(repo.open())}


def follow_remedy(repo):
    for command in re.findall(r"`(git [^`]+)`", gaps(repo.open())[0].remedy):
        repo.run(*shlex.split(command))


def test_an_ordinary_workspace_has_none(repo):
    assert found(repo) == {}
    memory = "- See [the project](a-project/README.md), and `venv/a.md`.\n"
    repo.commit({"MEMORY.md": memory, ".gitignore": "memory/.dreams/\nDREAMS.md\nvenv/\n*.json\n"})
    repo.write(
        dict.fromkeys([NOTE, "DREAMS.md", "memory/.dreams/a.md", "memory/state.json", "venv/a.md"], "- A.\n")
    )
    Sandbox.create(repo.path / "a-project").write({"README.md": "A project.\n"})
    (repo.path / "photos").symlink_to(repo.path.parent)
    assert found(repo) == {}


@pytest.mark.parametrize(
    ("ignored", "named"),
    [
        ("MEMORY.md", {"MEMORY.md", "agents/ops/MEMORY.md"}),
        ("memory/", {"memory"}),
        ("USER.md", {"USER.md"}),
        ("projects/", {"projects/kiln.md"}),
        ("agents/", {"agents/ops/MEMORY.md"}),
        (".*", {".nightkeep.yaml"}),
        ("/*\n!memory/\n!agents/\n!projects/\n!*.md", {".nightkeep.yaml"}),
    ],
)
def test_ignored_memory_is_named(repo, ignored, named):
    others = [NOTE, "memory/people.md", "USER.md", "projects/kiln.md", "agents/ops/MEMORY.md"]
    files = {
        "MEMORY.md": "- [Kiln](projects/kiln.md)\n",
        ".nightkeep.yaml": "",
        **dict.fromkeys(others, "- A.\n"),
    }
    repo.commit({**files, ".gitignore": ignored})
    assert found(repo).keys() == named
    repo.git("add", "-f", ".")
    assert found(repo) == {}


def test_what_is_excluded_is_no_gap(repo):
    repo.commit({"MEMORY.md": MEMORY, ".gitignore": "private/\n", "memory/private/a.md": "- A.\n"})
    assert "ignored" in found(repo)["memory/private/a.md"]
    repo.write({".nightkeep.yaml": "exclude: [memory/private/]\n"})
    assert found(repo) == {}


@pytest.mark.parametrize("is_added", [False, True], ids=["untracked", "as a gitlink"])
@pytest.mark.parametrize(
    ("folder", "path"),
    [("dev", "MEMORY.md"), ("team", "ops/MEMORY.md"), ("memory", "2026-03-02.md"), ("memory/wiki", "a.md")],
)
def test_a_nested_repository_is_named_until_it_is_set_up_itself(repo, folder, path, is_added):
    repo.commit({"MEMORY.md": MEMORY})
    nested = Sandbox.create(repo.path / folder)
    nested.commit({path: MEMORY})
    if is_added:
        repo.commit()
    assert found(repo) == {folder: "is a repository of its own, so no commit here holds its 1 memory file"}
    nested.write({".nightkeep.yaml": ""})
    assert found(repo) == {}


@pytest.mark.parametrize("switch", [("--detach",), ("-c", "nightkeep/dreams")])
def test_a_head_that_keeps_no_commit_is_named(repo, switch):
    repo.commit({"MEMORY.md": MEMORY})
    repo.git("switch", *switch)
    assert list(found(repo)) == ["HEAD"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_whose_changes_git_does_not_see(repo, flag):
    repo.commit({"MEMORY.md": MEMORY})
    repo.git("update-index", flag, "MEMORY.md")
    assert "never sees" in found(repo)["MEMORY.md"]
    follow_remedy(repo)
    assert found(repo) == {}


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("MEMORY.md", "MEMORY.md"),
        ("memory", "."),
        ("memory/daily", "."),
        ("USER.md", "gone.md"),
        ("ops", "."),
    ],
)
def test_a_link_that_leaves_the_repository(repo, tmp_path, link, target):
    outside = Sandbox(tmp_path / "outside")
    outside.write({"MEMORY.md": MEMORY})
    repo.write({"SOUL.md": "", "MEMORY.md" if link != "MEMORY.md" else NOTE: MEMORY})
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(outside.path / target)
    repo.commit()
    assert list(found(repo)) == [link] and "leaves the repository" in found(repo)[link]


def test_a_link_inside_the_repository_is_fine_once_committed(repo):
    repo.commit({"MEMORY.md": MEMORY, "vault/2026-03-02.md": "- A.\n"})
    (repo.path / "memory").symlink_to("vault")
    assert "not committed" in found(repo)["memory"]
    follow_remedy(repo)
    repo.git("commit", "-m", "Link")
    assert found(repo) == {}
    repo.write({".gitignore": "vault/\n", "vault/people.md": "- A.\n"})
    assert list(found(repo)) == ["vault/people.md"]


@pytest.mark.parametrize(
    ("config", "complaint"),
    [("protekt: a", "unknown key"), ("workspaces: [., agnets/*]", "no folder matches")],
)
def test_a_config_that_does_not_do_what_it_says(repo, config, complaint):
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": config})
    assert complaint in found(repo)[".nightkeep.yaml"]


def test_a_folder_that_cannot_be_read_matters_only_if_it_held_memory(repo, monkeypatch):
    repo.commit({"MEMORY.md": MEMORY, "ops/MEMORY.md": MEMORY, "volume/data": ""})
    scandir = os.scandir

    def guarded_scandir(path):  # mode bits do not stop root
        if path.endswith(("/ops", "/volume")):
            raise PermissionError(path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded_scandir)
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith(("/ops", "/volume")))
    assert list(found(repo)) == ["ops"]
