"""`backup --push` goes where a plain `git push` goes, and refuses what that refuses."""

import pytest

from support import TOKEN, Sandbox

SETTINGS = {
    "pushDefault": ["remote.pushDefault private"],
    "pushRemote over pushDefault": ["remote.pushDefault origin", "branch.main.pushRemote private"],
    "pushurl": ["remote.origin.pushurl PRIVATE"],
    "two pushurls": ["remote.origin.pushurl PRIVATE", "remote.origin.pushurl TEMPLATE"],
    "pushInsteadOf": ["url.PRIVATE.pushInsteadOf TEMPLATE"],
    "a refspec": ["remote.origin.push refs/heads/main:refs/heads/backup"],
    "a refspec for another branch": ["remote.origin.push refs/heads/site:refs/heads/site"],
    "a mirror": ["remote.origin.mirror true"],
    "nothing": ["push.default nothing"],
    "simple, with another name": ["branch.main.merge refs/heads/site"],
    "upstream, with another name": ["branch.main.merge refs/heads/site", "push.default upstream"],
    "current, with another name": ["branch.main.merge refs/heads/site", "push.default current"],
    "upstream, on another remote": ["remote.pushDefault private", "push.default upstream"],
    "no upstream": ["branch.main.merge", "branch.main.remote"],
    "no upstream, but pushDefault": ["branch.main.merge", "branch.main.remote", "remote.pushDefault private"],
}


def set_up(folder, settings):
    servers = {name: Sandbox.create(folder / name, "--bare") for name in ("TEMPLATE", "PRIVATE")}
    clone = Sandbox.create(folder / "clone")
    clone.commit({"MEMORY.md": "- Rye sells best.\n"})
    clone.git("remote", "add", "origin", str(servers["TEMPLATE"].path))
    clone.git("remote", "add", "private", str(servers["PRIVATE"].path))
    clone.git("branch", "site")
    clone.git("push", "-u", "origin", "main", "site")
    for setting in settings:
        for name, server in servers.items():
            setting = setting.replace(name, str(server.path))
        key, *value = setting.split()
        clone.git(
            "config", *(["--add"] if key.endswith("pushurl") else [] if value else ["--unset"]), key, *value
        )
    clone.commit({"MEMORY.md": "- Rye sells best.\n- Odile sees her doctor on Fridays.\n"})
    return clone, servers


def holders(servers):
    return {
        (name, ref)
        for name, server in servers.items()
        for ref in server.git("for-each-ref", "--format=%(refname)").split()
        if "doctor" in server.git("show", f"{ref}:MEMORY.md")
    }


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_it_agrees_with_git(tmp_path, settings):
    by_git, git_servers = set_up(tmp_path / "git", settings)
    by_git.run("git", "push")
    clone, servers = set_up(tmp_path / "nightkeep", settings)
    outcome = clone.nightkeep("backup", "--push")
    assert holders(servers) == holders(git_servers)
    assert outcome.gave(0, "The remote is at") if holders(servers) else outcome.gave(1, "not pushed")


def test_two_machines_meet_at_the_push_remote(tmp_path):
    clone, servers = set_up(tmp_path, SETTINGS["pushDefault"])
    clone.nightkeep("backup", "--push")
    other = servers["PRIVATE"].clone(tmp_path / "other")
    other.append("MEMORY.md", "- The van is blue.\n")
    other.nightkeep("backup", "--push")
    clone.append("MEMORY.md", "- The kiln is electric.\n")
    assert clone.nightkeep("backup", "--push").code == 0
    assert "van is blue" in clone.read("MEMORY.md")
    assert "private/main: up to date" in clone.nightkeep("status").out
    assert holders(servers) == {("PRIVATE", "refs/heads/main")}


def test_nothing_but_the_branch_is_pushed(tmp_path):
    clone, servers = set_up(tmp_path, ["push.followTags true", "push.default matching"])
    clone.git("tag", "-a", "v1", "-m", f"Deployed with {TOKEN}")
    clone.git("branch", "-f", "site", "main")
    assert clone.nightkeep("backup", "--push").code == 0
    assert holders(servers) == {("TEMPLATE", "refs/heads/main")}
