"""nanobot's /dream-restore passes, and an old copy that is merely written back does not."""

import pytest

from nightkeep.loss.file_delta import file_deltas
from nightkeep.loss.history import history
from support import FACTS, NIGHTKEEP, bullets

MEMORY, CURSOR, PAGE = "memory/MEMORY.md", "memory/.dream_cursor", "memory/wiki/oven.md"
START = {"SOUL.md": "Be brief.\n", "USER.md": "- Name: Odile\n", MEMORY: bullets(FACTS[:4]), CURSOR: "1"}
NANOBOT = {"GIT_AUTHOR_EMAIL": "nanobot@dream"}


def commit(repo, files, message, env=NANOBOT):
    repo.stage(files)
    repo.git("commit", "-qm", message, "--no-verify", env=env)
    return repo.git("rev-parse", "--short=8", "HEAD")


@pytest.fixture
def dream(repo):
    repo.commit(START)
    learnt = {MEMORY: bullets(FACTS[:12]), "USER.md": bullets(FACTS[12:16]), PAGE: bullets(FACTS[16:])}
    return commit(repo, {**learnt, CURSOR: "2"}, "dream: manual run")


@pytest.mark.parametrize(
    "newer", [{CURSOR: "2"}, {CURSOR: "3"}, {"USER.md": bullets(FACTS[12:16])}, {MEMORY: bullets(FACTS[:3])}]
)
def test_an_old_copy_is_refused_unless_all_went_back(repo, dream, newer):
    repo.stage(START | newer)
    assert repo.nightkeep("hook", "pre-commit").gave(1, "memory-append-only")
    commit(repo, {}, f"revert: undo {dream}")
    assert repo.nightkeep("check", "--range", "HEAD~..HEAD").gave(1, "memory-append-only")


def test_only_the_agents_commit_is_an_undo(repo, dream):
    assert repo.nightkeep("check", "--stdin-filename", MEMORY, stdin=START[MEMORY]).code == 1
    repo.nightkeep("init")
    repo.stage(START)
    assert repo.nightkeep("check").gave(1, "memory-append-only")
    assert repo.run("git", "commit", "-m", f"revert: undo {dream}").gave(1, "memory-append-only")
    assert repo.nightkeep("backup").code == 1
    assert FACTS[11] in repo.git("show", f"HEAD:{MEMORY}")


@pytest.mark.parametrize(
    ("message", "env"),
    [("dream: manual run", NANOBOT), ("revert: undo 0000000", NANOBOT), ("revert: undo {}", {})],
)
def test_history_needs_the_message_and_the_author(repo, dream, message, env):
    commit(repo, START, message.format(dream), env)
    assert repo.nightkeep("check", "--range", "HEAD~..HEAD").gave(1, "memory-append-only")
    assert "Lost without a record" in repo.nightkeep("status").text


@pytest.mark.parametrize("fix", [[], ["--fix"]])
@pytest.mark.parametrize("is_latest", [True, False])
def test_an_undo_passes_the_hook_and_later_checks(repo, fix, is_latest):
    repo.commit(START)
    dream = commit(repo, {MEMORY: bullets(FACTS[:12]), CURSOR: "2"}, "dream: manual run")
    if not is_latest:
        commit(repo, {MEMORY: bullets(FACTS[:14]), CURSOR: "3"}, "dream: manual run")
    tip = repo.git("rev-parse", "HEAD")
    repo.stage(START)
    assert repo.run(NIGHTKEEP, "hook", "pre-commit", *fix) == (0, "", "")  # as nanobot's library runs it
    commit(repo, {}, f"revert: undo {dream}")
    commit(repo, {MEMORY: bullets([*FACTS[:4], FACTS[19]]), CURSOR: "4"}, "dream: manual run")
    assert repo.nightkeep("check", "--range", f"{tip}..HEAD").code == 0
    assert "Lost without a record" not in repo.nightkeep("status").text


def test_each_file_that_went_back_is_excused(repo, dream):
    commit(repo, {**START, PAGE: None}, f"revert: undo {dream}")
    [change] = history(repo.open(), ["HEAD"])
    deltas = file_deltas(change)
    assert {delta.path for delta in deltas} == {MEMORY, "USER.md", PAGE}
    for delta in deltas:
        assert delta.undone(delta.diff.losses) == delta.diff.losses != []
