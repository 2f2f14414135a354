"""The `demo` command: an example workspace, built as a real repository, and a tour of the real commands.

The example is an invented month in the life of a bakery's assistant. It is mostly noise, with a few facts
worth keeping.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from nightkeep.cli.common import say, start_folder
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten

DAYS = 30

MEMORY = """\
# Memory

## People

- Odile runs the bakery and approves every order over 200 euros.
- Tobiah bakes the night shift and is never to be called before 14:00.
- 小岚负责周末的咖啡吧。

## Systems

- The order book lives in orders.sqlite on the shop's server.
- Flour comes from Millbrook on Tuesdays.
- The delivery van is parked in the yard overnight.
- Flour comes from Millbrook on Tuesdays and Fridays.

## Current status

- Walk-in fridge: running normally
"""

REPORT = "".join(
    f"- Counted the {goods} in the {place} this morning.\n"
    for place in ("cellar", "pantry", "shop", "van", "loft", "kitchen")
    for goods in ("rye", "spelt", "salt", "sugar", "yeast", "seeds", "bags", "boxes", "trays", "tins")
)

RESIDUE = """
## Light Sleep
<!-- openclaw:dreaming:light:start -->
- Candidate: Heartbeat OK, no new orders
  - confidence: 0.62
  - evidence: memory/{day}.md:4-4
  - recalls: 0
  - status: staged
<!-- openclaw:dreaming:light:end -->
"""

_CHORES = (
    "Sent the {n} wholesale invoices that were due today.",
    "Answered {n} customer messages about opening hours.",
    "今天回复了 {n} 条顾客留言。",
    "Printed {n} shelf labels for the afternoon.",
    "TODO: chase the {n} crates that have not come back.",
)

# By age in days: (heading, entry).
_FACTS = {
    26: ("Decisions", "We decided to stop taking cake orders by phone, because details kept getting lost."),
    21: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    18: (
        "Lessons",
        "Never restart the till server during opening hours: card payments fail until it is back.",
    ),
    15: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    12: ("规则", "以后所有含坚果的产品都必须在标签上注明过敏原。"),
    8: ("Preferences", "Odile prefers the weekly sales report as a short table, with no charts."),
    5: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    4: ("Decisions", "The delivery van is now parked in the garage overnight."),
    3: ("Work", "Fixed it by running the script again."),
}

# The example names its own hooks folder, so that a later `init` there never writes to a global one.
_GIT_SETTINGS = {
    "user.name": "Demo",
    "user.email": "demo@example.com",
    "core.hooksPath": ".git/hooks",
    "commit.gpgSign": "false",
}


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path | None) -> None:
    """Run the real commands on an example workspace.

    With DIR, which must be new or empty, the workspace is kept for you to try things in.

    \b
    Example:
      nightkeep demo bakery
    """
    if folder is None:
        with TemporaryDirectory(prefix="nightkeep-demo-") as scratch, chdir(scratch):
            _tour()
        say("\nTo keep the workspace and review these yourself: nightkeep demo DIR")
        return
    folder = start_folder() / folder
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise NightkeepError(f"{folder} is not empty", "Name a new folder.")
    with chdir(folder):
        _tour()
    say(f"\nNext: nightkeep -C {shlex.quote(str(folder))} review")


def notes(today: date) -> Iterator[tuple[date, str]]:
    """Yield the day and the text of each of the example's notes, oldest first."""
    for age in range(DAYS - 1, -1, -1):
        day = today - timedelta(age)
        sections = {
            "Heartbeat": [f"08:00 heartbeat OK, fridge at {2 + age % 3} °C, {age * 7 % 11} open orders"],
            "Work": [_CHORES[(age + shift) % len(_CHORES)].format(n=2 + age * 5 % 9) for shift in (0, 2)],
        }
        if age in _FACTS:
            heading, entry = _FACTS[age]
            sections.setdefault(heading, []).append(entry)
        body = "".join(
            f"\n## {title}\n\n" + "".join(f"- {line}\n" for line in lines)
            for title, lines in sections.items()
        )
        yield day, f"# {day}\n{body}"


def _tour() -> None:
    """Build the example in the current folder, and tell its story."""
    _run("git init --quiet --initial-branch=main")
    for key, value in _GIT_SETTINGS.items():
        _run(f"git config {key} {value}")
    memory = Path("MEMORY.md")
    memory.write_bytes(MEMORY.encode())
    os.mkdir("memory")
    for day, text in notes(date.today()):
        note = Path(f"memory/{day}.md")
        note.write_bytes(text.encode())
        _run("git add --all")
        _run(f"git commit --quiet --date={day}T00:00:00 -m 'Notes of {day}'")
    _run("nightkeep init")
    _run("git add --all")
    _run("git commit --quiet -m 'Set up nightkeep'")
    say(f"A bakery's assistant has {DAYS} days of notes, guarded by nightkeep.")

    _title("1. The agent means to add a line to MEMORY.md, and wipes the file.")
    memory.write_text("- The shop is closed on public holidays.\n")
    _show("git commit -qam 'Update memory'", expect=1)
    _show("nightkeep restore")
    _show("git commit -qam 'Update memory'")

    _title("2. It corrects one fact. That needs a record, but no person.")
    memory.write_bytes(memory.read_bytes().replace(b"over 200 euros", b"over 250 euros"))
    _commit_after_a_fix("Raise the limit")

    _title("3. A timed job floods today's note, and OpenClaw's dreaming leaves its workings there.")
    note.write_bytes(f"{text}{REPORT}{RESIDUE.format(day=day)}".encode())
    _commit_after_a_fix("Update notes")

    _title("4. Overnight, new facts, a correction and a merge are proposed, each as a commit to review.")
    _show("nightkeep dream")
    _show("git log --oneline --reverse HEAD..nightkeep/dreams")


def _commit_after_a_fix(message: str) -> None:
    _run("git add --all")
    _show(f"git commit -qm '{message}'", expect=1)
    _show("nightkeep check --fix")
    _show(f"git commit -qm '{message}'")


def _title(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _show(command: str, expect: int = 0) -> None:
    click.secho(f"\n$ {command}", fg="cyan")
    if output := _run(command, expect):
        say(output)


def _run(command: str, expect: int = 0) -> str:
    """Run a command away from the user's own git settings and repositories, and return its output."""
    arguments = shlex.split(command)
    if arguments[0] == "nightkeep":
        arguments = [sys.executable, "-P", "-m", *arguments]
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PRE_COMMIT"))
    }
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PYTHONUTF8": "1"}
    result = subprocess.run(arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = decode(result.stdout).rstrip()
    if result.returncode != expect:
        raise NightkeepError(
            f"`{command}` gave exit {result.returncode}, not {expect}: {shorten(output, 300)}"
        )
    return output
