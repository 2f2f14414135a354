import pytest
from planning import TODAY, bullets, note

from nightkeep.dream.night import DreamOptions, Sleep
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout

RULE = "Always water the ferns before opening the skylight."
DAY = f"--as-of={TODAY}"


@pytest.fixture
def garden(repo):
    today = bullets(
        RULE,
        "Tamsin prefers voice notes over long emails.",
        "The label printer listens on port 9100.",
        "Repotted the cactus this morning.",
        "This must never happen again.",
        "Always remember that the wifi password is marmalade.",
    )
    memory = bullets("Tamsin prefers voice notes over long emails.")
    repo.commit({"MEMORY.md": memory, note(): today, note(90): bullets("Never leave the hose on the lawn.")})
    return repo


def explained(repo, *arguments):
    [explanation] = repo.nightkeep("explain", *arguments, DAY, "--format=json").json["explanations"]
    return explanation


@pytest.mark.parametrize(
    ("query", "gate"),
    [
        ("WATER the ferns", None),
        ("skylight opening, ferns watered", None),
        ("voice notes", "memory"),
        ("label printer", "signals"),
        ("cactus", "durability"),
        ("never happen", "whole"),
        ("wifi", "noise"),
        ("hose", "window"),
    ],
)
def test_names_the_gate_that_stopped_it(garden, query, gate):
    assert explained(garden, query)["stopped_by"] == gate


def test_shows_each_signal_and_gate(garden):
    outcome = garden.nightkeep("explain", "label", "printer", DAY)
    assert outcome.code == 0
    for part in (
        f"{note()}:3",
        "Stopped by the signals gate",
        "consolidation",
        '"listens on"',
        "pass  memory",
    ):
        assert part in outcome.out


def test_backfill_opens_the_window(garden):
    assert "The next `dream` proposes it." in garden.nightkeep("explain", "hose", "--backfill", DAY).out


def test_follows_a_proposal_through_review_by_its_id(garden):
    [proposal] = garden.nightkeep("dream", DAY, "--format=json").json["proposals"]
    short = proposal["id"][:6]
    pending = explained(garden, short)
    assert (pending["state"], pending["score"], pending["stopped_by"]) == ("pending", proposal["score"], None)
    assert garden.nightkeep("reject", short).code == 0
    assert "now rejected" in garden.nightkeep("explain", short, DAY).out
    garden.commit({note(): None})
    assert "is rejected, and no committed note says it now" in garden.nightkeep("explain", short, DAY).err


def test_never_shows_a_secret(garden):
    assert "marmalade" not in garden.nightkeep("explain", "wifi", DAY).text


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("submarine racing", "no committed daily note says"),
        ("abcdef12", "no proposal has"),
        ("?", "Give some"),
    ],
)
def test_nothing_to_explain(garden, query, message):
    outcome = garden.nightkeep("explain", query, DAY)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize("limit", [3, 10])
def test_a_statement_alone_has_the_gates_that_the_whole_night_gives_it(repo, limit):
    short = "Always back up the till database before an upgrade."
    texts = [
        RULE,
        "Tamsin prefers voice notes over long emails.",
        "Never book a flight without asking Osric first.",
        short,
        f"{short[:-1]}, using Restic and the spare disk in the cellar.",
        "The label printer listens on port 9100.",
    ]
    repo.commit({note(): bullets(*texts)})
    head = GitSnapshot.head(repo.open())
    layout = Layout(head, read_config(head))
    sleep = Sleep(layout, layout.workspace("."), DreamOptions(as_of=TODAY))
    night = list(sleep.candidates(limit, (), ()))
    assert any(gate.name == "batch" and not gate.is_open for one in night for gate in one.gates)
    for candidate in night:
        alone = {one.best: one.gates for one in sleep.candidates(limit, (), (), {candidate.best})}
        assert alone[candidate.best] == candidate.gates
