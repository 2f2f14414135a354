"""Running one command, and turning whatever stops it into a message and an exit code.

The commit hook and the agents' plugins are answered from here, since importing click would be a large part of
their wait. Every other command line goes to click, in app.py.
"""

import os
import sys

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.staged import check_staged
from nightkeep.installation import PROBE_ANSWER
from nightkeep.lint.output import as_text, on_one_screen
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import log_safe


def run_command(arguments: list[str]) -> int:
    """Return the exit code of a command line. An error is printed, and never raised."""
    try:
        return _run(arguments)
    except NightkeepError as error:
        failure = error
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        failure = NightkeepError(f"{where}{error.strerror or error}")
    except pygit2.GitError as error:
        failure = NightkeepError(f"cannot use the repository: {error}", "`git fsck` checks it for damage.")
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # Python's own exit code would be 1, which means "errors found"
        if os.environ.get("NIGHTKEEP_DEBUG"):
            raise
        remedy = "This is a bug in nightkeep. Run again with NIGHTKEEP_DEBUG=1 to see where."
        failure = NightkeepError(f"{type(error).__name__}: {error}", remedy)
    print(log_safe(mask_secrets(f"nightkeep: {failure.cause}")), file=sys.stderr)
    if failure.remedy:
        print(log_safe(f"  = help: {failure.remedy}"), file=sys.stderr)
    return failure.exit_code


def _run(arguments: list[str]) -> int:
    match arguments:
        case ["hook", "pre-commit"] | ["hook", "pre-commit", "--fix"]:
            repo = Repo(as_git_would=True)
            repo.is_committing = True
            report = check_staged(repo)
            # Fixing takes the full command.
            if "--fix" not in arguments or not any(f.is_fixable or f.is_waived for f in report.findings):
                if report.findings:  # otherwise it says nothing, since cron mails any output
                    print(on_one_screen(report), file=sys.stderr)
                return report.exit_code
        case ["check"] if _means_staged_change():
            report = check_staged(Repo(as_git_would=True))
            print(on_one_screen(report), flush=True)
            return report.exit_code
        case ["check", "--stdin-filename", path]:
            from nightkeep.hooks.write import check_write  # it loads the rules, which many commits do without

            report = check_write(Repo(as_git_would=True), path, sys.stdin.buffer.read())
            print(as_text(report), flush=True)
            return report.exit_code
        case ["hook", "probe"]:
            print(PROBE_ANSWER)
            return 2  # so that a probe is no way past the hook
        case ["hook", "hermes"]:
            from nightkeep.cli import hermes

            return hermes.run_hook()
        case ["openclaw"]:
            from nightkeep.cli.openclaw import requests

            return requests.run_hook()
    from nightkeep.cli.app import run_with_click

    return run_with_click(arguments)


def _means_staged_change() -> bool:
    """The pre-commit framework also runs a plain `check` for a push, for a range and for all files."""
    if "PRE_COMMIT" not in os.environ:
        return True
    is_range = "PRE_COMMIT_TO_REF" in os.environ or "PRE_COMMIT_REMOTE_BRANCH" in os.environ
    return "GIT_INDEX_FILE" in os.environ and not is_range
