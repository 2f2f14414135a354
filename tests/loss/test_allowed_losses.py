"""The losses that the guard lets through, each beside the look-alike that it must not."""

import pytest

from nightkeep.loss.file_losses import removal_record
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import promotion_marker
from nightkeep.workspace.config import Settings
from nightkeep.workspace.ledger import LEDGER_PATH, with_records


def severities(repo, files):
    repo.stage(files)
    return [severity for _, severity, *_ in repo.findings("check", "--rule", "memory-append-only")]


def promoted(day, *facts):
    pairs = (
        f"<!-- openclaw-memory-promotion:memory:{day}:{fact} -->\n- {fact} {'pad ' * 60}[score=0.9]\n"
        for fact in facts
    )
    return f"\n## Promoted From Short-Term Memory (2026-03-{day:02})\n\n{''.join(pairs)}"


def own_text(length):
    return "# Memory\n\n- Rye sells best.\n- " + "x" * length + "\n"


OLDEST, NEWER, TONIGHT = promoted(1, "a", "b"), promoted(2, "c", "d"), promoted(3, "e", "f")
FULL = own_text(8300)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(FULL + OLDEST + NEWER, FULL + NEWER + TONIGHT, ["warning"], id="oldest, to fit"),
        pytest.param(own_text(11_000) + OLDEST + NEWER, own_text(11_000), ["error"], id="cut off"),
        pytest.param(FULL + OLDEST + NEWER, FULL + OLDEST + TONIGHT, ["error"], id="not the oldest"),
        pytest.param(FULL + OLDEST + NEWER, FULL + TONIGHT, ["warning", "error"], id="more than it takes"),
        pytest.param(
            own_text(9) + OLDEST + NEWER, own_text(9) + NEWER + TONIGHT, ["error"], id="under budget"
        ),
        pytest.param(
            FULL + OLDEST + "- By hand.\n" + NEWER,
            FULL + NEWER + TONIGHT,
            ["warning", "error"],
            id="unmarked",
        ),
    ],
)
def test_openclaws_budget_pruning(repo, old, new, expected):
    repo.commit({"MEMORY.md": old})
    assert sorted(severities(repo, {"MEMORY.md": new})) == sorted(expected)


def history(*lines):
    return "## Memory Consolidation History\n\n### 2026-03-03T03:00:00.000Z\n\n" + "".join(
        f"{line}\n" for line in lines
    )


MERGED = """\
## Consolidated Memory (2026-03-03)

<!-- openclaw-memory-promotion:k -->
- Use `rye`. Source: memory/a.md#L1
"""


@pytest.mark.parametrize(
    ("old_diary", "diary", "expected"),
    [
        pytest.param("", history("- Merged: 1", "- `- - Use 'rye'.`"), ["warning"], id="named"),
        pytest.param("", history("- Merged: 1"), ["warning"], id="counted"),
        pytest.param("", history("- Merged: 1", "- `- - Another entry.`"), ["error"], id="another named"),
        pytest.param("", history("- Added: 1", "- Merged: 0"), ["error"], id="nothing merged"),
        pytest.param(history("- Merged: 1"), history("- Merged: 1"), ["error"], id="an old log"),
    ],
)
def test_openclaws_consolidation(repo, old_diary, diary, expected):
    repo.commit({"MEMORY.md": "- Use `rye`.\n- Keep.\n", "DREAMS.md": old_diary})
    assert severities(repo, {"MEMORY.md": "- Keep.\n\n" + MERGED, "DREAMS.md": diary}) == expected


def test_a_consolidation_does_not_cover_other_entries(repo):
    repo.commit({"MEMORY.md": "- Use `rye`.\n- Keep.\n"})
    assert "error" in severities(repo, {"MEMORY.md": MERGED, "DREAMS.md": history("- Merged: 9")})


ABC = "- A.\n- B.\n- C.\n"


def ledger_for(old, new):
    record = removal_record("MEMORY.md", Document(old.encode()), Document(new.encode()), Settings(), "why")
    return {LEDGER_PATH: with_records(None, [record])}


@pytest.mark.parametrize("ahead", [False, True])
@pytest.mark.parametrize(
    ("old", "recorded", "made", "expected"),
    [
        pytest.param(ABC, "- A.\n- C.\n", "- A.\n- C.\n- D.\n", [], id="as recorded"),
        pytest.param(ABC, "- A.\n- C.\n", "- A.\n", ["error"], id="one more"),
        pytest.param(ABC, "- C.\n- A.\n- B.\n", "- C.\n- A.\n- B.\n", [], id="moved"),
        pytest.param(ABC, "- C.\n- A.\n- B.\n", "- A.\n- B.\n", ["error"], id="to move is not to drop"),
        pytest.param(ABC + "- A.\n", ABC, ABC, [], id="one copy"),
        pytest.param(ABC + "- A.\n", ABC, "- B.\n- C.\n", ["error"], id="both copies"),
    ],
)
def test_a_record_allows_exactly_its_edit(repo, ahead, old, recorded, made, expected):
    repo.commit({"MEMORY.md": old})
    (repo.commit if ahead else repo.write)(ledger_for(old, recorded))
    assert severities(repo, {"MEMORY.md": made}) == expected


def test_an_entry_written_again_is_protected_again(repo):
    repo.commit({"MEMORY.md": ABC})
    repo.commit({"MEMORY.md": "- A.\n- B.\n", **ledger_for(ABC, "- A.\n- B.\n")})
    repo.commit({"MEMORY.md": ABC})
    assert severities(repo, {"MEMORY.md": "- A.\n- B.\n"}) == ["error"]


def test_a_record_is_for_one_file(repo):
    repo.commit({"MEMORY.md": ABC, "agents/ops/MEMORY.md": ABC})
    assert severities(repo, {"agents/ops/MEMORY.md": "- A.\n", **ledger_for(ABC, "- A.\n")}) == ["error"]


def promotion(letter):
    return f"- Fact {letter}. {promotion_marker(letter * 12)}\n"


@pytest.fixture
def promoted_twice(repo):
    """The commit of the second of two promotions."""
    repo.commit({"MEMORY.md": ABC})
    for letter in "ab":
        repo.append("MEMORY.md", promotion(letter))
        commit = repo.commit(message=f"Fact {letter}\n\nNightkeep-Promotion: {letter * 12}")
    return commit


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        pytest.param(ABC + promotion("a"), [], id="that promotion"),
        pytest.param(ABC, ["error"], id="with another"),
        pytest.param("- A.\n" + promotion("a"), ["error"], id="with another entry"),
        pytest.param(ABC + promotion("a") + promotion("b").replace("Fact", "No"), ["error"], id="edit"),
    ],
)
def test_the_revert_of_a_promotion(repo, promoted_twice, new, expected):
    repo.git("revert", "--no-commit", promoted_twice)
    assert severities(repo, {"MEMORY.md": new}) == expected
    repo.git("commit", "--no-edit")
    assert [finding[1] for finding in repo.findings("check", "--range", "HEAD~1..HEAD")] == expected


def test_writing_back_a_copy_from_before_a_promotion_is_no_revert(repo, promoted_twice):
    assert severities(repo, {"MEMORY.md": ABC + promotion("a")}) == ["error"]
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == ABC + promotion("a") + promotion("b")
