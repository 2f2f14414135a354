"""Dead facts and lost trust, through the command."""

from datetime import date, timedelta

import pytest
from openclaw_fixture import OpenClaw
from planning import TODAY, bullets, daily, note, plan, proposed

DAY = f"--as-of={TODAY}"
RULE = "Rule: always send invoices through Papermill."
DROPPED = "Odile dropped the rule about sending invoices through Papermill."
OTHER = "Tamsin prefers voice notes over long emails."


def dream(repo, *arguments):
    return repo.nightkeep("dream", "--format=json", *arguments).json


def texts(proposals):
    return [proposal["text"] for proposal in proposals]


@pytest.mark.parametrize(
    "markdown",
    [
        "- Never book deliveries until Friday, because the van is away.\n",
        "## Rules for this week\n- Always use the side door for deliveries.\n",
        "- Temporary rule: always use the side door for deliveries.\n",
        "- Always use the side door for deliveries. This holds until Friday.\n",
        "- Until Friday:\n  - Always use the side door for deliveries.\n",
        "- This week:\n  - Always use the side door for deliveries.\n",
        "## Lessons\n- 周五之前一律不要安排送货。\n",
    ],
)
def test_a_rule_with_an_end_is_not_proposed(repo, markdown):
    assert proposed(repo, {note(1): markdown, note(): bullets(OTHER)}) == [OTHER]


@pytest.mark.parametrize(
    "files",
    [
        daily(RULE, DROPPED),
        {note(): bullets(RULE, "Swept the yard.", DROPPED)},
        daily(RULE, RULE, RULE, DROPPED),
    ],
    ids=["later note", "later line", "often said"],
)
def test_a_withdrawal_blocks_its_rule_and_is_no_source(repo, files):
    night = plan(repo, files)
    assert RULE not in [proposal.text for proposal in night.proposals]
    assert DROPPED in next(miss.reason for miss in night.near_misses if miss.text == RULE)


@pytest.mark.parametrize(
    "notes", [(DROPPED, RULE), (RULE, DROPPED, RULE), (RULE, "We stop using Papermill until Friday.")]
)
def test_a_rule_stands_if_it_is_said_last_or_only_paused(repo, notes):
    files = daily(*notes)
    [proposal] = [proposal for proposal in plan(repo, files).proposals if proposal.text == RULE]
    assert {files[source.path] for source in proposal.sources} == {bullets(RULE)}


def test_a_withdrawal_drops_its_rule_even_from_a_full_queue(repo):
    repo.commit({".nightkeep.yaml": "dream:\n  max_pending: 2\n", note(2): bullets(RULE, OTHER)})
    [rule] = [proposal for proposal in dream(repo, DAY)["proposals"] if proposal["text"] == RULE]
    repo.commit({note(): bullets(DROPPED)})
    result = dream(repo, DAY)
    assert result["dropped"] == [{"id": rule["id"], "reason": f'a note of {TODAY} says: "{DROPPED}"'}]
    assert texts(result["pending"]) == [OTHER]
    assert "always send" not in repo.git("show", "nightkeep/dreams:MEMORY.md")


def test_a_withdrawal_of_what_memory_keeps_is_a_correction(repo):
    later = "We no longer send invoices through Papermill."
    [proposal] = plan(repo, {"MEMORY.md": bullets(RULE), note(): bullets(later)}).proposals
    assert (proposal.text, proposal.corrects) == (later, RULE)


def test_what_was_trimmed_is_not_proposed_again(repo):
    assert (
        proposed(
            repo, {"MEMORY.md": "# Memory\n", "memory/MEMORY-archive.md": bullets(OTHER), **daily(OTHER)}
        )
        == []
    )


@pytest.fixture
def tainted(repo):
    """A function that has the agent write a fact, and then a rule from a turn that is not trusted."""
    path = f"memory/{date.today() - timedelta(1)}.md"
    repo.commit({"MEMORY.md": "# Memory\n"})
    agent = OpenClaw(repo.path)

    def write(*, first_origin):
        agent.agent_appends(path, bullets(OTHER), origin=first_origin)
        assert repo.nightkeep("backup").code == 0
        agent.agent_appends(path, bullets(RULE), origin="untrusted")
        repo.nightkeep("backup")
        return path

    return write


def test_what_was_backed_up_while_trusted_is_used_and_the_rest_is_named(repo, tainted):
    path = tainted(first_origin="agent")
    assert f"Skipped 1 statement of {path}" in repo.nightkeep("dream", "--dry-run").out
    result = dream(repo)
    assert texts(result["proposals"]) == [OTHER]
    assert [(item["path"], item["statements"]) for item in result["skipped"]] == [(path, 1)]


def test_an_earlier_commit_alone_does_not_show_that_a_line_was_trusted(repo, tainted):
    tainted(first_origin="untrusted")
    result = dream(repo)
    assert (result["proposals"], result["skipped"][0]["statements"]) == ([], 2)
