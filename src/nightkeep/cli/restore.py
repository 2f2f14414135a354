from __future__ import annotations

from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.cli.handover import say_hand_over
from nightkeep.text.strings import plural, printable

if TYPE_CHECKING:
    from nightkeep.repair.restore import Restored, RestoredFile


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--from", "since", metavar="REV", help="Also bring back all that this commit had.")
@click.option(
    "--to", "until", metavar="REV", help="With --from: take back just the changes up to this commit."
)
@click.option("--old-wording", is_flag=True, help="Also bring back the old wording of reworded entries.")
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
@click.option("--force", is_flag=True, help="Write even where the agent would stop trusting the file.")
@format_option()
def restore(
    paths: tuple[str, ...],
    since: str | None,
    until: str | None,
    old_wording: bool,
    dry_run: bool,
    force: bool,
    output_format: str,
) -> int:
    """Bring lost entries back, and keep what is new.

    It changes the working files, and the staged ones where they lost something too. It commits nothing.

    \b
    Example:
      nightkeep restore --from HEAD~3 --dry-run
    """
    from nightkeep.repair.restore import RestoreOptions

    result = open_memory().restore(RestoreOptions(paths, since, until, old_wording, dry_run, force))
    if output_format == "json":
        leads = {"leads": result.leads} if result.leads else {}
        say_json({"restored": list(map(_as_json, result.restored)), "dry_run": dry_run, **leads})
    else:
        _print(result, dry_run, since)
    return result.exit_code


def _as_json(file: RestoredFile) -> dict[str, object]:
    fields = file._asdict()
    hand_over = fields.pop("hand_over")
    return fields | ({"hand_over": hand_over.message} if hand_over else {})


def _print(result: Restored, dry_run: bool, since: str | None) -> None:
    diffs = set()
    for file in result.restored:
        if file.hand_over:
            say_hand_over(file.hand_over)
            continue
        verb = "Would restore" if dry_run else "Restored"
        place = "the staged " if file.where == "staged" else ""
        say(f"{verb} {plural(file.entries, 'entry', 'entries')} in {place}{printable(file.path)}.")
        if dry_run and file.diff not in diffs:
            say(file.diff)
            diffs.add(file.diff)
    if not result.restored:
        say(f"Nothing is lost since {since or 'HEAD'}{', but:' if result.leads else '.'}")
    for lead in result.leads:
        say(printable(f"{lead.message}: `{lead.command}`."))
    if result.reworded:
        say(f"Kept the new wording of {plural(result.reworded, 'entry', 'entries')}.")
        say("`nightkeep check --fix` records that, and `nightkeep restore --old-wording` adds the old.")
    if not dry_run and any(not file.hand_over for file in result.restored):
        say("Look it over, then commit.")
