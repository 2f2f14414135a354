import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import RESIDUE

NOTE = "memory/2026-03-02.md"


def lines(count):
    return "".join(f"- Shelf {number} was restocked.\n" for number in range(count))


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        pytest.param(None, lines(50), False, id="at the limit"),
        pytest.param(None, lines(51).rstrip(), False, id="as wc counts"),
        pytest.param(None, lines(49) + "a\u2028b\x0cc\rd\n", False, id="only line feeds count"),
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
    assert repo.nightkeep("check").code == 0


def test_a_dream_report_renamed_to_a_note_is_judged_afresh(repo):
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
    expected = [("note-overwritten", "warning", NOTE, 1)] if is_lost else []
    assert repo.findings("check", "--rule", "note-overwritten") == expected


@pytest.mark.parametrize(("count", "severity"), [(3, "warning"), (4, "error")])
def test_many_lost_notes_are_an_error(repo, count, severity):
    notes = [f"memory/2026-03-0{day}.md" for day in range(1, count + 1)]
    repo.commit(dict.fromkeys(notes, DAY))
    repo.stage(dict.fromkeys(notes))
    assert [finding[1] for finding in repo.findings("check")] == [severity] * count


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
    assert repo.nightkeep("check").code == code
