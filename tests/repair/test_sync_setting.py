"""`init --sync`: every backup pushes, the agent never waits for it, and only memory moves."""

import time

import pytest
import time_machine

from nightkeep.status.watch import back_up_after_turn
from support import FACTS, TOKEN, Sandbox, bullets

BRIEF = "memory-bank/projectbrief.md"


@pytest.fixture
def remote(tmp_path):
    return Sandbox.create(tmp_path / "remote.git", "--bare")


@pytest.fixture
def product(repo, remote):
    repo.commit({BRIEF: bullets(FACTS[:5]), "main.py": "print(1)\n"})
    repo.git("remote", "add", "origin", str(remote.path))
    repo.git("push", "-qu", "origin", "main")
    assert repo.nightkeep("init", "--sync").gave(0, "Sync is on")
    repo.append(BRIEF, "- The van is blue.\n")
    return repo


def is_level(repo, remote):
    return repo.git("rev-parse", "HEAD") == remote.git("rev-parse", "main")


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def test_it_needs_a_remote(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    assert repo.nightkeep("init", "--sync").gave(2, "no remote")


def test_a_plain_backup_pushes_until_it_is_turned_off(product, remote):
    assert (product.nightkeep("backup").code, is_level(product, remote)) == (0, True)
    product.nightkeep("init", "--no-sync")
    product.append(BRIEF, "- Tea is at four.\n")
    assert (product.nightkeep("backup").code, is_level(product, remote)) == (0, False)


def test_the_agent_does_not_wait_for_the_push(product, remote):
    remote.write({"hooks/pre-receive": "#!/bin/sh\nuntil [ -e go ]; do sleep 0.1; done\n"})
    (remote.path / "hooks/pre-receive").chmod(0o755)
    try:
        assert back_up_after_turn(product.open()).commit
        assert not is_level(product, remote)
    finally:
        remote.write({"go": ""})
    assert eventually(lambda: is_level(product, remote))


@pytest.mark.parametrize(
    "commits",
    [
        [{"main.py": "print(2)\n"}],
        [{"README.md": "Not ready.\n"}],
        [{"main.py": None}],
        [{"draft.py": "1\n"}, {"draft.py": None}],
    ],
)
def test_a_commit_with_anything_else_is_never_published(product, remote, commits):
    published = remote.git("rev-parse", "main")
    for files in commits:
        product.commit(files)
    assert product.nightkeep("backup").gave(0, "sync moves nothing but memory")
    with time_machine.travel(time.time() + 4 * 86_400):
        assert product.nightkeep("backup").gave(1, "sync moves nothing but memory")
    assert remote.git("rev-parse", "main") == published
    product.git("push", "-q")
    product.append(BRIEF, "- Tea is at four.\n")
    assert (product.nightkeep("backup").code, is_level(product, remote)) == (0, True)


@pytest.mark.parametrize(("path", "is_merged"), [("main.py", False), ("memory-bank/progress.md", True)])
def test_only_memory_is_brought_in(product, remote, tmp_path, path, is_merged):
    other = remote.clone(tmp_path / "other")
    other.commit({path: "- Theirs.\n"})
    other.git("push", "-q")
    assert product.nightkeep("backup").code == 0
    assert is_level(product, remote) == is_merged
    assert (product.read(path) == "- Theirs.\n") == is_merged


def test_a_push_that_failed_unseen_is_told_after_the_next_turn_once(product, remote, monkeypatch):
    product.commit({BRIEF: bullets([*FACTS[:5], f"The token is {TOKEN}"])})
    product.commit({BRIEF: bullets(FACTS[:5])})
    assert product.nightkeep("backup").code == 1
    monkeypatch.setattr("nightkeep.status.watch.start_in_background", lambda *_: None)
    told = [[each.is_new for each in back_up_after_turn(product.open()).concerns] for _ in range(2)]
    assert (told, is_level(product, remote)) == ([[True], [False]], False)


def test_a_local_branch_is_published_only_by_a_person(product, remote):
    product.git("checkout", "-qb", "private")
    assert product.nightkeep("backup").gave(0, "there is no origin/private")
    with time_machine.travel(time.time() + 4 * 86_400):
        assert product.nightkeep("backup").gave(1, "git push -u")
    assert remote.git("branch") == "* main"
    product.git("push", "-qu")
    product.append(BRIEF, "- Tea is at four.\n")
    assert product.nightkeep("backup").code == 0
    assert remote.git("rev-parse", "private") == product.git("rev-parse", "HEAD")


@pytest.mark.parametrize(("config", "is_pushed"), [("", False), ("agent: openclaw\n", True)])
def test_a_readme_is_memory_only_in_an_agents_own_folder(repo, remote, config, is_pushed):
    repo.commit({".nightkeep.yaml": config, "MEMORY.md": bullets(FACTS), "README.md": "A till.\n"})
    repo.git("remote", "add", "origin", str(remote.path))
    repo.git("push", "-qu", "origin", "main")
    repo.git("config", "nightkeep.sync", "true")
    repo.append("README.md", "Not announced yet.\n")
    assert (repo.nightkeep("backup").code, is_level(repo, remote)) == (0, is_pushed)
