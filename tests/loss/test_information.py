"""A change is weighed by the facts that no entry states any more."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import FACTS, TOKEN, bullets

APP = [
    "The ordering app runs as the user `baker`.",
    "The data folder of the ordering app is `/srv/orders`.",
    "The ordering app listens on port 8140.",
    "The logs of the ordering app are kept in `/var/log/orders`.",
    "The service that starts the ordering app is `orders.service`.",
]
MERGED = (
    "Ordering app: user `baker`, data `/srv/orders`, port 8140, "
    "logs `/var/log/orders`, service `orders.service`."
)
LONG = (
    "Customers: Farid is allergic to walnuts; Gisela orders forty rolls; "
    "the school pays by invoice; the hotel wants deliveries early."
)
CUSTOMERS = [f"Customer {number} has account {number * 7919}." for number in range(400)]
HALF = bullets(FACTS[10:])
GONE = bullets(FACTS[:10])
ARCHIVE = "memory/MEMORY-archive.md"
NOTE = "memory/2026-03-02.md"


def backup_code(repo, old, new):
    repo.commit(old)
    repo.write(new)
    return repo.nightkeep("backup").code


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        pytest.param([*APP, *FACTS[:3]], [MERGED, *FACTS[:3]], 0, id="merged"),
        pytest.param(
            [*APP, *FACTS[:3]], ["The ordering app is set up.", *FACTS[:3]], 1, id="merged without its values"
        ),
        pytest.param(FACTS[:1], FACTS[1:2], 0, id="one fact for another"),
        pytest.param([LONG, "Be brief."], ["Be brief."], 1, id="one entry with several facts"),
        pytest.param(CUSTOMERS, CUSTOMERS[:-20], 0, id="twenty of many"),
        pytest.param(CUSTOMERS, CUSTOMERS[:-30], 1, id="thirty of many"),
        pytest.param(CUSTOMERS[:12], ["Customer 900 has account 17."], 1, id="a like line for twelve"),
        pytest.param(FACTS[:2] + FACTS[2:3] * 9, FACTS[:3], 0, id="copies"),
    ],
)
def test_the_size_of_an_edit(repo, old, new, code):
    assert backup_code(repo, {"MEMORY.md": bullets(old)}, {"MEMORY.md": bullets(new)}) == code


@pytest.mark.parametrize(
    ("before", "with_it", "link", "code"),
    [
        pytest.param({ARCHIVE: GONE}, {}, "", 0, id="in the archive"),
        pytest.param({"memory/shop.md": GONE}, {}, "- [Shop](memory/shop.md)\n", 0, id="in a linked file"),
        pytest.param({}, {"USER.md": GONE.replace("- ", "- Note: ")}, "", 0, id="reworded into another file"),
        pytest.param({"memory/shop.md": GONE}, {}, "", 1, id="in an unlinked file"),
        pytest.param({NOTE: GONE}, {}, f"- [Monday]({NOTE})\n", 1, id="in an older note"),
        pytest.param({}, {"HEARTBEAT.md": GONE}, "", 1, id="in a file that is free to go"),
        pytest.param({ARCHIVE: bullets(GONE.split())}, {}, "", 1, id="scattered"),
    ],
)
def test_where_a_fact_is_kept(repo, before, with_it, link, code):
    old, new = {"MEMORY.md": bullets(FACTS), **before}, {"MEMORY.md": HALF + link, **with_it}
    assert backup_code(repo, old, new) == code


def test_emptying_memory_is_a_wipe_even_with_all_of_it_archived(repo):
    assert backup_code(repo, {"MEMORY.md": GONE}, {"MEMORY.md": "# Memory\n", ARCHIVE: GONE}) == 1
    repo.nightkeep("restore")
    assert GONE in repo.read("MEMORY.md")


def test_the_agent_can_follow_a_refusal_alone(repo):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    write = ("check", "--stdin-filename", "MEMORY.md")
    assert repo.nightkeep(*write, stdin=HALF).gave(1, f"word for word to {ARCHIVE}")
    repo.write({ARCHIVE: GONE})
    assert repo.nightkeep(*write, stdin=HALF).code == 0
    repo.write({"MEMORY.md": HALF})
    assert repo.nightkeep("backup").code == 0


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("## Likes\n\n(What the user likes)\n", "## Likes\n\n- Rye.\n", 0),
        ("- Name: (your name)\n- **Town:**\n", "- Name: Odile\n- **Town:** Lyon\n", 0),
        ("## Likes\n\n(What the user likes)\n", "## Likes\n", 1),
        ("- Rye.\n- (Odile hates spelt)\n", "- Rye.\n- Oats.\n", 1),
    ],
)
def test_filling_in_a_template_is_no_edit(repo, old, new, code):
    repo.commit({"MEMORY.md": old})
    repo.stage({"MEMORY.md": new})
    assert repo.nightkeep("check").code == code


@pytest.mark.parametrize(("body", "code"), [(FACTS[:1], 0), (FACTS, 1)], ids=["one memory", "many"])
def test_deleting_a_file_with_its_index_line(repo, body, code):
    index = [
        f"[{name}]({name}.md): rules for the {name}" for name in ("van", "till", "oven", "mixer", "rota")
    ]
    topics = {f"{name}.md": f"Clean the {name} daily.\n" for name in ("till", "oven", "mixer", "rota")}
    repo.commit(
        {
            ".nightkeep.yaml": "agent: claude-code\n",
            "MEMORY.md": bullets(index),
            "van.md": bullets(body),
            **topics,
        }
    )
    repo.write({"MEMORY.md": bullets(index[1:]), "van.md": None})
    assert [repo.nightkeep("backup").code for _ in range(3)] == [code] * 3
    if code:
        repo.nightkeep("restore")
        assert (repo.read("MEMORY.md"), repo.read("van.md")) == (bullets(index), bullets(body))
    else:
        assert '"van.md"' in repo.read(LEDGER_PATH)


def test_plain_commits_of_a_freely_edited_file_add_up(repo):
    repo.commit({"MEMORY.md": "- Lyon.\n", "USER.md": bullets(FACTS)})
    codes = []
    for count in (2, 4, 7):
        repo.stage({"USER.md": bullets(FACTS[count:])})
        codes.append(repo.nightkeep("check").code)
        repo.commit()
    assert codes == [0, 0, 1]


def test_erosion_stays_an_alert_after_its_week(repo, time_machine):
    assert backup_code(repo, {"MEMORY.md": bullets(FACTS)}, {"MEMORY.md": bullets(FACTS[4:])}) == 0
    repo.write({"MEMORY.md": bullets(FACTS[7:])})
    assert repo.nightkeep("backup").code == 1
    time_machine.move_to(datetime.now(UTC) + timedelta(9))
    assert repo.nightkeep("backup").code == 1


def test_a_loss_follows_an_entry_that_moved(repo):
    many = bullets(CUSTOMERS[:100])
    old, moved = {"MEMORY.md": bullets(FACTS), "USER.md": many}, {"MEMORY.md": HALF, "USER.md": GONE + many}
    assert backup_code(repo, old, moved) == 0
    repo.write({"USER.md": bullets(FACTS[:1]) + many})
    assert repo.nightkeep("backup").gave(1, "of MEMORY.md's information gone within a week")


@pytest.mark.parametrize("answer", [1, 3], ids=["bring back", "meant"])
def test_small_edits_on_two_clones_are_one_alert_with_two_answers(repo, tmp_path, answer):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    repo.git("init", "--bare", "-b", "main", str(tmp_path / "remote.git"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    repo.nightkeep("backup", "--push")
    other = repo.clone(tmp_path / "other")
    other.git("remote", "set-url", "origin", str(tmp_path / "remote.git"))
    repo.write({"MEMORY.md": bullets(FACTS[4:])})
    other.write({"MEMORY.md": bullets(FACTS[:-4])})
    assert [each.nightkeep("backup", "--push").code for each in (repo, other)] == [0, 1]
    alert = other.nightkeep("backup")
    assert alert.gave(1, FACTS[0])
    assert other.nightkeep(*shlex.split(alert.out.split("`")[answer])[1:]).code == 0
    assert [each.nightkeep("backup", "--push").code for each in (other, repo, repo)][::2] == [0, 0]
    assert all(fact in repo.read("MEMORY.md" if answer == 1 else ARCHIVE) for fact in (FACTS[0], FACTS[-1]))


def test_an_alert_lists_the_facts_that_are_gone_and_not_those_that_were_merged(repo):
    repo.commit({"MEMORY.md": bullets([*APP, LONG])})
    repo.write({"MEMORY.md": bullets([MERGED])})
    (concern,) = repo.nightkeep("backup", "--format", "json").json["concerns"]
    assert any("walnuts" in fact for fact in concern["facts"])
    assert not any("8140" in fact for fact in concern["facts"])


def test_a_secret_is_neither_listed_nor_archived(repo):
    repo.commit({"MEMORY.md": f"- The token is {TOKEN}\n" + bullets(FACTS)})
    repo.write({"MEMORY.md": HALF})
    assert TOKEN not in repo.nightkeep("backup").text
    assert repo.nightkeep("rewrite", "--allow-large", "--yes", "-m", "Meant").code == 0
    assert GONE in repo.read(ARCHIVE) and TOKEN not in repo.read(ARCHIVE)
