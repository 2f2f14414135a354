"""No push publishes a credential: neither `backup --push`, with or without hooks, nor the pre-push hook."""

import random
import re
import shlex

import pytest

from nightkeep.git.snapshot import MAX_FILE_BYTES
from support import FACTS, TOKEN, Sandbox, bullets

MEMORY = bullets(FACTS[:6])
PASSWORD = "The router password is Plum4471"
IN_AND_BESIDE_MEMORY = {
    "a note": ({"memory/2026-03-02.md": f"- {PASSWORD}\n"}, "Save"),
    "state in memory/": ({"memory/state.json": f'{{"token": "{TOKEN}"}}'}, "Save"),
    "a text file in memory/": ({"memory/logins.txt": PASSWORD}, "Save"),
    "a copy": ({"MEMORY.md.bak": f"{MEMORY}- {PASSWORD}\n"}, "Save"),
    "a copy elsewhere": ({"backups/MEMORY.bak": f"- {PASSWORD}\n"}, "Save"),
    "a database in memory/": (
        {"memory/main.db": random.Random(1).randbytes(5000) + f" {TOKEN} ".encode()},
        "Save",
    ),
    "a dot file": ({".env": f"GITHUB={TOKEN}\n"}, "Save"),
    "UTF-16": ({"keys.txt": f"token {TOKEN}\r\n".encode("utf-16")}, "Save"),
    "a log with NUL": ({"run.log": f"\0\0\0\0start\n{TOKEN}\n"}, "Save"),
    "a file's name": ({f"{TOKEN}.txt": "x"}, "Save"),
    "a message": ({"src/app.py": "x"}, f"Rotate\n\nIt is now {TOKEN}"),
    "a message about memory": ({"MEMORY.md": f"{MEMORY}- Router reset.\n"}, PASSWORD),
}
ELSEWHERE = {
    "source": ({"src/deploy.sh": f"export GITHUB={TOKEN}\n"}, "Save"),
    "an outsize file": ({"logs/big.log": ("x" * 99 + "\n") * (MAX_FILE_BYTES // 99) + TOKEN}, "Save"),
}


@pytest.fixture
def server(repo, tmp_path):
    server = Sandbox.create(tmp_path / "server", "--bare")
    repo.git("remote", "add", "origin", str(server.path))
    repo.commit({"MEMORY.md": MEMORY})
    return server


def push(repo):
    return repo.nightkeep("backup", "--push")


def published(server):
    return server.git("rev-list", "--all").split()


def leak_and_undo(repo, files, message):
    leak = repo.commit(files, message)
    repo.git("revert", "--no-commit", "HEAD")
    repo.commit()
    return leak


@pytest.mark.parametrize("name", [*IN_AND_BESIDE_MEMORY, *ELSEWHERE])
def test_backup_refuses_with_no_hook_even_after_the_secret_is_deleted(repo, server, name):
    leak = leak_and_undo(repo, *(IN_AND_BESIDE_MEMORY | ELSEWHERE)[name])
    outcome = push(repo)
    assert outcome.gave(1, f"in commit {leak[:10]} holds a credential")
    assert (published(server), TOKEN in outcome.text, "Plum4471" in outcome.text) == ([], False, False)


@pytest.mark.parametrize("name", IN_AND_BESIDE_MEMORY)
def test_the_hook_refuses_what_was_committed_before_init(repo, server, name):
    leak = leak_and_undo(repo, *IN_AND_BESIDE_MEMORY[name])
    repo.nightkeep("init")
    repo.commit()
    outcome = repo.run("git", "push", "origin", "main")
    assert (outcome.gave(1, f"(commit {leak[:10]})"), published(server)) == (True, [])
    assert TOKEN not in outcome.text


def test_a_products_source_stops_nothing(repo, server):
    repo.nightkeep("init")
    picture = random.Random(1).randbytes(5000) + f" {TOKEN} ".encode()
    source = {
        "src/test_login.py": 'password = "Plum4471"\n',
        "config.yml": "db: postgres://app:walnut@db/app\n",
    }
    repo.commit({**source, "logo.png": picture}, "Test that the password is Plum4471")
    assert push(repo).code == 0
    repo.commit(ELSEWHERE["source"][0])
    assert repo.run("git", "push").code == 0


def test_the_way_out_clears_the_named_commits_and_no_later_one(repo, server):
    repo.nightkeep("init")
    repo.commit()
    repo.commit({"memory/state.json": TOKEN})
    repo.commit({"MEMORY.md": f"{MEMORY}- {PASSWORD}\n- {TOKEN}\n"})
    concerns = repo.nightkeep("backup", "--push", "--format", "json").json["concerns"]
    assert [(each["kind"], each["path"]) for each in concerns] == [
        ("secret", "memory/state.json"),
        ("secret", "MEMORY.md"),
    ]
    repo.git(*shlex.split(re.search("`git (config [^`]+)`", concerns[0]["remedy"])[1]))
    assert push(repo).code == 0
    repo.commit({"memory/state.json": TOKEN[:-2] + "zz"})
    assert push(repo).gave(1, "holds a credential")


def test_a_waiver_added_later_clears_the_false_alarm_in_history(repo, server):
    repo.nightkeep("init")
    repo.commit()
    repo.commit({"TOOLS.md": f"- Sample: {TOKEN}\n"})
    assert push(repo).code == 1
    repo.write({"TOOLS.md": f"- Sample: {TOKEN} <!-- nightkeep:allow secret -->\n"})
    assert push(repo).code == 0


def test_what_a_remote_has_stops_no_push_to_it_but_stops_one_to_another(repo, server, tmp_path):
    repo.commit({"TOOLS.md": f"- Deploy with {TOKEN}\n"})
    repo.git("push", "-u", "origin", "main")
    repo.nightkeep("init")
    repo.git("mv", "TOOLS.md", "AGENTS.md")
    repo.commit()
    repo.append("AGENTS.md", "- Be brief.\n")
    assert push(repo).code == 0
    public = Sandbox.create(tmp_path / "public", "--bare")
    repo.git("remote", "set-url", "origin", str(public.path))
    assert (push(repo).code, repo.run("git", "push").code, published(public)) == (1, 1, [])


def test_the_hook_does_not_trust_what_the_last_remote_had(repo, server, tmp_path):
    public = repo.clone(tmp_path / "public", "--bare")
    repo.commit({"TOOLS.md": f"- Deploy with {TOKEN}\n"})
    repo.git("push", "-u", "origin", "main")
    repo.nightkeep("init")
    repo.git("remote", "set-url", "origin", str(public.path))
    assert (repo.run("git", "push").gave(1, "error[secret]"), len(published(public))) == (True, 1)


@pytest.mark.parametrize(
    ("command", "ref"),
    [
        (("tag", "-a", "v1", "-m", TOKEN), "v1"),
        (("notes", "add", "-m", TOKEN), "refs/notes/commits"),
        (("commit", "--allow-empty", "-m", "Save", f"--author=Bot <{TOKEN}@example.com>"), "main"),
    ],
)
def test_the_hook_reads_tags_notes_and_authors(repo, server, command, ref):
    repo.nightkeep("init")
    repo.git(*command)
    assert (repo.run("git", "push", "origin", ref).gave(1, "error[secret]"), published(server)) == (True, [])


def test_only_a_published_config_turns_the_scan_off(repo, server):
    start = repo.commit({".nightkeep.yaml": "rules: {secret: off}\n"})
    repo.commit({"TOOLS.md": f"- {TOKEN}\n"})
    assert push(repo).gave(1, "holds a credential")
    repo.git("push", "origin", f"{start}:refs/heads/main")
    assert push(repo).code == 0


def test_other_machines_memory_still_comes_in_while_a_push_is_refused(repo, server, tmp_path):
    push(repo)
    other = server.clone(tmp_path / "other")
    other.append("MEMORY.md", "- The van is blue.\n")
    push(other)
    repo.commit({".env": TOKEN})
    assert (push(repo).code, "van is blue" in repo.read("MEMORY.md")) == (1, True)
    assert repo.nightkeep("status", "--strict").gave(1, ".env: not pushed")


def test_a_credential_is_one_finding_however_often_it_is_written(repo):
    start = repo.commit({"MEMORY.md": MEMORY})
    repo.stage({f"memory/2026-03-0{day}.md": f"- Deployed with {TOKEN}\n" for day in range(1, 5)})
    repo.stage({"TOOLS.md": f"- {PASSWORD}\n- Token {TOKEN}\n"})
    staged = repo.nightkeep("check", "--rule", "secret", "--format", "json")
    repo.commit()
    commands = [("lint",), ("check", "--range", f"{start}..HEAD")]
    for outcome in (
        staged,
        *(repo.nightkeep(*each, "--rule", "secret", "--format", "json") for each in commands),
    ):
        findings = outcome.json["findings"]
        assert [(each["line"], len(each.get("also", ()))) for each in findings] == [(1, 0), (2, 4)]
    assert "= also at memory/2026-03-01.md:1, memory/2026-03-02.md:1," in repo.nightkeep("lint").out
