"""The commands that read entries: `search` and `get`."""

from collections.abc import Iterator
from typing import Any

import click

from nightkeep.cli.common import (
    fields_of,
    flag,
    format_option,
    open_repo,
    say,
    say_json,
    say_lines,
    workspace_option,
)
from nightkeep.errors import NightkeepError
from nightkeep.search.get import get_lines
from nightkeep.search.query import SearchOptions, SearchResult, search
from nightkeep.text.strings import shorten

at_option = click.option(
    "--at", metavar="REV", help="Memory as it was at this commit, or at the end of a YYYY-MM-DD."
)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@at_option
@flag("--lost", "Search the entries that history held and memory no longer does.")
@workspace_option
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1000), default=6, metavar="N", help="Results to show (6)."
)
@click.option(
    "--embeddings/--no-embeddings", default=None, help="Match by meaning too, whatever the config says."
)
@flag("--no-record", "Do not count this search as use when dreaming.")
@format_option()
def search_command(
    words: tuple[str, ...], lost: bool, no_record: bool, output_format: str, **given: Any
) -> None:
    """Find entries in memory, uncommitted notes included.

    Any text is a query, and none is an operator. Put `--` before one that starts with a dash.

    \b
    Examples:
      nightkeep search "when do backups run"
      nightkeep search --at HEAD~20 ERR_CONN_RESET
      nightkeep search --lost "router password policy"
    """
    found = search(open_repo(), " ".join(words), SearchOptions(**given, lost=lost, record=not no_record))
    if output_format == "json":
        optional = ["trimmed"] if lost else ["trimmed", "commit", "removed_on", "held_by"]
        results = [fields_of(result, *optional) for result in found.results]
        say_json({"results": results, "skipped": found.skipped})
    elif found.results:
        for number, result in enumerate(found.results):
            if number:
                say()
            say_lines(_result_lines(result, names_workspace=len(found.workspaces) > 1))
    elif lost:
        say("No lost entry matches.")
    else:
        say("No entry matches. `--lost` searches what memory once held.")
    if found.skipped:
        raise NightkeepError(f"not searched: {'; '.join(found.skipped)}", "The results leave that out.")


def _result_lines(result: SearchResult, *, names_workspace: bool) -> Iterator[str]:
    span = f"{result.line}-{result.end}" if result.end > result.line else result.line
    workspace = f"  [{result.workspace}]" if names_workspace else ""
    heading = shorten(result.context.rpartition(" > ")[2], 60)
    yield f"{result.path}:{span}  {result.score:.2f}{workspace}  {heading}".rstrip()
    yield from (f"  | {line}" for line in result.text.split("\n"))
    if result.trimmed:
        yield f"  = not current: trimmed from MEMORY.md as {result.trimmed}"
    if result.held_by:
        how = f"by {result.commit[:10]} on {result.removed_on}" if result.commit else "but not committed"
        yield f"  = removed {how}; last held by {result.held_by[:10]}"


@click.command()
@click.argument("target", metavar="PATH[:A-B]")
@at_option
@format_option()
def get(target: str, at: str | None, output_format: str) -> None:
    """Print a memory file or some of its lines, secrets masked.

    `:A-B` is lines A to B, `:A` is one line, and `:A-` is the rest of the file.

    \b
    Examples:
      nightkeep get memory/2026-03-14.md:4-12
      nightkeep get --at HEAD~5 MEMORY.md
    """
    lines = get_lines(open_repo(), target, at)
    if output_format == "json":
        say_json(lines)
    elif lines.end >= lines.line:
        say(lines.text.expandtabs(4))
