from nightkeep.git.snapshot import EMPTY_TREE, GitSnapshot, WorkingSnapshot


def test_names_backwards_are_the_same_in_a_commit_in_the_index_and_on_disk(repo):
    repo.commit({f"memory/{name}": "- a\n" for name in ("2026-03-01.md", "2026-03-02.md", "old/a.md")})
    repo.stage({"memory/2026-03-01.md": None, "memory/2026-03-03.md": "- b\n"})
    opened = repo.open()
    head = GitSnapshot.head(opened)
    assert list(head.names_backwards("memory")) == ["old", "2026-03-02.md", "2026-03-01.md"]
    assert list(head.names_backwards("missing")) == []
    for side in (GitSnapshot.staged(opened), WorkingSnapshot(opened)):
        assert list(side.names_backwards("memory")) == ["old", "2026-03-03.md", "2026-03-02.md"]


def test_the_paths_between_two_commits_are_those_that_git_lists(repo):
    same = {"same/deep/a.md": "- a\n", "memory/same.md": "- a\n"}
    repo.commit({**same, "gone/deep/a b.md": "- a\n", "swap": "file\n", "run": "x\n", "memory/a.md": "- a\n"})
    repo.commit({"gone/deep/a b.md": None, "swap": None})
    (repo.path / "run").chmod(0o755)
    repo.commit({"swap/now a folder.md": "- b\n", "memory/a.md": "- b\n", "memory/麦\n.md": "- c\n"})
    opened = repo.open()
    old, new = GitSnapshot.at(opened, "HEAD~2"), GitSnapshot.head(opened)
    listed = sorted(opened.git_fields("diff", "-z", "--name-only", "--no-renames", "HEAD~2", "HEAD"))
    assert len(listed) == 6
    assert new.paths_changed_from(old) == old.paths_changed_from(new) == listed


def test_a_commit_whose_empty_tree_is_not_stored_can_be_checked(repo):
    repo.git("reset", "--quiet", repo.git("commit-tree", "-m", "Start", EMPTY_TREE).strip())
    repo.stage({"MEMORY.md": "- Rye sells best.\n", "plans.md": "- Bake more.\n"})
    assert repo.nightkeep("check").gave(0, "no findings")
