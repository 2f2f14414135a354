from __future__ import annotations

import sys

import click

from nightkeep.cli.common import format_option, open_repo, say
from nightkeep.cli.decision_report import force_option, report
from nightkeep.cli.queue_report import list_declined, list_pending, print_message
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.review.deciding import decide
from nightkeep.review.queue import Queue
from nightkeep.review.rebuild import refuse_if_checked_out


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the pending proposals, and change nothing.")
@click.option("--declined", is_flag=True, help="List what was rejected, undone or reverted.")
@click.option("--message", is_flag=True, help="Print only the message that is waiting to go to the agent.")
@force_option
@format_option()
def review(only_list: bool, declined: bool, message: bool, force: bool, output_format: str) -> int:
    """Walk through the proposals, as `git add -p` walks through hunks.

    Without a terminal it lists them.

    \b
    Example:
      nightkeep review
      nightkeep review --list --format json
    """
    repo = open_repo()
    if message:
        print_message(Queue(repo))
        return 0
    if declined:
        list_declined(Queue(repo), output_format)
        return 0
    if only_list or output_format == "json" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        list_pending(Queue(repo), output_format)
        return 0

    from nightkeep.cli.review_walk import walk  # rich is slow to import

    # Refused now, before the answers that it would waste.
    refuse_mid_operation(repo)
    refuse_if_checked_out(repo)
    choices = walk(Queue(repo))
    if choices:
        say()
    return report(decide(repo, choices, force=force), output_format)
