from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory
from nightkeep.cli.decision_report import force_option, report


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "everything", is_flag=True, help="Accept every pending proposal.")
@force_option
@format_option()
def accept(ids: tuple[str, ...], everything: bool, force: bool, output_format: str) -> int:
    """Add proposals to MEMORY.md, each as its own commit.

    Ids may be abbreviated, and come in any order. Where the agent would stop loading a MEMORY.md that was
    edited from outside, this records the decision, prints a message for the agent, and exits 1.

    \b
    Example:
      nightkeep accept 3fa9 c01d
    """
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all. `nightkeep review --list` shows the ids.")
    return report(open_memory().accept(*ids, everything=everything, force=force), output_format)
