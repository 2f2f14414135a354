import shlex
from datetime import date, timedelta

import pytest
from openclaw_fixture import OpenClaw
from profiles import LAYOUTS

import nightkeep
from nightkeep.errors import Refusal
from support import TOKEN

ARCHIVE = "memory/MEMORY-archive.md"
RULES = [
    "Never restart the kiln controller during a firing, because the valves stay open.",
    "Odile prefers short replies without emoji.",
    "Always ask Odile before ordering anything that costs money.",
]
OLD, NEW = "The preview server runs on port 8080.", "The preview server now runs on port 9090."
EXPIRED = "Use the back door until 2020-03-06."
NEWS = [
    f"Checked the {thing} at 09:{number}0 and restarted it, all fine."
    for number, thing in enumerate(["printer", "router", "till", "scanner", "heater", "fan"])
]
JUNK = (
    "## Promoted From Short-Term Memory (2026-03-02)\n\n"
    "<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:4:4 -->\n"
    "- HEARTBEAT_OK [score=0.812 recalls=0 avg=0.620 source=memory/2026-03-01.md:4-4]\n"
)


def bullets(*entries):
    return "".join(f"- {entry}\n" for entry in entries)


MEMORY = (
    f"# Memory\n\n## Rules\n\n{bullets(*RULES, RULES[1])}\n## Systems\n\n{bullets(OLD, EXPIRED, NEW)}\n"
    f"## Status\n\n{bullets(*NEWS)}\n{JUNK}"
)


def workspace(repo, cap=800, memory=MEMORY):
    repo.commit({"MEMORY.md": memory, "IDENTITY.md": "- Wren\n", ".nightkeep.yaml": f"load_cap: {cap}\n"})


def trim(repo, *options, code=0, stdin=None):
    outcome = repo.nightkeep("trim", "--format", "json", *options, stdin=stdin)
    assert outcome.code == code, outcome.text
    return outcome.json if outcome.out.startswith("{") else None


def assert_sound(repo):
    assert repo.git("status", "--porcelain") == ""
    assert [f for f in repo.findings("check", "--range", "HEAD~1..HEAD") if f[1] == "error"] == []


def test_a_dry_run_gives_each_reason_in_order_and_moves_nothing(repo):
    workspace(repo)
    entries = trim(repo, "--dry-run")["entries"]
    assert [(entry["reason"], entry["text"][2:14]) for entry in entries[:4]] == [
        ("expired", EXPIRED[:12]),
        ("superseded", OLD[:12]),
        ("repeated", RULES[1][:12]),
        ("residue", "HEARTBEAT_OK"),
    ]
    assert {entry["text"][2:] for entry in entries[4:]} == set(NEWS)
    assert (repo.git("status", "--porcelain"), repo.git("rev-list", "--count", "HEAD")) == ("", "1")
    assert [entry["reason"] for entry in entries if entry["chosen"]] == ["repeated", "residue"]
    assert "superseded: line 14 corrects it" in repo.nightkeep("trim", "--dry-run").out


def test_yes_moves_just_enough_word_for_word_in_one_recorded_commit(repo):
    workspace(repo, cap=1100)
    result = trim(repo, "--yes")
    left, archive = repo.read("MEMORY.md"), repo.read(ARCHIVE)
    assert len(left.rstrip()) <= 770 and all(news in left for news in NEWS)
    assert all(f"- {fact}\n" in left for fact in (*RULES, NEW)) and "Promoted" not in left
    gone = [line for line in MEMORY.splitlines() if line[:1] in ("-", "<") and line not in left]
    assert gone and set(gone) <= set(archive.splitlines())
    assert f"as repeated\n\n### Rules\n\n- {RULES[1]}\n" in archive
    assert repo.git("rev-list", "HEAD").split()[:-1] == [result["commit"]]
    assert_sound(repo)
    assert trim(repo, "--yes")["commit"] is None


def test_the_printed_command_undoes_it(repo):
    workspace(repo)
    undo = repo.nightkeep("trim", "--yes").out.partition("To undo it: ")[2]
    assert repo.nightkeep(*shlex.split(undo)[1:]).code == 0
    assert sorted(repo.read("MEMORY.md").split("\n- ")) == sorted(MEMORY.split("\n- "))
    assert repo.nightkeep("backup").code == 0
    assert_sound(repo)
    results = nightkeep.open(repo.path).search("port 8080").results
    assert (results[0].path, results[0].trimmed) == ("MEMORY.md", None)


def test_yes_stops_once_there_is_room(repo):
    workspace(repo, cap=int((len(MEMORY) - 20) / 0.7))
    assert [entry["reason"] for entry in trim(repo, "--yes")["entries"] if entry["chosen"]] == ["repeated"]


def test_what_the_owner_declined_to_retire_is_neither_listed_nor_moved(repo):
    workspace(repo)
    proposals = repo.nightkeep("dream", "--only", "tidy", "--format", "json").json["proposals"]
    assert repo.nightkeep("reject", next(one["id"] for one in proposals if one["text"] == EXPIRED)).code == 0
    assert EXPIRED not in str(trim(repo, "--yes")) and EXPIRED in repo.read("MEMORY.md")


def test_an_archive_with_an_earlier_releases_reason_is_still_read(repo):
    workspace(repo)
    repo.commit({ARCHIVE: "## Trimmed on 2026-03-01 as passing status\n\n### Status\n\n- Oiled the gate.\n"})
    trim(repo, "--yes")
    assert nightkeep.open(repo.path).search("oiled gate").results[0].trimmed == "passing status"


def test_yes_never_moves_a_guess_and_says_that_it_fell_short(repo):
    workspace(repo, cap=100)
    assert "needs more room" in repo.nightkeep("trim", "--yes").out
    left = [line[2:] for line in repo.read("MEMORY.md").splitlines() if line[:1] == "-"]
    assert left == [*RULES, OLD, EXPIRED, NEW, *NEWS]


def test_with_room_yes_moves_nothing_but_a_person_may(repo):
    workspace(repo, cap=20000)
    assert "has room" in repo.nightkeep("trim", "--yes").out
    page = repo.nightkeep("trim", "--dry-run").out
    assert "superseded" in page and "Checked the" not in page
    for answer in ("n\n", "\n", "", "0\n99\n2-1\n"):
        assert repo.nightkeep("trim", stdin=answer).code == 1
    assert repo.read("MEMORY.md") == MEMORY
    assert repo.nightkeep("trim", stdin="what\n1-2\n").code == 0
    assert repo.read("MEMORY.md") == MEMORY.replace(bullets(OLD, EXPIRED), "")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_each_agent_reads_the_rest_as_before(repo, layout):
    repo.commit({**layout.files([RULES[0], OLD, RULES[1], NEW]), ".nightkeep.yaml": f"agent: {layout}\n"})
    memory = nightkeep.open(repo.path)
    result = memory.trim(ids=[memory.trim(dry_run=True).entries[0].id])
    assert layout.entries(repo.read(layout.memory)) == [*RULES[:2], NEW]
    assert OLD in repo.read(result.files[0].archive)
    assert [(r.text, r.trimmed) for r in memory.search("preview port").results] == [
        (NEW, None),
        (OLD, "superseded"),
    ]
    assert_sound(repo)


def test_search_marks_a_superseded_fact_even_in_its_note_and_dream_lets_it_be(repo):
    old, new = "Always fire the kiln at 1200 degrees.", "Now always fire the kiln at 1240 degrees."
    workspace(repo, memory=f"# Memory\n\n{bullets(old, new)}")
    repo.commit({f"memory/{date.today() - timedelta(1)}.md": f"## Lessons\n{bullets(old)}"})
    assert repo.nightkeep("trim", stdin="1\n").code == 0
    results = nightkeep.open(repo.path).search("kiln degrees").results
    assert [(r.text, r.trimmed) for r in results] == [(new, None), (old, "superseded"), (old, "superseded")]
    assert "not current" in repo.nightkeep("search", "1200").out
    assert repo.nightkeep("dream", "--dry-run", "--format", "json").json["proposals"] == []


def test_what_is_uncommitted_stays_so_and_line_ends_are_kept(repo):
    workspace(repo, memory="\ufeff" + bullets(OLD, *RULES).replace("\n", "\r\n"))
    repo.append("MEMORY.md", f"- {NEW}\r\n- {RULES[0]}\r\n")
    assert "nightkeep backup" in repo.nightkeep("trim", stdin="1-2\n").err  # the copy is in no commit
    assert repo.nightkeep("trim", stdin="1\n").code == 0
    assert repo.read("MEMORY.md") == "\ufeff" + bullets(*RULES, NEW, RULES[0]).replace("\n", "\r\n")
    assert repo.git("show", "HEAD:MEMORY.md") == "\ufeff" + bullets(*RULES).strip()


def test_steps_and_lead_ins_go_whole_and_secrets_stay(repo):
    steps = f"Did this morning:\n\n1. {NEWS[0]}\n2. {NEWS[1]}"
    login = "Checked the till at 09:10 and logged in with Xk9!mPq2z, all fine."
    workspace(repo, memory=f"# Memory\n\n## Log\n\n{steps}\n\n## More\n\n- Tried {TOKEN} today.\n- {login}\n")
    result = trim(repo, "--dry-run")
    assert steps.replace("\n\n", "\n") in [entry["text"] for entry in result["entries"]]
    assert "Tried" not in str(result) and "Xk9" not in str(result)


def test_an_emptied_section_goes_with_its_rule_and_a_stamp_stays(repo):
    top, end = f"# Memory\n\n## Rules\n\n{bullets(*RULES)}\n---\n\n", "## End\n\nLast updated: 2026-03-01\n"
    workspace(repo, cap=100, memory=f"{top}## 2020-03-01\n\n{bullets(*NEWS)}\n---\n\n{end}")
    trim(repo, "--yes")
    assert repo.read("MEMORY.md") == top + end


def test_utf16_is_refused_and_left_as_it_is(repo):
    workspace(repo, memory=MEMORY.encode("utf-16"))
    outcome = repo.nightkeep("trim", "--yes")
    assert outcome.code == 2 and "not all UTF-8" in outcome.err
    assert (repo.git("status", "--porcelain"), repo.git("rev-list", "--count", "HEAD")) == ("", "1")


def test_an_entry_that_changed_since_it_was_listed_is_not_moved(repo):
    workspace(repo)
    memory = nightkeep.open(repo.path)
    ids = [entry.id for entry in memory.trim(dry_run=True).entries[:2]]
    repo.write({"MEMORY.md": MEMORY.replace("back door", "side door")})
    with pytest.raises(Refusal, match="has changed"):
        memory.trim(ids=ids)
    assert not (repo.path / ARCHIVE).exists()


def test_where_only_the_agent_may_write_it_is_asked_and_its_edit_passes(repo):
    agent = OpenClaw(repo.path)
    agent.agent_writes("MEMORY.md", MEMORY)
    workspace(repo)
    first = trim(repo, "--yes", code=1)
    assert repo.read("MEMORY.md") == MEMORY and agent.loads()
    assert "\n-- HEARTBEAT_OK" in first["hand_overs"][0]
    archive = repo.read(ARCHIVE)
    assert repo.nightkeep(*shlex.split(first["undo"])[1:]).code == 0
    assert repo.nightkeep("handover", "--format", "json").json["hand_overs"] == []
    trim(repo, "--yes", code=1)
    assert repo.read(ARCHIVE) == archive

    kept = MEMORY.replace(bullets(RULES[2], RULES[1]), bullets(RULES[2])).replace("\n" + JUNK, "")
    agent.agent_writes("MEMORY.md", kept)
    repo.stage()
    assert [f for f in repo.findings("check") if f[1] == "error"] == []
    repo.commit()
    undo = repo.nightkeep("log", "--since", "HEAD~1").out.partition("undo: ")[2]
    assert repo.nightkeep(*shlex.split(undo)[1:], "--force").code == 0
    assert "HEARTBEAT_OK" in repo.read("MEMORY.md")


def test_a_rule_stays_if_a_later_entry_takes_back_only_part_of_it(repo):
    rule = "Always order the rye from Millbrook by phone, because their web shop loses orders."
    workspace(repo, cap=200, memory=bullets(rule, "We stopped ordering rye from Millbrook.", *NEWS))
    assert rule not in str(trim(repo, "--yes")) and rule in repo.read("MEMORY.md")


def test_a_file_with_too_many_entries_is_refused(repo):
    workspace(repo, memory="- Check the oven.\n" * 20_001)
    outcome = repo.nightkeep("trim", "--dry-run")
    assert (outcome.code, "over 20,000 entries" in outcome.err) == (2, True)
