from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightkeep.delta.diff import diff
from nightkeep.delta.put_back import put_back
from nightkeep.delta.statements import statements
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import promotion_marker
from nightkeep.workspace.config import Settings
from nightkeep.workspace.ledger import LEDGER_PATH
from support import FACTS, bullets

MEMORY = "# Memory\n\n## People\n\n- Odile.\n  - Reads at noon.\n- Tobiah.\n\n## Things\n\n- Oven.\n- Van.\n"
NOTE = "memory/2026-03-02.md"


@pytest.mark.parametrize(
    ("old", "damaged", "expected"),
    [
        pytest.param(MEMORY, "", MEMORY, id="emptied"),
        pytest.param(MEMORY, "- New.", MEMORY + "- New.\n", id="wiped"),
        pytest.param(
            MEMORY, MEMORY.replace("- Tobiah.\n", "") + "- New.\n", MEMORY + "- New.\n", id="one entry"
        ),
        pytest.param(
            MEMORY, MEMORY.replace("Oven.", "Stove."), MEMORY.replace("- Van", "- Stove.\n- Van"), id="edit"
        ),
        pytest.param(
            MEMORY,
            "# Memory\n\n## People\n\n- Odile.\n  - Reads at noon.\n  - New child.\n- New.\n",
            MEMORY.replace("- Tobiah.\n", "  - New child.\n- Tobiah.\n- New.\n"),
            id="new entries keep their parent and heading",
        ),
        pytest.param(MEMORY, MEMORY.replace("- Oven.\n", "") + "- Oven.\n", MEMORY, id="moved"),
        pytest.param(
            "## Alder\n- Owner: Ada\n- State: off\n",
            "## Birch\n- Owner: Ada\n- State: on\n",
            "## Alder\n- Owner: Ada\n- State: off\n\n## Birch\n- Owner: Ada\n- State: on\n",
            id="a like line under a new heading",
        ),
        pytest.param(
            "# M\n- Alder\n  - Ada\n  - off\n",
            "# M\n- Birch\n  - Ada\n  - on\n",
            "# M\n- Alder\n  - Ada\n  - off\n- Birch\n  - Ada\n  - on\n",
            id="a like line under a new parent",
        ),
        pytest.param(
            "## A\n- x\n- y\n", "## B\n- x\n- y\n", "## B\n\n## A\n- x\n- y\n", id="renamed heading"
        ),
        pytest.param("A: 1\nB: 2\nC: 3\n", "A: 1\nC: 3\n", "A: 1\nB: 2\nC: 3\n", id="a paragraph's line"),
        pytest.param("|a|\n|-|\n|1|\n|2|\n", "|a|\n|-|\n|2|\n|3|\n", "|a|\n|-|\n|1|\n|2|\n|3|\n", id="row"),
        pytest.param(
            "- A.\n- B.\n", "\ufeff- B.\r\n- C.\r\n", "\ufeff- A.\r\n- B.\r\n- C.\r\n", id="windows"
        ),
        pytest.param(
            "# Memory\n- A.\n\n## Current status\n- Oven: warm\n",
            "- New.\n",
            "# Memory\n- A.\n- New.\n\n## Current status\n- Oven: warm\n",
            id="nothing new lands under a mutable heading",
        ),
        pytest.param(
            "- A.\n- B.\n\n## Current status\n- Oven: warm\n",
            "- A.\n\n## Current status\n- Oven: cold\n",
            "- A.\n- B.\n\n## Current status\n- Oven: cold\n",
            id="an edited status stays edited",
        ),
    ],
)
def test_entries_go_back_where_they_stood(repo, old, damaged, expected):
    repo.commit({"MEMORY.md": old})
    repo.stage({"MEMORY.md": damaged})
    assert repo.nightkeep("restore").code == 0
    assert repo.read("MEMORY.md") == expected
    assert repo.findings("check", "--rule", "memory-append-only") == []
    assert "Nothing is lost" in repo.nightkeep("restore").out


def test_a_dry_run_shows_the_diff_and_writes_nothing(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.stage({"MEMORY.md": "- New.\n"})
    assert repo.nightkeep("restore", "--dry-run").out.count("+- Tobiah.") == 1
    rows = repo.nightkeep("restore", "--dry-run", "--format", "json").json["restored"]
    assert [(row["where"], row["entries"]) for row in rows] == [("working", 5), ("staged", 5)]
    assert (repo.read("MEMORY.md"), repo.git("show", ":MEMORY.md")) == ("- New.\n", "- New.")


def test_an_entry_that_was_only_staged_comes_back(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.stage({"MEMORY.md": MEMORY + "- Staged.\n"})
    repo.write({"MEMORY.md": None})
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == MEMORY + "- Staged.\n"


def test_from_long_ago_keeps_all_since_and_fixes_the_range(repo):
    start = repo.commit({"MEMORY.md": MEMORY})
    wipe = repo.commit({"MEMORY.md": "## Things\n- Van.\n- Oven.\n- One.\n"})
    repo.commit({"MEMORY.md": "## Things\n- Van.\n- Oven.\n- One.\n- Two.\n"})
    assert f"restore --from {wipe[:10]}~1" in repo.nightkeep("restore").out
    assert repo.nightkeep("restore", "--from", start).code == 0
    entries = [line for line in repo.read("MEMORY.md").splitlines() if line.startswith("- ")]
    assert entries == ["- Odile.", "- Tobiah.", "- Van.", "- Oven.", "- One.", "- Two."]
    repo.commit()
    assert [finding[1] for finding in repo.findings("check", "--range", f"{start}..HEAD")] == ["warning"]


def test_what_went_on_purpose_stays_gone(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.append("MEMORY.md", f"- Promoted. {promotion_marker('a' * 12)}\n")
    start = repo.commit(message=f"Promoted\n\nNightkeep-Promotion: {'a' * 12}")
    repo.git("revert", "--no-edit", "HEAD")
    repo.write({"MEMORY.md": MEMORY.replace("- Van.\n", "")})
    assert repo.nightkeep("rewrite", "-m", "Sold", "--yes").code == 0
    repo.commit({"MEMORY.md": "# Memory\n"})
    repo.nightkeep("restore", "--from", start)
    assert repo.read("MEMORY.md") == MEMORY.replace("- Van.\n", "")


def test_notes_and_the_ledger_come_back(repo):
    files = {
        NOTE: "- Morning.\n- Noon.\n",
        "memory/2026-03-01.md": "- Sunday.\n",
        LEDGER_PATH: '{"v": 1, "kind": "x"}\n',
    }
    repo.commit(files)
    repo.write({**dict.fromkeys(files), NOTE: "- Evening.\n"})
    repo.nightkeep("restore", NOTE)
    assert not (repo.path / LEDGER_PATH).exists()
    repo.nightkeep("restore")
    assert {path: repo.read(path) for path in files} == {**files, NOTE: "- Morning.\n- Noon.\n- Evening.\n"}


def test_a_link_is_not_written_through(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.write({"MEMORY.md": None, "other.md": "mine\n"})
    (repo.path / "MEMORY.md").symlink_to("other.md")
    assert repo.nightkeep("restore").code == 1
    assert repo.read("other.md") == "mine\n"


def test_under_position_end_new_entries_go_last(repo):
    repo.commit({"MEMORY.md": "- A.\n- B.\n", ".nightkeep.yaml": "position: end"})
    repo.write({"MEMORY.md": "- New.\n- A.\n- B.\n"})
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md").split() == ["-", "A.", "-", "B.", "-", "New."]


SHAPES = [
    "- {}",
    "  - {}",
    "{}",
    "",
    "## {}",
    "## Current status",
    "```",
    "<!--",
    "-->",
    "| {} |\n|-|",
    "> {}",
]
texts = st.lists(st.builds(str.format, st.sampled_from(SHAPES), st.sampled_from("abcdef")), max_size=14)


@settings(max_examples=300)
@given(texts, texts, st.booleans())
def test_any_two_versions_end_with_both_whole(old_lines, new_lines, may_reorder):
    old, new = (Document("\n".join(lines).encode()) for lines in (old_lines, new_lines))
    sections = Settings().mutable_sections
    result = Document(put_back(diff(old, new, sections), may_reorder=may_reorder).data)
    causes = Counter(loss.cause for loss in diff(old, result, sections).losses)
    assert set(causes) <= ({"dropped"} if may_reorder else {"moved", "dropped"})
    assert {"removed", "switched-off"}.isdisjoint(
        loss.cause
        for loss in diff(new, result).losses
        if loss.statement in statements(new, sections) and loss.statement.key[0] == "live"
    )


def test_an_empty_revision_is_an_error(repo):
    repo.commit({"MEMORY.md": MEMORY})
    assert repo.nightkeep("restore", "--from", "").gave(2, "is not a commit")


SHOP = "## Shop 2.1\n" + bullets(FACTS[:6]) + "- The till runs version 2.1.\n"


def test_an_old_wording_comes_back_only_when_asked(repo):
    repo.commit({"MEMORY.md": "## People\n- Odile.\n\n" + SHOP})
    repo.write({"MEMORY.md": "## People\n- Odile.\n\n## Shop 2.2\n- The till runs version 2.2.\n"})
    assert "--old-wording" in repo.nightkeep("restore").out
    assert repo.read("MEMORY.md") == "## People\n- Odile.\n\n" + SHOP.replace("2.1", "2.2")
    repo.nightkeep("restore", "--old-wording")
    assert "- The till runs version 2.1.\n- The till runs version 2.2.\n" in repo.read("MEMORY.md")


def test_the_same_words_about_another_person_are_no_rewording(repo):
    repo.commit({"MEMORY.md": "- Ines is allergic to walnuts.\n"})
    repo.write({"MEMORY.md": "- Ravi is allergic to walnuts.\n"})
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == "- Ines is allergic to walnuts.\n- Ravi is allergic to walnuts.\n"


def test_one_automatic_edit_is_undone_and_later_ones_stay(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    for facts in (FACTS[:4] + FACTS[5:], FACTS[:4] + FACTS[5:-1] + ["New."]):
        repo.write({"MEMORY.md": bullets(facts).replace("200", "300")})
        repo.nightkeep("backup")
    assert repo.nightkeep("restore", "--from", "HEAD~2", "--to", "HEAD~1", "MEMORY.md").code == 0
    assert repo.read("MEMORY.md") == bullets([*FACTS[:-1], "New."])


def test_from_brings_back_what_was_too_little_for_a_finding(repo):
    files = {"MEMORY.md": bullets(FACTS[:8]), NOTE: bullets(FACTS[8:14]), "USER.md": bullets(FACTS[14:])}
    repo.commit(files)
    repo.write({path: text.partition("\n")[2] for path, text in files.items()})
    assert repo.nightkeep("backup").code == 0
    repo.nightkeep("restore", "--from", "HEAD~1")
    assert {path: repo.read(path) for path in files} == files


@pytest.mark.parametrize("path", ["MEMORY.md", NOTE])
def test_what_a_reset_dropped_is_found(repo, path):
    repo.commit({"MEMORY.md": MEMORY})
    repo.commit({path: MEMORY + "- Dropped.\n"})
    repo.git("reset", "--hard", "HEAD~1")
    advice = repo.nightkeep("restore").out
    assert "reset" in advice
    repo.nightkeep(*advice.split("`")[1].split()[1:])
    assert repo.read(path) == MEMORY + "- Dropped.\n"
    assert repo.nightkeep("restore").out == "Nothing is lost since HEAD.\n"


def test_after_a_wipe_a_fact_that_only_looks_like_the_new_one_comes_back(repo):
    old = "The rye flour comes from the mill on Tuesdays."
    repo.commit({"MEMORY.md": bullets([*FACTS, old])})
    repo.write({"MEMORY.md": bullets(["The oat milk comes from the farm on Fridays."])})
    repo.nightkeep("restore")
    assert old in repo.read("MEMORY.md")


def test_a_new_hermes_entry_never_takes_the_place_of_a_line_in_an_old_one(repo):
    old = ["Kilns:\n- The small kiln is on circuit 4.\n- The big one needs gas.", *FACTS[:5]]
    new = "The small kiln is on circuit 5."
    repo.commit({"memories/MEMORY.md": "\n§\n".join(old)})
    repo.write({"memories/MEMORY.md": new})
    repo.nightkeep("restore")
    assert sorted(repo.read("memories/MEMORY.md").strip().split("\n§\n")) == sorted([*old, new])


@pytest.mark.parametrize("path", [NOTE, "memory/people.md", "USER.md", "plans.md"])
@pytest.mark.parametrize("left", [None, "- Rang Noor.\n"])
def test_a_file_that_a_recent_commit_lost_is_found(repo, path, left):
    repo.commit({".nightkeep.yaml": "protect: [plans.md]\n", "MEMORY.md": MEMORY, path: bullets(FACTS)})
    repo.commit({path: left})
    repo.commit({"MEMORY.md": MEMORY + "- Later.\n"})
    repo.nightkeep(*repo.nightkeep("restore").out.split("`")[1].split()[1:])
    assert repo.read(path) == bullets(FACTS) + (left or "")
    assert repo.nightkeep("restore").out == "Nothing is lost since HEAD.\n"


def test_undoing_a_removal_keeps_the_twin_of_a_removed_step(repo):
    kept = "## C\n5. Other\n6. Append this story to the file\n"
    old = f"## A\n1. Append this passage to the file\n## B\n1. Append this story to the file\n{kept}"
    repo.commit({"MEMORY.md": old})
    repo.commit({"MEMORY.md": kept})
    repo.nightkeep("restore", "--from", "HEAD~1", "--to", "HEAD")
    assert repo.read("MEMORY.md").split() == old.split()
