"""The commands that cron and git run to save memory: `backup` and `merge-driver`."""

from collections.abc import Iterator
from pathlib import Path

import click

from nightkeep.cli.common import (
    all_option,
    fields_of,
    flag,
    format_option,
    open_own_repo,
    open_repo,
    refuse_with_all,
    say_json,
    say_lines,
)
from nightkeep.repair.backup import Backup
from nightkeep.repair.concerns import concern_lines
from nightkeep.repair.merge import merge_files
from nightkeep.status.watch import back_up_and_tell
from nightkeep.text.strings import plural

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@flag("--quiet", "Print only what needs a person, once a day.")
@flag("--push", "Also bring in other machines' commits, and push.")
@flag("--join", "With --push, merge a history that another machine began.")
@all_option
@flag("--dream", "With --all, also run `dream` for each, if it has not run since 3:00.")
@format_option()
def backup(quiet: bool, push: bool, join: bool, everywhere: bool, dream: bool, output_format: str) -> int:
    """Commit the agent's memory, with nobody there.

    Small edits and long notes are committed as the agent wrote them, with a ledger record. It exits 1 only
    while a person is needed: for a wipe, damage, a secret, or memory that it cannot save.

    \b
    Example:
      nightkeep backup --quiet --push
    """
    if join and not push:
        raise click.UsageError("--join goes with --push")
    if everywhere:
        from nightkeep.cli.everywhere import back_up_all  # it loads the set-up

        refuse_with_all(push=push)
        return back_up_all(lambda result: _lines(result, quiet), quiet, dream, output_format == "json")
    if dream:
        raise click.UsageError("--dream goes with --all")
    result = back_up_and_tell(open_repo(), push=push, join=join)
    if output_format == "json":
        say_json(fields_of(result, "notices", "pushed"))
    else:
        say_lines(_lines(result, quiet))
    return result.exit_code


def _lines(result: Backup, quiet: bool) -> Iterator[str]:
    if not quiet:
        what = plural(len(result.paths), "file") if result.paths else "a record"
        yield f"Committed {what} as {result.commit[:10]}." if result.commit else "Nothing new was committed."
        yield from result.notices
        if result.pushed:
            yield f"The remote is at {result.pushed[:10]}."
    yield from concern_lines([concern for concern in result.concerns if concern.is_new or not quiet])


@click.command("merge-driver")
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
@click.argument("path")
def merge_driver(base: Path, ours: Path, theirs: Path, path: str) -> int:
    """Merge a memory file by entries, for git.

    `init` registers it. The result goes to OURS. Exit 1 means that it holds conflicts.

    \b
    Example:
      git config merge.nightkeep.driver "nightkeep merge-driver %O %A %B %P"
    """
    return 0 if merge_files(open_own_repo(), base, ours, theirs, path) else 1
