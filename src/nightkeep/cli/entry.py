"""The process's entry point."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from io import TextIOWrapper


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # cron's locale may have no Chinese
            stream.reconfigure(errors="backslashreplace")
    # Imports and parsed files live until the process ends, and collecting among them is slow.
    gc.set_threshold(200_000)
    if sys.argv[1:3] == ["hook", "claude-code"]:  # it runs on every write in every project, so it loads least
        from nightkeep.cli.claude_hook import claude_hook

        sys.exit(claude_hook(sys.argv[3:]))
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
    if arguments[:1] not in (["hook"], ["check"], ["lint"]):
        return None
    from nightkeep.cli import fast_paths

    match arguments:
        case ["hook", "pre-commit"]:
            return fast_paths.check_quietly
        case ["hook", "pre-commit", "--fix"]:
            return fast_paths.fix_quietly
        case ["check"] if "PRE_COMMIT" not in os.environ:
            return fast_paths.check_aloud
        case ["lint"]:
            return fast_paths.lint_everything
        case ["check", "--stdin-filename", path]:
            return lambda: fast_paths.check_standard_input(path)
    return None
