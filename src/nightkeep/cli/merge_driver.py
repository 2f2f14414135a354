from __future__ import annotations

from pathlib import Path

import click

from nightkeep.cli.common import open_memory

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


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
    return 0 if open_memory().merge_files(base, ours, theirs, path) else 1
