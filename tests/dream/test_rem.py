import subprocess
import sys

import pytest
from planning import bullets, daily, note, plan, proposed

from nightkeep.review.proposal import Source


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Tamsin prefers short replies on Telegram.",
            "On Telegram, Tamsin likes replies short.",
            "Tamsin prefers short Telegram replies.",
        ],
        ["以后给客户报价之前必须先核对库存。", "以后必须先核对库存，再给客户报价。"],
    ],
)
def test_restatements_become_one_proposal_with_every_source(repo, texts):
    [proposal] = plan(repo, daily(*texts)).proposals
    assert proposal.text in texts
    assert sorted(proposal.sources) == sorted(Source(path, 1, 1) for path in daily(*texts))
    assert repo.read(proposal.sources[0].path) == bullets(proposal.text)


@pytest.mark.parametrize(
    "texts",
    [
        ["Always keep till receipts for 30 days.", "Always keep till receipts for 90 days."],
        ["Tamsin prefers short replies on Telegram.", "Osric prefers short replies on Telegram."],
        ["Always send the rota to Tamsin by email.", "Always send the rota to Osric by email."],
        ["Always deploy the shop during lunch.", "Never deploy the shop during lunch."],
        ["Always run the linter before a release.", "Always update the changelog before a release."],
        ["阿岚喜欢用表格看每周的开支。", "小舟喜欢用表格看每周的开支。"],
        ["以后 Redis 必须设置内存上限。", "以后 Redis 的日志一律写到数据盘。"],
    ],
)
def test_different_facts_never_merge(repo, texts):
    night = plan(repo, {note(): bullets(*texts)})
    assert sorted((p.text, len(p.sources)) for p in night.proposals) == sorted((text, 1) for text in texts)


def test_the_same_words_under_two_subjects_are_two_facts(repo):
    text = "## Staging\n- Always restart after a deploy.\n## Production\n- Always restart after a deploy.\n"
    assert len(proposed(repo, {note(): text})) == 2


def test_a_later_value_supersedes_an_earlier_one(repo):
    old, new = "Always keep till receipts for 30 days.", "Always keep till receipts for 90 days."
    night = plan(repo, daily(old, new))
    assert [proposal.text for proposal in night.proposals] == [new]
    assert new in night.near_misses[0].reason


def test_a_statement_and_its_fuller_form_give_one_proposal(repo):
    short = "Always back up the till database before an upgrade."
    assert len(proposed(repo, daily(short, f"{short[:-1]}, using Restic."))) == 1


@pytest.mark.parametrize(
    "memory",
    [
        "- Tamsin prefers short replies on Telegram.\n",
        "- **Telegram:** Tamsin likes her replies short (2030-01-02)\n",
        "## Tamsin\n- Prefers short replies on Telegram\n",
        "The user prefers short replies on Telegram. She lives by the sea and keeps bees.\n",
        "| Who | Style |\n|---|---|\n| Tamsin | prefers short replies on Telegram |\n",
        "- Tamsin\n  - prefers short replies\n  - on Telegram\n",
        "- Tamsin prefers short replies on Telegram. [score=0.851 recalls=0 source=memory/a.md:1-1]\n",
    ],
)
def test_what_memory_says_is_not_proposed(repo, memory):
    night = plan(repo, {"MEMORY.md": memory, **daily("Tamsin prefers short replies on Telegram.")})
    assert night.proposals == ()
    assert "1 already in MEMORY.md" in night.why_nothing


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The staging database listens on port 5432.", "The staging database now listens on port 6543."),
        ("Tamsin likes phone calls before lunch.", "Tamsin does not like phone calls before lunch."),
        ("Tamsin prefers tabs for indentation.", "Tamsin prefers spaces for indentation."),
        ("Nightly backups go to Wasabi.", "Nightly backups now go to Hetzner."),
        ("备份一律保留30天。", "备份一律保留90天。"),
    ],
)
def test_a_contradiction_is_a_correction_that_cites_the_entry(repo, old, new):
    memory = "## Facts\n" + bullets("The shed key hangs by the door.", old)
    [proposal] = plan(repo, {"MEMORY.md": memory, **daily(new)}).proposals
    assert (proposal.text, proposal.corrects) == (new, old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Osric prefers short replies on Telegram.", "Tamsin prefers short replies on Telegram."),
        ("Tamsin likes jazz in the evening.", "Tamsin likes cocoa in the evening."),
        ("Never deploy the shop to Dublin.", "Never deploy the shop to Frankfurt."),
        ("Room 1 must always stay locked at night.", "Room 2 must always stay locked at night."),
        ("Tamsin is allergic to sesame.", "Tamsin is allergic to walnuts."),
        (
            "Always send the rota on Monday morning before the meeting.",
            "Always send the rota on Monday evening after the meeting.",
        ),
    ],
)
def test_another_fact_is_no_correction(repo, old, new):
    [proposal] = plan(repo, {"MEMORY.md": bullets(old), **daily(new)}).proposals
    assert (proposal.text, proposal.corrects) == (new, None)


@pytest.mark.parametrize(
    ("kept", "noted"),
    [
        ("Always reply in Welsh.", "Tamsin wants me to always reply in Welsh, even to English mail."),
        (
            "Kiln: check the cone and the vent before each firing.",
            "Lesson: always check the vent and cone before firing the kiln, or the glaze won't set.",
        ),
    ],
)
def test_what_memory_has_in_fewer_words_is_not_proposed(repo, kept, noted):
    assert "1 already in MEMORY.md" in plan(repo, {"MEMORY.md": bullets(kept), **daily(noted)}).why_nothing


def test_a_note_does_not_correct_what_memory_learnt_after_it(repo):
    repo.commit(daily("Always keep till receipts for 30 days."))
    assert proposed(repo, {"MEMORY.md": bullets("Always keep till receipts for 90 days.")}) == []


def test_a_correction_that_memory_already_has_is_not_proposed_again(repo):
    old, new = "Always keep till receipts for 30 days.", "Always keep till receipts for 90 days."
    assert proposed(repo, {"MEMORY.md": bullets(old, f"Correction: {new}"), **daily(new)}) == []


def test_a_cited_entry_cannot_open_a_comment(repo):
    memory = bullets("Always keep till receipts for 30 days. <!--")
    [proposal] = plan(
        repo, {"MEMORY.md": memory, **daily("Always keep till receipts for 90 days.")}
    ).proposals
    assert proposal.corrects.startswith("Always keep till receipts for 30 days.")
    assert "<" not in proposal.corrects


def test_themes_are_names_that_come_back_on_other_days(repo):
    texts = ["The pump in the Greenhouse needs oil.", "Seed trays go to the Greenhouse.", "Ask about Osric."]
    assert plan(repo, daily(*texts)).themes == ("Greenhouse",)


def test_embeddings_join_paraphrases_and_leave_unread_scripts_apart(repo):
    pytest.importorskip("fastembed")
    paraphrases = [
        "Always warn the team before planned downtime.",
        "Always notify the team ahead of scheduled downtime.",
    ]
    chinese = ["阿岚喜欢喝不加糖的绿茶。", "严禁在周末重启生产服务器。"]
    files = {"MEMORY.md": bullets("Always ask before deleting files."), **daily(*paraphrases, *chinese)}
    files[note(9)] = bullets("Always get confirmation before removing any file.")
    assert len(proposed(repo, files)) == 5
    night = plan(repo, embeddings=True)
    assert sorted(len(proposal.sources) for proposal in night.proposals) == [1, 1, 2]
    assert set(chinese) < {proposal.text for proposal in night.proposals}


@pytest.mark.parametrize(
    ("kept", "later"),
    [
        ("Osric prefers tea over coffee.", "Osric now prefers coffee over tea."),
        ("Always run the tests before the linter.", "Always run the linter before the tests."),
        ("阿岚喜欢喝茶，不喜欢喝咖啡。", "阿岚喜欢喝咖啡，不喜欢喝茶。"),
    ],
)
def test_a_reversal_is_a_correction_and_no_repeat(repo, kept, later):
    [proposal] = plan(repo, {"MEMORY.md": bullets(kept), note(): bullets(later)}).proposals
    assert (proposal.text, proposal.corrects) == (later, kept)


def test_putting_off_scipy_stats_leaves_it_usable_for_the_program_that_called():
    code = """
from nightkeep.dream.rem import tfidf
assert tfidf().fit_transform([{"fern"}, {"moss"}]).shape == (2, 2)

from sklearn.preprocessing import PowerTransformer
assert PowerTransformer("box-cox").fit_transform([[1.0], [2.0], [4.0]]).shape == (3, 1)

import scipy.stats
assert scipy.stats.__file__ and scipy.stats.norm.cdf(0) == 0.5
"""
    subprocess.run([sys.executable, "-c", code], check=True)
