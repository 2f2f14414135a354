"""The `report` command."""

from contextlib import suppress

import click

from nightkeep.cli.common import format_option, open_repo, say_json, say_lines, start_folder, workspace_option
from nightkeep.errors import NightkeepError
from nightkeep.report import write_report


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write it here, and not under .git.")
@workspace_option
@format_option()
def report(output: str | None, workspaces: tuple[str, ...], output_format: str) -> None:
    """Write memory as one HTML page, and print its path.

    It shows what needs you, MEMORY.md as the agent loads it, its history, and the proposals. The page makes
    no network request, and only you can read the file.

    \b
    Example:
      nightkeep report
      nightkeep report -w agents/research -o ~/research.html
    """
    repo = open_repo()
    page = write_report(repo, workspaces, output and start_folder().absolute() / output, start_folder())
    with suppress(NightkeepError):  # it is outside the repository
        if output and not repo.is_ignored(repo.relative(page.path)):
            say_lines([f"warning: git does not ignore {output}, so `git add` could commit it."], err=True)
    if output_format == "json":
        say_json(page)
    else:
        say_lines([page.path])
    if page.unchecked:
        raise NightkeepError(f"the page lacks what could not be checked: {'; '.join(page.unchecked)}")
