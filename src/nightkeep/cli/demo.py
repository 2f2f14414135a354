from __future__ import annotations

import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from nightkeep.cli.common import say, start_folder
from nightkeep.demo import workspace as demo_workspace
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path | None) -> None:
    """Build an example workspace as a real repo, and run the real commands on it.

    With DIR, which must be new or empty, the workspace is kept for you to try things in.

    \b
    Example:
      nightkeep demo bakery
    """
    folder = folder and start_folder() / folder
    if folder and folder.exists() and any(folder.iterdir()):
        raise NightkeepError(f"{folder} is not empty", "Name a new folder.")
    with ExitStack() as cleanup:
        stage = _Stage(folder or Path(cleanup.enter_context(TemporaryDirectory(prefix="nightkeep-demo-"))))
        note = _build(stage)
        _show_guards(stage, note)
        stage.title("4. Overnight, a few facts are proposed, each as a commit to review.")
        stage.show("nightkeep", "dream")
        stage.show("git", "log", "--oneline", "--reverse", "HEAD..nightkeep/dreams")
    if folder:
        say(f"\nNext: nightkeep -C {shlex.quote(str(folder))} review")
    else:
        say("\nTo keep the workspace and review these yourself: nightkeep demo DIR")


def _build(stage: _Stage) -> Path:
    """Gives today's note."""
    stage.run("git", "init", "--quiet", "--initial-branch=main")
    # Its own hooks folder, so that a global core.hooksPath is never written to later.
    own_settings = {"user.name": "Demo", "user.email": "demo@example.com", "core.hooksPath": ".git/hooks"}
    for key, value in {**own_settings, "commit.gpgSign": "false"}.items():
        stage.run("git", "config", key, value)
    (stage.folder / "memory").mkdir()
    (stage.folder / "MEMORY.md").write_text(demo_workspace.MEMORY, encoding="utf-8")
    for day, text in demo_workspace.notes(date.today()):
        note = stage.folder / "memory" / f"{day}.md"
        note.write_text(text, encoding="utf-8")
        stage.run("git", "add", "--all")
        stage.run("git", "commit", "--quiet", f"--date={day}T00:00:00", "-m", f"Notes of {day}")
    stage.run("nightkeep", "init")
    stage.run("git", "add", "--all")
    stage.run("git", "commit", "--quiet", "-m", "Set up nightkeep")
    say(f"A bakery's assistant has {demo_workspace.DAYS} days of notes in git, guarded by nightkeep.")
    return note


def _show_guards(stage: _Stage, note: Path) -> None:
    stage.title("1. The agent means to add a line to MEMORY.md, and replaces the file.")
    (stage.folder / "MEMORY.md").write_text("- The shop is closed on public holidays.\n")
    stage.show("git", "commit", "-qam", "Update memory", expect=1)
    stage.show("nightkeep", "restore")
    stage.show("git", "commit", "-qam", "Update memory")

    text = note.read_text(encoding="utf-8")
    report = "".join(f"- Checked shelf {shelf}, and nothing has changed.\n" for shelf in range(1, 61))
    mishaps = {
        "2. A timed job pours a whole report into today's note.": report,
        "3. OpenClaw's own dreaming leaves its workings in the note.": demo_workspace.RESIDUE.format(
            day=note.stem
        ),
    }
    for title, addition in mishaps.items():
        stage.title(title)
        note.write_text(text + addition, encoding="utf-8")
        stage.show("git", "commit", "-qam", "Update notes", expect=1)
    note.write_text(text, encoding="utf-8")


class _Stage:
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

    def title(self, text: str) -> None:
        click.secho(f"\n{text}", bold=True)

    def show(self, *command: str, expect: int = 0) -> None:
        click.secho(f"\n$ {shlex.join(command)}", fg="cyan")
        if output := self.run(*command, expect=expect):
            say(output)

    def run(self, *command: str, expect: int = 0) -> str:
        program = [sys.executable, "-P", "-m", "nightkeep.cli"] if command[0] == "nightkeep" else command[:1]
        result = subprocess.run(
            [*program, *command[1:]],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        output = decode(result.stdout).rstrip()
        if result.returncode != expect:
            raise NightkeepError(
                f"`{shlex.join(command)}` gave exit {result.returncode}, not {expect}: {shorten(output, 300)}"
            )
        return output
