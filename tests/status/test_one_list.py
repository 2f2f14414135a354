"""`status --strict` fails wherever `backup` does, and for what no backup would mention."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from support import FACTS, TOKEN, Sandbox, bullets

MEMORY = bullets(FACTS)
NOTE = "memory/2026-03-02.md"
TROUBLES = {
    "a wipe": {"MEMORY.md": "- New.\n"},
    "a secret": {NOTE: f"- {TOKEN}\n"},
    "a conflict marker": {"MEMORY.md": MEMORY + "<<<<<<< a\n- A.\n=======\n- B.\n>>>>>>> b\n"},
    "an unfinished merge": {".git/MERGE_HEAD": "0" * 40, NOTE: "- Swept.\n"},
    "a file past a limit": {"memory/people.md": ">" * 500 + " x\n"},
    "ignored memory": {".git/info/exclude": "memory/\n", NOTE: "- Swept.\n"},
    "a damaged ledger": {".nightkeep/ledger.jsonl": '{"v": 1, "ki'},
}


@pytest.fixture
def guarded(repo):
    repo.write({"MEMORY.md": MEMORY})
    repo.nightkeep("init")
    repo.commit()
    return repo


def errors(repo):
    outcome = repo.nightkeep("status", "--strict", "--format", "json")
    messages = [problem["message"] for problem in outcome.json["problems"] if problem["severity"] == "error"]
    assert bool(outcome.code) == bool(messages) and TOKEN not in outcome.text
    return messages


@pytest.mark.parametrize("files", TROUBLES.values(), ids=TROUBLES)
def test_what_fails_a_backup_fails_status_before_and_after_it(guarded, files):
    guarded.write(files)
    head, before = guarded.git("rev-parse", "HEAD"), errors(guarded)
    assert guarded.git("rev-parse", "HEAD") == head
    concerns = guarded.nightkeep("backup", "--format", "json").json["concerns"]
    assert concerns
    for messages in (before, errors(guarded)):
        assert [each for each in concerns if each["path"].strip(".") not in " ".join(messages)] == []
        assert messages


def test_a_failed_push_is_an_error_until_a_push_works(guarded, tmp_path):
    guarded.git("remote", "add", "origin", str(tmp_path / "server"))
    assert guarded.nightkeep("backup", "--push").code == 1
    assert guarded.nightkeep("backup").code == 0
    assert [message[:10] for message in errors(guarded)] == ["not pushed"]
    Sandbox.create(tmp_path / "server", "--bare")
    guarded.git("push")
    assert errors(guarded) == []


def test_a_committed_secret_is_an_error_and_is_counted_once(guarded):
    guarded.commit({"TOOLS.md": f"- {TOKEN}\n", NOTE: f"- Deployed with {TOKEN}\n"})
    assert errors(guarded) == [
        "memory holds 1 credential to revoke and take out, at TOOLS.md:1 and elsewhere"
    ]
    assert guarded.nightkeep("init").gave(0, "Memory holds 1 credential")


@pytest.mark.parametrize(("hours", "is_overdue"), [(23, False), (25, True)])
def test_memory_may_wait_a_day_to_be_committed(guarded, hours, is_overdue):
    guarded.write({NOTE: "- Swept.\n", "script.py": ""})
    os.utime(guarded.path / NOTE, (time.time() - hours * 3600,) * 2)
    os.utime(guarded.path / "script.py", (0, 0))
    assert [f"{NOTE} has waited 1 day" in each for each in errors(guarded)] == [True] * is_overdue
    guarded.nightkeep("backup")
    assert errors(guarded) == []


def test_a_file_that_is_written_every_day_is_overdue_too(guarded):
    found = []
    for day in (20, 22):  # the first write comes long after the last commit, and that alone is no fault
        moment = datetime.now(UTC) + timedelta(day)
        guarded.append("MEMORY.md", f"- Crate {day} is packed.\n")
        os.utime(guarded.path / "MEMORY.md", (moment.timestamp(),) * 2)
        with time_machine.travel(moment):
            found.append([message.partition(" to be")[0] for message in errors(guarded)])
    assert found == [[], ["MEMORY.md has waited 2 days"]]
