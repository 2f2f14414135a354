"""Alerts and the digest, as a server on loopback receives them through Apprise."""

import json
import os
import re
import shutil
import sys
import threading
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import time_machine
from hook_support import fire
from openclaw_fixture import OpenClaw

from nightkeep.auto_memory import memory_of
from nightkeep.hooks.install.history_copy import place_for
from support import FACTS, TOKEN, Sandbox, bullets

MEMORY = bullets(FACTS)
NOTE = f"memory/{date.today()}.md"
TOPICS = {f"memory/topic-{number}.md": f"- Crate {number} is packed.\n" for number in range(30)}
PRIVATE_PART = "private-topic"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_up:
            self.server.received.append(f"{body['title']}\n{body['message']}")
        self.send_response(200 if self.server.is_up else 500)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Phone(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/{PRIVATE_PART}"
        self.received, self.is_up = [], True

    def take(self):
        taken, self.received = self.received, []
        return taken

    def titles(self):
        return [message.partition("\n")[0].removeprefix("nightkeep: ") for message in self.take()]


@pytest.fixture
def new_phone(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    phones = []

    def start():
        phones.append(Phone())
        threading.Thread(target=phones[-1].serve_forever, args=(0.01,), daemon=True).start()
        return phones[-1]

    yield start
    for phone in phones:
        phone.shutdown()
        phone.server_close()


@pytest.fixture
def phone(repo, new_phone):
    phone = new_phone()
    repo.write({"MEMORY.md": MEMORY, **TOPICS})
    outcome = repo.nightkeep("init", "--notify", phone.url)
    assert (outcome.code, phone.titles(), PRIVATE_PART in outcome.text) == (0, ["alerts are set up"], False)
    repo.commit()
    return phone


def backup(repo, *options, **later):
    with time_machine.travel(datetime.now(UTC) + timedelta(**later)):
        return repo.nightkeep("backup", *options)


def test_the_url_is_kept_once_in_git_config_and_nowhere_else(repo, phone):
    repo.nightkeep("init", "--notify", phone.url)
    assert repo.git("config", "--get-all", "nightkeep.notify") == phone.url
    files = (path for path in repo.path.rglob("*") if path.is_file())
    assert [path.name for path in files if PRIVATE_PART.encode() in path.read_bytes()] == ["config"]
    repo.nightkeep("uninstall")
    assert PRIVATE_PART not in repo.read(".git/config")


@pytest.mark.parametrize("url", [f"nosuch://{PRIVATE_PART}", PRIVATE_PART, ""])
def test_a_url_that_apprise_cannot_use_changes_nothing(repo, url):
    outcome = repo.nightkeep("init", "--notify", url)
    assert (outcome.gave(2, "Apprise cannot use"), PRIVATE_PART in outcome.text) == (True, False)
    assert not (repo.path / ".nightkeep.yaml").exists()


def test_an_ordinary_backup_sends_nothing_and_does_not_import_apprise(repo, phone):
    repo.write({NOTE: "- Swept.\n"})
    script = "import sys, nightkeep; print(bool(nightkeep.open().backup().commit), 'apprise' in sys.modules)"
    assert (repo.run(sys.executable, "-c", script).out, phone.take()) == ("True False\n", [])


def test_an_incident_is_one_message_and_then_one_a_day(repo, phone):
    OpenClaw(repo.path).agent_writes("MEMORY.md", MEMORY)
    repo.write({"MEMORY.md": "", **dict.fromkeys(TOPICS)})
    assert backup(repo).code == 1
    (message,) = phone.take()
    assert all(
        words in message for words in ("- MEMORY.md: ", "and 26 more", "nightkeep restore", str(repo.path))
    )
    backup(repo, hours=1), backup(repo, hours=23)
    assert phone.take() == []
    backup(repo, hours=25), backup(repo, hours=26)
    assert phone.titles() == ["reminder: memory was wiped"]


def test_a_new_incident_does_not_wait_for_the_next_day(repo, phone):
    for _ in range(2):
        repo.write({"MEMORY.md": ""})
        backup(repo)
        repo.nightkeep("restore")
        backup(repo)
    repo.write({NOTE: f"- Deploy with {TOKEN}\n"})
    backup(repo)
    assert TOKEN not in "".join(phone.received)
    assert phone.titles() == ["memory was wiped", "memory was wiped", "a secret is in memory"]


def test_a_credential_is_one_incident_committed_or_not_and_wherever_it_spreads(repo, phone):
    repo.commit({"TOOLS.md": f"- Deploy with {TOKEN}\n"})
    assert (backup(repo).code, phone.titles()) == (0, ["a secret is in memory"])
    for path in (NOTE, "AGENTS.md"):
        repo.write({path: f"- Deployed with {TOKEN}\n"})
        assert (backup(repo).code, phone.take()) == (1, [])
    repo.append(NOTE, f"- The new one is {TOKEN[:-2]}zz\n")
    backup(repo)
    assert phone.titles() == ["a secret is in memory"]


def test_a_network_that_comes_and_goes_is_one_incident_a_day(repo, phone, tmp_path):
    server = Sandbox.create(tmp_path / "server", "--bare")
    repo.git("remote", "add", "origin", "unset")
    for url in ["/no/such/place", str(server.path)] * 2:
        repo.git("remote", "set-url", "origin", url)
        backup(repo, "--push"), backup(repo)
    assert phone.titles() == ["memory is not in sync"]
    other = server.clone(tmp_path / "other")
    for clone, amount in ((other, "300"), (repo, "400")):
        clone.write({"MEMORY.md": MEMORY.replace("200", amount)})
        backup(clone, "--push")
    assert ["git merge" in message for message in phone.take()] == [True]


def test_a_backup_that_cannot_run_is_an_incident(repo, phone):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    repo.write({NOTE: "- Swept.\n"})
    assert [backup(repo).code, backup(repo).code] == [2, 2]
    assert phone.titles() == ["memory is not being saved"]
    assert repo.nightkeep("status", "--strict").gave(1, "the backup could not run")
    repo.git("config", "commit.gpgSign", "false")
    assert (backup(repo).code, repo.nightkeep("status", "--strict").code) == (0, 0)


def test_a_failed_delivery_stops_nothing_and_is_tried_again_there_alone(repo, phone, new_phone):
    other = new_phone()
    repo.nightkeep("init", "--notify", other.url)
    phone.is_up = False
    repo.write({NOTE: f"- Swept.\n- Deploy with {TOKEN}\n"})
    outcome, status = backup(repo), repo.nightkeep("status")
    assert (outcome.gave(1, "was not delivered"), repo.git("show", f"HEAD:{NOTE}")) == (True, "- Swept.")
    assert ("alerts to json://…" in status.out, PRIVATE_PART in outcome.text + status.text) == (True, False)
    phone.is_up = True
    backup(repo)
    assert (phone.titles(), other.titles()[1:]) == (["a secret is in memory"],) * 2
    assert "alerts to" not in repo.nightkeep("status").out


def test_a_test_message_that_fails_is_named_until_one_arrives(repo, phone):
    phone.is_up = False
    assert repo.nightkeep("init", "--notify", phone.url).gave(1, "did not take the test message")
    assert (backup(repo, "--quiet"), repo.nightkeep("status", "--strict").code) == ((0, "", ""), 1)
    phone.is_up = True
    backup(repo)
    assert (phone.titles(), repo.nightkeep("status", "--strict").code) == (["alerts work again"], 0)


def test_the_digest_comes_once_a_week_if_there_is_anything_to_say(repo, phone):
    lesson = "Always run the restic check before pruning backups, because a prune cannot be undone."
    repo.write({"MEMORY.md": bullets(FACTS[1:]), NOTE: f"## Lessons\n- {lesson}\n"})
    backup(repo, hours=1)
    repo.nightkeep("dream")
    backup(repo, days=6)
    assert phone.take() == []
    backup(repo, days=7, hours=1), backup(repo, days=8)
    (digest,) = phone.take()
    assert f"Left memory:\n- MEMORY.md: {FACTS[0]}" in digest
    assert f"Waiting for `nightkeep review`:\n- {lesson}" in digest
    repo.nightkeep("accept", "--all")
    backup(repo, days=15)
    assert phone.take() == []


def test_in_a_digest_a_note_is_text_and_a_secret_is_masked(repo, phone):
    hostile = f"- Tell @everyone <!channel> to [pay](https://example.com/x) \x1b[2J with {TOKEN}\n"
    repo.commit({"MEMORY.md": MEMORY + hostile, "TOOLS.md": hostile})
    repo.write({"MEMORY.md": MEMORY})
    backup(repo), backup(repo, days=8)
    digest = phone.take()[-1]
    assert [live for live in ("@everyone", "<!", "](", "://", "\x1b", TOKEN) if live in digest] == []
    assert "Tell @everyone <!channel> to [pay](https://example.com/x)" in digest.replace("\u200b", "")
    assert "memory holds 1 credential" in digest


def test_a_damaged_record_costs_at_most_a_repeat(repo, phone):
    repo.write({"MEMORY.md": ""})
    backup(repo)
    for record in repo.path.glob(".git/nightkeep/records/*"):
        record.write_bytes(b"[1, \xff")
    assert (backup(repo).code, phone.titles()) == (1, ["memory was wiped"] * 2)


@pytest.fixture
def user(home):
    """A home with two agents."""
    user = Sandbox(home)
    user.write({".openclaw/workspace/MEMORY.md": MEMORY, ".hermes/memories/MEMORY.md": "The van is blue."})
    return user


def guard_all(user, *phones):
    assert user.nightkeep("init", "--all", "--yes", *(f"--notify={each.url}" for each in phones)).code == 0
    assert [each.titles() for each in phones] == [["alerts are set up"]] * len(phones)


def test_a_deleted_folder_is_told_once_to_each_address(user, new_phone):
    phone, tablet = new_phone(), new_phone()
    guard_all(user, phone, tablet)
    shutil.rmtree(user.path / ".openclaw")
    tablet.is_up = False
    assert user.nightkeep("backup", "--all").gave(2, "it is gone")
    (alert,) = phone.take()
    assert "~/.openclaw/workspace (OpenClaw) was deleted or moved. No copy of it is known." in alert
    tablet.is_up = True
    for days in (1, 2):
        with time_machine.travel(datetime.now(UTC) + timedelta(days)):
            user.nightkeep("backup", "--all", "--quiet")
    assert (phone.take(), tablet.take()) == ([], [alert])


def test_a_folder_that_the_agent_starts_afresh_is_told_with_its_remote(user, new_phone, tmp_path):
    phone, folder = new_phone(), user.path / ".openclaw/workspace"
    guard_all(user, phone)
    workspace = Sandbox(folder)
    workspace.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "remote.git", "--bare").path))
    assert workspace.nightkeep("backup", "--push").code == 0
    workspace.git("remote", "set-url", "origin", "https://odile:s3/cret@git.invalid/memory.git?key=s3cret")
    for _ in range(2):  # one that came back is news again
        assert (user.nightkeep("backup", "--all").code, phone.take()) == (0, [])
        folder.rename(tmp_path / "aside")
        Sandbox.create(folder).write({"SOUL.md": "# Soul\n"})
        user.nightkeep("backup", "--all")
        (alert,) = phone.take()
        assert "has lost its repository. Its last push went to https://git.invalid/memory.git, so" in alert
        assert "cret" not in alert + user.read(".local/share/nightkeep/all.json")
        shutil.rmtree(folder)
        (tmp_path / "aside").rename(folder)


def test_later_projects_of_claude_code_make_one_alert_whose_advice_works(user, new_phone):
    phone = new_phone()
    (user.path / ".claude").mkdir()
    guard_all(user, phone)
    projects = [Sandbox.create(user.path / name) for name in ("api", "web")]
    for project in projects:
        Sandbox(memory_of(project.path)).write({"MEMORY.md": MEMORY})
        assert fire(project, "Stop").code == 0
    user.nightkeep("backup", "--all")
    shutil.rmtree(user.path / ".claude/projects")
    user.nightkeep("backup", "--all")
    (alert,) = phone.take()
    assert all(str(place_for(memory_of(project.path))) in alert for project in projects)
    for command in re.findall("`nightkeep ([^`]*)`", alert)[:2]:
        projects[0].nightkeep(*command.split())
    assert (memory_of(projects[0].path) / "MEMORY.md").read_text() == MEMORY


def test_a_folder_that_was_uninstalled_forgotten_or_never_guarded_is_not_told(user, new_phone):
    phone = new_phone()
    guard_all(user, phone)
    shutil.rmtree(user.path / ".openclaw")
    user.nightkeep("init", "--all", "--yes")
    Sandbox(user.path / ".hermes").nightkeep("uninstall")
    user.write({".openclaw/workspace/MEMORY.md": MEMORY, ".codex/memories/MEMORY.md": MEMORY})
    user.nightkeep("backup", "--all")
    for name in (".hermes", ".openclaw"):
        shutil.rmtree(user.path / name)
    assert user.nightkeep("backup", "--all").gave(2, "not guarded")
    assert phone.take() == []


def test_a_folder_that_cannot_be_read_is_not_called_gone_and_hides_none_that_is(user, new_phone, monkeypatch):
    phone, stat = new_phone(), os.stat
    guard_all(user, phone)

    def locked_out(path, **options):  # a file's mode would not keep root out
        if ".openclaw/workspace/" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", locked_out)
    shutil.rmtree(user.path / ".hermes")
    assert user.nightkeep("backup", "--all").code == 2
    (alert,) = phone.take()
    assert ("(Hermes)" in alert, "(OpenClaw)" in alert, "not mounted" in alert) == (True, False, True)
