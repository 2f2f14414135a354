from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.cli.handover import say_hand_over
from nightkeep.text.strings import plural, printable, shorten

if TYPE_CHECKING:
    from nightkeep.repair.rewrite import Departure, Rewritten


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("-m", "--message", "reason", default="", metavar="REASON", help="Why; it goes into the ledger.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--allow-large", is_flag=True, help="Allow the loss of over 25% of a file's entries.")
@click.option(
    "--edit", is_flag=True, help="Edit a copy in your editor, so that it can be handed to the agent."
)
@click.option("--tidy", is_flag=True, help="Remove exact duplicates and promoted residue.")
@click.option("--from", "since", metavar="REV", help="Also record what was lost since this commit.")
@click.option("--amend", is_flag=True, help="Change the last commit, if it is not pushed.")
@click.option(
    "--redact", is_flag=True, help="Also clear what goes from nightkeep's copies, caches and search."
)
@click.option("--force", is_flag=True, help="Write even where the agent would stop trusting the file.")
@format_option()
def rewrite(
    paths: tuple[str, ...],
    reason: str,
    yes: bool,
    allow_large: bool,
    edit: bool,
    tidy: bool,
    since: str | None,
    amend: bool,
    redact: bool,
    force: bool,
    output_format: str,
) -> int:
    """Commit your own edit of memory, with its reason.

    For the operator. Edit the file first, or use --edit or --tidy. The commit carries a ledger record, so
    the hook, CI and a squash merge all accept exactly this edit.

    \b
    Example:
      nightkeep rewrite --edit -m "Drop the notes on the old server"
    """
    from nightkeep.repair.rewrite import RewriteOptions

    def show(going: list[Departure]) -> None:
        for item in going:
            say(_listing(item, redact), err=output_format == "json")

    options = RewriteOptions(
        paths, since, tidy, amend, redact, allow_large, force, _in_editor if edit else None, show
    )
    result = open_memory().rewrite(reason, options if yes else options._replace(confirm=_ask))
    if output_format == "json":
        going = [{"path": item.path, "what": item.what, "entries": len(item.texts)} for item in result.going]
        say_json(
            {"commit": result.commit, "going": going, "hand_overs": [h.message for h in result.hand_overs]}
        )
    else:
        _print(result, redact)
    return 1 if result.hand_overs else 0


def _in_editor(data: bytes) -> bytes:
    return click.edit(data, extension=".md", require_save=False) or b""


def _ask() -> bool:
    with suppress(click.Abort):
        return click.confirm("Commit this edit?", err=True)
    return False


def _listing(item: Departure, redact: bool) -> str:
    # What is being redacted should not land in a terminal's log.
    lines = [f"  - {shorten(text, 12 if redact else 100)}" for text in item.texts]
    return "\n".join([f"{printable(item.path)}: {len(item.texts):,} {item.what}", *lines])


def _print(result: Rewritten, redact: bool) -> None:
    if result.commit is None:
        say(
            "Cleared nightkeep's copies and caches; there is no edit to commit."
            if redact
            else "There is nothing to tidy."
        )
        return
    say(f"Committed {result.commit[:10]}, with {plural(result.records, 'ledger record')}.")
    for hand_over in result.hand_overs:
        say_hand_over(hand_over)
    for path in result.stale:
        say(
            f"{printable(path)} was edited outside the agent, which will stop trusting it at its next write. "
            "docs/openclaw.md has the way back; `rewrite --edit` avoids this."
        )
    if redact:
        say("Earlier commits still hold the text. Revoke any credential; docs/recovery.md has the purge.")
