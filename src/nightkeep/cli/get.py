from __future__ import annotations

import re

import click

from nightkeep.cli.common import at_option, format_option, open_repo, say, say_json
from nightkeep.errors import NightkeepError
from nightkeep.markdown.document import Document
from nightkeep.search.censor import Redactions, for_display
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.scope import layout_at, spellings

_TARGET = re.compile(r"(?P<path>.*?)(?::(?P<first>\d{1,9})(?P<dash>-(?P<last>\d{1,9})?)?)?", re.DOTALL)


@click.command()
@click.argument("target", metavar="PATH[:A-B]")
@at_option
@format_option()
def get(target: str, revision: str | None, output_format: str) -> None:
    """Print a memory file, or lines A to B of it, with secrets masked.

    `:A` is one line and `:A-` is the rest of the file.

    \b
    Examples:
      nightkeep get memory/2026-03-14.md:4-12
      nightkeep get --at HEAD~5 MEMORY.md
    """
    repo = open_repo()
    typed = _TARGET.fullmatch(target)
    assert typed
    document = _document(layout_at(repo, revision), typed["path"], revision)
    lines = for_display(document, None if revision is None else Redactions(repo))

    first = int(typed["first"] or 1)
    last = first if typed["first"] and not typed["dash"] else int(typed["last"] or max(len(lines), first))
    if not 1 <= first <= last:
        raise NightkeepError(f"{target} is not a range of lines", "Lines count from 1, the lower one first.")
    if typed["first"] and first > len(lines):
        raise NightkeepError(f"{document.path} has only {plural(len(lines), 'line')}")
    shown = lines[first - 1 : last]
    if output_format == "json":
        say_json(
            {"path": document.path, "line": first, "end": first + len(shown) - 1, "text": "\n".join(shown)}
        )
    elif shown:
        say("\n".join(line.expandtabs(4) for line in shown))


def _document(layout: Layout, typed: str, revision: str | None) -> Document:
    paths = spellings(layout.snapshot.repo, typed)
    files = [file for file in map(layout.locate, paths) if file and file.role != "state"]
    if not files:
        raise NightkeepError(
            f"{typed} is not a memory file of this repository",
            "Give MEMORY.md, DREAMS.md or a Markdown file under memory/, then :A-B for some lines.",
        )
    for file in files:
        if document := layout.snapshot.document(file.path):
            return document
        if layout.snapshot.is_link(file.path):
            raise NightkeepError(f"{file.path} is a symbolic link that is not followed", "Give its target.")
    if revision is not None:
        raise NightkeepError(f"there is no {files[0].path} at {revision}")
    raise NightkeepError(f"there is no {files[0].path}", "`--at REV` reads a file that has since gone.")
