import pytest
from review_support import (
    DREAMS,
    FACTS,
    MEMORY,
    assert_clean,
    assert_guard_passes,
    commit_of,
    day,
    declined,
    dream,
    dreamt,
    encrypt,
    marked,
    note,
    pending,
    succeed,
    trailers,
)

from support import NIGHTKEEP, needs_ssh


def test_one_commit_for_each_promotion_and_then_the_diary(repo):
    proposals = dreamt(repo)

    subjects = repo.git("log", "--reverse", "--format=%s", f"HEAD..{DREAMS}").split("\n")
    assert subjects == [*proposals.values(), f"Add the dream diary for {day()}"]
    assert trailers(repo, DREAMS) == list(proposals)
    for name in proposals:
        commit = commit_of(repo, name)
        assert repo.git("show", "--name-only", "--format=", commit) == "MEMORY.md"
        assert f"Source: memory/{day(1)}.md:" in repo.git("log", "-1", "--format=%b", commit)
    assert repo.git("show", "--name-only", "--format=", DREAMS) == "DREAMS.md"
    assert_guard_passes(repo, DREAMS)


def test_the_queue_reads_back_what_was_proposed(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS[:2])})
    night = succeed(repo, "dream", "--format", "json").json
    assert len(night["proposals"]) == 2
    assert (
        night["pending"]
        == night["proposals"]
        == succeed(repo, "review", "--format", "json").json["proposals"]
    )


def test_a_second_run_adds_nothing_even_with_more_to_propose(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS)})
    assert len(dream(repo, "--limit", "2")) == 2
    tip = repo.git("rev-parse", DREAMS)
    assert "has its 2 proposals already" in succeed(repo, "dream", "--limit", "2").out
    assert repo.git("rev-parse", DREAMS) == tip


def test_the_next_night_only_adds_commits(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS, ago=2)})
    first = dream(repo, "--limit", "2", "--as-of", day(1))
    tip = repo.git("rev-parse", DREAMS)
    second = dream(repo, "--limit", "2")
    assert repo.git("rev-parse", f"{DREAMS}~3") == tip
    assert pending(repo) == [*first, *second]
    assert "proposed 1 day ago" in succeed(repo, "review").out


@pytest.mark.parametrize("move", ["commit", "amend"])
def test_proposals_are_rebuilt_on_a_moved_head(repo, move):
    proposals = dreamt(repo)
    repo.stage({"MEMORY.md": MEMORY + "- Olaf keeps the keys.\n"})
    repo.git("commit", "-m", "Agent", *(["--amend"] if move == "amend" else []))
    assert dream(repo) == {}
    assert repo.git("rev-parse", f"{DREAMS}~4") == repo.git("rev-parse", "HEAD")
    assert trailers(repo, DREAMS) == list(proposals)
    assert "Olaf" in repo.git("show", f"{DREAMS}:MEMORY.md")


def test_an_emptied_branch_survives_an_amend_of_the_main_line(repo):
    dreamt(repo, 1)
    succeed(repo, "accept", "--all")
    repo.stage(note(FACTS[1:2], ago=0))
    repo.git("commit", "--amend", "-m", "Amended")
    assert succeed(repo, "dream").err == ""
    assert repo.git("rev-parse", f"{DREAMS}~2") == repo.git("rev-parse", "HEAD")


def test_a_dirty_tree_is_untouched_and_its_notes_are_counted(repo):
    head = repo.commit({"MEMORY.md": MEMORY, **note(FACTS[:1], ago=3), **note([], ago=2)})
    repo.stage(note(FACTS[1:2], ago=2))
    repo.write(
        {**note(FACTS[2:3]), "stray.txt": "x", "memory/topic.md": "x", "MEMORY.md": MEMORY + "- New.\n"}
    )

    def state():
        files = [path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts]
        return {path: path.read_bytes() for path in [*files, repo.path / ".git/index"]}

    before = state()
    out = succeed(repo, "dream").out
    assert (state(), repo.git("rev-parse", "HEAD")) == (before, head)
    assert "Left 2 uncommitted notes" in out
    assert "git merge" not in out
    assert len(pending(repo)) == 1


@pytest.mark.parametrize(
    ("facts", "options", "count"), [(["Checked the inbox."], [], 0), (FACTS[:2], ["--dry-run"], 2)]
)
def test_an_empty_night_and_a_dry_run_write_nothing(repo, facts, options, count):
    repo.commit({"MEMORY.md": MEMORY, **note(facts)})
    before = repo.git("for-each-ref"), repo.git("count-objects")
    assert len(dream(repo, *options)) == count
    assert "git merge" not in succeed(repo, "dream", *options).out
    assert (repo.git("for-each-ref"), repo.git("count-objects")) == before


def test_before_the_first_commit(repo):
    assert repo.nightkeep("dream").code == 2
    repo.write(note(FACTS))
    assert "Left 1 uncommitted note" in succeed(repo, "dream").out
    assert pending(repo) == []
    assert "Nothing was decided" in succeed(repo, "accept", "--all").out


def test_without_a_memory_file_or_an_identity(repo, home):
    repo.commit(note(FACTS[:2]))
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    proposals = dream(repo)
    succeed(repo, "accept", "--all")
    assert marked(repo.read("MEMORY.md")) == list(proposals)
    succeed(repo, "undo", *proposals)
    assert marked(repo.read("MEMORY.md")) == []
    assert_guard_passes(repo)
    assert_clean(repo)


def test_workspaces_have_their_own_limits_and_files(repo):
    repo.commit({**note(FACTS[:3], folder="agents/a/"), **note(FACTS[:3], folder="agents/b b/")})
    rows = succeed(repo, "dream", "--limit", "2", "--format", "json").json["proposals"]
    assert [row["workspace"] for row in rows] == ["agents/a"] * 2 + ["agents/b b"] * 2
    succeed(repo, "reject", rows[0]["id"])
    succeed(repo, "accept", "--all")
    assert marked(repo.read("agents/a/MEMORY.md")) == [rows[1]["id"]]
    assert marked(repo.read("agents/b b/MEMORY.md")) == [rows[2]["id"], rows[3]["id"]]
    assert_guard_passes(repo)


def test_a_workspace_that_is_gone_takes_its_proposals_along(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS[:1], folder="agents/a/")})
    [name] = dream(repo)
    repo.git("rm", "-r", "agents")
    repo.commit()
    assert "no longer a workspace" in repo.nightkeep("accept", name).out
    dream(repo)
    assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""


def test_the_queue_is_capped(repo):
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "dream:\n  max_pending: 3\n", **note(FACTS, ago=3)})
    assert [len(dream(repo, "--limit", "2", "--as-of", day(ago))) for ago in (2, 1, 0)] == [2, 1, 0]
    assert "the queue is full" in succeed(repo, "dream").out


def test_stale_proposals_are_dropped_but_not_declined(repo):
    first, second, third = proposals = dreamt(repo)
    succeed(repo, "reject", first)
    repo.commit(note([proposals[third]]))
    assert f"{second} (memory/{day(1)}.md no longer says it)" in succeed(repo, "dream").out
    assert pending(repo) == [third]
    assert dream(repo, "--as-of", day(-30)) == {}
    assert pending(repo) == [third]
    assert f"{third} (undecided for over 30 days)" in succeed(repo, "dream", "--as-of", day(-31)).out
    assert declined(repo) == {first: "rejected"}
    assert list(dream(repo)) == [third]


def test_a_fact_that_the_agent_wrote_itself_leaves_the_queue(repo):
    [(name, text)] = dreamt(repo, 1).items()
    repo.commit({"MEMORY.md": f"{MEMORY}- {text}\n"})
    assert pending(repo) == []
    assert "says it already" in succeed(repo, "accept", name).out
    assert (dream(repo), declined(repo)) == ({}, {})
    assert repo.git("rev-list", f"HEAD..{DREAMS}") == ""


def test_apply_accepts_through_the_same_checks(repo):
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "load_cap: 350\n", **note(FACTS[:3])})
    outcome = repo.nightkeep("dream", "--apply", "--format", "json")
    assert outcome.code == 1
    assert [row["result"] for row in outcome.json["decisions"]] == ["accepted", "accepted", "refused"]
    assert len(trailers(repo)) == 2
    assert "git merge" not in succeed(repo, "dream").out
    assert "Make room" in repo.nightkeep("dream", "--apply").out


@pytest.mark.parametrize("kind", ["link", "ignored", "utf-16"])
def test_a_memory_file_that_cannot_take_a_commit_stops_only_its_workspace(repo, kind):
    if kind == "link":
        (repo.path / "MEMORY.md").symlink_to("../outside.md")
    else:
        repo.write({"MEMORY.md": MEMORY.encode("utf-16" if kind == "utf-16" else "utf-8")})
    ignored = {".gitignore": "/MEMORY.md\n"} if kind == "ignored" else {}
    repo.commit({"shared.md": MEMORY, **ignored, **note(FACTS[:1]), **note(FACTS[:1], folder="agents/a/")})
    outcome = repo.nightkeep("dream", "--format", "json")
    assert (outcome.code, [row["workspace"] for row in outcome.json["proposals"]]) == (1, ["agents/a"])
    assert kind in outcome.err.lower()


def test_an_ignored_diary_stays_out_of_git(repo):
    dreamt(repo, 1, files={".gitignore": "DREAMS.md\n", "DREAMS.md": "private\n"})
    succeed(repo, "accept", "--all")
    assert (repo.git("log", "--all", "--oneline", "--", "DREAMS.md"), repo.read("DREAMS.md")) == (
        "",
        "private\n",
    )


@pytest.mark.parametrize("pattern", ["*.md", "MEMORY.md"])
def test_encrypted_memory_leaks_into_no_blob_and_no_message(repo, pattern):
    encrypt(repo, pattern)
    first, second = proposals = dreamt(repo, 2)
    start = repo.git("rev-parse", "HEAD")
    succeed(repo, "accept", second)
    history = repo.git("log", "-p", "--all", f"^{start}")
    assert not any(word in history for word in ("invoices", "billing"))
    assert proposals[second] in repo.read("MEMORY.md")
    assert pending(repo) == [first]
    assert_clean(repo)


@needs_ssh
def test_commits_are_signed_if_the_user_signs(repo, home):
    key = home / "key"
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(key))
    (home / "signers").write_text(f"operator@example.com {key.with_suffix('.pub').read_text()}")
    options = {"gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": home / "signers"}
    for name, value in {**options, "commit.gpgSign": "true"}.items():
        repo.git("config", name, str(value))
    first, second = dreamt(repo, 2)
    succeed(repo, "accept", first)
    assert set(repo.git("log", "--all", "--format=%G? %an").split("\n")) == {"G Test Operator"}

    repo.git("config", "user.signingKey", str(home / "missing"))
    assert repo.nightkeep("accept", second).code == 2
    assert pending(repo) == [second]
    assert_clean(repo)


def test_a_checked_out_branch_is_not_moved(repo, tmp_path):
    [name] = dreamt(repo, 1)
    repo.git("worktree", "add", str(tmp_path / "reading"), DREAMS)
    for command in (["dream"], ["accept", name]):
        outcome = repo.nightkeep(*command)
        assert (outcome.code, "is checked out in" in outcome.err) == (1, True)


def test_a_branch_from_a_later_release_is_not_overwritten(repo):
    repo.commit({"MEMORY.md": MEMORY})
    later = repo.git("commit-tree", "-p", "HEAD", "-m", "New\n\nNightkeep-Queue: v3 other", "HEAD^{tree}")
    repo.git("branch", DREAMS, later)
    outcome = repo.nightkeep("dream")
    assert (outcome.code, "Upgrade nightkeep" in outcome.err) == (2, True)


def test_review_imports_no_scikit_learn(repo):
    dreamt(repo, 1)
    imports = repo.run(NIGHTKEEP, "accept", "--all", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (imports.code, "pygit2" in imports.err, "sklearn" in imports.err) == (0, True, False)


@pytest.mark.parametrize("stamp", ["09:30 - ", "2026-03-01 14:00 (UTC) - ", "[09:30] "])
def test_a_line_with_a_time_in_front_can_be_accepted(repo, stamp):
    repo.commit({"MEMORY.md": MEMORY, **note([stamp + FACTS[1]])})
    succeed(repo, "accept", *dream(repo))
    assert f"- {FACTS[1]} <!--" in repo.read("MEMORY.md")
