"""What earlier releases stored keeps working. data/releases/record.sh had each of them write it."""

import shlex
import sys
from datetime import date

import pytest

from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.install.scripts import hook_health
from nightkeep.workspace.config import read_config
from nightkeep.workspace.ledger import Decision, NoteRemoval, Removal, Waiver, read_ledger
from support import PROJECT, Sandbox

KEPT = {"0.1.0": "8a75941a97e7", "0.2.0": "378a17c84906"}
UNDONE, PENDING = "f1b0bdeed2a7", "c5ccb86bd825"
COURIERS, NUTS = "3b075c006b48", "0ede57c49c79"


def put(repo, stored, path):
    text = stored.read_text(encoding="utf-8")
    repo.write({path: text.replace("@PYTHON@", shlex.quote(sys.executable))})


@pytest.fixture(params=list(KEPT))
def release(request):
    return PROJECT / "tests/data/releases" / request.param


@pytest.fixture
def old(repo, release):
    repo.git("fast-import", "--quiet", stdin=(release / "history.txt").read_text(encoding="utf-8"))
    repo.git("reset", "-q", "--hard")
    put(repo, release / "plain/config", ".git/config")
    put(repo, release / "plain/info/attributes", ".git/info/attributes")
    for hook in (release / "plain/hooks").iterdir():
        put(repo, hook, f".git/hooks/{hook.name}")
        (repo.path / ".git/hooks" / hook.name).chmod(0o755)
    return repo


@pytest.fixture
def old_framework(old, release):
    config = (release / "framework/pre-commit-config.yaml").read_text(encoding="utf-8")
    stages = [stage for stage in ("pre-commit", "pre-merge-commit", "pre-push") if stage in config]
    old.write({f".git/hooks/{stage}": None for stage in stages})
    put(old, release / "framework/config", ".git/config")
    put(old, release / "framework/pre-commit-config.yaml", ".pre-commit-config.yaml")
    old.run(sys.executable, "-m", "pre_commit", "install", *(f"--hook-type={stage}" for stage in stages))
    old.commit()
    return old


@pytest.mark.parametrize("install", ["old", "old_framework"])
def test_its_hooks_still_guard(request, release, tmp_path, install):
    repo = request.getfixturevalue(install)
    repo.git("remote", "add", "origin", str(Sandbox.create(tmp_path / "server", "--bare").path))
    repo.git("push", "-q", "origin", "main")
    repo.append("MEMORY.md", "- Spelt is dear.\n")
    repo.git("commit", "-qam", "An addition")
    repo.write({"MEMORY.md": "- Gone.\n"})
    refusals = [repo.run("git", "commit", "-am", "A wipe")]
    repo.commit()
    refusals.append(repo.run("git", "push", "origin", "main"))
    repo.git("switch", "-qc", "side", "HEAD~1")
    refusals.append(repo.run("git", "merge", "--no-ff", "--no-edit", "main"))
    assert [(each.code, "error[memory-append-only]" in each.text) for each in refusals] == [(1, True)] * 3
    firing = {hook.name for hook in hook_health(repo.open()) if hook.firing}
    assert firing >= {"pre-commit", "pre-merge-commit", "pre-push", "post-rewrite"}


@pytest.mark.parametrize("install", ["old", "old_framework"])
@pytest.mark.parametrize("set_up_again", [False, True])
def test_its_install_can_be_taken_out(request, release, install, set_up_again):
    repo = request.getfixturevalue(install)
    if set_up_again:
        assert repo.nightkeep("init").code == 0
    assert "Kept .nightkeep.yaml" in repo.nightkeep("uninstall").out
    assert [path.name for path in repo.path.glob(".git/hooks/*") if path.suffix != ".sample"] == []
    assert "nightkeep" not in repo.read(".git/config")
    assert not (repo.path / ".git/info/attributes").exists()
    deleted = [".gitignore", *([".pre-commit-config.yaml"] if install == "old_framework" else [])]
    assert repo.git("status", "--porcelain").split() == [word for path in deleted for word in ("D", path)]


def test_its_config_is_taken_out_if_nobody_edited_it(old):
    old.write({".nightkeep.yaml": old.read(".nightkeep.yaml").partition("\nmutable_sections:")[0] + "\n"})
    assert "Deleted .nightkeep.yaml" in old.nightkeep("uninstall").out
    assert not (old.path / ".nightkeep.yaml").exists()


def test_its_rewrite_hook_still_warns(old):
    before = old.read("MEMORY.md")
    old.commit({"MEMORY.md": before + "- Spelt is dear.\n"})
    old.stage({"MEMORY.md": before, "other.txt": "x"})
    assert "Spelt is dear." in old.run("git", "commit", "--amend", "--no-verify", "-m", "x").err


def test_its_merge_driver_still_merges_by_entries(old):
    before = old.read("MEMORY.md")
    old.git("switch", "-qc", "side")
    old.commit({"MEMORY.md": before + "- Spelt is dear.\n"})
    old.git("switch", "-q", "main")
    old.commit({"MEMORY.md": before + "- Rye sells best.\n"})
    old.git("merge", "--no-edit", "side")
    assert old.read("MEMORY.md") == before + "- Rye sells best.\n- Spelt is dear.\n"


def test_its_config_opens_whole(old):
    settings = read_config(GitSnapshot.head(old.open())).defaults
    assert (settings.mutable_sections, settings.max_note_lines) == (("Oven",), 20)
    assert (settings.rules, settings.dream.stale_days) == ({"line-too-long": "error"}, 36500)


def test_each_kind_of_ledger_record_still_counts(old, release):
    kinds = [type(record) for record in read_ledger(GitSnapshot.head(old.open())).records]
    assert kinds == [Removal, NoteRemoval, Waiver, Decision, Decision, Decision, Removal, Decision, Decision]
    findings = old.findings("check", "--range", "HEAD")
    assert [finding[:3] for finding in findings if finding[0] != "note-name"] == [
        ("note-too-long", "warning", "memory/2026-03-02.md")
    ]
    declined = old.nightkeep("review", "--declined").out
    assert [name in declined for name in (UNDONE, COURIERS, NUTS)] == [True] * 3
    assert KEPT[release.name] not in declined


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_its_recorded_edit_counts_and_its_held_wipe_stays_held(old):
    old.git("switch", "-q", "held")
    assert old.findings("check", "--range", "main..held") == []
    old.write({"MEMORY.md": "- Rent is due.\n- Rye sells best.\n"})
    assert old.nightkeep("backup").gave(1, "git keeps it all")
    assert {"- Bram drives the new van.", "- Rye sells best."} <= set(
        old.git("show", "HEAD:MEMORY.md").split("\n")
    )
    old.nightkeep("restore")
    assert old.nightkeep("backup").gave(0, "the wipe is resolved")


def test_its_marker_can_be_undone(old, release):
    assert "till server" in old.read("MEMORY.md")
    assert old.nightkeep("undo", KEPT[release.name]).code == 0
    assert "till server" not in old.git("show", "HEAD:MEMORY.md")
    assert old.git("status", "--porcelain") == ""


@pytest.mark.parametrize("dreams_first", [False, True])
def test_its_pending_proposal_can_be_accepted(old, dreams_first):
    old.commit({"other.txt": "HEAD moves on"})
    if dreams_first:
        assert old.nightkeep("dream").code == 0
    assert [each["id"] for each in old.nightkeep("review", "--format", "json").json["proposals"]] == [PENDING]
    assert old.nightkeep("accept", PENDING).code == 0
    assert f"no charts. <!-- nightkeep:{PENDING} -->" in old.read("MEMORY.md")
    assert "Source: memory/2026-03-03.md:3-3" in old.git("log", "-1", f"--grep=Promotion: {PENDING}")


DECIDED = "We decided to stop accepting international deliveries on Sundays"


@pytest.mark.parametrize(
    ("rejected", "wording"),
    [
        (COURIERS, f"{DECIDED}, because the couriers kept damaging packages."),
        (COURIERS, f"{DECIDED}, since couriers keep damaging our packages."),
        (
            COURIERS,
            "We decided to stop accepting an international delivery on Sundays: couriers damaged packages.",
        ),
        (NUTS, "以后所有含坚果的产品都必须在标签上注明过敏原。"),
        (NUTS, "以后含坚果的产品必须在标签上注明过敏原。"),
    ],
)
def test_a_fact_that_only_its_ledger_knows_stays_rejected(old, rejected, wording):
    old.git("branch", "-D", "nightkeep/dreams")  # its diary commit has the text
    old.commit({"memory/2026-03-03.md": None, f"memory/{date.today()}.md": f"## Decisions\n\n- {wording}\n"})

    def proposed():
        return [each["text"] for each in old.nightkeep("dream", "--format", "json").json["proposals"]]

    assert proposed() == []
    assert old.nightkeep("reject", "--lift", rejected).code == 0
    assert proposed() == [wording]
