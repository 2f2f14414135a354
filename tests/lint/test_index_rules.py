import pytest
from profiles import TOPIC

INDEX = "- [Glazes](project_glazes.md): how many coats\n"


@pytest.fixture
def indexed(repo):
    repo.commit({"MEMORY.md": INDEX, "project_glazes.md": TOPIC})
    return repo


@pytest.mark.parametrize(
    ("line", "is_dead"),
    [
        ("- [Kiln](kiln.md)", True),
        ("- [Kiln](<the kiln.md#wiring>)", True),
        ("- [Glazes](Project_Glazes.md)", True),
        (
            "- Celadon is thin; [see here](./project_glazes.md#celadon 'Celadon') before mixing a batch.",
            False,
        ),
        ("- [Manual](https://example.com/kiln.md)", False),
        ("- [Code](../../src/README.md)", False),
        ("- Fire as [[kiln]] says.", True),
        ("- [kiln.md](kiln.md)", True),
        ("- The kiln has quirks. Full notes are in: kiln.md", True),
        ("- Firing times are kept in `kiln-log.md`.", True),
        ("- `kiln.md`: wiring", True),
        ("- See README.md and docs/kiln-log.md; the site is built from index.md.", False),
        ("- Name topics by subject, e.g. kiln-log.md.", False),
        ("- Write links as `[Title](file.md)`.", False),
    ],
)
def test_a_dead_link(indexed, line, is_dead):
    indexed.stage({"MEMORY.md": f"{INDEX}{line}\n"})
    expected = [("dead-link", "warning", "MEMORY.md", 2)] if is_dead else []
    assert indexed.findings("check") == indexed.findings("lint") == expected


@pytest.mark.parametrize(
    ("files", "is_unlinked"),
    [
        ({}, True),
        ({"kiln.md": "See kiln.md for the kiln.\n"}, True),
        ({"MEMORY.md": INDEX + "- The kiln is in `kiln.md`.\n"}, False),
        ({"project_glazes.md": TOPIC + "Fire as [[kiln]] says.\n"}, False),
    ],
)
def test_an_unlinked_topic(indexed, files, is_unlinked):
    indexed.stage({"kiln.md": "The kiln is on circuit 4.\n", "README.md": "Memory.\n", **files})
    expected = [("unlinked-topic", "warning", "kiln.md", 1)] if is_unlinked else []
    assert indexed.findings("check") == indexed.findings("lint") == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("---\nname: a\nText.\n", "no closing"),
        ("---\nname: a\ndescription: Rule: never\n---\n", "line 3 is not valid YAML"),
        ("---\nname: a\nname: b\n---\n", "repeats"),
        ("---\nJust words.\n---\n", "key: value"),
        ("\n---\nname: a\n---\n", "first line"),
        ("\ufeff---\r\nname: a\r\nmetadata:\r\n  type: user\r\n---\r\n", None),
        ("---\n---\n", None),
        ("No front matter.\n\n---\n\nname: a\n", None),
    ],
)
def test_front_matter(repo, text, complaint):
    repo.write({"MEMORY.md": INDEX, "project_glazes.md": text})
    messages = [finding["message"] for finding in repo.nightkeep("lint", "--format", "json").json["findings"]]
    assert [complaint in message for message in messages] == ([True] if complaint else [])


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ('description: "Fix for #412"', []),
        ("description: Notes on C#, R&D and https://kiln.example/#cones!", []),
        ("description: >\n  Fix for #412\n  #413 too", []),
        ("description: 'Fix for\n  ticket #412'", []),
        ("# A comment\ntype: project # or user\ndescription: Glazes  # keep it short", []),
        ("# Only a comment", []),
        ("description: Fix for ticket #412 stops the reset", [2]),
        ("description: Start a comment with # in the kiln's script", [2]),
        ("name: #1 glaze\nmetadata:\n  channel: ask in #kiln", [2, 4]),
        ("description: Fix for the timer,\n  see #412", [3]),
        ("description: Fix for ticket\n  #412", [3]),
        ("tags:\n  - cone #6", [3]),
        ("description: &nbsp is not a space", [2]),
        ("description: ! marks a hot shelf", [2]),
    ],
)
def test_a_value_that_yaml_cuts_short(repo, fields, lines):
    repo.write({"MEMORY.md": INDEX, "project_glazes.md": f"---\n{fields}\n---\nCeladon.\n"})
    assert repo.findings("lint") == [
        ("broken-front-matter", "warning", "project_glazes.md", n) for n in lines
    ]


@pytest.mark.parametrize(
    ("line", "is_dead"),
    [
        ("- Days are in memory/YYYY-MM-DD.md, people in memory/<name>.md or memory/people/*.md.", False),
        ("- One file a subject, such as memory/kiln.md.", False),
        ("- Write links as `[[kiln]]`.", False),
        ("```\ncat memory/kiln.md\n```", False),
        ("- See ~/pottery/memory/kiln.md, ../memory/kiln.md and docs/kiln.md.", False),
        ("- The site is built from price-list.md.", False),
        ("- See van.md.", False),
        ("- Fire slowly. <!-- from memory/2026-03-02.md:4 -->", False),
        ("- A copy is in memory/kiln.md.bak.", False),
        ("- See memory/private/wages.md.", False),
        ("- 详见memory/kit/van.md。", False),
        ("- 详见memory/kiln.md。", True),
        ("- Wiring: `memory/kiln.md`", True),
        ("- The van is in memory/van.md.", True),
        ("- For wiring, see kiln.md.", True),
        ("- [Kiln](kiln.md)", True),
    ],
)
def test_a_named_file_beside_daily_notes(repo, line, is_dead):
    files = {"SOUL.md": "", ".gitignore": "memory/private/\n", "memory/kit/van.md": "Diesel.\n"}
    repo.commit({"MEMORY.md": "- The kiln is new.\n", **files})
    repo.stage({"MEMORY.md": f"- The kiln is new.\n{line}\n"})
    expected = [("dead-link", "warning", "MEMORY.md", 2)] if is_dead else []
    assert repo.findings("check") == repo.findings("lint") == expected


def test_other_agents_get_none_of_these(repo):
    repo.write({"MEMORY.md": "- The kiln is new.\n", "SOUL.md": "", "memory/van.md": "---\nname: a\n"})
    assert repo.findings("lint") == []
