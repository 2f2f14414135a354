"""The process's entry point."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # cron's locale may have no Chinese
            stream.reconfigure(errors="backslashreplace")
    # Imports and parsed files live until the process ends, and collecting among them is slow.
    gc.set_threshold(200_000)
    if job := _without_click(sys.argv[1:]):
        from nightkeep.cli.failure import exit_code_of

        code = exit_code_of(job)
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)  # every file is closed, and Python's own shutdown takes a tenth of the run

    from nightkeep.cli.app import nightkeep

    try:
        nightkeep(prog_name="nightkeep")
    finally:
        gc.freeze()  # or Python's shutdown collects among them once more


def _without_click(arguments: list[str]) -> Callable[[], int] | None:
    """The commands that run at every commit and write, where importing click would be much of the wait."""
    if arguments[:2] == ["hook", "claude-code"]:  # click's exit 2 for a usage error would block every write
        claude_hook: Callable[[list[str]], int] = import_module("nightkeep.cli.claude_hook").claude_hook
        return lambda: claude_hook(arguments[2:])
    if arguments[:1] not in (["hook"], ["check"], ["lint"]):
        return None
    from nightkeep.cli import commit_hook

    match arguments:
        case ["hook", "pre-commit"]:
            return commit_hook.check_quietly
        case ["hook", "pre-commit", "--fix"]:
            return commit_hook.fix_quietly
        case ["check"] if "PRE_COMMIT" not in os.environ:
            return commit_hook.check_aloud
        case ["lint"]:
            return commit_hook.lint_everything
        case ["check", "--stdin-filename", path]:
            return lambda: commit_hook.check_standard_input(path)
    return None
