"""Ratings are remembered between nights, and that must change no result and store no secret."""

import pytest
from openclaw_fixture import OpenClaw
from planning import TODAY, bullets, note, plan, proposed

from nightkeep.dream import light

RULE = "Always water the ferns before opening the skylight."
OTHER = "Tamsin prefers voice notes over long emails."


def cached_bytes(repo):
    return b"".join(file.read_bytes() for file in (repo.path / ".git/nightkeep/caches").iterdir())


def test_a_second_night_rates_nothing_and_is_the_same(repo, monkeypatch):
    text = (
        f"## Greenhouse\n\n- Lessons:\n  - {RULE}\n- Repotted the cactus. {OTHER}\n\n> Never trust a fern.\n"
    )
    first = plan(repo, {note(): text})
    monkeypatch.delattr(light, "_NoteRater")
    assert first.proposals
    assert plan(repo) == first


def test_a_changed_note_is_rated_again(repo):
    assert proposed(repo, {note(): bullets(RULE)}) == [RULE]
    assert proposed(repo, {note(): bullets(OTHER)}) == [OTHER]


def test_changed_cues_rate_every_note_again(repo):
    assert proposed(repo, {note(): bullets(RULE)}) == [RULE]
    files = {".nightkeep.yaml": "dream:\n  cues: [cues.yaml]\n", "cues.yaml": "injection: water the ferns\n"}
    assert proposed(repo, files) == []


def test_a_note_that_loses_trust_is_rated_again(repo):
    assert proposed(repo, {note(): bullets(RULE)}) == [RULE]
    OpenClaw(repo.path).agent_appends(note(), bullets(OTHER), origin="untrusted")
    assert proposed(repo) == []


def test_a_damaged_cache_is_ignored(repo):
    first = plan(repo, {note(): bullets(RULE)})
    for file in (repo.path / ".git/nightkeep/caches").iterdir():
        file.write_bytes(file.read_bytes().replace(b"water", b"drown"))
    assert plan(repo) == first


@pytest.mark.parametrize(
    "text",
    [
        "- The wifi password is marmalade7.\n",
        "- Shed\n  - password: marmalade7\n  - Always lock it.\n",
        "## Wifi password: marmalade7\n\n- Always lock the shed.\n",
        "Notes\n(password: marmalade7):\n- Always lock the shed.\n",
    ],
)
def test_no_secret_is_stored(repo, text):
    plan(repo, {note(): f"{text}\n## Ferns\n\n{bullets(RULE)}"})
    assert RULE.encode() in cached_bytes(repo)
    assert b"marmalade7" not in cached_bytes(repo)


def test_a_statement_with_a_secret_is_still_explained(repo):
    plan(repo, {note(): bullets("The wifi password is marmalade7.")})
    explained = repo.nightkeep("explain", "wifi", f"--as-of={TODAY}")
    assert "dropped as noise: secret" in explained.out
    assert "marmalade7" not in explained.out


def test_a_redaction_that_git_pulled_clears_the_ratings_at_the_next_backup_and_only_then(repo, tmp_path):
    repo.commit({"MEMORY.md": bullets(OTHER, RULE), note(): bullets(OTHER, RULE)})
    clone = repo.clone(tmp_path / "clone")
    clone.nightkeep("backup")
    plan(clone)
    repo.write({"MEMORY.md": bullets(OTHER), note(): bullets(OTHER)})
    assert repo.nightkeep("rewrite", "--redact", "--allow-large", "--yes", "-m", "Private").code == 0
    clone.git("pull", "-q")
    assert RULE.encode() in cached_bytes(clone)
    assert clone.nightkeep("backup").code == 0
    assert not list(clone.path.glob(".git/nightkeep/caches/statements-*"))
    plan(clone)
    clone.nightkeep("backup")
    assert OTHER.encode() in cached_bytes(clone)
