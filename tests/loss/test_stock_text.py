"""The templates here are invented: no sentence of a real one belongs in this project."""

import re
import runpy
import sys

import pytest

from nightkeep.delta import information
from nightkeep.delta.information import is_stock_text
from nightkeep.delta.statements import statements
from nightkeep.markdown.document import Document
from support import FACTS, PROJECT

RELEASES = {
    "a/docs/templates/USER.md": "# Person\n\n- **Shoe size:** _(ask them)_\n\nJot down\ntheir likes.\n",
    "a/docs/templates/prompt.md": "Summarise the chat.\n",
    "a/docs/USER.md": "A page of the manual.\n",
    "b/hermes_cli/default_soul.py": '"""A docstring."""\nSOUL = ("You are " "a lamp.")\nraise SystemExit\n',
    "c/nanobot/cli/commands.py": 'def _create_workspace_templates():\n    f("Done", "# Soul\\n\\nHum.")\n',
}


@pytest.fixture
def rebuilt(repo, tmp_path, monkeypatch):
    repo.write(RELEASES)
    monkeypatch.setattr(information, "STOCK_HASHES", tmp_path / "hashes.txt")
    monkeypatch.setattr(sys, "argv", ["stock_text.py", str(repo.path)])
    runpy.run_path(str(PROJECT / "benchmarks/stock_text.py"), run_name="__main__")
    information._stock_hashes.cache_clear()
    yield
    information._stock_hashes.cache_clear()


@pytest.mark.parametrize(
    ("text", "is_stock"),
    [
        ("- **Shoe size:** 41", False),
        ("Jot down their likes. Odile likes rye.", False),
        ("Summarise the chat.", False),
        ("A page of the manual.", False),
        ("A docstring.", False),
        ("Done", False),
        ("## Person", True),
        ("* Shoe size: *(ask them)*", True),
        ("Jot down their likes.", True),
        ("You are a lamp.", True),
        ("Hum.", True),
    ],
)
def test_only_unchanged_words_of_a_template_are_stock(rebuilt, text, is_stock):
    [item] = statements(Document(text.encode()))
    assert is_stock_text(item.words) == is_stock


def test_what_is_shipped_is_hashes_alone():
    assert re.fullmatch(r"(?:[0-9a-f]{12}\n){1000,}", information.STOCK_HASHES.read_text())
    assert is_stock_text("Memory")
    assert not any(map(is_stock_text, [*FACTS, "", "caf\udce9"]))
