from __future__ import annotations

from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import at_option, format_option, open_memory, say, say_json, workspace_option
from nightkeep.errors import NightkeepError
from nightkeep.search.progress import showing_progress
from nightkeep.text.strings import printable, shorten

if TYPE_CHECKING:
    from nightkeep.search.query import SearchResult


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@at_option
@click.option("--lost", is_flag=True, help="Search the entries that history held and memory no longer does.")
@workspace_option
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1000), default=6, metavar="N", help="Results to show (6)."
)
@click.option(
    "--embeddings/--no-embeddings", default=None, help="Match by meaning too, whatever the config says."
)
@click.option("--no-record", is_flag=True, help="Do not count this search as use when dreaming.")
@format_option()
def search(
    words: tuple[str, ...],
    revision: str | None,
    lost: bool,
    folders: tuple[str, ...],
    limit: int,
    embeddings: bool | None,
    no_record: bool,
    output_format: str,
) -> int:
    """Find entries in memory, uncommitted notes included.

    Any text is a query, and none is an operator. Put `--` before one that starts with a dash.

    \b
    Examples:
      nightkeep search "when do backups run"
      nightkeep search --at HEAD~20 ERR_CONN_RESET
      nightkeep search --lost "router password policy"
    """
    with showing_progress():
        found = open_memory().search(
            " ".join(words),
            at=revision,
            lost=lost,
            workspaces=folders,
            limit=limit,
            embeddings=embeddings,
            record=not no_record,
        )
    if output_format == "json":
        say_json({"results": [_as_json(result) for result in found.results], "skipped": found.skipped})
    elif found.results:
        say(
            "\n\n".join(
                _as_text(result, names_workspace=len(found.workspaces) > 1) for result in found.results
            )
        )
    else:
        say(
            "No lost entry matches." if lost else "No entry matches. `--lost` searches what memory once held."
        )
    if found.skipped:
        raise NightkeepError(f"not searched: {'; '.join(found.skipped)}", "The results leave that out.")
    return 0


def _as_json(result: SearchResult) -> dict[str, object]:
    unused = [] if result.held_by else ["commit", "removed_on", "held_by"]
    unused += [] if result.trimmed else ["trimmed"]
    return {key: value for key, value in result._asdict().items() if key not in unused}


def _as_text(result: SearchResult, *, names_workspace: bool) -> str:
    span = f"{result.line}-{result.end}" if result.end > result.line else str(result.line)
    title = [f"{result.path}:{span}", f"{result.score:.2f}"]
    title += [f"[{result.workspace}]"] if names_workspace else []
    title += [shorten(result.context.rpartition(" > ")[2], 60)] if result.context else []
    lines = [printable("  ".join(title)), *(f"  | {line}" for line in result.text.split("\n"))]
    if result.trimmed:
        lines.append(f"  = not current: trimmed from MEMORY.md as {result.trimmed}")
    if result.held_by:
        how = f"by {result.commit[:10]} on {result.removed_on}" if result.commit else "but not committed"
        lines.append(f"  = removed {how}; last held by {result.held_by[:10]}")
    return "\n".join(lines)
