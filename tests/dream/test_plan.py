import gc
import sys
from datetime import timedelta

import pytest
from openclaw_fixture import OpenClaw
from planning import TODAY, bullets, daily, note, plan, proposed

import nightkeep
from nightkeep.cli.entry import run
from nightkeep.dream.night import DreamOptions
from nightkeep.errors import NightkeepError
from support import NIGHTKEEP, Sandbox

RULE = "Always water the ferns before opening the skylight."
OTHER = "Tamsin prefers voice notes over long emails."


def test_the_window_and_backfill(repo):
    assert proposed(repo, {note(30): bullets(RULE), note(31): bullets(OTHER)}) == [RULE]
    assert sorted(proposed(repo, backfill=True)) == [RULE, OTHER]
    assert "--backfill" in plan(repo, as_of=TODAY + timedelta(5)).why_nothing


def test_notes_after_the_day_are_not_read(repo):
    night = plan(repo, daily(RULE, OTHER), as_of=TODAY - timedelta(1), backfill=True)
    assert (night.notes_read, [proposal.text for proposal in night.proposals]) == (1, [RULE])


@pytest.mark.parametrize(
    "path",
    ["DREAMS.md", f"memory/dreaming/light/{TODAY}.md", "memory/garden.md", "memory/2030-02-30.md", "USER.md"],
)
def test_only_daily_notes_are_read(repo, path):
    assert proposed(repo, {"MEMORY.md": "# Memory\n", path: bullets(RULE)}) == []


def test_overflow_has_the_day_and_the_trust_of_its_note(repo):
    overflow = note().replace("memory/", "memory/overflow/")
    [proposal] = plan(repo, {note(): bullets("Bought compost."), overflow: bullets(RULE)}).proposals
    assert proposal.sources[0].path == overflow
    OpenClaw(repo.path).agent_appends(note(), bullets(OTHER), origin="untrusted")
    night = plan(repo, {})
    assert night.proposals == ()
    assert night.noise == {"note that OpenClaw marks untrusted": {note(): 2, overflow: 1}}


def test_workspaces_do_not_share_evidence(repo):
    fact = bullets("The label printer listens on port 9100.")
    repo.commit({f"agents/{name}/{note(age)}": fact + bullets(RULE) for age, name in enumerate("aab")})
    [ours], [theirs] = (plan(repo, root=f"agents/{name}").proposals for name in "ab")
    assert (ours.text, theirs.text) == (RULE, RULE)
    assert ours.id != theirs.id


def test_another_clone_and_hash_seed_give_the_same_night(repo, tmp_path):
    repo.commit(daily(RULE, OTHER, "On the whole, Tamsin likes voice notes over long emails."))
    command = (NIGHTKEEP, "dream", "--dry-run", f"--as-of={TODAY}")
    clone = repo.clone(tmp_path / "clone").run(*command, env={"PYTHONHASHSEED": "1"})
    assert RULE in clone.out
    assert clone.out == repo.nightkeep(*command[1:]).out


def test_promoted_text_passes_the_guards_and_is_not_proposed_again(repo):
    text = (
        f"## Greenhouse\n- **Lesson:** {RULE}\n- Always pack for a visit:\n  - the `spare` key\n  - a torch\n"
    )
    repo.commit({"MEMORY.md": "# Memory\n", note(): text + bullets("以后给客户报价之前必须先核对库存。")})
    assert len(repo.nightkeep("dream", f"--as-of={TODAY}", "--format=json").json["proposals"]) == 3
    assert repo.findings("check", "--range", "HEAD..nightkeep/dreams") == []
    repo.git("merge", "-q", "nightkeep/dreams")
    assert proposed(repo) == []


def test_a_dry_run_shows_themes_noise_proposals_and_misses(repo):
    beats = {note(n + 3): bullets(f"Disk at {n}% on the archive host") for n in range(5)}
    repo.commit(beats | daily(RULE, "The Greenhouse pump needs oil.", "Seed trays go to the Greenhouse."))
    out = repo.nightkeep("dream", "--dry-run", f"--as-of={TODAY}").out
    for part in ("Themes: Greenhouse", "template: 5, from", "and 2 more notes", RULE, "Nearest misses"):
        assert part in out


def test_a_night_with_nothing_says_why(repo):
    repo.commit(daily("Bought compost and two trowels."))
    out = repo.nightkeep("dream", "--dry-run", f"--as-of={TODAY}").out
    assert "Nothing to propose: of 1 statement, none is both lasting and new." in out


@pytest.mark.parametrize(
    "text",
    ["- Always " + "a(" * 500_000, "- Always water the ferns at dusk.\n" * 3000, "- always\0\xff " * 50_000],
    ids=["huge line", "identical lines", "binary"],
)
def test_odd_notes_do_not_hide_a_good_one(repo, text):
    night = plan(repo, {note(1): text, note(): bullets(OTHER)})
    assert OTHER in [proposal.text for proposal in night.proposals]
    assert all(len(proposal.sources) <= 50 for proposal in night.proposals)


FRENCH = "Toujours arroser les fougères avant midi sans attendre."


def with_cues(text):
    return {".nightkeep.yaml": "dream:\n  cues: [fr.yaml]\n", "fr.yaml": text, **daily(FRENCH)}


def test_a_users_own_language(repo, tmp_path):
    assert proposed(Sandbox.create(tmp_path / "plain"), daily(FRENCH)) == []
    assert proposed(repo, with_cues("standing: ^toujours *er, désormais\nnegation: [pas]\npassing:\n")) == [
        FRENCH
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("standng: toujours\n", "did you mean 'standing'"),
        ("- toujours\n", "must be a set of"),
        ("standing: [no]\n", "in quotes"),
        ("standing: … toujours\n", "must be 1 to 20 words"),
        ("standing: [\n", "not valid YAML"),
        ("#" * 300_000, "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_cue_file_is_named(repo, text, message):
    with pytest.raises(NightkeepError, match=f"fr.yaml: .*{message}"):
        plan(repo, with_cues(text))


def test_a_missing_cue_file_is_named(repo):
    with pytest.raises(NightkeepError, match=r"fr\.yaml is not committed"):
        plan(repo, {".nightkeep.yaml": "dream:\n  cues: [fr.yaml]\n", **daily(FRENCH)})


def test_notes_in_folders_are_read(repo):
    path = note().replace("memory/", "memory/2030/03/")
    [proposal] = plan(repo, {"MEMORY.md": "# Memory\n", path: bullets(RULE)}).proposals
    assert proposal.sources == ((path, 1, 1),)


def test_an_agent_without_daily_notes_has_its_memory_read(repo):
    repo.commit({".nightkeep.yaml": "agent: claude-code\n", "MEMORY.md": bullets(OTHER)})
    outcome = repo.nightkeep("dream")
    assert outcome.code == 0
    assert "nothing in memory is plainly out of date or repeated" in outcome.out


def test_the_api_returns_typed_results_and_leaves_the_process_alone(repo, capsys):
    repo.commit({"MEMORY.md": "# Memory\n", note(): "## Lessons learned\n" + bullets(RULE)})
    memory, options, frozen = nightkeep.open(repo.path), DreamOptions(as_of=TODAY), gc.get_freeze_count()
    [proposal] = memory.dream(options).proposals
    assert proposal.text == RULE
    assert 'states a standing rule ("always")' in proposal.why
    assert memory.explain("ferns", options)[0].state == "pending"
    assert (gc.get_freeze_count(), gc.isenabled(), capsys.readouterr().out) == (frozen, True, "")


def test_many_workspaces_fit_a_terminal_and_a_pipe_gets_them_all(repo, monkeypatch, capsys):
    repo.commit({f"agents/{number}/{note()}": bullets(RULE) for number in range(25)})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("LINES", "24")
    command = ["dream", "--dry-run", f"--as-of={TODAY}"]
    assert run(command) == 0
    assert capsys.readouterr().out.count(RULE) == 25
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(command) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == ["Read 25 notes in 25 workspaces, and found 25 proposals.", "     1  agents/0"]
    assert "  … and 9 more" in lines
    assert len(lines) < 24
