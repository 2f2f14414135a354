import pytest

from support import Sandbox

NOTE = "memory/2026-03-01.md"


@pytest.mark.parametrize(
    ("span", "shown"),
    [("", "a\nb\nc\n"), (":2", "b\n"), (":2-3", "b\nc\n"), (":2-", "b\nc\n"), (":3-99", "c\n")],
)
def test_get_prints_the_lines_asked_for(repo, span, shown):
    repo.write({NOTE: "\ufeffa\r\nb\r\nc"})
    assert repo.nightkeep("get", NOTE + span) == (0, shown, "")


def test_get_as_json(repo):
    repo.write({NOTE: "a\n\tb\x1b\nc\n", "MEMORY.md": ""})
    outcome = repo.nightkeep("get", "--format", "json", f"{NOTE}:2-9")
    assert outcome.json == {"path": NOTE, "line": 2, "end": 3, "text": "\tb\x1b\nc"}
    assert repo.nightkeep("get", f"{NOTE}:2").out == "    b\\x1b\n"
    assert repo.nightkeep("get", "MEMORY.md") == (0, "", "")


def test_a_path_is_from_the_current_folder_or_else_from_the_root(repo):
    repo.write({"MEMORY.md": "root\n", "agents/a/MEMORY.md": "own\n"})
    inside = Sandbox(repo.path / "agents/a")
    for typed in ("MEMORY.md", "agents/a/MEMORY.md", str(inside.path / "MEMORY.md")):
        assert inside.nightkeep("get", typed).out == "own\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([f"{NOTE}:0"], "not a range"),
        ([f"{NOTE}:3-2"], "not a range"),
        ([f"{NOTE}:9"], "has only 1 line"),
        ([f"{NOTE}:a-b"], "not a memory file"),
        ([".env"], "not a memory file"),
        (["memory/../.git/config"], "not a memory file"),
        (["../MEMORY.md"], "not a memory file"),
        (["memory/.dreams/session-corpus/2026-03-01.txt"], "not a memory file"),
        (["memory/2026-03-02.md"], "there is no memory/2026-03-02.md"),
        (["--at", "HEAD", "MEMORY.md"], "there is no MEMORY.md at HEAD"),
    ],
)
def test_get_says_what_is_wrong(repo, arguments, cause):
    repo.commit({NOTE: "a\n", ".env": "x\n", "memory/.dreams/session-corpus/2026-03-01.txt": "x\n"})
    repo.write({"../MEMORY.md": "outside\n"})
    outcome = repo.nightkeep("get", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
