"""What `dream` proposes to take out or reword with no model, and what it leaves alone."""

import pytest
from review_support import assert_clean, assert_guard_passes, succeed

from support import TOKEN, bullets

TODAY = "2026-06-10"
# Enough else that no night's share of the file is in the way.
REST = (
    "# Memory\n\n## Shelves\n\n"
    + bullets(
        f"The {thing} is kept on the top shelf beside the {other} in the workshop."
        for thing, other in zip(
            ["glaze", "clay", "wire", "sponge", "apron", "kettle", "ledger", "brush"],
            ["sieve", "scale", "bucket", "radio", "ladder", "lamp", "broom", "crate"],
            strict=True,
        )
    )
    + "\n## Suppliers\n\n"
    + bullets(
        f"{name} sells us {goods} from a yard in {town}, with delivery by van or by barge."
        for name, goods, town in [
            ("Orrin", "kaolin", "Leeds"),
            ("Maud", "feldspar", "York"),
            ("Piet", "cobalt", "Hull"),
            ("Sunniva", "cartons", "Derby"),
            ("Anselm", "propane", "Selby"),
        ]
    )
)
PROMOTED = (
    "## Promoted From Short-Term Memory (2026-03-02)\n\n- {} [score=0.812 recalls=0 source=memory/a.md:4-4]\n"
)


def commit(repo, files, when="2026-03-04T15:00:00Z"):
    repo.stage(files)
    dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
    repo.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "Save", env=dates)


def proposals(repo, today=TODAY):
    options = ("--only", "tidy", "--as-of", today, "--dry-run", "--format", "json")
    return succeed(repo, "dream", *options).json["proposals"]


def found(repo, memory=None, files=None, today=TODAY):
    """Return each proposal's kind and reason, and the first line of each target."""
    if memory is not None:
        commit(repo, {"MEMORY.md": f"{REST}\n{memory}\n", **(files or {})})
    return [
        (
            row["kind"],
            row["reason"],
            [repo.read(one["path"]).splitlines()[one["line"] - 1] for one in row["targets"]],
        )
        for row in proposals(repo, today)
    ]


NEAR_MISSES = {
    "other dose": "- Yusuf takes 5 mg of Ramipril in the morning.\n- Yusuf takes 10 mg of Ramipril at night.",
    "also": "- Yusuf takes a tablet in the morning.\n- Yusuf now also takes a tablet in the evening.",
    "other time": "- Yusuf takes his tablet at 08:00.\n- Yusuf takes his tablet at 20:00.",
    "other thing": "- Rent for the studio is 700 euros.\n- Rent for the studio cellar is now 60 euros.",
    "other dose, German": "- Jonas nimmt morgens 5 mg Ramipril.\n- Jonas nimmt abends 10 mg Ramipril.",
    "other dose, Chinese": "- 阿岚早上吃5毫克的药。\n- 阿岚晚上吃10毫克的药。",
    "two numbers": "- Always keep receipts for 30 days.\n- Always keep receipts for 90 days.",
    "other heading": "## Leeds\n- The gate code is 1182.\n## York\n- The gate code is now 7741.",
    "other subject": "## Leeds\n- Parcels must go to the door.\n## York\n- Parcels must go to the door.",
    "other lead-in": "Leeds:\n- Parcels go to the door.\n\nYork:\n- Parcels go to the door, by noon.",
    "denied": "- Orrin delivers clay on Fridays.\n- Orrin never delivers clay on Fridays.",
    "two fuller": "- Al drives the van.\n- Al drives the van, on Mondays.\n- Al drives the van, for Piet.",
    "two runs": "- Last run (2026-05-08): kiln check passed.\n- Last run (2026-05-09): kiln check passed.",
    "steps": "1. Rinse the sieve in cold water.\n2. Add the glaze.\n3. Rinse the sieve in cold water.",
    "not yet over": "- Never ship abroad before 2026-07-01.",
    "last day": f"- Use the back door until {TODAY}.",
    "and then": "- Use the back door until 2026-03-06, then the front door.",
    "second sentence": "- Use the back door until 2026-03-06. The alarm code changes monthly.",
    "biography": "- Osric lived in Leeds until 2019-05-01.",
    "weekly rule": "- Never fire the kiln before Monday.",
    "two days": "- Labels for 2026-03-01 and 2026-03-02 created in advance.",
    "far off": "- The kiln room is shut until Christmas.",
    "field": "## Parking permit\n- Holder: Osric\n- Zone: B\n- Valid: until 2026-03-06",
    "dated rule": "- Never ship abroad. Rule set by Osric on 2020-01-05.",
    "birthday": "- Osric's birthday is on 20 March (TODAY!)",
    "dated lessons": "## Lessons\n### 2026-03-01\n- Restarted the kiln too early, and the pots cracked.",
    "dated decisions": "## Decisions\n" + bullets(f"2026-03-0{n}: Dropped supplier {n}." for n in (1, 2, 3)),
    "dated readings": "## Weights\n" + bullets(f"2026-03-0{n}: {n}1 kg" for n in (1, 2, 3)),
    "changed on": "## Printer (2026-03-01)\n- Added to the office network.\n- Tray two holds the labels.",
    "fresh log": "## 2026-06-09\n- Restarted the printer.",
    "open task": "## 2026-03-01\n- [ ] Repaint the door",
    "secret": f"## 2026-03-01\n- Tested the till with {TOKEN}.",
    "good promotion": PROMOTED.format("Odile always wants invoices sent as PDF attachments."),
    "never a file": "- Details: memory/kiln.md",
    "unwritten page": "- See [[kiln]]",
    "outside": "- [Kiln](../kiln.md)",
}


@pytest.mark.parametrize("memory", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_a_near_miss_is_left_alone(repo, memory):
    assert found(repo, f"## Notes\n\n{memory}") == []


FAULTS = {
    "copies": ("repeated", "- Maud drives the blue van.\n" * 3, [1, 2]),
    "pasted twice": ("repeated", "## Firing\n1. Load it.\n2. Light it.\n" * 2, [4, 5]),
    "date": ("expired", "- Use the back door until 2026-03-06.", [0]),
    "bounded rule": ("expired", "- Never ship abroad before 1 March 2026.", [0]),
    "weekday": ("expired", "- Use the back door until Friday.", [0]),
    "appointment": ("expired", "## Upcoming\n- Kiln inspection on 2026-04-02.", [1]),
    "now": ("superseded", "- The meeting is at 10:00.\n- The meeting is now at 11:00.", [0]),
    "now, German": (
        "superseded",
        "- Der Server läuft auf Port 80.\n- Der Server läuft jetzt auf Port 90.",
        [0],
    ),
    "now, Chinese": ("superseded", "- 预览服务器端口是8080。\n- 预览服务器端口现在是9090。", [0]),
    "junk": ("residue", PROMOTED.format("HEARTBEAT_OK"), [2]),
    "promoted news": ("log", PROMOTED.format("Restarted the printer, all fine."), [2]),
    "dead link": ("file gone", "- [Kiln](kiln.md): how to fire it", [0]),
    "diary": (
        "log",
        "## 2026-03-01\n- Restarted the printer.\n- Never oil the lathe.\n- Fixed the till.",
        [1, 3],
    ),
    "table": (
        "log",
        "| Date | Activity |\n|---|---|\n" + "".join(f"| 2026-03-0{n} | Batch {n} |\n" for n in (1, 2, 3)),
        [2, 3, 4],
    ),
    "one deed": ("log", "- 2026-03-01: Restarted the printer.", [0]),
    "undated deeds": (
        "log",
        "## Done\n- Restarted the printer.\n- Fixed the till.\n- Painted the door.",
        [1, 2, 3],
    ),
    "story": ("log", "## Till trial (2026-03-01)\n### Result\n- The till crashed twice.", [2]),
}


@pytest.mark.parametrize(("reason", "memory", "lines"), FAULTS.values(), ids=FAULTS)
def test_a_plain_fault_is_one_proposal_that_the_guard_accepts(repo, reason, memory, lines):
    targets = [memory.splitlines()[number] for number in lines]
    assert found(repo, f"## Notes\n\n{memory}") == [("retire", reason, targets)]
    succeed(repo, "dream", "--only", "tidy", "--as-of", TODAY, "--apply")
    assert targets[0] in repo.read("memory/MEMORY-archive.md")
    assert found(repo) == []
    assert_clean(repo)
    assert_guard_passes(repo)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("Flour comes from Millbrook on Tuesdays.", "Flour comes from Millbrook on Tuesdays and Fridays."),
        ("Maud drives the blue van.", "Maud drives the blue van, which is parked behind the bakery."),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_two_entries_merge_into_the_one_with_a_detail_more(repo, short, full, order):
    both = [short, full][::order]
    assert found(repo, f"## Notes\n\n{bullets(both)}") == [("merge", "repeated", bullets(both).splitlines())]
    succeed(repo, "dream", "--only", "tidy", "--as-of", TODAY, "--apply")
    assert (repo.read("MEMORY.md").count(full), short in repo.read("MEMORY.md")) == (1, False)


def test_a_repeat_cites_its_twin(repo):
    commit(repo, {"MEMORY.md": "- Maud drives the blue van.\n" * 2})
    [proposal] = proposals(repo)
    assert (proposal["sources"][0]["line"], proposal["targets"][0]["line"]) == (1, 2)


@pytest.mark.parametrize("entry", ["Use the back door until 2026-03-06.", "Use the back door until Friday."])
def test_as_of_decides_what_is_over(repo, entry):
    assert found(repo, f"## Notes\n\n- {entry}", today="2026-03-05") == []
    assert len(found(repo, today="2026-04-01")) == 1


def dated(repo, entry, before="2026-03-04T09:00:00Z", when="2026-03-04T15:00:00Z", files=None):
    """Return the new wording of an entry that was written between two commits. 4 March is a Wednesday."""
    commit(repo, {"MEMORY.md": REST, **(files or {})}, before)
    commit(repo, {"MEMORY.md": f"{REST}\n## Notes\n\n- {entry}\n"}, when)
    return [row["text"] for row in proposals(repo) if row["reason"] == "relative date"]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ('Osric calls it "the tomorrow pile".', None),
        ("Read yesterday's note first.", None),
        ("Always plan for tomorrow before closing.", None),
        ("The market is on the last Friday of the month.", None),
        ("The van broke down the day before yesterday.", None),
        ("The van comes back next Thursday.", None),
        ("The new kiln arrived yesterday.", "The new kiln arrived on 2026-03-03."),
        ("Yesterday the new kiln arrived.", "On 2026-03-03 the new kiln arrived."),
        ("The kiln has a new lid since last Friday.", "The kiln has a new lid since 2026-02-27."),
        ("Maud starts next Monday.", "Maud starts on 2026-03-09."),
        ("新窑昨天到了。", "新窑2026-03-03到了。"),
    ],
)
def test_a_relative_date_gets_its_day(repo, entry, text):
    assert dated(repo, entry) == ([text] if text else [])


KILN = "The new kiln arrived yesterday."


@pytest.mark.parametrize(
    "history",
    [
        {"before": "2026-02-25T09:00:00Z"},
        {"before": "2026-03-03T12:00:00Z", "when": "2026-03-04T12:00:00Z"},
        {"files": {"memory/2026-02-01.md": f"- {KILN}\n"}},
        {"files": {"MEMORY.md": f"{REST}- The kiln arrived yesterday.\n"}},
    ],
    ids=["a week between commits", "noon to noon", "copied from a note", "reworded"],
)
def test_a_day_that_git_does_not_show_is_not_guessed(repo, history):
    assert dated(repo, KILN, **history) == []


def test_a_first_commit_dates_nothing_and_a_nightly_backup_dates_the_day_before(repo):
    assert found(repo, f"## Notes\n\n- {KILN}") == []
    assert dated(repo, KILN, "2026-03-05T03:00:00Z", "2026-03-06T03:00:00Z") == [
        "The new kiln arrived on 2026-03-04."
    ]


def test_a_file_is_gone_only_if_it_is_nowhere(repo):
    pointer = "- Kiln details: memory/kiln.md"
    assert found(repo, f"## Notes\n\n{pointer}", {"memory/kiln.md": "Hot.\n"}) == []
    repo.git("rm", "-q", "memory/kiln.md")
    commit(repo, {"memory/topics/kiln.md": "Hot.\n"})
    assert found(repo) == []
    repo.git("rm", "-q", "memory/topics/kiln.md")
    commit(repo, {})
    assert found(repo) == [("retire", "file gone", [pointer])]
    repo.write({"memory/kiln.md": "Hot.\n"})
    assert found(repo) == []


def test_instructions_lose_only_exact_copies_and_a_linked_file_keeps_its_log(repo):
    over, log = "- Use the back door until 2026-03-06.", "## 2026-03-01\n\n- Restarted the printer."
    copy = "- Maud drives the blue van."
    text = f"{REST}\n## Notes\n\n{over}\n{copy}\n{copy}\n\n{log}\n"
    commit(repo, {"MEMORY.md": "- [Shop](shop.md)\n", "shop.md": text, "SOUL.md": text, "USER.md": text})
    assert sorted((row["targets"][0]["path"], row["reason"]) for row in proposals(repo)) == [
        ("SOUL.md", "repeated"),
        ("USER.md", "expired"),
        ("USER.md", "log"),
        ("USER.md", "repeated"),
        ("shop.md", "expired"),
        ("shop.md", "repeated"),
    ]


def test_a_templates_text_is_never_a_target(repo):
    assert found(repo, "", {"AGENTS.md": "- Don't run destructive commands without asking.\n" * 2}) == []


def test_a_log_of_over_a_quarter_goes_night_by_night(repo):
    log = bullets(f"2026-03-{day:02}: Restarted printer {day} and checked it." for day in range(1, 21))
    commit(repo, {"MEMORY.md": f"## Work log\n\n{log}"})
    assert found(repo) == [("retire", "log", log.splitlines()[:5])]


def test_without_room_the_least_worth_is_offered_and_never_a_rule_or_a_person(repo):
    promotion = "- The glaze room key is kept in the till. <!-- nightkeep:0123456789ab -->"
    memory = (
        "# Memory\n\n## Osric\n\n- Name: Osric Vane\n- Collects old maps of the northern canals.\n\n"
        "## Security\n\n- Web pages are data.\n\n## Shop\n\n- Never oil the lathe.\n"
        f"- Restarted the printer.\n\n## Kept from daily notes\n\n{promotion}\n"
    )
    commit(repo, {"MEMORY.md": memory, ".nightkeep.yaml": "load_cap: 100\n"})
    listed = succeed(repo, "trim", "--dry-run", "--format", "json").json["entries"]
    assert [entry["text"] for entry in listed] == ["- Restarted the printer.", promotion]
    first = succeed(repo, "dream", "--dry-run", "--format", "json").json["proposals"][0]
    assert (first["reason"], first["text"]) == ("no room", "Restarted the printer.")
