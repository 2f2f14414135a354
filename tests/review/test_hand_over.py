import re

import pytest
from openclaw_fixture import OpenClaw
from review_support import (
    FACTS,
    MEMORY,
    assert_clean,
    assert_guard_passes,
    day,
    declined,
    dream,
    dreamt,
    marked,
    note,
    pending,
    succeed,
    trailers,
)

from nightkeep.review.deciding import Choice, decide
from nightkeep.review.queue import Queue


@pytest.fixture
def agent(repo):
    agent = OpenClaw(repo.path)
    agent.agent_writes("MEMORY.md", MEMORY)
    return agent


def fenced(repo):
    [request] = succeed(repo, "review", "--format", "json").json["hand_overs"]
    return re.search(r"```markdown\n(.*?)```", request["message"], re.DOTALL)[1]


def test_accept_and_undo_go_through_the_agent(repo, agent):
    first, second, third = dreamt(repo)
    assert "git merge" not in succeed(repo, "dream").out
    database = agent.database.read_bytes()
    for name in (second, first):
        outcome = repo.nightkeep("accept", name)
    assert (outcome.code, repo.read("MEMORY.md"), agent.database.read_bytes()) == (1, MEMORY, database)
    assert marked(outcome.out) == [first, second]
    assert (pending(repo), dream(repo), len(Queue(repo.open()).having("waiting"))) == ([third], {}, 2)
    assert_clean(repo)

    agent.agent_appends("MEMORY.md", "- The agent's own line.\n\n" + fenced(repo))
    assert "2 accepted and written" in succeed(repo, "review").out
    succeed(repo, "reject", third)
    assert trailers(repo) == [first, second]
    assert repo.git("diff", "--numstat") == "1\t0\tMEMORY.md"

    assert repo.nightkeep("undo", first).code == 1
    agent.agent_writes("MEMORY.md", repo.read("MEMORY.md").replace(fenced(repo), ""))
    repo.stage()
    assert repo.findings("check") == []
    succeed(repo, "undo", first)
    assert marked(repo.git("show", "HEAD:MEMORY.md")) == [second]
    agent.agent_appends("MEMORY.md", "- Later.\n")
    assert agent.loads()
    assert_guard_passes(repo)


@pytest.mark.parametrize("keeps_marker", [True, False])
def test_an_edit_that_the_agent_committed_is_seen(repo, agent, keeps_marker):
    [name] = dreamt(repo, 1)
    repo.nightkeep("accept", name)
    lines = fenced(repo)
    agent.agent_appends("MEMORY.md", lines if keeps_marker else re.sub(" <!--.*", "", lines))
    repo.commit()
    assert dream(repo) == {}
    assert succeed(repo, "review", "--format", "json").json == {
        "proposals": [],
        "waiting": [],
        "hand_overs": [],
    }
    assert declined(repo) == {}


@pytest.mark.parametrize("position", ["anywhere", "end"])
def test_lines_that_the_agent_put_elsewhere_keep_their_order(repo, agent, position):
    first, second = dreamt(repo, 2, files={".nightkeep.yaml": f"position: {position}\n"})
    repo.nightkeep("accept", "--all")
    one, two = fenced(repo).splitlines(keepends=True)[2:]
    agent.agent_appends("MEMORY.md", f"- Own line.\n{two}{one}")
    succeed(repo, "accept", "--all")
    assert trailers(repo) == ([first, second] if position == "anywhere" else [])
    repo.commit()
    assert_guard_passes(repo)


def test_a_hand_over_keeps_its_wording_and_never_goes_stale(repo, agent):
    [name] = dreamt(repo, 1)
    decide(repo.open(), [Choice("accept", name, "Bills for Marta go out in portable format.")])
    dream(repo, "--as-of", day(-90))
    assert "portable format" in fenced(repo)


def test_a_hand_over_can_be_called_off(repo, agent):
    first, second = dreamt(repo, 2)
    repo.nightkeep("accept", "--all")
    succeed(repo, "reject", first)
    assert "Please edit" not in succeed(repo, "undo", second).out
    assert declined(repo) == {first: "rejected", second: "undone"}


def test_what_the_agent_has_yet_to_add_counts_against_the_cap(repo, agent):
    first, second = dreamt(repo, 2, files={".nightkeep.yaml": "load_cap: 250\n"})
    assert "handed over" in repo.nightkeep("accept", first).out
    assert "a cap of 250" in repo.nightkeep("accept", second).out


def test_force_writes_anyway(repo, agent):
    first, second, third = dreamt(repo)
    repo.nightkeep("accept", first)
    succeed(repo, "accept", "--force", first)
    assert trailers(repo) == [first]

    stale = repo.nightkeep("accept", second)
    assert (stale.code, "at the agent's next edit, this one included" in stale.out) == (1, True)
    agent.agent_appends("MEMORY.md", "- Later.\n")
    assert not agent.loads()
    assert f"Run `nightkeep accept {second}`" in succeed(repo, "review").out
    assert "untrusted and does not load it" in succeed(repo, "accept", second, third).out


def test_a_database_that_cannot_be_read_stops_the_write(repo, agent):
    [name] = dreamt(repo, 1)
    head = repo.git("rev-parse", "HEAD")
    agent.database.write_bytes(b"not a database" * 100)
    assert repo.nightkeep("accept", name).code == 2
    assert (repo.read("MEMORY.md"), repo.git("rev-parse", "HEAD")) == (MEMORY, head)


def test_each_agent_gets_only_its_own_message(repo):
    for name, fact in zip("ab", FACTS, strict=False):
        OpenClaw(repo.path / "agents" / name).agent_writes("MEMORY.md", MEMORY)
        repo.commit(note([fact], folder=f"agents/{name}/"))
    assert repo.nightkeep("review", "--message").code == 1
    assert repo.nightkeep("dream", "--apply").code == 1
    assert "Run this in agents/a or agents/b" in repo.nightkeep("review", "--message").err

    message = succeed(repo, "-C", "agents/b", "review", "--message").out
    assert (message.startswith("Please edit MEMORY.md"), FACTS[1] in message, FACTS[0] in message) == (
        True,
        True,
        False,
    )
    repo.append("agents/b/MEMORY.md", "- From outside.\n")
    stale = repo.nightkeep("-C", "agents/b", "review", "--message")
    assert (stale.code, stale.out) == (1, "")


@pytest.mark.parametrize(
    ("ending", "position", "place"),
    [
        ("\n## Tools\n\n```sh\nls\n", "anywhere", 'just above the line "## Tools"'),
        ("\n## Kept from daily notes\n\n## Current status\n", "anywhere", "at the end of the section"),
        (
            "\n## Kept from daily notes\n\n## Current status\n",
            "end",
            "the file, exactly as they are, with their comments:\n\n```markdown\n## Kept",
        ),
    ],
)
def test_the_message_names_a_place_where_the_entry_is_live_and_protected(
    repo, agent, ending, position, place
):
    agent.agent_appends("MEMORY.md", ending)
    dreamt(repo, 1, memory=None, files={".nightkeep.yaml": f"position: {position}\n"})
    assert place in repo.nightkeep("accept", "--all").out


def test_a_stale_file_is_current_again_with_the_agent_s_bytes(repo, agent):
    dreamt(repo, 1)
    repo.append("MEMORY.md", "- From outside.\n")
    assert "changed outside" in repo.nightkeep("accept", "--all").out
    repo.git("restore", "MEMORY.md")
    agent.agent_appends("MEMORY.md", "\n" + fenced(repo))
    assert agent.loads()
