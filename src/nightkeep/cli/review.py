from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.cli.decision_report import force_option, origin, report
from nightkeep.cli.handover import say_waiting
from nightkeep.review.proposal import places
from nightkeep.text.strings import printable, shorten

if TYPE_CHECKING:
    from nightkeep.review.listing import DeclinedFact, QueueListing


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the pending proposals, and change nothing.")
@click.option("--declined", is_flag=True, help="List what was rejected, undone or reverted.")
@click.option("--message", is_flag=True, help="Print only the message that is waiting to go to the agent.")
@force_option
@format_option()
def review(only_list: bool, declined: bool, message: bool, force: bool, output_format: str) -> int:
    """Go through the proposals, and decide on each.

    Without a terminal it lists them.

    \b
    Example:
      nightkeep review
      nightkeep review --list --format json
    """
    memory = open_memory()
    if message:
        click.echo(memory.message())
    elif declined:
        _print_declined(memory.declined(), output_format)
    elif only_list or output_format == "json" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        _print_queue(memory.review(), output_format)
    else:
        from nightkeep.cli.review_walk import ask_about_each  # rich is slow to import

        choices = ask_about_each(memory.walk())
        if choices:
            say()
        return report(memory.decide(choices, force=force), output_format)
    return 0


def _print_queue(queue: QueueListing, output_format: str) -> None:
    pending, waiting, hand_overs = queue
    if output_format == "json":
        say_json(queue)
        return
    for proposal in pending:
        say(f"{proposal.id}  {proposal.text}")
        say(printable(f"{'':14}{origin(proposal)}, from {places(proposal.sources)}"))
        if proposal.source_text and proposal.text not in proposal.source_text:
            say(f"{'':14}the note says: {shorten(proposal.source_text, 400)}")
        if proposal.corrects:
            say(f"{'':14}corrects: {proposal.corrects}")
    if pending:
        say(f"\n{len(pending)} pending. Decide with `nightkeep accept ID...` and `nightkeep reject ID...`.")
    else:
        say("No proposal is pending. `nightkeep dream` looks for more.")
    if applied := len(waiting) - sum(len(item.additions) for item in hand_overs):
        say(f"{applied} accepted and written, but not committed. `nightkeep backup` does that.")
    if hand_overs:
        say()
        say_waiting(hand_overs)


def _print_declined(facts: list[DeclinedFact], output_format: str) -> None:
    if output_format == "json":
        say_json({"declined": facts})
        return
    for fact in facts:
        say(f"{fact.id}  {fact.decision:<8}  {shorten(fact.text)}".rstrip())
    say("\n`nightkeep reject --lift ID` lets one be proposed again." if facts else "Nothing is declined.")
