from __future__ import annotations

import shlex
from pathlib import Path

import click

from nightkeep.cli.common import say, start_folder
from nightkeep.demo.tour import tour


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path | None) -> None:
    """Run the real commands on an example workspace.

    With DIR, which must be new or empty, the workspace is kept for you to try things in.

    \b
    Example:
      nightkeep demo bakery
    """
    folder = folder and start_folder() / folder
    for kind, text in tour(folder):
        if kind == "title":
            click.secho(f"\n{text}", bold=True)
        elif kind == "command":
            click.secho(f"\n$ {text}", fg="cyan")
        else:
            say(text)
    if folder:
        say(f"\nNext: nightkeep -C {shlex.quote(str(folder))} review")
    else:
        say("\nTo keep the workspace and review these yourself: nightkeep demo DIR")
