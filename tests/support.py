"""A real git repository to test in, and the real commands to run on it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from nightkeep.cli import entry
from nightkeep.git.repository import Repo

PROJECT = Path(__file__).parent.parent
NIGHTKEEP = str(Path(sys.executable).with_name("nightkeep"))
TOKEN = "ghp_" + "k7Qz2Lm9Xv4Rt8Bn3Wc6Yd1Fg5Hj0PsAeUiO"  # invented; split to spare secret scanners
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
RESIDUE = """\
## Light Sleep
- Candidate: Heartbeat OK
  - confidence: 0.62
  - evidence: memory/2026-03-01.md:1-1
  - status: staged
"""
# No two are alike, so none passes for the rewording of another.
FACTS = [
    "Odile approves orders over 200 euros.",
    "Flour comes from Millbrook on Tuesdays.",
    "Never restart the till during opening hours.",
    "Tobiah sleeps until two in the afternoon.",
    "Our landlord wants post, not email.",
    "Walnut loaves need an allergen label.",
    "Keep spare fuses behind the proofing cabinet.",
    "Wholesale invoices go out monthly.",
    "Ravi holds a key to the cellar.",
    "Sourdough proves overnight at four degrees.",
    "Market stall pitch is number seventeen.",
    "Insurance renews every September.",
    "Ines prefers voice messages.",
    "Butter must be unsalted and French.",
    "Recycling is collected on Thursday mornings.",
    "Photograph each wedding cake before delivery.",
    "Gas meter sits under the stairs.",
    "Apprentices start with baguettes.",
    "Café chairs stack six high at most.",
    "Refunds require a receipt.",
]


def bullets(texts):
    return "".join(f"- {text}\n" for text in texts)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def gave(self, code, words):
        """A crash exits 1 too, so the exit code alone proves little."""
        return self.code == code and words in self.text


class Sandbox:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        Path(path).mkdir(parents=True, exist_ok=True)
        sandbox = cls(path)
        sandbox.git("init", "-q", "-b", "main", *options)
        return sandbox

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Sandbox(path)

    def run(self, *command, stdin="", env=None):
        """Any program, as a process of its own."""
        done = subprocess.run(
            command,
            cwd=self.path,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="surrogateescape",
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def git(self, *arguments, **options):
        outcome = self.run("git", *arguments, **options)
        assert outcome.code == 0, outcome.text
        return outcome.out.strip()

    def nightkeep(self, *arguments, stdin=None, env=None):
        """The real command line, fast paths and all, in this process. `run(NIGHTKEEP, ...)` starts one."""
        with chdir(self.path), CliRunner().isolation(input=stdin, env=env) as (out, err, _):
            code = entry.run(list(arguments))
            sys.stdout.flush()
            sys.stderr.flush()
            return Outcome(code, *(stream.getvalue().decode(errors="replace") for stream in (out, err)))

    def findings(self, *arguments):
        """Every finding of `check` or `lint`, as (rule, severity, path, line)."""
        outcome = self.nightkeep(*arguments, "--format", "json")
        assert outcome.code in (0, 1), outcome.text
        return [(f["rule"], f["severity"], f["path"], f["line"]) for f in outcome.json["findings"]]

    def open(self):
        return Repo(self.path)

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def append(self, name, text):
        with (self.path / name).open("ab") as file:
            file.write(text.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "-A")

    def commit(self, files=None, message="Update memory"):
        """Commit everything without running hooks, and give the commit's id."""
        self.stage(files)
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")
