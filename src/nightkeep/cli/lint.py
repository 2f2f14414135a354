from __future__ import annotations

from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, rule_option, say, say_json
from nightkeep.lint.output import FORMATS, json_fields, summary
from nightkeep.text.strings import plural, printable

if TYPE_CHECKING:
    from nightkeep.lint.fix import Fix


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--fix", is_flag=True, help="Strip residue from notes, and shorten the long ones.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option(
    "--force", is_flag=True, help="With --fix, write even where the agent would stop trusting a note."
)
@rule_option
@format_option("github", "sarif")
def lint(
    paths: tuple[str, ...], fix: bool, diff: bool, force: bool, rules: tuple[str, ...], output_format: str
) -> int:
    """Check the files on disk, old problems included.

    --fix strips dream residue from notes, and moves the older entries of a long note to memory/overflow/.
    It never edits MEMORY.md, and commits nothing. A note that was staged is staged again.

    \b
    Examples:
      nightkeep lint memory/
      nightkeep lint --diff
      nightkeep lint --fix
    """
    if force and not (fix or diff):
        raise click.UsageError("--force goes with --fix")
    if rules and (fix or diff):
        raise click.UsageError("--fix mends all that it can, so it cannot be used with --rule")
    memory = open_memory()
    fixes = memory.fix_notes(paths, dry_run=diff, force=force) if fix or diff else None
    if fixes is not None and output_format != "json":
        _say_fixes(fixes, err=output_format != "text")
    report = memory.lint(paths, rules=rules)
    if fixes is not None and output_format == "json":
        described = [{key: value for key, value in fix._asdict().items() if value} for fix in fixes]
        say_json({**json_fields(report), "fixes": described})
    else:
        click.echo(summary(report) if diff and output_format == "text" else FORMATS[output_format](report))
    return 1 if any(fix.state == "handed-over" for fix in fixes or ()) else report.exit_code


def _say_fixes(fixes: list[Fix], *, err: bool) -> None:
    for fix in fixes:
        path = printable(fix.path)
        if fix.state == "handed-over":
            say(f"Left {path}: the agent would stop trusting it after an edit from outside.", err=err)
            say("Send this to the agent, as its owner, or run again with --force:\n", err=err)
            click.echo(f"{fix.request}\n", err=err)  # `say` would change its tabs
        else:
            verb = "Fixed" if fix.state == "written" else "Left"
            say(fix.diff or f"{verb} {path}: {printable(fix.summary)}.", err=err)
    states = [fix.state for fix in fixes]
    if "planned" in states:
        say(f"`nightkeep lint --fix` would change {plural(states.count('planned'), 'note')}.", err=err)
    elif "written" in states:
        say("Review the changes, and commit them.\n", err=err)
    elif not fixes:
        say("No note has residue to strip or entries to move.", err=err)
