"""Stand-ins for cron and Claude Code, which run the commands that `init` installs."""

import json
import os
from pathlib import Path

from support import Sandbox

STAND_IN = """#!/bin/sh
table="$(dirname "$0")/table"
[ ! -e "$table.denied" ] || { echo "You are not allowed to use this program" >&2; exit 1; }
case $1 in
  -l) [ -e "$table" ] || { echo "no crontab for tester" >&2; exit 1; }; cat "$table" ;;
  -) cat > "$table" ;;
  *) exit 2 ;;
esac
"""
THEIRS = b"MAILTO=me@example.com\n\n# caf\xe9\n5 4 * * * nightkeep -C /srv/other backup --quiet\n"


def run_as_cron(repo, line):
    command = line.split(" ", 5)[5]
    assert "%" not in command.replace("\\%", "")
    shell = ("env", "-i", "PATH=/usr/bin:/bin", f"HOME={os.environ['HOME']}", "sh", "-c")
    return Sandbox(repo.path.parent).run(*shell, command.replace("\\%", "%"))


def fire(project, event, **fields):
    (group,) = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"][event]
    if "tool_name" in fields:
        assert fields["tool_name"] in group["matcher"].split("|")
    payload = {
        "session_id": "abc123",
        "transcript_path": str(Path.home() / ".claude/projects/x/transcript.jsonl"),
        "cwd": str(project.path),
        "permission_mode": "default",
        "hook_event_name": event,
        **fields,
    }
    return project.run("sh", "-c", group["hooks"][0]["command"], stdin=json.dumps(payload))


def use(project, tool, path, **given):
    return fire(project, "PreToolUse", tool_name=tool, tool_input={"file_path": str(path), **given})
