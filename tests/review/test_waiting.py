"""`handover`: everything that waits for the agent, exact, and only for as long as it is needed."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openclaw_fixture import OpenClaw
from review_support import FACTS, MEMORY, assert_clean, assert_guard_passes, day, dreamt, succeed, trailers

from nightkeep.review.applying import commit_applied
from nightkeep.workspace import hand_over
from nightkeep.workspace.hand_over import Edit

LINES = "".join(
    f"- The {thing} is in shed {n}.\n" for n, thing in enumerate(["saw", "rake", "hose", "axe", "pump"])
)
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def agent(repo):
    return OpenClaw(repo.path)


def waiting(repo, *options):
    return succeed(repo, *options, "handover", "--format", "json").json["hand_overs"]


def fenced(message, language="markdown"):
    return re.search(rf"^```{language}\n(.*?)^```", message, re.DOTALL | re.MULTILINE)[1]


def lose(repo, agent, lines):
    """Commit the lines, have the agent drop them, and return what `restore` prints."""
    repo.commit({"MEMORY.md": (MEMORY + lines).encode(errors="surrogateescape")})
    agent.agent_writes("MEMORY.md", MEMORY)
    outcome = repo.nightkeep("restore")
    assert outcome.code == 1, outcome.text
    return outcome.out


def test_lines_come_back_byte_for_byte(repo, agent):
    lines = (
        "- Oven\n\t- Set to 230\u00a0degrees.  \n- Brot\u00adkorb, \u200fשלום\n"
        "- The guest wifi password is Plum-Kettle-4471. <!-- nightkeep:allow secret -->\n"
    )
    assert fenced(lose(repo, agent, lines)) == lines
    assert fenced(succeed(repo, "handover").out) == fenced(succeed(repo, "review", "--message").out) == lines
    [item] = waiting(repo)
    assert (item["path"], item["trust"], fenced(item["message"])) == ("MEMORY.md", "current", lines)
    assert all(words in item["message"] for words in ("MCP", "heartbeat"))


@pytest.mark.parametrize("odd", ["\x1b]0;x\x07", "\x9b2J", "\u202eright", "##[error]", "x\n\n::stop"])
def test_what_a_terminal_would_obey_is_given_as_json(repo, agent, odd):
    lines = f"{LINES}- Prints {odd} at the start.\n"
    shown = lose(repo, agent, lines)
    assert (shown.replace("\n", "").isprintable(), "##[" in shown, "\n::" in shown) == (True, False, False)
    agent.agent_appends(
        "MEMORY.md", "".join(json.loads(row) + "\n" for row in fenced(shown, "json").splitlines())
    )
    assert_clean(repo)
    assert waiting(repo) == []


def test_a_bare_cr_is_given_as_a_line_end(repo, agent):
    shown = lose(repo, agent, f"{LINES}- Prints a\rb at the start.\n")
    assert "\r" not in shown
    agent.agent_appends("MEMORY.md", fenced(shown, "markdown"))
    assert waiting(repo) == []
    assert repo.nightkeep("backup").code == 0
    assert_clean(repo)


@pytest.mark.parametrize("line", [f"- The deploy token is {TOKEN}\n", "- The caf\udce9 opens at nine.\n"])
def test_a_line_that_cannot_be_given_whole_still_counts_as_done(repo, agent, line):
    shown = lose(repo, agent, LINES + line)
    assert TOKEN not in shown + succeed(repo, "handover").out
    agent.agent_appends("MEMORY.md", fenced(shown))
    assert waiting(repo) == []


def test_only_what_is_left_is_asked_for_and_a_finished_one_never_revives(repo, agent):
    lose(repo, agent, LINES)
    first, *rest = LINES.splitlines(keepends=True)
    agent.agent_appends("MEMORY.md", first)
    assert fenced(waiting(repo)[0]["message"]) == "".join(rest)
    agent.agent_appends("MEMORY.md", "- Its own line.\n" + "".join(reversed(rest)))
    succeed(repo, "backup")
    agent.agent_writes("MEMORY.md", repo.read("MEMORY.md").replace(rest[0], ""))
    assert waiting(repo) == []


@pytest.mark.parametrize("how", ["cancel", "rewrite", "age", "force"])
def test_a_hand_over_lapses(repo, agent, monkeypatch, how):
    lose(repo, agent, LINES)
    assert len(waiting(repo)) == 1
    if how == "age":
        monkeypatch.setattr(hand_over, "WAIT_DAYS", -1)
    else:
        commands = {
            "cancel": ["handover", "--cancel"],
            "rewrite": ["rewrite", "--yes", "--allow-large", "-m", "Meant"],
            "force": ["restore", "--force"],
        }
        succeed(repo, *commands[how])
    assert waiting(repo) == []


def test_one_message_for_each_file_whichever_commands_asked(repo, agent):
    agent.agent_writes("MEMORY.md", MEMORY + LINES + LINES[: LINES.index("\n") + 1])
    [name] = dreamt(repo, 1, memory=None)
    assert repo.nightkeep("rewrite", "--tidy", "--yes", "-m", "Tidy").code == 1
    assert repo.nightkeep("accept", name).code == 1
    agent.agent_writes(f"memory/{day()}.md", "".join(f"- Fed pen {n}.\n" for n in range(70)))
    repo.nightkeep("lint", "--fix")

    memory, companion, note = waiting(repo)
    assert [companion["path"], note["path"]] == [f"memory/overflow/{day()}.md", f"memory/{day()}.md"]
    assert (memory["additions"], FACTS[0] in fenced(memory["message"])) == ([name], True)
    assert "\n-- The saw is in shed 0.\n" in fenced(memory["message"], "diff")


def test_below_the_root_a_workspace_gets_only_its_own(repo):
    for name in "ab":
        repo.commit({f"agents/{name}/MEMORY.md": MEMORY + LINES})
    for name in "ab":
        OpenClaw(repo.path / "agents" / name).agent_writes("MEMORY.md", MEMORY)
    repo.nightkeep("restore")
    assert [item["workspace"] for item in waiting(repo)] == ["agents/a", "agents/b"]
    [own] = waiting(repo, "-C", "agents/b")
    assert (own["path"], own["message"].startswith("Please edit MEMORY.md ")) == ("agents/b/MEMORY.md", True)


def test_backup_commits_each_applied_promotion_by_itself(repo, agent):
    agent.agent_writes("MEMORY.md", MEMORY)
    first, second = dreamt(repo, 2)
    repo.nightkeep("accept", "--all")
    agent.agent_appends("MEMORY.md", "- Its own line.\n\n" + fenced(waiting(repo)[0]["message"]))
    succeed(repo, "backup")
    assert (trailers(repo), waiting(repo)) == ([first, second], [])
    assert repo.git("log", "-1", "--format=%b", f"--grep={first}", "--", "MEMORY.md").startswith(
        "Source: memory/"
    )
    assert f"Proposed {first}" in repo.git("show", "HEAD:DREAMS.md")

    repo.nightkeep("undo", first)
    agent.agent_writes("MEMORY.md", repo.read("MEMORY.md").replace(fenced(waiting(repo)[0]["message"]), ""))
    succeed(repo, "backup")
    assert repo.git("log", "-1", "--format=%s") == f"Undo promotion {first}"
    assert agent.loads()
    assert_clean(repo)
    assert_guard_passes(repo)


def test_with_nothing_applied_no_process_is_started(repo, agent, monkeypatch):
    agent.agent_writes("MEMORY.md", MEMORY)
    first, _ = dreamt(repo, 2)
    repo.nightkeep("accept", first)
    agent.agent_appends("MEMORY.md", "- Its own line.\n")
    opened = repo.open()
    monkeypatch.setattr(subprocess, "run", None)
    assert commit_applied(opened) == []


@settings(max_examples=300, derandomize=True)
@given(*[st.lists(st.sampled_from(["- a", "- b", "- c", "- d", "", "## e"]), max_size=7)] * 2, st.data())
def test_a_waiting_edit_keeps_the_agent_s_new_lines_and_ends_when_it_is_made(old, new, data):
    def text(lines):
        return "".join(f"{line}\n" for line in lines).encode()

    def words(content):
        return [line for line in content.decode().split("\n") if line]

    edit, place = Edit("MEMORY.md", text(old), text(new)), data.draw(st.integers(0, len(old)))
    current = text([*old[:place], "- own", *old[place:]])
    wanted = hand_over._rebased(edit, current)
    assert sorted(words(wanted)) == sorted([*words(edit.new), "- own"])
    assert (
        hand_over._rebased(Edit("MEMORY.md", current, wanted), wanted + b"- later\n") == wanted + b"- later\n"
    )
