from collections import Counter

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import FACTS, RESIDUE, bullets

NOTE = "memory/2026-03-02.md"


def lines(count):
    return "".join(f"- Shelf {number} was restocked.\n" for number in range(count))


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        pytest.param(None, lines(50), False, id="at the limit"),
        pytest.param(None, lines(51).rstrip(), False, id="as wc counts"),
        pytest.param(None, lines(49) + "a\u2028b\x0ccd\n", False, id="only line ends count"),
        pytest.param(
            lines(80), lines(80).replace("Shelf 1 ", "Rack 1 "), False, id="an old long note edited"
        ),
        pytest.param(lines(80), lines(70), False, id="shortened"),
        pytest.param(None, "# Session: 2026-03-02 10:00:00 UTC\n" + lines(80), False, id="transcript"),
        pytest.param(None, lines(51), True, id="new"),
        pytest.param(lines(80), lines(81), True, id="grown"),
    ],
)
def test_note_too_long(repo, old, new, is_refused):
    repo.commit({"MEMORY.md": "- A.\n", **({NOTE: old} if old else {})})
    repo.stage({NOTE: new})
    expected = [("note-too-long", "error", NOTE, 51)] if is_refused else []
    assert repo.findings("check", "--rule", "note-too-long") == expected


def test_only_daily_notes_have_a_limit(repo):
    paths = [
        "memory/people.md",
        "memory/dreaming/light/2026-03-02.md",
        "memory/overflow/2026-03-02.md",
        "DREAMS.md",
    ]
    repo.stage({"MEMORY.md": lines(99), **dict.fromkeys(paths, lines(99))})
    assert repo.findings("check", "--rule", "note-too-long") == []


def test_renaming_an_old_long_note_passes(repo):
    repo.commit({NOTE: lines(80)})
    repo.git("mv", NOTE, "memory/2026-03-02-shelves.md")
    assert repo.nightkeep("check").gave(0, "no findings")


def test_a_dream_report_renamed_to_a_note_is_checked_afresh(repo):
    repo.commit({"MEMORY.md": "- A.\n", "memory/dreaming/light/2026-03-02.md": RESIDUE})
    repo.git("mv", "memory/dreaming/light/2026-03-02.md", NOTE)
    assert repo.findings("check", "--rule", "dream-residue") == [("dream-residue", "error", NOTE, 1)]


def test_limits_and_levels_are_per_workspace(repo):
    config = """overrides:
      b: {max_note_lines: 80}
      c: {rules: {note-too-long: warning}}
      d: {rules: {note-too-long: off}}
    """
    repo.stage({".nightkeep.yaml": config, **{f"{root}/{NOTE}": lines(60) for root in "abcd"}})
    found = repo.findings("check", "--rule", "note-too-long")
    assert [(severity, path[0]) for _, severity, path, _ in found] == [("error", "a"), ("warning", "c")]


DAY = "# Monday\n\n- [ ] Ring the glazier about the pane.\n- Moved the seed order to Friday.\n"


@pytest.mark.parametrize(
    ("old", "files", "is_lost"),
    [
        pytest.param(DAY, {NOTE: DAY.replace("[ ]", "[x]").replace("seed", "bulb")}, False, id="edited"),
        pytest.param(DAY, {NOTE: DAY.replace(" the ", "\n  the ")}, False, id="re-wrapped"),
        pytest.param(DAY, {NOTE: None, "archive/march.md": "# March\n" + DAY}, False, id="archived"),
        pytest.param(RESIDUE + DAY, {NOTE: DAY}, False, id="residue stripped"),
        pytest.param(RESIDUE, {NOTE: None}, False, id="nothing but residue"),
        pytest.param(DAY, {NOTE: "# Monday\n\n- Watered.\n"}, True, id="replaced"),
        pytest.param(DAY, {NOTE: None}, True, id="deleted"),
    ],
)
def test_note_overwritten(repo, old, files, is_lost):
    repo.commit({"MEMORY.md": "- A.\n", NOTE: old})
    repo.stage(files)
    expected = [("note-overwritten", "error", NOTE, 1)] if is_lost else []
    assert repo.findings("check", "--rule", "note-overwritten") == expected


def test_a_note_that_is_written_afresh_warns_and_is_recorded_but_is_refused_before_a_write(repo):
    repo.commit({"MEMORY.md": "- A.\n", NOTE: bullets(FACTS[:6])})
    assert repo.nightkeep("check", "--stdin-filename", NOTE, stdin=bullets(FACTS[6:12])).code == 1
    repo.write({NOTE: bullets(FACTS[6:12])})
    assert repo.nightkeep("backup").gave(0, "brings it back")
    assert NOTE in repo.read(LEDGER_PATH)


FIRST, SECOND = (f'{{"v": 1, "kind": "later-kind", "n": {n}}}\n' for n in (1, 2))


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        pytest.param(FIRST, SECOND + FIRST, 0, id="interleaved"),
        pytest.param(FIRST, FIRST.replace("\n", "\r\n").replace(": ", ":"), 0, id="reformatted"),
        pytest.param(FIRST + SECOND[:9], FIRST, 0, id="a cut-off line deleted"),
        pytest.param(FIRST + SECOND, SECOND, 1, id="dropped"),
        pytest.param(FIRST, None, 1, id="deleted"),
        pytest.param(FIRST, FIRST + SECOND[:9], 1, id="cut off"),
        pytest.param(FIRST, FIRST + '{"v": 1, "kind": "removal"}\n', 1, id="incomplete"),
        pytest.param(FIRST, FIRST + '{"v": 2}\n', 2, id="from a newer release"),
    ],
)
def test_the_ledgers_past_stands(repo, old, new, code):
    repo.commit({"MEMORY.md": "- A.\n", LEDGER_PATH: old})
    repo.stage({LEDGER_PATH: new})
    said = {0: "no findings", 1: "error[ledger-rewritten]", 2: "Upgrade nightkeep"}[code]
    assert repo.nightkeep("check").gave(code, said)


INVOICES = "".join(f"- Paid invoice 44{n} to the flour supplier, {n * 37} euros.\n" for n in range(12))
EVENTS = "# Monday\n## 09:00 Oven repaired\n## 11:00 Landlord rang\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(INVOICES, "- Paid invoice 9001 to the flour supplier, 15 euros.\n", id="a like line"),
        pytest.param(bullets(FACTS[:8]), bullets(FACTS[:4]), id="half"),
        pytest.param(bullets(FACTS[:12]), bullets(FACTS[:8]), id="a third"),
        pytest.param(EVENTS, "# Monday\n", id="headings only"),
        pytest.param(EVENTS + "- By Ravi.\n", EVENTS, id="only headings left"),
    ],
)
def test_an_overwrite_that_looks_like_an_edit_is_found_and_restored(repo, old, new):
    repo.commit({"MEMORY.md": "- A.\n", NOTE: old})
    repo.stage({NOTE: new})
    assert repo.findings("check", "--rule", "note-overwritten") == [("note-overwritten", "error", NOTE, 1)]
    repo.nightkeep("restore")
    assert not Counter(old.splitlines()) - Counter(repo.read(NOTE).splitlines())


SHOP = bullets(FACTS[:8])
OTHER_MEMORY = {
    "MEMORY.md": "- See [the shop](shop.md).\n",
    **dict.fromkeys(["shop.md", "USER.md", "HEARTBEAT.md", "DREAMS.md"], SHOP),
    **{f"memory/topic-{number}.md": SHOP for number in range(4)},
}
TOPICS = [path for path in OTHER_MEMORY if "topic" in path]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"USER.md": bullets(FACTS[3:9])}, [], id="loaded, edited"),
        pytest.param({"USER.md": bullets(FACTS[4:9])}, ["error"], id="loaded, wiped"),
        pytest.param({"USER.md": ""}, ["error"], id="loaded, emptied"),
        pytest.param({"shop.md": None}, ["error"], id="linked, deleted"),
        pytest.param({"USER.md": None, "memory/user.md": SHOP}, [], id="loaded, moved"),
        pytest.param({"HEARTBEAT.md": None}, [], id="meant to go"),
        pytest.param({"DREAMS.md": "- Other.\n"}, ["warning"], id="diary"),
        pytest.param(dict.fromkeys(TOPICS, bullets(FACTS[8:14])), ["warning"] * 4, id="written afresh"),
        pytest.param({TOPICS[0]: "- Other.\n"}, ["error"], id="a topic overwritten"),
        pytest.param(dict.fromkeys(TOPICS[:1]), ["error"], id="a topic deleted"),
        pytest.param(dict.fromkeys(TOPICS, "# Title\n"), ["error"] * 4, id="four topics emptied"),
    ],
)
def test_other_memory(repo, files, expected):
    repo.commit(OTHER_MEMORY)
    repo.stage(files)
    found = repo.findings("check", "--rule", "file-wiped", "--rule", "topic-overwritten")
    assert [severity for _, severity, *_ in found] == expected
    assert repo.nightkeep("backup").code == (1 if "error" in expected else 0)
    repo.nightkeep("restore", "--from", "HEAD" if "error" in expected else "HEAD~1")
    assert all(fact in repo.read(path) for path in files if expected for fact in FACTS[:8])


@pytest.mark.parametrize(
    ("old", "new", "is_found"),
    [
        (INVOICES, INVOICES.replace("invoice 44", "invoice 97"), True),
        ("- 09:00 fed the cat\n- 10:00 fed the cat\n", "- 12:00 fed the cat\n- 13:00 fed the cat\n", True),
        ("- Paid invoice 441, 30 euros.\n", "- Paid invoice 441, 35 euros.\n", False),
    ],
)
def test_a_short_log_of_other_events_is_no_correction(repo, old, new, is_found):
    repo.commit({"memory/2026-03-02.md": old})
    repo.stage({"memory/2026-03-02.md": new})
    assert [finding[0] for finding in repo.findings("check")] == (["note-overwritten"] if is_found else [])


@pytest.mark.parametrize(
    "kept", ["", "```sh\ngit pull\nmake ship\n```\n"], ids=["written afresh", "with code"]
)
def test_what_a_fix_moves_out_of_a_long_note_is_no_accident(repo, kept):
    old = kept + bullets(FACTS[:6])
    repo.commit({"MEMORY.md": "- A.\n", NOTE: old})
    repo.stage(
        {NOTE: (old if kept else "") + "".join(f"- Crate {n} went to stall {n * 7}.\n" for n in range(70))}
    )
    assert repo.nightkeep("check", "--fix").gave(0, "Fixed")
