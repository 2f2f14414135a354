"""On a terminal, a long result of `lint` is summed up by rule."""

import pytest
from click.testing import _NamedTextIOWrapper

from support import TOKEN, bullets

NOTES = {f"memory/2026-03-0{day}.md": bullets("abc") for day in range(1, 10)}


@pytest.fixture
def messy(repo, monkeypatch):
    monkeypatch.setenv("LINES", "24")
    repo.commit({".nightkeep.yaml": "max_note_lines: 2\n", "MEMORY.md": f"- {TOKEN}\n- a\u200bb\n", **NOTES})
    return repo


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(_NamedTextIOWrapper, "isatty", lambda stream: stream.name == "<stdout>")


def test_the_summary_starts_with_what_needs_a_person(messy, terminal):
    assert messy.nightkeep("lint")[:2] == (
        1,
        """\
nightkeep checked 10 files in 1 workspace: 10 errors, 1 warning.

Rule                   Level    Findings  Files  The first is at
secret                 error           1      1  MEMORY.md:1
note-too-long          error           9      9  memory/2026-03-01.md:3
hidden-text            warning         1      1  MEMORY.md:2

`nightkeep lint --fix` is the remedy for 9 of them.
`nightkeep lint --rule secret` shows one rule's findings in full.
""",
    )


def test_its_commands_keep_to_the_paths_that_were_named(messy, terminal):
    assert messy.nightkeep("lint", "memory").gave(1, "`nightkeep lint --fix memory` is the remedy")


@pytest.mark.parametrize(
    ("arguments", "shown"), [("--rule note-too-long", 9), ("memory/2026-03-01.md", 1), ("--format json", 9)]
)
def test_one_rule_a_short_result_and_other_formats_are_whole(messy, terminal, arguments, shown):
    assert messy.nightkeep("lint", *arguments.split()).out.count("the limit is 2") == shown


def test_piped_output_is_whole(messy):
    assert messy.nightkeep("lint").out.count("the limit is 2") == 9


def test_the_command_that_clears_most_is_named(repo, terminal, monkeypatch):
    monkeypatch.setenv("LINES", "24")
    facts = "".join(f"- Oven {name} is cleaned on the first Monday.\n" for name in "ABCDEFG")
    repo.commit({"MEMORY.md": facts * 2})
    assert repo.nightkeep("lint", "MEMORY.md").gave(
        0, "`nightkeep rewrite --tidy` is the remedy for 7 of them."
    )
