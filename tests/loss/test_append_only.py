import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from nightkeep.delta.diff import compare, diff
from nightkeep.delta.statements import statements
from nightkeep.markdown.document import Document
from nightkeep.workspace.config import Settings

MEMORY = """\
# Memory

*Last updated: 2026-03-01*

## People

- Odile approves every order
  over 200 euros.
  - She reads mail at noon.
- 小岚负责周末的咖啡吧。
- The café opens at six.

1. Preheat the deck oven.
2. Feed the starter.

| Supplier | Day |
|---|---|
| Millbrook | Tuesday |

**Till:** by the door
**Safe:** in the cellar

```sh
backup --all
```

## Current status

- Fridge: 3 °C
- Oven: warm
- Van: at the garage
- Waiting for the plumber
- Flour: low

## Later

- Rye sells best on Saturdays.
"""
RYE = "- Rye sells best on Saturdays.\n"
CAFE = "- The café opens at six.\n"


def edited(old, new):
    assert old in MEMORY
    return MEMORY.replace(old, new)


def verdict(repo, new, old=MEMORY, config=None):
    repo.commit({"MEMORY.md": old, **({".nightkeep.yaml": config} if config else {})})
    repo.stage({"MEMORY.md": new})
    return [severity for _, severity, *_ in repo.findings("check", "--rule", "memory-append-only")]


PASSES = {
    "append": MEMORY + "- Spelt is dear.\n",
    "append with echo": MEMORY + "Spelt is dear.\n",
    "separator under the last line": edited("in the cellar\n", "in the cellar\n---\n"),
    "insert": edited(CAFE, "- New.\n" + CAFE),
    "child": edited(CAFE, CAFE + "  - Seven on Sundays.\n"),
    "section in the middle": edited("1. Preheat", "## Routine\n\n1. Preheat"),
    "row": edited("| Millbrook", "| Dairy | Monday |\n| Millbrook"),
    "line in a paragraph": edited("**Safe:**", "**Keys:** on the hook\n**Safe:**"),
    "fenced copy above": edited(CAFE, f"```\n{CAFE}```\n{CAFE}"),
    "comment opener as text": edited(CAFE, "- Markers start with <!-- in HTML.\n" + CAFE) + "<!-- note -->\n",
    "crlf": MEMORY.replace("\n", "\r\n"),
    "bom": "\ufeff" + MEMORY,
    "no final newline": MEMORY.rstrip(),
    "blank lines": MEMORY.replace("\n- ", "\n\n- "),
    "blank line in a table": edited("|---|---|\n", "|---|---|\n\n"),
    "unwrapped": edited("order\n  over", "order over"),
    "wrapped": edited("opens at", "opens\n  at"),
    "wrapped chinese": edited("周末的", "周末\n  的"),
    "decomposed accent": edited("café", "cafe\u0301"),
    "bullets": MEMORY.replace("- ", "* "),
    "list numbers": edited("2. Feed", "1. Feed"),
    "table padding": edited("| Millbrook | Tuesday |", "|Millbrook   |Tuesday|"),
    "trailing spaces": MEMORY.replace(".\n", ".  \n"),
    "status value": edited("3 °C", "5 °C"),
    "status reworded": edited("Waiting for the plumber", "Still waiting for a plumber"),
    "status heading gains a date": edited("## Current status", "## 📊 CURRENT STATUS (2026-03-02)"),
    "status promoted": edited("- Flour: low\n", "") + "- Flour: low\n",
    "stamp": edited("2026-03-01", "2026-03-02 09:00"),
}
WARNINGS = {
    "status swapped for another": edited("Waiting for the plumber", "Repainting the door"),
    "one status entry": edited("- Oven: warm\n", ""),
    "three status entries": edited("- Oven: warm\n- Van: at the garage\n- Waiting for the plumber\n", ""),
}
ERRORS = {
    "removal": edited(CAFE, ""),
    "removal hidden by growth": edited(CAFE, "- A.\n- B.\n- C.\n"),
    "edit": edited("200", "300"),
    "letter case": edited("Odile", "odile"),
    "more words": edited("Saturdays.", "Saturdays. Not any more."),
    "glued on": MEMORY.rstrip() + " - Spelt is dear.\n",
    "struck out": edited("Rye sells best on Saturdays.", "~~Rye sells best on Saturdays.~~"),
    "child": edited("  - She reads mail at noon.\n", ""),
    "wrapped line": edited("  over 200 euros.\n", ""),
    "row": edited("| Millbrook | Tuesday |\n", ""),
    "code": edited("--all", "--none"),
    "heading": edited("## People\n", ""),
    "heading made text": edited("## People", "People"),
    "reordering": edited(CAFE, "") + CAFE,
    "comment": edited(CAFE, f"<!--\n{CAFE}-->\n"),
    "comment opened in an item": edited(CAFE, f"- Old: <!--\n{CAFE}- -->\n"),
    "comment opened under an item": edited(CAFE, f"  <!--\n{CAFE}\n-->\n"),
    "comment never closed": edited(RYE, "<!--\n" + RYE),
    "fence": edited(CAFE, f"```\n{CAFE}```\n"),
    "fence never closed": "~~~\n" + MEMORY,
    "new mutable heading": edited(RYE, "## Current status\n" + RYE),
    "mutable section widened": edited("## Later\n", ""),
    "moved into status": edited(RYE, "").replace("- Flour: low\n", "- Flour: low\n" + RYE),
    "four status entries": edited(
        "- Oven: warm\n- Van: at the garage\n- Waiting for the plumber\n- Flour: low\n", ""
    ),
    "emptied": "",
    "nul byte": "\0",
    "deleted": None,
}


@pytest.mark.parametrize("name", PASSES)
def test_passes(repo, name):
    assert verdict(repo, PASSES[name]) == []


@pytest.mark.parametrize("name", WARNINGS)
def test_warns(repo, name):
    assert verdict(repo, WARNINGS[name]) == ["warning"]


@pytest.mark.parametrize("name", ERRORS)
def test_refuses(repo, name):
    assert verdict(repo, ERRORS[name]) == ["error"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("最后更新：2026-03-01\n", "最后更新：2026-03-02\n", []),
        ("_Última actualización: 1 de marzo_\n", "_Última actualización: 2 de marzo_\n", []),
        ("> Zuletzt aktualisiert: 01.03.2026\n", "> Zuletzt aktualisiert: 02.03.2026\n", []),
        ("---\nupdated: 2026-03-01\n---\n- A.\n", "---\nupdated: 2026-03-02\n---\n- A.\n", []),
        ("```\ncode\n- A.\n", "```\ncode\n```\n- A.\n", []),
        ("- Use <!-- to hide.\n- A.\n", "- Use <!-- to hide.\n- A.\n- Rye --> oven\n", []),
        ("<!--> A.\n\n- B.\n", "- C.\n\n<!--> A.\n\n- B.\n- D. -->\n", []),
        ("\r\r\n---\n- A.\n", "- B.\n- A.\n", []),
        ("> ---\r", "- A.\n\n> ---\r\n", []),
        ("<<<<<<< ours\n- A.\n=======\n- B.\n>>>>>>> theirs\n", "- A.\n- B.\n", []),
        ("People\n------\n- A.\n", "## People\n- A.\n", []),
        ("- Last updated the firewall on day 3.\n", "- Last updated the router on day 3.\n", ["error"]),
        ("- Updated: 2026-03-01 moved the order book to the new server\n", "- A.\n", ["error"]),
        ("## Current status of the boat\n- Afloat\n", "## Current status of the boat\n- Sunk\n", ["error"]),
        ("## Current status\n### Rules\n- A: 1\n", "## Current status\n### Rules\n- A: 2\n", ["error"]),
        ("- Same.\n- Same.\n", "- Same.\n", ["error"]),
        ("[shop]: https://example.com/a\n", "[shop]: https://example.com/b\n", ["error"]),
        ("| a |\n|---|\n| 1 | 2 |\n", "| a |\n|---|\n| 1 | 3 |\n", ["error"]),
        (b"- caf\xe9\n", b"- caf\xe8\n", ["error"]),
    ],
)
def test_near_misses(repo, old, new, expected):
    assert verdict(repo, new, old) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Read _index.md first.", "- Read \\_index.md first."),
        ("- *Never* skip it, __ever__.", "- _Never_ skip it, **ever**."),
        ("- Bold now.", "- **Bold** now."),
        ("- See https://example.invalid/a%20b", "- See <https://example.invalid/a%20b>"),
        ("- Two * three & four", "- Two \\* three &amp; four"),
        ("- **注意：**先备份", "- \\*\\*注意：\\*\\*先备份"),
        ("- *Across two\n  lines* of it", "- _Across two lines_ of it"),
        ("One  \ntwo", "One\\\ntwo"),
        ("## Title ##", "## Title"),
        ("| a |\n|-|\n| x_ |", "| a   |\n| --- |\n| x\\_ |"),
        ("1. A\n2. B\n4. C", "1. A\n1. B\n1. C"),
        ("---\nname: a\ndate: 2026-03-01T09:00:00Z\n---", "---\nname: a\ndate: 2026-03-02T10:00:00Z\n---"),
        ("Last updated: March 3rd, 2026 at 9:15 PM (Europe/Lisbon)", "Last updated: 2026-03-04"),
    ],
)
def test_markup_is_not_meaning(repo, old, new):
    assert verdict(repo, f"{new}\n", f"{old}\n") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Delete *.log weekly.", "- Delete .log weekly."),
        ("- Read _index.md first.", "- Read index.md first."),
        ("- Run `a_b_` now.", "- Run `a*b*` now."),
        ("- Stand 14 at the fair is ours.", ""),
        ("- Updated 3 ovens.", ""),
        ("| In | Out |\n|-|-|\n| rye | |", "| In | Out |\n|-|-|\n| | rye |"),
        ("- Updated 12 marinades", ""),
        ("- Updated 3 junctions on Monday", ""),
        ("- Updated 10.0.12.14", ""),
        ("- Updated 2026-03-01: new locks.", ""),
        ("- Last updated 2026-11-02: the contract renews in March.", ""),
        ("- 最后更新：2026-03-01 换了供应商", ""),
        ("- 14. März: Annas Geburtstag", "- 19. März: Annas Geburtstag"),
        ("14. März: Annas Geburtstag", "März: Annas Geburtstag"),
        ("Termine:\n14. März: Anna", "Termine:\n15. März: Anna"),
        ("1. Mai: Feiertag", "7. Mai: Feiertag"),
        ("2019) The shop opened.", "2021) The shop opened."),
        ("---\nbirthday: 1990-03-01\n---", "---\nbirthday: 1990-03-02\n---"),
    ],
)
def test_what_only_looks_like_markup_or_a_stamp_is_guarded(repo, old, new):
    assert verdict(repo, f"{new}\n\nKept.\n", f"{old}\n\nKept.\n") == ["error"]


def test_facts_in_a_status_section_cannot_be_swapped_for_as_many_others(repo):
    facts = (
        "- Noor is allergic to walnuts.\n- The lease ends in May.\n- Ravi has a key.\n- No Friday deploys.\n"
    )
    others = "- Oven warm\n- Van out\n- Till open\n- Inbox empty\n"
    assert verdict(repo, f"## Current status\n{others}", f"## Current status\n{facts}") == ["error"]


def test_a_status_entry_and_its_children_count_as_one(repo):
    old = "## Current status\n- Van\n  - a\n  - b\n  - c\n  - d\n- Oven\n"
    assert verdict(repo, "## Current status\n- Oven\n", old) == ["warning"]


@pytest.mark.parametrize(("name", "expected"), [("append", []), ("status value", []), ("insert", ["error"])])
def test_position_end(repo, name, expected):
    assert verdict(repo, PASSES[name], config="position: end\n") == expected


def test_configured_mutable_sections(repo):
    old, config = "## Active jobs\n- A: 1\n", "mutable_sections: ['active *']\n"
    assert verdict(repo, old.replace("1", "2"), old, config) == []


def test_a_wipe_lists_the_first_entries_and_a_count(repo):
    verdict(repo, "placeholder\n")
    outcome = repo.nightkeep("check")
    assert outcome.code == 1
    assert "MEMORY.md:1: error[memory-append-only] 10 entries and 4 headings removed" in outcome.out
    assert "  | Odile approves every order over 200 euros." in outcome.out
    assert "… and 7 more" in outcome.out
    assert "nightkeep restore" in outcome.out
    assert "no-verify" not in outcome.out


def test_protect_extends_the_rule(repo):
    files = {"USER.md": "- Likes rye.\n", "memory/people.md": "- Odile.\n", "SOUL.md": "- Calm.\n"}
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "protect: [USER.md, 'memory/p*.md']\n", **files})
    repo.stage(dict.fromkeys(files))
    found = repo.findings("check", "--rule", "memory-append-only")
    assert [path for _, _, path, _ in found] == ["USER.md", "memory/people.md"]


words = st.lists(st.sampled_from(["rye", "oven", "麦", "7", "Odile", "à"]), min_size=1, max_size=4).map(
    " ".join
)
SHAPES = [
    "- {}\n",
    "* {}\n  - child\n",
    "1. {}\n",
    "{}\n",
    "## {}\n",
    "> {}\n",
    "```\n{}\n```\n",
    "| h |\n|---|\n| {} |\n",
]
entries = st.builds(str.format, st.sampled_from(SHAPES), words)
files = st.lists(entries, min_size=1, max_size=25)


def losses(old, new):
    sides = [Document("\n".join(side).encode()) for side in (old, new)]
    found = diff(*sides, Settings().mutable_sections).losses
    # The shortcut for everyday changes must agree with the whole comparison.
    assert found == compare(*(statements(side, Settings().mutable_sections) for side in sides)).losses
    return found


@settings(max_examples=150)
@given(files, st.lists(st.tuples(st.integers(0, 25), entries), max_size=5))
def test_any_insertion_passes(old, insertions):
    new = list(old)
    for index, entry in insertions:
        new.insert(index, entry)
    assert losses(old, new) == []


@settings(max_examples=150)
@given(files, st.data())
def test_any_removal_or_change_fails(old, data):
    index = data.draw(st.integers(0, len(old) - 1))
    changed = [old[index].replace(word, f"{word} not") for word in ("rye", "oven", "麦", "7", "Odile", "à")]
    replacement = data.draw(st.sampled_from(["", *changed]))
    assume(replacement != old[index])
    assert losses(old, [*old[:index], replacement, *old[index + 1 :], "- Something new.\n"])


def test_a_wrapped_line_that_looks_like_a_stamp_is_still_part_of_its_entry(repo):
    repo.commit({"MEMORY.md": "- The price list was updated 2026-03-15\n"})
    repo.stage({"MEMORY.md": "- The price list was\n  updated 2026-03-15\n"})
    assert repo.nightkeep("check").code == 0
    repo.stage({"MEMORY.md": "- The price list was\n  updated 2026-04-01\n"})
    assert "price list" in repo.nightkeep("check").out
