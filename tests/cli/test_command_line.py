import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from nightkeep.cli.app import COMMANDS
from support import NIGHTKEEP

HOSTILE = "::error::x \x1b[2J ##[error]y 100% {0} [a](b) \u202e"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(repo, command):
    outcome = repo.nightkeep(*command.split(), "--help")
    assert outcome.code == 0
    assert re.search(rf"Examples?:\n.*nightkeep {command}", outcome.out)


@pytest.mark.parametrize(
    ("words", "expected"), [("re", "restore"), ("check --r", "--range"), ("check --rule se", "secret")]
)
def test_shell_completion(repo, words, expected):
    env = {"_NIGHTKEEP_COMPLETE": "bash_complete", "COMP_WORDS": f"nightkeep {words}"}
    assert (
        f"plain,{expected}\n" in repo.run(NIGHTKEEP, env={**env, "COMP_CWORD": str(len(words.split()))}).out
    )


def test_a_mistyped_command_is_exit_2(repo):
    outcome = repo.nightkeep("chek")
    assert (outcome.code, "chek" in outcome.err) == (2, True)


@pytest.fixture
def refused(repo):
    repo.commit({"a,b: 50%/MEMORY.md": f"- {HOSTILE}\n- 麦\n"})
    repo.stage({"a,b: 50%/MEMORY.md": "- Gone.\n"})
    return repo


def imports_of(repo, *arguments, **options):
    """The exit code of a command as hooks and cron start it, and the modules that it loads."""
    outcome = repo.run(sys.executable, "-X", "importtime", "-P", "-m", "nightkeep.cli", *arguments, **options)
    return outcome.code, set(re.findall(r"(?m)^import time:.*\| +(\S+)$", outcome.err))


HEAVY = {"apprise", "nightkeep.api", "numpy", "rich", "sklearn"}


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ("hook pre-commit", {}),
        ("check", {}),
        ("check", {"PRE_COMMIT": "1", "GIT_INDEX_FILE": ".git/index"}),
        ("check --stdin-filename 'a,b: 50%/MEMORY.md'", {}),
    ],
)
def test_a_hook_imports_nothing_heavy(refused, command, env):
    code, modules = imports_of(refused, *shlex.split(command), env=env)
    assert (code, modules & {"click", *HEAVY}) == (1, set())


@pytest.mark.parametrize("command", ["check", "check --stdin-filename 'a,b: 50%/MEMORY.md'"])
def test_a_check_says_the_same_with_and_without_click(refused, command):
    outcome = refused.nightkeep(*shlex.split(command))
    assert outcome.gave(1, "error[memory-append-only]")
    assert outcome == refused.nightkeep("-C", ".", *shlex.split(command))


def test_the_fixing_hook_does_without_click_when_there_is_nothing_to_fix(repo):
    repo.stage({"MEMORY.md": "- Rye sells best.\n"})
    code, modules = imports_of(repo, "hook", "pre-commit", "--fix")
    assert (code, modules & {"click", *HEAVY}) == (0, set())


def test_openclaws_write_and_the_probe_do_without_click(refused):
    path = "a,b: 50%/MEMORY.md"
    request = {"protocol": 1, "folder": str(refused.path), "event": "write", "tool": "write", "origin": {}}
    request |= {"params": {"content": ""}, "paths": {path: path}}
    code, modules = imports_of(refused, "openclaw", stdin=json.dumps(request))
    assert (code, modules & {"click", *HEAVY}) == (0, set())
    assert refused.nightkeep("openclaw", stdin="[1]").gave(2, "not a JSON object")
    code, modules = imports_of(refused, "hook", "probe")
    assert (code, modules & {"click", *HEAVY}) == (2, set())


def test_claude_codes_hook_loads_git_only_for_a_write_to_its_folder(refused):
    def write(path):
        event = {"hook_event_name": "PreToolUse", "tool_name": "Write"}
        event["tool_input"] = {"file_path": str(refused.path / path), "content": ""}
        code, modules = imports_of(refused, "hook", "claude-code", str(refused.path), stdin=json.dumps(event))
        return code, modules & {"click", "pygit2", *HEAVY}

    assert write("a,b: 50%/MEMORY.md") == (2, {"pygit2"})
    assert write("../app.py") == (0, set())


@pytest.mark.parametrize("command", ["backup --quiet", "search rye", "lint"])
def test_a_frequent_command_loads_only_its_own_part(repo, command):
    repo.commit({"MEMORY.md": "- Rye sells best.\n"})
    code, modules = imports_of(repo, *command.split())
    assert (code, modules & {"nightkeep.dream", *HEAVY}) == (0, set())


@pytest.mark.parametrize("variables", [{}, {"SSL_CERT_FILE": "/my/ca.pem", "SSL_CERT_DIR": "/my/certs"}])
def test_only_libgit2_does_without_the_certificates(repo, monkeypatch, variables):
    for name in [name for name in os.environ if name.startswith("SSL_CERT_")]:
        monkeypatch.delenv(name)
    code = """
import json, os, sys
from nightkeep.cli.entry import run
run(["hook", "probe"])
variables = {name: value for name, value in os.environ.items() if name.startswith("SSL_CERT_")}
print(json.dumps([sys.modules["pygit2"].settings.ssl_cert_file, variables]), file=sys.stderr)
"""
    assert json.loads(repo.run(sys.executable, "-c", code, env=variables).err) == [None, variables]


def test_help_does_not_load_scikit_learn(repo):
    code, modules = imports_of(repo, "--help")
    assert (code, "sklearn" in modules) == (0, False)


def test_status_does_not_load_dream(repo):
    repo.commit({"MEMORY.md": "- Rye sells best.\n"})
    code, modules = imports_of(repo, "status")
    assert (code, "nightkeep.status.survey" in modules, "nightkeep.dream" in modules) == (0, True, False)


def test_a_closed_pipe_is_exit_2(refused):
    reader, writer = os.pipe()
    os.close(reader)
    for command in ("check", "rules"):
        done = subprocess.run([NIGHTKEEP, command], cwd=refused.path, stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (2, b"")
    os.close(writer)


def test_note_text_stays_text_in_a_terminal(refused):
    outcome = refused.run(NIGHTKEEP, "check", env={"PYTHONIOENCODING": "ascii"})
    assert outcome.code == 1
    assert "  | ::error::x \\x1b[2J ##\\[error]y 100% {0} [a](b) \\u202e\n" in outcome.out


def test_github_annotations(refused):
    annotation, summary = refused.nightkeep("check", "--format", "github").out.splitlines()
    assert annotation.startswith(
        "::error file=a%2Cb%3A 50%25/MEMORY.md,line=1,title=memory-append-only::a,b: 50%25/MEMORY.md:1: "
    )
    assert "%0A| ::error::x \\x1b[2J ##[error]y 100%25" in annotation
    assert summary.startswith("nightkeep checked")


def test_sarif(refused):
    log = refused.nightkeep("check", "--format", "sarif").json
    (result,) = log["runs"][0]["results"]
    assert (log["version"], result["ruleId"], result["level"]) == ("2.1.0", "memory-append-only", "error")
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%3A%2050%25/MEMORY.md"
    )
    assert r"{{0}} \[a\](b)" in result["message"]["text"]
    (rule,) = log["runs"][0]["tool"]["driver"]["rules"]
    assert (rule["id"], log["$schema"].endswith("sarif-2.1.0.json")) == ("memory-append-only", True)
    assert len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1024


@pytest.mark.parametrize("command", ["check", "lint"])
def test_output_that_cannot_be_written_is_exit_2(refused, command):
    outcome = refused.run("sh", "-c", f'"$0" {command} > /dev/full', NIGHTKEEP)
    assert (outcome.code, "No space left" in outcome.err, "Traceback" in outcome.err) == (2, True, False)


def test_without_git_on_the_path(refused):
    outcome = refused.run(NIGHTKEEP, "check", env={"PATH": "/nowhere"})
    assert (outcome.code, "git is not on the PATH" in outcome.err) == (2, True)


def test_a_damaged_object_is_exit_2(refused):
    blob = refused.git("rev-parse", "HEAD:a,b: 50%/MEMORY.md")
    path = refused.path / ".git/objects" / blob[:2] / blob[2:]
    path.unlink()
    path.write_bytes(b"damaged")
    assert refused.nightkeep("check").gave(2, "git fsck")


def test_help_groups_the_commands_and_cuts_no_description(repo):
    text = repo.nightkeep("--help").out
    assert text.index("Guard:") < text.index("  check ") < text.index("Promote:") < text.index("  dream ")
    assert all(line.endswith(".") and not line.endswith("..") for line in text.splitlines()[-7:])
