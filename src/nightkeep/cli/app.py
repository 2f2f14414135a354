"""The `nightkeep` command. Each subcommand's module is imported only when it is used."""

from __future__ import annotations

from importlib import import_module
from itertools import chain
from typing import Any

import click

from nightkeep.cli.failure import exit_code_of

JOBS = {
    "Set up": ["init", "uninstall", "demo"],
    "Guard": ["check", "lint", "rules"],
    "Save and repair": ["backup", "restore", "rewrite", "trim", "handover", "merge-driver"],
    "Look": ["status", "log", "search", "get"],
    "Promote": ["dream", "propose", "explain", "review", "accept", "reject", "undo"],
}
_FOR_PROGRAMS = ["hook", "openclaw"]
COMMANDS = [*chain(*JOBS.values()), *_FOR_PROGRAMS]


def _command(name: str) -> click.Command:
    module = name.replace("-", "_")
    command: click.Command = getattr(import_module(f"nightkeep.cli.{module}"), module)
    return command


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), _command(name).get_short_help_str(999)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        """A command returns its exit code, or None for 0."""

        def job() -> int:
            try:
                return super(LazyGroup, self).invoke(ctx) or 0
            except click.ClickException as error:
                error.show()
                return 2
            except click.exceptions.Exit as stop:
                return stop.exit_code
            except click.Abort:
                return 130

        ctx.exit(exit_code_of(job))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C", "folder", type=click.Path(exists=True, file_okay=False), help="Run as if started in this folder."
)
@click.version_option(package_name="nightkeep", prog_name="nightkeep")
def nightkeep(folder: str | None) -> None:
    """Guard and grow an AI agent's Markdown memory through git.

    Exit codes: 0 fine (warnings included), 1 errors found or a refusal, 2 could not do the job.

    \b
    Example:
      nightkeep -C ~/.openclaw/workspace init
    """
