"""Small edits and wipes, over time and on every agent's layout."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from profiles import LAYOUTS

from support import FACTS, bullets


def back_up(repo, facts):
    repo.write({"MEMORY.md": bullets(facts)})
    return repo.nightkeep("backup")


@pytest.fixture
def eroded(repo):
    """Nearly a quarter has gone, in three small edits."""
    repo.commit({"MEMORY.md": bullets(FACTS)})
    assert [back_up(repo, FACTS[count:]).code for count in (1, 3, 4)] == [0, 0, 0]
    return repo


def test_erosion_is_a_wipe_and_its_remedy_brings_the_week_back(eroded):
    outcome = back_up(eroded, FACTS[6:])
    assert (outcome.code, "of its information gone within a week" in outcome.out) == (1, True)
    eroded.nightkeep(*outcome.out.split("`")[1].split()[1:])
    assert eroded.read("MEMORY.md") == bullets(FACTS)
    assert eroded.nightkeep("backup").code == 0


def test_erosion_does_not_stop_rewording_or_adding(eroded):
    assert back_up(eroded, [*FACTS[4:-1], "Refunds require a till receipt.", "New."]).gave(
        0, "Committed 1 file"
    )


def test_signing_off_starts_the_count_again(eroded):
    eroded.write({"MEMORY.md": bullets(FACTS[6:])})
    assert FACTS[0] in eroded.nightkeep("rewrite", "--yes", "--allow-large", "-m", "Meant").out
    assert back_up(eroded, FACTS[9:]).code == 0


def test_after_seven_days_it_starts_again(eroded, time_machine):
    time_machine.move_to(datetime.now(UTC) + timedelta(8))
    assert back_up(eroded, FACTS[7:]).gave(0, "Committed 1 file")


def test_an_automatic_record_permits_no_later_loss(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    back_up(repo, FACTS[1:])
    back_up(repo, FACTS)
    repo.stage({"MEMORY.md": bullets(FACTS[1:])})
    assert repo.nightkeep("check").gave(1, "error[memory-append-only]")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_no_sequence_loses_an_entry_without_a_record_or_erodes_past_the_cap(repo, layout, seed):
    chance = random.Random(seed)
    start, entries = repo.commit(layout.files(FACTS)), list(FACTS)
    for step in range(8):
        for _ in range(min(len(entries) - 1, chance.choice([0, 1, 2, 3, 7]))):
            entries.pop(chance.randrange(len(entries)))
        place = chance.randrange(len(entries))
        entries.insert(
            chance.randrange(len(entries)), entries.pop(place) + chance.choice(["", f" Seen {step}."])
        )
        entries += [f"Crate {step} left."] * chance.randrange(2)
        repo.write({layout.memory: layout.text(entries)})
        if chance.random() < 0.5:
            assert repo.nightkeep("backup").code in (0, 1)
        else:
            repo.stage()
            if repo.nightkeep("check", "--fix").code == 0 and chance.random() < 0.7:
                repo.commit()
        committed = layout.entries(repo.git("show", f"HEAD:{layout.memory}"))
        assert sum(1 for fact in FACTS if any(entry.startswith(fact) for entry in committed)) >= 15
    assert repo.findings("check", "--range", f"{start}..HEAD", "--rule", "memory-append-only") == []


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_any_loss_is_refused_and_restored_as_whole_entries(repo, layout, seed):
    chance = random.Random(seed)
    repo.commit(layout.files(FACTS))
    repo.stage({layout.memory: layout.text([*chance.sample(FACTS, chance.randrange(19)), "A new fact."])})
    assert repo.nightkeep("check").code == 1
    assert repo.nightkeep("restore").code == 0
    entries = layout.entries(repo.read(layout.memory))
    assert [entry for entry in entries if entry != "A new fact."] == FACTS
    assert (len(entries), repo.nightkeep("check").code) == (21, 0)


def test_a_wipe_of_one_long_entry_says_how_much_went(repo):
    long_entry = "- Opening up:\n" + "".join(f"  - {fact}\n" for fact in FACTS[5:9])
    repo.commit({"MEMORY.md": bullets(FACTS[:5]) + long_entry})
    repo.stage({"MEMORY.md": bullets(FACTS[:5])})
    assert repo.nightkeep("check").gave(1, "1 entry removed: a wipe, with 43% of its information gone")
