from __future__ import annotations

import click

from nightkeep.cli.common import format_option
from nightkeep.lint.files import lint_files
from nightkeep.lint.output import FORMATS
from nightkeep.workspace.repository import Repo
from nightkeep.workspace.snapshot import WorkingSnapshot


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True))
@format_option("github", "sarif")
def lint(paths: tuple[str, ...], output_format: str) -> int:
    """Judge the working files, old problems included.

    \b
    Example:
      nightkeep lint memory/
    """
    repo = Repo()
    report = lint_files(WorkingSnapshot(repo), [repo.relative(path) for path in paths])
    click.echo(FORMATS[output_format](report))
    return report.exit_code
