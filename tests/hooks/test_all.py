"""`--all`, in a scratch home with four agents and several projects."""

import json
import shutil
from datetime import date

import pytest
import time_machine
from hook_support import THEIRS, fire, run_as_cron, use

from nightkeep.auto_memory import memory_of
from support import FACTS, Sandbox, bullets

MEMORY = bullets(FACTS[:6])
PROJECTS = ("api", "web")


@pytest.fixture
def user(home):
    user = Sandbox(home)
    user.write(
        {
            ".openclaw/openclaw.json": "// mine\n{agents: {entries: {cook: {workspace: '~/cook'}}}}\n",
            ".openclaw/workspace/MEMORY.md": MEMORY,
            f".openclaw/workspace/memory/{date.today()}.md": "- Odile prefers that we never order rye.\n",
            "cook/MEMORY.md": "- Saffron is locked in the top drawer.\n",
            ".hermes/memories/MEMORY.md": "Saffron costs nine euros.\n§\nThe van is blue.",
            ".hermes/.env": "KEY=1\n",
            ".codex/memories/MEMORY.md": MEMORY,
            ".codex/memories/memory_summary.md": "v1\n- Short.\n",
            ".nanobot/config.json": "{}",
        }
    )
    for name in PROJECTS:
        Sandbox(memory_of(Sandbox.create(home / name).path)).write({"MEMORY.md": MEMORY})
    return user


def states(user):
    listed = user.nightkeep("status", "--all", "--format", "json").json["repositories"]
    return {each["repository"].removeprefix(f"{user.path}/"): each["error"] for each in listed}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_nothing_changes_until_the_user_agrees(user):
    before = files_in(user.path)
    outcome = user.nightkeep("init", "--all")
    assert outcome.gave(2, "add --yes")
    assert all(name in outcome.out for name in ("~/.openclaw/workspace", "~/cook", "~/.hermes", "~/.codex"))
    assert "nanobot" not in outcome.out
    assert user.nightkeep("init", "--all", "--yes", "--notify", "nonsense").code == 2
    assert user.nightkeep("init", "--all", "--yes", "--github").gave(2, "not with --all")
    assert user.nightkeep("status", "--all", "--strict").gave(1, "not guarded")
    assert files_in(user.path) == before


def test_a_home_with_no_agent_is_never_a_success(home):
    for command in (["init", "--yes"], ["status"], ["backup"], ["search", "rye"]):
        assert Sandbox(home).nightkeep(*command, "--all").gave(2, "found no")


def test_one_command_guards_them_all_and_a_later_project(user, table, home):
    table.write_bytes(THEIRS)
    for _ in range(2):
        assert user.nightkeep("init", "--all", "--yes", "--cron", "--reader", "echo {}").code == 0
    assert list(states(user).values()) == [None] * 6
    assert user.nightkeep("status", "--all", "--strict").code == 0
    assert ".env" not in Sandbox(home / ".hermes").git("ls-files")
    assert not (home / ".codex/memories/.git").exists()

    later = Sandbox.create(home / "later")
    assert use(later, "Write", memory_of(later.path) / "MEMORY.md", content=MEMORY).code == 0
    assert [user.nightkeep(*words, "--all").code for words in (["status"], ["backup"], ["search", "a"])] == [
        0
    ] * 3
    Sandbox(memory_of(later.path)).write({"MEMORY.md": MEMORY})
    assert fire(later, "Stop").code == 0
    assert use(later, "Write", memory_of(later.path) / "MEMORY.md", content="").code == 2
    assert Sandbox(memory_of(later.path)).git("config", "nightkeep.reader") == "echo {}"
    assert list(states(user).values()) == [None] * 7

    assert user.nightkeep("uninstall", "--all").code == 0
    assert table.read_bytes() == THEIRS
    assert not (home / ".claude/settings.json").exists()
    assert not [*home.rglob(".nightkeep.yaml"), *home.rglob("hooks/pre-commit"), *home.rglob("all.json")]
    assert user.read(".openclaw/workspace/MEMORY.md") == MEMORY
    assert ["not guarded" in error for error in states(user).values()] == [True] * 7


def test_one_line_of_cron_backs_up_each_hour_and_dreams_each_night(user, table, home):
    user.nightkeep("init", "--all", "--yes", "--cron")
    (line,) = table.read_text().splitlines()
    workspace = Sandbox(home / ".openclaw/workspace")
    assert "schedule this" not in workspace.nightkeep("init").out + workspace.nightkeep("init", "--cron").out
    assert table.read_text() == f"{line}\n"
    user.append("cook/MEMORY.md", "- The van is blue.\n")
    assert run_as_cron(workspace, line) == (0, "", "")
    assert "van is blue" in Sandbox(home / "cook").git("show", "HEAD:MEMORY.md")
    queue = workspace.git("rev-parse", "nightkeep/dreams")

    workspace.append(f"memory/{date.today()}.md", "- Ines prefers that we always send voice messages.\n")
    user.write({"cook/MEMORY.md": ""})
    assert run_as_cron(workspace, line).gave(1, "~/cook (OpenClaw):\n  MEMORY.md:")
    assert workspace.git("rev-parse", "nightkeep/dreams") == queue
    with time_machine.travel(date.fromordinal(date.today().toordinal() + 2)):
        user.nightkeep("backup", "--all", "--dream")
    assert workspace.git("rev-parse", "nightkeep/dreams") != queue

    table.write_text(line.replace("50 *", "*/5 *") + "\n")
    user.nightkeep("init", "--all", "--yes", "--cron")
    assert table.read_text() == line.replace("50 *", "*/5 *") + "\n"


def test_a_reader_that_was_turned_off_stays_off(user, home):
    def readers():
        return [
            Sandbox(home / name).run("git", "config", "nightkeep.reader").out for name in ("cook", ".hermes")
        ]

    user.nightkeep("init", "--all", "--yes", "--reader", "cat")
    Sandbox(home / "cook").nightkeep("init", "--no-reader")
    user.nightkeep("init", "--all", "--yes")
    assert readers() == ["", "cat\n"]
    user.nightkeep("init", "--all", "--yes", "--no-reader", "--no-notify")
    assert readers() == ["", ""]
    assert json.loads(user.read(".local/share/nightkeep/all.json"))["reader"] == ""


def test_a_workspace_that_is_set_up_keeps_its_config(user, home):
    cook = Sandbox(home / "cook")
    cook.nightkeep("init", "--git-init")
    assert user.nightkeep("init", "--all", "--yes").code == 0
    assert cook.git("status", "--porcelain") == ""


def test_search_covers_them_all_and_names_what_it_could_not_read(user, home):
    user.nightkeep("init", "--all", "--yes")
    found = user.nightkeep("search", "--all", "saffron", "--format", "json").json["results"]
    assert {each["repository"] for each in found} == {str(home / "cook"), str(home / ".hermes")}
    user.write({".openclaw/workspace-new/MEMORY.md": MEMORY})
    outcome = user.nightkeep("search", "--all", "saffron")
    assert outcome.gave(2, "workspace-new: it is not guarded")
    assert f"{home}/cook/MEMORY.md:1" in outcome.out


def test_a_folder_that_is_gone_is_named_and_one_that_was_uninstalled_is_not(user, home):
    user.nightkeep("init", "--all", "--yes")
    Sandbox(home / ".hermes").nightkeep("uninstall")
    Sandbox(home / "api").nightkeep("uninstall")
    assert list(states(user).values()) == [None] * 4
    Sandbox(home / ".hermes").nightkeep("init")
    assert ".hermes" in states(user)
    shutil.rmtree(home / "cook")
    status = user.nightkeep("status", "--all", "--strict")
    assert status.gave(1, "it is gone")
    assert "Next: nightkeep init --all" not in status.out  # which would forget it
    assert user.nightkeep("backup", "--all").gave(2, "it is gone")
    user.nightkeep("init", "--all", "--yes")
    assert list(states(user).values()) == [None] * 5


def test_the_users_own_repository_is_not_taken_over(user, home):
    dotfiles = Sandbox.create(home)
    user.write({".gitignore": "/.hermes/\n"})
    outcome = Sandbox(home / "api").nightkeep("init", "--all", "--yes", "--format", "json")
    assert (outcome.code, len(outcome.json["gaps"])) == (1, 5)
    assert (home / ".hermes/.git").is_dir()
    assert (user.read(".gitignore"), dotfiles.git("ls-files")) == ("/.hermes/\n", "")


def test_a_memory_bank_joins_from_its_own_project(user, home):
    product = Sandbox.create(home / "product")
    product.commit({"memory-bank/projectbrief.md": MEMORY, "main.py": ""})
    assert product.nightkeep("init", "--all", "--yes").code == 0
    assert states(user)["product"] is None


def test_a_damaged_roster_is_an_error_and_the_file_is_private(user, home):
    user.nightkeep("init", "--all", "--yes")
    roster = home / ".local/share/nightkeep/all.json"
    assert (roster.stat().st_mode & 0o077, len(json.loads(roster.read_text())["agents"])) == (0, 6)
    for text in ("{", '{"agents": []}', '{"told": null}'):
        roster.write_text(text)
        assert user.nightkeep("status", "--all").gave(2, "is damaged")


def test_a_repository_that_codex_will_delete_is_not_set_up_from_inside_it(user, home):
    memories = Sandbox.create(home / ".codex/memories")
    outcome = memories.nightkeep("init", "--all", "--yes")
    assert "~/.codex/memories\n" not in outcome.out
    assert [path.parent for path in home.glob(".codex/**/.nightkeep.yaml")] == [home / ".codex"]


def test_sync_is_turned_off_even_where_the_remote_is_gone(user, home, tmp_path):
    cook = Sandbox.create(home / "cook")
    cook.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "remote.git", "--bare").path))
    user.nightkeep("init", "--all", "--yes", "--sync")
    cook.git("remote", "remove", "origin")
    assert user.nightkeep("backup", "--all").gave(1, "no remote")
    user.nightkeep("init", "--all", "--yes", "--no-sync")
    assert (cook.nightkeep("backup").code, cook.nightkeep("status", "--strict").code) == (0, 0)


def test_strict_is_no_success_until_it_is_committed(user, home):
    cook = Sandbox(home / "cook")
    cook.nightkeep("init", "--git-init")
    outcome = user.nightkeep("init", "--all", "--yes", "--strict", "--format", "json")
    (gap,) = outcome.json["gaps"]
    assert (outcome.code, user.run("sh", "-c", gap["remedy"].split("`")[1]).code) == (1, 0)
    assert user.nightkeep("init", "--all", "--yes", "--strict").code == 0


def test_what_is_left_to_commit_is_named(user, home):
    Sandbox.create(home / ".openclaw/workspace").commit()
    assert user.nightkeep("init", "--all", "--yes").gave(0, "commit -m 'Set up nightkeep' .gitignore")


def test_a_wipe_that_takes_the_config_too_is_still_told(user, home):
    user.nightkeep("init", "--all", "--yes")
    user.write({"cook/.nightkeep.yaml": None, "cook/MEMORY.md": ""})
    assert user.nightkeep("backup", "--all").gave(1, "git keeps it all")
    assert user.nightkeep("uninstall", "--all").code == 0
    assert not (home / "cook/.git/hooks/pre-commit").exists()


def test_uninstall_in_the_repository_around_a_workspace_leaves_it_out(user, home):
    outer = Sandbox.create(home / ".openclaw")
    user.nightkeep("init", "--all", "--yes")
    outer.nightkeep("uninstall")
    assert list(states(user).values()) == [None] * 5
