"""The `nightkeep` command. Each subcommand's module is imported only when it is used."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from nightkeep.cli.failure import exit_code_of

COMMANDS = [
    "demo",
    "init",
    "uninstall",
    "check",
    "lint",
    "rules",
    "status",
    "log",
    "restore",
    "rewrite",
    "backup",
    "trim",
    "handover",
    "dream",
    "explain",
    "propose",
    "review",
    "accept",
    "reject",
    "undo",
    "search",
    "get",
    "hook",
    "openclaw",
    "merge-driver",
]
COMMANDS = [name for name in COMMANDS if find_spec(f"nightkeep.cli.{name.replace('-', '_')}")]


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"nightkeep.cli.{name}"), name)
        return command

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
