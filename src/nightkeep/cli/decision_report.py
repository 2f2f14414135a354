"""What `accept`, `reject`, `undo` and `review` did, and what is left for the agent to do."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import say, say_json
from nightkeep.cli.handover import say_waiting
from nightkeep.text.strings import plural, printable, shorten

if TYPE_CHECKING:
    from nightkeep.review.deciding import Decided, Outcome
    from nightkeep.review.listing import ListedProposal

force_option = click.option(
    "--force", is_flag=True, help="Write MEMORY.md even if the agent will then stop loading it."
)


def report(decided: Decided, output_format: str) -> int:
    if output_format == "json":
        say_json(decided)
    else:
        print_decided(decided)
    return exit_code(decided)


def exit_code(decided: Decided) -> int:
    """A hand-over is 1 too: a script must not take it that MEMORY.md has changed."""
    return 1 if any(outcome.result in ("refused", "handed-over") for outcome in decided.decisions) else 0


def origin(proposal: ListedProposal) -> str:
    age = f"{plural(proposal.age_days, 'day')} ago" if proposal.age_days else "today"
    return f"proposed {age} by {proposal.proposed_by}"


def print_decided(decided: Decided) -> None:
    outcomes = decided.decisions
    if not outcomes and not decided.hand_overs:
        say("Nothing to decide.")
    for outcome, following in zip(outcomes, [*outcomes[1:], None], strict=False):
        _print_outcome(outcome, with_remedy=following is None or following.remedy != outcome.remedy)
    for path in decided.untrusted:
        say(f"warning: the agent marks {path} untrusted and does not load it; see docs/openclaw.md.")
    if decided.hand_overs:
        say()
        say_waiting(decided.hand_overs)


def _print_outcome(outcome: Outcome, *, with_remedy: bool) -> None:
    lead = f"{outcome.result.replace('-', ' '):<11} {outcome.id}  "
    room = max(40, shutil.get_terminal_size((120, 0)).columns - len(lead))
    say((lead + shorten(outcome.text, room)).rstrip())
    if outcome.detail:
        say(f"  = note: {printable(outcome.detail)}")
    if outcome.remedy and with_remedy:
        say(f"  = help: {outcome.remedy}")
