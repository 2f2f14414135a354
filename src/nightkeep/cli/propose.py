from __future__ import annotations

import re

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json


@click.command()
@click.argument("place", metavar="PATH:A[-B]")
@click.option("--text", metavar="WORDING", help="One sentence to keep, in place of the lines themselves.")
@click.option("--by", default="agent", show_default=True, metavar="NAME", help="Who proposes it.")
@format_option()
def propose(place: str, text: str | None, by: str, output_format: str) -> None:
    """Queue lines of a note for review, as `dream` does.

    For an agent that reads its own notes. A wording may add no name, number or negation that the lines and
    their heading lack. Nothing reaches MEMORY.md until the operator accepts it.

    \b
    Example:
      nightkeep propose memory/2026-03-04.md:12
      nightkeep propose memory/2026-03-04.md:20-21 --text 'Ines wants invoices on Mondays.'
    """
    if not (found := re.fullmatch(r"(.+):L?([0-9]{1,9})(?:[-–]L?([0-9]{1,9}))?", place, re.DOTALL)):
        raise click.UsageError("Give a note and its lines, such as memory/2026-03-04.md:12 or :12-14.")
    path, line, end = found.groups()
    result = open_memory().propose(path, int(line), int(end or line), text=text, by=by)
    if output_format == "json":
        say_json(result)
    elif proposal := result.proposal:
        say(f"Proposed {proposal.id}: {proposal.text}")
    else:
        say(f"Nothing to do: {result.detail}.")
