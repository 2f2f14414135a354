"""The commands that find problems: `check`, `hook`, `lint` and `rules`."""

import os
import sys
from collections.abc import Callable
from functools import partial

import click

from nightkeep.cli.common import (
    fields_of,
    flag,
    format_option,
    open_own_repo,
    open_repo,
    overflows_screen,
    say,
    say_json,
)
from nightkeep.hooks.events import check_event, check_for_framework, check_range, is_committing
from nightkeep.hooks.fixing import fix_staged
from nightkeep.hooks.install.scripts import HOOKS, READS_INPUT, SERVER_HOOK
from nightkeep.hooks.staged import check_staged
from nightkeep.hooks.write import check_write
from nightkeep.lint import Report
from nightkeep.lint.files import lint_working_files
from nightkeep.lint.fix import Fix, fix_files
from nightkeep.lint.manual import manuals, rules_page
from nightkeep.lint.output import (
    as_github,
    as_text,
    by_rule,
    json_fields,
    on_one_screen,
    sarif_fields,
    summary,
)
from nightkeep.progress import with_progress
from nightkeep.text.strings import decode, plural, printable
from nightkeep.workspace.config import rule_names

rule_option = click.option(
    "--rule",
    "rules",
    multiple=True,
    type=click.Choice(rule_names()),
    metavar="NAME",
    help="Run only this rule.",
)


@click.command()
@flag("--fix", "First record small edits, strip residue and shorten long notes.")
@click.option(
    "--range", "commits", metavar="A..B", help="Check every commit of a range; `B` alone is all its history."
)
@flag("--ci", "Take the range from GitHub's or GitLab's variables.")
@click.option(
    "--stdin-filename", "path", metavar="PATH", help="Check standard input as the next version of this file."
)
@rule_option
@format_option("github", "sarif")
def check(
    fix: bool, commits: str | None, ci: bool, path: str | None, rules: tuple[str, ...], output_format: str
) -> int:
    """Check the staged change, or a range of commits.

    Only what a change introduces is reported, so existing problems never block a commit. --fix stages what it
    fixes, and never clears a wipe, a secret or a conflict marker.

    \b
    Examples:
      nightkeep check --fix
      nightkeep check --range origin/main..HEAD
    """
    if sum([fix, ci, commits is not None, path is not None]) > 1:
        raise click.UsageError("give only one of --fix, --range, --ci and --stdin-filename")
    if commits is not None and not commits.strip(". "):
        raise click.UsageError("--range names no commit; is a variable unset?")
    if path is not None and rules:
        raise click.UsageError("--stdin-filename runs every rule, and takes no --rule")
    repo, is_staged = open_own_repo(), False
    if ci or commits:
        report = check_range(repo, commits, rules, partial(with_progress, label="Checking"))
    elif path is not None:
        report = check_write(repo, path, sys.stdin.buffer.read())
    elif os.environ.get("PRE_COMMIT") and not (fix and is_committing(repo)):
        report, is_staged = check_for_framework(repo, rules), "GIT_INDEX_FILE" in os.environ
    else:
        report, is_staged = fix_staged(repo, rules) if fix else check_staged(repo, rules), True
    _say_report(report, output_format, on_one_screen if is_staged else as_text)
    return report.exit_code


def _say_report(report: Report, output_format: str, in_words: Callable[[Report], str]) -> None:
    if output_format in ("json", "sarif"):
        say_json(json_fields(report) if output_format == "json" else sarif_fields(report))
    else:
        click.echo(as_github(report) if output_format == "github" else in_words(report))


@click.command(hidden=True)
@click.argument("name", type=click.Choice([*HOOKS, SERVER_HOOK]))
@click.argument("arguments", nargs=-1)
@flag("--fix", "For pre-commit: first fix what needs no person.")
def hook(name: str, arguments: tuple[str, ...], fix: bool) -> int:
    """Act as the git hook NAME.

    \b
    Example:
      nightkeep hook pre-push origin
    """
    repo = open_own_repo()
    repo.is_committing = name == "pre-commit"
    if name in ("pre-push", "post-rewrite") and not arguments:
        raise click.UsageError(f"{name} needs the arguments that git gives it")
    if fix and name == "pre-commit":
        report = fix_staged(repo)
        report = report._replace(findings=[finding for finding in report.findings if not finding.is_waived])
    else:
        stdin = decode(sys.stdin.buffer.read()) if name in READS_INPUT else ""
        report = check_event(repo, name, arguments, stdin)
    if report.findings:  # otherwise it says nothing, since cron mails any output
        click.echo(on_one_screen(report), err=True)
    # post-checkout only warns, and its exit code would become git's.
    return 0 if name == "post-checkout" else report.exit_code


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@flag("--fix", "Strip residue from notes, and shorten the long ones.")
@flag("--diff", "Show what --fix would change, and write nothing.")
@flag("--force", "With --fix, write even where the agent would stop trusting a note.")
@rule_option
@format_option("github", "sarif")
def lint(
    paths: tuple[str, ...], fix: bool, diff: bool, force: bool, rules: tuple[str, ...], output_format: str
) -> int:
    """Check the files on disk, old problems included.

    --fix strips dream residue from notes, and moves the older entries of a long note to memory/overflow/.
    It never edits MEMORY.md, and commits nothing. A note that was staged is staged again.

    On a terminal, a result that is longer than the screen is summed up by rule. --rule shows a rule's
    findings in full, and piped output is always whole.

    \b
    Examples:
      nightkeep lint memory/
      nightkeep lint --rule secret
      nightkeep lint --diff
      nightkeep lint --fix
    """
    is_fixing = fix or diff
    if force and not is_fixing:
        raise click.UsageError("--force goes with --fix")
    if rules and is_fixing:
        raise click.UsageError("--fix mends all that it can, so it cannot be used with --rule")
    repo = open_own_repo() if paths else open_repo()
    inside = list(map(repo.relative, paths))
    fixes = fix_files(repo, inside, write=not diff, force=force) if is_fixing else []
    if is_fixing and output_format != "json":
        _say_fixes(fixes, err=output_format != "text")
    report = lint_working_files(repo, inside, rules)
    if is_fixing and output_format == "json":
        say_json({**json_fields(report), "fixes": [fields_of(each, *Fix._fields) for each in fixes]})
    elif not (diff or rules) and overflows_screen(len(as_text(report).split("\n"))):
        _say_report(report, output_format, partial(by_rule, paths=paths, has_fixed=fix))
    else:
        _say_report(report, output_format, summary if diff else as_text)
    return 1 if any(each.state == "handed-over" for each in fixes) else report.exit_code


def _say_fixes(fixes: list[Fix], *, err: bool) -> None:
    tell = partial(say, err=err)
    for fix in fixes:
        path = printable(fix.path)
        if fix.state == "handed-over":
            tell(f"Left {path}: the agent would stop trusting it after an edit from outside.")
            tell("Send this to the agent, as its owner, or run again with --force:\n")
            click.echo(f"{fix.request}\n", err=err)  # `say` would change its tabs
        else:
            verb = "Fixed" if fix.state == "written" else "Left"
            tell(fix.diff or f"{verb} {path}: {printable(fix.summary)}.")
    states = [fix.state for fix in fixes]
    if "planned" in states:
        tell(f"`nightkeep lint --fix` would change {plural(states.count('planned'), 'note')}.")
    elif "written" in states:
        tell("Review the changes, and commit them.\n")
    elif not fixes:
        tell("No note has residue to strip or entries to move.")


def _complete_rule_name(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in rule_names() if name.startswith(typed)]


@click.command()
@click.argument("name", required=False, shell_complete=_complete_rule_name)
@format_option("markdown")
def rules(name: str | None, output_format: str) -> None:
    """List the rules, or explain one.

    \b
    Example:
      nightkeep rules dream-residue
    """
    chosen = manuals(name)
    if output_format == "json":
        say_json({"rules": chosen})
    elif name:
        say(chosen[0].manual)
    elif output_format == "markdown":
        say(rules_page(chosen))
    else:
        width = max(map(len, rule_names()))
        for rule in chosen:
            say(f"{rule.name:{width}}  {rule.default:7}  {rule.summary}")
        say("\n`nightkeep rules NAME` explains one.")
