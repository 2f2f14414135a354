"""Running a reader's program once: in an empty folder, for a limited time, and with a limit on its output."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from nightkeep.dream.screening import cited
from nightkeep.errors import NightkeepError
from nightkeep.text.strings import plural, printable

MAX_REPLY_BYTES = 1_000_000
_NOT_FOUND = 127  # the shell's exit code
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "OLDPWD")


def output_of(
    arguments: Sequence[str], stdin: bytes, path: str, seconds: int, unwrap: Callable[[str], str] = str
) -> str:
    """Return what it printed. Raises NightkeepError with the cause, if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    # Files, unlike pipes, cannot block on a program that reads nothing or leaves a child behind.
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        TemporaryFile() as source,
        TemporaryFile() as out,
        TemporaryFile() as err,
    ):
        source.write(stdin)
        source.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                stdin=source,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environment | {"PATH": path, "PWD": folder},
                start_new_session=True,
            )
        except OSError as error:
            raise NightkeepError(f"it could not be started: {error.strerror}") from None
        _wait(process, out, err, seconds)
        output = unwrap(_text(out))
        if process.returncode:
            said = (_text(err).strip() or output.strip()).rpartition("\n")[2]
            how = "was not found" if process.returncode == _NOT_FOUND else f"exited with {process.returncode}"
            raise NightkeepError(f"it {how}" + (f": {cited(printable(said))}" if said else ""))
        return output


def _wait(process: subprocess.Popen[bytes], out: IO[bytes], err: IO[bytes], seconds: int) -> None:
    deadline = time.monotonic() + seconds
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
            if _size(out) > MAX_REPLY_BYTES or _size(err) > 20 * MAX_REPLY_BYTES:
                raise NightkeepError(f"it printed over {MAX_REPLY_BYTES:,} bytes")
            if process.returncode is not None:
                return
            if time.monotonic() > deadline:
                raise NightkeepError(f"it gave no reply in {plural(seconds, 'second')}")
    finally:
        if process.returncode is None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
