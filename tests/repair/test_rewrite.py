import json

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import TOKEN, Sandbox

MEMORY = "".join(
    f"- The {thing} is kept in the cellar.\n" for thing in ("rye", "salt", "oil", "yeast", "honey")
)
SALT = "- The salt is kept in the cellar.\n"
PRUNED = MEMORY.replace(SALT, "")


@pytest.fixture
def start(repo):
    repo.write({"MEMORY.md": MEMORY})
    repo.nightkeep("init")
    return repo.commit()


def rewrite(repo, *options, **more):
    return repo.nightkeep("rewrite", "-m", "No longer true", *options, **more)


def test_the_archive_gets_a_corrected_wording_below_the_stale_one(repo, start):
    for text in (
        MEMORY + "- Orders over 80 euros need a deposit.\n",
        MEMORY + "- Orders over 95 euros need a deposit.\n",
        "# Memory\n",
    ):
        repo.write({"MEMORY.md": text})
        repo.nightkeep("backup")
        if "80" in text:  # so that the week begins with this wording
            then = "2020-01-01T00:00:00Z"
            repo.run(
                "git", "commit", "-q", "--amend", "--no-edit", "--no-verify", env={"GIT_COMMITTER_DATE": then}
            )
    assert rewrite(repo, "--allow-large", "--yes").code == 0
    archive = repo.read("memory/MEMORY-archive.md")
    assert archive.index("over 80 euros") < archive.index("over 95 euros")


def test_the_edit_and_its_record_are_one_commit(repo, start):
    repo.stage({"other.txt": "staged work"})
    repo.write({"MEMORY.md": PRUNED})
    outcome = rewrite(repo, stdin="y\n")
    assert (outcome.code, "- The salt is kept in the cellar." in outcome.out) == (0, True)
    assert repo.git("show", "--format=%s", "--name-only").split("\n") == [
        "Rewrite memory: No longer true",
        "",
        LEDGER_PATH,
        "MEMORY.md",
    ]
    assert repo.git("status", "--short") == "A  other.txt"
    assert json.loads(repo.read(LEDGER_PATH))["reason"] == "No longer true"
    assert "salt" not in repo.read(LEDGER_PATH)
    assert repo.findings("check", "--range", f"{start}..HEAD") == []


def test_a_squash_merge_accepts_that_edit_and_no_more(repo, start):
    repo.git("switch", "-qc", "prune")
    repo.write({"MEMORY.md": PRUNED})
    rewrite(repo, "--yes")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", "prune")
    assert repo.nightkeep("check").gave(0, "no findings")
    repo.stage({"MEMORY.md": PRUNED.replace("oil", "lard")})
    assert repo.nightkeep("check").gave(1, "error[memory-append-only]")


@pytest.mark.parametrize(
    ("text", "options", "stdin", "complaint"),
    [
        pytest.param(PRUNED, (), "n\n", "--yes", id="declined"),
        pytest.param(PRUNED, (), "", "--yes", id="nobody to ask"),
        pytest.param(SALT, ("--yes",), "", "80%", id="large"),
        pytest.param(MEMORY, ("--yes",), "", "no edit", id="no edit"),
        pytest.param(PRUNED + f"- Token {TOKEN}\n", ("--yes",), "", "error[secret]", id="secret"),
    ],
)
def test_refusals_commit_nothing(repo, start, text, options, stdin, complaint):
    repo.write({"MEMORY.md": text})
    outcome = rewrite(repo, *options, stdin=stdin)
    assert (outcome.code, complaint in outcome.err, TOKEN in outcome.text) == (1, True, False)
    assert (repo.git("rev-parse", "HEAD"), repo.read("MEMORY.md")) == (start, text)
    assert not (repo.path / LEDGER_PATH).exists()


def test_a_reason_and_a_commit_are_needed(repo):
    repo.write({"MEMORY.md": MEMORY})
    assert repo.nightkeep("rewrite").gave(2, "give the reason")
    assert rewrite(repo).gave(2, "no commit yet")


def test_a_reason_cannot_forge_a_trailer(repo, start):
    repo.write({"MEMORY.md": PRUNED})
    repo.nightkeep("rewrite", "--yes", "-m", "x\n\nSigned-off-by: Odile")
    assert repo.git("log", "-1", "--format=%b") == ""


def test_retiring_a_workspace_and_its_notes(repo, start):
    files = ["old/MEMORY.md", *(f"old/memory/2026-03-0{day}.md" for day in range(1, 6))]
    repo.commit(dict.fromkeys(files, MEMORY))
    repo.write({**dict.fromkeys(files), "MEMORY.md": PRUNED})
    outcome = rewrite(repo, "old", "--yes", "--allow-large", "--format", "json")
    assert len(outcome.json["going"]) == 6
    assert repo.git("status", "--short") == "M MEMORY.md"
    assert repo.findings("check", "--range", "HEAD~1..HEAD") == []


def test_a_loss_that_is_already_committed_can_be_recorded(repo, start):
    repo.commit({"MEMORY.md": PRUNED + SALT})
    assert "nightkeep rewrite --from" in repo.nightkeep("check", "--range", f"{start}..HEAD").out
    assert rewrite(repo, "--yes", "--from", start).code == 0
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 0


def test_amend_fixes_a_typo_until_it_is_pushed(repo, start, tmp_path):
    repo.commit({"MEMORY.md": MEMORY + "- Teh van is blue.\n"}, "Add the van")
    repo.write({"MEMORY.md": MEMORY + "- The van is blue.\n"})
    assert repo.nightkeep("rewrite", "--amend", "--yes").code == 0
    assert repo.git("log", "--format=%s", f"{start}..") == "Add the van"
    assert repo.git("diff", "--name-only", start, "HEAD") == "MEMORY.md"
    repo.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "server", "--bare").path))
    repo.git("push", "origin", "main")
    repo.write({"MEMORY.md": MEMORY + "- The van is red.\n"})
    assert "has been pushed" in repo.nightkeep("rewrite", "--amend", "--yes").err


def test_edit_keeps_what_the_agent_appends_meanwhile(repo, start):
    editor = f"""sh -c 'sed -i.bak /salt/d "$0"; echo "- Meanwhile." >> {repo.path}/MEMORY.md'"""
    assert rewrite(repo, "--edit", "--yes", env={"VISUAL": editor}).code == 0
    assert (repo.read("MEMORY.md"), repo.git("show", "HEAD:MEMORY.md")) == (
        PRUNED + "- Meanwhile.\n",
        PRUNED.strip(),
    )


def test_tidy_drops_exact_duplicates(repo, start):
    repo.commit({"MEMORY.md": MEMORY + SALT})
    assert rewrite(repo, "--tidy", "--yes").code == 0
    assert repo.read("MEMORY.md") == MEMORY
    assert repo.findings("check", "--range", "HEAD~1..HEAD") == []
    assert "nothing to tidy" in rewrite(repo, "--tidy").out


@pytest.mark.parametrize("purge", ["amend", "replace text"])
def test_redaction_clears_every_copy_and_lets_the_purge_through(repo, start, tmp_path, purge):
    private = "- Tobiah sleeps at 12 Quillfeather Lane.\n"
    server = Sandbox.create(tmp_path / "server", "--bare")
    server.nightkeep("init")
    repo.git("remote", "add", "origin", str(server.path))
    repo.commit({"MEMORY.md": MEMORY + private})
    repo.git("push", "origin", "main")
    repo.write({"MEMORY.md": private})
    for command in (["restore"], ["lint"], ["search", "Quillfeather"]):
        repo.nightkeep(*command)

    repo.write({"MEMORY.md": MEMORY})
    outcome = rewrite(repo, "--redact", "--yes")
    assert (outcome.code, "Quillfeather" in outcome.text) == (0, False)
    kept = [path for path in (repo.path / ".git/nightkeep").rglob("*") if path.is_file()]
    assert not [path for path in kept if b"quillfeather" in path.read_bytes().lower()]
    assert repo.nightkeep("search", "--lost", "Tobiah", "--format", "json").json["results"] == []

    ledger = repo.read(LEDGER_PATH)
    repo.git("reset", "--hard", start)
    if purge == "replace text":
        repo.commit({"MEMORY.md": MEMORY + "- Tobiah sleeps at ***REMOVED***.\n"})
    repo.commit({"MEMORY.md": MEMORY, LEDGER_PATH: ledger}, "Rewrite memory: No longer true")
    repo.git("push", "--force", "origin", "main")
    assert "Quillfeather" not in server.git("log", "-p", "main")


def test_a_redaction_permits_no_other_loss_in_a_squash(repo, start):
    repo.commit({"MEMORY.md": MEMORY + "- Private.\n"})
    repo.write({"MEMORY.md": MEMORY})
    rewrite(repo, "--redact", "--yes")
    repo.git("reset", "--soft", start)
    repo.commit({"MEMORY.md": PRUNED}, "Squashed")
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").gave(1, "error[memory-append-only]")


def test_a_rewrite_that_fails_authorises_nothing(repo, start):
    for setting in ("gpg.format ssh", "user.signingKey /no/such/key", "commit.gpgSign true"):
        repo.git("config", *setting.split())
    repo.write({"MEMORY.md": PRUNED})
    assert rewrite(repo, "--yes").gave(2, "commit-tree failed")
    repo.stage()
    assert repo.nightkeep("check").gave(1, "error[memory-append-only]")


def test_an_accident_is_not_recorded_along_with_another_edit(repo, start):
    repo.commit({"MEMORY.md": MEMORY + SALT, "agents/a/MEMORY.md": MEMORY})
    repo.write({"MEMORY.md": MEMORY.replace("oil", "lard") + SALT, "agents/a/MEMORY.md": PRUNED})
    assert "already missing" in rewrite(repo, "--tidy", "--yes").err
    assert rewrite(Sandbox(repo.path / "agents/a"), "--yes").code == 0
    assert repo.git("status", "--short") == "M MEMORY.md"


def test_taking_a_committed_secret_out_points_at_redaction(repo, start):
    repo.commit({"MEMORY.md": MEMORY + f"- Token {TOKEN}\n"})
    repo.stage({"MEMORY.md": MEMORY})
    assert "nightkeep rewrite --redact" in repo.nightkeep("check").out


def test_redacting_what_was_never_committed_clears_the_copies(repo, start):
    repo.write({"MEMORY.md": "- Private.\n"})
    repo.nightkeep("restore")
    repo.write({"MEMORY.md": MEMORY})
    assert rewrite(repo, "--redact").code == 0
    assert not list((repo.path / ".git/nightkeep").glob("copies/*"))


@pytest.mark.parametrize("paths", [(), ("MEMORY.md",)])
def test_both_halves_of_a_move_are_committed(repo, paths):
    repo.commit({"MEMORY.md": "- Rye sells best.\n- The van is blue.\n"})
    repo.write(
        {"MEMORY.md": "- Rye sells best.\n", "memory/van.md": "- The van is blue.\n", "TOOLS.md": "- x\n"}
    )
    assert repo.nightkeep("rewrite", "--yes", "-m", "Move", *paths).code == 0
    assert repo.git("show", "HEAD:memory/van.md") == "- The van is blue."
    assert repo.git("status", "--short") == "?? TOOLS.md"
