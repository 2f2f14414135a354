"""The process's entry point. It imports almost nothing until it knows what was asked."""

import gc
import os
import sys
from contextlib import suppress
from io import TextIOWrapper

from nightkeep.cli import import_pygit2


def main() -> None:
    """Run the command line, and end the process with its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # cron's locale may have no Chinese
            stream.reconfigure(errors="backslashreplace")
    # Imports and parsed files live until the process ends, and collecting among them is slow.
    gc.set_threshold(500_000)
    code = run(sys.argv[1:])
    if sys.argv[1:2] not in (["hook"], ["check"], ["openclaw"]):
        gc.freeze()  # or Python's shutdown collects among them once more
        sys.exit(code)
    # git or an agent is waiting. Every file is closed, and Python's own shutdown takes a tenth of the run.
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)


def run(arguments: list[str]) -> int:
    """Run a command line in this process, and return its exit code."""
    # Claude Code runs its hook for every write in every project, so that hook can do without even pygit2.
    if arguments[:2] == ["hook", "claude-code"]:
        from nightkeep.cli.claude_code import run_hook

        return run_hook(arguments[2:])
    import_pygit2()
    from nightkeep.cli.dispatch import run_command

    return run_command(arguments)
