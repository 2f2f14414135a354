import json
import re

import yaml

from nightkeep.agents import SKILL_NAME, skill_text
from nightkeep.agents.openclaw import PROFILE


def test_the_plugin_is_written_outside_the_working_files_and_removed_again(repo, home):
    assert PROFILE.remove_plugin(repo.open()) == []
    said = "\n".join(PROFILE.write_plugin(repo.open()))
    folder = repo.path / ".git/nightkeep/openclaw-plugin"
    assert f"openclaw plugins install {folder} " in said
    assert (folder / "index.js").is_file()
    assert (folder / "skills" / SKILL_NAME / "SKILL.md").read_text() == skill_text()
    command = json.loads((folder / "command.json").read_text())
    assert "nightkeep" in repo.run(*command, "--version", env={"PATH": ""}).out
    assert repo.git("status", "--porcelain") == ""
    assert not (home / ".openclaw").exists()
    assert "plugins uninstall" in PROFILE.remove_plugin(repo.open())[-1]
    assert not folder.exists()


def test_the_skill_names_itself_and_only_commands_and_flags_that_exist(repo):
    assert yaml.safe_load(skill_text().split("---")[1])["name"] == SKILL_NAME
    used = re.findall(r"(?m)(?:`|^ +)nightkeep (\w+)([^`\n]*)", skill_text())
    assert {"search", "propose", "check", "restore"} <= {name for name, _ in used}
    for name, rest in used:
        usage = repo.nightkeep(name, "--help")
        assert usage.code == 0, name
        assert all(flag in usage.out for flag in re.findall(r"--\w+", rest))
