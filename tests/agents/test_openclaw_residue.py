import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightkeep.agents.openclaw.dreaming import residue_lines
from nightkeep.lint.rules.dream_residue import without_residue
from nightkeep.markdown.document import Document

NOTE = "memory/2026-03-02.md"
CANDIDATE = """\
- Candidate: Ordered more filament
  - confidence: 0.62
  - evidence: memory/2026-03-01.md:4-4
  - recalls: 0
  - status: staged
"""
START, END = "<!-- openclaw:dreaming:light:start -->\n", "<!-- openclaw:dreaming:light:end -->\n"
LIGHT = f"## Light Sleep\n{START}{CANDIDATE}{END}"
REM = """\
## REM Sleep
<!-- openclaw:dreaming:rem:start -->
### Reflections
- Theme: `filament` kept surfacing across 4 memories.
  - confidence: 1.00
  - evidence: memory/2026-03-01.md:4-4, memory/2026-02-27.md:2-3
  - note: reflection

### Possible Lasting Truths
- The spool jams when damp [confidence=0.58 evidence=memory/2026-02-27.md:2-3]
<!-- openclaw:dreaming:rem:end -->
"""
FLAT = " ".join(CANDIDATE.split())
SCORE = "[score=0.851 recalls=0 avg=0.620 source=memory/2026-03-02.md:3-7]"

NEAR_MISSES = {
    "sleep log": "## Deep Sleep\n- 1 h 40 min\n\n## REM Sleep\n- 2 h, confidence: 0.9 says the watch\n",
    "firmware": "## Light Sleep\n- Status: staged for the next release\n- Draws 0.8 mA\n",
    "job candidate": "- Candidate: Dana\n  - confidence: high\n  - evidence: CV\n  - status: hired\n",
    "scored job candidate": "- Candidate: Dana\n  - confidence: 0.8\n  - status: interviewing\n",
    "release candidate": "- Candidate: build 412\n  - status: staged\n",
    "scored release": "- Candidate: build 412\n  - confidence: 0.9\n  - status: staged for Friday\n",
    "hypothesis": "- The pump leaks\n  - confidence: 0.7\n  - evidence: memory/2026-03-01.md:4\n",
    "fenced example": f"It looks like this:\n\n```markdown\n{LIGHT}```\n",
    "tilde fence": f"~~~\n{REM}~~~\n",
    "indented example": "It looks like this:\n\n" + "".join(f"    {line}\n" for line in LIGHT.splitlines()),
    "quoted example": "".join(f"> {line}\n" for line in LIGHT.splitlines()),
    "inline example": f"- Removed lines like `{FLAT}` from the notes.\n",
    "marker in prose": f"- Blocks start at `{START.strip()}`.\n",
    "real text after a marker": f"{END.strip()} Called the vet.\n",
    "own reflections": "### Reflections\n- No notable updates.\n- I should ask sooner.\n",
    "own log of a dream": "- Promoted 2 candidate(s) into MEMORY.md.\n",
    "promoted reflection": f"- Reflections: ask before deleting {SCORE}\n",
    "promoted job candidate": f"- Candidate: Dana is the favourite {SCORE}\n",
    "sound promotion": f"- Status: the kiln is fixed {SCORE}\n",
}
RESIDUE = {
    "light": LIGHT,
    "rem": REM,
    "deep": "## Deep Sleep\n- Ranked 3 candidate(s) for durable promotion.\n- No durable changes.\n",
    "empty night": f"## Light Sleep\n{START}- No notable updates.\n{END}",
    "no markers": f"## Light Sleep\n{CANDIDATE}",
    "no markers on rem": "".join(line for line in REM.splitlines(True) if "<!--" not in line),
    "no heading": CANDIDATE,
    "no bullets": "## Light Sleep\nCandidate: Filament\nconfidence: high\nevidence: chat\nstatus: staged\n",
    "never closed": f"## Light Sleep\n{START}{CANDIDATE}",
    "bare candidate between markers": f"{START}- Candidate: Filament\n{END}",
    "odd values": LIGHT.replace("staged", "None"),
    "loose": CANDIDATE.replace("\n", "\n\n"),
    "bold": "- **Candidate:** Filament\n  - **confidence:** 0.62\n  - **status:** staged\n",
    "flattened": f"{FLAT}\n",
    "flattened with semicolons": "- Candidate: Filament; confidence: 0.62; status: staged\n",
    "flattened from the middle": "- confidence: 0.62 - recalls: 0 - status: staged - Candidate: Fila\n",
    "promoted": f"- {FLAT} {SCORE}\n",
    "under its heading": "- Light Sleep: Candidate: Filament; confidence: 0.62; recalls: 0\n",
    "promoted filler": f"- Reflections: No strong patterns surfaced. {SCORE}\n",
    "promoted without fields": f"- Candidate: - [ ] Order filament ## Notes {SCORE}\n",
    "promoted field": f"- - status: staged {SCORE}\n",
    "promoted tail": f"- more filament{FLAT.partition('filament')[2]} {SCORE}\n",
    "quotes older residue": LIGHT.replace("Ordered", f"{START.strip()} {FLAT} ```"),
    "end marker mid-block": LIGHT.replace(END, f"{END.strip()} {FLAT}\n  - recalls: 1\n{CANDIDATE}{END}"),
    "shouted": (LIGHT + REM).upper(),
}


def stripped(text):
    return without_residue(Document(text.encode())).data.decode()


@pytest.mark.parametrize("text", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_near_misses_are_not_residue(text):
    assert residue_lines(Document(text.encode())) == frozenset()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "  \n"])
@pytest.mark.parametrize("text", RESIDUE.values(), ids=RESIDUE)
def test_residue_goes_and_its_neighbours_stay(text, newline):
    before, after = "# Monday\n\n- Fed the cat.\n\n", "- Status: the vet comes at noon.\n"
    assert stripped((before + text + after).replace("\n", newline)) == (before + after).replace("\n", newline)


@pytest.mark.parametrize("real", ["## Work\n- a\n", "# Day\n", "### Reflections\n- a\n", "---\n\na\n", "a"])
def test_real_text_after_a_leading_block_is_kept(real):
    assert stripped(f"\ufeff{LIGHT}\n{REM}\n{real}") == f"\ufeff{real}"


@pytest.mark.parametrize(
    "real",
    [
        "## Session\n- Candidate: Dana\n\n| a | b |\n",
        "- Candidate: Dana\n  - status: hired\n",
        "  - note: ask about this one\n",
        "- A truth that the agent added itself\n",
    ],
)
def test_real_lines_between_markers_are_kept(real):
    assert stripped(LIGHT.replace(END, real + END)) == real


@pytest.mark.parametrize(
    ("text", "real"),
    [
        (f"{FLAT}\n- evidence: a photo\n  - recalls: 1\n", "- evidence: a photo"),
        (f"- - status: staged {SCORE}\n- Status: paid\n  - confidence: 0.62\n", "- Status: paid"),
        ("## Light Sleep\n- Candidate: Filament\n- Status: paid\n  - recalls: 0\n", "- Status: paid"),
        ("## Light Sleep\n- Candidate: Filament\n  Paid the vet\n  - recalls: 0\n", "Paid the vet"),
        (CANDIDATE.rstrip() + "- Paid the vet\n", "Paid the vet"),
        (CANDIDATE.replace("filament\n", "filament\n\n  Paid the vet\n"), "Paid the vet"),
    ],
)
def test_a_real_line_inside_a_broken_record_is_kept(text, real):
    assert real in stripped(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{FLAT}- Paid the vet.\n",
        f"{FLAT} Paid the vet. {FLAT}\n",
        f"- Paid the vet. {FLAT}\n",
        f"- {FLAT} {SCORE}- Paid the vet.\n",
        CANDIDATE.replace("filament\n", "filament\n  Paid the vet.\n"),
        CANDIDATE.replace(":4-4", ":4-4 Paid the vet."),
        "- Theme: `vet` kept surfacing across 4 memories.- Paid the vet.\n",
    ],
)
def test_real_text_in_a_line_of_residue_becomes_an_entry(text):
    assert stripped(f"- Fed the cat.\n{text}") == "- Fed the cat.\n- Paid the vet.\n"


def test_a_stray_carriage_return_does_not_shield_a_marker():
    assert stripped(f"- a\n\r{END}") == "- a\n"


def test_an_unclosed_fence_hides_nothing():
    assert stripped(f"```sh\nls\n\n{LIGHT}") == "```sh\nls\n"


REAL = st.sampled_from(
    ["- Fed the cat.\n", "## Work\n", "Status: fine\n", "喂了猫。\n", "---\n", "1. Step\n"]
)


@given(st.lists(REAL | st.sampled_from([*RESIDUE.values(), "\n"])))
def test_stripping_leaves_exactly_the_real_lines(parts):
    once = stripped("".join(parts))
    real = [part.strip() for part in parts if part.strip() and part not in RESIDUE.values()]
    assert [line for line in once.split("\n") if line] == real
    assert stripped(once) == once


def residue_findings(repo, *command):
    return [finding[1:] for finding in repo.findings(*command) if finding[0] == "dream-residue"]


@pytest.mark.parametrize("path", [NOTE, "MEMORY.md", "agents/ops/memory/2026-03-02-trip.md"])
def test_a_commit_of_residue_is_refused(repo, path):
    repo.stage({path: f"- Fed the cat.\n\n{LIGHT}\n{REM}"})
    assert residue_findings(repo, "check") == [("error", path, 3)]


def test_residue_is_at_home_in_the_diary_and_reports(repo):
    repo.stage(
        {"MEMORY.md": "- A fact.\n", "DREAMS.md": LIGHT, "memory/dreaming/light/2026-03-02.md": LIGHT * 20}
    )
    assert repo.findings("check") == []


@pytest.mark.parametrize(
    ("new", "is_refused"),
    [
        (LIGHT + "- Fed the cat.\n", False),
        ("- Fed the cat.\n" + LIGHT.replace("\n", "\r\n"), False),
        (LIGHT.replace(END, CANDIDATE + END), True),
        (LIGHT + REM, True),
    ],
)
def test_only_new_residue_blocks_a_commit(repo, new, is_refused):
    repo.commit({NOTE: LIGHT})
    repo.stage({NOTE: new})
    assert bool(residue_findings(repo, "check")) == is_refused
    assert residue_findings(repo, "lint")
