from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory
from nightkeep.cli.decision_report import report


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--all", "everything", is_flag=True, help="Reject every pending proposal.")
@click.option("-m", "--reason", default="", help="Why, for the ledger.")
@click.option("--lift", is_flag=True, help="Take back a rejection, an undo or a revert.")
@format_option()
def reject(ids: tuple[str, ...], everything: bool, reason: str, lift: bool, output_format: str) -> int:
    """Decline proposals for good, in any wording.

    \b
    Example:
      nightkeep reject 3fa9 -m "only true last week"
      nightkeep reject --lift 3fa9
    """
    if lift and (everything or not ids):
        raise click.UsageError("--lift takes ids. `nightkeep review --declined` shows them.")
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all. `nightkeep review --list` shows the ids.")
    return report(open_memory().reject(*ids, everything=everything, reason=reason, lift=lift), output_format)
