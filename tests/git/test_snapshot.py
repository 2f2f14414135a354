from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot


def test_names_backwards_are_the_same_in_a_commit_in_the_index_and_on_disk(repo):
    repo.commit({f"memory/{name}": "- a\n" for name in ("2026-03-01.md", "2026-03-02.md", "old/a.md")})
    repo.stage({"memory/2026-03-01.md": None, "memory/2026-03-03.md": "- b\n"})
    opened = repo.open()
    head = GitSnapshot.head(opened)
    assert list(head.names_backwards("memory")) == ["old", "2026-03-02.md", "2026-03-01.md"]
    assert list(head.names_backwards("missing")) == []
    for side in (GitSnapshot.staged(opened), WorkingSnapshot(opened)):
        assert list(side.names_backwards("memory")) == ["old", "2026-03-03.md", "2026-03-02.md"]
