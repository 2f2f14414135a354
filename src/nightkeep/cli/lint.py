from __future__ import annotations

import json

import click

from nightkeep.cli.common import format_option, open_repo, say_json
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.files import lint_working_files
from nightkeep.lint.output import FORMATS


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--fix", is_flag=True, help="Strip residue from notes, and shorten the long ones.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--force", is_flag=True, help="With --fix, write even where OpenClaw would stop trusting a note."
)
@format_option("github", "sarif")
def lint(paths: tuple[str, ...], fix: bool, diff: bool, force: bool, output_format: str) -> int:
    """Judge the working files, old problems included.

    --fix moves the older entries of a long note to memory/overflow/ and leaves a pointer. It keeps every line
    that it does not recognise as residue, never edits MEMORY.md, and commits nothing.

    \b
    Examples:
      nightkeep lint memory/
      nightkeep lint --diff
      nightkeep lint --fix
    """
    if force and not (fix or diff):
        raise click.UsageError("--force goes with --fix")
    repo = open_repo()
    selected = [repo.relative(path) for path in paths]
    if not (fix or diff):
        report = lint_working_files(repo, selected)
        click.echo(FORMATS[output_format](report))
        return report.exit_code

    from nightkeep.cli.fix_report import fix_json, print_fixes
    from nightkeep.lint.fix import fix_files
    from nightkeep.lint.output import summary

    planned = fix_files(WorkingSnapshot(repo), selected, write=not diff, force=force)
    fixes = list(planned) if output_format == "json" else print_fixes(planned, err=output_format != "text")
    report = lint_working_files(repo, selected)
    if output_format == "json":
        say_json({**json.loads(FORMATS["json"](report)), "fixes": list(map(fix_json, fixes))})
    else:
        click.echo(summary(report) if diff and output_format == "text" else FORMATS[output_format](report))
    return max(report.exit_code, int(any(fix.state == "handed-over" for fix in fixes)))
