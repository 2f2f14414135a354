"""`review` as a process of its own, on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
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
from tidying_support import MERGE, OLD, REPLACE, RETIRE, queued

from support import NIGHTKEEP


def review(repo, *keys, editor="true", columns=100, keeps_colour=False):
    terminal, device = pty.openpty()
    environment = {**os.environ, "GIT_EDITOR": editor, "COLUMNS": str(columns), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([NIGHTKEEP, "review"], cwd=repo.path, env=environment, **streams) as process:
        os.close(device)
        os.write(terminal, "".join(f"{key}\n" for key in keys).encode() + b"\x04")
        screen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(terminal, 4096):
                screen += chunk
    os.close(terminal)
    text = screen.decode()
    return process.returncode, text if keeps_colour else re.sub(r"\x1b\[[\d;]*m", "", text)


@pytest.mark.parametrize(("setting", "has_colour"), [("", True), ("1", False)])
def test_no_color_turns_colour_off(repo, monkeypatch, setting, has_colour):
    dreamt(repo, 1)
    monkeypatch.setenv("NO_COLOR", setting)
    assert ("\x1b[32m" in review(repo, "q", keeps_colour=True)[1]) == has_colour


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


def test_old_and_new_stand_side_by_side_unless_the_terminal_is_narrow(repo, finding):
    queued(repo, finding, (*REPLACE, OLD[2]))
    wide, narrow = (review(repo, "q", columns=columns)[1] for columns in (100, 50))
    assert re.search(rf"- {OLD[3]} +\| - {REPLACE[2]}", wide)
    assert re.search(rf"(?s)Old, at MEMORY.md.*- {OLD[3]} *\r\n.*New.*- {REPLACE[2]}", narrow)
    assert all(
        f"> - {OLD[2]}" in screen and "1 to replace, from MEMORY.md" in screen for screen in (wide, narrow)
    )


def test_wide_characters_keep_the_columns_straight(repo, finding):
    queued(repo, finding, ("replace", OLD[3:], "烤箱是电的" * 12))
    rows = [row.rstrip() for row in review(repo, "q")[1].splitlines() if "烤" in row]
    assert len(rows) == 3 and all(len(row) + len(re.findall("[烤箱是电的]", row)) <= 100 for row in rows)


def test_a_retirement_has_no_wording_to_edit(repo, finding):
    queued(repo, finding, RETIRE, MERGE)
    merge, retire = review(repo, "s", "q")[1].split("1 to retire")
    assert "[e]dit" in merge and "[e]dit" not in retire and "moves to the archive" in retire


@pytest.mark.parametrize(("key", "kept", "rejected"), [("a", 2, 0), ("r", 0, 2), ("s", 0, 0), ("b", 0, 0)])
def test_the_rest_of_a_group_is_answered_at_once(repo, key, kept, rejected):
    first, *_ = dreamt(repo)
    repo.commit(note(FACTS[3:4], ago=0))
    [other] = dream(repo)
    assert review(repo, "s", "g", key, "q")[0] == 0
    assert (len(trailers(repo)), len(declined(repo))) == (kept, rejected)
    assert {first, other} <= set(pending(repo))
