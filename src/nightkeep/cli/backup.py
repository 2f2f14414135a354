from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.text.strings import plural, printable

_MOST_WIPES = 5  # so that the alert for `rm -r memory` fits on a screen


@click.command()
@click.option("--quiet", is_flag=True, help="Print only what needs a person, once a day.")
@click.option("--push", is_flag=True, help="Also bring in other machines' commits, and push.")
@click.option("--join", is_flag=True, help="With --push, merge a history that another machine began.")
@format_option()
def backup(quiet: bool, push: bool, join: bool, output_format: str) -> int:
    """Commit the agent's memory, with nobody there.

    Small edits and long notes are committed as the agent wrote them, with a ledger record. It exits 1 only
    while a person is needed: for a wipe, a secret, or memory that it cannot save.

    \b
    Example:
      nightkeep backup --quiet --push
    """
    if join and not push:
        raise click.UsageError("--join goes with --push")
    result = open_memory().backup(push=push, join=join)
    if output_format == "json":
        fields = result._asdict()
        say_json({key: value for key, value in fields.items() if value or key not in ("notices", "pushed")})
        return result.exit_code
    if not quiet:
        what = plural(len(result.paths), "file") if result.paths else "a record"
        done = result.commit and f"Committed {what} as {result.commit[:10]}."
        say(done or "Nothing new was committed.")
        for notice in result.notices:
            say(printable(notice))
        if result.pushed:
            say(f"The remote is at {result.pushed[:10]}.")
    shown = [concern for concern in result.concerns if concern.is_new or not quiet]
    unsaid = {concern.path for concern in shown if concern.kind == "wipe"}
    unsaid -= {*sorted(unsaid, key=lambda path: (path.count("/"), path))[:_MOST_WIPES]}
    shown = [concern for concern in shown if concern.kind != "wipe" or concern.path not in unsaid]
    for concern, following in zip(shown, [*shown[1:], None], strict=False):
        say(f"{printable(concern.path)}: {printable(concern.message)}")
        if following is None or following.remedy != concern.remedy:
            say(f"  = help: {printable(concern.remedy)}")
    if unsaid:
        say(f"git also keeps {plural(len(unsaid), 'other wiped file')}; `--format json` lists them all.")
    return result.exit_code
