import pytest

from nightkeep.lint import files
from nightkeep.lint.cache import CONTENT_RULES, forget_cache
from nightkeep.workspace.config import rule_names

NOTE = "memory/2026-03-02.md"
CACHE = ".git/nightkeep/lint/clean"
SECRET = [("secret", "error", "MEMORY.md", 1)]


@pytest.fixture
def linted(repo):
    repo.commit({"MEMORY.md": "- The wifi password is Plum4471.\n", NOTE: "- Fed the cat at noon.\n"})
    assert repo.findings("lint") == SECRET
    return repo


def test_only_rules_that_found_something_are_run_again(linted, monkeypatch):
    assert linted.findings("lint", NOTE) == []
    ran, problems_in = set(), files.problems_in
    monkeypatch.setattr(
        files, "problems_in", lambda rule, subject: ran.add(rule.name) or problems_in(rule, subject)
    )
    assert linted.findings("lint") == SECRET
    assert ran & CONTENT_RULES == {"secret"}


def test_it_holds_no_text_and_can_be_forgotten(linted):
    assert {word for word in linted.read(CACHE).split() if len(word) != 32} <= set(rule_names())
    forget_cache(linted.open())
    assert not (linted.path / CACHE).exists()


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({NOTE: "- Fed the cat at noon.\n- a\u200bb\n"}, "hidden-text"),
        ({".nightkeep.yaml": "max_line_chars: 9\n"}, "line-too-long"),
    ],
)
def test_new_content_or_settings_are_judged_afresh(linted, change, rule):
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
    forget_cache(linted.open())
    linted.write({".git/nightkeep/lint": "in the way, even of root"})
    assert linted.findings("lint") == SECRET
