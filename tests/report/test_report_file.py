"""Where `report` writes, and what the file may never hold."""

import re
import stat
from pathlib import Path

import pytest
from review_support import FACTS as LESSONS
from review_support import dream, dreamt, note, succeed

import nightkeep
from nightkeep.git.local import keep_copy
from support import FACTS, TOKEN, bullets

PRIVATE = "Marguerite was treated for pleurisy at Saint Aubin clinic."
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"  # invented


def page_of(repo, *options):
    return Path(succeed(repo, "report", *options).out.strip()).read_text()


def words_of(page):
    return " ".join(re.sub(r"<[^>]*>", "", page.partition("<body>")[2]).split())


def test_it_lands_where_git_cannot_reach_and_only_its_owner_can_read(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    outcome = succeed(repo, "report", "--format", "json")
    path = Path(outcome.json["path"])
    assert path.is_relative_to(repo.path / ".git/nightkeep")
    assert (stat.S_IMODE(path.stat().st_mode), outcome.err) == (0o600, "")
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert nightkeep.open(repo.path).report() == (str(path), [])


def test_a_named_file_is_replaced_and_made_private(repo, tmp_path):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    page = tmp_path / "page.html"
    page.write_text("older")
    page.chmod(0o644)
    assert repo.nightkeep("report", "-o", "../page.html") == (0, f"{page}\n", "")
    assert (stat.S_IMODE(page.stat().st_mode), FACTS[0] in page.read_text()) == (0o600, True)


def test_a_file_that_git_could_commit_gets_a_warning(repo):
    repo.commit({"MEMORY.md": bullets(FACTS), ".gitignore": "ignored.html\n"})
    assert repo.nightkeep("report", "-o", "page.html").gave(0, "git does not ignore page.html")
    assert repo.nightkeep("report", "-o", "ignored.html").err == ""


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("MEMORY.md", 1, "counts as memory"),
        ("memory/2026-03-02.md", 1, "counts as memory"),
        ("kept.html", 1, "counts as memory"),
        ("here/kept.html", 1, "counts as memory"),
        ("../other/MEMORY.md", 2, "ends in .html"),
        (".nightkeep.yaml", 2, "ends in .html"),
        ("folder.html", 2, "ends in .html"),
        ("", 2, "ends in .html"),
        ("missing/page.html", 2, "cannot write"),
    ],
)
def test_it_writes_over_nothing_but_a_page(repo, name, code, words):
    (repo.path / "here").symlink_to(".")
    files = {
        "MEMORY.md": "- Rye.\n",
        "kept.html": "Spelt.\n",
        "folder.html/a": "",
        "../other/MEMORY.md": "- Oats.\n",
    }
    repo.commit({**files, ".nightkeep.yaml": "protect: [kept.html]\n"})
    assert repo.nightkeep("report", "-o", name).gave(code, words)
    assert (repo.git("status", "--porcelain"), repo.read("../other/MEMORY.md")) == ("", "- Oats.\n")


def test_it_does_not_write_through_a_link(repo):
    repo.commit({"MEMORY.md": "- Rye.\n"})
    (repo.path / "page.html").symlink_to("MEMORY.md")
    repo.nightkeep("report", "-o", "page.html")
    assert repo.read("MEMORY.md") == "- Rye.\n"


def test_secrets_are_masked_everywhere(repo):
    key = f"```\n-----BEGIN PRIVATE {'KEY'}-----\n{KEY_LINE}\n-----END PRIVATE KEY-----\n```\n"
    deploy = "The website is deployed from the office laptop every Friday with"
    repo.commit({"MEMORY.md": bullets([*FACTS, f"{deploy} {TOKEN}"]) + key}, f"Save {TOKEN}")
    memory = bullets([*FACTS, f"{deploy} the vault", f"The mirror takes {TOKEN}"]) + key
    repo.commit({"MEMORY.md": memory, **note([LESSONS[0], f"Pushed with {TOKEN}"])})
    dream(repo, "--only", "new")
    page = words_of(page_of(repo))
    assert f"{deploy} [secret]" in page.partition("This week")[2].partition("This week")[0]  # its old wording
    assert "Pushed with [secret]" in page  # beside a proposal's evidence
    assert TOKEN[4:12] not in page and KEY_LINE[:12] not in page


def test_a_credential_that_is_known_from_a_note_is_masked_where_it_has_no_label(repo):
    memory = bullets([*FACTS, "The till takes kestrel88 as ever, on lane 4471."])
    repo.commit({"MEMORY.md": memory, **note(["The till's password: kestrel88", "Door code: 4471"])})
    assert "The till takes [secret] as ever, on lane 4471." in words_of(page_of(repo))


def test_a_redaction_deletes_the_page_and_the_next_has_no_trace(repo):
    earlier, later = PRIVATE.replace("clinic", "hospital"), "Marguerite was treated for an illness."
    repo.commit({"MEMORY.md": bullets([*FACTS, earlier])}, "Marguerite has pleurisy")
    repo.commit({"MEMORY.md": bullets([*FACTS, PRIVATE]), **note([LESSONS[0], PRIVATE])}, PRIVATE[:38])
    dream(repo, "--only", "new")
    path = Path(succeed(repo, "report").out.strip())
    assert "pleurisy" in path.read_text()
    repo.write({"MEMORY.md": bullets([*FACTS, later])})
    succeed(repo, "rewrite", "--redact", "--yes", "-m", "Private")
    assert not path.exists()
    page = page_of(repo)
    assert later in page and LESSONS[0] in page
    assert "pleurisy" not in page and "Aubin" not in page


def test_an_entry_keeps_its_age_through_rewordings_and_a_wipe(repo, monkeypatch):
    versions = {
        "2026-01-05": FACTS,
        "2026-02-05": [FACTS[0].replace("200", "250"), *FACTS[1:]],
        "2026-03-05": ["The shop is closed on public holidays."],
        "2026-04-05": [FACTS[0].replace("200", "250"), *FACTS[1:]],
    }
    for day, facts in versions.items():
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        repo.commit({"MEMORY.md": bullets(facts)}, f"Save of {day}")
    repo.write({"MEMORY.md": bullets([FACTS[0].replace("200", "300"), *FACTS[1:], "Yeast is kept cold."])})
    page = words_of(page_of(repo))
    assert re.search(
        r"over 300 euros\.reworded ×2[\d,]+ days "
        r"Until [^,]*, not committed yet ?Odile approves orders over 250 euros\. "
        r"Until 5 Feb 2026, in \w+ ?Odile approves orders over 200 euros\. "
        r"First seen 5 Jan 2026, in \w+ Save of 2026-01-05",
        page,
    )
    assert re.search(r"Yeast is kept cold\.today First seen [^,]*, not committed yet", page)
    assert "1 wipe" in page and re.search(r"Wiped on 5 Mar 2026, in \w+; restored on 5 Apr 2026, in ", page)


@pytest.fixture
def saved(repo, monkeypatch):
    """A memory that was committed some time ago."""
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2026-01-05T12:00:00")
        repo.commit({"MEMORY.md": bullets(FACTS)})
    return repo


def marks_of(repo):
    """What the list below the chart says of each wipe, without its day."""
    lines = re.findall(r'<p class="aside"><b [^>]*>.</b> (.*?)</p>', page_of(repo), re.DOTALL)
    return [re.sub(r" on \d+ \w+ \d+|, in <code>\w+</code>", "", line).strip() for line in lines]


HELD = "Caught a wipe of 18 entries. Git keeps them until you restore or confirm it."
RESTORED = "Caught a wipe of 18 entries. It was restored."
WIPES = {"in the ledger": bullets([*FACTS[:2], "Yeast is kept cold."]), "in a copy": bullets(FACTS[:2])}
each_trace = pytest.mark.parametrize("wiped", WIPES.values(), ids=WIPES)


@each_trace
def test_a_wipe_that_backup_holds_is_marked_once_until_and_after_it_is_restored(saved, wiped):
    saved.write({"MEMORY.md": wiped})
    assert marks_of(saved) == ["Wiped, not committed yet"]
    assert [saved.nightkeep("backup").code for _ in range(2)] == [1, 1]
    assert marks_of(saved) == [HELD]
    succeed(saved, "restore")
    assert marks_of(saved) == [RESTORED]
    saved.append("MEMORY.md", "- The van needs new tyres.\n")
    succeed(saved, "backup")
    assert marks_of(saved) == [RESTORED]
    assert "0 wipes &ensp; ◆ 1 caught" in words_of(page_of(saved))


def test_a_wipe_that_the_agent_writes_on_after_is_one_wipe_and_shows_in_every_clone(saved, tmp_path):
    for wiped in reversed(WIPES.values()):
        saved.write({"MEMORY.md": wiped})
        assert saved.nightkeep("backup").code == 1
    succeed(saved, "restore")
    succeed(saved, "backup")
    assert marks_of(saved) == marks_of(saved.clone(tmp_path / "laptop")) == [RESTORED]


@pytest.mark.parametrize("wiped", ["", None], ids=["emptied", "deleted"])
def test_a_wipe_that_was_restored_before_any_backup_is_marked(saved, wiped):
    saved.write({"MEMORY.md": wiped})
    succeed(saved, "restore")
    assert marks_of(saved) == [RESTORED.replace("18", "20")]


@each_trace
def test_a_held_wipe_that_the_operator_confirms_loses_its_mark(saved, wiped):
    saved.write({"MEMORY.md": wiped})
    assert saved.nightkeep("backup").code == 1
    succeed(saved, "rewrite", "--yes", "--allow-large", "-m", "Meant")
    assert marks_of(saved) == []
    succeed(saved, "backup")
    assert marks_of(saved) == []


def test_a_wipe_that_is_committed_after_all_is_not_called_caught(saved):
    saved.write({"MEMORY.md": bullets(FACTS[:2])})
    assert saved.nightkeep("backup").code == 1
    saved.commit()
    assert marks_of(saved) == ["Wiped"]


def test_the_copy_of_a_file_that_has_grown_since_is_no_wipe(repo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2026-01-05T12:00:00")
        dreamt(repo, 3, "# Memory\n")
    succeed(repo, "accept", "--all")
    repo.append("MEMORY.md", bullets(FACTS))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-06T12:00:00")  # as if another clone had made it
    repo.commit()
    assert marks_of(repo) == []


@pytest.mark.parametrize("time", ["", "soon", "0001-01-01T00:00:00+14:00"])
def test_a_hold_with_no_sound_time_is_left_out(saved, time):
    record = f'{{"v": 1, "kind": "hold", "at": "{time}", "path": "MEMORY.md", "hashes": ["0"]}}\n'
    saved.commit({".nightkeep/ledger.jsonl": record})
    assert marks_of(saved) == []


def test_an_edit_that_the_operator_signed_is_no_wipe(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    repo.write({"MEMORY.md": bullets(FACTS[:2])})
    assert "1 wipe" in words_of(page_of(repo))
    succeed(repo, "rewrite", "--yes", "--allow-large", "-m", "A fresh start")
    page = words_of(page_of(repo))
    assert "0 wipes" in page and "Recorded: A fresh start" in page


def test_a_remembered_wipe_does_not_outlive_its_settings(repo):
    repo.commit(
        {"MEMORY.md": "## Jobs\n\n" + bullets(f"Job {n}: {fact}" for n, fact in enumerate(FACTS[:10]))}
    )
    repo.commit(
        {"MEMORY.md": "## Jobs\n\n" + bullets(f"Job {n}: {fact}" for n, fact in enumerate(FACTS[10:]))}
    )
    assert ["1 wipe" in page_of(repo) for _ in range(2)] == [True, True]
    repo.write({".nightkeep.yaml": "mutable_sections: [Jobs]\n"})
    assert "0 wipes" in page_of(repo)


def test_promotions_are_marked_with_their_source(repo):
    own = "- Ovens cool overnight. [score=0.9 recalls=3 avg=0.7 source=memory/2026-03-02.md:2-2]\n"
    dreamt(repo, 1, f"# Memory\n\n{own}")
    succeed(repo, "accept", "--all")
    page = words_of(page_of(repo))
    assert f"Promoted from {next(iter(note([])))}:5" in page
    assert "Promoted by the agent&#39;s own dreaming" in page and "2 promotions" in page


def test_each_workspace_keeps_its_own_history_when_commits_change_several(repo):
    repo.commit({"a/MEMORY.md": bullets(FACTS[:10]), "b/MEMORY.md": bullets(FACTS[10:15])}, "Both start")
    repo.commit({"b/MEMORY.md": bullets(FACTS[10:16])}, "Only b grows")
    repo.commit({"a/MEMORY.md": bullets(FACTS[:1]), "b/MEMORY.md": bullets(FACTS[10:17])}, "Both change")
    a, _, b = words_of(page_of(repo)).partition("b/MEMORY.md")
    assert "2 commits" in a and "1 wipe" in a and "3 commits" in b and "0 wipes" in b
    assert re.findall(r"First seen [^,]*, in \w+ (\w+ \w+)", b)[4:] == ["Both start", "Only b", "Both change"]


def test_workspaces_can_be_picked(repo):
    repo.commit({"a/MEMORY.md": bullets(FACTS[:2]), "b/MEMORY.md": bullets(FACTS[2:4])})
    repo.commit(note(LESSONS[:1], folder="b/"))
    dream(repo)
    assert all(text in page_of(repo) for text in (FACTS[0], FACTS[2], LESSONS[0]))
    assert [text in page_of(repo, "-w", "a") for text in (FACTS[0], FACTS[2], LESSONS[0])] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("files", "shown", "absent"),
    [
        (note(FACTS[:1]), "This file is missing or empty", "Size over time"),
        ({"MEMORY.md": bullets(FACTS)}, "no cap", "Note length"),
        (
            {"memory-bank/projectbrief.md": bullets(FACTS[:1]), "memory-bank/activeContext.md": "- Busy.\n"},
            f"-{FACTS[0]}today",
            "MEMORY.md",
        ),
        (
            {"memories/MEMORY.md": f"{FACTS[0]}\n§\n{FACTS[1]}\n", ".nightkeep.yaml": "agent: hermes\n"},
            "against a cap of 2,200",
            "§",
        ),
        (
            {"MEMORY.md": "<!-- unread -->\n" + "- Line.\n" * 210, ".nightkeep.yaml": "agent: claude-code\n"},
            "Cut off here: the agent never sees lines 202-211 202",
            "unread",
        ),
    ],
    ids=["only notes", "no notes", "memory bank", "hermes", "claude code"],
)
def test_each_kind_of_agent(repo, files, shown, absent):
    repo.commit(files)
    page = words_of(page_of(repo))
    assert shown in page and absent not in page


def test_before_the_first_commit_and_after_a_deletion(repo):
    repo.write({"MEMORY.md": bullets(FACTS)})
    assert FACTS[0] in page_of(repo)
    repo.commit()
    repo.write({"MEMORY.md": None})
    page = words_of(page_of(repo))
    assert "MEMORY.md has lost entries" in page and "1 wipe" in page


def test_a_part_that_cannot_be_read_is_named_and_the_rest_is_written(repo, tmp_path):
    repo.commit({"MEMORY.md": bullets(FACTS[:1])})
    repo.commit({"MEMORY.md": bullets(FACTS)})
    outcome = repo.clone(tmp_path / "shallow", "--depth=1").nightkeep("report")
    assert outcome.gave(2, "this clone is shallow")
    page = words_of(Path(outcome.out.strip()).read_text())
    assert page.count("not checkedthis clone is shallow") == 1
    assert FACTS[5] in page and "The history could not be read." in page


def test_an_old_version_past_a_limit_hides_no_other(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)}, "The first save")
    repo.commit({"MEMORY.md": bullets(FACTS) + "> " * 200 + "deep\n"})
    repo.commit({"MEMORY.md": bullets(FACTS)})
    outcome = repo.nightkeep("report")
    assert outcome.gave(2, "could not be checked")
    assert re.search(
        r"First seen [^,]*, in \w+ The first save", words_of(Path(outcome.out.strip()).read_text())
    )


def test_a_copy_that_cannot_be_weighed_hides_no_history(saved, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2026-01-06T12:00:00")
        saved.commit({"MEMORY.md": bullets(FACTS) + "> " * 200 + "deep\n"})
    keep_copy(saved.open(), "MEMORY.md", bullets(FACTS).encode())
    saved.commit({"MEMORY.md": bullets(FACTS)})
    outcome = saved.nightkeep("report")
    assert outcome.gave(2, "could not be checked")
    assert "First seen 5 Jan 2026" in words_of(Path(outcome.out.strip()).read_text())


def test_only_a_loss_since_the_set_up_needs_you(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    repo.commit({"MEMORY.md": bullets(FACTS[2:])})
    assert "without a record" not in page_of(repo)
    repo.commit({".nightkeep.yaml": "agent: openclaw\n"})
    repo.commit({"MEMORY.md": bullets(FACTS[3:])})
    assert "lost 1 entry without a record" in page_of(repo)
    assert len(repo.nightkeep("status", "--format=json").json["workspaces"][0]["lost"]) == 3
