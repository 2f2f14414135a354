from __future__ import annotations

import click

from nightkeep.cli.common import at_option, format_option, open_memory, say, say_json


@click.command()
@click.argument("target", metavar="PATH[:A-B]")
@at_option
@format_option()
def get(target: str, revision: str | None, output_format: str) -> None:
    """Print a memory file or some of its lines, secrets masked.

    `:A-B` is lines A to B, `:A` is one line, and `:A-` is the rest of the file.

    \b
    Examples:
      nightkeep get memory/2026-03-14.md:4-12
      nightkeep get --at HEAD~5 MEMORY.md
    """
    lines = open_memory().get(target, at=revision)
    if output_format == "json":
        say_json(lines)
    elif lines.end >= lines.line:
        say(lines.text.expandtabs(4))
