"""`init --cron`, against a stand-in `crontab` that keeps its table in a file."""

import sys

import pytest
from hook_support import THEIRS, run_as_cron

from support import Sandbox


def workspace_at(path):
    repo = Sandbox.create(path)
    repo.commit({"MEMORY.md": "- Rye sells best.\n"})
    return repo


@pytest.mark.parametrize("before", [None, THEIRS])
def test_the_jobs_are_added_once_run_and_are_taken_out(table, tmp_path, before):
    repo = workspace_at(tmp_path / "100% Odile's $HOME")
    if before:
        table.write_bytes(before)
    assert [repo.nightkeep("init", "--cron").code for _ in range(2)] == [0, 0]
    assert table.read_bytes().startswith(before or b"")
    hourly, nightly = table.read_bytes().removeprefix(before or b"").decode().splitlines()
    assert (hourly[:10], nightly[:9]) == ("50 * * * *", "0 3 * * *")
    repo.append("MEMORY.md", "- The van is blue.\n")
    assert (run_as_cron(repo, hourly), run_as_cron(repo, nightly).code) == ((0, "", ""), 0)
    assert "van is blue" in repo.git("show", "HEAD:MEMORY.md")
    assert "schedule this" not in repo.nightkeep("init").out
    repo.nightkeep("uninstall")
    assert table.read_bytes() == (before or b"")


def test_the_users_changes_stay_when_the_repository_or_nightkeep_moves(table, tmp_path):
    repo = workspace_at(tmp_path / "old")
    repo.nightkeep("init", "--cron")
    edited = table.read_text().replace("50 * ", "*/5 * ").replace("--quiet", "--quiet --push")
    table.write_text(edited.replace(sys.executable, "'/old place/python'"))
    Sandbox(repo.path.rename(tmp_path / "new")).nightkeep("init", "--cron")
    assert table.read_text() == edited.replace(str(tmp_path / "old"), str(tmp_path / "new"))


def test_a_line_that_the_user_pasted_is_neither_doubled_nor_removed(table, tmp_path):
    repo = workspace_at(tmp_path / "shop")
    pasted = f"7 * * * * nightkeep -C {repo.path} backup --push\n#0 3 * * * nightkeep -C {repo.path} dream\n"
    table.write_text(pasted)
    repo.nightkeep("init", "--cron")
    assert [line.endswith(" dream") for line in table.read_text().removeprefix(pasted).splitlines()] == [True]
    repo.nightkeep("uninstall")
    assert table.read_text() == pasted


def test_another_repository_keeps_its_jobs(table, tmp_path):
    one, other = workspace_at(tmp_path / "shop"), workspace_at(tmp_path / "shop2")
    other.nightkeep("init", "--cron")
    others = table.read_text()
    one.nightkeep("init", "--cron")
    assert len(table.read_text().splitlines()) == 4
    one.nightkeep("uninstall")
    assert table.read_text() == others


def test_each_worktree_takes_out_its_own_jobs(table, tmp_path):
    repo = workspace_at(tmp_path / "shop")
    repo.git("worktree", "add", str(tmp_path / "second"))
    for command in (("init", "--cron"), ("uninstall",)):
        assert [each.nightkeep(*command).code for each in (repo, Sandbox(tmp_path / "second"))] == [0, 0]
    assert table.read_text() == ""


def test_the_jobs_see_the_agents_state_as_init_did(table, tmp_path):
    workspace_at(tmp_path / "shop").nightkeep("init", "--cron", env={"OPENCLAW_STATE_DIR": "/srv/my state"})
    assert table.read_text().count(" OPENCLAW_STATE_DIR='/srv/my state' ") == 2


def test_a_crontab_that_cannot_be_read_is_not_replaced(table, tmp_path):
    repo = workspace_at(tmp_path / "shop")
    table.write_bytes(THEIRS)
    table.with_suffix(".denied").touch()
    assert repo.nightkeep("init", "--cron").gave(2, "cannot read your crontab")
    assert (table.read_bytes(), repo.git("status", "--short")) == (THEIRS, "")
    assert [repo.nightkeep(command).code for command in ("init", "uninstall")] == [0, 0]
