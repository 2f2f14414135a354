"""Proposals are listed by kind and source, and a group can be decided at once."""

import json
import time

import pytest
from review_support import FACTS, day, declined, dream, note, pending, succeed, trailers
from tidying_support import MERGE, OLD, REPLACE, RETIRE, queued

from nightkeep.status.digest import weekly_digest


@pytest.fixture
def names(repo, finding):
    repo.commit({**note(FACTS[:1], ago=2), **note(FACTS[1:2], ago=1)})
    queued(repo, finding, RETIRE, MERGE, REPLACE)
    rows = succeed(repo, "review", "--format", "json").json["proposals"]
    return {row["text"] if row["kind"] == "add" else row["kind"]: row["id"] for row in rows}


def chat(repo, words=""):
    request = {"protocol": 1, "folder": str(repo.path), "event": "command", "words": words}
    return repo.nightkeep("openclaw", stdin=json.dumps(request)).json["text"]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--source", ""], 2),
        (["--source", "memory/20"], 1),
        (["--kind", "add", "1234"], 2),
        (["--kind", "x"], 2),
    ],
)
def test_a_slip_decides_nothing(repo, names, options, code):
    assert (repo.nightkeep("reject", *options).code, len(pending(repo))) == (code, 5)


def test_a_kind_and_a_source_pick_a_group(repo, names):
    succeed(repo, "reject", "--source", f"memory/{day(2)}.md")
    succeed(repo, "accept", "--kind", "retire", "--kind", "add", "--source", "MEMORY.md")
    assert (declined(repo), trailers(repo)) == ({names[FACTS[0]]: "rejected"}, [names["retire"]])
    succeed(repo, "accept", "--source", "memory")
    assert (set(pending(repo)), dream(repo)) == ({names["merge"], names["replace"]}, {})


def test_the_chat_decides_a_group_that_was_shown(repo, names):
    assert "Give the numbers" in chat(repo, "reject all retire")
    assert f"1 to replace, from `MEMORY.md`:\n\n(1) Old: {OLD[3]}\nNew: {REPLACE[2]}" in chat(repo)
    for slip in ("all wrong", "all retire later", "all /"):
        assert "Give the numbers" in chat(repo, f"reject {slip}")
    chat(repo, "reject all retire")
    chat(repo, f"reject all add from memory/{day(1)}.md")
    assert set(declined(repo)) == {names["retire"], names[FACTS[1]]}


def test_each_view_has_the_old_the_new_and_the_proof(repo, finding):
    queued(repo, finding, (*REPLACE, OLD[2]))
    digest = "\n".join(weekly_digest(repo.open(), time.time() - 60))
    for view in (succeed(repo, "review", "--list").out, chat(repo), digest):
        assert view.index(OLD[3]) < view.index(REPLACE[2]) < view.index(OLD[2])
        assert "to replace" in view
