import pytest
from openclaw_fixture import OpenClaw
from planning import TODAY, bullets, daily, note, plan, proposed

from nightkeep.dream.night import DreamOptions, Sleep
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.text.fingerprint import fingerprint
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout

FACT = "The label printer listens on port 9100."
SURE = [
    "Tamsin prefers voice notes over long emails.",
    "Never book a flight without asking Osric first.",
    "Always water the ferns before opening the skylight.",
    "以后给客户报价之前必须先核对库存。",
]


def test_a_plain_fact_needs_three_days(repo):
    night = plan(repo, daily(FACT, FACT))
    assert night.proposals == ()
    assert "2 of 3" in night.near_misses[0].reason
    [proposal] = plan(repo, daily(FACT, FACT, FACT)).proposals
    assert (proposal.route, len(proposal.sources)) == ("recurring", 3)
    assert list(proposal.signals) == [
        *("durability", "relevance", "frequency", "diversity", "recency", "consolidation", "richness")
    ]


def test_copies_and_files_of_one_day_are_one_day(repo):
    files = {note(0, suffix): bullets(FACT, FACT) for suffix in ("", "-printer", "-1530")}
    assert proposed(repo, files) == []


@pytest.mark.parametrize(
    "line",
    [
        "Heartbeat OK, nothing needs attention.",
        "Checked the inbox and the calendar.",
        "Gateway is stable and all services are healthy.",
        "`npm run build && npm test`",
        "Disk at {n}%, queue must stay under {n} jobs.",
        "心跳检查正常，没有新消息。",
    ],
)
def test_recurrence_alone_never_promotes(repo, line):
    assert proposed(repo, daily(*(line.format(n=n) for n in range(25)))) == []


def test_real_searches_are_contexts(repo):
    repo.commit(daily(FACT))
    agent = OpenClaw(repo.path)
    agent.searched(note(), 1, 1, FACT, ["printer"] * 5, day=str(TODAY))
    assert proposed(repo) == []
    agent.searched(note(), 1, 1, FACT, ["printer", "label port"], day=str(TODAY))
    assert proposed(repo) == [FACT]


def test_a_search_that_found_other_text_on_that_line_does_not_count(repo):
    repo.commit(daily(FACT))
    OpenClaw(repo.path).searched(note(), 1, 1, "Bought compost.", ["a", "b", "c"], day=str(TODAY))
    assert proposed(repo) == []


def test_the_limit_keeps_the_best(repo):
    everything = plan(repo, daily(*SURE)).proposals
    assert [p.score for p in everything] == sorted((p.score for p in everything), reverse=True)
    night = plan(repo, limit=2)
    assert night.proposals == everything[:2]
    assert [miss.reason for miss in night.near_misses] == ["the night's limit of 2 is reached"] * 2
    assert "no room" in plan(repo, limit=0).why_nothing


def test_a_pending_proposal_holds_back_what_it_displaced(repo):
    short = "Always back up the till database before an upgrade."
    first = plan(repo, daily(short, f"{short[:-1]}, using Restic and the spare disk in the cellar."))
    second = plan(repo, pending=first.proposals)
    assert (len(first.proposals), second.proposals) == (1, ())
    assert "awaiting review" in second.why_nothing


def test_a_declined_statement_stays_out_in_other_words(repo):
    declined = [fingerprint("Tamsin prefers voice notes over long emails.")]
    files = daily("Over long emails, Tamsin likes voice notes.", SURE[1])
    assert proposed(repo, files, declined=declined) == [SURE[1]]


def test_a_line_taken_out_of_the_live_note_is_not_proposed(repo):
    repo.commit({note(): bullets(*SURE[:2])})
    repo.write({note(): bullets("Bought compost.", SURE[1])})
    night = plan(repo)
    assert [proposal.text for proposal in night.proposals] == [SURE[1]]
    assert night.near_misses[0].reason == "its note no longer says this"


def test_lazy_scoring_keeps_the_order_of_score(repo):
    files = daily(*["The label printer listens on port 9100."] * 5)
    files[note(9)] = bullets(
        "Always water the ferns at dawn.", "The shed key hangs by the door.", "Never prune in frost."
    )
    repo.commit(files)
    head = GitSnapshot.head(repo.open())
    layout = Layout(head, read_config(head))
    sleep = Sleep(layout, layout.workspace("."), DreamOptions(as_of=TODAY))
    scores = [candidate.proposal.score for candidate in sleep.candidates(10, (), ())]
    assert len(scores) > 2
    assert scores == sorted(scores, reverse=True)
