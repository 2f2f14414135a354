"""`review` as a process of its own, on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

from review_support import (
    FACTS,
    MEMORY,
    declined,
    dream,
    dreamt,
    note,
    pending,
    succeed,
    trailers,
)

from support import NIGHTKEEP


def review(repo, *keys, editor="true"):
    terminal, device = pty.openpty()
    environment = {**os.environ, "GIT_EDITOR": editor, "COLUMNS": "100", "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([NIGHTKEEP, "review"], cwd=repo.path, env=environment, **streams) as process:
        os.close(device)
        os.write(terminal, "".join(f"{key}\n" for key in keys).encode() + b"\x04")
        screen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(terminal, 4096):
                screen += chunk
    os.close(terminal)
    return process.returncode, re.sub(r"\x1b\[[\d;]*m", "", screen.decode())


def test_accept_reject_skip_and_quit(repo):
    first, second, third, fourth = proposals = dreamt(repo, 4)
    code, screen = review(repo, "x", "r", "b", "accept", "r", "s", "q")
    assert code == 0, screen
    assert "e - edit its wording" in screen
    assert re.search(rf"\d > - {proposals[first]}", screen)
    assert all(
        words in screen for words in ("## Lessons", "Why ", "today by dream", "against a cap of 20,000")
    )
    assert (trailers(repo), declined(repo), pending(repo)) == ([first], {second: "rejected"}, [third, fourth])


def test_edit_opens_git_s_editor(repo):
    [name] = dreamt(repo, 1)
    assert review(repo, "e", "a", editor="perl -pi -e s/PDF/paper/")[0] == 0
    assert f"- Marta always wants invoices sent as paper attachments. <!-- nightkeep:{name}" in repo.read(
        "MEMORY.md"
    )


def test_the_budget_counts_the_answers_so_far(repo):
    first, second = dreamt(repo, 2, files={".nightkeep.yaml": "load_cap: 250\n"})
    code, screen = review(repo, "a", "e", "a", "b", "s", "a", editor="false")
    assert (code, screen.count("Cannot accept it")) == (0, 1)
    assert (trailers(repo), pending(repo)) == ([second], [first])


def test_the_card_follows_a_moved_source_and_keeps_its_neighbours_harmless(repo):
    dreamt(repo, 1)
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    repo.commit(note(["Moved it.", "And again.", "\x1b]0;title\x07 [bold]x", FACTS[0], f"Token {token}"]))
    repo.append("MEMORY.md", f"- {FACTS[0]}\n")
    code, screen = review(repo, "a")
    assert (code, "MEMORY.md says it already" in screen) == (0, True)
    assert f"8 > - {FACTS[0]}" in screen
    assert r"\x1b]0;title\x07 [bold]x" in screen
    assert token not in screen


def test_a_correction_replaces_what_it_contradicts(repo):
    old = "Marta always wants invoices sent on day 5 of the month."
    repo.commit({"MEMORY.md": f"{MEMORY}- {old}\n", **note([old.replace("5", "20")])})
    dream(repo)
    assert old in succeed(repo, "review").out
    assert review(repo, "a")[0] == 0
    assert repo.read("MEMORY.md").startswith(f"{MEMORY}- {old.replace('5', '20')} <!--")
