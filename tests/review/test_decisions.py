import json
import math

import pytest
from profiles import LAYOUTS
from review_support import (
    DREAMS,
    FACTS,
    LEDGER,
    MEMORY,
    assert_clean,
    assert_guard_passes,
    commit_of,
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

import nightkeep
from nightkeep.errors import Refusal
from nightkeep.git.local import keep_copy
from nightkeep.review.deciding import Choice, decide
from nightkeep.review.intake import forget_redacted
from nightkeep.review.queue import Queue

REWORDED = "Marta always wants her invoices to be sent as a PDF attachment."


@pytest.mark.parametrize("order", [(1, 2, 0), (2, 0, 1)])
def test_accept_and_undo_in_any_order(repo, order):
    ids = list(dreamt(repo))
    chosen = [ids[index] for index in order]
    for name in chosen:
        succeed(repo, "accept", name[:5].upper())
        assert_clean(repo)
    assert trailers(repo) == marked(repo.read("MEMORY.md")) == chosen
    for name in ids:
        succeed(repo, "undo", name[:4])
        assert name not in repo.read("MEMORY.md")
    assert repo.read("MEMORY.md") == MEMORY
    assert_guard_passes(repo)
    assert_clean(repo)


def test_a_promotion_commit_has_its_evidence_and_no_ledger_line(repo):
    first, _, _ = proposals = dreamt(repo)
    succeed(repo, "accept", commit_of(repo, first)[:8])
    message = repo.git("log", "-1", "--format=%B")
    assert message.startswith(proposals[first])
    assert all(field in message for field in ("Source: memory/", "Score: ", "durability"))
    assert repo.git("show", "--name-only", "--format=") == "MEMORY.md"
    assert proposals[first] not in repo.read(LEDGER)


def test_the_diary_follows_when_its_night_is_decided(repo):
    first, second = dreamt(repo, 2)
    succeed(repo, "accept", first)
    assert not (repo.path / "DREAMS.md").exists()
    succeed(repo, "reject", second)
    assert repo.read("DREAMS.md").count(f"Proposed {second}") == 1
    assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""
    assert_clean(repo)


def test_the_agent_s_uncommitted_work_stays_as_it_was(repo):
    first, second = dreamt(repo, 2, files={"DREAMS.md": "# Dreams\n"})
    repo.stage({"MEMORY.md": MEMORY + "- Staged line.\n", "other.md": "staged\n"})
    repo.append("MEMORY.md", "- Unstaged line.\n")
    repo.append("DREAMS.md", "\nUnstaged dream.\n")
    succeed(repo, "accept", "--all")
    succeed(repo, "undo", first)

    def changed(*options):
        lines = repo.git("diff", "-U0", *options).split("\n")
        return [line for line in lines if line[:1] in "+-" and line[:3] not in ("+++", "---") and line[1:]]

    assert changed("--cached") == ["+- Staged line.", "+staged"]
    assert changed() == ["+Unstaged dream.", "+- Unstaged line."]
    assert marked(repo.git("show", "HEAD:MEMORY.md")) == [second]
    repo.commit()
    assert_guard_passes(repo)


def test_under_position_end_the_agent_s_lines_can_still_follow(repo):
    first, second = dreamt(repo, 2, files={".nightkeep.yaml": "position: end\n"})
    for name in (first, second):
        repo.append("MEMORY.md", f"\n## Section {name}\n\n- Uncommitted.\n")
        succeed(repo, "accept", name)
        repo.commit()
    assert trailers(repo) == [first, second]
    assert_guard_passes(repo)


@pytest.mark.parametrize(
    "memory",
    [
        pytest.param(b"\xef\xbb\xbf# Memory\r\n\r\n- caf\xe9\r\n", id="bom-crlf-latin1"),
        pytest.param(b"# Memory\n\n## Tools\n\n```sh\nls\n", id="open-fence"),
        pytest.param(b"# Memory\n\n## Current status\n\n- Idle.\n", id="mutable-end"),
        pytest.param(b"# Memory\n\n| a | b |\n|---|---|\n| 1 | 2 |\n", id="table"),
        pytest.param(
            b"# Memory\n\n## Kept from daily notes\nBy hand.\n\n## Later\n\n- Text.\n", id="own-section"
        ),
    ],
)
def test_every_old_byte_stays(repo, memory):
    first, second = dreamt(repo, 2, memory=memory)
    on_branch = repo.git("rev-parse", f"{DREAMS}:MEMORY.md")
    succeed(repo, "accept", "--all")
    assert repo.git("rev-parse", "HEAD:MEMORY.md") == on_branch
    data = (repo.path / "MEMORY.md").read_bytes()
    assert data.count(b"\r\n") in (0, data.count(b"\n"))
    succeed(repo, "undo", first, second)
    assert (repo.path / "MEMORY.md").read_bytes().split() == memory.split()
    assert_guard_passes(repo)
    assert_clean(repo)


def test_undo_keeps_what_the_agent_wrote_under_the_promotion(repo):
    first, second, third = dreamt(repo)
    succeed(repo, "accept", first, second)
    repo.append("MEMORY.md", "  - A detail.\n")
    succeed(repo, "accept", third)
    repo.append("MEMORY.md", "A plain line.\n")
    repo.commit()
    succeed(repo, "undo", second, third)
    assert repo.read("MEMORY.md").endswith(" -->\n- A detail.\nA plain line.\n")
    assert_guard_passes(repo)


def test_accept_checks_the_live_note_and_the_live_memory(repo):
    first, second, third = proposals = dreamt(repo)
    repo.write(
        {**note([proposals[second], proposals[third]]), "MEMORY.md": f"{MEMORY}- {proposals[second]}\n"}
    )
    outcome = repo.nightkeep("accept", "--all", "--format", "json")
    assert outcome.code == 1
    results = {row["id"]: row["result"] for row in outcome.json["decisions"]}
    assert results == {first: "refused", second: "unchanged", third: "accepted"}
    assert marked(repo.read("MEMORY.md")) == [third]


def test_the_load_cap_counts_as_openclaw_does_and_force_does_not_lift_it(repo):
    [name] = dreamt(repo, 1)
    size = len(repo.git("show", f"{DREAMS}:MEMORY.md"))  # OpenClaw trims the last line end too
    repo.commit(
        {".nightkeep.yaml": f"load_cap: {math.ceil((size + 4) / 0.9)}\n", "MEMORY.md": f"{MEMORY}- 🌙\n"}
    )
    outcome = repo.nightkeep("accept", "--force", name)
    assert (outcome.code, "nightkeep trim" in outcome.out, pending(repo)) == (1, True, [name])
    assert_clean(repo)
    repo.commit({".nightkeep.yaml": f"load_cap: {math.ceil((size + 5) / 0.9)}\n"})
    succeed(repo, "accept", name)


def test_a_deleted_memory_file_is_not_replaced_by_one_line(repo):
    [name] = dreamt(repo, 1)
    repo.write({"MEMORY.md": None})
    assert "nightkeep restore" in repo.nightkeep("accept", name).out
    assert not (repo.path / "MEMORY.md").exists()


def say_no(repo, name, how):
    if how == "reject":
        return succeed(repo, "reject", name, "-m", "Not for long")
    if how == "merge-revert":
        repo.git("cherry-pick", commit_of(repo, name))
    else:
        succeed(repo, "accept", name)
    if how == "undo":
        return succeed(repo, "undo", name)
    return repo.git("revert", "--no-edit", commit_of(repo, name, "HEAD"))


@pytest.mark.parametrize(
    ("how", "squashed"),
    [("reject", True), ("undo", True), ("revert", True), ("revert", False), ("merge-revert", False)],
)
def test_no_stays_no_until_it_is_lifted(repo, tmp_path, how, squashed):
    [name] = dreamt(repo, 1)
    repo.git("switch", "-c", "review")
    say_no(repo, name, how)
    assert_guard_passes(repo)
    repo.git("switch", "main")
    repo.git("merge", *(["--squash"] if squashed else []), "review")
    repo.commit({**note([REWORDED], ago=2), **note([FACTS[0]], ago=0)}, "More notes")

    clone = repo.clone(tmp_path / "clone", "--single-branch")
    assert dream(repo) == dream(clone) == dream(clone, "--backfill") == {}
    assert list(declined(clone)) == [name]
    assert clone.nightkeep("accept", name).code == 1

    succeed(clone, "reject", "--lift", name)
    assert "not in the queue" in clone.nightkeep("accept", name).out
    [again] = dream(clone)
    say_no(clone, again, "revert")
    assert dream(clone) == {}


def test_undoing_a_rejection_lifts_it_but_a_second_undo_lifts_nothing(repo):
    first, second = dreamt(repo, 2)
    succeed(repo, "accept", first)
    succeed(repo, "reject", second)
    for _ in range(2):
        succeed(repo, "undo", first, second)
    assert declined(repo) == {first: "undone"}
    assert "reject --lift" in succeed(repo, "review", "--declined").out
    assert list(dream(repo)) == [second]


def test_the_original_of_a_reworded_promotion_does_not_come_back(repo):
    [name] = dreamt(repo, 1)
    decide(repo.open(), [Choice("accept", name, "Accounts:\n  attach bills in portable format.")])
    assert "- Accounts: attach bills in portable format. <!--" in repo.read("MEMORY.md")
    repo.commit(note([REWORDED], ago=0))
    assert dream(repo) == {}
    assert len(Queue(repo.open()).fingerprints(".")) == 1


@pytest.mark.parametrize("wording", ["Ends --> early", "The key is ghp_" + "a1B2c3D4e5F6" * 3, "```sh"])
def test_a_wording_that_would_do_harm_is_refused(repo, wording):
    [name] = dreamt(repo, 1)
    [outcome] = decide(repo.open(), [Choice("accept", name, wording)]).decisions
    assert (outcome.result, repo.read("MEMORY.md"), pending(repo)) == ("refused", MEMORY, [name])


def test_commands_that_do_not_fit_the_state_say_what_does(repo):
    kept, rejected, open_one = dreamt(repo)
    succeed(repo, "accept", kept)
    succeed(repo, "reject", rejected)
    head = repo.git("rev-parse", "HEAD")
    for arguments, code, words in [
        (["accept", kept], 0, "already"),
        (["reject", rejected], 0, "already"),
        (["reject", "--lift", kept], 0, "not declined"),
        (["reject", kept], 1, f"nightkeep undo {kept}"),
        (["accept", rejected], 1, "--lift"),
        (["undo", open_one], 1, f"nightkeep reject {open_one}"),
        (["accept", open_one, "ffffffff"], 2, "no proposal has the id"),
        (["accept", "a"], 2, "not an id"),
        (["accept"], 2, "either ids or --all"),
        (["reject", "--all", open_one], 2, "either ids or --all"),
        (["reject", "--all", "--lift"], 2, "takes ids"),
        (["dream", "--apply", "--dry-run"], 2, "either"),
    ]:
        outcome = repo.nightkeep(*arguments)
        assert (outcome.code, words in outcome.text) == (code, True), outcome.text
    assert repo.git("rev-parse", "HEAD") == head
    succeed(repo, "reject", "--all")
    assert declined(repo) == {rejected: "rejected", open_one: "rejected"}


def test_an_ambiguous_id_decides_nothing(repo):
    record = {"v": 1, "kind": "decision", "workspace": ".", "decision": "rejected"}
    lines = "".join(json.dumps({**record, "id": f"abcd0000000{digit}"}) + "\n" for digit in "12")
    repo.commit({"MEMORY.md": MEMORY, LEDGER: lines})
    outcome = repo.nightkeep("reject", "--lift", "abcd")
    assert (outcome.code, "abcd00000001 or abcd00000002" in outcome.err) == (2, True)


@pytest.mark.parametrize("line", ['{"v": 1, "kind": "deci', '{"v": 2, "kind": "decision"}\n'])
def test_a_ledger_that_cannot_be_read_stops_dream_and_review(repo, line):
    [name] = dreamt(repo, 1)
    repo.commit({LEDGER: line})
    for command in (["dream"], ["review"], ["accept", name]):
        outcome = repo.nightkeep(*command)
        assert (outcome.code, LEDGER in outcome.err) == (2, True)


def test_redacted_text_leaves_the_branch_and_the_diary(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS[:1], ago=2)})
    succeed(repo, "dream", "--apply")
    repo.commit(note(FACTS[1:3]))
    dream(repo)
    forget_redacted(repo.open(), [FACTS[0], f"**{FACTS[1]}**", ""])
    assert "invoices" not in repo.read("DREAMS.md") + repo.git("show", "HEAD:DREAMS.md")
    assert "billing" not in repo.git("log", "-p", f"HEAD..{DREAMS}")
    assert len(pending(repo)) == 1

    by_hand = repo.git("commit-tree", "-p", DREAMS, "-m", "Mine", f"{DREAMS}^{{tree}}")
    repo.git("branch", "-f", DREAMS, by_hand)
    copy = keep_copy(repo.open(), "MEMORY.md", FACTS[2].encode())
    with pytest.raises(Refusal, match="still holds the text"):
        forget_redacted(repo.open(), [FACTS[2]])
    assert not copy.exists()


def test_an_entry_that_was_pruned_on_purpose_is_not_proposed_from_its_note(repo):
    repo.commit({"MEMORY.md": f"{MEMORY}- {FACTS[0]}\n", **note(FACTS[:2])})
    repo.write({"MEMORY.md": MEMORY})
    succeed(repo, "rewrite", "--yes", "--allow-large", "--redact", "-m", "Private")
    assert list(dream(repo).values()) == [FACTS[1]]


def test_accept_stops_at_what_the_other_files_leave_of_the_total(repo):
    [name] = dreamt(repo, 1, files={"AGENTS.md": "x" * 900, ".nightkeep.yaml": "load_total: 1000\n"})
    outcome = repo.nightkeep("accept", name)
    assert (outcome.code, "a cap of 100" in outcome.text, repo.read("MEMORY.md")) == (1, True, MEMORY)


@pytest.mark.parametrize("arrival", ["accept", "squash"])
@pytest.mark.parametrize("command", [["backup"], None])
def test_a_promotion_that_a_stale_write_dropped_is_not_declined(repo, arrival, command):
    [name] = dreamt(repo, 1)
    if arrival == "accept":
        succeed(repo, "accept", name)
    else:
        repo.git("merge", "--squash", DREAMS)
        repo.commit(message="Dreams (#7)")
    repo.write({"MEMORY.md": MEMORY})
    repo.nightkeep(*command) if command else repo.commit()
    assert declined(repo) == {}
    if name not in repo.git("show", "HEAD:MEMORY.md"):
        dream(repo)
        assert name in pending(repo) + [
            row["id"] for row in succeed(repo, "review", "--format", "json").json["waiting"]
        ]
        succeed(repo, "accept", name)
    assert marked(repo.git("show", "HEAD:MEMORY.md")) == [name]


def test_only_the_operator_s_removal_keeps_a_fact_from_coming_back(repo):
    own = f"{MEMORY}- {FACTS[1]}\n"
    repo.commit({"MEMORY.md": own, **note(FACTS[:2])})
    [name] = dream(repo)
    succeed(repo, "accept", name)
    repo.write({"MEMORY.md": own})
    succeed(repo, "rewrite", "--yes", "--allow-large", "-m", "Not needed")
    repo.write({"MEMORY.md": MEMORY})
    succeed(repo, "backup")
    assert '"automatic": true' in repo.read(LEDGER)
    assert (declined(repo), list(dream(repo).values())) == ({name: "removed"}, [FACTS[1]])


@pytest.mark.parametrize(
    "entries", [["Ines runs the harbour office."], ["The kiln is old.", "Tea is at four."]]
)
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_agent_reads_a_promotion_as_one_more_entry(repo, layout, entries):
    repo.commit({**layout.files(entries), **note(FACTS[:2]), ".nightkeep.yaml": f"agent: {layout.agent}\n"})
    memory = nightkeep.open(repo.path)
    first, second = (memory.propose(f"memory/{day(1)}.md", line).proposal.id for line in (5, 6))
    assert [item.id for item in memory.review().proposals] == [first, second]
    assert not Queue(repo.open()).branch.by_people
    repo.write({layout.memory: layout.text([*entries, "Uncommitted."])})
    assert [outcome.result for outcome in memory.accept(second, first).decisions] == ["accepted"] * 2
    promoted = [f"{FACTS[line - 5]} <!-- nightkeep:{name} -->" for name, line in ((second, 6), (first, 5))]
    assert layout.entries(repo.read(layout.memory)) == [*entries, "Uncommitted.", *promoted]
    assert layout.entries(repo.git("show", f"HEAD:{layout.memory}")) == [*entries, *promoted]
    memory.undo(first, second)
    assert repo.read(layout.memory) == layout.text([*entries, "Uncommitted."])
    assert_guard_passes(repo)


def test_a_linked_memory_file_gets_its_promotions_where_it_really_is(repo):
    (repo.path / "MEMORY.md").symlink_to("shared/facts.md")
    [name] = dreamt(repo, 1, memory=None, files={"shared/facts.md": MEMORY})
    succeed(repo, "accept", name)
    assert marked(repo.git("show", "HEAD:shared/facts.md")) == [name]
    assert_clean(repo)
