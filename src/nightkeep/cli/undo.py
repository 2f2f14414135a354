from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory
from nightkeep.cli.decision_report import force_option, report


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("-m", "--reason", default="", help="Why, for the ledger.")
@force_option
@format_option()
def undo(ids: tuple[str, ...], reason: str, force: bool, output_format: str) -> int:
    """Take a promotion out of MEMORY.md for good.

    The id is in the comment at the end of its line. Undoing a rejection lifts it.

    \b
    Example:
      nightkeep undo 3fa9
    """
    return report(open_memory().undo(*ids, reason=reason, force=force), output_format)
