import shlex
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from profiles import LAYOUTS

import nightkeep
from nightkeep.cli.entry import run
from nightkeep.git.local import forget_stored_text
from nightkeep.git.snapshot import MAX_FILE_BYTES
from support import RESIDUE, Sandbox

NOTE, TOPIC = "memory/2026-03-01.md", "memory/glazes.md"
VAN, KILN, FLOUR = "The van is green.", "The kiln is electric.", "Flour comes from Millbrook on Tuesdays."
OTHERS = ["Odile runs the bakery.", "Bram opens at six.", "The cat is called Soot.", "Rent is due monthly."]


def memory(*entries):
    return "# Memory\n\n" + "".join(f"- {entry}\n" for entry in entries)


def version(number):
    return f"The till runs version 2.{number} of the shop software."


def events(repo, *arguments):
    outcome = repo.nightkeep("log", "--format", "json", *arguments)
    assert outcome.code == 0, outcome.text
    return outcome.json["events"]


def told(repo, *arguments):
    return [(event["kind"], event["old"], event["new"]) for event in events(repo, *arguments)]


def commit_at(repo, monkeypatch, days_ago, files):
    monkeypatch.setenv("GIT_COMMITTER_DATE", (datetime.now(UTC) - timedelta(days_ago)).isoformat()[:19] + "Z")
    return repo.commit(files)


def test_each_kind_of_change_is_told_with_its_commit(repo):
    repo.commit({"MEMORY.md": memory(VAN, version(1), KILN, *OTHERS)})
    files = {"MEMORY.md": memory(version(2), *OTHERS, FLOUR), "USER.md": f"- {KILN}\n"}
    commit = repo.commit(files, "Tidy up")
    found = events(repo, "--since", "HEAD~1")
    assert [(e["kind"], e["path"], e["old"], e["new"], e["to"]) for e in found] == [
        ("removed", "MEMORY.md", VAN, None, None),
        ("reworded", "MEMORY.md", version(1), version(2), None),
        ("moved", "MEMORY.md", KILN, KILN, "USER.md"),
        ("added", "MEMORY.md", None, FLOUR, None),
        ("created", "USER.md", None, None, None),
    ]
    assert {(e["commit"], e["subject"], e["reason"]) for e in found} == {(commit, "Tidy up", None)}
    assert datetime.fromisoformat(found[0]["time"]).timestamp() == int(repo.git("log", "-1", "--format=%ct"))
    page = repo.nightkeep("log", "--since", "HEAD~1").out
    assert page.startswith("Entries: 1 added, 1 reworded, 1 moved, 1 removed\n")
    assert f"    - {VAN}\n    ~ {version(1)}\n      → {version(2)}\n    > {KILN} (to USER.md)\n" in page


def test_markup_residue_and_growing_notes_are_no_news(repo):
    repo.commit({"MEMORY.md": memory(VAN), NOTE: f"- {KILN}\n\n{RESIDUE}", "HEARTBEAT.md": "- Check mail.\n"})
    repo.commit(
        {"MEMORY.md": f"# Memory\r\n\r\n* {VAN}\r\n", NOTE: f"- {KILN}\n- More.\n", "HEARTBEAT.md": None}
    )
    assert repo.nightkeep("log", "--since", "HEAD~1").out == "Memory did not change in these commits.\n"


def test_a_rule_that_is_added_under_an_entry_leaves_it_as_it_was_written(repo):
    long = f"{FLOUR} The order goes in the day before."
    for note in (f"{long}\n", f"{long}\n---\nKiln\n", f"{long}\n---\nKiln\n---\n{VAN}\n"):
        repo.commit({NOTE: note})
    assert told(repo, "Millbrook")[-1] == ("added", None, long)
    assert ("added", None, "Kiln") in told(repo, "kiln")  # it became a heading only later


def test_an_automatic_record_stands_out_and_its_command_undoes_it(repo):
    repo.commit({"MEMORY.md": memory(VAN, version(1), *OTHERS)})
    repo.write({"MEMORY.md": memory(version(2), *OTHERS)})
    assert repo.nightkeep("backup").code == 0
    repo.write({"MEMORY.md": memory(version(2), *OTHERS[1:], KILN)})
    assert repo.nightkeep("rewrite", "--yes", "-m", "She sold it").code == 0
    signed, _, *automatic = events(repo, "--since", "HEAD~2")
    assert (signed["old"], signed["reason"], signed["automatic"]) == (OTHERS[0], "She sold it", False)
    assert [(e["old"], e["automatic"]) for e in automatic] == [(VAN, True), (version(1), True)]
    page = repo.nightkeep("log").out
    assert "To look over: 1 AUTOMATIC record\n" in page and "recorded: She sold it" in page
    _, undo = [line.partition("undo: ")[2] for line in page.splitlines() if "undo: " in line]
    assert repo.nightkeep(*shlex.split(undo)[1:]).code == 0
    assert repo.read("MEMORY.md") == memory(VAN, version(1), *OTHERS[1:], KILN)


def test_a_query_follows_a_fact_through_its_wordings_and_files(repo):
    repo.commit({"MEMORY.md": memory(*OTHERS), NOTE: "- Quiet day.\n"})
    repo.commit({NOTE: f"- Quiet day.\n- {version(1)}\n"})
    for entries in ([version(1)], [version(2), VAN], [version(3), VAN], [VAN]):
        repo.commit({"MEMORY.md": memory(*OTHERS, *entries)})
    history = [
        ("removed", version(3), None),
        ("reworded", version(2), version(3)),
        ("reworded", version(1), version(2)),
        ("added", None, version(1)),
        ("added", None, version(1)),
    ]
    assert told(repo, "2.1") == told(repo, "which", "tills", "running") == history
    assert told(repo, "till", "van") == []
    assert [kind for kind, _, _ in told(repo, NOTE)] == ["added", "created", "added"]


def test_a_query_may_name_the_heading_or_be_chinese(repo):
    repo.commit(
        {"MEMORY.md": "## Noor\n- Birthday: 4 May\n\n## Bram\n- Birthday: 9 June\n- 老板只喝乌龙茶\n"}
    )
    assert told(repo, "Noor's birthday") == [("added", None, "Birthday: 4 May")]
    assert told(repo, "乌龙茶") == [("added", None, "老板只喝乌龙茶")]


def test_lost_notes_and_topic_files_appear_and_can_be_brought_back(repo):
    odd = "memory/my $(notes).md"
    repo.commit({"MEMORY.md": memory(VAN), NOTE: memory(*OTHERS), odd: memory(KILN), TOPIC: memory(FLOUR)})
    repo.commit(
        {NOTE: memory("Nothing happened."), odd: None, TOPIC: None, "memory/old/glazes.md": memory(FLOUR)}
    )
    found = events(repo, "--since", "HEAD~1")
    files = [event for event in found if not event["old"]]
    assert [(e["kind"], e["path"], e["to"]) for e in files] == [
        ("overwritten", NOTE, None),
        ("renamed", TOPIC, "memory/old/glazes.md"),
        ("deleted", odd, None),
    ]
    assert {*OTHERS, KILN} <= {event["old"] for event in found}
    assert f"  {NOTE}  overwritten: 4 removed\n" in repo.nightkeep("log").out
    for event in (files[0], files[2]):
        assert repo.nightkeep(*shlex.split(event["undo"])[1:]).code == 0
    assert repo.read(odd) == memory(KILN) and all(fact in repo.read(NOTE) for fact in OTHERS)


def test_the_page_counts_additions_but_lists_all_that_left(repo):
    facts = [f"Customer {number} takes loaf {number * 7}." for number in range(40)]
    repo.commit({"MEMORY.md": memory(*facts)})
    assert "and 35 more added" in repo.nightkeep("log").out
    repo.commit({"MEMORY.md": None})
    page = repo.nightkeep("log", "--since", "HEAD~1").out
    assert all(f"    - {fact}\n" in page for fact in facts) and "undo: " in page


def test_what_a_job_redoes_again_and_again_is_counted(repo):
    for day, word in enumerate(["amber", "slate", "olive", "coral", "umber", "ivory", "lilac"]):
        repo.commit({"MEMORY.md": memory(f"The backup has failed for {day} days."), TOPIC: f"- {word}\n"})
    page = repo.nightkeep("log").out
    assert (page.count("    ~ "), page.count(f"  {TOPIC}  overwritten")) == (3, 3)
    assert (
        page.count("and 1 more reworded") == 3
        and f"  {TOPIC}  in 3 commits: 3 removed, 3 overwritten" in page
    )
    assert repo.nightkeep("log", "glazes.md").out.count("overwritten") == 6


def test_on_a_terminal_a_long_log_is_summed_up(repo, monkeypatch, capsys):
    facts = [f"Customer {number} takes loaf {number * 7}." for number in range(40)]
    repo.commit({"MEMORY.md": memory(*facts)})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("LINES", "24")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["log"]) == 0
    assert capsys.readouterr().out == repo.nightkeep("log").out
    repo.commit({"MEMORY.md": memory(VAN)})
    for arguments in (["--since", "7d"], ["takes", "loaf"]):
        monkeypatch.setattr(sys, "argv", ["nightkeep", "log", *arguments])
        assert run(sys.argv[1:]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert len(lines) < 24 and lines[0].startswith("2 commits, from ")
        assert "MEMORY.md lost something in 1 commit" in lines and f"    - {facts[0]}" in lines
        assert lines[-1].endswith(f"`nightkeep log {' '.join(arguments)} | less` shows them all.")


def test_what_is_stored_changes_no_answer(repo):
    text, asked = "", [["kiln"], [], ["--since", "HEAD~1", "kiln"], ["--since", "HEAD~1"]]
    repo.commit({"MEMORY.md": memory(VAN)})
    for more in (
        "The kiln is hot\n",
        "and the kiln is full.\n",
        "\n## Passwords\n- Kiln: Amber7Falcon\n",
        f"- {KILN}\n",
    ):
        repo.commit({NOTE: (text := text + more)})
        warm = [events(repo, *arguments) for arguments in asked]
    forget_stored_text(repo.open())
    assert [events(repo, *arguments) for arguments in asked] == warm
    assert [event["new"] for event in warm[0]] == [
        KILN,
        "Kiln: [secret]",
        "The kiln is hot\nand the kiln is full.",
        "The kiln is hot",
    ]
    repo.git("reset", "-q", "--hard", "HEAD~1")
    assert len(events(repo, "kiln")) == 3


def test_a_long_rewording_is_shown_where_it_differs(repo):
    start = "Before the market, " + "load the van and check the list, " * 8
    for ending in ("then leave at five.", "then leave at six."):
        repo.commit({"MEMORY.md": memory(start + ending)})
    page = repo.nightkeep("log", "--since", "HEAD~1").out
    assert "leave at five.\n" in page and "leave at six.\n" in page


@pytest.mark.parametrize(
    ("since", "count"),
    [("12h", 0), ("7d", 1), ("7 days ago", 1), ("2w", 2), ("3mo", 3), ("9999y", 3), ("1960-01-01", 3)],
)
def test_since_takes_spans_and_days(repo, monkeypatch, since, count):
    for number, days_ago in enumerate((40, 10, 2), 1):
        commit_at(repo, monkeypatch, days_ago, {"MEMORY.md": memory(*OTHERS[:number])})
    assert len([kind for kind, _, _ in told(repo, "--since", since) if kind == "added"]) == count


@pytest.mark.parametrize("arguments", [["--since=soon"], ["--since=2026-02-30"], ["--since=--all"], [" "]])
def test_bad_input_is_a_clear_error(repo, arguments):
    repo.commit({"MEMORY.md": memory(VAN)})
    outcome = repo.nightkeep("log", *arguments)
    assert outcome.code == 2 and ("neither a time" in outcome.err or "is empty" in outcome.err)


def test_a_merge_tells_only_what_it_did_itself_and_brings_old_work_into_the_week(repo, monkeypatch):
    commit_at(repo, monkeypatch, 30, {"MEMORY.md": memory(VAN, *OTHERS)})
    repo.git("checkout", "-qb", "side")
    side = commit_at(repo, monkeypatch, 20, {"MEMORY.md": memory(*OTHERS, KILN)})
    repo.git("checkout", "-q", "main")
    main = commit_at(repo, monkeypatch, 1, {"MEMORY.md": memory(VAN, *OTHERS, FLOUR)})
    repo.git("merge", "-q", "--no-commit", "-s", "ours", "side")
    merge = repo.commit({"MEMORY.md": memory(*OTHERS[:3], FLOUR)})
    assert [(e["commit"], e["kind"], e["old"] or e["new"]) for e in events(repo, "--since", "7d")] == [
        (merge, "removed", OTHERS[3]),
        (merge, "removed", KILN),
        (main, "added", FLOUR),
        (side, "removed", VAN),
        (side, "added", KILN),
    ]


def test_no_secret_is_shown_or_found_but_a_changed_one_is_told(repo):
    table = "| Host | Password |\n|---|---|\n| nas | {} |\n"
    repo.commit({"MEMORY.md": table.format("Amber7Falcon")})
    repo.commit({"MEMORY.md": table.format("Amber8Falcon")}, "Router login admin / Xk9!mPq2z")
    for output in ("text", "json"):
        page = repo.nightkeep("log", "--format", output).out
        assert "Falcon" not in page and "Xk9" not in page and "reworded" in page
    assert events(repo, "Amber7Falcon") == []


def test_nothing_redacted_is_shown_in_any_wording_note_or_subject(repo, tmp_path):
    draft, private = (
        "Ines visits the Harbour clinic for migraines.",
        "Ines visits the Harbour clinic for migraines weekly.",
    )
    repo.commit({"MEMORY.md": memory(*OTHERS, draft), NOTE: f"- {draft}\n"}, "Promote: Ines visits the Harb…")
    repo.commit({"MEMORY.md": memory(*OTHERS, private)})
    repo.commit({NOTE: None}, f"Drop the note that {draft}")
    repo.write({"MEMORY.md": memory(*OTHERS)})
    assert repo.nightkeep("rewrite", "--redact", "--yes", "-m", "Private").code == 0
    for clone in (repo, repo.clone(tmp_path / "clone")):
        found = events(clone)
        assert "Ines" not in str(found) + clone.nightkeep("log").out
        assert (found[0]["old"], found[0]["reason"], found[0]["undo"]) == ("[redacted]", "Private", None)
        assert events(clone, "clinic") == []


def test_a_config_that_was_once_broken_hides_nothing(repo):
    repo.commit({"MEMORY.md": memory(VAN, KILN), ".nightkeep.yaml": "protect: [\n"})
    repo.commit({"MEMORY.md": memory(KILN), ".nightkeep.yaml": None})
    assert told(repo)[0] == ("removed", VAN, None)


def test_what_cannot_be_read_is_named(repo, tmp_path):
    repo.write({"MEMORY.md": memory(VAN)})
    assert events(repo, "--since", "7d") == []
    repo.commit({TOPIC: "x" * (MAX_FILE_BYTES + 1)})
    repo.commit({TOPIC: "- Short.\n", "MEMORY.md": memory(KILN)})
    outcome = repo.nightkeep("log")
    assert outcome.code == 2 and TOPIC in outcome.err and f"- {VAN}" in outcome.out
    assert (
        "--unshallow" in repo.clone(tmp_path / "shallow", "--depth", "1").nightkeep("log", "--since=7d").err
    )


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@settings(max_examples=4)
@given(st.lists(st.lists(st.sampled_from([*OTHERS, VAN, version(1), version(2)]), unique=True), max_size=5))
def test_every_entry_that_left_is_told(tmp_path_factory, layout, versions):
    repo, before = Sandbox.create(tmp_path_factory.mktemp("log")), [*OTHERS, version(1)]
    repo.commit(layout.files(before))
    left = set()
    for entries in versions:
        commit = repo.commit(layout.files(entries))
        left |= {(commit, entry) for entry in before if entry not in entries}
        before = entries
    found = nightkeep.open(repo.path).log().events
    assert left == {(event.commit, event.old) for event in found if event.kind in ("removed", "reworded")}


def test_a_new_link_to_old_notes_shows_with_an_old_index_too(repo):
    repo.commit({"MEMORY.md": "- Tea is at four.\n", "old/2026-03-01.md": "- Flour comes on Tuesdays.\n"})
    repo.commit({"old/2026-03-01.md": "- Nothing happened.\n", "memory/2026-03-02.md": "- Rain.\n"})
    assert "old/2026-03-01.md" not in repo.nightkeep("log", "flour").out
    (repo.path / "memory/daily").symlink_to("../old")
    assert "old/2026-03-01.md" in repo.nightkeep("log", "flour").out
