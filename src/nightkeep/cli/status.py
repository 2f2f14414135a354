from __future__ import annotations

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json, workspace_option
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import printable


@click.command()
@workspace_option
@click.option("--strict", is_flag=True, help="Exit 1 if anything is marked as an error, for cron.")
@click.option("--files", "lists_files", is_flag=True, help="List the files that count as memory instead.")
@format_option()
def status(folders: tuple[str, ...], strict: bool, lists_files: bool, output_format: str) -> int:
    """Show the health of memory, and what to run next.

    It tries the hooks, and names any memory that is not guarded, saved or pushed. It changes nothing.

    \b
    Example:
      nightkeep status -w agents/research
    """
    if lists_files:
        if strict:
            raise click.UsageError("--files checks nothing, so it cannot be used with --strict.")
        files = open_memory().files(workspaces=folders)
        if output_format == "json":
            say_json({"files": files})
        else:
            for file in files:
                say(f"{file.role:<9}  {printable(file.path)}")
        return 0
    result = open_memory().status(workspaces=folders)
    if output_format == "json":
        say_json(result)
    else:
        from nightkeep.cli.status_screen import print_status  # `nightkeep --help` loads every command

        print_status(result)
    if result.unchecked:
        cause = f"could not check everything: {'; '.join(result.unchecked)}"
        raise NightkeepError(cause, result.unchecked_remedy or "")
    return 1 if strict and result.has_errors else 0
