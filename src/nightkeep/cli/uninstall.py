from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json


@click.command()
@format_option()
def uninstall(output_format: str) -> None:
    """Take out what `init` put in.

    Memory, the ledger, the proposals and any file that you have edited stay. It commits nothing.

    \b
    Example:
      nightkeep uninstall
    """
    done = open_memory().uninstall()
    if output_format == "json":
        say_json({"done": done})
    elif done:
        say("\n".join(done))
        say("\nCommit what `git status` shows. If you scheduled nightkeep yourself, delete those lines.")
        say("Memory, the ledger, the proposals and the saved copies in .git/nightkeep are as they were.")
    else:
        say("nightkeep is not set up here.")
