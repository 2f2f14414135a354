"""A fact goes under the heading where it belongs, if that is clear."""

import pytest
from openclaw_fixture import OpenClaw
from review_support import (
    DREAMS,
    FACTS,
    assert_clean,
    assert_guard_passes,
    commit_of,
    day,
    dream,
    dreamt,
    marked,
    note,
    succeed,
    use_driver,
)

OURS = "## Kept from daily notes"
REST = "## Shop\n\n- Rye sells best.\n"
MARTA = "## Marta (accounts)\n\n- Works from Porto.\n  - On weekdays.\n"
MEMORY = f"# Memory\n\n{MARTA}\n{REST}"


def placed(name):
    return f"# Memory\n\n{MARTA}- {FACTS[0]} <!-- nightkeep:{name} -->\n\n{REST}"


@pytest.mark.parametrize(
    ("section", "config"),
    [
        ("## Invoices\n\n- Due in thirty days.\n", ""),
        ("## Marta's van\n\n- It is blue.\n", ""),
        (f"{MARTA}\n## Marta\n\n- Has a dog.\n", ""),
        ("## Marta\n\nWorks from Porto.\n", ""),
        ("## Marta\n\n1. Call her.\n", ""),
        ("## Marta\n\n- [ ] Call her.\n", ""),
        ("## Marta\n\n### Pets\n\n- Has a dog.\n", ""),
        ("## Marta (2026-03-04)\n\n- Works from Porto.\n", ""),
        ("## Marta\n\n- 2026-03-04: called.\n- 2026-03-05: wrote.\n", ""),
        ("## Current status\n\n### Marta\n\n- On leave.\n", ""),
        (MARTA, "position: end\n"),
    ],
)
def test_when_it_is_unclear_the_fact_goes_under_our_heading(repo, section, config):
    dreamt(repo, 1, f"# Memory\n\n{section}\n{REST}", {".nightkeep.yaml": config})
    assert f"{OURS}\n\n- {FACTS[0]}" in repo.git("show", f"{DREAMS}:MEMORY.md")


@pytest.mark.parametrize(("label", "is_placed"), [("Preference", True), ("Preference survey", False)])
def test_a_label_must_be_the_whole_heading(repo, label, is_placed):
    repo.commit(
        {"MEMORY.md": f"# Memory\n\n## Preferences\n\n- Tea.\n\n{REST}", **note([f"{label}: {FACTS[2]}"])}
    )
    succeed(repo, "propose", f"memory/{day(1)}.md:5")
    assert (f"- Tea.\n- {label}" in repo.git("show", f"{DREAMS}:MEMORY.md")) == is_placed


def test_it_joins_the_list_and_can_be_undone_beside_the_agent_s_own_lines(repo):
    [name] = dreamt(repo, 1, MEMORY)
    repo.commit({"other.txt": "x"})
    assert (dream(repo), repo.git("show", f"{DREAMS}:MEMORY.md") + "\n") == ({}, placed(name))
    repo.append("MEMORY.md", "- Uncommitted.\n")
    succeed(repo, "accept", name)
    assert repo.git("show", "HEAD:MEMORY.md") + "\n" == placed(name)
    succeed(repo, "undo", name)
    assert repo.read("MEMORY.md") == f"{MEMORY}- Uncommitted.\n"
    assert_guard_passes(repo)


def test_the_driver_merges_it_with_an_append_to_the_same_list(repo):
    [name] = dreamt(repo, 1, MEMORY)
    use_driver(repo)
    repo.commit({"MEMORY.md": MEMORY.replace(MARTA, f"{MARTA}- Has a dog.\n")})
    repo.git("merge", "--no-edit", DREAMS)
    assert marked(repo.read("MEMORY.md").partition("## Shop")[0]) == [name]
    assert_guard_passes(repo)


def test_a_hand_over_names_each_place(repo):
    agent = OpenClaw(repo.path)
    agent.agent_writes("MEMORY.md", MEMORY)
    names = dreamt(repo, 2, memory=None)
    result = repo.git("show", f"{DREAMS}:MEMORY.md") + "\n"
    outcome = repo.nightkeep("accept", "--all")
    assert outcome.gave(1, 'right under "## Marta (accounts)"') and OURS in outcome.out
    agent.agent_writes("MEMORY.md", result)
    succeed(repo, "backup")
    assert all(commit_of(repo, name, "HEAD") for name in names) and agent.loads()
    assert_clean(repo)
