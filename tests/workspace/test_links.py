"""Memory behind a symbolic link is guarded, saved and restored like any other."""

import pytest

MEMORY = "".join(f"- Shelf {name} is for bowls.\n" for name in ("one", "two", "three", "four", "five"))
NOTE = "vault/2026-03-02.md"


@pytest.fixture
def linked(repo):
    repo.write({"vault/long.md": MEMORY, NOTE: "- Swept the floor.\n"})
    (repo.path / "MEMORY.md").symlink_to("vault/long.md")
    (repo.path / "memory").symlink_to("vault")
    repo.commit()
    return repo


def errors(repo):
    return [(rule, path) for rule, severity, path, _ in repo.findings("check") if severity == "error"]


def test_a_wipe_is_refused_and_restored(linked):
    linked.stage({"MEMORY.md": ""})
    assert errors(linked) == [("memory-append-only", "vault/long.md")]
    assert linked.nightkeep("restore").code == 0
    assert linked.read("MEMORY.md") == MEMORY and (linked.path / "MEMORY.md").is_symlink()


def test_backup_commits_the_real_files(linked):
    linked.append("MEMORY.md", "- The van is green.\n")
    linked.write({"memory/2026-03-03.md": "- Fired the kiln.\n"})
    assert linked.nightkeep("backup").code == 0
    assert linked.git("show", "--name-only", "--format=").split() == ["vault/2026-03-03.md", "vault/long.md"]


def test_removing_the_link_to_a_folder_is_refused_until_the_config_allows_it(linked):
    linked.stage({"memory": None})
    assert errors(linked) == [("guard-weakened", "memory")]
    linked.git("reset", "--hard")
    linked.commit({".nightkeep.yaml": "exclude: [vault/2026-*]\n"})
    linked.stage({"memory": None})
    assert errors(linked) == []


def test_pointing_a_link_elsewhere_is_a_loss(linked):
    linked.write({"MEMORY.md": None, "vault/new.md": "- Other.\n"})
    (linked.path / "MEMORY.md").symlink_to("vault/new.md")
    linked.stage()
    assert ("memory-append-only", "MEMORY.md") in errors(linked)


def test_a_link_may_become_a_copy(linked):
    linked.write({"MEMORY.md": None})
    linked.stage({"MEMORY.md": MEMORY})
    assert errors(linked) == []


@pytest.mark.parametrize(
    ("before", "added", "is_refused"),
    [
        ({"backup/ops/MEMORY.md": MEMORY}, "MEMORY.md", True),
        ({"MEMORY.md": MEMORY, "user_odile.md": MEMORY}, "SOUL.md", True),
        ({"memory/MEMORY.md": MEMORY, "USER.md": MEMORY}, "MEMORY.md", False),
        ({"memories/MEMORY.md": "A.\n§\nB.", "memories/USER.md": "C."}, "MEMORY.md", False),
    ],
)
def test_a_change_cannot_unguard_a_file_by_changing_what_is_detected(repo, before, added, is_refused):
    repo.commit(before)
    repo.stage({added: "- New.\n"})
    assert errors(repo) == ([("guard-weakened", added)] if is_refused else [])


@pytest.mark.parametrize("since", [{}, {"memory/2026-03-03.md": "- Fired the kiln.\n"}])
def test_backup_names_a_lost_link_to_the_notes(linked, since):
    linked.write({"memory": None})
    linked.write(since)
    assert linked.nightkeep("backup").gave(1, "git restore -- memory")


@pytest.mark.parametrize(("text", "code"), [(MEMORY.replace("five", "six"), 0), ("- New.\n", 1)])
def test_a_file_saved_over_its_link_is_backed_up(linked, text, code):
    linked.write({"MEMORY.md": None})
    linked.write({"MEMORY.md": text})
    assert linked.nightkeep("backup").code == code
    assert linked.git("show", "HEAD:MEMORY.md") + "\n" == (MEMORY + text if code else text)
    assert linked.git("ls-tree", "HEAD", "MEMORY.md").startswith("100644")
