"""The process's entry point."""

import gc
import os
import sys
from io import TextIOWrapper


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # cron's locale may have no Chinese
            stream.reconfigure(errors="backslashreplace")
    # Imports and parsed files live until the process ends, and collecting among them is slow.
    gc.set_threshold(200_000)
    arguments = sys.argv[1:]
    if arguments == ["hook", "pre-commit"] or (arguments == ["check"] and "PRE_COMMIT" not in os.environ):
        from nightkeep.cli.commit_hook import check_aloud, check_quietly
        from nightkeep.cli.failure import exit_code_of

        code = exit_code_of(check_aloud if arguments == ["check"] else check_quietly)
        sys.stderr.flush()
        os._exit(code)  # nothing was written, and Python's own shutdown takes a tenth of the run

    from nightkeep.cli.app import nightkeep

    try:
        nightkeep(prog_name="nightkeep")
    finally:
        gc.freeze()  # or Python's shutdown collects among them once more
