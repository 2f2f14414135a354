"""The commands that decide on proposals, and those that show what waits for the agent."""

import shutil
import sys
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import click

from nightkeep.cli.cards import ask_about_each, list_lines
from nightkeep.cli.common import flag, format_option, open_repo, say, say_json, say_lines
from nightkeep.review.applying import WaitingHandOver, hand_overs_here, message_here
from nightkeep.review.deciding import Action, Choice, Decided, decide, decide_all
from nightkeep.review.intake import refresh
from nightkeep.review.listing import QueueListing, Walk, list_declined, list_queue, pull_request_body
from nightkeep.review.proposal import KINDS, Wanted, grouped
from nightkeep.text.strings import printable, shorten
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.markers import DREAMS_BRANCH

_RULE = "-" * 72

_ids_argument = click.argument("ids", nargs=-1, metavar="ID...")
_kind_option = click.option(
    "--kind", "kinds", multiple=True, type=click.Choice(KINDS), help="Every pending proposal of this kind."
)
_source_option = click.option(
    "--source", "sources", multiple=True, metavar="PATH", help="Every one from this file or folder."
)
_reason_option = click.option("-m", "--reason", default="", help="Why, for the ledger.")
force_option = flag("--force", "Write a file even if the agent will then stop loading it.")


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the pending proposals, and change nothing.")
@flag("--declined", "List what was rejected, undone or reverted.")
@flag("--message", "Print only the message that is waiting to go to the agent.")
@flag("--rebuild", "Put the queue on the current commit, and propose nothing.")
@force_option
@format_option("markdown")
def review(
    only_list: bool, declined: bool, message: bool, rebuild: bool, force: bool, output_format: str
) -> int:
    """Go through the proposals, and decide on each.

    Each adds a fact, or replaces, merges or retires entries. Without a terminal it lists them.
    As Markdown, the list is the body of a pull request.

    \b
    Example:
      nightkeep review
      nightkeep review --list --format json
    """
    if declined and output_format == "markdown":
        raise click.UsageError("--format markdown lists only what is pending.")
    repo = open_repo()
    if rebuild and (commits := refresh(repo)):
        say(
            f"warning: {DREAMS_BRANCH} was not rebuilt: {commits[0][:10]} holds a person's own edit.",
            err=True,
        )
    if message:
        click.echo(message_here(repo))
    elif declined and output_format == "json":
        say_json({"declined": list_declined(repo)})
    elif declined:
        facts = list_declined(repo)
        for fact in facts:
            say(f"{fact.id}  {fact.decision:<8}  {shorten(fact.text)}".rstrip())
        say("\n`nightkeep reject --lift ID` lets one be proposed again." if facts else "Nothing is declined.")
    elif output_format == "json":
        say_json(list_queue(repo))
    elif output_format == "markdown":
        click.echo(pull_request_body(repo), nl=False)
    elif only_list or rebuild or not (sys.stdin.isatty() and sys.stdout.isatty()):
        _print_queue(list_queue(repo))
    else:
        if choices := ask_about_each(Walk(repo)):
            say()
        return _report(decide(repo, choices, force=force), output_format)
    return 0


@click.command()
@_ids_argument
@click.option("--all", "everything", is_flag=True, help="Accept every pending proposal.")
@_kind_option
@_source_option
@force_option
@format_option()
def accept(**given: Any) -> int:
    """Carry out proposals, each as its own commit.

    What one takes out goes to the archive. Ids may be abbreviated, and come in any order. Where the agent
    would stop loading a file that was edited from outside, this records the decision, prints a message for
    the agent, and exits 1.

    \b
    Example:
      nightkeep accept 3fa9 c01d
      nightkeep accept --kind retire --source MEMORY.md
    """
    return _decide("accept", **given)


@click.command()
@_ids_argument
@click.option("--all", "everything", is_flag=True, help="Reject every pending proposal.")
@_kind_option
@_source_option
@_reason_option
@flag("--lift", "Take back a rejection, an undo or a revert.")
@format_option()
def reject(lift: bool, **given: Any) -> int:
    """Decline proposals for good.

    A fact is not proposed again in any wording, and an entry that you keep is left alone.

    \b
    Example:
      nightkeep reject 3fa9 -m "only true last week"
      nightkeep reject --source memory/2026-03-04.md
      nightkeep reject --lift 3fa9
    """
    if lift and not given["ids"]:
        raise click.UsageError("--lift takes ids. `nightkeep review --declined` shows them.")
    return _decide("lift" if lift else "reject", **given)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@_reason_option
@force_option
@format_option()
def undo(**given: Any) -> int:
    """Take an accepted proposal back for good.

    Its line goes, and the entries that it took out return. The id is in its commit's message, and in the
    comment at the end of its line. Undoing a rejection lifts it.

    \b
    Example:
      nightkeep undo 3fa9
    """
    return _decide("undo", **given)


@click.command()
@flag("--cancel", "Call off those of restore, rewrite, trim and fixes.")
@format_option()
def handover(cancel: bool, output_format: str) -> None:
    """Show the changes that wait for the agent to make them.

    Some agents stop loading a file that was edited from outside. There, accept, undo, restore, rewrite,
    trim and fixes leave a message for the agent, and this prints each one until the change is made.

    \b
    Example:
      nightkeep handover --format json
    """
    waiting = hand_overs_here(open_repo(), cancel=cancel)
    if output_format == "json":
        say_json({"hand_overs": waiting})
    elif waiting:
        _say_waiting(waiting)
    else:
        say("No change is waiting for the agent.")


# Deciding, and printing what came of it


def _decide(
    action: Action,
    ids: Sequence[str],
    output_format: str,
    everything: bool = False,
    kinds: Sequence[str] = (),
    sources: Sequence[str] = (),
    **options: Any,
) -> int:
    if bool(ids) == bool(everything or kinds or sources):
        raise click.UsageError(
            "Give either ids or --all, --kind or --source. `nightkeep review --list` shows the ids."
        )
    if "" in sources:  # a script's unset variable must not pick them all
        raise click.UsageError("--source takes a file or a folder.")
    repo = open_repo()
    if ids:
        decided = decide(repo, [Choice(action, name) for name in ids], **options)
    else:
        decided = decide_all(repo, action, wanted=Wanted(kinds, [*map(repo.relative, sources)]), **options)
    return _report(decided, output_format)


def _report(decided: Decided, output_format: str) -> int:
    if output_format == "json":
        say_json(decided)
    else:
        print_decided(decided)
    return exit_code(decided)


def exit_code(decided: Decided) -> int:
    """A hand-over is 1 too: a script must not take it that MEMORY.md has changed."""
    return int(any(outcome.result in ("refused", "handed-over") for outcome in decided.decisions))


def print_decided(decided: Decided) -> None:
    outcomes, hand_overs, untrusted = decided
    if not outcomes and not hand_overs:
        say("Nothing was decided.")
    columns = shutil.get_terminal_size((120, 0)).columns
    for remedy, alike in groupby(outcomes, lambda outcome: outcome.remedy):  # say a shared remedy once
        for outcome in alike:
            lead = f"{outcome.result.replace('-', ' '):<11} {outcome.id}  "
            say((lead + shorten(outcome.text, max(40, columns - len(lead)))).rstrip())
            if outcome.detail:
                say(f"  = note: {printable(outcome.detail)}")
        if remedy:
            say(f"  = help: {remedy}")
    for path in untrusted:
        say(f"warning: the agent marks {path} untrusted and does not load it; see docs/openclaw.md.")
    if hand_overs:
        say()
        _say_waiting(hand_overs)


def _print_queue(queue: QueueListing) -> None:
    pending, waiting, hand_overs = queue
    for group, members in grouped(pending).items():
        say_lines(
            [f"{group.title(len(members))}:", *(line for one in members for line in list_lines(one)), ""]
        )
    if pending:
        say(f"{len(pending)} pending. Decide with `nightkeep accept ID...` and `nightkeep reject ID...`.")
        if len(pending) > 1:
            say("For a group, give `--kind KIND` or `--source PATH` in place of the ids.")
    else:
        say("No proposal is pending. `nightkeep dream` looks for more.")
    if applied := len(waiting) - sum(len(item.additions) for item in hand_overs):
        say(f"{applied} accepted and written, but not committed. `nightkeep backup` does that.")
    if hand_overs:
        say()
        _say_waiting(hand_overs)


def say_hand_over(hand_over: HandOver) -> None:
    """Print why, then the message between two rules, so that it is easy to copy whole."""
    say(f"{hand_over.cause}.\n{hand_over.remedy}")
    click.echo(f"{_RULE}\n{hand_over.message}\n{_RULE}")  # `say` would change its tabs


def _say_waiting(waiting: Sequence[WaitingHandOver]) -> None:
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
