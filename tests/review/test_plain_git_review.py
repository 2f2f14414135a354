import pytest
from review_support import (
    DREAMS,
    FACTS,
    MEMORY,
    assert_guard_passes,
    commit_of,
    declined,
    dream,
    dreamt,
    encrypt,
    marked,
    note,
    on_the_branch,
    pending,
    succeed,
    trailers,
    use_driver,
)


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_a_merge_takes_them_all(repo, how):
    proposals = dreamt(repo)
    assert f"git merge {DREAMS}" in succeed(repo, "dream").out
    repo.git("merge", how, DREAMS)
    repo.commit(message="Take the night")
    assert (pending(repo), dream(repo), declined(repo)) == ([], {}, {})
    assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""
    succeed(repo, "undo", next(iter(proposals)))
    assert marked(repo.read("MEMORY.md")) == list(proposals)[1:]
    assert_guard_passes(repo)


def test_any_one_promotion_can_be_picked_or_reverted(repo):
    first, second, third = dreamt(repo)
    use_driver(repo)
    repo.commit({"MEMORY.md": MEMORY + "- Olaf keeps the keys.\n"})
    repo.git("cherry-pick", commit_of(repo, second))
    assert marked(repo.read("MEMORY.md")) == [second]
    assert pending(repo) == [first, third]
    repo.git("cherry-pick", commit_of(repo, third), commit_of(repo, first))
    assert sorted(marked(repo.read("MEMORY.md"))) == sorted([first, second, third])
    assert repo.read("MEMORY.md").count("## Kept from daily notes\n\n- ") == 1

    for name in (second, first):
        repo.git("revert", "--no-edit", commit_of(repo, name, "HEAD"))
    assert marked(repo.read("MEMORY.md")) == [third]
    assert "- Olaf keeps the keys.\n\n## Kept from daily notes\n\n- " in repo.read("MEMORY.md")
    assert (dream(repo), declined(repo)) == ({}, {first: "removed", second: "removed"})
    assert_guard_passes(repo)


def test_the_rest_can_be_merged_after_picks_out_of_order(repo):
    first, second, third = dreamt(repo)
    use_driver(repo)
    repo.git("cherry-pick", commit_of(repo, third), commit_of(repo, first))
    repo.git("merge", "--no-edit", DREAMS)
    assert sorted(marked(repo.read("MEMORY.md"))) == sorted([first, second, third])
    assert_guard_passes(repo)


def test_the_guard_passes_no_more_than_the_exact_revert(repo):
    first, _ = dreamt(repo, 2)
    succeed(repo, "accept", first)
    repo.git("revert", "--no-commit", "HEAD")
    assert repo.nightkeep("check").gave(0, "no findings")
    repo.stage({"MEMORY.md": "# Memory\n\n## People\n"})
    assert repo.nightkeep("check").gave(1, "error[memory-append-only]")


def test_one_struck_from_a_squashed_pull_request_stays_declined(repo, tmp_path):
    first, second, third = dreamt(repo)
    with on_the_branch(repo):
        repo.git("revert", "--no-edit", commit_of(repo, third))
    assert (pending(repo), dream(repo)) == ([first, second], {})
    repo.git("merge", "--squash", DREAMS)
    repo.commit(message="Dreams (#7)")

    clone = repo.clone(tmp_path / "clone", "--single-branch", "--depth=1")
    for copy in (repo, clone):
        assert (dream(copy), pending(copy), declined(copy)) == ({}, [], {third: "rejected"})
    assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""


@pytest.mark.parametrize("files", [{"plan.md": "Mine\n"}, {"photo.png": b"\x89PNG"}, {}])
def test_a_person_s_commit_on_the_branch_is_kept(repo, files):
    old = dreamt(repo, 2)
    with on_the_branch(repo):
        mine = repo.commit(files, "Mine")
    repo.commit(note(FACTS[2:3], ago=0))

    outcome = succeed(repo, "dream")
    assert mine[:10] in outcome.err
    assert "git merge" not in outcome.out
    assert pending(repo)[:2] == list(old)
    succeed(repo, "accept", "--all")
    assert len(marked(repo.read("MEMORY.md"))) == 3
    repo.git("merge-base", "--is-ancestor", mine, DREAMS)

    if files:
        repo.git("cherry-pick", mine)
        assert succeed(repo, "dream").err == ""
        assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""


@pytest.mark.parametrize("amend", [True, False])
def test_a_person_s_wording_on_the_branch_is_the_one_accepted(repo, amend):
    [name] = dreamt(repo, 1)
    with on_the_branch(repo):
        if amend:
            repo.git("reset", "--hard", "HEAD~")
        repo.stage({"MEMORY.md": repo.read("MEMORY.md").replace("as PDF attachments", "by registered post")})
        repo.git("commit", *(["--amend", "--no-edit"] if amend else ["-m", "Reword"]))
    for text in "xy":  # the second rebuild reads what the first one wrote
        repo.commit({"other.md": text})
        assert (dream(repo), repo.git("rev-list", f"{DREAMS}..HEAD")) == ({}, "")
    succeed(repo, "accept", name)
    assert "by registered post" in repo.read("MEMORY.md")
    assert (dream(repo), repo.git("rev-list", f"HEAD..{DREAMS}")) == ({}, "")


@pytest.mark.parametrize(
    "damage", [("Source: memory/", "Source: /etc/"), ("Score: ", "Score: high"), ("Night:", "Day:")]
)
def test_a_damaged_message_is_a_person_s_commit(repo, damage):
    [name] = dreamt(repo, 1)
    with on_the_branch(repo):
        repo.git("reset", "--hard", "HEAD~")
        repo.git("commit", "--amend", "-m", repo.git("log", "-1", "--format=%B").replace(*damage))
    assert pending(repo) == []
    assert "a person has committed" in succeed(repo, "dream").err
    assert trailers(repo, DREAMS) == [name]


def test_a_fresh_clone_goes_on_from_its_origin_s_queue(repo, tmp_path):
    first, second = dreamt(repo, 2)
    clone = repo.clone(tmp_path / "clone")
    assert (pending(clone), dream(clone)) == ([first, second], {})
    assert clone.git("rev-parse", DREAMS) == repo.git("rev-parse", DREAMS)
    succeed(clone, "accept", second)
    assert pending(clone) == [first]


def test_two_machines_that_both_decided_merge_cleanly(repo, tmp_path):
    first, second, third = dreamt(repo)
    clone = repo.clone(tmp_path / "clone")
    use_driver(clone)
    succeed(repo, "accept", first, second)
    repo.commit({"MEMORY.md": repo.read("MEMORY.md") + "- From the desk.\n"})
    succeed(clone, "accept", second)
    succeed(clone, "reject", third)
    clone.commit({"MEMORY.md": clone.read("MEMORY.md") + "- From the laptop.\n"})
    clone.git("pull", "--no-rebase", "--no-edit")

    memory = clone.read("MEMORY.md")
    assert marked(memory) == [first, second]
    assert [memory.count(words) for words in ("Kept from", "the desk", "the laptop")] == [1, 1, 1]
    assert (pending(clone), declined(clone)) == ([], {third: "rejected"})
    assert_guard_passes(clone)


def test_the_driver_merges_encrypted_memory_and_leaves_it_encrypted(repo):
    encrypt(repo)
    use_driver(repo)
    first, second = dreamt(repo, 2, memory=None)
    repo.commit({"MEMORY.md": MEMORY})
    repo.git("merge", "--no-edit", DREAMS)
    assert marked(repo.read("MEMORY.md")) == [first, second]
    assert repo.read("MEMORY.md").startswith(MEMORY)
    assert "Ines" not in repo.git("show", "HEAD:MEMORY.md")


@pytest.mark.parametrize("how", ["reject", "revert"])
def test_an_older_copy_of_the_branch_does_not_bring_a_declined_fact_back(repo, how):
    first, second, third = dreamt(repo)
    start, older = repo.git("rev-parse", "HEAD", DREAMS).split()
    succeed(repo, "init")
    if how == "reject":
        succeed(repo, "reject", second)
    else:
        repo.git("cherry-pick", commit_of(repo, second))
        repo.git("revert", "--no-edit", "HEAD")
    assert "error[declined-promotion]" in repo.run("git", "merge", "--no-edit", older).err
    repo.git("commit", "--no-verify", "--no-edit")
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").code == 1
    succeed(repo, "undo", second)
    succeed(repo, "check", "--range", f"{start}..HEAD")
    assert marked(repo.read("MEMORY.md")) == [first, third]
