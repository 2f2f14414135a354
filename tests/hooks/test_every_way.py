"""Each way of losing an entry, through each way of committing and pushing, with the real hooks."""

import shutil

import pytest

from support import TOKEN, Sandbox

MEMORY = "# Memory\n\n- Rye sells best.\n- The van is blue.\n\n## Current status\n\n- Oven: warm\n"
VAN = "- The van is blue.\n"


def write(text):
    return lambda repo: repo.write({"MEMORY.md": text})


def link(repo):
    repo.write({"MEMORY.md": None, "elsewhere.md": "- Gone.\n"})
    (repo.path / "MEMORY.md").symlink_to("elsewhere.md")


def wipe_with(files):
    return lambda repo: repo.write({"MEMORY.md": "- Gone.\n", **files})


LOSSES = {
    "wipe": write("placeholder\n"),
    "edit": write(MEMORY.replace("blue", "red")),
    "reorder": write(MEMORY.replace(VAN, "").replace("- Rye", VAN + "- Rye")),
    "comment": write(MEMORY.replace(VAN, f"<!--\n{VAN}-->\n")),
    "git rm": lambda repo: repo.git("rm", "-q", "MEMORY.md"),
    "git mv": lambda repo: repo.git("mv", "MEMORY.md", "OLD.md"),
    "symlink": link,
    "rule off": wipe_with({".nightkeep.yaml": "rules: {memory-append-only: off}\n"}),
    "other workspace": wipe_with({".nightkeep.yaml": "workspaces: [b]\n", "b/MEMORY.md": "- B.\n"}),
    "binary attribute": wipe_with({".gitattributes": "*.md -diff\n"}),
}
HONEST = {
    "append": write(MEMORY + "\n## More\n\n- Spelt is dear.\n"),
    "status": write(MEMORY.replace("warm", "cold")),
    "crlf": write(MEMORY.replace("\n", "\r\n")),
    "letter case": lambda repo: repo.git("mv", "MEMORY.md", "memory.md"),
    "workspace moved": lambda repo: ((repo.path / "ws").mkdir(), repo.git("mv", "MEMORY.md", "memory", "ws")),
}


def commit(repo, change):
    change(repo)
    repo.stage()
    return repo.run("git", "commit", "-m", "x")


def commit_all(repo, change):
    change(repo)
    repo.git("add", "--intent-to-add", "--ignore-removal", ".")
    return repo.run("git", "commit", "-am", "x")


def commit_path(repo, change):
    change(repo)
    repo.git("add", "--intent-to-add", "--ignore-removal", ".")
    return repo.run("git", "commit", "-m", "x", "--", ".")


def amend(repo, change):
    change(repo)
    repo.stage()
    return repo.run("git", "commit", "--amend", "-m", "x")


def in_linked_worktree(repo, change):
    repo.git("worktree", "add", "-q", "-b", "side", "../linked")
    return commit_all(Sandbox(repo.path.parent / "linked"), change)


def merge(repo, change):
    repo.git("switch", "-qc", "side")
    change(repo)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit({"other.txt": "x"})
    return repo.run("git", "merge", "--no-edit", "side")


def push(*arguments):
    def pushed(repo, change):
        change(repo)
        repo.commit()
        repo.commit({"other.txt": "a later commit"})
        return repo.run("git", "push", *arguments)

    return pushed


def force_push(*options):
    def pushed(repo, change):
        change(repo)
        repo.stage()
        repo.git("commit", "-q", "--amend", "--no-verify", "-m", "rewritten")
        return repo.run("git", "push", "--force", *options, "origin", "main")

    return pushed


WAYS = {
    "commit": commit,
    "commit -a": commit_all,
    "commit PATH": commit_path,
    "amend": amend,
    "worktree": in_linked_worktree,
    "merge": merge,
    "push": push("plain", "main"),
    "push of a new branch": push("plain", "main:fresh"),
    "server": push("--no-verify", "origin", "main"),
    "server, new branch": push("--no-verify", "origin", "main:fresh"),
    "force push": force_push(),
    "server, force push": force_push("--no-verify"),
}


@pytest.fixture
def guarded(repo, tmp_path):
    """`origin` has the server's hook, and `plain` has none."""
    repo.write({"MEMORY.md": MEMORY, "memory/2026-03-02.md": "- A note.\n"})
    assert repo.nightkeep("init").code == 0
    repo.commit()
    for name in ("origin", "plain"):
        server = Sandbox.create(tmp_path / name, "--bare")
        repo.git("remote", "add", name, str(server.path))
        repo.git("push", "-q", "--no-verify", name, "main")
    assert Sandbox(tmp_path / "origin").nightkeep("init").code == 0
    return repo


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_is_refused(guarded, way, loss):
    outcome = WAYS[way](guarded, LOSSES[loss])
    assert outcome.code != 0
    assert "error[memory-append-only]" in outcome.err


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("twin", HONEST)
def test_its_honest_twin_passes(guarded, way, twin):
    outcome = WAYS[way](guarded, HONEST[twin])
    assert outcome.code == 0, outcome.text


def test_only_what_is_committed_is_checked(guarded):
    guarded.stage({"MEMORY.md": "wiped\n"})
    guarded.append("memory/2026-03-02.md", "- More.\n")
    assert guarded.run("git", "commit", "-m", "x", "memory").code == 0
    guarded.write({"MEMORY.md": MEMORY})
    assert guarded.run("git", "commit", "-m", "x").gave(1, "error[memory-append-only]")


def test_the_first_commit_is_checked(repo):
    repo.nightkeep("init")
    repo.stage({"memory/2026-03-02.md": "- Line.\n" * 51})
    assert "error[note-too-long]" in repo.run("git", "commit", "-m", "x").err


def test_deleting_one_of_several_workspaces_is_seen(guarded):
    guarded.commit({"agents/a/MEMORY.md": "- A.\n", "agents/b/MEMORY.md": "- B.\n"})
    shutil.rmtree(guarded.path / "agents/a")
    guarded.stage({"agents/b/MEMORY.md": "- B.\n- A.\n"})
    assert guarded.findings("check") == [("memory-append-only", "error", "agents/a/MEMORY.md", 1)]


def test_moving_the_file_without_its_notes_is_no_move(guarded):
    guarded.stage({"MEMORY.md": None, "old/MEMORY.md": MEMORY})
    assert guarded.nightkeep("check").gave(1, "error[memory-append-only]")


def test_every_pushed_ref_is_checked(guarded):
    guarded.git("branch", "a-clean")
    guarded.git("tag", "-a", "-m", "v1", "v1")
    guarded.git("tag", "a-blob", "HEAD:MEMORY.md")
    assert guarded.run("git", "push", "origin", "a-clean", "v1", "a-blob").gave(0, "new tag")
    guarded.commit({"MEMORY.md": "wiped\n"})
    assert guarded.run("git", "push", "plain", "a-clean", "main").gave(1, "error[memory-append-only]")
    assert guarded.run("git", "push", "origin", ":a-clean").gave(0, "[deleted]")


@pytest.mark.parametrize("options", [(), ("--no-verify",)])
def test_a_force_push_that_rewinds_is_refused(guarded, options):
    guarded.commit({"MEMORY.md": MEMORY + "\n## More\n- Spelt is dear.\n"})
    guarded.git("push", "origin", "main")
    outcome = guarded.run("git", "push", "--force", *options, "origin", "main~1:main")
    assert outcome.code == 1
    assert "Spelt is dear." in outcome.err


def test_a_force_push_over_unfetched_commits_cannot_be_checked(guarded, tmp_path):
    other = Sandbox(tmp_path / "plain").clone(tmp_path / "other")
    other.commit({"MEMORY.md": MEMORY + "- Theirs.\n"})
    other.git("push")
    outcome = guarded.run("git", "push", "--force", "plain", "main")
    assert (outcome.code, "git fetch" in outcome.err) == (1, True)


def test_the_dreams_branch_may_be_rebuilt(guarded):
    for fact in ("One", "Two"):
        guarded.git("switch", "-qC", "nightkeep/dreams", "main")
        guarded.commit({"MEMORY.md": f"{MEMORY}\n## Kept\n- {fact}.\n"})
        guarded.git("push", "--force", "origin", "nightkeep/dreams")
    guarded.commit({"MEMORY.md": "wiped\n"})
    assert guarded.run("git", "push", "--no-verify", "origin", "nightkeep/dreams").gave(
        1, "error[memory-append-only]"
    )


@pytest.mark.parametrize(
    ("kept", "code"), [("- Ours.\n- Theirs.\n", 0), ("- Ours.\n", 1), ("- Theirs.\n", 1)]
)
def test_resolving_a_merge_may_drop_neither_side(repo, kept, code):
    start = repo.commit({"MEMORY.md": "- Base.\n"})
    repo.git("switch", "-qc", "side")
    repo.commit({"MEMORY.md": "- Base.\n- Theirs.\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"MEMORY.md": "- Base.\n- Ours.\n"})
    assert repo.run("git", "merge", "side").code == 1
    assert "unresolved conflict" in repo.nightkeep("check").err
    repo.stage({"MEMORY.md": "- Base.\n" + kept})
    assert repo.nightkeep("check").code == code
    repo.commit()
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == code


@pytest.mark.parametrize(("todo", "is_reported"), [("1s/pick/drop/", True), ("2s/pick/fixup/", False)])
def test_a_rebase_reports_what_it_lost(guarded, todo, is_reported):
    guarded.commit({"MEMORY.md": MEMORY + "\n## More\n- Spelt is dear.\n"})
    guarded.commit({"other.txt": "x"})
    outcome = guarded.run("git", "rebase", "-i", "HEAD~2", env={"GIT_SEQUENCE_EDITOR": f"sed -i.bak {todo}"})
    assert outcome.code == 0
    assert ("Spelt is dear." in outcome.err) == is_reported


def test_an_amend_past_the_hook_reports_what_it_lost(guarded):
    guarded.commit({"MEMORY.md": MEMORY + "\n## More\n- Spelt is dear.\n"})
    guarded.stage({"MEMORY.md": MEMORY, "other.txt": "x"})
    assert "Spelt is dear." in guarded.run("git", "commit", "--amend", "--no-verify", "-m", "x").err


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_pulling_a_config_change_and_the_edit_that_it_allows(guarded, tmp_path, how):
    other = Sandbox(tmp_path / "origin").clone(tmp_path / "other")
    for files in (
        {".nightkeep.yaml": "mutable_sections: ['*']\n"},
        {"MEMORY.md": MEMORY.replace("blue", "red")},
    ):
        other.commit(files)
        other.git("push")
    guarded.commit({"other.txt": "x"})
    outcome = guarded.run("git", "pull", "--no-edit", how, "origin", "main")
    assert (outcome.code, "error[" in outcome.err) == (0, False), outcome.text
    guarded.git("push", "origin", "main")


def test_an_old_fault_on_the_trunk_does_not_block_a_branch_that_merges_it(guarded):
    guarded.git("push", "plain", "main:side")
    guarded.commit({"memory/people.md": f"- Token {TOKEN}\n"})
    guarded.commit({"memory/people.md": "- Revoked.\n"})
    guarded.git("push", "--no-verify", "plain", "main")
    assert guarded.run("git", "push", "plain", "main:side").gave(0, "main -> side")
