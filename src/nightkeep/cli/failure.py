"""Turning whatever stopped a command into a message and an exit code."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

import pygit2

from nightkeep.errors import NightkeepError


def exit_code_of(job: Callable[[], int]) -> int:
    try:
        return job()
    except NightkeepError as error:
        return _report(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _report(NightkeepError(f"{where}{error.strerror or error}"))
    except pygit2.GitError as error:
        return _report(
            NightkeepError(f"cannot use the repository: {error}", "`git fsck` checks it for damage.")
        )
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("NIGHTKEEP_DEBUG"):
            raise
        # Python's own exit code would be 1, which means "errors found".
        remedy = "This is a bug in nightkeep. Run again with NIGHTKEEP_DEBUG=1 to see where."
        return _report(NightkeepError(f"{type(error).__name__}: {error}", remedy))


def _report(error: NightkeepError) -> int:
    from nightkeep.secrets.scan import mask_secrets
    from nightkeep.text.strings import log_safe

    print(log_safe(mask_secrets(f"nightkeep: {error.cause}")), file=sys.stderr)
    if error.remedy:
        print(log_safe(f"  = help: {error.remedy}"), file=sys.stderr)
    return error.exit_code
