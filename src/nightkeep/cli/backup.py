from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_repo, say, say_json
from nightkeep.repair.backup import back_up
from nightkeep.text.strings import plural, printable


@click.command()
@click.option("--quiet", is_flag=True, help="Print only what needs a person.")
@format_option()
def backup(quiet: bool, output_format: str) -> int:
    """For cron: commit what passes, keep the rest safe, and say so.

    Takes the memory files and the Markdown beside them. It changes none of the agent's files, and exits 1
    when something needs a person.

    \b
    Example:
      nightkeep backup --quiet
    """
    result = back_up(open_repo())
    if output_format == "json":
        concerns = [concern._asdict() for concern in result.concerns]
        say_json({"commit": result.commit, "paths": result.paths, "concerns": concerns})
    elif result.concerns or not quiet:
        done = result.commit and f"Committed {plural(len(result.paths), 'file')} as {result.commit[:10]}."
        say(done or "Nothing new was committed.")
        for concern in result.concerns:
            say(f"{printable(concern.path)}: {printable(concern.message)}\n  = help: {concern.remedy}")
    return 1 if result.concerns else 0
