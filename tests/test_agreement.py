"""`check`, `log`, `search --lost`, `restore` and `status` agree on what any change lost."""

import random
import re

import pytest

from support import bullets

# Each has a word of its own, by which it is known in any wording and in any command's output.
FACTS = {
    "Odile": "Odile approves every order over 200 euros.",
    "Millbrook": "Flour comes from Millbrook on Tuesdays and Fridays.",
    "Tobiah": "Tobiah is never to be called before 14:00.",
    "sqlite": "The order book lives in sqlite on the shop server.",
    "Quayside": "The van is serviced at Quayside Motors in June.",
    "sourdough": "Feed the sourdough starter twice a day.",
    "Ferrant": "Rent goes to Mr Ferrant on the third of the month.",
    "hazelnut": "Every hazelnut product needs an allergen label.",
    "thermostat": "Leave the cold room thermostat at four degrees.",
    "Wexcombe": "The Wexcombe market stall opens at seven on Saturdays.",
}
NEW = ["Coffee beans are weighed each night.", "Aprons get washed at the laundrette."]
FATES = {
    "kept": lambda fact: [f"- {fact}"],
    "marked up": lambda fact: [f"* **{fact}**"],
    "reworded": lambda fact: [f"- {fact[:-1]}, as agreed."],
    "removed": lambda fact: [],
    "hidden": lambda fact: ["", f"<!-- {fact} -->", ""],
}


def named_in(texts):
    return set(re.findall("|".join(FACTS), " ".join(text or "" for text in texts)))


@pytest.mark.parametrize("seed", range(10))
def test_every_command_names_the_same_entries(repo, seed):
    chance = random.Random(seed)
    touched = chance.sample(sorted(FACTS), chance.randint(0, len(FACTS)))
    fates = {name: chance.choice(list(FATES)) if name in touched else "kept" for name in FACTS}
    entries = [FATES[fates[name]](fact) for name, fact in FACTS.items()]
    for fact in chance.sample(NEW, chance.randint(1, 2)):
        entries.insert(chance.randint(0, len(entries)), [f"- {fact}"])
    new = "# Memory\n\n" + "".join(f"{line}\n" for entry in entries for line in entry)
    repo.commit({".nightkeep.yaml": "version: 1\n", "MEMORY.md": "# Memory\n\n" + bullets(FACTS.values())})
    repo.commit({"MEMORY.md": new.replace("\n", chance.choice(["\n", "\r\n"]))})

    def answer(*command):
        return repo.nightkeep(*command, "--format", "json").json

    def restored(*options):
        files = answer("restore", "--from", "HEAD~1", "--dry-run", *options)["restored"]
        return named_in(line for file in files for line in file["diff"].split("\n") if line.startswith("+"))

    findings = answer("check", "--range", "HEAD~1..HEAD", "--rule", "memory-append-only")["findings"]
    events = answer("log", "--since", "HEAD~1")["events"]
    lost = {
        "log": named_in(event["old"] for event in events),
        "search": named_in(
            hit["text"] for name in touched for hit in answer("search", "--lost", name)["results"]
        ),
        "restore": restored("--old-wording"),
    }
    expected = {name for name, fate in fates.items() if fate not in ("kept", "marked up")}
    assert lost == dict.fromkeys(lost, expected)
    # A finding counts them all, and quotes the first few.
    counts = re.findall(r"(\d+) entr", " ".join(finding["message"] for finding in findings))
    assert sum(map(int, counts)) == len(expected)
    assert named_in(line for finding in findings for line in finding["excerpt"]) <= expected

    reworded = {name for name, fate in fates.items() if fate == "reworded"}
    assert named_in(event["old"] for event in events if event["kind"] == "reworded") == reworded
    missing = named_in(entry["text"] for entry in answer("status")["workspaces"][0]["lost"])
    assert restored() == missing == expected - reworded
