import os
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openclaw_fixture import OpenClaw

import nightkeep
from nightkeep.lint import fix
from nightkeep.lint.fix import split_note
from nightkeep.markdown.document import Document
from nightkeep.repair.rewrite import tidied
from nightkeep.workspace.config import Settings

NOTE, COMPANION = "memory/2026-03-02.md", "memory/overflow/2026-03-02.md"
POINTER = f"Earlier entries of this note: [{COMPANION}](overflow/2026-03-02.md)\n"
RESIDUE = "## Light Sleep\n- Candidate: Filament\n  - confidence: 0.62\n  - status: staged\n\n"
PASSWORD = "- The wifi password is Plum4471.\n"
SCORE = " [score=0.812 recalls=0 avg=0.620 source=memory/2026-03-01.md:7-7]\n"


def items(first, last):
    return "".join(f"- Item {number}\n" for number in range(first, last + 1))


def test_a_fix_passes_the_hook_and_a_second_changes_nothing(repo):
    repo.commit({NOTE: f"{RESIDUE}# Monday\n\n## Shop\n{items(1, 60)}"})
    outcome = repo.nightkeep("lint", "--fix")
    assert outcome.code == 0
    assert repo.read(NOTE) == f"# Monday\n\n{POINTER}\n## Shop\n{items(16, 60)}"
    assert repo.read(COMPANION) == f"# Monday\n\n## Shop\n{items(1, 15)}"
    repo.stage()
    assert repo.findings("check") == []
    assert "No note has" in repo.nightkeep("lint", "--fix").out
    assert repo.git("diff") == ""


def test_a_note_that_grows_again_adds_to_its_companion(repo):
    repo.write({NOTE: items(1, 51)})
    repo.nightkeep("lint", "--fix")
    repo.append(NOTE, items(52, 53))
    repo.nightkeep("lint", "--fix")
    assert repo.read(NOTE) == f"{POINTER}\n{items(6, 53)}"
    assert repo.read(COMPANION) == f"{items(1, 3)}\n{items(4, 5)}"


@pytest.mark.parametrize(
    ("companion", "expected"),
    [(items(1, 3), items(1, 3)), ("````sh\nls", f"````sh\nls\n````\n\n{items(1, 3)}")],
    ids=["after an interrupted run", "ending in an open fence"],
)
def test_an_existing_companion_stays_readable(repo, companion, expected):
    repo.write({NOTE: items(1, 51), COMPANION: companion})
    repo.nightkeep("lint", "--fix")
    assert repo.read(COMPANION) == expected


@pytest.mark.parametrize(
    "entry",
    [
        "- Parent\n" + "  - child\n" * 55,
        "```\n" + "# not a heading\n\n\n" * 30 + "```\n",
        "| a |\n|---|\n" + "| b |\n" * 55,
        "Steps:\n\n1. One\n" + "   and more\n" * 55,
    ],
    ids=["list", "code", "table", "lead-in"],
)
def test_an_entry_moves_whole(repo, entry):
    repo.write({NOTE: f"{entry}\nThe end."})
    repo.nightkeep("lint", "--fix")
    assert (repo.read(COMPANION), repo.read(NOTE)) == (entry, f"{POINTER}\nThe end.")


@pytest.mark.parametrize("more", [1, 10, 12, 60])
def test_lines_that_repeat_are_all_kept(repo, more):
    line = "- Gave the cat one tablet.\n"
    repo.write({NOTE: line * 60})
    for _ in range(3):
        repo.nightkeep("lint", "--fix")
        repo.append(NOTE, line * more)
    assert (repo.read(NOTE) + repo.read(COMPANION)).count(line) == 60 + 3 * more


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_run_that_is_killed_between_its_writes_loses_nothing(repo, earlier_runs):
    repo.write({NOTE: items(1, 55)})
    if earlier_runs:
        repo.nightkeep("lint", "--fix")
    repo.append(NOTE, items(56, 60))
    unfixed = repo.read(NOTE)
    repo.nightkeep("lint", "--fix")
    repo.write({NOTE: unfixed + items(61, 62)})
    repo.nightkeep("lint", "--fix")
    kept = [line for line in (repo.read(COMPANION) + repo.read(NOTE)).splitlines(True) if line[0] == "-"]
    assert "".join(dict.fromkeys(kept) if earlier_runs else kept) == items(1, 62)


def test_a_note_in_a_subfolder_links_to_its_companion(repo):
    repo.write({"MEMORY.md": "- A fact.\n", "memory/daily/2026-03-02.md": items(1, 51)})
    repo.nightkeep("lint", "--fix")
    assert repo.read("memory/overflow/daily/2026-03-02.md") == items(1, 3)
    assert "](../overflow/daily/2026-03-02.md)" in repo.read("memory/daily/2026-03-02.md")


@pytest.mark.parametrize(("is_new", "options"), [(True, []), (False, []), (False, ["-a"])])
def test_after_a_fix_the_same_commit_goes_through(repo, is_new, options):
    repo.commit({"MEMORY.md": "- A fact.\n"} | ({} if is_new else {NOTE: items(1, 30)}))
    repo.nightkeep("init")
    repo.commit()
    (repo.write if options else repo.stage)({NOTE: items(1, 60) + RESIDUE})
    assert repo.run("git", "commit", "-m", "Note", *options).code == 1
    repo.nightkeep("lint", "--fix")
    repo.git("commit", "-m", "Note", *options)
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("show", f"HEAD:{COMPANION}") == items(1, 12).strip()


def test_a_note_that_was_not_staged_stays_unstaged(repo):
    repo.commit({NOTE: items(1, 3)})
    repo.append(NOTE, RESIDUE + items(4, 5))
    repo.nightkeep("lint", "--fix")
    assert repo.git("diff", "--cached") == ""


def test_the_api_plans_fixes_and_then_makes_them(repo):
    repo.commit({NOTE: RESIDUE + PASSWORD})
    memory = nightkeep.open(repo.path)
    (planned,) = memory.fix_notes([NOTE], dry_run=True)
    assert (planned.path, planned.state) == (NOTE, "planned")
    assert "Plum4471" not in repr((planned, memory.lint()))
    assert [fix.state for fix in memory.fix_notes()] == ["written"]
    assert [finding.rule for finding in memory.lint().findings] == ["secret"]


def test_a_section_is_not_split_if_the_next_one_is_near(repo):
    repo.write({NOTE: f"## Morning\n{items(1, 20)}\n## Evening\n{items(21, 55)}"})
    repo.nightkeep("lint", "--fix")
    assert repo.read(NOTE) == f"{POINTER}\n## Evening\n{items(21, 55)}"


def test_bom_line_ends_front_matter_and_odd_bytes_are_kept(repo):
    def saved(text):
        return text.replace("\n", "\r\n").encode().replace(b"Item 60", b"caf\xe9\x0c")

    top = "\ufeff---\ntags: shop\n---\n# Monday\n"
    repo.write({NOTE: saved(top + items(1, 60))})
    repo.nightkeep("lint", "--fix")
    assert (repo.path / NOTE).read_bytes() == saved(f"{top}\n{POINTER}\n{items(18, 60)}")


def test_a_note_that_is_long_only_by_blank_lines_needs_no_companion(repo):
    repo.write({NOTE: "One.\n" + "\n" * 60 + "Two.\n"})
    assert "blank lines" in repo.nightkeep("lint", "--fix").out
    assert repo.read(NOTE) == "One.\n\nTwo.\n"


def test_a_note_that_cannot_fit_settles_after_one_run(repo):
    repo.write({NOTE: "# Monday\n\r\n- Old\n" + PASSWORD * 51})
    assert "Fixed" in repo.nightkeep("lint", "--fix").out
    assert "Fixed" not in repo.nightkeep("lint", "--fix").out


def test_a_secret_is_neither_copied_nor_shown(repo):
    repo.commit({NOTE: RESIDUE + PASSWORD + items(1, 60)})
    for options in (["--diff"], ["--diff", "--format", "json"], ["--fix"]):
        shown = repo.nightkeep("lint", *options).text
        assert "password is [secret]" in shown
        assert "Plum4471" not in shown
    assert PASSWORD in repo.read(NOTE)
    repo.stage()
    assert repo.findings("check") == []


def test_diff_shows_the_edit_and_writes_nothing(repo):
    repo.commit({NOTE: f"{RESIDUE}- Fed the cat.\n"})
    outcome = repo.nightkeep("lint", "--fix", "--diff")
    assert outcome.code == 1
    assert "\n-- Candidate: Filament\n" in outcome.out
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "files",
    [
        {"MEMORY.md": RESIDUE + items(1, 60), "DREAMS.md": RESIDUE},
        {NOTE: "# Session: 2026-03-02 09:15:00 UTC\n" + items(1, 60)},
        {
            NOTE: RESIDUE + items(1, 60),
            ".nightkeep.yaml": "rules: {dream-residue: off, note-too-long: off}\n",
        },
        {NOTE: RESIDUE, ".nightkeep.yaml": "protect: [memory/*.md]\n"},
        {NOTE: f"<<<<<<< HEAD\n{RESIDUE}=======\n>>>>>>> main\n"},
        {NOTE: items(1, 60).encode("utf-16")},
        {NOTE: f"{RESIDUE}- Fed the cat.\n".replace("\n", "\r").encode() + b"\0\xff"},
        {NOTE: items(1, 60), ".gitignore": "overflow/\n"},
    ],
    ids=[
        "memory",
        "transcript",
        "rules off",
        "protected",
        "conflict",
        "utf-16",
        "bare cr in binary data",
        "ignored companion",
    ],
)
def test_what_a_fix_leaves_alone(repo, files):
    repo.commit(files)
    assert repo.nightkeep("lint", "--fix").code != 2
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(("link", "target"), [(NOTE, "../MEMORY.md"), ("memory/overflow", "..")])
def test_nothing_is_written_through_a_link(repo, link, target):
    repo.write({"MEMORY.md": items(1, 60), "memory/2026-03-01.md": items(1, 60 if link != NOTE else 1)})
    os.symlink(target, repo.path / link)
    repo.commit()
    assert "Fixed" not in repo.nightkeep("lint", "--fix").out
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [(f"{RESIDUE}- Old\n- New\n", "- Old\n- New\n"), ("- Rewritten\n", "- Rewritten\n")],
)
def test_what_the_agent_writes_meanwhile_is_kept(repo, monkeypatch, meanwhile, expected):
    repo.write({NOTE: f"{RESIDUE}- Old\n"})
    write_file = fix.write_file
    monkeypatch.setattr(
        fix, "write_file", lambda *a, **k: repo.write({NOTE: meanwhile}) or write_file(*a, **k)
    )
    repo.nightkeep("lint", "--fix")
    assert repo.read(NOTE) == expected


def test_a_note_that_openclaw_watches_is_handed_to_the_agent(repo):
    OpenClaw(repo.path).agent_writes(NOTE, RESIDUE + items(1, 60))
    outcome = repo.nightkeep("lint", "--fix")
    assert outcome.code == 1
    assert f"Please edit {COMPANION}" in outcome.out
    assert f"Please edit {NOTE}" in outcome.out
    assert repo.read(NOTE) == RESIDUE + items(1, 60)
    assert not (repo.path / COMPANION).exists()
    forced = repo.nightkeep("lint", "--fix", "--force", "--format", "json")
    assert (forced.code, forced.json["fixes"][0]["state"]) == (0, "written")


def test_untrusted_entries_do_not_move_to_a_file_that_openclaw_would_trust(repo):
    openclaw = OpenClaw(repo.path)
    openclaw.agent_writes(NOTE, RESIDUE)
    repo.append(NOTE, items(1, 59))
    openclaw.agent_appends(NOTE, items(60, 60))
    assert "distrusts" in repo.nightkeep("lint", "--fix").out
    assert repo.read(NOTE) == items(1, 60)


def test_force_alone_is_a_mistake(repo):
    assert "--force goes with --fix" in repo.nightkeep("lint", "--force").err


def test_lint_shows_a_wipe_that_left_no_workspace(repo):
    assert repo.nightkeep("lint").code == 2
    repo.commit({"MEMORY.md": "- A fact.\n"})
    repo.write({"MEMORY.md": None})
    assert repo.findings("lint") == [("memory-append-only", "error", "MEMORY.md", 1)]


LINES = [
    "# Day\n",
    "## Part\n",
    "### Deep\n",
    "- item\n",
    "  - child\n",
    "\n",
    "text\n",
    "```\n",
    "---\n",
    "Steps:\n",
    "| a |\n|---|\n",
]


@given(st.lists(st.sampled_from(LINES), min_size=13, max_size=60))
def test_a_split_fits_and_loses_no_line(lines):
    note, moved = split_note(Document("".join(lines).encode(), NOTE), 12, POINTER.strip())
    assert note.count(b"\n") <= 12
    assert set(
        Counter("".join(lines).splitlines(True)) - Counter((note + moved).decode().splitlines(True))
    ) <= {"\n"}


def test_tidy_drops_copies_and_promoted_residue_with_their_markers():
    fact, marker = "- Invoices go out on the first of the month.\n", "<!-- openclaw-memory-promotion:k -->\n"
    heading = "\n## Promoted From Short-Term Memory (2026-03-0{})\n\n"
    junk = f"{marker}- - Candidate: Filament - confidence: 0.62{SCORE}"
    sound = f"{heading.format(3)}{marker}- The kiln is electric.{SCORE}"
    step = "1. Stop the web server first\n"
    kept = f"# Memory\n\n{fact}{fact.upper()}\n{step}\n## Restore\n{step}"
    messy = (
        f"{kept.replace(fact, fact * 2)}{heading.format(2)}{junk}{marker}{fact.strip()}{SCORE}{sound}{junk}"
    )
    assert tidied(Document(messy.encode()), Settings()).decode() == kept + sound


@pytest.mark.parametrize(
    "form",
    [
        "## Ines\n{0}\n## Ravi\n- Likes rye.\n{0}",
        "{0}\n## Ravi\n{0}",
        "**Ines**\n{0}\n**Ravi**\n{0}",
        "Ines\n{0}\nRavi\n{0}",
        "## Ines\n### Health\n{0}## Ravi\n### Health\n{0}",
        "- Ines\n  {0}- Ravi\n  {0}",
    ],
)
@pytest.mark.parametrize(
    "fact", ["- Is allergic to walnuts.\n", "- Walnuts cause a bad allergic reaction.\n"]
)
def test_tidy_keeps_the_same_words_about_someone_else(form, fact):
    data = form.format(fact).encode()
    assert tidied(Document(data), Settings()) == data


def test_tidy_keeps_the_same_field_of_two_records_in_one_list():
    data = b"- Name: Ines\n- Allergy: walnuts and pecans\n- Name: Ravi\n- Allergy: walnuts and pecans\n"
    assert tidied(Document(data), Settings()) == data


def test_tidy_drops_a_delimited_copy_with_its_delimiter():
    data = "The kiln is on circuit 4.\n§\nNoor has the spare key.\n§\nThe kiln is on circuit 4.".encode()
    assert tidied(Document(data), Settings(agent="hermes")) == data.rpartition("\n§".encode())[0]
