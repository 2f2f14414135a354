import pytest

from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.workspace.config import read_config

BOMB = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("max_note_line: 9", "Did you mean 'max_note_lines'?"),
        ("rules: {note-too-lng: off}", "Did you mean 'rules.note-too-long'?"),
        ("overrides: {a: {dream: {limt: 1}}}", "overrides.a.dream.limit"),
        ("rules: {secret: loud}", "error or warning or off"),
        ("max_note_lines: many", "a whole number"),
        ("max_note_lines: true", "a whole number"),
        ("load_head: 2", "from 0 to 1"),
        ("protect: [1]", "must be text"),
        ("protect: [*.md]", "line 1"),
        ("position: end\nposition: anywhere", "line 2 repeats"),
        ("rules:\n\tsecret: off", "line 2 is not valid YAML"),
        ("- a", "key: value"),
        ("timezone: Mars/Olympus", "not a time zone"),
        ("timezone: 2026-13-45", "month"),
        ("workspaces: [../other]", "not a path inside"),
        ("workspaces: []", "nothing would be checked"),
        ("workspaces: [agnets/ops]", "no folder"),
        ("signers: [odile]", "SSH public keys"),
        ("agent: hermès", "openclaw or claude-code or codex or hermes"),
        ("agent: hermes\nagent: nanobot", "line 2 repeats"),
        ("version: 2", "Upgrade nightkeep"),
        pytest.param(BOMB, "aliases", id="alias bomb"),
        pytest.param("a: " + "[" * 5000, "nested", id="deep"),
        pytest.param("#" * 70_000, "64 KiB", id="large"),
        pytest.param("position: end".encode("utf-16"), "UTF-8", id="utf-16"),
    ],
)
def test_a_bad_config_is_exit_2_with_its_cause(repo, text, complaint):
    repo.stage({"MEMORY.md": "- A.\n", ".nightkeep.yaml": text})
    outcome = repo.nightkeep("check")
    assert (outcome.code, complaint in outcome.err) == (2, True), outcome.text


def test_a_linked_config_is_refused(repo):
    (repo.path / ".nightkeep.yaml").symlink_to("elsewhere.yaml")
    repo.stage({"MEMORY.md": "- A.\n"})
    assert "symbolic link" in repo.nightkeep("check").err


def test_overrides_build_on_the_defaults(repo):
    text = "\ufeffprotect: USER.md\r\nrules: {secret: off}\r\ndream: {days: 7}\r\n"
    text += "overrides:\r\n  ./a/: {dream: {limit: 2}}\r\n"
    repo.write({".nightkeep.yaml": text})
    settings = read_config(WorkingSnapshot(repo.open())).settings_for("a")
    assert (settings.protect, settings.rules, settings.dream[:2]) == (("USER.md",), {"secret": "off"}, (7, 2))


def test_the_commit_that_repairs_a_config_passes(repo):
    repo.commit({"MEMORY.md": "- A.\n", ".nightkeep.yaml": "positon: end\n"})
    repo.stage({".nightkeep.yaml": "position: end\n"})
    assert repo.nightkeep("check").gave(0, "no findings")


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_a_broken_config_leaves_the_last_good_one_in_force(repo, command):
    repo.commit(
        {"MEMORY.md": "- A.\n", "plans/a.md": "- Fire on Monday.\n", ".nightkeep.yaml": "protect: plans/*\n"}
    )
    repo.commit({".nightkeep.yaml": "protekt: plans/*\n"})
    repo.write({"plans/a.md": ""})
    outcome = repo.nightkeep(command)
    assert "plans/a.md" in outcome.text and repo.git("show", "HEAD:plans/a.md") == "- Fire on Monday."


def test_the_repairing_commit_and_the_range_are_checked_under_the_last_good_config(repo):
    start = repo.commit({"plans/a.md": "- Fire on Monday.\n", ".nightkeep.yaml": "protect: plans/*\n"})
    repo.commit({".nightkeep.yaml": "protekt: plans/*\n"})
    repo.stage({".nightkeep.yaml": "protect: plans/*\n", "plans/a.md": ""})
    expected = [("memory-append-only", "error", "plans/a.md", 1)]
    assert repo.findings("check") == expected
    repo.commit()
    assert repo.findings("check", "--range", f"{start}..HEAD") == expected


def test_a_first_config_that_is_broken_never_means_the_defaults(repo):
    repo.commit({"MEMORY.md": "- A.\n", ".nightkeep.yaml": "protekt: plans/*\n"})
    repo.append("MEMORY.md", "- B.\n")
    outcome = repo.nightkeep("backup")
    assert (outcome.code, "Did you mean 'protect'?" in outcome.err) == (2, True)
