from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json, workspace_option
from nightkeep.cli.handover import say_hand_over
from nightkeep.errors import Refusal
from nightkeep.text.strings import plural, shorten

if TYPE_CHECKING:
    from nightkeep.repair.trim import Trim, TrimEntry

_MORE_TO_CHOOSE_FROM = 10


@click.command()
@click.option("--dry-run", is_flag=True, help="List the entries and move nothing.")
@click.option("--yes", is_flag=True, help="Do not ask: move just enough to get well under the load cap.")
@workspace_option
@format_option()
def trim(dry_run: bool, yes: bool, folders: tuple[str, ...], output_format: str) -> int:
    """Make room in MEMORY.md by archiving stale entries.

    Lists the entries least worth loading, each with its reason, and asks which to move. They go word for
    word to an archive that is guarded and searched, in one commit that can be undone.

    \b
    Examples:
      nightkeep trim --dry-run
      nightkeep trim --yes
    """
    memory, is_json = open_memory(), output_format == "json"
    result = memory.trim(workspaces=folders, dry_run=dry_run or not yes)
    listed = _listed(result, only_chosen=yes and not dry_run)
    will_ask = bool(listed) and not (dry_run or yes)
    if will_ask or not is_json:
        say(_listing(result, listed), err=is_json)
    if will_ask:
        result = memory.trim(workspaces=folders, ids=[entry.id for entry in _ask(listed)])
    if is_json:
        say_json(result._asdict() | {"hand_overs": [hand_over.message for hand_over in result.hand_overs]})
    else:
        _report(result, dry_run=dry_run, was_asked=will_ask)
    return 1 if result.hand_overs else 0


def _listed(result: Trim, *, only_chosen: bool) -> list[TrimEntry]:
    listed = []
    for file in result.files:
        entries = [entry for entry in result.entries if entry.path == file.path]
        entries = [entry for entry in entries if not (file.had_room and entry.is_guess)]
        more = [] if only_chosen else [entry for entry in entries if not entry.chosen][:_MORE_TO_CHOOSE_FROM]
        listed += [entry for entry in entries if entry.chosen] + more
    return listed


def _listing(result: Trim, listed: list[TrimEntry]) -> str:
    lines = []
    for file in result.files:
        lines.append(f"{file.path}: {file.before}")
        for number, entry in enumerate(listed, 1):
            if entry.path == file.path:
                place = f"line {entry.line}" if entry.end == entry.line else f"lines {entry.line}-{entry.end}"
                under = f", under {shorten(entry.heading.rpartition(' > ')[2], 30)}" if entry.heading else ""
                lines.append(f"{'*' if entry.chosen else ' '}{number:>3}  {shorten(entry.text, 94)}")
                lines.append(f"        {entry.reason}: {entry.detail} ({place}{under})")
    return "\n".join(lines)


def _ask(listed: list[TrimEntry]) -> list[TrimEntry]:
    marked = [entry for entry in listed if entry.chosen]
    question = f"Move which? Numbers such as 1-3,7{', y for those marked *' if marked else ''}, or n for none"
    with suppress(click.Abort):
        while (answer := click.prompt(question, default="n", err=True).strip().lower()) not in (
            "n",
            "no",
            "none",
        ):
            if marked and answer in ("y", "yes"):
                return marked
            if numbers := _numbers(answer, len(listed)):
                return [listed[number - 1] for number in numbers]
            say(f"Give numbers from 1 to {len(listed)}.", err=True)
    raise Refusal("nothing was moved", "Answer with numbers, or give --yes.")


def _numbers(answer: str, count: int) -> list[int]:
    """Empty unless all of the answer makes sense."""
    numbers: set[int] = set()
    for part in answer.replace(",", " ").split():
        span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
            return []
        numbers.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(numbers)


def _report(result: Trim, *, dry_run: bool, was_asked: bool) -> None:
    handed_over = {hand_over.path for hand_over in result.hand_overs}
    for file in result.files:
        count = sum(1 for entry in result.entries if entry.chosen and entry.path == file.path)
        moved = f"{plural(count, 'entry', 'entries')} to {file.archive}, which leaves {file.after}"
        if file.archive in handed_over:
            say(f"Nothing has left {file.path} yet. Run this again once the agent has written the archive.")
        elif count and dry_run:
            say(f"--yes would move the {moved}.")
        elif count:
            say(
                f"Copied {moved} once the agent deletes them."
                if file.path in handed_over
                else f"Moved {moved}."
            )
        elif file.fits:
            say(f"{file.path} has room, so --yes moves nothing.")
        if not file.fits and not was_asked:
            say(f"{file.path} needs more room than that. Shorten the rest with `nightkeep rewrite --edit`.")
    if result.commit:
        say(f"Committed {result.commit[:10]}. To undo it: {result.undo}")
    if result.commit and handed_over:
        say("Once the agent's edit is committed, `nightkeep log` shows the command that undoes it.")
    for hand_over in result.hand_overs:
        say_hand_over(hand_over)
