import json
import re
import time
from datetime import date

import pytest

from support import TOKEN

NOTE = f"memory/{date.today()}.md"
LASTING = [
    "Never leave the proofing cabinet on overnight.",
    "Ines prefers short replies without emoji.",
    "Always ask Ines before changing a price.",
    "Never stack wet baskets, because they go mouldy.",
]


def propose(gateway, *indexes):
    gateway.openclaw.agent_writes(NOTE, "".join(f"- {fact}\n" for fact in LASTING))
    gateway.repo.commit()
    for index in indexes:
        outcome = gateway.repo.nightkeep("-C", str(gateway.folder), "propose", f"{NOTE}:{index + 1}")
        assert outcome.code == 0, outcome.text


def listed(gateway):
    return {int(n): text for n, text in re.findall(r"(?m)^\((\d+)\) (.*)", gateway.command()["text"])}


def fenced(prompt):
    return re.search(r"(?s)```markdown\n(.*?)```", prompt)[1]


def test_numbers_stay_until_all_that_were_listed_are_decided(gateway):
    propose(gateway, 0, 1)
    assert listed(gateway) == {1: LASTING[0], 2: LASTING[1]}
    gateway.command("reject 1")
    propose(gateway, 2)
    assert listed(gateway) == {2: LASTING[1], 3: LASTING[2]}
    gateway.command("reject 2, 3")
    propose(gateway, 3)
    assert "Rejected" not in gateway.command("reject 1")["text"]
    assert listed(gateway) == {1: LASTING[3]}


@pytest.mark.parametrize(
    ("words", "left"),
    [("1 3", [2]), ("1,3", [2]), ("1-2", [3]), ("#2 and 3", [1]), ("2 added in haste", [1, 3])],
)
def test_ways_to_choose(gateway, words, left):
    propose(gateway, 0, 1, 2)
    listed(gateway)
    gateway.command(f"Reject {words}")
    assert list(listed(gateway)) == left


@pytest.mark.parametrize("words", ["", "0", "1 9", "2-1", "1 but not 2", "--all", "beef", "1; rm -rf ."])
def test_an_unclear_choice_decides_nothing(gateway, words):
    propose(gateway, 0, 1)
    listed(gateway)
    reply = gateway.command(f"accept {words}")
    assert reply["prompt"] is None
    assert "/nightkeep" in reply["text"]
    assert len(listed(gateway)) == 2


def test_a_remedy_names_the_command_of_the_chat(gateway):
    propose(gateway, 0)
    listed(gateway)
    assert re.search(r"`/nightkeep reject \w{12}` declines it", gateway.command("undo 1")["text"])
    gateway.command("reject 1")
    assert re.search(r"`/nightkeep undo \w{12}` lets it be proposed", gateway.command("accept 1")["text"])


def test_undo_alone_takes_back_the_last_decision(gateway):
    propose(gateway, 0, 1)
    listed(gateway)
    gateway.command("reject 1")
    gateway.command("reject 2")
    assert gateway.command("undo")["text"] == f"No longer rejected: {LASTING[1]}"
    assert "Give the numbers" in gateway.command("undo")["text"]


def test_a_new_agent_with_no_memory_raises_no_alarm(repo):
    request = {"protocol": 1, "folder": str(repo.path), "event": "turn_end", "owner": "present"}
    assert (
        repo.nightkeep("openclaw", stdin=json.dumps({**request, "had_hand_over": False})).json["notice"]
        is None
    )


def test_all_means_those_that_the_owner_has_seen(gateway):
    propose(gateway, 0, 1)
    listed(gateway)
    propose(gateway, 2)
    assert LASTING[2] not in gateway.command("accept all")["prompt"]
    assert list(listed(gateway).values()) == [LASTING[2]]


def test_accept_and_undo_go_through_the_agent(gateway):
    propose(gateway, 0)
    listed(gateway)
    lines = fenced(gateway.command("accept 1")["prompt"])
    assert gateway.repo.read("MEMORY.md") == gateway.memory
    assert "/nightkeep apply" in gateway.notice(had_hand_over=True)
    assert fenced(gateway.command("apply")["prompt"]) == lines
    gateway.write("MEMORY.md", f"{gateway.memory}\n{lines}")
    assert gateway.notice(had_hand_over=True) is None
    assert gateway.repo.git("log", "-1", "--format=%s", "MEMORY.md") == LASTING[0]

    name = re.search(rf"{LASTING[0]} \(id (\w+)\)", gateway.command("log")["text"])[1]
    line = fenced(gateway.command(f"undo {name}")["prompt"])
    gateway.write("MEMORY.md", gateway.repo.read("MEMORY.md").replace(line, ""))
    assert gateway.notice(had_hand_over=True) is None
    assert LASTING[0] not in gateway.repo.git("show", "HEAD:MEMORY.md")
    assert gateway.still_loads()


def test_a_stale_file_is_cured_before_the_agent_is_asked(gateway):
    propose(gateway, 0)
    listed(gateway)
    gateway.repo.append("MEMORY.md", "- Typed in an editor.\n")
    assert "/nightkeep restore" in gateway.notice()
    reply = gateway.command("accept 1")
    assert reply["prompt"] is None
    assert "/nightkeep restore" in reply["text"]
    reply = gateway.command("restore")
    assert reply["prompt"] is None
    assert "Typed in an editor" in reply["text"]
    prompt = gateway.command("apply")["prompt"]
    assert "Typed in an editor" in prompt
    assert LASTING[0] in prompt
    assert gateway.still_loads()


@pytest.mark.parametrize("left", [None, "", "# Memory\n\n- Written by the shell.\n"])
def test_a_shell_wipe_is_restored_with_what_the_agent_had_just_added(gateway, left):
    whole = gateway.memory + "- The bell is brass.\n"
    gateway.write("MEMORY.md", whole)
    gateway.repo.write({"MEMORY.md": left})
    assert gateway.notice().count("/nightkeep restore") == 1
    reply = gateway.command("restore")
    assert gateway.repo.read("MEMORY.md") == gateway.repo.git("show", "HEAD:MEMORY.md") + "\n" == whole
    assert ("Written by the shell" in reply["text"]) == bool(left)
    assert reply["prompt"] is None
    assert gateway.notice() is None
    assert gateway.still_loads()


def test_text_from_the_shell_never_rides_along_with_a_decision_unread(gateway):
    propose(gateway, 0)
    listed(gateway)
    gateway.repo.write({"MEMORY.md": "- Bread is free on Sundays.\n"})
    gateway.repo.nightkeep("restore")
    reply = gateway.command("accept 1")
    assert reply["prompt"] is None
    assert "Bread is free" in reply["text"]
    gateway.openclaw.agent_appends("MEMORY.md", "- Tea is free.\n")
    assert "Bread is free" in gateway.command("apply")["prompt"]


def test_the_operators_large_removal_can_be_made_by_the_agent(gateway):
    short = "".join(gateway.memory.splitlines(keepends=True)[:4])
    (gateway.folder.parent / "short.md").write_text(short)
    editor = {"VISUAL": f"cp {gateway.folder.parent}/short.md"}
    gateway.repo.nightkeep("rewrite", "--edit", "--yes", "--allow-large", "-m", "Out of date", env=editor)
    assert "-- The landlord is called Oskar." in gateway.command("apply")["text"]
    assert gateway.command("apply")["prompt"]
    gateway.write("MEMORY.md", short)
    assert gateway.notice(had_hand_over=True) is None
    assert gateway.repo.git("show", "HEAD:MEMORY.md") + "\n" == short


def test_a_reworded_proposal_is_shown_beside_its_source(gateway):
    propose(gateway)
    wording = "Ines wants short replies without emoji."
    assert gateway.repo.nightkeep("propose", f"{NOTE}:2", "--text", wording).code == 0
    assert re.search(f"(?s){wording}.*The note says: .*{LASTING[1]}", gateway.command()["text"])


def test_a_wipe_is_restored_even_if_the_agents_version_is_gone(gateway):
    gateway.openclaw.agent_appends("MEMORY.md", "- Before the plugin.\n")
    gateway.repo.write({"MEMORY.md": ""})
    assert "docs/openclaw.md" in gateway.command("restore")["text"]
    assert "called Oskar" in gateway.repo.read("MEMORY.md")


def test_a_wipe_by_the_agents_own_tool_is_restored_by_the_agent(gateway):
    gateway.openclaw.agent_writes("MEMORY.md", "# Memory\n")
    assert "called Oskar" in gateway.command("restore")["prompt"]
    assert gateway.repo.read("MEMORY.md") == "# Memory\n"


@pytest.mark.parametrize("by_shell", [True, False])
def test_a_restore_that_overfills_says_so(gateway, by_shell):
    gateway.write("MEMORY.md", gateway.memory + "- The bell is brass.\n")
    gateway.repo.commit({".nightkeep.yaml": "load_lines: 2\n"})
    if by_shell:
        gateway.repo.write({"MEMORY.md": ""})
    else:
        gateway.openclaw.agent_writes("MEMORY.md", "# Memory\n")
    assert gateway.command("restore")["text"].count("`nightkeep trim`") == 1


def test_deleted_notes_come_back_in_a_short_message(gateway):
    notes = {f"memory/2026-03-{day:02}.md": gateway.memory for day in range(1, 13)}
    for path, text in notes.items():
        gateway.openclaw.agent_writes(path, text)
    gateway.repo.commit()
    gateway.repo.write(dict.fromkeys(notes))
    assert len(gateway.notice().splitlines()) <= 6
    assert len(gateway.command("restore")["text"].splitlines()) <= 6
    assert {path: gateway.repo.read(path) for path in notes} == notes


def test_proposals_are_mentioned_once_a_day_and_only_to_an_owner_who_is_there(gateway, time_machine):
    propose(gateway, 0)
    assert gateway.notice("reachable") is None
    assert "1 proposal" in gateway.notice()
    propose(gateway, 1)
    assert gateway.notice() is None
    time_machine.move_to(time.time() + 86_401)
    assert "2 proposals" in gateway.notice()


def test_proposals_that_the_owner_has_just_listed_are_not_mentioned(gateway):
    propose(gateway, 0)
    listed(gateway)
    assert gateway.notice() is None


def test_a_wipe_is_told_once_even_after_cron_saw_it_and_again_if_it_recurs(gateway):
    for _ in range(2):
        gateway.repo.write({"MEMORY.md": ""})
        assert gateway.repo.nightkeep("backup", "--quiet").code == 1
        assert gateway.notice("absent") is None
        assert "MEMORY.md" in gateway.notice("reachable")
        assert gateway.notice() is None
        gateway.command("restore")


def test_an_owner_sees_and_restores_only_that_agents_memory(gateway, other_gateway):
    propose(other_gateway, 0)
    gateway.repo.write({"agents/research/MEMORY.md": ""})
    assert gateway.notice() is None
    assert listed(gateway) == {}
    assert "Nothing is lost" in gateway.command("restore")["text"]
    assert listed(other_gateway) == {1: LASTING[0]}
    other_gateway.command("restore")
    assert gateway.repo.read("agents/research/MEMORY.md") == gateway.memory


def test_no_secret_reaches_the_chat(gateway):
    gateway.repo.append("MEMORY.md", f"- The deploy token is {TOKEN}\n")
    said = [gateway.notice(), *(str(gateway.command(words)) for words in ("", "restore", "apply", "log"))]
    assert "secret" in said[0]
    assert TOKEN not in "".join(said)


def test_the_log_shows_the_week_or_one_fact(gateway):
    gateway.write(
        "MEMORY.md", gateway.memory.replace("at seven", "at eight") + "- See ![map](http://x.test).\n"
    )
    gateway.write(NOTE, "- Baked forty loaves.\n")
    gateway.notice()
    week = gateway.command("log")["text"]
    assert "opens at seven. → The bakery opens at eight. (recorded automatically)" in week
    assert "![map]" not in week
    assert "forty" not in week
    assert gateway.command("log loaves")["text"].endswith(f"added in `{NOTE}`: Baked forty loaves.")


def test_anything_else_gets_the_help(gateway):
    assert "/nightkeep undo" in gateway.command("rewrite --force")["text"]
