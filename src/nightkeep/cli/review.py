"""The commands that decide on proposals, and those that show what waits for the agent."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from itertools import groupby

import click

from nightkeep.cli.common import format_option, open_repo, say, say_json
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.awaiting_agent import WaitingHandOver, hand_overs_here, message_here
from nightkeep.review.deciding import Action, Choice, Decided, decide, decide_all
from nightkeep.review.listing import Card, ListedProposal, QueueListing, Walk, list_declined, list_queue
from nightkeep.review.proposal import places
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.hand_over import HandOver

_RULE = "-" * 72
_LINE_CHARS = 700
_KEYS = ("accept", "reject", "edit", "skip", "back", "quit")
_HELP = """\
a - accept: add it to MEMORY.md
r - reject: never propose it again
e - edit its wording, and decide then
s - skip: leave it for another day
b - back to the one before
q - quit, and carry out the answers so far (Ctrl-C drops them)"""

_ids_argument = click.argument("ids", nargs=-1, metavar="ID...")
_reason_option = click.option("-m", "--reason", default="", help="Why, for the ledger.")
_force_option = click.option(
    "--force", is_flag=True, help="Write MEMORY.md even if the agent will then stop loading it."
)


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the pending proposals, and change nothing.")
@click.option("--declined", is_flag=True, help="List what was rejected, undone or reverted.")
@click.option("--message", is_flag=True, help="Print only the message that is waiting to go to the agent.")
@_force_option
@format_option()
def review(only_list: bool, declined: bool, message: bool, force: bool, output_format: str) -> int:
    """Go through the proposals, and decide on each.

    Without a terminal it lists them.

    \b
    Example:
      nightkeep review
      nightkeep review --list --format json
    """
    repo = open_repo()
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
    elif only_list or not (sys.stdin.isatty() and sys.stdout.isatty()):
        _print_queue(list_queue(repo))
    else:
        if choices := _ask_about_each(Walk(repo)):
            say()
        return _report(decide(repo, choices, force=force), output_format)
    return 0


@click.command()
@_ids_argument
@click.option("--all", "everything", is_flag=True, help="Accept every pending proposal.")
@_force_option
@format_option()
def accept(ids: tuple[str, ...], everything: bool, force: bool, output_format: str) -> int:
    """Add proposals to MEMORY.md, each as its own commit.

    Ids may be abbreviated, and come in any order. Where the agent would stop loading a MEMORY.md that was
    edited from outside, this records the decision, prints a message for the agent, and exits 1.

    \b
    Example:
      nightkeep accept 3fa9 c01d
    """
    return _report(_decide("accept", ids, everything, force=force), output_format)


@click.command()
@_ids_argument
@click.option("--all", "everything", is_flag=True, help="Reject every pending proposal.")
@_reason_option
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
    return _report(_decide("lift" if lift else "reject", ids, everything, reason), output_format)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@_reason_option
@_force_option
@format_option()
def undo(ids: tuple[str, ...], reason: str, force: bool, output_format: str) -> int:
    """Take a promotion out of MEMORY.md for good.

    The id is in the comment at the end of its line. Undoing a rejection lifts it.

    \b
    Example:
      nightkeep undo 3fa9
    """
    return _report(_decide("undo", ids, reason=reason, force=force), output_format)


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
    waiting = hand_overs_here(open_repo(), cancel=cancel)
    if output_format == "json":
        say_json({"hand_overs": waiting})
    elif waiting:
        _say_waiting(waiting)
    else:
        say("No change is waiting for the agent.")


# Deciding, and printing what came of it


def _decide(
    action: Action, ids: Sequence[str], everything: bool = False, reason: str = "", force: bool = False
) -> Decided:
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all. `nightkeep review --list` shows the ids.")
    if everything:
        return decide_all(open_repo(), action, reason=reason, force=force)
    return decide(open_repo(), [Choice(action, name) for name in ids], reason=reason, force=force)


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
        say("Nothing to decide.")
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
    for proposal in pending:
        say(f"{proposal.id}  {proposal.text}")
        say(printable(f"{'':14}{_origin(proposal)}, from {places(proposal.sources)}"))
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


# `review` in a terminal: showing each proposal's card and asking about it. Nothing is written here.


def _ask_about_each(walk: Walk) -> list[Choice]:
    """Return the operator's choices, once all proposals are answered or they quit."""
    wording = None
    while len(walk.answers) < len(walk.pending):
        place, card = f"({len(walk.answers) + 1}/{len(walk.pending)})", walk.card(wording)
        _print_card(card, place)
        while (key := _key(place)) == "accept":
            try:
                walk.answer(Choice("accept", card.proposal.id, wording))
                break
            except Refusal as refusal:
                say(f"Cannot accept it: {printable(refusal.cause)}\n  = help: {refusal.remedy}")
        if key == "edit":
            wording = _edited(walk.repo, card.proposal.text) or wording
            continue
        wording = None
        if key == "quit":
            break
        if key == "back":
            walk.back()
        elif key != "accept":
            walk.answer(Choice("reject", card.proposal.id) if key == "reject" else None)
    return walk.choices


def _origin(proposal: ListedProposal) -> str:
    age = f"{plural(proposal.age_days, 'day')} ago" if proposal.age_days else "today"
    return f"proposed {age} by {proposal.proposed_by}"


def _key(place: str) -> str:
    """Ask until the answer is the start of one of the keys, and return that key."""
    while True:
        try:
            answer = input(f"\n{place} [a]ccept, [r]eject, [e]dit, [s]kip, [b]ack, [q]uit, [?] ")
        except EOFError:
            return "quit"
        typed = answer.strip().lower()
        for key in _KEYS:
            if typed and key.startswith(typed):
                return key
        say(_HELP)


def _edited(repo: Repo, text: str) -> str | None:
    """Open git's editor, and return the new wording, or None if there is none."""
    editor = repo.run("var", "GIT_EDITOR").stdout.decode().strip() or None
    hint = "# Reword the entry above. It becomes one line. Lines that start with '# ' are dropped."
    try:
        saved = click.edit(f"{text}\n\n{hint}\n", editor=editor, extension=".md", require_save=False)
    except click.ClickException as error:
        say(error.format_message())
        return None
    lines = [line for line in (saved or "").split("\n") if not line.startswith("# ")]
    wording = " ".join(" ".join(lines).split()).removeprefix("- ")
    return None if wording == text else wording  # `text` is masked, and must not be saved so


def _print_card(card: Card, place: str) -> None:
    proposal, excerpts, load = card
    where = "" if proposal.workspace == "." else f"  {proposal.workspace}"
    say()
    _print_row("", f"{place}  {proposal.id}{where}  {_origin(proposal)}", "cyan")
    say()
    _print_row("  ", proposal.text, "green")
    say()
    for excerpt in excerpts:
        _print_row("", f"{excerpt.source.path}:{excerpt.source.line}", "cyan")
        for number, line in excerpt.lines.items():
            if excerpt.is_cited(number):
                _print_row(f"{number:>4} > ", line[:_LINE_CHARS])
            else:
                _print_row(f"{number:>4} | ", line, "bright_black", max_lines=1)
    say()
    for label, text, colour in (
        ("Also in", places(proposal.sources[len(excerpts) :]), None),
        ("Why", proposal.why, None),
        ("Contradicts", proposal.corrects, "yellow"),
        ("Size", f"MEMORY.md would have {load.summary}", "red" if load.is_over else None),
    ):
        if text:
            _print_row(f"{label:<13}", text, colour)


def _print_row(label: str, text: str, colour: str | None = None, max_lines: int | None = None) -> None:
    """Print a label, and beside it the text, wrapped to the terminal's width."""
    width = max(20, shutil.get_terminal_size().columns - len(label))
    lines = textwrap.wrap(printable(text), width, max_lines=max_lines, placeholder="…")
    click.secho(label + f"\n{'':{len(label)}}".join(lines), fg=colour)
