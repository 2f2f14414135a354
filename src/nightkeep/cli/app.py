"""The `nightkeep` command. Each subcommand's module is imported only when it is used."""

import os
from collections import ChainMap
from importlib import import_module

import click

from nightkeep.progress import showing_progress

# For each section of --help: its commands, each with the module of this folder that defines it.
JOBS = {
    "Set up": {
        "init": "setup",
        "uninstall": "setup",
        "demo": "demo",
    },
    "Guard": {
        "check": "guard",
        "lint": "guard",
        "rules": "guard",
    },
    "Save and repair": {
        "backup": "backup",
        "restore": "repair",
        "rewrite": "repair",
        "trim": "repair",
        "handover": "review",
        "merge-driver": "backup",
    },
    "Look": {
        "status": "status",
        "report": "report",
        "log": "search",
        "search": "search",
        "get": "search",
    },
    "Promote": {
        "dream": "dream",
        "propose": "dream",
        "explain": "dream",
        "review": "review",
        "accept": "review",
        "reject": "review",
        "undo": "review",
    },
}
_FOR_PROGRAMS = {
    "hook": "guard",
}
COMMANDS = ChainMap(_FOR_PROGRAMS, *JOBS.values())


def _command(name: str) -> click.Command:
    """Import the command's module, and return the click command of that name in it."""
    module = import_module(f"nightkeep.cli.{COMMANDS[name]}")
    commands = {value.name: value for value in vars(module).values() if isinstance(value, click.Command)}
    return commands[name]


class LazyGroup(click.Group):
    """Finds its commands in the table, and lists them by job."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), _command(name).get_short_help_str(999)) for name in names]
                )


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


def run_with_click(arguments: list[str]) -> int:
    """Parse and run a command line, and return the exit code. A command returns its own, or None for 0."""
    try:
        with showing_progress():
            colour = False if os.environ.get("NO_COLOR") else None  # click itself does not read it
            return nightkeep(arguments, "nightkeep", standalone_mode=False, color=colour) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return 130
    except SystemExit as stop:  # click ends a shell completion this way, and a write to a closed pipe
        return 2 if stop.code else 0
