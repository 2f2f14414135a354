"""The plugin as `init` writes it, called as Hermes calls it."""

import runpy
import shutil
import sys
from types import SimpleNamespace

import pytest

from nightkeep.cli.hermes import _entries_after
from support import FACTS, TOKEN, Sandbox

MEMORY, USER = "memories/MEMORY.md", "memories/USER.md"
CONFIG = "# The owner's own.\nmodel: small\n"


def entries(texts):
    return "\n§\n".join(texts)


def add(text):
    return {"action": "add", "content": text}


def remove(text):
    return {"action": "remove", "old_text": text}


def replace(old, new):
    return {"action": "replace", "old_text": old, "content": new}


@pytest.fixture
def hermes(home, monkeypatch):
    box = Sandbox(home / ".hermes")
    box.write({MEMORY: entries(FACTS[:10]), USER: entries(FACTS[10:18]), "config.yaml": CONFIG})
    assert box.nightkeep("init", "--git-init", "--agent", "hermes").gave(0, "-p default plugins enable")
    monkeypatch.setitem(sys.modules, "hermes_constants", SimpleNamespace(get_hermes_home=lambda: box.path))
    monkeypatch.chdir(box.path)
    hooks = {}
    plugin = runpy.run_path(str(box.path / "plugins/nightkeep/__init__.py"))
    plugin["register"](SimpleNamespace(register_hook=hooks.__setitem__))
    box.refusal = lambda tool, **args: (hooks["pre_tool_call"](tool_name=tool, args=args) or {}).get(
        "message"
    )
    box.end_turn = hooks["on_session_end"]
    return box


@pytest.mark.parametrize(
    ("args", "after"),
    [
        (add(" rye "), ["oat milk", "oat bran", "rye"]),
        (add("oat milk"), ["oat milk", "oat bran"]),
        (replace("milk", "rye"), ["rye", "oat bran"]),
        ({**remove(" bran "), "target": None, "operations": []}, ["oat milk"]),
        ({**add("spelt"), "operations": [add("rye"), remove("milk"), remove("oat")]}, ["rye"]),
        ({"operations": [replace("milk", "oat bran"), remove("oat")]}, ["oat bran"]),
        ({"operations": [remove("milk"), remove("rye")]}, None),
        ({"operations": "[]"}, None),
        ({**add("rye"), "target": "soul"}, None),
        (remove("oat"), None),
        (remove(""), None),
        (replace("milk", " "), None),
    ],
)
def test_what_the_memory_tool_makes_of_the_entries(args, after):
    assert _entries_after(["oat milk", "oat bran"], args) == after


def test_the_memory_tool_is_checked(hermes):
    assert not hermes.refusal("memory", **add(FACTS[19]))
    assert not hermes.refusal("memory", **remove("no such entry"))
    assert not hermes.refusal("memory", operations=[remove("Ravi"), remove("Odile"), add(FACTS[19])])
    refusal = hermes.refusal("memory", target="user", **add(f"The token is {TOKEN}"))
    assert "USER.md" in refusal and TOKEN not in refusal
    assert "To make room" in hermes.refusal("memory", operations=[*map(remove, FACTS[:8])])
    assert "To make room" in hermes.refusal("memory", target="user", operations=[*map(remove, FACTS[10:17])])


def test_one_entry_may_always_go_unless_it_is_the_last_or_edits_are_refused(hermes):
    hermes.commit({MEMORY: entries([" ".join(FACTS[:9]), FACTS[9]]), USER: " ".join(FACTS[10:])})
    assert not hermes.refusal("memory", **remove("Odile"))
    assert hermes.refusal("memory", **replace("Odile", TOKEN))
    assert hermes.refusal("memory", target="user", **remove("Ines"))
    hermes.commit({".nightkeep.yaml": "agent: hermes\nedits: refuse\n"})
    assert "Only add entries" in hermes.refusal("memory", **remove("Sourdough"))


def test_the_file_tools_are_checked(hermes, home):
    (home / "link").symlink_to(hermes.path / MEMORY)
    for path in (MEMORY, f"~/.hermes/{USER}", "../link"):
        assert "wipe" in hermes.refusal("write_file", path=path, content="Hello.")
    assert not hermes.refusal("patch", path=MEMORY, old_string="200", new_string="300")
    assert "secret" in hermes.refusal("patch", path=MEMORY, old_string="200", new_string=TOKEN)
    assert "exact" in hermes.refusal("patch", path=MEMORY, old_string="Odile  approves", new_string="")
    for header in (f"Delete File: {USER}", f"Move File: notes.txt -> {MEMORY}"):
        assert "exact" in hermes.refusal("patch", mode="patch", patch=f"*** {header}\n")


@pytest.mark.parametrize("broken", [".git", "plugins/nightkeep/command.json"])
def test_a_check_that_cannot_run_lets_only_an_addition_through(hermes, broken, capsys):
    shutil.move(hermes.path / broken, hermes.path / "aside")
    assert not hermes.refusal("terminal", command="ls")
    assert not hermes.refusal("write_file", path="skills/bake/SKILL.md", content="")
    assert not capsys.readouterr().err
    assert not hermes.refusal("memory", **add(FACTS[19]))
    assert "could not check" in capsys.readouterr().err
    assert hermes.refusal("memory", **remove("Ravi"))
    assert hermes.refusal("memory", **add(FACTS[19]), operations=[remove("Ravi")])
    assert hermes.refusal("write_file", path=MEMORY, content="")
    hermes.end_turn()
    assert "could not back up" in capsys.readouterr().err


def test_a_turn_ends_in_a_commit_and_a_held_wipe_does_not_stop_the_saving(hermes, capsys):
    hermes.write({MEMORY: entries([*FACTS[:3], FACTS[19]])})
    hermes.end_turn(completed=True)
    assert "nightkeep needs you" in capsys.readouterr().err
    assert all(fact in hermes.git("show", f"HEAD:{MEMORY}") for fact in (FACTS[8], FACTS[19]))
    assert not hermes.refusal("memory", operations=[remove("Odile"), add(FACTS[18])])
    hermes.end_turn()
    assert not capsys.readouterr().err


def test_consent_is_the_owners_and_each_profile_needs_it(hermes):
    assert hermes.read("config.yaml") == CONFIG
    assert "plugin is not enabled" in hermes.nightkeep("status").out
    hermes.write({"config.yaml": "plugins:\n  enabled: [nightkeep]\n"})
    assert "plugin" not in hermes.nightkeep("status").out
    hermes.write({f"profiles/shop/{MEMORY}": entries(FACTS[:2])})
    assert "plugin is missing" in hermes.nightkeep("status").out
    said = hermes.nightkeep("init", "--agent", "hermes").out
    assert "-p shop plugins enable" in said and "-p default" not in said
    assert hermes.nightkeep("uninstall").gave(0, "Removed the Hermes plugin")
    assert not list(hermes.path.glob("**/plugins/nightkeep"))
    assert not hermes.refusal("write_file", path=MEMORY, content="")


def test_another_repository_leaves_the_home_alone(hermes, repo):
    repo.commit({MEMORY: entries(FACTS)})
    assert "no plugin was written" in repo.nightkeep("init", "--agent", "hermes").out
    repo.nightkeep("uninstall")
    assert (hermes.path / "plugins/nightkeep").exists()
