"""Building the example as a real repository, and running the real commands on it."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from nightkeep.demo import workspace
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten

# Its own hooks folder, so that a global core.hooksPath is never written to later.
_GIT_SETTINGS = {
    "user.name": "Demo",
    "user.email": "demo@example.com",
    "core.hooksPath": ".git/hooks",
    "commit.gpgSign": "false",
}


class Shown(NamedTuple):
    kind: Literal["title", "command", "output"]
    text: str


def tour(folder: Path | None) -> Iterator[Shown]:
    """Yield the story as it happens, in a new or empty folder. With None, the example is thrown away."""
    if folder and folder.exists() and any(folder.iterdir()):
        raise NightkeepError(f"{folder} is not empty", "Name a new folder.")
    with ExitStack() as cleanup:
        shell = _Shell(folder or Path(cleanup.enter_context(TemporaryDirectory(prefix="nightkeep-demo-"))))
        note = _build(shell)
        yield Shown(
            "output", f"A bakery's assistant has {workspace.DAYS} days of notes, guarded by nightkeep."
        )
        yield from _story(shell, shell.folder / "MEMORY.md", note)


def _build(shell: _Shell) -> Path:
    """Return today's note."""
    shell.run("git init --quiet --initial-branch=main")
    for key, value in _GIT_SETTINGS.items():
        shell.run(f"git config {key} {value}")
    (shell.folder / "memory").mkdir()
    (shell.folder / "MEMORY.md").write_text(workspace.MEMORY, encoding="utf-8")
    for day, text in workspace.notes(date.today()):
        note = shell.folder / "memory" / f"{day}.md"
        note.write_text(text, encoding="utf-8")
        shell.run("git add --all")
        shell.run(f"git commit --quiet --date={day}T00:00:00 -m 'Notes of {day}'")
    shell.run("nightkeep init")
    shell.run("git add --all")
    shell.run("git commit --quiet -m 'Set up nightkeep'")
    return note


def _story(shell: _Shell, memory: Path, note: Path) -> Iterator[Shown]:
    yield Shown("title", "1. The agent means to add a line to MEMORY.md, and wipes the file.")
    memory.write_text("- The shop is closed on public holidays.\n", encoding="utf-8")
    yield from shell.show("git commit -qam 'Update memory'", expect=1)
    yield from shell.show("nightkeep restore")
    yield from shell.show("git commit -qam 'Update memory'")

    yield Shown("title", "2. It corrects one fact. That needs a record, but no person.")
    text = memory.read_text(encoding="utf-8")
    memory.write_text(text.replace("over 200 euros", "over 250 euros"), encoding="utf-8")
    yield from _fix(shell, "Raise the limit")

    yield Shown(
        "title", "3. A timed job floods today's note, and OpenClaw's dreaming leaves its workings there."
    )
    with note.open("a", encoding="utf-8") as file:
        file.write(workspace.REPORT + workspace.RESIDUE.format(day=note.stem))
    yield from _fix(shell, "Update notes")

    yield Shown("title", "4. Overnight, a few facts are proposed for MEMORY.md, each as a commit to review.")
    yield from shell.show("nightkeep dream")
    yield from shell.show("git log --oneline --reverse HEAD..nightkeep/dreams")


def _fix(shell: _Shell, message: str) -> Iterator[Shown]:
    shell.run("git add --all")
    yield from shell.show(f"git commit -qm '{message}'", expect=1)
    yield from shell.show("nightkeep check --fix")
    yield from shell.show(f"git commit -qm '{message}'")


class _Shell:
    """Runs commands in the example, away from the user's own git settings and repositories."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PRE_COMMIT"))
        }
        self.environment = {
            **inherited,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONUTF8": "1",
        }

    def show(self, command: str, *, expect: int = 0) -> Iterator[Shown]:
        yield Shown("command", command)
        if output := self.run(command, expect=expect):
            yield Shown("output", output)

    def run(self, command: str, *, expect: int = 0) -> str:
        program, *arguments = shlex.split(command)
        start = [sys.executable, "-P", "-m", "nightkeep"] if program == "nightkeep" else [program]
        result = subprocess.run(
            [*start, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        output = decode(result.stdout).rstrip()
        if result.returncode != expect:
            raise NightkeepError(
                f"`{command}` gave exit {result.returncode}, not {expect}: {shorten(output, 300)}"
            )
        return output
