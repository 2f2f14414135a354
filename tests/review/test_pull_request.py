"""Review on a forge: the body, and the edits that its web page offers."""

import re

import pytest
from review_support import (
    DREAMS,
    FACTS,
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
    use_driver,
)
from tidying_support import KINDS, MEMORY, MERGE, OLD, REPLACE, RETIRE, queued

from support import TOKEN

WAYS = pytest.mark.parametrize(
    "way", ["merge", "fast-forward", "squash", "bare squash", "rebuild, bare squash"]
)


def without(repo, name):
    return {"MEMORY.md": re.sub(rf".*{name}.*\n", "", repo.read("MEMORY.md"))}


def merge(repo, way, *, delete=True):
    if "rebuild" in way:
        repo.commit({"other.txt": "The main line moves on."})
        succeed(repo, "review", "--rebuild")
    succeed(repo, "check", "--range", f"main..{DREAMS}")
    start = repo.git("rev-parse", "HEAD")
    if "squash" in way:
        repo.git("merge", "--squash", DREAMS)
        repo.git("commit", "--allow-empty", *(["-m", "Dreams (#7)"] if "bare" in way else ["--no-edit"]))
    else:
        repo.git("merge", "--no-ff" if way == "merge" else "--ff-only", "--no-edit", DREAMS)
    if delete:
        repo.git("branch", "-D", DREAMS)
    succeed(repo, "check", "--range", f"{start}..HEAD")


@pytest.mark.parametrize("how", ["accept", "--ff-only", "--no-ff", "--squash"])
def test_an_agent_that_drops_a_promotion_from_the_main_branch_is_refused(repo, tmp_path, how):
    name, _ = dreamt(repo, 2)
    start = repo.git("rev-parse", "HEAD")
    if how == "accept":
        succeed(repo, "accept", "--all")
    else:
        repo.git("merge", how, "--no-edit", DREAMS)
        repo.git("commit", "--no-edit") if how == "--squash" else None
    repo.stage(without(repo, name))
    assert repo.nightkeep("check").gave(1, "memory-append-only")
    repo.commit()
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").gave(1, "memory-append-only")
    clone = repo.clone(tmp_path / "ci")
    assert clone.nightkeep("check", "--range", "HEAD~..HEAD").gave(1, "memory-append-only")
    assert declined(repo) == {}


def test_a_reviewer_may_not_delete_what_was_memory_before(repo):
    dreamt(repo, 1)
    with on_the_branch(repo):
        repo.commit(without(repo, "Ines"))
    assert repo.nightkeep("check", "--range", f"main..{DREAMS}").gave(1, "memory-append-only")
    assert "not rebuilt" in succeed(repo, "review", "--rebuild").err


@WAYS
@pytest.mark.parametrize("delete", [True, False])
def test_a_deleted_line_is_a_lasting_no(repo, tmp_path, way, delete):
    first, second = dreamt(repo, 2)
    with on_the_branch(repo):
        repo.stage(without(repo, first))
        succeed(repo, "check")
        repo.commit()
    merge(repo, way, delete=delete)
    for copy in (repo.clone(tmp_path / "clone"), repo):
        assert (dream(copy), pending(copy), list(declined(copy))) == ({}, [], [first])
    assert (marked(repo.read("MEMORY.md")), repo.git("branch", "--no-merged")) == ([second], "")


@WAYS
@KINDS
def test_putting_the_old_entries_back_is_a_lasting_no(repo, finding, way, wanted):
    [name] = queued(repo, finding, wanted)
    with on_the_branch(repo):
        repo.commit({"MEMORY.md": MEMORY})
    merge(repo, way)
    finding(wanted, ("replace", wanted[1][:1], "Something else."))
    assert (dream(repo), list(declined(repo)), repo.read("MEMORY.md")) == ({}, [name], MEMORY)
    repo.stage(without(repo, wanted[1][0]))
    assert repo.nightkeep("check").gave(1, "memory-append-only")


@WAYS
def test_a_reverted_commit_is_a_lasting_no_among_other_kinds(repo, finding, way):
    repo.commit(note(FACTS[:1]))
    use_driver(repo)
    merged, retired, added = queued(repo, finding, MERGE, RETIRE)
    with on_the_branch(repo):
        repo.git("revert", "--no-edit", commit_of(repo, retired))
    merge(repo, way)
    assert (dream(repo), list(declined(repo))) == ({}, [retired])
    succeed(repo, "undo", added, merged)
    assert repo.read("MEMORY.md") == MEMORY


def test_deleting_a_replacement_does_not_lose_the_old_entry_unnoticed(repo, finding):
    [name] = queued(repo, finding, REPLACE)
    with on_the_branch(repo):
        repo.commit(without(repo, name))
    assert repo.nightkeep("check", "--range", f"main..{DREAMS}").gave(1, "so is what it replaced")
    repo.git("merge", "--squash", DREAMS)
    assert repo.nightkeep("check").gave(1, "so is what it replaced")
    repo.git("reset", "--hard")
    merge(repo, "rebuild, bare squash")
    assert (repo.read("MEMORY.md"), declined(repo)) == (MEMORY, {name: "rejected"})


@KINDS
def test_an_old_branch_does_not_carry_out_what_was_rejected(repo, finding, wanted):
    [name] = queued(repo, finding, wanted)
    use_driver(repo)
    start, older = repo.git("rev-parse", "HEAD", DREAMS).split()
    succeed(repo, "reject", name)
    repo.git("merge", "--no-edit", older)
    assert repo.nightkeep("check", "--range", f"{start}..HEAD").gave(1, "error[declined-promotion]")
    succeed(repo, "undo", name)
    succeed(repo, "check", "--range", f"{start}..HEAD")
    assert repo.read("MEMORY.md") == MEMORY


def test_rebuilds_keep_strikes_and_wordings_and_propose_nothing(repo):
    first, second, third = dreamt(repo)
    with on_the_branch(repo):
        repo.commit(without(repo, first))
        repo.commit(
            {"MEMORY.md": re.sub(rf"- .*(?= <!-- nightkeep:{second})", "- Reworded.", repo.read("MEMORY.md"))}
        )
    succeed(repo, "check", "--range", f"main..{DREAMS}")
    for line in ("- One.\n", "- Two.\n"):
        repo.commit({"MEMORY.md": repo.read("MEMORY.md") + line, **note(FACTS[3:], ago=0)})
        assert succeed(repo, "review", "--rebuild").err == ""
        assert (pending(repo), repo.git("rev-list", f"{DREAMS}..HEAD")) == ([second, third], "")
    assert_guard_passes(repo, DREAMS)
    succeed(repo, "accept", "--all")
    assert "- Reworded. <!--" in repo.read("MEMORY.md")
    assert (declined(repo), repo.git("rev-list", f"HEAD..{DREAMS}")) == ({first: "rejected"}, "")


def test_a_moved_line_is_not_rebuilt_away(repo):
    [name] = dreamt(repo, 1)
    with on_the_branch(repo):
        line = re.search(rf".*{name}.*\n", repo.read("MEMORY.md"))[0]
        tip = repo.commit({"MEMORY.md": without(repo, name)["MEMORY.md"].replace("- Ines", f"{line}- Ines")})
    repo.commit({"other.txt": "x"})
    succeed(repo, "review", "--rebuild")
    assert repo.git("rev-parse", DREAMS) == tip


def body(repo):
    return succeed(repo, "review", "--format", "markdown").out


def test_the_body_has_the_evidence_and_note_text_stays_text(repo, finding):
    lively = "@octo fixes #12 ``` <img src=x> ![a](https://example.com/a) [skip ci]"
    repo.commit({"MEMORY.md": f"{MEMORY}- {lively}\n- Key {TOKEN}\n", **note(FACTS[:1])})
    finding(("replace", [lively], "Calm.", f"Key {TOKEN}"), RETIRE)
    names, text = dream(repo), body(repo)
    assert all(name in text for name in names) and "## 1 to retire, from `MEMORY.md`" in text
    assert f"\n- {OLD[0]}\n" in text and "\n+ Calm.\n" in text and f".md:5: - {FACTS[0]}" in text
    assert not any(words in text for words in (TOKEN, "@octo", "fixes #12", "[skip ci]"))
    outside_code = re.sub(r"(?ms)^```diff\n.*?^```$|`[^`\n]+`", "", text)
    assert not set("@<[`") & set(outside_code)


def test_the_body_quotes_nothing_that_is_encrypted(repo):
    encrypt(repo)
    [name] = dreamt(repo, 1)
    assert name in body(repo) and "Marta" not in body(repo)


def test_the_body_says_what_does_not_fit(repo, monkeypatch):
    dreamt(repo, 6)
    monkeypatch.setattr("nightkeep.review.listing._MOST_CHARS", 1500)
    text = body(repo)
    assert f"also accepts {6 - text.count('```diff')} more" in text and len(text) < 1600
