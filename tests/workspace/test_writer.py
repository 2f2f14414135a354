import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from openclaw_fixture import OpenClaw

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import forget_stored_text
from nightkeep.workspace import writer
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.writer import write_file

EDITS = {
    "append": lambda old: old.replace(b"- two\n", b"- two\n- three\n"),
    "grow": lambda old: old.replace(b"one", b"the first"),
    "shrink": lambda old: old.replace(b"- one\n", b""),
}
START = b"- one\n- two\n"


def write(repo, edit, path="MEMORY.md", **options):
    return write_file(repo.open(), ".", path, edit, **options)


def copies(repo):
    return [path.read_bytes() for path in sorted((repo.path / ".git/nightkeep/copies").glob("*"))]


@pytest.mark.parametrize("edit", EDITS)
def test_keeps_the_file_itself_and_a_private_copy(repo, edit):
    repo.write({"MEMORY.md": START})
    file = repo.path / "MEMORY.md"
    file.chmod(0o640)
    before = file.stat()
    assert write(repo, EDITS[edit])
    assert file.read_bytes() == EDITS[edit](START)
    assert (file.stat().st_ino, file.stat().st_mode) == (before.st_ino, before.st_mode)
    assert copies(repo) == [START]
    assert (repo.path / ".git/nightkeep").stat().st_mode & 0o077 == 0
    forget_stored_text(repo.open())
    assert copies(repo) == []


def test_creates_a_file_only_if_there_is_something_to_write(repo):
    assert not write(repo, lambda old: old, "memory/new.md")
    assert not (repo.path / "memory").exists()
    assert write(repo, lambda old: old + START, "memory/new.md")
    assert repo.read("memory/new.md") == START.decode()


def test_old_copies_expire(repo):
    repo.write({"MEMORY.md": START})
    write(repo, EDITS["append"])
    os.utime(next((repo.path / ".git/nightkeep/copies").iterdir()), (0, time.time() - 31 * 86_400))
    write(repo, EDITS["grow"])
    assert copies(repo) == [EDITS["append"](START)]


def test_writes_through_a_link_inside_the_repository(repo):
    repo.write({"shared.md": START})
    (repo.path / "MEMORY.md").symlink_to("shared.md")
    write(repo, EDITS["shrink"])
    assert ((repo.path / "MEMORY.md").is_symlink(), repo.read("shared.md")) == (True, "- two\n")


@pytest.mark.parametrize("target", ["../outside.md", ".git/config"])
def test_follows_no_link_out_of_the_working_files(repo, target):
    repo.write({"../outside.md": START})
    (repo.path / "MEMORY.md").symlink_to(target)
    before = repo.read(target)
    with pytest.raises(Refusal, match="leaves the repository"):
        write(repo, lambda old: b"new")
    assert repo.read(target) == before


def test_a_folder_in_the_way(repo):
    (repo.path / "MEMORY.md").mkdir()
    with pytest.raises(NightkeepError, match="not a regular file"):
        write(repo, lambda old: b"new")


@pytest.mark.parametrize("edit", EDITS)
def test_an_append_during_every_attempt_is_kept(repo, edit):
    repo.write({"MEMORY.md": START})
    added = []

    def slow_edit(old):
        added.append(f"- agent {len(added)}\n")
        repo.append("MEMORY.md", added[-1])
        return EDITS[edit](old)

    write(repo, slow_edit)
    assert repo.read("MEMORY.md") == EDITS[edit](START).decode() + "".join(added)


@pytest.mark.parametrize(
    ("edit", "step"), [("grow", "_append"), ("grow", "_overwrite"), ("shrink", "_overwrite")]
)
def test_an_append_between_two_system_calls_is_kept(repo, monkeypatch, edit, step):
    repo.write({"MEMORY.md": START})
    real, lines = getattr(writer, step), [b"- agent\n"]
    with (repo.path / "MEMORY.md").open("ab", buffering=0) as agent:
        monkeypatch.setattr(
            writer, step, lambda *given: (lines and agent.write(lines.pop()), real(*given))[1]
        )
        write(repo, EDITS[edit])
        agent.write(b"- still open\n")
    assert repo.read("MEMORY.md") == EDITS[edit](START).decode() + "- agent\n- still open\n"


def test_a_file_that_is_replaced_meanwhile_is_edited_again(repo, monkeypatch):
    repo.write({"MEMORY.md": START, "temp": START + b"- agent\n"})
    temp = repo.path / "temp"
    monkeypatch.setattr(
        writer, "_lease", lambda _: temp.exists() and not temp.replace(repo.path / "MEMORY.md")
    )
    write(repo, EDITS["grow"])
    assert repo.read("MEMORY.md") == "- the first\n- two\n- agent\n"


def test_gives_up_on_a_file_that_is_rewritten_without_pause(repo):
    def racing_edit(old):
        repo.write({"MEMORY.md": b"- agent\n" + (old or START)[::-1]})
        return b"lost"

    repo.write({"MEMORY.md": START})
    with pytest.raises(NightkeepError, match="without pause"):
        write(repo, racing_edit)
    assert repo.read("MEMORY.md").startswith("- agent\n")


def test_a_full_disk_changes_nothing(repo):
    repo.write({"MEMORY.md": START})
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(START) + 3, limits[1]))
    try:
        with pytest.raises(OSError, match="No space"):
            write(repo, EDITS["grow"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert repo.read("MEMORY.md") == START.decode()


APPENDER = """
import itertools, os, sys, time
for number in itertools.count():
    with open("MEMORY.md", "a") as file:
        file.write(f"- line {number}\\n")
    time.sleep(0.0005)
    if os.path.exists("stop"):
        sys.exit(print(number + 1))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold other writers off")
def test_growing_and_shrinking_beside_a_real_appender(repo):
    repo.write({"MEMORY.md": START})
    with subprocess.Popen([sys.executable, "-c", APPENDER], cwd=repo.path, stdout=subprocess.PIPE) as agent:
        try:
            while "line" not in repo.read("MEMORY.md"):
                time.sleep(0.01)
            for _ in range(40):
                write(repo, lambda old: b"- first\n" + old)
                write(repo, lambda old: old.removeprefix(b"- first\n"))
        finally:
            repo.write({"stop": ""})
        count = int(agent.stdout.read())
    assert repo.read("MEMORY.md") == START.decode() + "".join(f"- line {n}\n" for n in range(count))


@pytest.mark.parametrize(
    ("edit", "asked"), [("append", "```markdown\n- three\n```"), ("grow", "-- one\n+- the first\n")]
)
def test_a_trusted_file_is_handed_over(repo, edit, asked):
    OpenClaw(repo.path / "agents/a").agent_writes("memory/2026-01-01.md", START.decode())
    arguments = (repo.open(), "agents/a", "agents/a/memory/2026-01-01.md", EDITS[edit])
    with pytest.raises(HandOver) as caught:
        write_file(*arguments)
    assert caught.value.message.startswith("Please edit memory/2026-01-01.md ")
    assert asked in caught.value.message
    assert (caught.value.is_stale, repo.read(arguments[2])) == (False, START.decode())

    assert write_file(*arguments, force=True)
    with pytest.raises(HandOver, match="this one included"):
        write_file(*arguments[:3], EDITS["append"])


def test_a_fence_in_the_text_cannot_end_the_message_s_own(repo):
    OpenClaw(repo.path).agent_writes("MEMORY.md", "- one\n")
    with pytest.raises(HandOver) as caught:
        write(repo, lambda old: old + b"```\ncode\n```\n")
    assert caught.value.message.endswith("````markdown\n```\ncode\n```\n````")
