import json
import re
from datetime import date

import pytest
from openclaw_fixture import TRUST

from support import RESIDUE, TOKEN

NOTE = f"memory/{date.today()}.md"
ORIGINS = [{"is_owner": False, "trigger": "heartbeat"}, {"is_owner": False}, {"outside_tool": "mill__prices"}]


def safe_place(refusal):
    return re.search(r"Add the text to (\S+) instead", refusal)[1]


@pytest.mark.parametrize(
    ("addition", "rule"),
    [(f"- Token: {TOKEN}\n", "secret"), (RESIDUE, "dream-residue"), (None, "memory-append-only")],
)
def test_a_refusal_names_the_rule_and_never_advises_restore(gateway, addition, rule):
    refusal = gateway.refusal("MEMORY.md", gateway.memory + addition if addition else "")
    assert f"[{rule}]" in refusal
    assert "restore" not in refusal
    assert TOKEN not in refusal


@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize("path", ["MEMORY.md", "USER.md", "users/ines/USER.md", NOTE])
def test_a_distrusted_turn_is_sent_to_a_file_that_takes_its_text(gateway, origin, path):
    place = safe_place(gateway.refusal(path, gateway.memory + "- Rye costs 2.\n", **origin))
    assert gateway.refusal(place, "- Rye costs 2.\n", **origin) is None
    gateway.openclaw.agent_writes(place, "- Rye costs 2.\n", "untrusted")
    assert gateway.refusal(place, "- Rye costs 2.\n- Oats 3.\n", **origin) is None
    assert gateway.notice() is None
    assert place in gateway.repo.nightkeep("search", "rye costs").out


def test_trust_blocks_nothing_that_it_would_not_harm(gateway):
    more = gateway.memory + "- Rye costs 2.\n"
    assert gateway.refusal("MEMORY.md", more, trigger="cron") is None
    assert gateway.refusal("memory/prices.md", more, outside_tool="web_fetch") is None
    assert gateway.refusal("SOUL.md", more, is_owner=False) is None
    gateway.openclaw.agent_writes(NOTE, gateway.memory, "untrusted")
    assert gateway.refusal(NOTE, more, is_owner=False) is None


def test_a_stale_file_is_held_back_and_a_fresh_note_named(gateway):
    gateway.write(NOTE, "- Baked.\n")
    for path in ("MEMORY.md", NOTE):
        gateway.repo.append(path, "- From the shell.\n")
    for path in ("MEMORY.md", NOTE):
        refusal = gateway.refusal(path, gateway.repo.read(path) + "- More.\n")
        assert safe_place(refusal) == NOTE.replace(".md", "-2.md")
        assert ("/nightkeep restore" in refusal) == (path == "MEMORY.md")


@pytest.mark.parametrize("origin", [{}, *ORIGINS])
def test_on_a_later_release_a_wipe_is_blocked_but_nothing_for_trust(gateway, origin):
    origin = {**origin, "release": "2026.11.12"}
    gateway.openclaw.upgrade_to(origin["release"])
    gateway.repo.append("MEMORY.md", "- Typed in an editor.\n")
    more = gateway.repo.read("MEMORY.md") + "- Rye costs 2.\n"
    assert gateway.refusal("MEMORY.md", more, **origin) is None
    assert gateway.notice() is None
    gateway.openclaw.agent_writes("MEMORY.md", more)
    assert "no longer loads" in gateway.notice()  # if it does mind, its own record says so
    gateway.openclaw.put(TRUST, gateway.openclaw.trust_key("MEMORY.md"), {"version": 2})
    assert gateway.refusal("MEMORY.md", more + "- Oats 3.\n", **origin) is None
    assert "memory-append-only" in gateway.refusal("MEMORY.md", "", **origin)


def test_entries_that_are_not_committed_yet_count(gateway):
    gateway.write(NOTE, gateway.memory)
    assert "note-overwritten" in gateway.refusal(NOTE, "- Something else.\n")


def test_a_linked_memory_file_is_checked_under_either_name(gateway):
    gateway.repo.write({"MEMORY.md": None, "kept/facts.md": gateway.memory})
    (gateway.folder / "MEMORY.md").symlink_to("kept/facts.md")
    gateway.repo.commit()
    assert gateway.ask("files")["files"]["kept/facts.md"] is True
    for path in ("MEMORY.md", "kept/facts.md"):
        assert "memory-append-only" in gateway.refusal(path, "")


def test_each_agent_is_checked_against_its_own_files(gateway, other_gateway):
    other_gateway.write("MEMORY.md", gateway.memory + "- Papers are in the blue folder.\n")
    assert "agents/research/MEMORY.md" in other_gateway.refusal("MEMORY.md", "")


def test_a_plugin_of_another_release_is_told_so(repo):
    outcome = repo.nightkeep("openclaw", stdin=json.dumps({"protocol": 0}))
    assert outcome.code == 2
    assert "install the plugin again" in outcome.err
