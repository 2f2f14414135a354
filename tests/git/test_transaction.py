import os

import pytest

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git import commits
from nightkeep.git.commits import RefMoved
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace import transaction as transaction_module
from nightkeep.workspace.ledger import LEDGER_PATH, Removal
from nightkeep.workspace.transaction import Transaction, catch_up_ledger
from support import Sandbox

REMOVAL = Removal("MEMORY.md", {"0" * 32: 0}, "no longer true")


def commit_files(repo, files, message, *, amend=False, parent="HEAD"):
    head = GitSnapshot.at(repo, parent) if repo.head else GitSnapshot.head(repo)
    with Transaction(head, amend=amend) as transaction:
        transaction.commit(message, files=files)
    return transaction.commits[0]


def remove_one(repo):
    def edit(old):
        return old.replace(b"- one\n", b"")

    with Transaction(GitSnapshot.head(repo.open())) as transaction:
        transaction.write(".", "MEMORY.md", edit)
        transaction.write(".", "archive.md", lambda _: b"- one\n")
        edits = {"MEMORY.md": edit, "archive.md": lambda _: b"- one\n"}
        transaction.commit("Remove one", edits=edits, records=[REMOVAL])


def test_commits_only_the_given_files(repo):
    repo.commit({"MEMORY.md": "- one\n", "old/only.md": "x\n", "staged.md": "a\n"})
    repo.stage({"staged.md": "b\n"})
    repo.write({"MEMORY.md": "- one\n- two\n", "a/b/new.md": "n\n", "old/only.md": None})

    files = {"MEMORY.md": b"- one\n- two\n", "a/b/new.md": b"n\n", "old/only.md": None}
    commit = commit_files(repo.open(), files, "Add two")

    assert repo.git("log", "-1", "--format=%H %s %an") == f"{commit} Add two Test Operator"
    assert repo.git("ls-tree", "-t", "-r", "--name-only", "HEAD").split() == [
        "MEMORY.md",
        "a",
        "a/b",
        "a/b/new.md",
        "staged.md",
    ]
    assert repo.git("diff-files") == ""
    assert repo.git("status", "--porcelain") == "M  staged.md"


def test_first_commit_without_an_identity(repo, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    commit_files(repo.open(), {"MEMORY.md": b"- one\n"}, "Start")
    assert repo.git("log", "--format=%an <%ce>", "main") == "nightkeep <nightkeep@localhost>"


@pytest.mark.parametrize("folder", ["with space", "new\nline", os.fsdecode(b"caf\xe9"), "*", "-x"])
def test_odd_names(repo, folder):
    repo.commit({f"{folder}/note.md": "x\n"})
    repo.write({f"{folder}/MEMORY.md": "- one\n"})
    commit_files(repo.open(), {f"{folder}/MEMORY.md": b"- one\n"}, "Add")
    assert repo.git("status", "--porcelain") == ""


def test_amend_keeps_the_author_and_the_parents(repo):
    first = repo.commit({"MEMORY.md": "- one\n"})
    repo.git("commit", "--allow-empty", "-m", "Typo", "--author=Agent <agent@example.com>")
    commit_files(repo.open(), {"MEMORY.md": b"- two\n"}, "Amended", amend=True)
    assert repo.git("log", "-1", "--format=%P %an %s") == f"{first} Agent Amended"


def test_nothing_to_amend(repo):
    with pytest.raises(NightkeepError, match="no commit to amend"):
        commit_files(repo.open(), {"MEMORY.md": b"- one\n"}, "Amend", amend=True)


def test_a_moved_head_is_left_alone(repo):
    first = repo.commit({"MEMORY.md": "- one\n"})
    second = repo.commit({"MEMORY.md": "- one\n- agent\n"})
    with pytest.raises(RefMoved):
        commit_files(repo.open(), {"MEMORY.md": b"- one\n- two\n"}, "Late", parent=first)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (second, "")


def test_a_commit_made_at_the_last_moment_is_kept(repo, monkeypatch):
    repo.commit({"MEMORY.md": "- one\n"})
    move_ref = commits.move_ref

    def agent_commits_first(*arguments):
        repo.commit({"MEMORY.md": "- one\n- agent\n"}, "Agent")
        move_ref(*arguments)

    monkeypatch.setattr(commits, "move_ref", agent_commits_first)
    with pytest.raises(RefMoved):
        commit_files(repo.open(), {"MEMORY.md": b"- one\n- two\n"}, "Late")
    assert (repo.git("log", "-1", "--format=%s"), repo.git("status", "--porcelain")) == ("Agent", "")


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_a_lock_left_by_git_changes_nothing(repo, monkeypatch, lock):
    head = repo.commit({"MEMORY.md": "- one\n"})
    repo.write({f".git/{lock}": ""})
    monkeypatch.setattr(commits, "INDEX_WAIT_SECONDS", 0.1)
    with pytest.raises(NightkeepError, match=lock):
        commit_files(repo.open(), {"MEMORY.md": b"- one\n- two\n"}, "Add")
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (head, "")


def test_refuses_during_a_merge(repo):
    repo.commit({"MEMORY.md": "- one\n"})
    repo.git("switch", "-c", "side")
    repo.commit({"other.md": "x\n"})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    with pytest.raises(Refusal, match="a merge is in progress"):
        commit_files(repo.open(), {"MEMORY.md": b"- two\n"}, "Add")


def test_runs_no_hook_and_keeps_the_mode(repo):
    repo.write({"MEMORY.md": "- one\n"})
    (repo.path / "MEMORY.md").chmod(0o755)
    repo.commit()
    for hook in ("pre-commit", "reference-transaction", "post-index-change"):
        repo.write({f".git/hooks/{hook}": "#!/bin/sh\ntouch ran\n"})
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    commit_files(repo.open(), {"MEMORY.md": b"- one\n- two\n"}, "Add")
    assert not (repo.path / "ran").exists()
    assert repo.git("ls-tree", "HEAD").startswith("100755")


def test_commits_on_a_linked_worktree_s_own_branch(repo, tmp_path):
    head = repo.commit({"MEMORY.md": "- one\n"})
    repo.git("worktree", "add", "-b", "side", str(tmp_path / "side"))
    commit = commit_files(Sandbox(tmp_path / "side").open(), {"MEMORY.md": b"- one\n- two\n"}, "Add")
    assert repo.git("rev-parse", "main", "side").split() == [head, commit]


@pytest.mark.parametrize("path", ["MEMORY.md", "MEMORY.md/inside"])
def test_never_replaces_a_link(repo, path):
    (repo.path / "MEMORY.md").symlink_to("shared.md")
    repo.commit({"shared.md": "- one\n"})
    with pytest.raises(Refusal, match="link"):
        commit_files(repo.open(), {path: b"- two\n"}, "Add")


@pytest.mark.parametrize(("clean", "complaint"), [(None, "not set up here"), ("false", "failed")])
def test_never_stores_plain_text_past_a_broken_filter(repo, clean, complaint):
    head = repo.commit({".gitattributes": "MEMORY.md filter=crypt\n"})
    if clean:
        repo.git("config", "filter.crypt.clean", clean)
    with pytest.raises(NightkeepError, match=complaint):
        commit_files(repo.open(), {"MEMORY.md": b"- private\n"}, "Add")
    assert repo.git("rev-parse", "HEAD") == head


def test_staged_and_unstaged_edits_stay_as_they_were(repo):
    repo.commit({"MEMORY.md": "- one\n- two\n"})
    repo.stage({"MEMORY.md": "- one\n- two\n- staged\n"})
    repo.write({"MEMORY.md": "- one\n- two\n- staged\n- unstaged\n"})
    remove_one(repo)
    assert repo.git("show", "HEAD:MEMORY.md") == "- two"
    assert repo.git("show", ":MEMORY.md") == "- two\n- staged"
    assert (repo.path / "MEMORY.md").read_text() == "- two\n- staged\n- unstaged\n"
    assert repo.git("status", "--porcelain") == "MM MEMORY.md"
    assert repo.git("fsck", "--strict", "--no-dangling") == ""


def test_a_failed_commit_leaves_no_record_and_no_change(repo):
    head = repo.commit({"MEMORY.md": "- one\n- two\n"})
    repo.write({".git/refs/heads/main.lock": ""})
    with pytest.raises(NightkeepError, match=r"main\.lock"):
        remove_one(repo)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (head, "")


def test_edits_are_made_again_on_a_commit_that_came_first(repo, monkeypatch):
    repo.commit({"MEMORY.md": "- one\n- two\n", "note.md": "a\n"})
    move_ref = commits.move_ref

    def agent_commits_first(*arguments):
        monkeypatch.setattr(commits, "move_ref", move_ref)
        repo.write({"note.md": "b\n"})
        repo.git("commit", "-m", "Agent", "note.md")
        move_ref(*arguments)

    monkeypatch.setattr(commits, "move_ref", agent_commits_first)
    remove_one(repo)
    assert repo.git("log", "-2", "--format=%s").split("\n") == ["Remove one", "Agent"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("show", f"HEAD:{LEDGER_PATH}").count("removal") == 1


def test_a_run_killed_before_the_branch_moved_is_run_again(repo):
    repo.commit({"MEMORY.md": "- one\n- two\n"})
    repo.stage({LEDGER_PATH: '{"v": 1, "kind": "left-behind"}\n'})
    repo.write({LEDGER_PATH: None})
    remove_one(repo)
    assert repo.git("status", "--porcelain") == ""
    assert "left-behind" not in repo.git("show", f"HEAD:{LEDGER_PATH}")


def test_the_working_ledger_catches_up_after_a_kill(repo, monkeypatch):
    repo.commit({"MEMORY.md": "- one\n- two\n"})
    monkeypatch.setattr(transaction_module, "catch_up_ledger", lambda _: None)
    remove_one(repo)
    assert repo.git("status", "--porcelain") != ""
    catch_up_ledger(repo.open())
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ("", "core.autocrlf=false"),
        ("", "core.autocrlf=input"),
        ("", "core.sharedRepository=group"),
        ("* text=auto\n", "core.autocrlf=false"),
        ("*.md eol=crlf\n", "core.autocrlf=false"),
        ("*.md -text\n", "core.autocrlf=true"),
        ("*.md ident\n", "core.autocrlf=false"),
        ("[attr]secret filter=rot\n*.md secret\n", "filter.rot.clean=tr a-z n-za-m"),
    ],
)
def test_the_tree_is_the_one_that_git_would_make(repo, attributes, setting):
    repo.commit({".gitattributes": attributes})
    repo.git("config", *setting.split("="))
    files = dict.fromkeys(("memory.md", "memory/a.md", "memory0.md", "memory-b.md"), b"- one $Id: x $\r\n")
    commit_files(repo.open(), files, "Add")
    repo.git("read-tree", "HEAD~")
    repo.write(files)
    repo.git("add", ".")
    assert repo.git("write-tree") == repo.git("rev-parse", "HEAD^{tree}")
