"""Each gets the right verdict, or exit 2 with the cause. None passes by accident."""

import os

import pytest

from support import NIGHTKEEP, Sandbox

MEMORY = "- Rye sells best.\n- The van is blue.\n"


def wiped(repo):
    repo.commit({"MEMORY.md": MEMORY, "other/file.txt": "x"})
    repo.stage({"MEMORY.md": "- Gone.\n"})


def test_no_repo(tmp_path):
    outcome = Sandbox(tmp_path).run(NIGHTKEEP, "check")
    assert (outcome.code, "git init" in outcome.err) == (2, True)


def test_sha256(tmp_path):
    repo = Sandbox.create(tmp_path / "sha", "--object-format=sha256")
    wiped(repo)
    outcome = repo.nightkeep("check")
    assert (outcome.code, "SHA-256" in outcome.err) == (2, True)


def test_reftable(repo):
    wiped(repo)
    # As `git init --ref-format=reftable` marks it, which older gits cannot run.
    repo.append(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n")
    outcome = repo.nightkeep("check")
    assert (outcome.code, "git refs migrate" in outcome.err) == (2, True)


@pytest.mark.parametrize("setup", ["update-index --split-index", "sparse-checkout set --cone --sparse-index"])
def test_split_and_sparse_indexes(repo, setup):
    wiped(repo)
    repo.git(*setup.split())
    assert repo.nightkeep("check").gave(1, "error[memory-append-only]")
    repo.stage({"MEMORY.md": MEMORY + "- More.\n"})
    assert repo.nightkeep("check").gave(0, "no findings")


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_missing_object_is_not_an_absent_file(repo, tmp_path, omitted):
    wiped(repo)
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    outcome = repo.clone(tmp_path / "partial", f"--filter={omitted}").nightkeep(
        "check", "--range", "HEAD~1..HEAD"
    )
    assert (outcome.code, "partial clone" in outcome.err) == (2, True)


def test_a_replace_ref_hides_nothing(repo):
    wiped(repo)
    wipe = repo.commit()
    repo.git("replace", "--graft", wipe)
    assert repo.nightkeep("check", "--range", "HEAD").gave(1, "error[memory-append-only]")


@pytest.mark.parametrize("attributes", [".gitattributes", ".git/info/attributes"])
def test_a_clean_filter_is_undone_before_checking(repo, attributes):
    repo.git("config", "filter.crypt.clean", "base64")
    repo.git("config", "filter.crypt.smudge", "base64 -d")
    repo.commit({attributes: "*.md filter=crypt\n", "MEMORY.md": MEMORY})
    repo.stage({"MEMORY.md": "- First.\n" + MEMORY})
    assert repo.nightkeep("check").code == 0
    repo.stage({"MEMORY.md": "- Gone.\n"})
    assert "Rye sells best." in repo.nightkeep("check").out


@pytest.mark.parametrize("options", [(), ("--bare",)])
def test_ciphertext_is_never_compared(repo, tmp_path, options):
    repo.commit({".gitattributes": "MEMORY.md filter=crypt\n", "MEMORY.md": "AAAA\n"})
    repo.commit({"MEMORY.md": "AAAA\nBBBB\n"})
    outcome = repo.clone(tmp_path / "locked", *options).nightkeep("check", "--range", "HEAD")
    assert (outcome.code, "filter 'crypt'" in outcome.err) == (2, True)


def test_git_crypts_header_is_known_without_attributes(repo):
    repo.stage({"MEMORY.md": b"\0GITCRYPT\0abc"})
    assert "encrypted" in repo.nightkeep("check").err


def test_a_git_folder_kept_elsewhere(tmp_path):
    repo = Sandbox.create(tmp_path / "home")
    wiped(repo)
    (repo.path / ".git").rename(tmp_path / "dotfiles")
    env = {"GIT_DIR": "../dotfiles", "GIT_WORK_TREE": "."}
    assert repo.run(NIGHTKEEP, "check", env=env).gave(1, "error[memory-append-only]")


def test_from_a_subfolder_and_with_dash_c(repo, tmp_path):
    wiped(repo)
    assert Sandbox(tmp_path).findings("-C", str(repo.path / "other"), "check")[0][2] == "MEMORY.md"


@pytest.mark.parametrize("folder", ["a b", "a\nb", os.fsdecode(b"caf\xe9"), "::error::x", "*", "-x"])
def test_odd_names(repo, folder):
    path = f"{folder}/MEMORY.md"
    repo.commit({path: MEMORY, f"{folder}/memory/2026-03-02-{folder}.md": "- A.\n"})
    repo.stage({path: "- Gone.\n"})
    assert repo.findings("check") == [("memory-append-only", "error", path, 1)]
    assert not any(line.startswith("::") for line in repo.nightkeep("check").out.split("\n"))
    assert repo.nightkeep("restore").code == 0
    repo.commit()
    assert repo.nightkeep("check", "--range", "HEAD").code == 0


def test_a_file_past_the_size_limit_is_refused_and_can_be_shortened(repo):
    repo.stage({"memory/2026-03-02.md": "x" * (8 * 2**20 + 1)})
    outcome = repo.nightkeep("check")
    assert (outcome.code, "8 MiB" in outcome.err) == (2, True)
    repo.commit()
    repo.stage({"memory/2026-03-02.md": "- Short.\n"})
    assert repo.nightkeep("check").code == 0


def test_a_symlinked_memory_is_guarded_where_it_lies(repo):
    (repo.path / "MEMORY.md").symlink_to("shared.md")
    repo.commit({"shared.md": MEMORY})
    repo.stage({"shared.md": "- Gone.\n"})
    assert repo.findings("check") == [("memory-append-only", "error", "shared.md", 1)]
