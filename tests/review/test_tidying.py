"""`replace`, `merge` and `retire` go through the queue as promotions do, whoever found them."""

import pytest
from openclaw_fixture import OpenClaw
from profiles import LAYOUTS
from review_support import (
    DREAMS,
    assert_clean,
    assert_guard_passes,
    commit_of,
    declined,
    dream,
    note,
    pending,
    succeed,
    use_driver,
)
from tidying_support import KINDS, MEMORY, MERGE, OLD, REPLACE, RETIRE, queued

from support import FACTS, bullets

ARCHIVE = "memory/MEMORY-archive.md"


@KINDS
def test_it_is_one_commit_that_can_be_accepted_and_undone(repo, finding, wanted):
    kind, texts, text = wanted
    [name] = queued(repo, finding, wanted)
    assert_guard_passes(repo, DREAMS)
    [row] = succeed(repo, "review", "--format", "json").json["proposals"]
    lines = [MEMORY.split("\n").index(f"- {each}") + 1 for each in texts]
    assert (row["kind"], row["old"], row["text"]) == (kind, texts, text or texts[0])
    assert row["targets"] == [{"path": "MEMORY.md", "line": line, "end": line} for line in lines]

    assert succeed(repo, "accept", name).gave(0, "accepted")
    assert not any(each in repo.read("MEMORY.md") for each in texts) and text in repo.read("MEMORY.md")
    assert bullets(texts) in repo.read(ARCHIVE)
    assert repo.git("show", "--name-only", "--format=", commit_of(repo, name, "HEAD")).split() == [
        "MEMORY.md",
        ARCHIVE,
    ]
    assert succeed(repo, "accept", name).gave(0, "unchanged")
    assert_clean(repo)

    succeed(repo, "undo", name)
    assert (repo.read("MEMORY.md"), declined(repo), dream(repo)) == (MEMORY, {name: "undone"}, {})
    assert_clean(repo)
    assert_guard_passes(repo)
    assert repo.nightkeep("backup").code == 0


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_each_can_be_decided_by_itself(repo, finding, order):
    names = queued(repo, finding, RETIRE, MERGE, REPLACE)
    first, second, third = (names[index] for index in order)
    succeed(repo, "accept", first)
    succeed(repo, "reject", second)
    assert (pending(repo), dream(repo)) == ([third], {})
    assert_guard_passes(repo, DREAMS)
    succeed(repo, "accept", "--all")
    assert [text in repo.read("MEMORY.md") for text in (OLD[0], OLD[1], OLD[3])] == [
        name == second for name in names
    ]
    assert_guard_passes(repo)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_agent_reads_the_result(repo, finding, layout):
    repo.commit(layout.files(FACTS + OLD))
    finding(RETIRE, MERGE)
    retire, merge = dream(repo)
    succeed(repo, "accept", "--all")
    assert layout.entries(repo.read(layout.memory)) == [
        *FACTS,
        f"{MERGE[2]} <!-- nightkeep:{merge} -->",
        OLD[3],
    ]
    succeed(repo, "undo", merge, retire)
    assert layout.entries(repo.read(layout.memory)) == FACTS + OLD
    assert_guard_passes(repo)


def test_a_file_that_the_agent_loads_is_tidied_too(repo, finding):
    repo.commit({"MEMORY.md": "- Lyon.\n", "USER.md": MEMORY})
    finding(RETIRE, REPLACE, path="USER.md")
    names = dream(repo)
    succeed(repo, "accept", "--all")
    assert "## Old" not in repo.read("USER.md") and f"### USER.md > Old\n\n- {OLD[0]}" in repo.read(ARCHIVE)
    succeed(repo, "undo", *names)
    assert repo.read("USER.md") == MEMORY
    assert_guard_passes(repo)


def test_no_stays_no_for_any_proposal_about_that_entry(repo, finding):
    [name] = queued(repo, finding, REPLACE)
    succeed(repo, "reject", name)
    finding(("retire", OLD[3:], ""), ("replace", OLD[3:], "The oven burns wood."))
    assert dream(repo) == {}
    succeed(repo, "reject", "--lift", name)
    assert len(dream(repo)) == 1


@pytest.mark.parametrize("is_committed", [False, True])
def test_it_lapses_when_its_target_changes(repo, finding, is_committed):
    [name] = queued(repo, finding, MERGE)
    changed = {"MEMORY.md": MEMORY.replace("blue", "green")}
    (repo.commit if is_committed else repo.write)(changed)
    if not is_committed:
        assert repo.nightkeep("accept", name).gave(1, "has changed")
        assert repo.read("MEMORY.md") == changed["MEMORY.md"]
        repo.commit()
    assert [row["id"] for row in succeed(repo, "dream", "--format", "json").json["dropped"]] == [name]
    assert (pending(repo), declined(repo)) == ([], {})


def test_it_follows_a_target_that_only_moved(repo, finding):
    [name] = queued(repo, finding, RETIRE)
    repo.commit({"MEMORY.md": MEMORY.replace("## Shop\n\n", "## Shop\n\n- New.\n")})
    repo.append("MEMORY.md", "- Uncommitted.\n")
    succeed(repo, "accept", name)
    assert OLD[0] not in repo.read("MEMORY.md")
    assert repo.git("diff", "--numstat") == "1\t0\tMEMORY.md"


def test_a_repeat_goes_only_while_its_twin_stays(repo, finding):
    twins = ("retire", [OLD[1]], "", OLD[2]), ("retire", [OLD[2]], "", OLD[1])
    [name] = queued(repo, finding, *twins)
    repo.write({"MEMORY.md": MEMORY.replace(f"- {OLD[2]}\n", "")})
    assert repo.nightkeep("accept", name).gave(1, "no longer shows why")


def test_a_night_takes_at_most_a_quarter(repo, finding):
    names = queued(repo, finding, *(("retire", [fact], "") for fact in FACTS))
    assert 3 <= len(names) <= 6
    assert dream(repo, "--limit", "100", "--backfill") == {}


@KINDS
@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_plain_git_can_take_it(repo, finding, wanted, how):
    [name] = queued(repo, finding, wanted)
    repo.git("merge", how, DREAMS)
    repo.commit()
    assert (pending(repo), dream(repo)) == ([], {})
    assert_guard_passes(repo)
    succeed(repo, "undo", name)
    assert repo.read("MEMORY.md") == MEMORY


@KINDS
@pytest.mark.parametrize("where", ["accepted", "merged", "on the branch"])
def test_reverting_it_is_a_lasting_no(repo, finding, wanted, where):
    repo.commit()
    use_driver(repo)
    [name] = queued(repo, finding, wanted)
    if where == "accepted":
        succeed(repo, "accept", name)
    else:
        repo.git(*(["merge", "--ff-only", DREAMS] if where == "merged" else ["switch", DREAMS]))
    repo.git("revert", "--no-edit", commit_of(repo, name, "HEAD"))
    if where == "on the branch":
        repo.git("switch", "-")
        repo.git("merge", "--no-ff", "--no-edit", DREAMS)
    assert (repo.read("MEMORY.md"), dream(repo), declined(repo)) == (MEMORY, {}, {name: "removed"})
    assert_guard_passes(repo)


def test_only_picks_the_kinds(repo, finding):
    repo.commit({"MEMORY.md": MEMORY, **note(["Never ship cakes without an allergen sheet."])})
    finding(RETIRE)

    def kinds(*options):
        return [
            row["kind"]
            for row in succeed(repo, "dream", "--dry-run", "--format", "json", *options).json["proposals"]
        ]

    assert [kinds(), kinds("--only", "new"), kinds("--only", "tidy")] == [
        ["retire", "add"],
        ["add"],
        ["retire"],
    ]


def test_accept_leaves_room_and_takes_what_makes_it_first(repo, finding):
    config = {".nightkeep.yaml": f"load_cap: {int((len(MEMORY) + 75) / 0.9)}\n"}
    repo.commit({"MEMORY.md": MEMORY, **config, **note(["Never ship cakes without an allergen sheet."])})
    finding(("retire", FACTS[:2], ""))
    retire, add = dream(repo)
    assert repo.nightkeep("accept", add).gave(1, "too little room")
    succeed(repo, "accept", add, retire)


@KINDS
def test_where_only_the_agent_may_write_it_is_handed_over(repo, finding, wanted):
    agent = OpenClaw(repo.path)
    agent.agent_writes("MEMORY.md", MEMORY)
    [name] = queued(repo, finding, wanted)
    result = repo.git("show", f"{DREAMS}:MEMORY.md") + "\n"
    outcome = repo.nightkeep("accept", name)
    assert outcome.gave(1, f"-- {wanted[1][0]}") and "handed over" in outcome.out
    assert (repo.read("MEMORY.md"), pending(repo), dream(repo)) == (MEMORY, [], {})
    agent.agent_writes("MEMORY.md", result)
    assert repo.nightkeep("backup").gave(0, "1 review decision")
    assert commit_of(repo, name, "HEAD") and bullets(wanted[1]) in repo.read(ARCHIVE)
    assert_clean(repo)

    assert repo.nightkeep("undo", name).gave(1, f"+- {wanted[1][0]}")
    agent.agent_writes("MEMORY.md", MEMORY)
    assert repo.nightkeep("backup").gave(0, "1 review decision")
    assert (succeed(repo, "handover", "--format", "json").json["hand_overs"], agent.loads()) == ([], True)
    assert_guard_passes(repo)


def test_a_fact_that_contradicts_an_entry_replaces_it(repo):
    old, new = "The label printer accepts only PDF files.", "The label printer now accepts only PNG files."
    repo.commit({"MEMORY.md": bullets([*FACTS, old])})
    repo.commit(note([new]))
    [row] = succeed(repo, "dream", "--format", "json").json["proposals"]
    assert (row["kind"], row["old"], row["corrects"]) == ("replace", [old], old)
    succeed(repo, "accept", row["id"])
    assert repo.read("MEMORY.md") == bullets([*FACTS, f"{new} <!-- nightkeep:{row['id']} -->"])
