import re

import pytest

from nightkeep.git.local import forget_stored_text
from nightkeep.workspace.config import rule_names

NOTE = "memory/2026-03-02.md"
CACHE = ".git/nightkeep/caches/lint"
SECRET = [("secret", "error", "MEMORY.md", 1)]


@pytest.fixture
def linted(repo):
    repo.commit({"MEMORY.md": "- The wifi password is Plum4471.\n", NOTE: "- Fed the cat at noon.\n"})
    assert repo.findings("lint") == SECRET
    return repo


def test_a_second_run_finds_the_same_and_leaves_the_cache_alone(linted):
    written = (linted.path / CACHE).stat().st_mtime_ns
    assert linted.findings("lint", NOTE) == []
    assert linted.findings("lint") == SECRET
    assert (linted.path / CACHE).stat().st_mtime_ns == written


def test_a_pass_that_depends_on_other_files_is_not_remembered(linted):
    line = "- Nightly backup finished, 41 files copied.\n"
    linted.commit({NOTE: line})
    assert linted.findings("lint", NOTE) == []
    linted.write({f"memory/2026-02-2{day}.md": line for day in range(3)})
    assert linted.findings("lint", NOTE) == [("repeated-status", "warning", NOTE, 1)]


def test_it_holds_no_text_and_can_be_forgotten(linted):
    assert {word for word in re.findall(r"[\w-]+", linted.read(CACHE)) if len(word) < 32} <= set(rule_names())
    forget_stored_text(linted.open())
    assert not (linted.path / CACHE).exists()


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({NOTE: "- Fed the cat at noon.\n- a\u200bb\n"}, "hidden-text"),
        ({".nightkeep.yaml": "max_line_chars: 9\n"}, "line-too-long"),
    ],
)
def test_new_content_or_settings_are_checked_afresh(linted, change, rule):
    linted.write(change)
    assert (rule, NOTE) in [(finding[0], finding[2]) for finding in linted.findings("lint")]


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:50], lambda text: b"\xff\0", lambda text: text.replace("not-utf8", "secret")],
)
def test_a_damaged_cache_changes_nothing(linted, damage):
    linted.write({CACHE: damage(linted.read(CACHE))})
    assert linted.findings("lint") == SECRET


def test_a_cache_that_cannot_be_written_changes_nothing(linted):
    forget_stored_text(linted.open())
    linted.write({".git/nightkeep/caches": "in the way, even of root"})
    assert linted.findings("lint") == SECRET
