import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from profiles import LAYOUTS

from nightkeep.delta.apply import apply
from nightkeep.delta.diff import diff
from nightkeep.markdown.document import Document
from nightkeep.repair.merge import merge_ledger, merge_versions
from support import NIGHTKEEP

A = "# Memory\n\n## People\n\n- Ines\n"
H = "\n## Kept from daily notes\n\n"
P1, P2, P3 = (f"- Fact {n}. <!-- nightkeep:{str(n) * 12} memory/2026-01-01.md:{n} -->\n" for n in (1, 2, 3))
STATUS = "## Current status\n\n- Gateway: up\n- Mood: calm\n"
TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"
DIARY = "# Dream Diary\n\n<!-- openclaw:dreaming:diary:start -->\n{}<!-- openclaw:dreaming:diary:end -->\n"

CLEAN = {
    "both-append": (A, A + "- o\n", A + "- t\n", A + "- o\n- t\n"),
    "same-append": (A, A + "- x\n- o\n", A + "- t\n* x\n", A + "- t\n- x\n- o\n"),
    "same-at-two-places": ("- a\n- b\n", "- a\n- x\n- b\n", "- a\n- b\n- x\n", "- a\n- x\n- b\n"),
    "same-words-in-two-sections": (
        A,
        A + "\n## X\n\n- yes\n",
        A + "\n## Y\n\n- yes\n",
        A + "\n## X\n\n- yes\n\n## Y\n\n- yes\n",
    ),
    "entry-stays-in-its-section": (A, A + "\n## X\n\n- o\n", A + "- t\n", A + "- t\n\n## X\n\n- o\n"),
    "subsection-stays-in-its-section": (A, A + "\n## X\n", A + "\n### Y\n", A + "\n### Y\n\n## X\n"),
    "sections-in-other-order": (
        A,
        A + "## X\n- a\n## Y\n- b\n",
        A + "## Y\n- c\n## X\n- d\n",
        A + "## X\n- a\n- d\n\n## Y\n- b\n- c\n",
    ),
    "pick-second": (A + H + P1, A, A + H + P1 + P2, A + H + P2),
    "pick-second-after-append": (A + H + P1, A + "- o\n", A + H + P1 + P2, A + "- o\n" + H + P2),
    "pick-first-last": (A, A + H + P2, A + H + P1, A + H + P2 + P1),
    "revert-first": (A + H + P1, A + H + P1 + P2, A, A + H + P2),
    "revert-middle": (A + H + P1 + P2, A + H + P1 + P2 + P3, A + H + P1, A + H + P1 + P3),
    "revert-moved": (A + H + P1 + P2 + P3, A + H + P2 + P3 + P1, A + H + P2 + P3, A + H + P2 + P3),
    "same-promotion-from-another-line": (A, A + H + P1, A + H + P1.replace(":1 ", ":9 "), A + H + P1),
    "same-promotion-elsewhere": (
        A + "## Z\n",
        A + H + P1 + "## Z\n",
        A + "## Z\n" + H + P1,
        A + H + P1 + "## Z\n",
    ),
    "both-add-children": (
        A,
        A + "  - o\n    - ok\n",
        A + "  - t\n    - ok\n",
        A + "  - o\n    - ok\n  - t\n    - ok\n",
    ),
    "both-add-plain-lines": ("one\n", "one\ntwo\n", "one\nthree\n", "one\ntwo\nthree\n"),
    "paragraph-after-item": (A, A + "- o\n", A + "\nText.\n", A + "- o\n\nText.\n"),
    "rows-stay-in-the-table": (
        TABLE,
        TABLE + "| o | o |\n\nText.\n",
        TABLE + "| t | t |\n",
        TABLE + "| o | o |\n| t | t |\n\nText.\n",
    ),
    "neighbouring-status-lines": (
        STATUS,
        STATUS.replace("up", "down"),
        STATUS.replace("calm", "busy"),
        "## Current status\n\n- Gateway: down\n- Mood: busy\n",
    ),
    "both-bump-the-stamp": (
        "Last updated: 2026-03-01\n\n- a\n",
        "Last updated: 2026-03-02\n\n- a\n- o\n",
        "Last updated: 2026-03-04\n\n- a\n- t\n",
        "Last updated: 2026-03-04\n\n- a\n- o\n- t\n",
    ),
    "same-edit": (
        STATUS,
        STATUS.replace(": up", ": down") + "- o\n",
        STATUS.replace(": up", ": down"),
        STATUS.replace(": up", ": down") + "- o\n",
    ),
    "heading-moved-down-a-level": (
        A,
        A + "- o\n",
        A.replace("## P", "### P"),
        A.replace("## P", "### P") + "- o\n",
    ),
    "deletion-between-paragraphs": ("a\n## H\nb\n", "a\n## H\nb\n\n## O\n", "a\n\nb\n", "a\n\nb\n\n## O\n"),
    "rewrap-and-edit": ("- a b\n", "- a\n  b\n", "- a c\n", "- a c\n"),
    "no-final-newline": ("- a", "- a\n- o", "- a\n- t", "- a\n- o\n- t\n"),
    "no-base": ("", A + "- o\n", A + "- t\n", A + "- o\n- t\n"),
    "our-line-ends-and-bom": (
        A,
        "\ufeff" + (A + "- o\n").replace("\n", "\r\n"),
        A + "- t\n",
        "\ufeff" + (A + "- o\n- t\n").replace("\n", "\r\n"),
    ),
    "diary-separators": (
        DIARY.format(""),
        DIARY.format("---\n\n*May 1*\n\nRain.\n\n"),
        DIARY.format("---\n\n*May 2*\n\nSun.\n\n"),
        DIARY.format("---\n\n*May 1*\n\nRain.\n\n---\n\n*May 2*\n\nSun.\n\n"),
    ),
}
CONFLICTS = {
    "one-status-line": (STATUS, STATUS.replace(": up", ": down"), STATUS.replace(": up", ": slow")),
    "unlike-values": ("- idle\n", "- deploying the release\n", "- on holiday\n"),
    "edit-below-an-insertion": (
        STATUS,
        STATUS.replace("- Mood: calm", "- New\n- Mood: cold"),
        STATUS.replace("calm", "busy"),
    ),
    "edit-and-delete": (STATUS, STATUS.replace(": up", ": down"), STATUS.replace("- Gateway: up\n", "")),
    "one-child": ("- Status\n  - up\n", "- Status\n  - down\n", "- Status\n  - slow\n"),
    "child-of-a-deleted-child": ("- a\n  - b\n", "- a\n", "- a\n  - b\n    - c\n"),
    "one-code-block": ("```\na\n```\n", "```\na\no\n```\n", "```\na\nt\n```\n"),
    "reworded-and-reverted": (A + H + P1, A + H + P1.replace("Fact", "Truth"), A),
}


def run_driver(repo, base, ours, theirs, path="MEMORY.md"):
    repo.write({"base": base, "ours": ours, "theirs": theirs})
    code = repo.nightkeep("merge-driver", "base", "ours", "theirs", path).code
    return code, (repo.path / "ours").read_bytes().decode(errors="replace")


@pytest.mark.parametrize("case", CLEAN)
def test_merges_cleanly(repo, case):
    *sides, expected = CLEAN[case]
    assert run_driver(repo, *sides) == (0, expected)


@pytest.mark.parametrize("case", CONFLICTS)
def test_a_real_conflict_stays_one(repo, case):
    base, ours, theirs = CONFLICTS[case]
    code, merged = run_driver(repo, base, ours, theirs)
    assert (code, merged.count("<<<<<<< ours\n")) == (1, 1)
    assert {*ours.split("\n"), *theirs.split("\n")} <= set(merged.split("\n"))


@pytest.mark.parametrize(
    "ours",
    [
        pytest.param(A + "\n```\nopen\n", id="a-fence-that-would-swallow-theirs"),
        pytest.param(A + "\n" + ">" * 10_000 + " deep\n", id="nested-too-deep"),
        pytest.param(A.encode("utf-16"), id="utf-16"),
    ],
)
def test_what_entries_cannot_merge_is_left_to_git(repo, ours):
    assert run_driver(repo, A, ours, A + "- t\n")[0] == 1


def test_a_line_that_one_side_joined_to_another_entry_is_not_doubled(repo):
    code, merged = run_driver(repo, "one\n### two\n", "one\n<div>\n### two\n", "### two\nthree\n")
    assert code == 1 or merged.count("two") == 1


def test_many_identical_lines(repo):
    base = "- same\n" * 5_000
    assert run_driver(repo, base, base + "- o\n", base + "- t\n") == (0, base + "- o\n- t\n")


def test_the_ledger_keeps_every_record_once_and_in_order(repo):
    a, b, c, d = (json.dumps({"v": 1, "kind": name}) + "\n" for name in "abcd")
    assert run_driver(repo, a, a + b + c, a + c + d + d, ".nightkeep/ledger.jsonl") == (0, a + b + c + d + d)
    assert merge_ledger(b"a\ncut\n", b"a\ncut\no\n", b"a\nt") == b"a\no\nt\n"
    assert merge_ledger(b"a\nb\n", b"", b"a\nb\nc\n") == b"c\n"  # a cherry-pick brings only its own


SHAPES = [
    "- {}\n",
    "- {}\n  - child\n",
    "\n{} is a paragraph.\n\n",
    "\n## {}\n\n",
    "\n### {}\n\n",
    "\n```\n{}\n```\n\n",
]


@st.composite
def insertions_on_both_sides(draw):
    def pieces(side):
        return [
            shape.format(f"{side}{n}")
            for n, shape in enumerate(draw(st.lists(st.sampled_from(SHAPES), max_size=6)))
        ]

    base = ["# Memory\n\n", *pieces("base")]
    sides = [base.copy(), base.copy()]
    for side, name in zip(sides, ("ours", "theirs"), strict=True):
        for piece in pieces(name):
            side.insert(draw(st.integers(1, len(side))), piece)
    return ["".join(side).encode() for side in (base, *sides)]


@settings(max_examples=150)
@given(insertions_on_both_sides())
def test_insertions_never_conflict_and_none_is_lost_doubled_or_reordered(sides):
    shared, ours, theirs = map(Document, sides)
    merged, is_clean = apply(diff(shared, theirs), ours)
    base, ours, theirs, result = (
        [block.text for block in Document(data).blocks] for data in (*sides, merged)
    )
    assert is_clean
    assert len(result) == len(ours) + len(theirs) - len(base)
    for side in (ours, theirs):
        rest = iter(result)
        assert all(text in rest for text in side)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_agent_reads_just_the_entries_that_both_sides_meant(repo, layout):
    repo.commit(layout.files(["The kiln is on circuit 4."]))
    shapes = [
        "Fact {}.",
        "{} is\non two lines",
        "- {}\n- is a list",
        "## {}\n\nHas a title.",
        "```\n{} is open",
    ]
    opened = repo.open()

    @settings(max_examples=40)
    @given(st.data())
    def merges(data):
        def entries(side):
            drawn = data.draw(
                st.lists(st.sampled_from(shapes if layout.delimiter else shapes[:1]), max_size=3)
            )
            return [shape.format(f"{side}{number}") for number, shape in enumerate(drawn)]

        base = entries("base")
        dropped = data.draw(st.sets(st.sampled_from(base))) if base else set()
        ours, theirs = [entry for entry in base if entry not in dropped], base.copy()
        for side, name in [(theirs, "theirs")] + ([] if dropped else [(ours, "ours")]):
            for entry in entries(name):
                side.insert(data.draw(st.integers(0, len(side))), entry)
        texts = (layout.text(side).encode() for side in (base, ours, theirs))
        merged, is_clean = merge_versions(opened, layout.memory, *texts)
        assert is_clean
        assert sorted(layout.entries(merged.decode())) == sorted({*ours, *theirs} - dropped)

    merges()


def test_two_edits_of_one_delimited_entry_conflict(repo):
    base = "Kiln: circuit 4\nGlaze: celadon\n§\nThe studio shuts at six."
    code, merged = run_driver(
        repo, base, base.replace("4", "5"), base.replace("celadon", "celadon\nClay: red")
    )
    assert code == 1
    assert merged.endswith(">>>>>>> theirs\n§\nThe studio shuts at six.")


NOTE = "memory/2026-03-02.md"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (None, "# Day\n- o\n", "# Day\n- t\n", "# Day\n- o\n- t\n"),
        (None, "# Day\n```\no\n", "# Day\n```\nt\n```\n", "# Day\n```\no\n```\n\n```\nt\n```\n"),
        ("- a\n", "- a\n```\nopen\n", "- a\n- t\n", "- a\n```\nopen\n```\n\n- t\n"),
        ("```\na\n", "```\na\no\n", "```\na\nt\n", "```\na\no\n```\n\nt\n"),
        ("- a\n- b\n", "Earlier entries.\n\n- b\n", "- a\n- b\n- t\n", "Earlier entries.\n\n- b\n- t\n"),
    ],
    ids=[
        "both start it",
        "both start it with code",
        "an open fence",
        "both inside an open fence",
        "one shortens it",
    ],
)
def test_two_machines_write_the_same_day(repo, base, ours, theirs, expected):
    repo.write({".gitattributes": "*.md merge=nightkeep\n"})
    repo.git("config", "merge.nightkeep.driver", f"{shlex.quote(NIGHTKEEP)} merge-driver %O %A %B %P")
    repo.commit({NOTE: base} if base else {})
    repo.git("checkout", "-qb", "laptop")
    repo.commit({NOTE: theirs})
    repo.git("checkout", "-q", "main")
    repo.commit({NOTE: ours})
    repo.git("merge", "-m", "Merge", "laptop")
    assert repo.read(NOTE) == expected


def test_an_unreadable_config_leaves_markers_and_both_sides(repo):
    repo.commit({".nightkeep.yaml": "protect: [\n"})
    code, merged = run_driver(repo, A, A + "- o\n", A + "- t\n")
    assert (code, merged) == (1, A + "<<<<<<< ours\n- o\n=======\n- t\n>>>>>>> theirs\n")
