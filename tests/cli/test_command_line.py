import re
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


def test_a_hook_imports_nothing_heavy(refused):
    outcome = refused.run(sys.executable, "-X", "importtime", "-m", "nightkeep.cli", "hook", "pre-commit")
    assert outcome.code == 1
    assert not re.search(r"\| +(click|numpy|sklearn|rich)$", outcome.err, re.MULTILINE)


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
