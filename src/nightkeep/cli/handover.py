from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.workspace.hand_over import HandOver

if TYPE_CHECKING:
    from nightkeep.review.waiting import WaitingHandOver

_RULE = "-" * 72


@click.command()
@click.option("--cancel", is_flag=True, help="Call off those of restore, rewrite, trim and fixes.")
@format_option()
def handover(cancel: bool, output_format: str) -> None:
    """Show the changes that wait for the agent to make them.

    Some agents stop loading a file that was edited from outside. There, accept, undo, restore, rewrite,
    trim and fixes leave a message for the agent, and this prints each one until the change is made.

    \b
    Example:
      nightkeep handover --format json
    """
    waiting = open_memory().handover(cancel=cancel)
    if output_format == "json":
        say_json({"hand_overs": waiting})
    elif waiting:
        say_waiting(waiting)
    else:
        say("No change is waiting for the agent.")


def say_hand_over(hand_over: HandOver) -> None:
    """Print why, then the message between two rules, so that it is easy to copy whole."""
    say(f"{hand_over.cause}.\n{hand_over.remedy}")
    click.echo(f"{_RULE}\n{hand_over.message}\n{_RULE}")  # `say` would change its tabs


def say_waiting(waiting: Sequence[WaitingHandOver]) -> None:
    for item in waiting:
        if item.trust in ("current", "stale"):
            say_hand_over(HandOver(item.path, item.message, is_stale=item.trust == "stale"))
            continue
        wanted = (("accept", item.additions), ("undo", item.removals))
        commands = " and ".join(f"`nightkeep {name} {' '.join(ids)}`" for name, ids in wanted if ids)
        say(
            f"{item.path} lacks a change that nightkeep can now make. Run {commands or 'that command again'}."
        )
    say("Once a change is made, `nightkeep backup` commits it.")
