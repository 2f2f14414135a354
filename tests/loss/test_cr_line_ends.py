"""A file with bare CRs for line ends is guarded and restored like any other."""

import pytest
from profiles import LAYOUTS

from nightkeep.text.strings import with_line_feeds
from support import FACTS, RESIDUE, TOKEN, bullets

TEXT = f"# Shop\n\n{bullets(FACTS[:12])}"
NEW = "- The van is due in June.\n"
PATHS = ["MEMORY.md", "USER.md", "memory/2026-03-02.md", "memory/oven.md"]


def cr(text):
    return text.replace("\n", "\r")


def findings(repo):
    return [finding for finding in repo.findings("check") if finding[0] != "hidden-text"]


@pytest.mark.parametrize(
    "data", [b"a\r\nb\r\n", b"a\r\r\nb", b"a\r\nb\r", "不\r\n".encode("utf-16"), b"a\0\r\0\n\0"]
)
def test_other_carriage_returns_stay(data):
    assert with_line_feeds(data) == data


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    ("old", "new"),
    [(cr(TEXT), TEXT), (TEXT, cr(TEXT)), (cr(TEXT), cr(TEXT) + NEW), (cr(TEXT), cr(TEXT + NEW))],
)
def test_other_line_ends_and_appends_lose_nothing(repo, path, old, new):
    repo.commit({"MEMORY.md": "", path: old})
    repo.stage({path: new})
    assert findings(repo) == []


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("old", [cr(TEXT), cr(TEXT) + bullets(FACTS[12:])], ids=["CR", "mixed"])
@pytest.mark.parametrize("new", [NEW, cr(f"# Shop\n\n{bullets(FACTS[:2])}{NEW}")], ids=["replaced", "cut"])
def test_a_wipe_is_found_and_restored_as_in_a_clean_file(repo, path, old, new):
    results = []
    for end in ("\n", "\r"):
        repo.commit({"MEMORY.md": "", path: old.replace("\r", end)})
        repo.stage({path: new.replace("\r", end)})
        results.append((findings(repo), repo.nightkeep("restore"), repo.read(path)))
    assert results[0] == results[1]
    assert results[0][0] and FACTS[11] in results[0][2] and NEW in results[0][2]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_backup_holds_the_wipe(repo, layout):
    repo.commit({**layout.others, layout.memory: cr(layout.text(FACTS))})
    repo.write({layout.memory: layout.text(["The van is due in June."])})
    assert repo.nightkeep("backup").code == 1
    assert set(layout.entries(repo.git("show", f"HEAD:{layout.memory}"))) > set(FACTS)


def test_backup_leaves_out_only_the_line_with_a_secret(repo):
    repo.commit({"MEMORY.md": cr(TEXT)})
    repo.append("MEMORY.md", cr(f"- Token: {TOKEN}\n{NEW}"))
    assert repo.nightkeep("backup").code == 1
    assert repo.git("show", "HEAD:MEMORY.md") + "\n" == TEXT + NEW


def test_a_stray_nul_hides_no_wipe(repo):
    repo.commit({"MEMORY.md": cr(TEXT) + "\0"})
    repo.write({"MEMORY.md": NEW})
    assert repo.nightkeep("backup").gave(1, "wipe")


def test_a_fix_takes_only_the_residue(repo):
    repo.commit({"memory/2026-03-02.md": cr(f"{TEXT}\n{RESIDUE}")})
    repo.nightkeep("lint", "--fix")
    assert repo.read("memory/2026-03-02.md") == TEXT


def test_a_link_after_a_fence_still_guards_its_file(repo):
    repo.commit({"MEMORY.md": cr("```\nls\n```\n\n- [Oven](kit/oven.md)\n"), "kit/oven.md": TEXT})
    repo.stage({"kit/oven.md": ""})
    assert findings(repo) == [("file-wiped", "error", "kit/oven.md", 1)]
