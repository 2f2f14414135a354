"""The reason that `trim` gives each entry, and whether `--yes` may act on it."""

from datetime import date, timedelta

import pytest
from planning import bullets

import nightkeep

YESTERDAY, NEXT_MONTH = (date.today() + timedelta(days) for days in (-1, 30))


def listed(repo, memory):
    """Return what could go from a file that is far over its cap, so that all that may go is chosen."""
    repo.commit({"MEMORY.md": memory, ".nightkeep.yaml": "load_cap: 10\n"})
    return nightkeep.open(repo.path).trim(dry_run=True).entries


def test_a_rule_is_a_must_keep_and_status_is_not(repo):
    entries = listed(repo, bullets("Never book a flight without asking Osric.", "Restarted the printer."))
    assert [(entry.line, entry.chosen) for entry in entries] == [(2, True)]


def test_a_log_goes_before_the_facts_beside_it(repo):
    log = [f"Packed order {number}." for number in range(8)]
    entries = listed(repo, bullets("Noor has the spare key.", *log))
    assert {entry.text[2:] for entry in entries if entry.chosen} >= set(log)
    assert entries[0].text[2:] in log


@pytest.mark.parametrize(
    ("memory", "reason"),
    [
        ("- Never ship abroad before 2020-03-01.", "it held only until 2020-03-01"),
        (f"- Never ship abroad before {NEXT_MONTH}.", None),
        ("- Never ship abroad until Friday.", 'it held only for a while ("until friday")'),
        ("- Bis 14.03. niemals liefern.", 'it held only for a while ("bis 14.03.")'),
        (f"## {YESTERDAY}\n- Never ship abroad until Friday.", None),
        ("- Never ship abroad. Rule set by Osric on 2020-01-05.", None),
        ("- Osric's birthday is on 20 March (TODAY!)", None),
    ],
    ids=range(7),
)
def test_expiry(repo, memory, reason):
    details = [entry.detail for entry in listed(repo, f"{memory}\n") if entry.reason == "expired"]
    assert details == ([reason] if reason else [])


@pytest.mark.parametrize(
    ("later", "is_certain"),
    [("Always keep receipts for 90 days.", False), ("Now always keep receipts for 90 days.", True)],
)
def test_a_later_entry_supersedes_an_earlier_one_and_yes_needs_it_to_say_so(repo, later, is_certain):
    [entry] = listed(repo, bullets("Always keep receipts for 30 days.", "Never oil the lathe.", later))
    assert (entry.line, entry.detail, entry.chosen) == (1, "line 3 corrects it", is_certain)


@pytest.mark.parametrize(
    "memory",
    [
        bullets(
            "Yusuf takes 5 mg of Ramipril in the morning.", "Yusuf takes 10 mg of Ramipril in the evening."
        ),
        bullets("Yusuf takes a tablet in the morning.", "Yusuf now also takes a tablet in the evening."),
        bullets("Yusuf takes his tablet at 08:00.", "Yusuf takes his tablet at 20:00."),
        bullets("Rent for the studio is 700 euros.", "Rent for the studio cellar is now 60 euros."),
        bullets("Jonas nimmt morgens 5 mg Ramipril.", "Jonas nimmt abends 10 mg Ramipril."),
        bullets("阿岚早上吃5毫克的药。", "阿岚晚上吃10毫克的药。"),
        "## Leeds\n- The gate code is 1182.\n## York\n- The gate code is now 7741.\n",
        "## Leeds\n- Parcels must go to the side door.\n## York\n- Parcels must go to the side door.\n",
        "Leeds:\n- The gate code is 1182.\n\nYork:\n- The gate code is 7741.\n",
        "## Morning\n- Yusuf takes 5 mg.\n## Evening\n- Yusuf takes 10 mg.\n",
    ],
    ids=range(10),
)
def test_a_like_sentence_about_something_else_is_neither_a_correction_nor_a_repeat(repo, memory):
    assert [entry.text for entry in listed(repo, memory) if not entry.is_guess] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The meeting is at 10:00.", "The meeting is now at 11:00."),
        ("Nightly backups go to Wasabi.", "Nightly backups go to Hetzner now."),
        ("The proxy runs on port 8080.", "Correction: the proxy runs on port 9090."),
        ("Der Server läuft auf Port 8080.", "Der Server läuft jetzt auf Port 9090."),
        ("Сервер работает на порту 8080.", "Сервер теперь работает на порту 9090."),
        ("预览服务器端口是8080。", "预览服务器端口现在是9090。"),
    ],
    ids=range(6),
)
def test_yes_takes_an_entry_whose_correction_is_announced(repo, old, new):
    [entry] = listed(repo, bullets(old, new))
    assert (entry.line, entry.reason, entry.chosen) == (1, "superseded", True)
